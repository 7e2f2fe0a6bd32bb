"""Methods for dense blocks and for thin ones."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import partial
from heapq import heappop, heappush
from typing import Any

from flint import arb, arb_mat, fmpq, fmpz_mat

from exactmarkov.algebra.linear.blocks import Block, Cleared, Quotients, Scaled
from exactmarkov.algebra.linear.enclosing import Enclosed, TooWide, ball_of
from exactmarkov.algebra.numbers.arithmetic import balls
from exactmarkov.algebra.numbers.formulas import ONE, ZERO
from exactmarkov.core import limits
from exactmarkov.core.budget import progress

# Dense integer blocks, by FLINT's p-adic solver.

_SLOW = 300_000


def solve_dense(system: Cleared) -> list[Quotients]:
    size = len(system.scales)
    limits.MATRIX_ENTRIES.check(size * size, f"a system of {size:,} interlinked states")
    matrix = [[0] * size for _ in range(size)]
    for i, scale in enumerate(system.scales):
        matrix[i][i] = scale
    for i, j, weight in zip(system.rows, system.columns, system.weights, strict=True):
        matrix[i][j] -= weight
    whole, sides = fmpz_mat(matrix), fmpz_mat(list(map(list, system.sides))).transpose()
    is_slow = size * size * len(system.sides) > _SLOW
    with progress(at_once=True) if is_slow else nullcontext() as show:
        if show:  # FLINT is silent until it has finished.
            show(f"solving a dense system of {size:,} unknowns")
        solution: Any = whole.solve(sides)
    return [Quotients(partial(_entry, solution, side), 1) for side in range(len(system.sides))]


def _entry(matrix: Any, column: int, row: int) -> Any:
    return matrix[row, column]


# Dense blocks in balls, where floats prove nothing: the waits are too long, or an entry is negative.

_SPARE_BITS = 128, 512, 2048
_FEWEST_BITS = 50


def solve_in_balls(block: Block, bits: int) -> list[Scaled]:
    """By Arb's verified solver, with so many bits right in each entry. Raises `TooWide` if it cannot give those."""
    size, wanted = block.size, max(bits, _FEWEST_BITS)
    fractions: list[Any] = block.values
    for spare in _SPARE_BITS if size**2 <= limits.MATRIX_ENTRIES.most else ():
        with balls(wanted + spare), suppress(ZeroDivisionError):
            values, cells = list(map(arb, fractions)), [arb(int(k % (size + 1) == 0)) for k in range(size**2)]
            for i, j, code in zip(block.rows, block.columns, block.codes, strict=True):
                cells[i * size + j] -= values[code]
            sides = arb_mat([[ball_of(side.get(i, 0)) for side in block.sides] for i in range(size)])
            solution: Any = arb_mat(size, size, cells).solve(sides, algorithm="precond")
            if min(ball.rel_accuracy_bits() for ball in solution.entries()) >= wanted:
                return [Scaled(partial(_enclosed, solution, side), ONE) for side in range(len(block.sides))]
    raise TooWide


def _enclosed(matrix: Any, column: int, row: int) -> Any:
    return Enclosed(matrix[row, column])


# Elimination in reduced fractions, for blocks that are little more than a cycle or a tree.

_WORK_PER_ENTRY = 2
_SPARE_WORK = 50
_SHORT_BITS = 1_000
_SAMPLE = 1_000  # Once so many values have been needed, it looks as if all will be.

_Row = dict[int, Any]  # Side k is column size + k.


def solve_thin(block: Block, places: Sequence[int] | None = None) -> list[Scaled] | None:
    """Unknowns are eliminated by their places. Without any they go in turn, and the result is None as soon as the rows
    fill, or the numbers lengthen, enough to make another method quicker."""
    size, values, place = block.size, block.values, places or range(block.size)
    rows: list[_Row] = [{} for _ in range(size)]
    pairs = (map(place.__getitem__, each) if places else each for each in (block.rows, block.columns))
    for i, j, code in zip(*pairs, block.codes, strict=True):
        row = rows[i]
        row[j] = row[j] + values[code] if j in row else values[code]
    for column, side in enumerate(block.sides, size):
        for i, constant in side.items():
            rows[place[i]][column] = constant
    if not _eliminate(rows, len(block.sides), may_give_up=not places):
        return None
    return [Scaled(_Substitution(rows, place, size + k).value, ONE) for k in range(len(block.sides))]


def solve_thin_in_balls(block: Block, places: Sequence[int]) -> list[Scaled]:
    """At the current precision. Only a state's leaving is found by subtracting, so tiny entries keep their digits."""
    values: Any = [Enclosed(ball_of(value)) for value in block.values]
    solved = solve_thin(block._replace(values=values), places)
    assert solved is not None
    return solved


def _eliminate(rows: list[_Row], sides: int, *, may_give_up: bool) -> bool:
    """Put each unknown in terms of later ones."""
    size, allowance, gcds = len(rows), _SPARE_WORK, 0.0
    for i, row in enumerate(rows):
        allowance += _WORK_PER_ENTRY * (len(row) + sides)
        pending = sorted(row)
        while pending[0] < i:
            k = heappop(pending)
            factor = row.pop(k)
            allowance -= len(rows[k])
            for j, entry in rows[k].items():
                if j in row:
                    row[j] += factor * entry
                else:
                    row[j] = factor * entry
                    heappush(pending, j)
        if i in row:
            leaves = ONE - row.pop(i)
            if may_give_up and (length := leaves.height_bits() / _SHORT_BITS) > 1:
                gcds += length**1.5
                if gcds > size * (1 + length / 4) / 3:  # A quarter of the time to lift numbers of this length.
                    return False
            for j in row:
                row[j] /= leaves
        if may_give_up and allowance < 0 and size - i > 1:
            return False
    return True


class _Substitution:
    """One side's values. Each is worked out when it is needed, from the later ones in its row."""

    def __init__(self, rows: list[_Row], places: Sequence[int], column: int) -> None:
        self._rows, self._places, self._column = rows, places, column
        self._found: _Row = {}
        self._bits = 0

    def value(self, unknown: int) -> Any:
        rows, found, size = self._rows, self._found, len(self._rows)
        pending = [wanted := self._places[unknown]]
        while pending:
            if (i := pending.pop()) in found:
                continue
            total = rows[i].get(self._column, ZERO)
            if missing := [j for j in rows[i] if j < size and j not in found]:
                pending += [i, *missing]
                continue
            for j, entry in rows[i].items():
                if j < size:
                    total += entry * found[j]
            found[i] = total
            self._bits += total.height_bits() if type(total) is fmpq else 0
            if not len(found) % _SAMPLE:
                limits.TOTAL_DIGITS.check(0.3 * self._bits * size / len(found), "the exact answer")
        return found[wanted]
