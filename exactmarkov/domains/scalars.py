"""What an answer's entry can be, and how it leaves the package: as text, or as a Fraction or SymPy expression."""

import math
from collections.abc import Mapping
from enum import Enum
from functools import lru_cache
from typing import Any, TypeAlias

from flint import fmpq, fmpz, fmpz_mpoly

from exactmarkov.domains.functions import RationalFunction, Scalar, factors
from exactmarkov.domains.rationals import to_fraction
from exactmarkov.errors import shortened

_MOST_TERMS_TO_FACTOR = 60


class Special(Enum):
    """Answers that are not numbers."""

    INFINITE = "inf"
    UNDETERMINED = "undetermined"
    NONEXISTENT = "does not exist"

    def __str__(self) -> str:
        return self.value

    __repr__ = __str__


Entry: TypeAlias = Scalar | Special
Symbols: TypeAlias = Mapping[str, Any]  # The caller's own SymPy symbols, by name.
Factors: TypeAlias = list[tuple[fmpz_mpoly, int]]


def to_text(value: Entry) -> str:
    """The exact value, in a form that reads back as input."""
    if not isinstance(value, RationalFunction):
        return str(value)
    constant, top, bottom = _factored(value)
    if constant == 1 and not bottom and len(top) == 1 and top[0][1] == 1:
        return _polynomial_text(top[0][0])
    above, below = _product_parts(abs(constant.numerator), top), _product_parts(constant.denominator, bottom)
    text = ("-" if constant < 0 else "") + ("*".join(above) or "1")
    return text if not below else f"{text}/{below[0]}" if len(below) == 1 else f"{text}/({'*'.join(below)})"


def brief(value: Entry) -> str:
    """The value as it should appear inside a sentence."""
    text = to_text(value)
    return f"about {to_decimal(value, 12)}" if isinstance(value, fmpq) and len(text) > 60 else shortened(text, 160)


def as_written(value: Entry) -> str:
    """A short decimal as a decimal (0.99, not 99/100), and anything else exactly."""
    if isinstance(value, fmpq) and 10**20 % value.denominator == 0 and abs(value) < 10**6:
        whole, places = divmod(int((abs(value) * 10**20).numerator), 10**20)
        return f"{'-' * (value < 0)}{whole}.{places:020}".rstrip("0").rstrip(".")
    return brief(value)


def operand(value: Entry) -> str:
    """The value as a factor in a displayed product."""
    text = brief(value)
    return text if text.replace(".", "").isalnum() else f"({text})"


def to_decimal(value: fmpq, digits: int) -> str:
    """The value correctly rounded to `digits` significant digits; trailing zeros go only if it is exact."""
    if not value:
        return "0"
    size = abs(value)
    exponent = len(str(size.numerator)) - len(str(size.denominator))
    exponent -= size < fmpq(10) ** exponent
    scaled = size * fmpq(10) ** (digits - 1 - exponent)
    figures = str((scaled + fmpq(1, 2)).floor())
    exponent += len(figures) - digits
    figures = figures[:digits].rstrip("0") if scaled.denominator == 1 else figures[:digits]
    if not -7 < exponent < digits:
        text = f"{figures[0]}.{figures[1:]}".rstrip(".") + f"e{exponent}"
    elif exponent < 0:
        text = "0." + "0" * (-exponent - 1) + figures
    else:
        text = f"{figures[: exponent + 1].ljust(exponent + 1, '0')}.{figures[exponent + 1 :]}".rstrip(".")
    return "-" + text if value < 0 else text


def to_python(value: Entry, symbols: Symbols) -> Any:
    """A Fraction, a SymPy expression, `math.inf`, or the marker of an undetermined entry."""
    if isinstance(value, fmpq):
        return to_fraction(value)
    if isinstance(value, Special):
        return math.inf if value is Special.INFINITE else value
    return to_sympy(value, symbols)


def to_sympy(value: Entry, symbols: Symbols) -> Any:
    import sympy

    if isinstance(value, Special):
        return sympy.oo if value is Special.INFINITE else sympy.nan
    if isinstance(value, fmpq):
        return sympy.Rational(int(value.numerator), int(value.denominator))
    constant, top, bottom = _factored(value)
    variables = tuple(symbols.get(name, sympy.Symbol(name)) for name in value.numerator.context().names())
    parts = [
        _sympy_polynomial(tuple(factor.terms()), variables) ** (side * power)
        for side, found in ((1, top), (-1, bottom))
        for factor, power in found
    ]
    return sympy.Mul(to_sympy(constant, symbols), *parts)


@lru_cache(maxsize=4)  # The entries of a vector mostly share their denominator.
def _sympy_polynomial(terms: tuple[tuple[tuple[int, ...], fmpz], ...], variables: tuple[Any, ...]) -> Any:
    import sympy

    return sympy.Add(
        *(
            sympy.Mul(int(coefficient), *(x ** int(k) for x, k in zip(variables, powers, strict=True) if k))
            for powers, coefficient in terms
        )
    )


def _factored(value: RationalFunction) -> tuple[fmpq, Factors, Factors]:
    """Factored if short, and signed as a textbook would: 1 - p, not -(p - 1)."""

    def split(polynomial: fmpz_mpoly) -> tuple[fmpz, Factors]:
        if len(polynomial) > _MOST_TERMS_TO_FACTOR or polynomial.total_degree() > _MOST_TERMS_TO_FACTOR:
            constant, found = fmpz(1), [(polynomial, 1)]
        else:
            constant, irreducible = factors(polynomial)
            found = [(factor.numerator, power) for factor, power in irreducible]
        signed = []
        for factor, power in sorted(found, key=lambda pair: (len(pair[0]), str(pair[0]))):
            sign = 1 if _ascending_terms(factor)[0][1] > 0 else -1
            constant *= sign**power
            signed.append((sign * factor, power))
        return constant, signed

    (above, top), (below, bottom) = split(value.numerator), split(value.denominator)
    constant = fmpq(above, below)
    for index, (factor, power) in enumerate(top):
        if constant < 0 and power % 2 and any(coefficient < 0 for coefficient in factor.coeffs()):
            constant, top[index] = -constant, (-factor, power)
    return constant, top, bottom


def _ascending_terms(polynomial: fmpz_mpoly) -> list[tuple[tuple[int, ...], fmpz]]:
    return sorted(polynomial.terms(), key=lambda term: sum(term[0]))


def _polynomial_text(polynomial: fmpz_mpoly) -> str:
    names = polynomial.context().names()
    terms = _ascending_terms(polynomial)
    if terms[0][1] < 0:
        terms.reverse()
    pieces = []
    for powers, coefficient in terms:
        parts = [name if k == 1 else f"{name}^{k}" for name, k in zip(names, powers, strict=True) if k]
        if abs(coefficient) != 1 or not parts:
            parts.insert(0, str(abs(coefficient)))
        pieces.append(("- " if coefficient < 0 else "+ ") + "*".join(parts))
    text = " ".join(pieces)
    return text[2:] if text[0] == "+" else "-" + text[2:]


def _product_parts(constant: fmpz, found: Factors) -> list[str]:
    parts = [] if constant == 1 else [str(constant)]
    for factor, power in found:
        text = _polynomial_text(factor)
        text = text if text.isidentifier() else f"({text})"
        parts.append(text if power == 1 else f"{text}^{power}")
    return parts
