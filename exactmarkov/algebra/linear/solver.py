"""The one solver. Stationary laws, hitting, absorption and passage times are all x = Qx + b.

Q is substochastic and leaks from every part, so I - Q is a non-singular M-matrix: all its principal minors are
positive, and states can be eliminated in any order without pivoting.
"""

from bisect import bisect_right
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Self, TypeAlias

from flint import fmpq

from exactmarkov.algebra.graph.packed import Components, gathered
from exactmarkov.algebra.linear.blocks import Block, Scaled
from exactmarkov.algebra.linear.enclosing import Enclosed
from exactmarkov.algebra.linear.merging import AT_ONE, AT_ZERO, UNKNOWN, Slots, assign
from exactmarkov.algebra.linear.methods import solve_block
from exactmarkov.algebra.linear.sparse import Palette, Row, SparseRows
from exactmarkov.algebra.linear.sparse import Rows as Rows
from exactmarkov.algebra.native.loader import Ints, Kernel, filled
from exactmarkov.algebra.numbers.formulas import MANY_TERMS, ONE, ZERO, Scalar, dot
from exactmarkov.core import limits
from exactmarkov.core.budget import progress

# A system x = Qx + b, solved a block at a time, each after those that it depends on.

Constants: TypeAlias = Callable[[int], Scalar | None]  # By state.

_STRIDE = 512  # Slots between two looks at the time and the memory.
_FEW_ENTRIES = 10_000  # Room for so many costs less than counting those that are needed.
_DIGITS_KEPT = 20_000_000  # Past these, a value is dropped after its last use.


class _Entries(NamedTuple):
    """Those of slot i are from starts[i] to starts[i + 1]."""

    starts: Ints
    rows: Ints
    columns: Ints
    codes: Ints

    @classmethod
    def empty(cls, slots: int, room: int) -> Self:
        zeros = filled(room)
        return cls(filled(slots + 1), zeros, zeros[:], zeros[:])

    def between(self, first: int, last: int) -> tuple[Ints, Ints, Ints]:
        """The rows, columns and codes of some slots."""
        span = slice(self.starts[first], self.starts[last])
        return self.rows[span], self.columns[span], self.codes[span]


class _Values(dict[int, Scalar]):
    """One solution by slot. An entry of a block is worked out when it is first read."""

    def __init__(self) -> None:
        super().__init__({AT_ZERO: ZERO, AT_ONE: ONE})
        self.firsts: list[int] = []
        self.blocks: list[tuple[int, Scaled]] = []  # With their ends.

    def parts(self, slot: int) -> tuple[Scalar, Scalar]:
        place = bisect_right(self.firsts, slot) - 1
        if place >= 0 and slot < self.blocks[place][0]:
            multiple, unit = self.blocks[place][1]
            return multiple(slot - self.firsts[place]), unit
        if slot not in self:
            raise KeyError(slot)
        return self[slot], ONE

    def __missing__(self, slot: int) -> Scalar:
        multiple, unit = self.parts(slot)
        value = self[slot] = multiple if unit is ONE else multiple * unit
        return value


