"""Conditions on a single symbol, decided completely by isolating the real roots of their polynomials."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import prod
from typing import Any

from flint import arb, fmpq, fmpz_mpoly, fmpz_poly

from exactmarkov.domains.conditions import Condition, Irrational, sign
from exactmarkov.domains.functions import in_ring, polynomial_ring
from exactmarkov.domains.rationals import simplest_between
from exactmarkov.domains.scalars import to_decimal


def find_value(name: str, conditions: Sequence[Condition]) -> fmpq | Irrational | None:
    """A value of the symbol that meets every condition, rational if there is one; None if there is none."""
    ring = polynomial_ring([name])
    pairs = [[_dense(part) for part in in_ring(condition.value, ring)] for condition in conditions]
    irreducible = {str(factor): factor for pair in pairs for part in pair for factor, _ in part.factor()[1]}
    roots = sorted(_real_roots(prod(irreducible.values(), start=fmpz_poly([1]))))

    # No sign changes between roots, so one value from each gap, and the roots themselves, cover every case.
    edges = [(roots[0][0] - 3,) * 2, *roots, (roots[-1][1] + 3,) * 2] if roots else []
    between = [simplest_between((3 * a + b) / 4, (a + 3 * b) / 4) for (_, a), (b, _) in pairwise(edges)]
    rational_roots = [fmpq(-factor[0], factor[1]) for factor in irreducible.values() if factor.degree() == 1]
    for value in [*between, *rational_roots] or [fmpq(1)]:
        if all(condition.is_met({name: value}) for condition in conditions):
            return value
    for low, high in roots:
        vanishing = next(factor for factor in irreducible.values() if factor(low) * factor(high) <= 0)
        if vanishing.degree() > 1 and all(
            bottom.gcd(vanishing).degree() == 0
            and (0 if top.gcd(vanishing).degree() > 0 else sign(top(low) * bottom(low))) in condition.signs
            for condition, (top, bottom) in zip(conditions, pairs, strict=True)
        ):
            return Irrational(to_decimal(low, 10))
    return None


def _dense(polynomial: fmpz_mpoly) -> fmpz_poly:
    coefficients = polynomial.to_dict()
    return fmpz_poly([coefficients.get((power,), 0) for power in range(int(polynomial.total_degree()) + 1)])


def _real_roots(squarefree: fmpz_poly) -> Iterator[tuple[fmpq, fmpq]]:
    """Disjoint closed intervals, each holding one root. Arb gives a real root an imaginary part of exactly 0."""
    with_multiplicities: list[Any] = squarefree.complex_roots()
    for root, _ in with_multiplicities:
        if root.imag.is_zero():
            middle, radius = _exact(root.real.mid()), _exact(root.real.rad())
            yield middle - radius, middle + radius


def _exact(value: arb) -> fmpq:
    mantissa, exponent = value.man_exp()
    return mantissa * fmpq(2) ** int(exponent)
