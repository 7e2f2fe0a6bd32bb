"""Conditions on a single symbol, decided by isolating the real roots of their polynomials.

No sign changes between roots, so the roots and one value from each gap between them cover every case.
"""

import time
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import prod

from flint import fmpq, fmpq_poly, fmpz_mpoly

from exactmarkov.algebra.numbers.formulas import Scalar, in_ring, polynomial_ring
from exactmarkov.algebra.numbers.rationals import simplest_between, to_decimal
from exactmarkov.algebra.regions.conditions import Condition, Irrational, sign
from exactmarkov.core import limits
from exactmarkov.errors import Undecided

Interval = tuple[fmpq, fmpq]  # Open.


def find_value(name: str, conditions: Sequence[Condition]) -> fmpq | Irrational | None:
    """A value of the symbol that meets every condition, rational if there is one; None if there is none."""
    pairs = [as_polynomials(condition.value, name) for condition in conditions]
    factored = [[factor for part in pair for factor, _ in part.factor()[1]] for pair in pairs]
    rational = sorted({-factor[0] / factor[1] for found in factored for factor in found if factor.degree() == 1})
    curved = {str(factor): factor for found in factored for factor in found if factor.degree() > 1}.values()
    straight = [c for c, found in zip(conditions, factored, strict=True) if all(f.degree() == 1 for f in found)]

    def meets(some: Sequence[Condition], value: fmpq) -> bool:
        return all(condition.is_met({name: value}) for condition in some)

    # Cauchy's bound holds every root. Only gaps that the conditions with rational roots allow are searched.
    bound = 2 + max([fmpq(0), *map(abs, rational), *(abs(c / f[f.degree()]) for f in curved for c in f.coeffs())])
    gaps = [gap for gap in pairwise([-bound, *rational, bound]) if meets(straight, _inside(gap))]
    roots: list[Interval] = []
    for value in _samples(prod(curved, start=fmpq_poly([1])), gaps, roots):
        if meets(conditions, value):
            return value
    for value in rational:
        if meets(conditions, value):
            return value
    for low, high in roots:
        vanishing = next(factor for factor in curved if factor(low) * factor(high) < 0)
        if all(
            bottom % vanishing and bool(top % vanishing) * sign(top(low) * bottom(low)) in condition.signs
            for condition, (top, bottom) in zip(conditions, pairs, strict=True)
        ):
            for _ in range(100):
                low, high = _narrowed(vanishing, (low, high))
            return Irrational(to_decimal(low, 10))
    return None


def _samples(polynomial: fmpq_poly, gaps: list[Interval], roots: list[Interval]) -> Iterator[fmpq]:
    """A value from each part of the gaps between the roots, which are simple and irrational.

    An interval round each root, with its ends strictly inside a gap, is added to `roots`.
    """
    deadline = time.monotonic() + limits.SOLVER_SECONDS
    for gap in gaps:
        pending = [gap]
        while pending:
            if time.monotonic() > deadline:
                raise Undecided(f"the roots of a polynomial of degree {polynomial.degree()} took too long to separate")
            low, high = pending.pop()
            middle = _inside((low, high))
            yield middle
            count = _root_bound(polynomial, low, high)
            if count == 1 and low != gap[0] and high != gap[1]:
                roots.append((low, high))
            elif count:
                pending += [(middle, high), (low, middle)]


def _root_bound(polynomial: fmpq_poly, low: fmpq, high: fmpq) -> int:
    """Descartes' bound on the number of roots in the interval, which is exact when it is 0 or 1."""
    on_unit_interval = polynomial(fmpq_poly([low, high - low]))
    on_half_line = fmpq_poly(on_unit_interval.coeffs()[::-1])(fmpq_poly([1, 1]))
    signs = [coefficient > 0 for coefficient in on_half_line.numer().coeffs() if coefficient]
    return sum(a != b for a, b in pairwise(signs))


def _inside(interval: Interval) -> fmpq:
    low, high = interval
    return simplest_between((3 * low + high) / 4, (low + 3 * high) / 4)


def _narrowed(polynomial: fmpq_poly, interval: Interval) -> Interval:
    low, high = interval
    middle = (low + high) / 2
    return (low, middle) if polynomial(low) * polynomial(middle) < 0 else (middle, high)


def as_polynomials(value: Scalar, name: str) -> tuple[fmpq_poly, fmpq_poly]:
    """The numerator and denominator of a rational function of one symbol."""
    top, bottom = in_ring(value, polynomial_ring([name]))
    return _dense(top), _dense(bottom)


def _dense(polynomial: fmpz_mpoly) -> fmpq_poly:
    coefficients = polynomial.to_dict()
    return fmpq_poly([coefficients.get((power,), 0) for power in range(int(polynomial.total_degree()) + 1)])
