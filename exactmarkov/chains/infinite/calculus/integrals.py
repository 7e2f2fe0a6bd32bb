"""Definite integrals: exactly for sums of polynomials times exponentials, or in balls."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from math import comb, prod
from typing import Any, NamedTuple

from flint import acb, arb, fmpq

from exactmarkov.algebra.numbers.arithmetic import ComplexBalls, balls
from exactmarkov.algebra.numbers.elementary import call, derivative, without_squares
from exactmarkov.algebra.numbers.entries import to_sympy, to_text
from exactmarkov.algebra.numbers.formulas import (
    ONE,
    ZERO,
    Scalar,
    atoms_in,
    denominator_of,
    replaced,
    substitute,
    symbol,
    symbols_in,
)
from exactmarkov.algebra.regions.conditions import Condition, Point, undefined_when
from exactmarkov.algebra.regions.region import Region
from exactmarkov.chains.infinite.calculus.exponential_sums import Term, coefficients, numerator_of, terms, vanishes
from exactmarkov.chains.infinite.calculus.points import sample_points
from exactmarkov.chains.infinite.calculus.suggestions import (
    Unproved,
    avoiding,
    real_symbols,
    singular_when,
    suggestion,
    within_budget,
)
from exactmarkov.errors import InvalidInput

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


# Integrals from an antiderivative that SymPy suggests. Its derivative, continuity and limits are proved here.

_ODD = ("atan", "asin", "erf")  # Functions that no formula has, but an antiderivative may.


class _Part(NamedTuple):
    """factor·function(argument), with a constant factor."""

    factor: Scalar
    function: str
    argument: Scalar


class _Growth(NamedTuple):
    """factor·t^degree·exp(exponent), for large t."""

    factor: Scalar
    degree: int
    exponent: Scalar


def integrated(integral: Integral, region: Region) -> tuple[Scalar, Region]:
    """The value, and where that formula is defined. Raises Undecided without a proof."""
    name, slope = integral.variable, -integral.integrand
    total: Scalar = ZERO
    try:
        for factor, function, argument in _suggested(integral, region):
            outer = _slope(function, argument)
            singular = [when for each in (factor, argument, outer) for when in singular_when(each)]
            region = avoiding(region, singular, name, *integral.inside)
            slope += factor * outer * derivative(argument, name)
            for end, side in ((integral.low, -1), (integral.high, 1)):
                value, is_infinite, region = _limit(argument, name, end, side, region)
                total += side * factor * _value(function, value, is_infinite=is_infinite)
        if not vanishes(without_squares(slope), region.where(*integral.inside)):
            raise Unproved
    except (ZeroDivisionError, InvalidInput):
        raise Unproved from None
    if any("(" in each for each in symbols_in([total])):
        raise Unproved("the integral is not elementary")
    return total, region


def _suggested(integral: Integral, region: Region) -> Iterator[_Part]:
    import sympy

    names, inside = symbols_in([integral.integrand]) | {integral.variable}, region.where(*integral.inside)
    symbols, point = real_symbols(names, inside), next(sample_points(inside, names), {})
    x, at = symbols[integral.variable], {symbols[name]: to_sympy(point[name], {}) for name in names & point.keys()}

    def of_term(term: Term) -> Any:
        """SymPy needs constants taken out and squares completed. Of its branches, the real one is kept."""
        exponent, factor = to_sympy(term.exponent, symbols), sympy.factor(to_sympy(term.coefficient, symbols))
        if len(square := coefficients(term.exponent, integral.variable) or []) == 3 and square[1]:
            c, b, a = (to_sympy(each, symbols) for each in square)
            u, centre = sympy.Dummy(real=True), -b / (2 * a)
            found = sympy.integrate(factor.subs(x, u + centre) * sympy.exp(a * u**2), u, conds="none")
            return found.subs(u, x - centre) * sympy.exp(c + b * centre / 2)
        constant, varying = (factor * sympy.exp(exponent)).as_independent(x, as_Add=False)
        found = sympy.integrate(varying, x, conds="none")
        found = found.replace(sympy.Piecewise, lambda *pieces: next(f for f, when in pieces if when.subs(at)))
        return constant * found.replace(sympy.log, lambda u: sympy.log(-u if u.subs(at).is_negative else u))

    def work() -> list[tuple[Any, str, Any]]:
        found = sympy.Add(*map(of_term, terms(integral.integrand)))
        calls = {each: sympy.Dummy() for each in found.atoms(*(getattr(sympy, function) for function in _ODD))}
        rest = found.xreplace(calls)
        odd = [(sympy.simplify(rest.diff(mark)), type(each).__name__, each.args[0]) for each, mark in calls.items()]
        return [(1, "", rest.subs(dict.fromkeys(calls.values(), 0))), *odd]

    for factor, function, argument in within_budget(work, optional=False) or [(None, "", None)]:
        part = _Part(suggestion(factor, region), function, suggestion(argument, region))
        if integral.variable in symbols_in([part.factor]):
            raise Unproved
        yield part


def _slope(function: str, u: Scalar) -> Scalar:
    match function:
        case "atan":
            return 1 / (1 + u**2)
        case "asin":
            return 1 / call("sqrt", without_squares(1 - u**2))
        case "erf":
            return 2 * call("exp", without_squares(-(u**2))) / call("sqrt", call("pi", ZERO))
    return ONE


def _value(function: str, u: Scalar, *, is_infinite: bool) -> Scalar:
    """At u, or at u·∞ for u = ±1. A value with no formula is a symbol of its own, which may yet cancel."""
    pi = call("pi", ZERO)
    if is_infinite:
        if function not in ("atan", "erf"):
            raise Unproved("the integral may diverge")
        return u * pi / 2 if function == "atan" else u
    if not function or not u:
        return u
    if function != "erf" and u**2 == 1:
        return u * pi / (4 if function == "atan" else 2)
    text, sign = min((to_text(sign * u), sign) for sign in (1, -1))
    return sign * symbol(f"{function}({text})")


def _limit(value: Scalar, name: str, end: Scalar | None, side: int, region: Region) -> tuple[Scalar, bool, Region]:
    """At the lower (-1) or upper (1) end: the limit or, if that is infinite, its sign; which of these; and where."""
    t = symbol(name)
    if end is None:
        has_log = side > 0 and f"log({name})" in atoms_in([value])
        far = {name: call("exp", t), f"log({name})": t} if has_log else {name: side * t}
        return _at_infinity(substitute(value, far), name, region)
    with suppress(ZeroDivisionError, InvalidInput, Unproved):
        there = [Condition(substitute(each, {name: end}), relation) for each, relation in undefined_when(value)]
        return substitute(value, {name: end}), False, avoiding(region, there)
    distance = {f"log({to_text(side * (end - t))})": -t, name: end - side * call("exp", -t)}
    return _at_infinity(substitute(value, distance), name, region)


def _at_infinity(value: Scalar, name: str, region: Region) -> tuple[Scalar, bool, Region]:
    """For a quotient of sums of polynomials times exponentials of polynomials, by the terms that grow fastest."""

    def sign(each: Scalar) -> int:
        for found in (1, -1):
            if not region.may_allow(Condition(found * each, "<=")):
                return found
        raise Unproved

    def excess(first: _Growth, second: _Growth) -> int:
        _, *rates = _polynomial(first.exponent - second.exponent, name)
        return sign(rates[-1]) if rates else first.degree - second.degree

    def fastest(part: Scalar) -> _Growth:
        factors = [(_polynomial(coefficient, name), exponent) for coefficient, exponent in terms(part)]
        best, *others = (_Growth(factor[-1], len(factor) - 1, exponent) for factor, exponent in factors)
        for other in others:
            if not (lead := excess(other, best)):
                best = best._replace(factor=best.factor + other.factor * call("exp", other.exponent - best.exponent))
            best = other if lead > 0 else best
        return best

    if name not in symbols_in([value]):
        return value, False, region
    top, bottom = fastest(numerator_of(value)), fastest(denominator_of(value))
    region, lead = avoiding(region, [Condition(bottom.factor, "=")]), excess(top, bottom)
    if lead > 0:
        return fmpq(sign(top.factor / bottom.factor)), True, region
    return ZERO if lead else top.factor / bottom.factor * call("exp", top.exponent - bottom.exponent), False, region


def _polynomial(value: Scalar, name: str) -> list[Scalar]:
    if (found := coefficients(value, name)) is None:
        raise Unproved
    return found
