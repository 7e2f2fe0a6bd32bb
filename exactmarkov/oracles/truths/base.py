"""What a truth is computed from, and what it consists of."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from exactmarkov.chains.chain import Chain
from exactmarkov.oracles.numbers import encoded, is_binary

UNIT_ROUNDOFF = Fraction(1, 2**53)
UNDERFLOW = Fraction(1, 10**300)  # Below this, no relative accuracy is asked for.

Bound = Fraction | float


class Truth(NamedTuple):
    """`compare` names a rule in `judging`. With no `basic` bound, a sound algorithm may lose every digit."""

    compare: str
    value: Any
    basic: Bound | None = 0
    relative: Bound = 0
    absolute: Bound = 0
    details: Mapping[str, Any] = {}


def componentwise(compare: str, value: Any, basic: Bound | None, relative: Bound, **details: Any) -> Truth:
    return Truth(compare, value, basic, relative, UNDERFLOW, details)


def refusal(reason: str) -> Truth:
    return Truth("refusal", None, details={"reason": reason})


class Inputs:
    """The exact arguments that several cases draw on, with the work that they share done once."""

    def __init__(self, **arguments: Any) -> None:
        self.arguments = arguments
        self._written: dict[str, tuple[Any, bool]] = {}

    def __getitem__(self, name: str) -> Any:
        return self.arguments[name]

    def having(self, **changes: Any) -> "Inputs":
        """A copy with these arguments added or replaced."""
        return Inputs(**self.arguments | changes)

    @property
    def size(self) -> int:
        return len(self["matrix"]) if "matrix" in self.arguments else int(self["states"])

    @cached_property
    def chain(self) -> Chain:
        rows = enumerate(self["matrix"])
        return Chain.from_transitions([(i, j, p) for i, row in rows for j, p in enumerate(row) if p], range(self.size))

    def written(self, name: str) -> tuple[Any, bool]:
        """An argument as JSON, and whether it is exact in binary."""
        if name not in self._written:
            self._written[name] = encoded(self[name]), is_binary(self[name])
        return self._written[name]
