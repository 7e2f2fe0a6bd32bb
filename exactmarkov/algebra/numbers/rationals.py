"""Rationals at the edges: the simplest one in an interval, the one a float or a residue stands for, decimals."""

import numbers
from fractions import Fraction
from math import inf, log10, nextafter
from typing import Any, NamedTuple

from flint import fmpq, fmpz

ROUNDING_ERRORS = 4
_CHANCE_BITS = 32
_LEADING_BITS = 400
_FINEST_DIFFERENCE = 2**8  # 1 - a - b is a multiple of epsilon over this, if b is not tiny.
_RARITY = 40  # A fraction is short if one as short lies this near to only about one float in so many.


def simplest_between(low: fmpq, high: fmpq) -> fmpq:
    """The fraction with the smallest denominator in the closed interval, by continued fractions."""
    ends = int(low.numerator), int(low.denominator), int(high.numerator), int(high.denominator)
    return fmpq(*_simplest(*ends))


def simplest_near(number: Any, epsilon_bits: int) -> fmpq:
    """The fraction that a computed, non-zero float stands for, given that its machine epsilon is 2^-epsilon_bits."""
    top, bottom = number.as_integer_ratio()
    if bottom == 1:
        return fmpq(top)
    scale = (2 << epsilon_bits) // ROUNDING_ERRORS
    middle, over = top * scale, bottom * scale
    if abs(top) < bottom <= _FINEST_DIFFERENCE << epsilon_bits:
        # Subtracting from 1 leaves zeros in the last bits, and an absolute error (1 - 0.9999), which only a short
        # fraction can be trusted to undo.
        numerator, denominator = _simplest(middle - bottom, over, middle + bottom, over)
        if numerator and _RARITY * denominator**2 <= 1 << epsilon_bits:
            return fmpq(numerator, denominator)
    return fmpq(*_simplest(middle - abs(top), over, middle + abs(top), over))


def _simplest(a: int, b: int, c: int, d: int) -> tuple[int, int]:
    """Between a/b and c/d. Python's own integers are much the quickest at this size."""
    if c < 0:
        top, bottom = _simplest(-c, d, -a, b)
        return -top, bottom
    if a <= 0:
        return 0, 1
    top, bottom, last_top, last_bottom = 1, 0, 0, 1
    while True:
        whole, a = divmod(a, b)
        c -= whole * d
        if not a or c >= d:
            whole += a > 0
            return whole * top + last_top, whole * bottom + last_bottom
        top, bottom, last_top, last_bottom = whole * top + last_top, whole * bottom + last_bottom, top, bottom
        a, b, c, d = d, c, b, a


def denominator_modulo(residue: fmpz, modulus: fmpz) -> int | None:
    """The denominator of a fraction congruent to `residue` that is too short to be so by chance, if there is one.

    >>> denominator_modulo(fmpz(22 * pow(7, -1, 10**30)), fmpz(10**30))
    7
    """
    bits = (modulus.bit_length() - _CHANCE_BITS) // 2
    a, b, s, t = modulus, residue % modulus, fmpz(0), fmpz(1)  # Always a ≡ s·residue and b ≡ t·residue.
    while b.bit_length() > bits:
        # Lehmer's method: the leading bits give the next steps of Euclid's, which are then applied all at once.
        shift = max(a.bit_length() - _LEADING_BITS, 0)
        x, y, p, q, u, v = int(a >> shift), int(b >> shift), 1, 0, 0, 1
        least = 1 << max(bits - shift, _LEADING_BITS // 2 + 8 if shift else 0)
        while y >= least:
            whole = x // y
            x, y, p, q, u, v = y, x - whole * y, u, v, p - whole * u, q - whole * v
        if not q:
            p, q, u, v = 0, 1, 1, -(a // b)  # type: ignore[assignment]
        pairs = [(p * a + q * b, p * s + q * t), (u * a + v * b, u * s + v * t)]
        (b, t), (a, s) = sorted((-rest, -multiple) if rest < 0 else (rest, multiple) for rest, multiple in pairs)
    return abs(int(t)) if t.bit_length() <= bits else None


class _LowestTerms(NamedTuple):
    numerator: int
    denominator: int


numbers.Rational.register(_LowestTerms)


class _LongFraction(Fraction):
    """Python refuses to print integers of over 4,300 digits. FLINT does not."""

    def __str__(self) -> str:
        return str(fmpq(self.numerator, self.denominator))

    def __repr__(self) -> str:
        return f"Fraction({fmpz(self.numerator)}, {fmpz(self.denominator)})"


def to_fraction(value: fmpq) -> Fraction:
    # Given a Rational, Fraction trusts it to be reduced and skips a gcd that is slow on long numbers.
    reduced: Any = _LowestTerms(int(value.numerator), int(value.denominator))
    return Fraction(reduced) if value.height_bits() < 14_000 else _LongFraction(reduced)


def leading_power(value: fmpq) -> int:
    """The power of ten of a non-zero number's first digit."""
    size = abs(value)
    power = round((size.numerator.bit_length() - size.denominator.bit_length()) * log10(2))  # It, or the next.
    return power - (size < fmpq(10) ** power)


def to_decimal(value: fmpq, digits: int, power: int = 0) -> str:
    """value·10^power, rounded to `digits` significant digits; trailing zeros go only if it is exact."""
    if not value:
        return "0"
    size, exponent = abs(value), leading_power(value)
    scaled = size * fmpq(10) ** (digits - 1 - exponent)
    figures = str((scaled + fmpq(1, 2)).floor())
    exponent += len(figures) - digits + power
    figures = figures[:digits].rstrip("0") if scaled.denominator == 1 else figures[:digits]
    text = _laid_out(figures, exponent, digits)
    return "-" + text if value < 0 else text


def _laid_out(figures: str, exponent: int, digits: int) -> str:
    """At most so many `digits`, of which the first stands for 10^exponent."""
    if not -7 < exponent < digits:
        return f"{figures[0]}.{figures[1:]}".rstrip(".") + f"e{exponent}"
    if exponent < 0:
        return "0." + "0" * (-exponent - 1) + figures
    return f"{figures[: exponent + 1].ljust(exponent + 1, '0')}.{figures[exponent + 1 :]}".rstrip(".")


def decimal_between(low: float, high: float, digits: int) -> str | None:
    """The decimal to which all that is near two positive normal doubles or between them rounds, if there is one."""
    texts = f"{nextafter(low, 0):.{digits - 1}e}", f"{nextafter(high, inf):.{digits - 1}e}"
    figures, _, power = texts[0].partition("e")
    return _laid_out(figures.replace(".", ""), int(power), digits) if texts[0] == texts[1] else None
