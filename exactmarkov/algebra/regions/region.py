"""The allowed values of a model's symbols. Every question about them goes through `Region.find`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from flint import fmpq

from exactmarkov.algebra.numbers.elementary import derivative
from exactmarkov.algebra.numbers.entries import Symbols, to_text
from exactmarkov.algebra.numbers.formulas import (
    ONE,
    ZERO,
    RationalFunction,
    Scalar,
    as_scalar,
    atoms_in,
    replaced,
    substitute,
    symbol,
    symbols_in,
    zero_factors,
)
from exactmarkov.algebra.regions.conditions import Condition, Irrational, Point, describe, rational_part, sign
from exactmarkov.errors import InvalidInput, Undecided, Varies

_NEVER = Condition(ONE, "=")


class Exclusion(NamedTuple):
    """Allowed values that a formula does not speak for."""

    where: Condition
    reason: str

    def __str__(self) -> str:
        return str(self.where)


@dataclass(frozen=True, eq=False)
class Region:
    """A set of real points: those that meet the conditions and lie in none of the exclusions.

    An equation that can be solved for a symbol eliminates it, so that formulas which are equal on the region
    are mostly equal as written. Pass scalars from outside through `reduce`.
    """

    conditions: tuple[Condition, ...] = ()
    definitions: Mapping[str, Scalar] = field(default_factory=dict)
    implied: frozenset[Condition] = frozenset()  # The conditions that were assumed, not stated.
    exclusions: tuple[Exclusion, ...] = ()
    sympy_symbols: Symbols = field(default_factory=dict)
    rounding: fmpq = ZERO  # If numbers came as computed floats, the relative error that this may cause in a value.

    @cached_property
    def symbols(self) -> frozenset[str]:
        return symbols_in(condition.value for condition in self.all_conditions)

    @cached_property
    def free_symbols(self) -> frozenset[str]:
        """Without those that an equation such as N = 100 has eliminated."""
        return self.symbols.difference(self.definitions)

    @cached_property
    def all_conditions(self) -> tuple[Condition, ...]:
        """With the definitions and the exclusions written as conditions too."""
        equations = (Condition(symbol(name) - value, "=") for name, value in self.definitions.items())
        return (*self._constraints, *equations)

    @cached_property
    def _constraints(self) -> tuple[Condition, ...]:
        return (*self.conditions, *(each.where.negated() for each in self.exclusions))

    @property
    def descriptions(self) -> tuple[str, ...]:
        equations = (f"{name} = {to_text(value)}" for name, value in self.definitions.items())
        return (*dict.fromkeys(map(str, self._constraints)), *equations)

    def whole(self) -> Region:
        """The region with its exclusions put back."""
        return replace(self, exclusions=()) if self.exclusions else self

    def closed_off(self) -> Region:
        """The same points, with the exclusions as conditions like any other."""
        return replace(self, conditions=self._constraints, exclusions=())

    def stated(self) -> Region:
        """The region without its assumed conditions."""
        kept = tuple(condition for condition in self.conditions if condition not in self.implied)
        return replace(self, conditions=kept, implied=frozenset())

    def reduce(self, value: Scalar) -> Scalar:
        """`value` without eliminated symbols. Raises ZeroDivisionError if it is nowhere defined."""
        return substitute(value, self.definitions)

    def where(self, *conditions: Condition) -> Region:
        """The part in which the conditions hold too."""
        if not conditions and not self.conditions:
            return self
        region = replace(self, conditions=_reduced((*self.conditions, *conditions), self.definitions))
        solved = next(filter(None, map(_solved, region.conditions)), None)
        return region.defining(*solved) if solved else region

    def sides(self, condition: Condition) -> list[Region]:
        """The part in which the condition is met and the part in which it is not, unless empty."""
        return [self.where(side) for side in (condition, condition.negated()) if self.find(side) is not None]

    def meets(self, condition: Condition, question: str) -> bool:
        """Whether the condition is met throughout, or nowhere. Otherwise the `question` that it settles `Varies`."""
        inside = self.find(condition)
        if inside is not None and (outside := self.find(condition.negated())) is not None:
            points = f"at {describe(inside)}, but not at {describe(outside)}"
            raise Varies(f"{question} {points}; give values with `at`", self.sides(condition))
        return inside is not None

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

    def keeping_positive(self, values: Iterable[Scalar], may_vanish: Iterable[str] = ()) -> Region:
        """Give symbols without conditions their default range: the one that keeps the values positive.

        That never narrows the range of other symbols: if p may be 0, then so may p·q, and only q is kept from it.
        Nor does it keep the symbols in `may_vanish` from 0.
        """
        origin = dict.fromkeys(may_vanish, ZERO)

        def is_free_to_vanish(factor: RationalFunction) -> bool:
            if factor.symbols <= self.symbols:
                return self.may_allow(Condition(factor, "="))
            return not factor.symbols.isdisjoint(origin) and Condition(factor, "=").is_met(origin)

        new: list[Condition] = []
        for value in (value for value in values if not symbols_in([value]) <= self.symbols):
            found = zero_factors(value) if symbols_in([value]) & {*self.symbols, *origin} else []
            if free := list(filter(is_free_to_vanish, found)):
                others = (factor for factor in found if factor not in free and not factor.symbols <= self.symbols)
                new += [Condition(value, ">="), *(Condition(factor, "!=") for factor in others)]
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
        """The region with exceptions where a condition is met. Exceptions are thin: at any other it `Varies`."""
        region = self.without(conditions, reason)
        for where, *_ in region.exclusions[len(self.exclusions) :]:
            if not self.is_thin(where):
                sides = self.sides(where)
                # If it covers everything, asking again helps only if that eliminates a symbol.
                if sides[1:] or len(sides[0].definitions) > len(self.definitions):
                    raise Varies(f"{reason} where {where}; give values with `at`", sides)
        return region

    def without(self, conditions: Iterable[Condition], reason: str) -> Region:
        """The part in which none of the conditions is met, with a record of what was left out."""
        given = list(dict.fromkeys(conditions))
        left_out = self.possible_zeros(value for value, relation in given if relation == "=")
        left_out += [condition for condition in given if condition.relation != "=" and self.may_allow(condition)]
        if not left_out:
            return self
        return replace(self, exclusions=(*self.exclusions, *(Exclusion(each, reason) for each in left_out)))

    def excluded_parts(self) -> list[Region]:
        """What the exclusions leave out, in parts that do not overlap."""
        parts, rest = [], self.whole()
        for where, *_ in self.exclusions:
            if rest.find(where) is not None:
                parts.append(rest.where(where))
                rest = rest.where(where.negated())
        return parts

    def is_thin(self, condition: Condition) -> bool:
        """Whether the part that meets the condition has a lower dimension than the region."""
        if condition.relation == "=" and not _has_corners(condition.value) and self._has_interior:
            return True
        return self.find(condition) is None or self.where(condition).codimension > self.codimension

    @cached_property
    def codimension(self) -> int:
        """How many dimensions the largest piece of a non-empty region lacks."""
        if self._has_interior:
            return len(self.definitions)
        for condition in self.conditions:
            value, relation = condition
            if relation in ("<=", ">="):
                cases = [Condition(value, relation[0]), Condition(value, "=")]
            else:
                cases = [Condition(factor, "=") for factor in zero_factors(value)] if relation == "=" else [condition]
            if cases not in ([condition], [Condition(-value, relation)]):
                rest = self._apart_from(condition)
                least = None
                for case in (case for case in cases if self.find(case) is not None):
                    found = rest.where(case).codimension
                    least = found if least is None else min(least, found)
                    if least == len(self.definitions):
                        break
                assert least is not None
                return least
        equations = [condition for condition in self.conditions if condition.relation == "="]
        for equation in equations:
            if (rest := self._apart_from(equation)).is_zero(equation.value) or self._may_be_flat(equation.value):
                return rest.codimension
        return len(self.definitions) + len(equations)

    @cached_property
    def _has_interior(self) -> bool:
        """In the symbols that are not eliminated."""
        if any(relation == "=" for _, relation in self.conditions):
            return False
        strict = [Condition(value, relation[0]) for value, relation in self.conditions if relation in ("<=", ">=")]
        return not strict or self.may_allow(*strict)

    def _apart_from(self, condition: Condition) -> Region:
        return replace(self, conditions=tuple(each for each in self.conditions if each != condition))

    def _may_be_flat(self, value: Scalar) -> bool:
        """Only a formula with a corner, such as |x| - x, can be 0 on an open set and not on others."""
        slopes = (Condition(derivative(value, name), "=") for name in symbols_in([value]))
        return _has_corners(value) and self.may_allow(*slopes)

    def without_corners(self, value: Scalar) -> Scalar:
        """`value` with abs(x) written as x or -x, wherever x keeps one sign."""
        for name, argument in corners_of([value]).items():
            for side in (1, -1):
                if not self.may_allow(Condition(side * argument, "<")):
                    return self.without_corners(replaced(value, name, side * argument))
        return value

    def find(self, *conditions: Condition) -> Point | None:
        """An allowed point that meets the conditions; None if there is none. Raises Undecided rather than guess."""
        if not (conditions or self.conditions or self.definitions or self.exclusions):
            return {}
        wanted = _reduced((*self._constraints, *conditions), self.definitions)
        if _NEVER in wanted:
            return None
        point: dict[str, fmpq | Irrational] = dict.fromkeys(self.free_symbols, fmpq(1, 2))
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
        differs = Condition(value, "!=")
        if not atoms_in([value]) and self._sample and differs.is_met(self._sample):
            return False
        return self.find(differs) is None

    @cached_property
    def _sample(self) -> dict[str, fmpq] | None:
        """An allowed rational point, if one is found at once."""
        with suppress(Undecided):
            if not atoms_in(each.value for each in self.all_conditions) and (point := self.find()):
                return rational if len(rational := rational_part(point)) == len(self.symbols) else None
        return None


def corners_of(values: Iterable[Scalar]) -> dict[str, Scalar]:
    """The argument of each `abs` in the values, by the atom's name, inner ones first."""
    atoms = atoms_in(values).items()
    return {name: atom.argument for name, atom in atoms if atom.function == "abs" and symbols_in([atom.argument])}


