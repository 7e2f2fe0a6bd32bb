"""Methods for dense blocks and for thin ones."""

from functools import cache, partial
from heapq import heappop, heappush
from typing import Any

from flint import fmpz_mat

from exactmarkov.algebra.linear.blocks import Block, Cleared, Quotients, Scaled
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Scalar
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
    with progress(at_once=True) as show:
        if size * size * len(system.sides) > _SLOW:  # FLINT is silent until it has finished.
            show(f"solving a dense system of {size:,} unknowns")
        solution: Any = fmpz_mat(matrix).solve(fmpz_mat(list(map(list, system.sides))).transpose())
    return [Quotients(column.__getitem__, 1) for column in solution.transpose().tolist()]


# Elimination in reduced fractions, for blocks that are little more than a cycle or a tree.

_WORK_PER_ENTRY = 2
_SPARE_WORK = 50
_SHORT_BITS = 1_000
_STRIDE = 251  # Rows between two looks at the memory.
_BITS_KEPT = 1_000_000_000  # Past these, a row is dropped after its last use.

_Row = dict[int, Any]  # Side k is column size + k.


def solve_thin(block: Block) -> list[Scaled] | None:
    """None as soon as the rows fill, or the numbers lengthen, enough to make another method quicker."""
    size, rows = block.size, _eliminated(block, may_drop=True)
    if not rows:
        return None
    last = rows[-1]

    @cache
    def triangle() -> list[_Row]:
        return rows if all(rows) else _eliminated(block, may_drop=False)

    @cache
    def links() -> list[list[tuple[int, Scalar]]]:
        return [[(j, entry) for j, entry in row.items() if j < size] for row in triangle()]

    @cache
    def solution(column: int) -> list[Scalar]:
        limits.TOTAL_DIGITS.check(0.3 * size * last[column].height_bits(), "the exact answer")
        found = [row.get(column, ZERO) for row in triangle()]
        for i, later in reversed(list(enumerate(links()))):
            for j, entry in later:
                found[i] += entry * found[j]
        return found

    def entry_of(column: int, i: int) -> Any:
        return last[column] if i == size - 1 else solution(column)[i]

    return [Scaled(partial(entry_of, column), ONE) for column in range(size, size + len(block.sides))]


def _eliminated(block: Block, *, may_drop: bool) -> list[_Row]:
    """Each unknown in terms of later ones, or nothing on giving up. A row that was dropped is empty."""
    size, values = block.size, block.values
    rows: list[_Row] = [{} for _ in range(size)]
    for i, j, code in zip(block.rows, block.columns, block.codes, strict=True):
        row = rows[i]
        row[j] = row[j] + values[code] if j in row else values[code]
    for column, side in enumerate(block.sides, size):
        for i, constant in side.items():
            rows[i][column] = constant

    allowance, gcds, bits = _SPARE_WORK, 0.0, 0
    last_uses: dict[int, int] = {}
    kept: list[int] = []
    for i, row in enumerate(rows):
        allowance += _WORK_PER_ENTRY * (len(row) + len(block.sides))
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
            if (length := leaves.height_bits() / _SHORT_BITS) > 1:
                gcds += length**1.5
                if gcds > size * (1 + length / 4) / 3:  # A quarter of the time to lift numbers of this length.
                    return []
            for j in row:
                row[j] /= leaves
        if allowance < 0 and size - i > 1:
            return []
        if i and not i % _STRIDE and may_drop:
            kept += range(i - _STRIDE, i)
            if (bits := bits + _STRIDE * sum(entry.height_bits() for entry in row.values())) > _BITS_KEPT:
                last_uses = last_uses or dict(zip(block.columns, block.rows, strict=True))
                kept, bits = _drop(rows, kept, last_uses, i), 0
    return rows


def _drop(rows: list[_Row], kept: list[int], last_uses: dict[int, int], done: int) -> list[int]:
    """Empty the rows that none after `done` leads to, and list the rest."""
    needed: set[int] = set()
    for k in kept:
        if k in needed or last_uses[k] > done:
            needed.update(rows[k])
        else:
            rows[k].clear()
    return [k for k in kept if rows[k]]
