"""Sizes, maxima and square roots of formulas, as simple as their region allows; and the imaginary unit."""

from collections.abc import Iterable
from math import prod

from flint import fmpq

from exactmarkov.algebra.numbers.elementary import call, without_squares
from exactmarkov.algebra.numbers.formulas import (
    ATOMS,
    ONE,
    ZERO,
    Atom,
    RationalFunction,
    Scalar,
    as_scalar,
    factors,
    substitute,
    symbol,
)
from exactmarkov.algebra.regions.conditions import Condition
from exactmarkov.algebra.regions.region import Region

UNIT = "sqrt(-1)"  # Regions are real: split a formula that holds it into `parts` before asking them about it.


def _unit(*_: object) -> Scalar:
    return symbol(UNIT)


ATOMS[UNIT] = Atom("sqrt", -ONE, _unit)
IMAGINARY: Scalar = symbol(UNIT)


def parts(value: Scalar) -> tuple[Scalar, Scalar]:
    """The real and imaginary parts, taking every other atom to be real."""
    if isinstance(value, fmpq) or UNIT not in value.generators:
        return value, ZERO
    top, bottom = as_scalar(value.numerator), as_scalar(value.denominator)
    conjugate = substitute(bottom, {UNIT: -IMAGINARY})
    top, bottom = without_squares(top * conjugate), without_squares(bottom * conjugate)
    real = substitute(top, {UNIT: ZERO})
    return real / bottom, (substitute(top, {UNIT: ONE}) - real) / bottom


def sign_on(region: Region, value: Scalar) -> int | None:
    """1 if the value is never negative there, -1 if it is never positive, and otherwise None."""
    if isinstance(value, fmpq):
        return 1 if value >= 0 else -1
    return next((side for side in (1, -1) if not region.may_allow(Condition(side * value, "<"))), None)


def magnitude(region: Region, value: Scalar) -> Scalar:
    """|value|, with `abs` only round the factors that change sign."""
    if (side := sign_on(region, value)) is not None or isinstance(value, fmpq):
        return (side or 1) * value
    constant, found = _factored(value)
    result: Scalar = abs(constant)
    for factor, power in found:
        side = sign_on(region, factor) if power % 2 else 1
        result *= factor ** (power - 1) * (call("abs", factor) if side is None else side * factor)
    return result


def _factored(value: Scalar) -> tuple[fmpq, list[tuple[RationalFunction, int]]]:
    if isinstance(value, fmpq):
        return value, []
    (top, above), (bottom, below) = factors(value.numerator), factors(value.denominator)
    return fmpq(top, bottom), [*above, *((factor, -power) for factor, power in below)]


def largest(region: Region, values: Iterable[Scalar]) -> Scalar:
    leaders: list[Scalar] = []
    for value in dict.fromkeys(values):
        if not any(sign_on(region, leader - value) == 1 for leader in leaders):
            leaders = [*(leader for leader in leaders if sign_on(region, value - leader) != 1), value]
    best = leaders.pop()
    for other in leaders:
        best = (best + other + magnitude(region, best - other)) / 2
    return best


def square_root(region: Region, value: Scalar, *, either: bool = False) -> Scalar:
    """The principal root of a real formula, or `either` root, with its square factors taken out."""
    constant, found = _factored(value)
    if not constant:
        return ZERO
    outside: Scalar = fmpq(1, constant.denominator)
    whole = ONE
    for prime, power in abs(constant.numerator * constant.denominator).factor_smooth(16):
        outside, whole = outside * fmpq(prime) ** (power // 2), whole * prime ** (power % 2)
    for factor, power in found:
        if power // 2:
            outside *= (factor if either else magnitude(region, factor)) ** (power // 2)
    inside = prod((factor for factor, power in found if power % 2), start=ONE if constant > 0 else -ONE)
    root = IMAGINARY * call("sqrt", -inside) if sign_on(region, inside) == -1 else call("sqrt", inside)
    return outside * call("sqrt", whole) * root
