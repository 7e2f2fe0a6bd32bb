"""Repairing rows as far as rounding explains: those of floats always, and those of decimals on request."""

from collections.abc import Iterable, Mapping
from typing import Any

from flint import fmpq

from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.formulas import ONE, ZERO
from exactmarkov.algebra.numbers.rationals import simplest_between
from exactmarkov.io.grammar.numbers import as_rounded, float_error, is_float, meant_by

REPAIRS = ("simplest", "normalize")
_DOUBLE_DIGITS = 15
_ONE_AS_PRINTED = fmpq(5, 10**11)  # Storm prints ten significant digits, so anything this near to 1 as "1".


def repaired(row: Row, cells: Mapping[int, Any], method: str, goal: fmpq = ONE) -> Row | None:
    """The row after the repair, given the cells that it was read from; None if that cannot make it sum to the goal."""
    total, slack = sum(row.values(), ZERO), _slack({j: cells[j] for j in row}, whole_too=goal > 1)
    if not goal:  # A generator's diagonal is its largest entry, and is often printed to one place fewer.
        diagonal = (j for j in slack if isinstance(entry := row[j], fmpq) and entry < 0)
        slack |= {j: 10 * slack[j] for j in diagonal if (x := as_rounded(cells[j])) and x.unit == 20 * slack[j]}
    if not isinstance(total, fmpq) or (goal and total <= 0) or abs(total - goal) > sum(slack.values(), ZERO):
        return None
    if method == "normalize":
        return {j: entry * goal / total for j, entry in row.items()} if goal else row
    simplest, scale = dict(row), goal or ONE
    for j in slack:
        if row[j] == goal:  # A 1 beside tiny entries is what they leave.
            return simplest | {j: row[j] - (total - goal)} if abs(total - goal) <= slack[j] else None
    for j, entry in row.items():
        if j in slack and isinstance(entry, fmpq):
            reach = min(slack[j], abs(entry) / 2)
            simplest[j] = simplest_between((entry - reach) / scale, (entry + reach) / scale) * scale

    return simplest if sum(simplest.values(), ZERO) == goal else None


def normalized_floats(row: Row, cells: Mapping[int, Any], goal: fmpq = ONE) -> Row | None:
    """The row scaled to the goal, if it misses that by no more than the rounding of floats explains."""
    if not misses_by_floats(row, cells, goal):
        return None
    # Long fractions have no denominator in common, so their sum would be far longer than that of the decimals.
    long = {j: as_rounded(cells[j]) for j in row if is_float(cells[j]) and meant_by(cells[j])[1]}
    row = row | {j: decimal.value for j, decimal in long.items() if decimal}
    scale = goal / sum(row.values(), ZERO)
    return {j: entry * scale for j, entry in row.items()}


def misses_by_floats(row: Row, cells: Mapping[int, Any], goal: fmpq) -> bool:
    """Each entry may be off by a few roundings, and a sum that it was divided by or taken from by one for each term."""
    error = float_error(cells[j] for j in row)
    numbers = [entry for entry in row.values() if isinstance(entry, fmpq)]
    if not error or len(numbers) < len(row):
        return False
    size = sum(abs(float(each)) for each in numbers)
    return bool(abs(sum(numbers, -goal)) <= error * fmpq(*size.as_integer_ratio()) * (2 + fmpq(len(row), 8)))


def advice(rows: Iterable[tuple[Row, Mapping[int, Any]]], goal: fmpq = ONE) -> str | None:
    """Which repairs to ask for, of those that would mend all these rows."""
    methods = list(REPAIRS)
    for row, cells in rows:
        if not (methods := [method for method in methods if repaired(row, cells, method, goal)]):
            return None
    options = {"simplest": 'rounded="simplest" (.33 becomes 1/3)', "normalize": 'rounded="normalize"'}
    return f"Correct an entry or, if they were rounded, say {' or '.join(map(options.__getitem__, methods))}."


def _slack(cells: Mapping[int, Any], *, whole_too: bool) -> dict[int, fmpq]:
    """How far rounding can have moved each decimal.

    Trailing zeros get dropped, so .2 beside .267 is taken to have been rounded to as many places, or as many
    significant figures, as the longest decimal in its row. Among percentages, whole numbers may be rounded too.
    """
    decimals = {j: decimal for j, cell in cells.items() if (decimal := as_rounded(cell))}
    if not decimals and whole_too:
        return {j: fmpq(1, 2) for j, cell in cells.items() if str(cell).strip().isdecimal()}
    if not decimals:
        return {}
    # Digits past what a float holds are noise, however many were printed.
    narrow = any(is_float(cell) and getattr(cell, "itemsize", 8) < 8 for cell in cells.values())
    digits = 6 if narrow else _DOUBLE_DIGITS
    finest = max(min(decimal.unit for decimal in decimals.values()), fmpq(1, 10**digits))
    figures = min(max(decimal.figures for decimal in decimals.values()), digits)
    slack = {j: max(finest, each.unit * fmpq(10) ** (each.figures - figures)) / 2 for j, each in decimals.items()}
    return slack | {j: _ONE_AS_PRINTED for j, cell in cells.items() if isinstance(cell, str) and cell.strip() == "1"}
