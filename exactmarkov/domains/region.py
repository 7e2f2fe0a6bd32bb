"""The allowed values of a model's symbols. Every question about them goes through `Region.find`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from flint import fmpq

from exactmarkov.domains.conditions import Condition, Irrational, Point, rational_part, sign
from exactmarkov.domains.functions import (
    ONE,
    RationalFunction,
    Scalar,
    as_scalar,
    atoms_in,
    substitute,
    symbol,
    symbols_in,
    zero_factors,
)
from exactmarkov.domains.scalars import Symbols, to_text
from exactmarkov.errors import Undecided

_NEVER = Condition(ONE, "=")


class Exclusion(NamedTuple):
    """Allowed values that a formula does not speak for."""

    where: Condition
    reason: str

    def __str__(self) -> str:
        return str(self.where)


@dataclass(frozen=True, eq=False)
class Region:
    """A set of real points, given by conditions.

    An equation that can be solved for a symbol eliminates it, so that formulas which are equal on the region
    are mostly equal as written. Pass scalars from outside through `reduce`.
    """

    conditions: tuple[Condition, ...] = ()
    definitions: Mapping[str, Scalar] = field(default_factory=dict)
    implied: frozenset[Condition] = frozenset()  # The conditions that were assumed, not stated.
    exclusions: tuple[Exclusion, ...] = ()
    sympy_symbols: Symbols = field(default_factory=dict)

    @cached_property
    def symbols(self) -> frozenset[str]:
        values = [*self.definitions.values(), *(condition.value for condition in self.conditions)]
        return symbols_in(values) | set(self.definitions)

    @property
    def descriptions(self) -> tuple[str, ...]:
        equations = (f"{name} = {to_text(value)}" for name, value in self.definitions.items())
        return (*dict.fromkeys(map(str, self.conditions)), *equations)

    def stated(self) -> Region:
        """The region without its assumed conditions."""
        kept = tuple(condition for condition in self.conditions if condition not in self.implied)
        return replace(self, conditions=kept, implied=frozenset())

    def reduce(self, value: Scalar) -> Scalar:
        """`value` without eliminated symbols. Raises ZeroDivisionError if it is nowhere defined."""
        return substitute(value, self.definitions)

    def where(self, *conditions: Condition) -> Region:
        """The part in which the conditions hold too."""
        region = replace(self, conditions=_reduced((*self.conditions, *conditions), self.definitions))
        solved = next(filter(None, map(_solved, region.conditions)), None)
        return region.defining(*solved) if solved else region

    def defining(self, name: str, value: Scalar) -> Region:
        """The part in which a symbol has the given value, which does not mention that symbol."""
        value = self.reduce(value)
        if name in self.definitions or name in symbols_in([value]):
            return self.where(Condition(symbol(name) - value, "="))
        at = {name: value}
        try:
            definitions = {other: substitute(formula, at) for other, formula in self.definitions.items()} | at
        except ZeroDivisionError:
            return self.where(_NEVER)
        # An assumed condition only says which entries are not zero, and a given value overrides that.
        implied = {new: None for old in self.conditions if old in self.implied for new in _reduced([old], at)}
        implied.pop(_NEVER, None)
        stated = [condition for condition in self.conditions if condition not in self.implied]
        region = replace(self, conditions=(), definitions=definitions, implied=frozenset(implied))
        return region.where(*stated, *implied)

    def keeping_positive(self, values: Iterable[Scalar]) -> Region:
        """Give symbols without conditions their default range: the one that keeps the values positive.

        That never narrows the range of other symbols: if p may be 0, then so may p·q, and only q is kept from it.
        """
        new: list[Condition] = []
        for value in (value for value in values if not symbols_in([value]) <= self.symbols):
            found = zero_factors(value) if symbols_in([value]) & self.symbols else []
            if self.possible_zeros(factor for factor in found if factor.symbols <= self.symbols):
                others = (Condition(factor, "!=") for factor in found if not factor.symbols <= self.symbols)
                new += [Condition(value, ">="), *others]
            else:
                new.append(Condition(value, ">"))
        return replace(self.where(*new), implied=self.implied.union(new)) if new else self

    def possible_zeros(self, values: Iterable[Scalar]) -> list[Condition]:
        """Equations whose solutions are the zeros of the values, less those known to have none in the region."""
        zeros = dict.fromkeys(factor for value in dict.fromkeys(values) for factor in zero_factors(value))
        return [Condition(factor, "=") for factor in zeros if self.may_allow(Condition(factor, "="))]

    def excluding_zeros(self, values: Iterable[Scalar], reason: str) -> Region:
        return self.excluding((Condition(value, "=") for value in values), reason)

    def excluding(self, conditions: Iterable[Condition], reason: str) -> Region:
        """The part in which none of the conditions is met, with a record of what was left out."""
        given = list(dict.fromkeys(conditions))
        left_out = self.possible_zeros(value for value, relation in given if relation == "=")
        left_out += [condition for condition in given if condition.relation != "=" and self.may_allow(condition)]
        if not left_out:
            return self
        region = self.where(*(condition.negated() for condition in left_out))
        return replace(region, exclusions=(*self.exclusions, *(Exclusion(each, reason) for each in left_out)))

    def find(self, *conditions: Condition) -> Point | None:
        """An allowed point that meets the conditions; None if there is none. Raises Undecided rather than guess."""
        wanted = _reduced((*self.conditions, *conditions), self.definitions)
        if _NEVER in wanted:
            return None
        point: dict[str, fmpq | Irrational] = dict.fromkeys(self.symbols - set(self.definitions), fmpq(1, 2))
        undecided = None
        for group in _independent_groups(wanted):
            try:
                found = _find(group)
            except Undecided as error:
                undecided = error
                continue
            if found is None:
                return None
            point.update(found)
        if undecided:
            raise undecided
        at = rational_part(point)
        derived = {name: substitute(formula, at) for name, formula in self.definitions.items()}
        return point | {name: value for name, value in derived.items() if isinstance(value, fmpq)}

    def may_allow(self, *conditions: Condition) -> bool:
        """False only if it is proved that no allowed point meets the conditions."""
        try:
            return self.find(*conditions) is not None
        except Undecided:
            return True

    def is_zero(self, value: Scalar) -> bool:
        """Whether `value` is zero throughout the region."""
        if not isinstance(value, RationalFunction):
            return not value
        return self.find(Condition(value, "!=")) is None


def _reduced(conditions: Iterable[Condition], at: Mapping[str, Scalar]) -> tuple[Condition, ...]:
    """The conditions after substitution, without repeats and without those that have become true."""
    kept: dict[Condition, None] = {}
    for value, relation in conditions:
        try:
            condition = Condition(substitute(value, at), relation)
        except ZeroDivisionError:
            return (_NEVER,)
        if not isinstance(condition.value, fmpq):
            kept[condition] = None
        elif sign(condition.value) not in condition.signs:
            return (_NEVER,)
    return tuple(kept)


def _solved(condition: Condition) -> tuple[str, Scalar] | None:
    """A symbol and its value, if the condition is a polynomial equation of the form c·symbol + others = 0."""
    value = condition.value
    if condition.relation != "=" or not isinstance(value, RationalFunction) or not value.denominator.is_constant():
        return None
    inside_atoms = symbols_in(atom.argument for atom in atoms_in([value]).values())
    for name in sorted(value.symbols - inside_atoms, reverse=True):
        slope = as_scalar(value.numerator.derivative(name))
        if isinstance(slope, fmpq):
            return name, symbol(name) - as_scalar(value.numerator) / slope
    return None


def _independent_groups(conditions: Iterable[Condition]) -> list[tuple[Condition, ...]]:
    """The conditions, split so that no two groups share a symbol."""
    groups: list[tuple[frozenset[str], tuple[Condition, ...]]] = []
    for condition in conditions:
        touched = [group for group in groups if not group[0].isdisjoint(condition.symbols)]
        groups = [group for group in groups if group[0].isdisjoint(condition.symbols)]
        members = (*(member for _, members in touched for member in members), condition)
        groups.append((condition.symbols.union(*(names for names, _ in touched)), members))
    return [members for _, members in reversed(groups)]


@lru_cache(maxsize=1024)
def _find(group: tuple[Condition, ...]) -> Point | None:
    from exactmarkov.domains import multivariate, transcendental, univariate

    if atoms_in(condition.value for condition in group):
        return transcendental.find_point(group, Region().find)
    names = sorted(symbols_in(condition.value for condition in group))
    if len(names) > 1:
        return multivariate.find_point(names, group)
    value = univariate.find_value(names[0], group)
    return None if value is None else {names[0]: value}
