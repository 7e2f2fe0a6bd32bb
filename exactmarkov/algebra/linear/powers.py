"""Rows of xPⁿ, computed over one common denominator and refused early if they would be too long."""

from collections.abc import Mapping, Sequence
from itertools import chain
from math import log10
from typing import Any, NamedTuple

from flint import fmpz_mat

from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.formulas import ZERO, Element, Ring
from exactmarkov.core import limits

_SUBJECT = "the exact answer"
_SAMPLE = 8
_IN_BULK = 200  # FLINT multiplies so many words in the time of one Python operation.


class _Scaled(NamedTuple):
    """A dense matrix of ring elements over a common denominator."""

    table: list[list[Element]]
    denominator: Element


def advance(starts: Sequence[Row], matrix: Mapping[int, Row], steps: int) -> list[Row]:
    """Each start vector times the power of `matrix`, which holds every row that the steps can use."""
    if steps == 0:
        return [dict(start) for start in starts]
    ring = Ring(entry for row in chain(starts, matrix.values()) for entry in row.values())
    states = sorted(set(chain(*starts, *matrix.values(), matrix)))
    size = len(states)
    if _is_cheaper_to_step(starts, matrix, steps, size, ring):
        return _by_steps(starts, matrix, steps, ring)
    limits.MATRIX_ENTRIES.check(size * size, f"a power of a matrix on {size:,} states")
    table, denominator = _by_squaring(
        _dense(starts, states, ring), _dense([matrix.get(i, {}) for i in states], states, ring), steps, ring
    )
    return [{j: ring.fraction(top, denominator) for j, top in zip(states, row, strict=True) if top} for row in table]


def _is_cheaper_to_step(starts: Sequence[Row], matrix: Mapping[int, Row], steps: int, size: int, ring: Ring) -> bool:
    """Stepping costs a Python operation per edge. Squaring is cubic, but for integers FLINT does it in bulk."""
    sample = starts[:: 1 + len(starts) // _SAMPLE]
    stepping = len(starts) * max((_edges_walked(start, matrix, steps) for start in sample), default=0)
    if ring.symbols:
        return stepping <= steps.bit_length() * size**3
    entries: list[Any] = [entry for row in matrix.values() for entry in row.values()]
    words = max((entry.height_bits() for entry in entries), default=0) // 64  # By which each step lengthens a number.
    products = size**3 * (steps.bit_length() + 4 * words * steps) // _IN_BULK
    return bool(stepping * (1 + words**2 * steps // _IN_BULK) <= steps.bit_length() * size**2 + products)


def _edges_walked(start: Row, matrix: Mapping[int, Row], steps: int) -> int:
    """At most. A walk on a line or a grid uses few at first."""
    seen, frontier, in_use, total = set(start), set(start), 0, 0
    for done in range(steps):
        if not frontier:
            return total + in_use * (steps - done)
        in_use += sum(len(matrix.get(i, ())) for i in frontier)
        total += in_use
        frontier = {j for i in frontier for j in matrix.get(i, ())} - seen
        seen |= frontier
    return total


def _by_steps(starts: Sequence[Row], matrix: Mapping[int, Row], steps: int, ring: Ring) -> list[Row]:
    tops, denominator = ring.clear([entry for row in matrix.values() for entry in row.values()])
    supply = iter(tops)
    cleared = {i: [(j, next(supply)) for j in row] for i, row in matrix.items()}
    _check_growth([denominator, *tops], steps, len(starts) * len(matrix), ring)
    times, results = ring.multiply, []
    for start in starts:
        weights, scale = ring.clear(start.values())
        vector = dict(zip(start, weights, strict=True))
        for _ in range(steps):
            following: dict[int, Element] = {}
            for i, weight in vector.items():
                for j, top in cleared.get(i, ()):
                    following[j] = following[j] + times(weight, top) if j in following else times(weight, top)
            vector = following
        scale *= denominator**steps
        results.append({j: ring.fraction(top, scale) for j, top in vector.items() if top})
    return results


def _by_squaring(result: _Scaled, square: _Scaled, steps: int, ring: Ring) -> _Scaled:
    size, power = len(square.table), 1
    while True:
        if steps & power:
            result = _product(result, square, ring)
        if 2 * power > steps:
            return result
        # Powers below the size may yet shrink again. From there on, entries grow in proportion to the power.
        previous, square, power = square, _product(square, square, ring), 2 * power
        if square == previous:
            return _product(result, square, ring)
        ahead = steps // power if power >= size and _has_grown(previous, square, ring) else 1
        _check_growth([square.denominator, *chain(*square.table)], ahead, size * size, ring)


def _has_grown(before: _Scaled, after: _Scaled, ring: Ring) -> bool:
    """Whether entries are plainly lengthening, as opposed to cycling through a few values."""
    (old_digits, old_degree), (digits, degree) = (
        _length([each.denominator, *chain(*each.table)], ring) for each in (before, after)
    )
    return digits > max(1.5 * old_digits, 100) or degree > max(1.5 * old_degree, 20)


def _length(elements: list[Element], ring: Ring) -> tuple[float, int]:
    """The most digits in any coefficient, and the highest degree."""
    numbers = chain.from_iterable(element.coeffs() for element in elements) if ring.symbols else elements
    degree = max(int(element.total_degree()) for element in elements) if ring.symbols else 0
    return log10(int(max(map(abs, numbers)))), degree


def _check_growth(elements: list[Element], factor: int, entries: int, ring: Ring) -> None:
    digits, degree = _length(elements, ring)
    limits.DEGREE.check(degree * factor, _SUBJECT)
    limits.DIGITS.check(digits * factor, _SUBJECT)
    limits.TOTAL_DIGITS.check(digits * factor * entries * (degree * factor + 1) ** min(len(ring.symbols), 2), _SUBJECT)


def _dense(rows: Sequence[Row], states: list[int], ring: Ring) -> _Scaled:
    tops, denominator = ring.clear([row.get(j, ZERO) for row in rows for j in states])
    return _Scaled([tops[start : start + len(states)] for start in range(0, len(tops), len(states))], denominator)


def _product(left: _Scaled, right: _Scaled, ring: Ring) -> _Scaled:
    if ring.symbols:
        columns = list(zip(*right.table, strict=True))
        table = [[sum(map(ring.multiply, row, column), ring.zero) for column in columns] for row in left.table]
    else:
        table = (fmpz_mat(left.table) * fmpz_mat(right.table)).tolist()
    shared = denominator = ring.multiply(left.denominator, right.denominator)
    for entry in chain.from_iterable(table):
        shared = shared.gcd(entry)
        if shared == 1:
            return _Scaled(table, denominator)
    return _Scaled([[entry / shared for entry in row] for row in table], denominator / shared)
