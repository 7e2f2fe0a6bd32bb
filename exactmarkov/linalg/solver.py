"""The one solver. Stationary laws, hitting, absorption and passage times are all x = Qx + b.

Q is substochastic and leaks from every part, so I - Q is a non-singular M-matrix: all its principal minors are
positive, and states can be eliminated in any order without pivoting.
"""

from collections.abc import Mapping, Sequence
from heapq import heapify, heappop, heappush
from typing import TypeAlias

from exactmarkov import graph
from exactmarkov.domains.functions import ONE, ZERO, Scalar
from exactmarkov.linalg.dense import solve_dense

Row: TypeAlias = dict[int, Scalar]  # Sparse: a missing entry is zero.
Rows: TypeAlias = dict[int, Row]


def solve(matrix: Mapping[int, Row], constants: Mapping[int, Row], *, transpose: bool = False) -> Rows:
    """X with X = QX + B, or X = QᵀX + B if `transpose`, as a sparse row for each unknown.

    The keys of `matrix` are the unknowns; entries in other columns are ignored, so rows of a chain serve as they are.
    """
    unknowns = list(matrix)
    place = {unknown: position for position, unknown in enumerate(unknowns)}
    rows: list[Row] = [{place[j]: entry for j, entry in row.items() if j in place} for row in matrix.values()]
    if transpose:
        rows = transposed(rows)

    solution: Rows = {}
    for block in graph.components(rows):
        known = {i: dict(constants.get(unknowns[i], ())) for i in block}
        for i in block:
            for j in [j for j in rows[i] if j not in known]:
                add_multiple(known[i], rows[i].pop(j), solution[j])
        solution |= _solve_block({i: rows[i] for i in block}, known, transpose)
    return {unknown: solution[position] for position, unknown in enumerate(unknowns)}


def solve_vector(matrix: Mapping[int, Row], constants: Mapping[int, Scalar], *, transpose: bool = False) -> Row:
    """`solve` for a single right-hand side. Every unknown has an entry."""
    solution = solve(matrix, {i: {0: value} for i, value in constants.items() if value}, transpose=transpose)
    return {i: row.get(0, ZERO) for i, row in solution.items()}


def transposed(rows: Sequence[Row]) -> list[Row]:
    columns: list[Row] = [{} for _ in rows]
    for i, row in enumerate(rows):
        for j, entry in row.items():
            columns[j][i] = entry
    return columns


def add_multiple(row: Row, factor: Scalar, other: Row) -> None:
    for j, entry in other.items():
        row[j] = row[j] + factor * entry if j in row else factor * entry


def _is_cheap(fill: int, remaining: int) -> bool:
    """The choice of method: whether to eliminate one more state sparsely, or solve the rest densely.

    Sparse elimination reduces a fraction for each of the `fill` entries that it touches, and lengthens them.
    The dense methods reduce nothing until the end, but pay for the cube of the size.
    """
    return fill <= max(4, remaining // 8)


def _solve_block(rows: Rows, constants: Rows, transpose: bool) -> Rows:
    """Solve a strongly connected block, using up both arguments."""
    eliminated = _eliminate_cheap_states(rows, constants)
    solution = solve_dense(rows, constants, transpose) if rows else {}
    for i, row, value in reversed(eliminated):
        for j, entry in row.items():
            add_multiple(value, entry, solution[j])
        solution[i] = value
    return solution


def _eliminate_cheap_states(rows: Rows, constants: Rows) -> list[tuple[int, Row, Row]]:
    """Remove states in order of least fill, and return each with its equation in the states left after it."""
    if not _is_cheap(min(map(len, rows.values())) - 1, len(rows)):
        return []
    sources: dict[int, set[int]] = {i: set() for i in rows}
    for i, row in rows.items():
        for j in row:
            if j != i:
                sources[j].add(i)

    def fill(i: int) -> int:
        return len(sources[i]) * (len(rows[i]) - (i in rows[i]))

    queue = [(fill(i), i) for i in rows]
    heapify(queue)
    eliminated = []
    while queue:
        cost, i = heappop(queue)
        if i not in rows or cost != fill(i):
            continue
        if not _is_cheap(cost, len(rows)):
            break
        row, value = rows.pop(i), constants.pop(i)
        if i in row:
            stays = ONE / (ONE - row.pop(i))
            row, value = ({j: stays * entry for j, entry in part.items()} for part in (row, value))
        for source in sources[i]:
            factor = rows[source].pop(i)
            add_multiple(rows[source], factor, row)
            add_multiple(constants[source], factor, value)
        for j in row:
            sources[j] |= sources[i]
            sources[j] -= {i, j}
        for neighbour in sources.pop(i) | row.keys():
            heappush(queue, (fill(neighbour), neighbour))
        eliminated.append((i, row, value))
    return eliminated