class System:
    """The solutions for each of several constant vectors. `is_transposed` says that Q is a chain's transpose.

    Any state's value can be read. If only some are `wanted`, long values of the others may have to be found again.
    """

    def __init__(
        self,
        matrix: SparseRows,
        slots: Slots,
        sides: Sequence[Constants],
        *,
        is_transposed: bool = False,
        wanted: Sequence[int] | None = None,
    ) -> None:
        self._slots, self._palette, self._is_transposed = slots, matrix.values, is_transposed
        self._constants = [list(map(side, slots.members)) for side in sides]
        starts, members, most = matrix.graph.starts, slots.members[2:], len(matrix.codes)
        if most > _FEW_ENTRIES:
            most = sum(gathered(starts[1:], members)) - sum(gathered(starts, members))
        # Inner entries stay in their block, and are numbered from its first slot.
        self._inner, self._outer = _Entries.empty(len(slots.members), most), _Entries.empty(len(slots.members), most)
        _split.for_work(most)(*matrix.graph, matrix.codes, *slots, len(slots.blocks) - 1, *self._inner, *self._outer)
        self._given = self._constants, self._outer
        self._solve(wanted if wanted is not None and len(wanted) <= _STRIDE else None)

    def value(self, state: int, side: int = 0) -> Scalar:
        try:
            return self._solutions[side][self._slots.of[state]]
        except KeyError:
            self._solve(None)
            return self._solutions[side][self._slots.of[state]]

    def row(self, state: int, keys: Iterable[int]) -> Row:
        """The state's value for each side, under those keys, where it is not 0."""
        values = (self.value(state, side) for side in range(len(self._solutions)))
        return {key: value for key, value in zip(keys, values, strict=True) if isinstance(value, Enclosed) or value}

    def parts(self, state: int) -> tuple[Scalar, Scalar]:
        """The first solution's value as a product. The second factor is one object throughout a block."""
        try:
            return self._solutions[0].parts(self._slots.of[state])
        except KeyError:
            return self.value(state), ONE

    def _solve(self, wanted: Sequence[int] | None) -> None:
        solutions = [_Values() for _ in self._constants]
        done, digits, total = 2, 0.0, len(self._slots.members)
        self._constants, self._outer = self._given
        forgetting: _Forgetting | None = None
        with progress() as show:
            for first, last in pairwise(self._slots.blocks if solutions else ()):
                if last - first > 1 or first - done >= _STRIDE:
                    if total > _STRIDE:
                        show(f"solving: {first:,} of {total:,} unknowns")
                    digits += self._substitute(done, first, solutions) if done < first else 0
                    if wanted is not None and digits > _DIGITS_KEPT:
                        if forgetting is None:
                            kept = [self._slots.of[state] for state in wanted]
                            forgetting = _Forgetting(*self._given, self._palette, kept)
                            self._constants, self._outer = forgetting.constants, forgetting.outer
                        forgetting.before(first, solutions)
                    else:
                        limits.TOTAL_DIGITS.check(digits, "the exact answer")
                    done = first
                if last - first > 1:
                    self._solve_block(first, last, solutions)
                    done = last
            self._substitute(done, total, solutions)
        self._solutions = solutions

    def _substitute(self, first: int, last: int, solutions: list[_Values]) -> float:
        """Solve blocks of one unknown each, and estimate the digits in their values."""
        values, loops, (starts, _, columns, codes), digits = self._palette, self._inner.starts, self._outer, 0.0
        for known, constants in zip(solutions, self._constants, strict=True):
            total = None
            for i in range(first, last):
                total, edges = constants[i], range(starts[i], starts[i + 1])
                if len(edges) >= MANY_TERMS:
                    term = dot([values[codes[edge]] for edge in edges], [known[columns[edge]] for edge in edges])
                    total = total + term if total else term
                else:
                    for edge in edges:
                        term = values[codes[edge]] * known[columns[edge]]
                        total = total + term if total else term
                if total and loops[i] < loops[i + 1]:
                    total /= ONE - sum(map(values.__getitem__, self._inner.codes[loops[i] : loops[i + 1]]), ZERO)
                known[i] = total or ZERO
            digits += 0.3 * (last - first) * total.height_bits() if isinstance(total, fmpq) else 0
        return digits

    def _solve_block(self, first: int, last: int, solutions: list[_Values]) -> None:
        values = self._palette
        inner, outer = self._inner.between(first, last), self._outer.between(first, last)
        sides: list[Row] = []
        for known, constants in zip(solutions, self._constants, strict=True):
            side = {i: constant for i, constant in enumerate(constants[first:last]) if constant}
            for slot, column, code in zip(*outer, strict=True):
                if term := values[code] if column == AT_ONE else values[code] * known[column]:
                    side[slot - first] = side[slot - first] + term if slot - first in side else term
            sides.append(side)
        block = Block(last - first, *inner, values, list(filter(None, sides)))
        solved = iter(solve_block(block, self._is_transposed) if block.sides else ())
        for known, side in zip(solutions, sides, strict=True):
            known.firsts.append(first)
            known.blocks.append((last, next(solved) if side else Scaled(lambda _: ZERO, ONE)))


class _Forgetting:
    """Drops each value after its last use. A hub would be the last to use them all, so it takes its terms early."""

    def __init__(self, constants: list[list[Scalar | None]], outer: _Entries, values: Palette, kept: list[int]) -> None:
        self.constants, self.outer = list(map(list, constants)), outer._replace(columns=outer.columns[:])
        self._values, self._done = values, 2
        spans = (range(first, last) for first, last in pairwise(outer.starts) if last - first > _STRIDE)
        self._early = sorted(((outer.columns[edge], edge) for span in spans for edge in span), reverse=True)
        self._last_uses = dict(zip(outer.columns, outer.rows, strict=True))
        late = self.outer.columns[:]
        for column, edge in self._early:
            late[edge], self._last_uses[column] = AT_ZERO, column
        self._last_uses |= zip(late, outer.rows, strict=True)
        self._last_uses |= dict.fromkeys(kept, len(outer.starts))

    def before(self, slot: int, solutions: list[_Values]) -> None:
        """The slots before this one are solved."""
        starts, rows, columns, codes = self.outer
        used = columns[starts[self._done] : starts[slot]]
        while self._early and self._early[-1][0] < slot:
            column, edge = self._early.pop()
            if rows[edge] >= slot:
                for known, constants in zip(solutions, self.constants, strict=True):
                    constants[rows[edge]] = self._values[codes[edge]] * known[column] + (constants[rows[edge]] or ZERO)
                columns[edge] = AT_ZERO
                used.append(column)
        for column in used:
            if column > AT_ONE and self._last_uses[column] < slot:
                for known in solutions:
                    known.pop(column, None)
        self._done = slot


