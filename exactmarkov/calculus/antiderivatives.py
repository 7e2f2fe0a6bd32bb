"""Integrals from an antiderivative that SymPy suggests. Its derivative, continuity and limits are proved here."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from flint import fmpq

from exactmarkov.calculus.algebra import Term, coefficients, numerator_of, terms, vanishes
from exactmarkov.calculus.computer_algebra import (
    Unproved,
    avoiding,
    real_symbols,
    singular_when,
    suggestion,
    within_budget,
)
from exactmarkov.calculus.integrals import Integral
from exactmarkov.calculus.points import sample_points
from exactmarkov.domains.conditions import Condition, undefined_when
from exactmarkov.domains.elementary import call, derivative, without_squares
from exactmarkov.domains.functions import ONE, ZERO, Scalar, atoms_in, denominator_of, substitute, symbol, symbols_in
from exactmarkov.domains.region import Region
from exactmarkov.domains.scalars import to_sympy, to_text
from exactmarkov.errors import InvalidInput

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
