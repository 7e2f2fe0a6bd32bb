"""What an answer's entry can be, and how it leaves the package: as text, or as a Fraction or SymPy expression."""

import math
from collections.abc import Mapping
from enum import Enum
from functools import lru_cache
from typing import Any, TypeAlias

from flint import fmpq, fmpz, fmpz_mpoly

from exactmarkov.domains.functions import ATOMS, RationalFunction, Scalar, factors
from exactmarkov.domains.rationals import to_decimal, to_fraction
from exactmarkov.domains.reals import Real
from exactmarkov.errors import shortened

_MOST_TERMS_TO_FACTOR = 60


class Special(Enum):
    """Answers that are not numbers."""

    INFINITE = "inf"
    MINUS_INFINITE = "-inf"
    UNDETERMINED = "undetermined"
    NONEXISTENT = "does not exist"

    def __str__(self) -> str:
        return self.value

    __repr__ = __str__


_INFINITIES = {Special.INFINITE: math.inf, Special.MINUS_INFINITE: -math.inf}

Entry: TypeAlias = Scalar | Special | Real
Symbols: TypeAlias = Mapping[str, Any]  # The caller's own SymPy symbols, by name.
Factors: TypeAlias = list[tuple[fmpz_mpoly, int]]


def to_text(value: Entry) -> str:
    """The exact value, in a form that reads back as input; for a `Real`, its guaranteed digits."""
    if isinstance(value, Real):
        return value.to_text()
    if not isinstance(value, RationalFunction):
        return str(value)
    constant, top, bottom = _factored(value)
    if constant == 1 and not bottom and len(top) == 1 and top[0][1] == 1:
        return _polynomial_text(top[0][0])
    above, below = _product_parts(abs(constant.numerator), top), _product_parts(constant.denominator, bottom)
    text = ("-" if constant < 0 else "") + ("*".join(above) or "1")
    return text if not below else f"{text}/{below[0]}" if len(below) == 1 else f"{text}/({'*'.join(below)})"


def rounded_text(value: Entry, digits: int | None) -> str:
    """A number to that many significant digits, if they are given; anything else exactly."""
    if isinstance(value, Real):
        return value.to_text(digits)
    return to_decimal(value, digits) if digits and isinstance(value, fmpq) else to_text(value)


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


def to_python(value: Entry, symbols: Symbols) -> Any:
    """A Fraction, a SymPy expression, an mpmath float, `math.inf`, or the marker of an undetermined entry."""
    if isinstance(value, fmpq):
        return to_fraction(value)
    if isinstance(value, Special):
        return _INFINITIES.get(value, value)
    if isinstance(value, Real):
        return value.to_mpmath()
    return to_sympy(value, symbols)


def to_sympy(value: Entry, symbols: Symbols) -> Any:
    import sympy

    if isinstance(value, Special):
        return sympy.Float(_INFINITIES.get(value, math.nan))
    if isinstance(value, Real):
        return sympy.Float(value.to_mpmath(), value.digits)
    if isinstance(value, fmpq):
        return sympy.Rational(int(value.numerator), int(value.denominator))
    constant, top, bottom = _factored(value)
    variables = tuple(_sympy_generator(name, symbols) for name in value.numerator.context().names())
    parts = [
        _sympy_polynomial(tuple(factor.terms()), variables) ** (side * power)
        for side, found in ((1, top), (-1, bottom))
        for factor, power in found
    ]
    return sympy.Mul(to_sympy(constant, symbols), *parts)


def _sympy_generator(name: str, symbols: Symbols) -> Any:
    import sympy

    if name not in ATOMS:
        return symbols.get(name, sympy.Symbol(name))
    function, argument, _ = ATOMS[name]
    return sympy.pi if name == "pi" else getattr(sympy, function.replace("abs", "Abs"))(to_sympy(argument, symbols))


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
        text = text if len(factor) == 1 and factor.total_degree() == 1 else f"({text})"
        parts.append(text if power == 1 else f"{text}^{power}")
    return parts
