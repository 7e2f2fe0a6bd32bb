"""Formulas as polynomials in one symbol, and as sums of exponentials, on which identities are proved."""

from collections.abc import Iterator
from typing import NamedTuple

from flint import fmpq, fmpz_mpoly

from exactmarkov.algebra.numbers.elementary import call, without_squares
from exactmarkov.algebra.numbers.formulas import (
    ATOMS,
    ONE,
    ZERO,
    RationalFunction,
    Scalar,
    as_scalar,
    atoms_in,
    denominator_of,
    replaced,
    symbol,
    symbols_in,
)
from exactmarkov.algebra.numbers.polynomials import by_power
from exactmarkov.algebra.regions.conditions import Condition
from exactmarkov.algebra.regions.region import Region

_MOST_POWER = 1000  # Of a logarithm's argument, when it is taken out of an exponential.
_MOST_MULTIPLE = 12  # Of an angle, when its sine is expanded.


class Term(NamedTuple):
    coefficient: Scalar
    exponent: Scalar

    @property
    def value(self) -> Scalar:
        return self.coefficient * call("exp", self.exponent)


def numerator_of(value: Scalar) -> Scalar:
    return as_scalar(value.numerator) if isinstance(value, RationalFunction) else value


def coefficients(value: Scalar, name: str) -> list[Scalar] | None:
    """Those of a polynomial in the symbol, from the constant up; None for any other formula."""
    if not isinstance(value, RationalFunction) or name not in value.symbols:
        return [value]
    bottom = denominator_of(value)
    if name in symbols_in([bottom, *(atom.argument for atom in atoms_in([value]).values())]):
        return None
    return [each / bottom for each in by_power(value.numerator, name)]


def terms(value: Scalar) -> list[Term]:
    """The value as Σ coefficient·exp(exponent), with like terms gathered."""
    if not isinstance(value, RationalFunction):
        return [Term(value, ZERO)] if value else []
    bottom = _gathered(value.denominator)
    divisor, shift = bottom[0] if len(bottom) == 1 else (denominator_of(value), ZERO)
    return [Term(coefficient / divisor, exponent - shift) for coefficient, exponent in _gathered(value.numerator)]


def gathered(value: Scalar) -> Scalar:
    """With its exponentials cancelled where they can be, as in 2^(n + 1)/2^n."""
    return sum((term.value for term in terms(value)), ZERO)


def vanishes(value: Scalar, region: Region) -> bool:
    """True only if the value is proved to be zero throughout the region, wherever it is defined."""
    value = _in_simple_angles(region.reduce(value))
    for name, (function, argument, _) in atoms_in([value]).items():
        if function == "abs":
            sides = ((region.where(Condition(sign * argument, ">=")), sign * argument) for sign in (1, -1))
            return all(not part.may_allow() or vanishes(replaced(value, name, size), part) for part, size in sides)
    # A constant would only be enclosed. Times a free symbol it is also reasoned about, as √2·√3 − √6 needs.
    parts = (each if symbols_in([each]) else each * symbol("_any") for each, _ in terms(numerator_of(value)))
    return not any(region.may_allow(Condition(each, "!=")) for each in parts)


def is_never_negative(value: Scalar, region: Region) -> bool:
    """True only if that is proved term by term."""
    return not any(region.may_allow(Condition(coefficient, "<")) for coefficient, _ in terms(value))


def _in_simple_angles(value: Scalar) -> Scalar:
    """With the sines and cosines of sums and small multiples expanded."""
    for name, (function, angle, _) in atoms_in([value]).items():
        if function in ("sin", "cos") and isinstance(angle, RationalFunction) and angle.denominator.is_constant():
            powers, multiple = next(iter(angle.numerator.terms()))
            unit = as_scalar(angle.numerator.context().term(1, powers))
            first = unit * int(multiple) / denominator_of(angle)
            first = unit if first == angle and angle.denominator.is_one() and multiple <= _MOST_MULTIPLE else first
            if first != angle:
                (a, b), (c, d) = ((call("sin", each), call("cos", each)) for each in (first, angle - first))
                expanded = a * d + b * c if function == "sin" else b * d - a * c
                return _in_simple_angles(without_squares(replaced(value, name, expanded)))
    return value


def _gathered(polynomial: fmpz_mpoly) -> list[Term]:
    sums: dict[Scalar, Scalar] = {}
    for coefficient, exponent in _monomials(polynomial):
        ratios = ((other, _plain_exponential(exponent - other)) for other in sums)
        like, ratio = next(((other, ratio) for other, ratio in ratios if ratio is not None), (exponent, ONE))
        sums[like] = sums.get(like, ZERO) + coefficient * ratio
    return [Term(tidy, exponent) for exponent, total in sums.items() if (tidy := without_squares(total))]


def _monomials(polynomial: fmpz_mpoly) -> Iterator[Term]:
    ring = polynomial.context()
    inside = [
        ATOMS[name].argument if name in ATOMS and ATOMS[name].function == "exp" else None for name in ring.names()
    ]
    for powers, coefficient in polynomial.terms():
        pairs = list(zip(powers, inside, strict=True))
        rest = ring.term(coefficient, tuple(power if argument is None else 0 for power, argument in pairs))
        exponent = sum((int(power) * argument for power, argument in pairs if power and argument is not None), ZERO)
        yield Term(as_scalar(rest), without_squares(exponent))


def _plain_exponential(exponent: Scalar) -> Scalar | None:
    """exp(exponent), if the exponent is a sum of whole multiples of logarithms."""
    value: Scalar = ONE
    exponent = without_squares(exponent)
    for name, (function, argument, _) in atoms_in([exponent]).items():
        if function == "log" and isinstance(exponent, RationalFunction) and exponent.denominator.is_one():
            power = as_scalar(exponent.numerator.derivative(name)) if name in exponent.generators else ZERO
            if isinstance(power, fmpq) and abs(power) <= _MOST_POWER:
                value, exponent = value * argument ** int(power.numerator), exponent - power * symbol(name)
    return None if exponent else value
