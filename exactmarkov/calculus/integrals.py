"""Definite integrals: exactly for sums of polynomials times exponentials, or in balls."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import comb, prod
from typing import Any

from flint import acb, arb, fmpq

from exactmarkov.calculus.algebra import Term, coefficients, terms
from exactmarkov.domains.arithmetic import ComplexBalls, balls
from exactmarkov.domains.conditions import Condition, Point
from exactmarkov.domains.elementary import call, derivative
from exactmarkov.domains.functions import ZERO, Scalar, atoms_in, replaced, substitute, symbol, symbols_in
from exactmarkov.domains.region import Region

_BITS = 80
_MOST_EVALUATIONS = 3000


class NotElementary(Exception):
    """The integrand is not of a form that is integrated here."""


class Diverges(Exception):
    def __init__(self, point: Point) -> None:
        self.point = point


@dataclass(frozen=True)
class Integral:
    """An end that is None is infinite. The integrand is defined between the ends."""

    integrand: Scalar
    variable: str
    low: Scalar | None
    high: Scalar | None

    @property
    def inside(self) -> list[Condition]:
        x = symbol(self.variable)
        return [Condition(sign * (x - end), ">") for end, sign in ((self.low, 1), (self.high, -1)) if end is not None]

    def on(self, region: Region) -> "Integral":
        low, high = (None if end is None else region.reduce(end) for end in (self.low, self.high))
        return Integral(region.reduce(self.integrand), self.variable, low, high)

    def exactly(self, region: Region) -> Iterator[tuple[Region, Scalar]]:
        """Parts that make up the region, apart from their exclusions, each with the integral's value there."""
        for name, (function, argument, _) in atoms_in([self.integrand]).items():
            if function == "abs" and self.variable in symbols_in([argument]):
                yield from self._across_kink(name, argument, region)
                return
        total: Scalar = ZERO
        parts = terms(self.integrand)
        for term in parts:
            value, region = self._of_term(term, region, is_alone=len(parts) == 1)
            total += value
        yield region, total

    def at(self, point: dict[str, fmpq]) -> Scalar | None:
        """The exact value at one point, where it can be had although that on a whole region cannot."""
        low, high = (None if end is None else substitute(end, point) for end in (self.low, self.high))
        try:
            return next(Integral(substitute(self.integrand, point), self.variable, low, high).exactly(Region()))[1]
        except (NotElementary, Diverges):
            return None

    def unless_equal(self, expected: Scalar, point: dict[str, fmpq]) -> arb | None:
        """An enclosure of the integral at the point, if it proves that not to be the expected value."""
        if self.low is None or self.high is None:
            return None
        with balls(_BITS):
            arithmetic = ComplexBalls({name: acb(value) for name, value in point.items()})

            def integrand(x: acb, _: bool) -> Any:
                return arithmetic.lift(self.integrand, {self.variable: x})

            low, high = map(arithmetic.lift, (self.low, self.high))
            ball = acb.integral(integrand, low, high, eval_limit=_MOST_EVALUATIONS)
            return None if (ball - arithmetic.lift(expected)).real.contains(0) else ball.real

    def _across_kink(self, atom: str, argument: Scalar, region: Region) -> Iterator[tuple[Region, Scalar]]:
        """abs(argument) is one formula below the argument's root, and another above."""
        line = coefficients(argument, self.variable) or []
        signs = [sign for sign in (1, -1) if len(line) == 2 and not region.may_allow(Condition(sign * line[1], "<="))]
        if not signs:
            raise NotElementary
        root = -line[0] / line[1]
        below, above = (
            replace(self, integrand=replaced(self.integrand, atom, side * signs[0] * argument)) for side in (-1, 1)
        )
        between = []
        for end, relation, whole in ((self.low, "<=", above), (self.high, ">=", below)):
            if end is not None:
                between.append((outside := Condition(root - end, relation)).negated())
                if region.find(outside) is not None:
                    yield from whole.exactly(region.where(outside))
        if region.find(*between) is not None:
            for part, left in replace(below, high=root).exactly(region.where(*between)):
                yield from ((each, left + right) for each, right in replace(above, low=root).exactly(part))

    def _of_term(self, term: Term, region: Region, *, is_alone: bool) -> tuple[Scalar, Region]:
        name, x = self.variable, symbol(self.variable)
        factor, exponent = (coefficients(part, name) for part in term)
        if factor is None or exponent is None or len(exponent) > 3:
            raise NotElementary
        degree, leading = len(exponent) - 1, exponent[-1]
        if degree:
            region = region.excluding_zeros([leading], "the integral has another form")
        for sign in (sign for end, sign in ((self.low, -1), (self.high, 1)) if end is None):
            growth = leading * sign**degree if degree else ZERO
            if region.find(Condition(growth, ">=")) is not None:
                # One value of another variable is a null set, so a witness lies where the term grows or is flat.
                point = region.find(Condition(growth, ">" if degree else "="), Condition(term.coefficient, "!="))
                raise Diverges(point) if is_alone and point is not None else NotElementary
        if degree == 2:
            if self.low is not None or self.high is not None:
                raise NotElementary
            return _gaussian(factor, exponent), region
        antiderivative: Scalar = ZERO
        if degree:
            part = term.coefficient / leading
            while part:
                antiderivative, part = antiderivative + part, -derivative(part, name) / leading
        else:
            antiderivative = sum((c * x ** (k + 1) / (k + 1) for k, c in enumerate(factor)), ZERO)
        low, high = (
            ZERO if end is None else Term(*(substitute(f, {name: end}) for f in (antiderivative, term.exponent))).value
            for end in (self.low, self.high)
        )
        return high - low, region


def _gaussian(factor: list[Scalar], exponent: list[Scalar]) -> Scalar:
    """Over the whole line, by completing the square and taking the moments of a normal law."""
    constant, slope, curvature = exponent
    variance = -1 / (2 * curvature)
    mean = slope * variance
    moments = (
        c * comb(k, j) * prod(range(1, j, 2)) * variance ** (j // 2) * mean ** (k - j)
        for k, c in enumerate(factor)
        for j in range(0, k + 1, 2)
    )
    scale = call("sqrt", 2 * call("pi", ZERO) * variance)
    return Term(scale * sum(moments, ZERO), constant + slope * mean / 2).value
