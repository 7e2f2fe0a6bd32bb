"""A value for each of the states 0, 1, 2, ...: a formula in the state, apart from a few exceptions."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from exactmarkov import limits
from exactmarkov.api.arguments import whole_number
from exactmarkov.calculus.points import whole_point
from exactmarkov.domains.conditions import Condition, Point, describe, undefined_when
from exactmarkov.domains.functions import Scalar, substitute, symbol, symbols_in
from exactmarkov.domains.region import Region
from exactmarkov.errors import InvalidInput, located
from exactmarkov.reading.reader import Reader

FACTORIAL = "factorial_of_the_state"  # The symbol for it, in a claimed law.


@dataclass(frozen=True)
class Rate:
    formula: Scalar
    variable: str
    exceptions: Mapping[int, Scalar]

    @classmethod
    def read(cls, given: Any, variable: str, reader: Reader) -> Rate:
        """From a formula, or a mapping such as {0: 1, "n": "p"}."""
        pairs = given.items() if isinstance(given, Mapping) else [(variable, given)]
        general = [cell for key, cell in pairs if str(key) == variable]
        if not general:
            raise InvalidInput(f"give the formula for all other states too, as in {{0 = 1, {variable} = '1/2'}}")
        exceptions = {}
        for key, cell in (pair for pair in pairs if str(pair[0]) != variable):
            state = whole_number(key, "state", limits.NAMED_STATE)
            with located(f"state {state}"):
                exceptions[state] = cls(reader.scalar(cell), variable, {}).at(state)
        return cls(reader.scalar(general[0]), variable, exceptions)

    @property
    def regular_from(self) -> int:
        return max(self.exceptions, default=-1) + 1

    @property
    def scalars(self) -> list[Scalar]:
        return [self.formula, *self.exceptions.values()]

    @property
    def following(self) -> Scalar:
        """The formula at the next state."""
        state = symbol(self.variable) + 1
        return substitute(self.formula, {self.variable: state, FACTORIAL: symbol(FACTORIAL) * state})

    def at(self, state: int) -> Scalar:
        try:
            given = self.exceptions.get(state, self.formula)
            factorial = {FACTORIAL: fmpq(math.factorial(state))} if FACTORIAL in symbols_in([given]) else {}
            return substitute(given, {self.variable: fmpq(state)} | factorial)
        except (ZeroDivisionError, InvalidInput):
            example = f"{{{state} = 1, {self.variable} = …}}"
            raise InvalidInput(f"it is undefined at state {state}; give that its own value, as in {example}") from None

    def mapped(self, function: Callable[[Scalar], Scalar]) -> Rate:
        return Rate(function(self.formula), self.variable, {k: function(x) for k, x in self.exceptions.items()})

    def plus(self, other: Rate) -> Rate:
        exceptions = {k: self.at(k) + other.at(k) for k in {*self.exceptions, *other.exceptions}}
        return Rate(self.formula + other.formula, self.variable, exceptions)

    def where(self, relation: str, region: Region, first: int = 0) -> Point | None:
        """Allowed parameter values and a state from `first` on, at which the value has that relation to 0."""
        return self._find(lambda value: [Condition(value, relation)], region, first)

    def require_defined(self, region: Region) -> None:
        if FACTORIAL in symbols_in([self.formula]):
            region = region.where(Condition(symbol(FACTORIAL) - 1, ">="))
        if (point := self._find(undefined_when, region, 0)) is not None:
            raise InvalidInput(f"it is undefined at {describe(point)}")

    def _find(self, conditions: Callable[[Scalar], list[Condition]], region: Region, first: int) -> Point | None:
        for state in range(first, self.regular_from):
            for condition in conditions(self.at(state)):
                if (point := region.find(condition)) is not None:
                    return {**point, self.variable: fmpq(state)}
        start = max(first, self.regular_from)
        points = (whole_point(region, condition, self.variable, start) for condition in conditions(self.formula))
        return next((point for point in points if point is not None), None)
