"""Blocks whose states lie along a path, as in a birth–death chain.

Eliminating from one end leaves D x(k) = C + B x(k + 1) at each state k. The step from one (D, B, C) to the next is
linear, so the steps are multiplied in a balanced tree, from both ends to the last unknown.
"""

from array import array
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from flint import fmpq, fmpz_mat

from exactmarkov.algebra.linear.blocks import Block, Cleared, Quotients
from exactmarkov.algebra.native.loader import LARGEST, Ints, Kernel, filled, ints
from exactmarkov.core import limits


class _Bands(NamedTuple):
    """diagonal(k) x(k) = constant(k) + before(k) x(k - 1) + after(k) x(k + 1), in arrays or in lists."""

    before: Any
    diagonal: Any
    after: Any
    constant: Any


def places(block: Block) -> Ints | None:
    """Each unknown's place along the path, if the block is one."""
    found = filled(block.size)
    is_path = _find_places.for_work(len(block.rows))(block.rows, block.columns, len(block.rows), block.size, found)
    return found if is_path else None


def solve_path(system: Cleared, places: Ints) -> list[Quotients]:
    return [_solve(_bands(system, side, places), places) for side in system.sides]


def _bands(system: Cleared, side: Sequence[Any], places: Ints) -> _Bands:
    size, edges = len(places), len(system.rows)
    numbers: list[Any] = [system.weights, system.scales, side]
    if isinstance(system.scales, array) and max(max(system.scales), max(side), -min(side)) < LARGEST // 4:
        bands, fill = _Bands(*(filled(size) for _ in range(4))), _fill_bands.for_work(edges)
        numbers[2] = ints(side)
    else:
        bands, fill = _Bands(*([0] * size for _ in range(4))), _fill_bands.interpreted
    fill(system.rows, system.columns, edges, places, size, numbers[0], numbers[1], numbers[2], *bands)
    return bands


def _solve(bands: _Bands, places: Ints) -> Quotients:
    size, middle = len(places), places[-1]
    mirrored = _Bands(bands.after[::-1], bands.diagonal[::-1], bands.before[::-1], bands.constant[::-1])
    halves = (bands, middle), (mirrored, size - 1 - middle)
    ends = (d, b, c), (other_d, other_b, other_c) = [_eliminated(*half) for half in halves]
    before, diagonal, after, constant = (band[middle] for band in bands)
    value = fmpq(
        (constant * d + before * c) * other_d + after * other_c * d,
        (diagonal * d - before * b) * other_d - after * other_b * d,
    )

    @cache
    def outwards(half: int) -> list[fmpq]:
        """The values from the middle to one end, each from the equation of the one before."""
        (before, diagonal, after, constant), count = halves[half]
        limits.TOTAL_DIGITS.check(0.3 * count * value.height_bits(), "the exact answer")
        d, b, c = ends[half]
        found = [value, (c + b * value) / d]
        for k in range(count - 1, 0, -1):
            found.append((diagonal[k] * found[-1] - after[k] * found[-2] - constant[k]) / before[k])
        return found

    return Quotients(lambda i: value if i == size - 1 else outwards(places[i] > middle)[abs(places[i] - middle)], 1)


def _eliminated(bands: _Bands, count: int) -> list[Any]:
    """D, B and C after that many states."""
    in_words = isinstance(bands.diagonal, array)
    flat: Any = filled(9 * count) if in_words else [0] * (9 * count)
    multiply = _multiply_runs.for_work(4 * count) if in_words else _multiply_runs.interpreted
    runs = multiply(*bands, count, flat)
    numbers = list(flat[: 9 * runs])
    steps = [
        fmpz_mat(3, 1, [1, 0, 0]),
        *map(partial(fmpz_mat, 3, 3), (numbers[k : k + 9] for k in range(0, 9 * runs, 9))),
    ]
    while len(steps) > 1:
        steps = [steps[k + 1] * steps[k] if k + 1 < len(steps) else steps[k] for k in range(0, len(steps), 2)]
    return list(steps[0].entries())


@Kernel
def _find_places(rows: Ints, columns: Ints, edges: int, size: int, places: Ints) -> int:
    """On a path, the search finished with one arm from its far end, then with the other, and then with the last."""
    joint = size
    for edge in range(edges):
        if rows[edge] == size - 1 and columns[edge] < joint:
            joint = columns[edge]
    for i in range(size):
        places[i] = i if i <= joint else size + joint - i
    for edge in range(edges):
        gap = places[rows[edge]] - places[columns[edge]]
        if gap > 1 or gap < -1:
            return 0
    return 1


@Kernel
def _fill_bands(
    rows: Ints, columns: Ints, edges: int, places: Ints, size: int, weights: Ints, scales: Ints, side: Ints,
    before: Ints, diagonal: Ints, after: Ints, constant: Ints,
) -> int:  # fmt: skip
    for i in range(size):
        diagonal[places[i]], constant[places[i]] = scales[i], side[i]
    for edge in range(edges):
        k, other = places[rows[edge]], places[columns[edge]]
        if other < k:
            before[k] += weights[edge]
        elif other > k:
            after[k] += weights[edge]
        else:
            diagonal[k] -= weights[edge]
    return 0


@Kernel
def _multiply_runs(before: Ints, diagonal: Ints, after: Ints, constant: Ints, count: int, flat: Ints) -> int:
    """Multiply consecutive steps for as long as machine integers hold the product. The number of 3 × 3 products."""
    runs, longest = 0, 0
    for k in range(count):
        a, d, b, c = before[k], diagonal[k], after[k], constant[k]
        if not runs or longest > LARGEST // (abs(a) + abs(d) + abs(b) + abs(c)):
            flat[9 * runs] = flat[9 * runs + 4] = flat[9 * runs + 8] = 1
            runs += 1
        longest = 0
        for top in range(9 * runs - 9, 9 * runs - 6):
            old = flat[top]
            flat[top], flat[top + 3], flat[top + 6] = d * old - a * flat[top + 3], b * old, c * old + a * flat[top + 6]
            longest |= abs(flat[top]) | abs(flat[top + 3]) | abs(flat[top + 6])
    return runs
