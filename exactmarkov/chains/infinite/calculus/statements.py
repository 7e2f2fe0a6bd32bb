"""Verdicts on statements about formulas that must be true at every state, for every allowed parameter value.

The formulas are continuous where they are defined. So one that fails at a point fails on a set of positive measure.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

from exactmarkov.algebra.numbers.entries import Special, brief
from exactmarkov.algebra.numbers.formulas import Scalar, atoms_in, substitute, symbols_in
from exactmarkov.algebra.numbers.reals import Enclosure
from exactmarkov.algebra.regions.conditions import Condition, Point, describe, rational_part
from exactmarkov.algebra.regions.region import Exclusion, Region
from exactmarkov.asks.parts import Parametric, by_parts, joined
from exactmarkov.asks.verdicts import Verdict, holds, undecided
from exactmarkov.chains.infinite.calculus.exponential_sums import coefficients, is_never_negative, terms, vanishes
from exactmarkov.chains.infinite.calculus.integrals import Diverges, Integral, NotElementary, integrated
from exactmarkov.chains.infinite.calculus.points import sample_points, sign_at
from exactmarkov.errors import NoValue, Undecided


@dataclass(frozen=True)
class Scope(Parametric):
    """A region of the parameters and of some `variables`, which stand for states."""

    region: Region = field(default=Region())
    variables: tuple[str, ...] = ()
    is_for_every_state: bool = False  # Otherwise an integral need only be right at almost every state.

    def is_never_negative(self, value: Scalar, name: str) -> Verdict:
        def check() -> Verdict:
            if is_never_negative(value, self.region) or (point := self._witness(value, "<")) is None:
                return holds(f"{name} is never negative.")
            there = _at(value, point)
            return self._failure(f"{name} is {brief(there)}, which is negative.", point, value=there)

        return _or_undecided(check)

    def are_equal(self, left: Scalar, right: Scalar, names: tuple[str, str]) -> Verdict:
        def check() -> Verdict:
            if (point := self._witness(left - right, "!=")) is None:
                return holds(f"{' = '.join(filter(None, names))}.")
            return self._inequality(_at(left, point), _at(right, point), names, point)

        return _or_undecided(check)

    def has_integral(self, integral: Integral, expected: Scalar, names: tuple[str, str]) -> Verdict:
        """Where a closed form for the integral breaks down, it is worked out again."""

        def check(scope: Scope) -> Verdict:
            try:
                there, wanted = integral.on(scope.region), scope.region.reduce(expected)
            except ZeroDivisionError:
                raise NoValue(f"{names[0]} is undefined") from None
            verdict = scope._has_integral(there, wanted, names)
            return replace(verdict, region=replace(scope.region, exclusions=verdict.region.exclusions))

        inside = replace(self, region=self.region.closed_off())
        verdict = _or_undecided(lambda: joined(by_parts(inside, check, is_formula=False)))
        return replace(verdict, region=Region(sympy_symbols=self.region.sympy_symbols))

    def on(self, region: Region) -> Self:
        return replace(self, region=region)

    def _has_integral(self, integral: Integral, expected: Scalar, names: tuple[str, str]) -> Verdict:
        """The verdict's region has the exceptions of the closed forms that were used."""
        try:
            cases = list(integral.exactly(self.region))
        except Diverges as error:
            point = {name: value for name, value in error.point.items() if name != integral.variable}
            return self._failure(f"{names[0]} diverges.", point, left=Special.INFINITE)
        except NotElementary:
            return self._has_other_integral(integral, expected, names)
        return self._has_values(cases, expected, names)

    def _has_values(self, cases: list[tuple[Region, Scalar]], expected: Scalar, names: tuple[str, str]) -> Verdict:
        verdicts = [replace(self, region=part).are_equal(value, expected, names) for part, value in cases]
        worst = min(verdicts, key=lambda verdict: ("fails", "undecided", "holds").index(verdict.status))
        exclusions = dict.fromkeys(each for part, _ in cases for each in self._that_matter(part))
        return replace(worst, region=Region(exclusions=tuple(exclusions)))

    def _that_matter(self, region: Region) -> Iterator[Exclusion]:
        """A curve of states is a null set. It matters only at the parameter values for which it is all states."""
        for exclusion in region.exclusions:
            where = exclusion.where
            states = sorted(where.symbols.intersection(self.variables))
            if (
                self.is_for_every_state
                or not states
                or not self.region.is_thin(where)
                or len(states) > 1
                or (factors := coefficients(where.value, states[0])) is None
            ):
                yield exclusion
            elif self.region.may_allow(*(Condition(each, "=") for each in factors)):
                yield exclusion._replace(where=Condition(factors[-1], "="))

    def _has_other_integral(self, integral: Integral, expected: Scalar, names: tuple[str, str]) -> Verdict:
        free = symbols_in([integral.integrand, expected]) - {integral.variable}
        for point in sample_points(self.region, free):
            if (value := integral.at(point)) is not None and sign_at(value - expected, point):
                return self._inequality(value, _at(expected, point), names, point)
            if (ball := integral.unless_equal(expected, point)) is not None:
                verdict = self._inequality(Enclosure.between(ball, ball), _at(expected, point), names, point)
                return replace(verdict, evidence="enclosure")
        value, region = integrated(integral, self.region)
        return self._has_values([(region, value)], expected, names)

    def _witness(self, value: Scalar, relation: str) -> Point | None:
        """A point at which the value has that relation to 0; None if it is proved that there is none."""
        if relation == "!=" and vanishes(value, self.region):
            return None
        condition = Condition(value := self.region.reduce(value), relation)
        for point in sample_points(self.region, symbols_in([value])):
            if sign_at(value, point) in condition.signs:
                return point
        parts = terms(value)  # An exponential factor changes no sign.
        return self.region.find(condition._replace(value=parts[0].coefficient) if len(parts) == 1 else condition)

    def _inequality(self, left: Any, right: Scalar, names: tuple[str, str], point: Point) -> Verdict:
        found = f"lies in {left}" if isinstance(left, Enclosure) else f"is {brief(left)}"
        wanted = f"not {brief(right)}" if names[1] == brief(right) else f"but {names[1]} is {brief(right)}"
        return self._failure(f"{names[0]} {found}, {wanted}.", point, left=left, right=right)

    def _failure(self, explanation: str, point: Point, **facts: Any) -> Verdict:
        has_parameters = (self.region.symbols | set(point)) - {*self.variables, *self.region.definitions}
        return Verdict(
            "fails",
            f"At {describe(point)}: {explanation}" if point else explanation,
            "unknown" if has_parameters else "nowhere",
            "enclosure" if atoms_in(facts.values()) else "exact",
            facts | ({"at": point} if point else {}),
            Region(sympy_symbols=self.region.sympy_symbols),
        )


def _at(value: Scalar, point: Point) -> Scalar:
    return substitute(value, rational_part(point))


def _or_undecided(check: Callable[[], Verdict]) -> Verdict:
    try:
        return check()
    except Undecided as error:
        return undecided(error)