@Kernel
def _split(
    starts: Ints, ends: Ints, codes: Ints, slots: Ints, members: Ints, blocks: Ints, block_count: int,
    inner_starts: Ints, inner_rows: Ints, inner_columns: Ints, inner_codes: Ints,
    outer_starts: Ints, outer_rows: Ints, outer_columns: Ints, outer_codes: Ints,
) -> int:  # fmt: skip
    inner, outer = 0, 0
    for block in range(block_count):
        first = blocks[block]
        for i in range(first, blocks[block + 1]):
            for edge in range(starts[members[i]], starts[members[i] + 1]):
                j = slots[ends[edge]]
                if j >= first:
                    inner_rows[inner], inner_columns[inner], inner_codes[inner] = i - first, j - first, codes[edge]
                    inner += 1
                elif j > 0:
                    outer_rows[outer], outer_columns[outer], outer_codes[outer] = i, j, codes[edge]
                    outer += 1
            inner_starts[i + 1], outer_starts[i + 1] = inner, outer
    return 0


def within(matrix: SparseRows, unknowns: Iterable[int], sides: Sequence[Constants]) -> System:
    """The system on some states of a matrix, with the value 0 at all others."""
    known = filled(len(matrix), AT_ZERO)
    for state in unknowns:
        known[state] = UNKNOWN
    others = [state for state, slot in enumerate(known) if slot == AT_ZERO]
    return System(matrix, assign(matrix, Components(matrix.graph, stops=others), known), sides)


def solve(matrix: Mapping[int, Row], constants: Mapping[int, Row], *, transpose: bool = False) -> Rows:
    """X with X = QX + B, or X = QᵀX + B if `transpose`, as a sparse row for each unknown.

    The keys of `matrix` are the unknowns; entries in other columns are ignored, so rows of a chain serve as they are.
    """
    sides: Rows = {}
    for position, unknown in enumerate(matrix):
        for side, value in constants.get(unknown, {}).items():
            sides.setdefault(side, {})[position] = value
    system = _system(matrix, list(sides.values()), transpose)
    return {unknown: system.row(position, sides) for position, unknown in enumerate(matrix)}


def solve_vector(
    matrix: Mapping[int, Row], constants: Mapping[int, Scalar], *, transpose: bool = False, only: Container[int] = ()
) -> Row:
    """`solve` for a single right-hand side. Every unknown has an entry, or `only` some."""
    side = {position: constants[unknown] for position, unknown in enumerate(matrix) if unknown in constants}
    system = _system(matrix, [side], transpose)
    return {unknown: system.value(position) for position, unknown in enumerate(matrix) if not only or unknown in only}


def _system(matrix: Mapping[int, Row], sides: list[Row], transpose: bool) -> System:
    place = {unknown: position for position, unknown in enumerate(matrix)}
    rows = SparseRows.of([{place[j]: x for j, x in row.items() if j in place and x} for row in matrix.values()])
    rows = rows.transposed() if transpose else rows
    slots = assign(rows, Components(rows.graph), filled(len(rows), UNKNOWN))
    return System(rows, slots, [side.get for side in sides], is_transposed=transpose)


def transposed(rows: Sequence[Row]) -> list[Row]:
    columns: list[Row] = [{} for _ in rows]
    for i, row in enumerate(rows):
        for j, entry in row.items():
            columns[j][i] = entry
    return columns


def inner(left: Row, right: Row) -> Scalar:
    """The sum of the products of two sparse rows, such as the mean of some values under a law."""
    shared = [i for i in left if i in right]
    return dot([left[i] for i in shared], [right[i] for i in shared])


def add_multiple(row: Row, factor: Scalar, other: Row) -> None:
    for j, entry in other.items():
        row[j] = row[j] + factor * entry if j in row else factor * entry
