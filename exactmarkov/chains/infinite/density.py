"""`DensityKernel`: reading one, and its asks."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from exactmarkov.algebra.numbers.entries import brief
from exactmarkov.algebra.numbers.formulas import (
    ATOMS,
    ONE,
    RationalFunction,
    Scalar,
    generators_in,
    substitute,
    symbol,
    symbols_in,
    zero_factors,
)
from exactmarkov.algebra.regions.conditions import Condition, describe
from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.model import Kind
from exactmarkov.asks.table import ask
from exactmarkov.asks.types import Conditions, Formula, NumberLike
from exactmarkov.asks.verdicts import Verdict, all_of
from exactmarkov.chains.building.matrices import reader_for
from exactmarkov.chains.infinite.calculus.exponential_sums import terms, vanishes
from exactmarkov.chains.infinite.calculus.integrals import Integral
from exactmarkov.chains.infinite.calculus.statements import Scope
from exactmarkov.chains.infinite.formula_model import FormulaModel, parameters_only
from exactmarkov.errors import InvalidInput, NoValue, located, quoted
from exactmarkov.io.grammar.reader import Reader, symbol_name
from exactmarkov.io.paste.labels import labels_in
from exactmarkov.io.paste.rows import cells_of

_INFINITE_ENDS = (("-inf", "-oo", "-∞"), ("inf", "+inf", "oo", "∞"))


class DensityKernel(FormulaModel):
    """A chain on an interval, given by the density k(x, y) of the next state y from the state x.

    Args:
        density: a formula, which must be defined inside the interval.
        support: the interval's ends, by default -inf and inf.
        parameters: conditions on the other symbols. One without any keeps the formula defined.
        variables: the symbols for the state and the next state.

    >>> ar1 = DensityKernel("exp(-(y - rho*x)^2/2)/sqrt(2*pi)", parameters="-1 < rho < 1")
    >>> ar1.is_stationary("sqrt((1 - rho^2)/(2*pi)) * exp(-(1 - rho^2)*x^2/2)").status
    'holds'
    """

    overview = ("is_stochastic",)

    def __init__(
        self,
        density: NumberLike,
        support: str | Iterable[NumberLike] | None = None,
        parameters: Conditions | None = None,
        variables: str | Iterable[str | Formula] = "x y",
    ) -> None:
        with located("variables"):
            names = list(map(symbol_name, labels_in(variables)))
            if len(set(names)) != 2 or len(names) != 2:
                raise InvalidInput("name the state and the next state, as in 'x y'")
        self._x, self._y = self._variables = tuple(names)
        reader = reader_for(parameters, Region())
        with located("support"):
            ends = ["-inf", "inf"] if support is None else cells_of(support)
            if len(ends) != 2:
                raise InvalidInput(f"{quoted(support)} is not an interval such as [0, inf]")
            pairs = zip(ends, _INFINITE_ENDS, strict=True)
            self._ends = [None if str(end).strip() in words else reader.scalar(end) for end, words in pairs]
            low, high = self._ends
            length = ONE if low is None or high is None else high - low
            region = reader.region(positive=[length])
        if (region.symbols | symbols_in(self._ends)) & set(names):
            raise InvalidInput(f"{self._x} and {self._y} are states, so `support` and `parameters` cannot mention them")
        if region.find() is None or region.find(Condition(length, "<=")) is not None:
            raise InvalidInput("support: its first end must be below its second")
        self._symbols = symbols_in(self._ends)
        with located("density"):
            self._density, self.region = self._read(density, region, names)
        self._symbols = symbols_in([self._density, *self._ends]) - set(names)
        self._undefined = self.region.exclusions

    @ask("yes/no")
    def is_stochastic(self) -> Verdict:
        """Whether the density is never negative, and integrates to 1 from every state.

        >>> DensityKernel("2*y", support=[0, 1]).is_stochastic().status
        'holds'
        """
        return self._is_stochastic(self.region)

    @ask("yes/no")
    def is_stationary(self, distribution: NumberLike) -> Verdict:
        """Whether this is a probability density that a step leaves unchanged.

        >>> DensityKernel("2*y", support=[0, 1]).is_stationary("2*x").status
        'holds'
        """
        law, region = self._target(distribution, "distribution")
        total = Scope(region).has_integral(self._integral(law, self._x), ONE, (f"∫ π({self._x}) d{self._x}", "1"))
        parts = {**self._invariance(law, region), "total": total}
        return replace(all_of(parts, "It is a density that a step leaves unchanged."), region=region)

    @ask("yes/no")
    def is_invariant(self, target: NumberLike) -> Verdict:
        """Whether a step of a transition density leaves `target` unchanged. Its total may be anything, or infinite.

        >>> DensityKernel("2*y", support=[0, 1]).is_invariant("x").status
        'holds'
        """
        law, region = self._target(target, "target")
        return replace(all_of(self._invariance(law, region), "A step leaves it unchanged."), region=region)

    @ask("yes/no")
    def has_detailed_balance(self, target: NumberLike) -> Verdict:
        """Whether π(x) k(x, y) = π(y) k(y, x) for a transition density k, where π is `target` with any total.

        >>> DensityKernel("2*y", support=[0, 1]).has_detailed_balance("x").status
        'holds'
        """
        law, region = self._target(target, "target")
        balance = self._balance(law, region)
        return replace(
            all_of({"sign": self._sign(law, region), "balance": balance}, balance.explanation), region=region
        )

    def __repr__(self) -> str:
        low, high = (
            words[0] if end is None else brief(end) for end, words in zip(self._ends, _INFINITE_ENDS, strict=True)
        )
        return f"DensityKernel({', '.join([brief(self._density), f'support=[{low}, {high}]', *self.parameters])})"

    def _is_stochastic(self, region: Region) -> Verdict:
        x, y, name = self._x, self._y, f"k({self._x}, {self._y})"
        states = replace(self._scope(region, x), is_for_every_state=True)
        parts = {
            "sign": self._scope(region, x, y).is_never_negative(self._density, name),
            "total": states.has_integral(self._integral(self._density, y), ONE, (f"∫ {name} d{y}", "1")),
        }
        success = "The density is never negative, and integrates to 1 from every state."
        return replace(all_of(parts, success), region=region)

    def _invariance(self, law: Scalar, region: Region) -> dict[str, Verdict]:
        """Integrating detailed balance proves invariance, where the integral itself may be out of reach."""
        x, y, kernel, balance = self._x, self._y, self._is_stochastic(region), self._balance(law, region)
        if not kernel.status == balance.status == "holds":
            names = f"∫ π({x}) k({x}, {y}) d{x}", f"π({y})"
            after, before = self._integral(law * self._density, x), substitute(law, {x: symbol(y)})
            balance = self._scope(region, y).has_integral(after, before, names)
        return {"kernel": kernel, "sign": self._sign(law, region), "invariance": balance}

    def _balance(self, law: Scalar, region: Region) -> Verdict:
        x, y, flow = self._x, self._y, law * self._density
        names = f"π({x}) k({x}, {y})", f"π({y}) k({y}, {x})"
        return self._scope(region, x, y).are_equal(flow, substitute(flow, {x: symbol(y), y: symbol(x)}), names)

    def _sign(self, law: Scalar, region: Region) -> Verdict:
        return self._scope(region, self._x).is_never_negative(law, f"π({self._x})")

    def _target(self, given: Any, name: str) -> tuple[Scalar, Region]:
        with located(name):
            law, region = self._read(given, self.region, [self._x, self._y])
            if {self._x, self._y} <= symbols_in([law]):
                raise InvalidInput(f"write it in {self._x} alone")
            if vanishes(law, region):
                raise NoValue("it is 0 everywhere")
        law = substitute(law, {self._y: symbol(self._x)})
        factors = (each for each in zero_factors(law) if self._x not in each.symbols)
        return law, region.without((Condition(each, "=") for each in factors), "it is 0 everywhere")

    def _read(self, given: Any, region: Region, variables: list[str]) -> tuple[Scalar, Region]:
        """A formula, and the parameter values at which it is defined."""
        reader = Reader(region)
        value = reader.scalar(given)
        region = parameters_only(reader.region(), *variables)
        known = region.symbols | self._symbols
        undefined = [when for when in reader.undefined if when.symbols.isdisjoint(variables)]
        # A new symbol keeps the formula defined, and a lone constant factor such as 1/(s*sqrt(2*pi)) positive.
        scale = _constant_factor(value, variables)
        for when in [Condition(scale, "<="), *sorted(undefined, key=lambda when: when.relation != "=")]:
            if not when.symbols <= known and region.may_allow(when):
                region = region.where(when.negated())
        region = region.without(undefined, "a formula is undefined")
        if region.find() is None:
            raise NoValue("no allowed values of its symbols make it defined and positive")
        inside = self._scope(region, *variables).region
        for when in reader.undefined:
            if (point := inside.find(when)) is not None:
                raise InvalidInput(f"it is undefined at {describe(point)}; give `support` or `parameters`")
        return value, replace(region, implied=frozenset())

    def _integral(self, integrand: Scalar, variable: str) -> Integral:
        return Integral(integrand, variable, *self._ends)

    def _scope(self, region: Region, *variables: str) -> Scope:
        inside = (condition for name in variables for condition in self._integral(ONE, name).inside)
        return Scope(region.where(*inside), variables)

    def _reduce(self) -> None:
        for where, *_ in self._undefined:
            if self.region.may_allow(where):
                self.region = self.region.without([where], "a formula is undefined")
        if self.region.find() is None:
            raise NoValue("at those values the density is undefined")
        self._density = self.region.reduce(self._density)
        self._ends = [None if end is None else self.region.reduce(end) for end in self._ends]


def _constant_factor(value: Scalar, variables: list[str]) -> Scalar:
    """c, less the roots and constants that cannot be negative, if the value is c·exp(…) with no variable in c."""
    parts = terms(value)
    scale = parts[0].coefficient if len(parts) == 1 else ONE
    if not isinstance(scale, RationalFunction) or not scale.symbols.isdisjoint(variables):
        return ONE
    for name in (name for name in scale.generators if name in ATOMS and ATOMS[name].function in ("sqrt", "pi")):
        for power in (1, -1):
            if name not in generators_in([reduced := scale * symbol(name) ** power]):
                scale = reduced
    return scale


KIND = Kind(DensityKernel, DensityKernel, sources=("density",), options=("support", "parameters", "variables"))
