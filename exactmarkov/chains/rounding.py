"""Repairing rows of rounded decimals, on request, and only as far as rounding explains."""

from collections.abc import Mapping
from typing import Any

from flint import fmpq

from exactmarkov.domains.functions import ONE, ZERO
from exactmarkov.domains.rationals import simplest_between
from exactmarkov.linalg.solver import Row
from exactmarkov.reading.numbers import as_rounded, is_float

REPAIRS = ("simplest", "normalize")
_DOUBLE_DIGITS = 15


def repaired(row: Row, cells: Mapping[int, Any], method: str) -> Row | None:
    """The row after the repair, given the cells that it was read from; None if that cannot make it sum to 1."""
    total, slack = sum(row.values(), ZERO), _slack({j: cells[j] for j in row})
    if not isinstance(total, fmpq) or total <= 0 or abs(total - 1) > sum(slack.values(), ZERO):
        return None
    if method == "normalize":
        return {j: entry / total for j, entry in row.items()}
    simplest = dict(row)
    for j, entry in row.items():
        if j in slack and isinstance(entry, fmpq):
            reach = min(slack[j], abs(entry) / 2)
            simplest[j] = simplest_between(entry - reach, entry + reach)
    return simplest if sum(simplest.values(), ZERO) == ONE else None


def _slack(cells: Mapping[int, Any]) -> dict[int, fmpq]:
    """How far rounding can have moved each decimal.

    Trailing zeros get dropped, so .2 beside .267 is taken to have been rounded to as many places, or as many
    significant figures, as the longest decimal in its row.
    """
    decimals = {j: decimal for j, cell in cells.items() if (decimal := as_rounded(cell))}
    if not decimals:
        return {}
    # Digits past what a float holds are noise, however many were printed.
    narrow = any(is_float(cell) and getattr(cell, "itemsize", 8) < 8 for cell in cells.values())
    digits = 6 if narrow else _DOUBLE_DIGITS
    finest = max(min(decimal.unit for decimal in decimals.values()), fmpq(1, 10**digits))
    figures = min(max(decimal.figures for decimal in decimals.values()), digits)
    return {j: max(finest, each.unit * fmpq(10) ** (each.figures - figures)) / 2 for j, each in decimals.items()}
