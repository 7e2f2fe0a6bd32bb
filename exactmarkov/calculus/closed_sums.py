"""Closed forms of convergent series of positive terms, each with a proof."""

from contextlib import suppress
from dataclasses import dataclass
from math import factorial, prod
from typing import Any

from flint import fmpq

from exactmarkov.calculus.algebra import coefficients, numerator_of, vanishes
from exactmarkov.calculus.computer_algebra import (
    Unproved,
    avoiding,
    real_symbols,
    singular_when,
    suggestion,
    unused_name,
    within_budget,
)
from exactmarkov.calculus.points import whole_point
from exactmarkov.domains.conditions import Condition, undefined_when
from exactmarkov.domains.elementary import call, derivative
from exactmarkov.domains.functions import ONE, ZERO, Scalar, atoms_in, denominator_of, substitute, symbol, symbols_in
from exactmarkov.domains.region import Region
from exactmarkov.domains.scalars import to_sympy
from exactmarkov.errors import InvalidInput

_MOST_POLES = 200


@dataclass(frozen=True)
class Hypergeometric:
    """t(0) = 1, and t(m + 1)/t(m) = scale·Π(m + a)/Π(m + b), for a in `above` and b in `below`."""

    scale: Scalar
    above: list[Scalar]
    below: list[Scalar]

    def total(self, region: Region, *, optional: bool) -> tuple[Scalar, Region]:
        """The sum, and where that formula is defined. Raises Undecided without a proof."""
        name = unused_name(symbols_in([self.scale, *self.above, *self.below]) | region.symbols)
        try:
            if self.scale != 1 or len(self.above) != len(self.below):
                return self._by_its_equation(name, region, optional)
            with suppress(Unproved):
                return self._by_partial_fractions(name), region
            return self._by_telescoping(name, region, optional)
        except (ZeroDivisionError, InvalidInput):
            raise Unproved from None

    def _by_its_equation(self, name: str, region: Region, optional: bool) -> tuple[Scalar, Region]:
        """With w for the scale and θ = w·d/dw, the sum is the one solution of Π(θ + b − 1)S = wΠ(θ + a)S + Π(b − 1)
        that is analytic and 1 at w = 0."""
        import sympy

        above, below = self._in_sympy(region)
        series = sympy.hyper([*above, 1], below, sympy.Symbol(name))
        found = within_budget(lambda: sympy.simplify(sympy.hyperexpand(series)), optional=optional)
        total, w = suggestion(found, region), symbol(name)
        path = Condition(w, ">="), Condition(self.scale - w, ">=")
        region = avoiding(
            region, (when for atom in atoms_in([total]) for when in singular_when(symbol(atom))), name, *path
        )
        left = right = total
        for b in self.below:
            left = w * derivative(left, name) + (b - 1) * left
        for a in self.above:
            right = w * derivative(right, name) + a * right
        if not vanishes(left - w * right - prod((b - 1 for b in self.below), start=ONE), region.where(*path)):
            raise Unproved
        parts = [numerator_of(total), denominator_of(total)]
        at_the_end = substitute(parts[1], {name: self.scale})
        for _ in range(_MOST_POLES):  # L'Hôpital's rule.
            top, bottom = (substitute(part, {name: ZERO}) for part in parts)
            if not vanishes(top - bottom, region):
                break
            if bottom:
                region = avoiding(region, [Condition(bottom, "="), Condition(at_the_end, "=")])
                return substitute(total, {name: self.scale}), region
            parts = [derivative(part, name) for part in parts]
        raise Unproved

    def _by_partial_fractions(self, name: str) -> Scalar:
        """With whole shifts t(m) is a sum of terms c/(m + k)^j, which add up to values of the zeta function."""
        shifts = [int(x) for x in self.above + self.below if isinstance(x, fmpq) and x.denominator == 1 and x > 0]
        if len(shifts) < len(self.above + self.below) or max(shifts) > _MOST_POLES:
            raise Unproved
        m, count = symbol(name), len(self.above)
        orders = {
            k: sum(b > k for b in shifts[count:]) - sum(a > k for a in shifts[:count]) for k in range(1, max(shifts))
        }
        term = prod((((m + k) / k) ** -order for k, order in orders.items()), start=ONE)
        total: Scalar = ZERO
        for power in range(max(orders.values()), 0, -1):
            poles = {k: substitute(term * (m + k) ** power, {name: fmpq(-k)}) for k in orders if orders[k] >= power}
            term -= sum((c / (m + k) ** power for k, c in poles.items()), ZERO)
            total -= sum((c * sum(fmpq(1, i**power) for i in range(1, k)) for k, c in poles.items()), ZERO)
            if weight := sum(poles.values(), ZERO):
                if power % 2:
                    raise Unproved
                total += weight * abs(fmpq.bernoulli(power)) * (2 * call("pi", ZERO)) ** power / (2 * factorial(power))
        return total

    def _by_telescoping(self, name: str, region: Region, optional: bool) -> tuple[Scalar, Region]:
        """If t(m) = R(m)t(m) − R(m + 1)t(m + 1) and R has degree at most 1, the sum is R(0), as m·t(m) tends to 0."""
        import sympy
        from sympy.concrete.gosper import gosper_term

        index, m = sympy.Symbol(name), symbol(name)
        gammas = [prod(sympy.gamma(index + shift) for shift in shifts) for shifts in self._in_sympy(region)]
        factor = suggestion(
            within_budget(lambda: -gosper_term(gammas[0] / gammas[1], index), optional=optional), region
        )
        ratio = prod(((m + a) / (m + b) for a, b in zip(self.above, self.below, strict=True)), start=ONE)
        top, bottom = (coefficients(part(factor), name) for part in (numerator_of, denominator_of))
        if (
            not top
            or not bottom
            or len(top) > len(bottom) + 1
            or factor - ratio * substitute(factor, {name: m + 1}) != 1
        ):
            raise Unproved
        poles, *others = undefined_when(factor) or [Condition(ONE, "=")]
        region = avoiding(region, [Condition(bottom[-1], "="), *others])
        if whole_point(region, poles, name, 0) is not None:
            raise Unproved
        return substitute(factor, {name: ZERO}), region

    def _in_sympy(self, region: Region) -> list[list[Any]]:
        names = real_symbols(symbols_in(self.above + self.below), region)
        return [[to_sympy(shift, names) for shift in shifts] for shifts in (self.above, self.below)]