def _has_corners(value: Scalar) -> bool:
    atoms = atoms_in([value]).values()
    return any(atom.function in ("abs", "sqrt") and symbols_in([atom.argument]) for atom in atoms)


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
    from exactmarkov.algebra.regions import one_symbol, several_symbols, transcendental

    for name, argument in corners_of(condition.value for condition in group).items():
        return _find_on_either_side(group, name, argument)
    if atoms_in(condition.value for condition in group):
        return transcendental.find_point(group, Region().find)
    names = sorted(symbols_in(condition.value for condition in group))
    if len(names) > 1:
        return several_symbols.find_point(names, group)
    value = one_symbol.find_value(names[0], group)
    return None if value is None else {names[0]: value}


def _find_on_either_side(group: tuple[Condition, ...], corner: str, argument: Scalar) -> Point | None:
    if not Region().may_allow(*(each for each in group if not corners_of([each.value]))):
        return None
    doubt = None
    for side, relation in ((1, ">="), (-1, "<")):
        try:
            there = [each._replace(value=replaced(each.value, corner, side * argument)) for each in group]
            point = Region().find(Condition(argument, relation), *there)
        except (ZeroDivisionError, InvalidInput):  # A formula is undefined on this side.
            continue
        except Undecided as error:
            doubt = error
        else:
            if point is not None:  # A symbol may have cancelled, and is then free.
                return dict.fromkeys(symbols_in(condition.value for condition in group), fmpq(1, 2)) | dict(point)
    if doubt:
        raise doubt
    return None
