"""Observed sequences seen at a higher order, and the report of a test between two orders."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.reals import Enclosure
from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.types import Value
from exactmarkov.asks.values import Quantity
from exactmarkov.asks.verdicts import Evidence
from exactmarkov.chains.asks.arguments import whole_number
from exactmarkov.chains.asks.results import Record
from exactmarkov.chains.maths.orders import Comparison, Paths, table_on_tuples, windows
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core import limits
from exactmarkov.errors import InvalidInput, located, unknown
from exactmarkov.io.grammar.reader import Reader
from exactmarkov.io.paste.rows import is_list

_PARTS = ("statistic", "degrees_of_freedom", "p_value", "windows")


@dataclass(frozen=True, repr=False)
class OrderTest(Record):
    """A `summary`, the `statistic`, its `degrees_of_freedom`, an enclosed `p_value`, and the number of `windows`."""

    summary: str
    statistic: Value
    degrees_of_freedom: int
    p_value: Enclosure
    windows: int
    evidence: Evidence
    _logarithms: Mapping[int, int]

    @property
    def exact_statistic(self) -> Any:
        """The statistic as a SymPy sum of logarithms of primes."""
        import sympy

        return sympy.Add(*(multiple * sympy.log(prime) for prime, multiple in self._logarithms.items()))

    def part(self, name: object) -> object:
        if not isinstance(name, str) or name not in _PARTS:
            raise unknown("part", name, _PARTS)
        part = self.parts[name]
        return Quantity((), (fmpq(part),), Region()) if isinstance(part, int) else part


def order_test(paths: Paths, order: int, against: int) -> OrderTest:
    if against <= order:
        raise InvalidInput(f"against: give an order above {order}")
    _require_a_window(paths, against)
    cells = windows(paths, against + 1)
    comparison = Comparison(cells, order)
    return OrderTest.of(
        summary=_summary(comparison, order, against),
        statistic=Quantity((), (comparison.statistic,), Region()),
        degrees_of_freedom=comparison.degrees_of_freedom,
        p_value=comparison.p_value,
        windows=cells.total(),
        evidence="enclosure",
        _logarithms=comparison.logarithms,
    )


def read_order(given: Any, name: str, *, least: int) -> int:
    return whole_number(given, name, limits.ORDER, least=least)


def on_tuples(table: StoredChain, paths: Paths, order: int, pseudocount: Any = 0) -> tuple[StoredChain, Row]:
    """The counts between tuples, and the visits to each. Only transitions that can happen get the pseudocount."""
    _require_a_window(paths, order)
    with located("pseudocounts"):
        extra = None if is_list(pseudocount) else Reader(Region(), frozenset()).scalar(pseudocount)
        if not isinstance(extra, fmpq) or extra < 0:
            raise InvalidInput("above order 1, give one rational number, 0 or more")
    return table_on_tuples(table, paths, order, extra)


def _require_a_window(paths: Paths, order: int) -> None:
    if max(map(len, paths)) <= order:
        raise InvalidInput(f"order {order} needs a sequence of at least {order + 1} states")


def _summary(comparison: Comparison, order: int, against: int) -> str:
    if not comparison.degrees_of_freedom:
        return f"These data cannot tell order {order} from order {against}: no degree of freedom is left."
    thin, total = comparison.thin_cells()
    doubt = f" It may be far off here: {thin} of the {total} cells expect fewer than 5 windows." if thin else ""
    return (
        f"A small p-value speaks against order {order} and for order {against}. "
        f"It is from the asymptotic χ² law, and proves neither.{doubt}"
    )
