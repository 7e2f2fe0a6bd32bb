"""Chains of order k, whose next state depends on the last k, and the likelihood-ratio statistic between two orders."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import TypeAlias

from flint import arb, fmpq, fmpz

from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.arithmetic import balls
from exactmarkov.algebra.numbers.elementary import call
from exactmarkov.algebra.numbers.formulas import ZERO, Scalar
from exactmarkov.algebra.numbers.reals import Enclosure, Real, rising_precisions
from exactmarkov.chains.maths.kernels import joint_states
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core import limits

_SMALLEST_P_VALUE = 300  # Below 10^-300 it is only said to be that small.
_TRUSTED_COUNT = 5  # The customary least expected count for the χ² approximation.

Word: TypeAlias = tuple[int, ...]
Paths: TypeAlias = Sequence[Sequence[int]]


def windows(paths: Paths, length: int) -> Counter[Word]:
    """How often each run of that many states occurs. None spans two paths."""
    found: Counter[Word] = Counter()
    for path in paths:
        found.update(zip(*(path[start:] for start in range(length)), strict=False))
    return found


def table_on_tuples(table: StoredChain, paths: Paths, order: int, extra: fmpq = ZERO) -> tuple[StoredChain, Row]:
    """The counts between tuples of `order` states, oldest first, and the visits to each.

    The tuples are those seen. With an `extra` count for every possible transition, they are all that there are.
    """
    visits, steps = windows(paths, order), {word: fmpq(count) for word, count in windows(paths, order + 1).items()}
    if extra:
        limits.BUILT_TRANSITIONS.check(len(table) ** (order + 1), "an estimate with pseudocounts")
        steps = {word: steps.get(word, ZERO) + extra for word in product(range(len(table)), repeat=order + 1)}
    place = {word: position for position, word in enumerate(sorted({*visits, *(word[1:] for word in steps)}))}
    rows: list[Row] = [{} for _ in place]
    for word in sorted(steps):
        rows[place[word[:-1]]][place[word[1:]]] = steps[word]
    states = joint_states(map(table.states.at, place))
    return replace(table, states=states, rows=rows), {place[word]: fmpq(count) for word, count in visits.items()}


class Comparison:
    """Order `order` against the order of some windows, each a past and the state after it.

    For each recent part of `order` states there is a table of older part by next state. The lower order says that in
    every table the two are independent, and the statistic is the sum of the tables' G statistics.
    """

    def __init__(self, cells: Mapping[Word, int], order: int) -> None:
        self._cells, self._recent = cells, slice(-order - 1, -1)
        self._rows, self._columns, self._tables = (
            _margin(cells, part) for part in (slice(-1), slice(-order - 1, None), self._recent)
        )
        self._heights = Counter(past[len(past) - order :] for past in self._rows)
        self._widths = Counter(word[:-1] for word in self._columns)

    @property
    def degrees_of_freedom(self) -> int:
        """Rows and columns that were never seen add none."""
        return sum((self._heights[table] - 1) * (self._widths[table] - 1) for table in self._tables)

    @cached_property
    def logarithms(self) -> dict[int, int]:
        """The statistic, 2 log(likelihood ratio), as the coefficient of the logarithm of each prime."""
        multiples = Counter([*self._cells.values(), *self._tables.values()])
        multiples.subtract(Counter([*self._rows.values(), *self._columns.values()]))
        found: Counter[int] = Counter()
        for count, multiple in multiples.items():
            for prime, power in fmpz(count).factor():
                found[int(prime)] += 2 * multiple * count * int(power)
        return {prime: found[prime] for prime in sorted(found) if found[prime]}

    @property
    def statistic(self) -> fmpq | Real:
        def exact() -> Scalar:
            return sum((multiple * call("log", fmpq(prime)) for prime, multiple in self.logarithms.items()), ZERO)

        return Real(self._enclosure, exact=exact) if self.logarithms else ZERO

    @property
    def p_value(self) -> Enclosure:
        """The chance that a χ² variable with those degrees of freedom is at least the statistic."""
        if not self.logarithms:
            return Enclosure.between(arb(1), arb(1))
        for bits in rising_precisions(20):
            with balls(bits):
                tail = (self._enclosure(bits) / 2).gamma_upper(arb(self.degrees_of_freedom) / 2, regularized=1)
                if tail < (floor := arb(10) ** -_SMALLEST_P_VALUE):
                    return Enclosure.between(arb(0), floor)
            if tail.rel_accuracy_bits() > 64:
                break
        found = Enclosure.between(tail, tail)
        return Enclosure(max(found.lower, 0), min(found.upper, 1))

    def thin_cells(self) -> tuple[int, int]:
        """Of the cells that bear on the test, how many expect too few windows for χ² to be trusted, and all of them."""
        columns: dict[Word, list[int]] = {}
        for word, count in self._columns.items():
            columns.setdefault(word[:-1], []).append(count)
        thin = total = 0
        for past, count in self._rows.items():
            table = (*past, 0)[self._recent]
            if self._heights[table] > 1 and self._widths[table] > 1:
                least = _TRUSTED_COUNT * self._tables[table]
                thin += sum(count * column < least for column in columns[table])
                total += self._widths[table]
        return thin, total

    def _enclosure(self, bits: int) -> arb:
        with balls(bits):
            return sum((multiple * arb(prime).log() for prime, multiple in self.logarithms.items()), arb(0))


def _margin(cells: Mapping[Word, int], part: slice) -> Counter[Word]:
    found: Counter[Word] = Counter()
    for word, count in cells.items():
        found[word[part]] += count
    return found
