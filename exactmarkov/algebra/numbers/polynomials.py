"""Monic polynomials in one variable over the scalars, as coefficients from the constant term up."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, TypeAlias

from flint import fmpq, fmpq_poly, fmpz_mpoly

from exactmarkov.algebra.numbers.formulas import ONE, ZERO, RationalFunction, Scalar, as_scalar, factors, symbol

Polynomial: TypeAlias = tuple[Scalar, ...]
Factors: TypeAlias = dict[Polynomial, int]  # Irreducible ones, with their multiplicities.
_VARIABLE = "_x"  # No user can type it.


def free_name(taken: Iterable[str], *wishes: str) -> str:
    """The first of the wishes that is not taken, or else a numbered one."""
    names = set(taken)
    numbered = (f"{wishes[0]}{number}" for number in count(1))
    return next((name for name in wishes if name not in names), None) or next(x for x in numbered if x not in names)


def value_at(coefficients: Sequence[Any], point: Any) -> Any:
    total = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * point + coefficient
    return total


def by_power(polynomial: fmpz_mpoly, name: str) -> list[Scalar]:
    """The coefficient of each power of one generator, from the constant up."""
    ring = polynomial.context()
    index = ring.names().index(name)
    found: list[dict[tuple[int, ...], Any]] = [{} for _ in range(int(polynomial.degrees()[index]) + 1)]
    for powers, coefficient in polynomial.terms():
        found[powers[index]][(*powers[:index], 0, *powers[index + 1 :])] = coefficient
    return [as_scalar(ring.from_dict(terms)) for terms in found]


def times(left: Sequence[Scalar], right: Sequence[Scalar]) -> Polynomial:
    product: list[Scalar] = [ZERO] * (len(left) + len(right) - 1)
    if (a := _rational(left)) is not None and (b := _rational(right)) is not None:
        coefficients = (a * b).coeffs()
        return (*coefficients, *product[len(coefficients) :])
    for i, x in enumerate(left):
        for j, y in enumerate(right):
            product[i + j] += x * y
    return tuple(product)


def expanded(found: Factors) -> Polynomial:
    product: Polynomial = (ONE,)
    for factor, multiplicity in found.items():
        for _ in range(multiplicity):
            product = times(product, factor)
    return product


def factorised(polynomial: Polynomial) -> Factors:
    if len(polynomial) == 2:
        return {polynomial: 1}
    if (rational := _rational(polynomial)) is not None:
        return {tuple((factor / factor.leading_coefficient()).coeffs()): k for factor, k in rational.factor()[1]}
    found = factors(value_at(polynomial, symbol(_VARIABLE)).numerator)[1]
    return {_monic(factor): k for factor, k in found if _VARIABLE in factor.generators}


def discriminant(polynomial: Polynomial) -> Scalar:
    """Zero just where roots coincide; up to a factor that is not zero."""
    return as_scalar(value_at(polynomial, symbol(_VARIABLE)).numerator.discriminant(_VARIABLE))


def continued(polynomial: Polynomial, terms: list[Scalar], length: int) -> list[Scalar]:
    """`terms`, extended in place to at least that length by the recurrence that the polynomial stands for."""
    order = len(polynomial) - 1
    while len(terms) < length:
        terms.append(-sum((c * x for c, x in zip(polynomial, terms[len(terms) - order :], strict=False)), ZERO))
    return terms


def _rational(coefficients: Sequence[Scalar]) -> fmpq_poly | None:
    rationals = [each for each in coefficients if isinstance(each, fmpq)]
    return fmpq_poly(rationals) if len(rationals) == len(coefficients) else None


def _monic(factor: RationalFunction) -> Polynomial:
    coefficients = by_power(factor.numerator, _VARIABLE)
    return tuple(each / coefficients[-1] for each in coefficients)
