"""Rationals at the edges: the simplest one in an interval, the one a float stands for, Fractions and decimals."""

import numbers
from fractions import Fraction
from typing import Any, NamedTuple

from flint import fmpq, fmpz

ROUNDING_ERRORS = 4
_RARITY = 40  # A fraction is short if one as short lies this near to only about one float in so many.


def simplest_between(low: fmpq, high: fmpq) -> fmpq:
    """The fraction with the smallest denominator in the closed interval, by continued fractions."""
    if high < 0:
        return -simplest_between(-high, -low)
    if low <= 0:
        return fmpq(0)
    top, bottom, last_top, last_bottom = fmpz(1), fmpz(0), fmpz(0), fmpz(1)
    while low.ceil() > high:
        whole = low.floor()
        top, bottom, last_top, last_bottom = whole * top + last_top, whole * bottom + last_bottom, top, bottom
        low, high = 1 / (high - whole), 1 / (low - whole)
    return fmpq(low.ceil() * top + last_top, low.ceil() * bottom + last_bottom)


def simplest_near(exact: fmpq, epsilon: fmpq) -> fmpq:
    """The fraction that a computed, non-zero float stands for, given its exact value and machine epsilon."""
    # Subtracting from 1 leaves an absolute error (1 - 0.9999), which only a short fraction can be trusted to undo.
    error = ROUNDING_ERRORS * epsilon / 2
    short = simplest_between(exact - error, exact + error)
    if short and _RARITY * short.denominator**2 * epsilon <= 1 and abs(exact) < 1:
        return short
    error *= abs(exact)
    return exact if exact.denominator == 1 else simplest_between(exact - error, exact + error)


class _LowestTerms(NamedTuple):
    numerator: int
    denominator: int


numbers.Rational.register(_LowestTerms)


def to_fraction(value: fmpq) -> Fraction:
    # Given a Rational, Fraction trusts it to be reduced and skips a gcd that is slow on long numbers.
    reduced: Any = _LowestTerms(int(value.numerator), int(value.denominator))
    return Fraction(reduced)


def to_decimal(value: fmpq, digits: int, power: int = 0) -> str:
    """value·10^power, rounded to `digits` significant digits; trailing zeros go only if it is exact."""
    if not value:
        return "0"
    size = abs(value)
    exponent = len(str(size.numerator)) - len(str(size.denominator))
    exponent -= size < fmpq(10) ** exponent
    scaled = size * fmpq(10) ** (digits - 1 - exponent)
    figures = str((scaled + fmpq(1, 2)).floor())
    exponent += len(figures) - digits + power
    figures = figures[:digits].rstrip("0") if scaled.denominator == 1 else figures[:digits]
    if not -7 < exponent < digits:
        text = f"{figures[0]}.{figures[1:]}".rstrip(".") + f"e{exponent}"
    elif exponent < 0:
        text = "0." + "0" * (-exponent - 1) + figures
    else:
        text = f"{figures[: exponent + 1].ljust(exponent + 1, '0')}.{figures[exponent + 1 :]}".rstrip(".")
    return "-" + text if value < 0 else text
