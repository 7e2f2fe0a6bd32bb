"""Dense systems, with denominators cleared: FLINT's p-adic solver for integers, Bareiss's for polynomials."""

from itertools import chain

from flint import fmpz_mat

from exactmarkov import limits
from exactmarkov.domains.functions import ZERO, Scalar
from exactmarkov.domains.rings import Element, Ring


def solve_dense(
    rows: dict[int, dict[int, Scalar]], constants: dict[int, dict[int, Scalar]], by_columns: bool
) -> dict[int, dict[int, Scalar]]:
    """X with X = QX + B.

    A chain's entries share a denominator within a source state, so Q is cleared by rows, or `by_columns`
    when it is a transpose. The other way would multiply all the denominators together.
    """
    unknowns = list(rows)
    size = len(unknowns)
    limits.MATRIX_ENTRIES.check(size * size, f"a system of {size:,} interlinked states")
    sides = sorted(set(chain.from_iterable(constants.values())))
    if not sides:
        return {i: {} for i in unknowns}
    ring = Ring(entry for row in chain(rows.values(), constants.values()) for entry in row.values())

    lines = [[row.get(j, ZERO) for j in unknowns] for row in rows.values()]
    cleared, scales = zip(*map(ring.clear, zip(*lines, strict=True) if by_columns else lines), strict=True)
    for position, line in enumerate(cleared):
        line[position] -= scales[position]  # The lines are now those of Q - I, scaled.
    factors = [ring.fraction(-scale, ring.one) for scale in scales]
    matrix = [list(line) for line in zip(*cleared, strict=True)] if by_columns else list(cleared)

    columns = [[constants[i].get(side, ZERO) for i in unknowns] for side in sides]
    if not by_columns:
        columns = [[entry * factor for entry, factor in zip(column, factors, strict=True)] for column in columns]
    right, divisors = zip(*map(ring.clear, columns), strict=True)
    right_rows = [list(row) for row in zip(*right, strict=True)]
    table = (
        _bareiss(matrix, right_rows, ring) if ring.symbols else fmpz_mat(matrix).solve(fmpz_mat(right_rows)).tolist()
    )

    undo = [ring.fraction(ring.one, divisor) for divisor in divisors]
    solution = {}
    for i, values, factor in zip(unknowns, table, factors, strict=True):
        row = {side: value * back for side, value, back in zip(sides, values, undo, strict=True) if value}
        solution[i] = {side: value * factor for side, value in row.items()} if by_columns else row
    return solution


def _bareiss(matrix: list[list[Element]], right: list[list[Element]], ring: Ring) -> list[list[Scalar]]:
    """Fraction-free elimination: every entry stays a minor of the system, so every division is exact."""
    size, times = len(matrix), ring.multiply
    rows = [left + extra for left, extra in zip(matrix, right, strict=True)]
    determinant = ring.one
    for k, pivot_row in enumerate(rows):
        pivot = pivot_row[k]
        for row in rows[k + 1 :]:
            for j in range(k + 1, len(row)):
                row[j] = (times(pivot, row[j]) - times(row[k], pivot_row[j])) / determinant
        determinant = pivot
    tops = {size - 1: rows[-1][size:]}
    for i in reversed(range(size - 1)):
        row = rows[i]
        tops[i] = [
            (times(determinant, entry) - sum(times(row[j], top[side]) for j, top in tops.items())) / row[i]
            for side, entry in enumerate(row[size:])
        ]
    return [[ring.fraction(top, determinant) for top in tops[i]] for i in range(size)]
