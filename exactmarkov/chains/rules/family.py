"""A rule with the values that its sizes and parameters may take: a family of chains, one for each size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, islice, product
from math import prod
from typing import Any

from flint import fmpq

from exactmarkov.algebra.cells.cell import Cell, solved_for_a_symbol
from exactmarkov.algebra.cells.terms import whole
from exactmarkov.algebra.numbers.formulas import RationalFunction, Scalar, symbol
from exactmarkov.algebra.regions.conditions import RELATIONS, Condition, describe, undefined_when
from exactmarkov.algebra.regions.region import Region
from exactmarkov.chains.building import matrices
from exactmarkov.chains.finite import FiniteChain
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.chains.rules.moves import BrokenRule, Moves
from exactmarkov.chains.rules.notation import plain_parity
from exactmarkov.chains.rules.rule import CONSTANTS, Line, Loop, Rule, needed_whole, read_rule, subtrees
from exactmarkov.chains.rules.trees import EULER, OnCell, all_of, conjuncts, minus, name, number, plus, within
from exactmarkov.core.states import Label, States
from exactmarkov.errors import Ambiguous, InvalidInput, Undecided, Varies, listed, located, quoted
from exactmarkov.io.grammar.reader import Reader, is_sympy, reads_as_shared_bounds, to_tree
from exactmarkov.io.grammar.syntax import Node, is_condition, names_in, node, parse
from exactmarkov.io.grammar.writing import condition_text

_NO_VALUES = "no values meet all the conditions at once"
_LEAST_SIZES = range(1, 5)  # Those tried for a size that has no condition.
_MOST_SIZES_TRIED = 3_000
_LONGEST_JUMP = 4  # Of a line whose target is a new letter, if it is to be tried on nearby states alone.
_FEW_STATES = 200
_WINDOW = 6  # How far an infinite range is looked into, from its end or from 0.


@dataclass(frozen=True, eq=False)
class Family:
    """A size that has a value is among the region's definitions."""

    rule: Rule
    region: Region
    finite: type[FiniteChain]  # That of its members.
    options: Mapping[str, Any] = field(default_factory=dict)  # Those of an ordinary chain, such as `initial`.
    domain: tuple[Node, ...] = ()  # Conditions that a region cannot hold, such as those on sizes.
    on_states: tuple[Node, ...] = ()  # Conditions on a question's own letters.
    notes: tuple[str, ...] = ()

    @classmethod
    def read(
        cls, states: object, lines: object, parameters: object, finite: type[FiniteChain], options: Mapping[str, Any]
    ) -> Family:
        sympy_symbols: dict[str, Any] = {}
        with located("parameters"):
            conditions = read_conditions(parameters, set(), sympy_symbols)
        rule = read_rule(
            states, lines, set().union(*map(names_in, conditions)) - {"pi"}, is_continuous=finite.is_continuous
        )
        conditions = [each for each in conditions if each.kind != "name"]
        rule = _with_sizes_for_questions(rule, conditions)
        not_empty = [node("<=", low, high) for low, high in rule.axes if low is not None and high is not None]
        counts = [x for x in rule.sizes if not any(end and x in names_in(end) for axis in rule.axes for end in axis)]
        notes = tuple(f"{x} counts states or steps, so it is taken to be a whole number." for x in counts)
        with located("parameters"):
            if EULER in rule.symbols - {*rule.sizes} and {EULER} not in map(names_in, conditions):
                raise InvalidInput("e is a constant unless it has a condition of its own, such as 0 < e < 1")
            family = cls(rule, Region(sympy_symbols=sympy_symbols), finite, options, notes=notes)
            family = family.where(conditions, " ".join([f"{_NO_VALUES}.", *notes])[:-1])
        with located("states"):
            needed = [each for each in not_empty if family.cells(conditions=[node("not", each)])]
            family = family.where(needed, "the range is empty")
        stated = set().union(*map(names_in, conditions))
        return family._with_short_jumps()._with_default_ranges([x for x in rule.sizes if x not in stated], stated)

    @cached_property
    def free_sizes(self) -> tuple[str, ...]:
        return tuple(each for each in self.rule.sizes if not isinstance(self.region.definitions.get(each), fmpq))

    @property
    def is_continuous(self) -> bool:
        return self.finite.is_continuous

    @property
    def is_small(self) -> bool:
        """Whether a member's window is quick to go through."""
        return not self.rule.is_finite or self.moves.count <= _FEW_STATES

    @property
    def sizes(self) -> dict[str, fmpq]:
        """Those that have values."""
        return {x: value for x in self.rule.sizes if isinstance(value := self.region.definitions.get(x), fmpq)}

    @cached_property
    def parameters(self) -> frozenset[str]:
        """The real symbols that have no value."""
        return self.rule.symbols.difference(self.rule.sizes, self.region.definitions)

    @property
    def descriptions(self) -> tuple[str, ...]:
        return (*map(condition_text, self.domain if self.free_sizes else ()), *self.region.descriptions)

    @property
    def constants(self) -> set[int]:
        """The whole numbers that are written in it."""
        return constants_in([*self.rule.trees, *self.domain, *self.on_states])

    @property
    def constant_weights(self) -> list[Scalar]:
        """The values of the lines that have no letter for a state or a size."""
        trees = (
            x.value for x in self.rule.lines if x.value and names_in(x.value) <= self.rule.symbols - {*self.rule.sizes}
        )
        return [value for value in dict.fromkeys(_scalar(tree, self.region) for tree in trees) if value and value != 1]

    def _with_values_first(self, conditions: list[Node]) -> list[Node]:
        """In an order that gives N its value, even if N = 2*M comes before M = 20."""
        ordered: list[Node] = []
        equations = [each for each in conditions if _defined_by(each) in self.rule.symbols]
        while True:
            known = {*self.region.definitions, *map(_defined_by, ordered)}
            if not (ready := [x for x in equations if x not in ordered and names_in(x.parts[1]) <= known]):
                return [*ordered, *(each for each in conditions if each not in ordered)]
            ordered += ready

    def where(self, conditions: Iterable[Node], problem: str = _NO_VALUES) -> Family:
        region, domain, on_states = self.region, [*self.domain], [*self.on_states]
        for condition in self._with_values_first(list(conditions)):
            letters, defined = names_in(condition) - (CONSTANTS - self.rule.symbols), _defined_by(condition)
            if not letters <= self.rule.symbols:
                on_states.append(condition)
            elif defined in self.parameters and defined not in names_in(condition.parts[1]):
                value = _scalar(condition.parts[1], region)
                poles = [each.negated() for each in undefined_when(value) if region.may_allow(each)]
                region = region.where(*poles).defining(defined, value)
            elif defined in self.rule.sizes and (size := _whole_value(condition.parts[1], region)) is not None:
                region = region.defining(defined, size)
            elif condition.kind in RELATIONS and letters.isdisjoint(self.rule.sizes):
                region = solved_for_a_symbol(
                    region, Condition(_scalar(minus(*condition.parts), region), condition.kind)
                )
            elif letters or not OnCell(Cell(region)).is_true(condition):
                domain.append(condition)
        family = replace(self, region=region, domain=tuple(domain), on_states=tuple(on_states))
        if not family.cells():
            raise InvalidInput(problem)
        return family

    def for_formula(self, formula: Node) -> Family:
        """With the parameters that it counts with as sizes, as the m of binomial(2m, m), if they can be."""
        counts = sorted(needed_whole(formula) & self.parameters)
        family = replace(self, rule=replace(self.rule, sizes=(*self.rule.sizes, *counts)))
        return family if counts and family.cells() else self

    def unnarrowed(self) -> Family:
        return replace(self, on_states=())

    def on(self, region: Region) -> Family:
        return self if region is self.region else replace(self, region=region)

    def at(self, values: object) -> Family:
        """At given values for some symbols."""
        region = matrices.region_at(StoredChain(States([]), [], self.region), values, self.rule.symbols)
        for size in self.rule.sizes:
            value = region.definitions.get(size, fmpq(0))
            if not isinstance(value, fmpq) or value.denominator != 1:
                raise InvalidInput(f"{size} is a size, so its value is a whole number")
        if clash := (region.symbols - self.region.symbols - self.rule.symbols).intersection(self.rule.state):
            raise InvalidInput(f"a parameter cannot depend on the state {min(clash)}")
        family = replace(self, region=region, rule=replace(self.rule, symbols=self.rule.symbols | region.symbols))
        if not family.cells():
            raise InvalidInput(
                f"those values are not allowed: they must meet {listed(map(condition_text, self.domain))}"
            )
        return family

    def cells(self, letters: Sequence[str] = (), conditions: Sequence[Node] = ()) -> list[Cell]:
        """Those that make up the allowed sizes and parameters, and the values of more letters that meet conditions."""
        cell = Cell.of(self.region, (*self.rule.sizes, *letters)) if self.region.may_allow() else None
        return [] if cell is None else meeting(cell, all_of([*self.domain, *conditions]))

    @cached_property
    def size_ranges(self) -> list[tuple[int, int | None]]:
        """For each free size, a number that it is never below, and one that it is never above if there is one."""
        cells = self.cells()
        lows, highs = ([_least(cells, size, side) for size in self.free_sizes] for side in (1, -1))
        return [(low or 0, None if high is None else -high) for low, high in zip(lows, highs, strict=True)]

    @property
    def size_count(self) -> int | None:
        """At least the number of members; None if that may be infinite."""
        widths = [high - low + 1 for low, high in self.size_ranges if high is not None]
        return prod(widths) if len(widths) == len(self.free_sizes) else None

    def members(self) -> Iterator[Family]:
        """One for each allowed value of the sizes, from the least. A size may have several, on parts of the region."""
        for sizes in islice(_by_total(self.size_ranges), self.size_count or _MOST_SIZES_TRIED):
            region = self.region
            for size, value in zip(self.free_sizes, sizes, strict=True):
                region = region.defining(size, fmpq(value))
            yield from (replace(self, region=cell.region, domain=()) for cell in replace(self, region=region).cells())

    def member(self) -> Family:
        """The one chain that it is, once its sizes have values."""
        return self._member if self.domain else self

    @cached_property
    def _member(self) -> Family:
        first, *others = self.members()
        if others:
            regions = [each.region for each in (first, *others)]
            raise Varies("the conditions allow several parts of the region; give values with `at`", regions)
        return first

    @cached_property
    def moves(self) -> Moves:
        return Moves(self.rule, self.region)

    @cached_property
    def chain(self) -> FiniteChain:
        """That of a finite member."""
        return self.chain_on(self.moves.chain()).with_options(**self.options)

    def chain_on(self, model: StoredChain) -> FiniteChain:
        return self.finite.from_stored(model)

    def window(self, constants: Iterable[int] = ()) -> list[Label]:
        """All the states of a finite member. Of any other, those near its ends, 0, and some constants."""
        axes, far = [], [] if self.rule.axes[1:] else [side * x for x in constants for side in (1, -1)]
        for low, high in self.moves.ranges:
            near = {x + step for x in (0, low, high, *far) if x is not None for step in range(-_WINDOW, _WINDOW + 1)}
            axes.append(sorted(near, key=abs) if low is None or high is None else list(range(low, high + 1)))
        return list(filter(self.moves.has, product(*axes) if axes[1:] else axes[0]))

    def require_valid(self) -> None:
        """Raises `BrokenRule` if a member gives no chain, as far as its window shows."""
        if self.rule.is_finite:
            self.moves.chain()
        else:
            with suppress(Undecided):
                self.moves.reached(self.window(self.constants), 1)

    def _with_short_jumps(self) -> Family:
        """A line to any state that meets a condition is tried on nearby states alone, if no others can meet it."""
        if not self.free_sizes and self.rule.is_finite and self.is_small:
            return self
        return replace(self, rule=replace(self.rule, lines=tuple(map(self._with_short_jump, self.rule.lines))))

    def _with_short_jump(self, line: Line) -> Line:
        state, letters = tuple(map(name, self.rule.state)), [loop.letter for loop in line.loops]
        own = {x.parts[0]: here for x, here in zip(line.target, state, strict=True) if x.kind == "name"}
        offsets = [minus(name(letter), own[letter]) for letter in letters if letter in own]
        ranges = [within(name(letter), low, high) for letter, low, high in line.loops]
        signs = [node("or", *(node(relation, x, number(0)) for relation in "<=>")) for x in offsets]
        for jump in range(1, _LONGEST_JUMP + 1) if offsets else ():
            far = node("or", *(node(">", node("abs", offset), number(jump)) for offset in offsets))
            with suppress(Undecided):
                conditions = [*signs, far, self.rule.has(state), *ranges, line.guard]
                if not self.cells([*self.rule.state, *letters], conditions):
                    near = (
                        Loop(x.letter, minus(own[x.letter], jump), plus(own[x.letter], jump)) if x.letter in own else x
                        for x in line.loops
                    )
                    return line._replace(loops=tuple(near), guard=all_of([*ranges, line.guard]))
        return line

    def _with_default_ranges(self, sizes: Sequence[str], stated: Set[str]) -> Family:
        """A size without conditions starts where the rule gives chains. A parameter keeps their entries positive."""
        unbounded = [size for size in self.free_sizes if self._is_unbounded(size)]
        family = self.where(
            (node(">=", name(size), number(0)) for size in unbounded),
            "a size with no lower bound starts at 0; write a range below 0 as -a..b",
        )
        failure = None
        for least in _LEAST_SIZES if sizes else [0]:
            from_least = [node(">=", name(size), number(least)) for size in sizes]
            try:
                found = family.where(from_least)._keeping_positive(stated)
            except BrokenRule as error:
                failure = error
                continue
            words = [f"No condition is given for {size}, so it is taken to be {least} or more." for size in sizes]
            words += [f"{x} has no lower bound, so it is taken to be 0 or more." for x in unbounded if x in stated]
            return replace(found, notes=(*self.notes, *words))
        assert failure is not None
        raise failure

    def _is_unbounded(self, size: str) -> bool:
        return _least(self.cells(), size, 1) is None

    def _keeping_positive(self, stated: Set[str]) -> Family:
        entries: dict[RationalFunction, None] = {}
        for member in islice(self.members(), 3) if not self.parameters <= stated else ():
            with suppress(Undecided, Varies):
                states = member.window() if member.is_small else member.moves.near_the_corners()
                moves = (move for state in states for move in member.moves.out_of(state))
                entries |= {value: None for _, value in moves if isinstance(value, RationalFunction)}
        family = replace(self, region=self.region.keeping_positive(entries)) if entries else self
        if not family.region.may_allow():
            raise InvalidInput("no values of the symbols make every non-zero entry positive; check the signs")
        for member in islice(family.members(), 2) if self.free_sizes or not self.rule.is_finite else ():
            with suppress(Undecided, Varies):
                if member.is_small:
                    member.require_valid()
        return family

    def __str__(self) -> str:
        return describe(self.sizes)


def meeting(cell: Cell, condition: Node, bound: Mapping[str, Scalar] = {}) -> list[Cell]:
    """The parts of a cell on which a condition is met. It is not met where it has no value."""

    def is_met(part: Cell) -> bool:
        try:
            return OnCell(part).is_true(condition, bound)
        except ZeroDivisionError:
            return False

    return [part for part, found in cell.parts(is_met) if found]


def read_conditions(given: object, symbols: Set[str], sympy_symbols: dict[str, Any]) -> list[Node]:
    """Each condition that `and` or a comma joins, and each bare name."""
    found: list[Node] = []
    for each in () if given is None else given if isinstance(given, list | tuple | Set) else [given]:
        if not isinstance(each, str) and not is_sympy(each):
            raise InvalidInput(f"{quoted(each)} is not a condition; write one like '0 < p < 1'")
        if is_sympy(each) and each == True:  # noqa: E712  SymPy has settled it from the symbol's assumptions.
            continue
        tree = (
            parse(plain_parity(each), "expression", each, symbols)
            if isinstance(each, str)
            else to_tree(each, sympy_symbols)
        )
        if isinstance(each, str) and "," in each and reads_as_shared_bounds(tree):
            raise Ambiguous(f"{quoted(each)} has two readings; give each symbol its own, like '0 < a < 1, 0 < b < 1'")
        if not (is_condition(tree) or all(part.kind == "name" for part in conjuncts(tree))):
            raise InvalidInput(f"{quoted(each)} is not a list of conditions; write it like 'p > 0, q > 0, p < q'")
        found += conjuncts(tree)
    return found


def constants_in(trees: Iterable[Node]) -> set[int]:
    numbers = (each.parts[0] for tree in trees for each in subtrees(tree) if each.kind == "number")
    return {abs(int(each.floor())) for each in numbers}


def _scalar(tree: Node, region: Region) -> Scalar:
    return Reader(region).of_tree(tree)


def _defined_by(condition: Node) -> str:
    """The letter on the left of an equation, if it stands alone there."""
    return str(condition.parts[0].parts[0]) if condition.kind == "=" and condition.parts[0].kind == "name" else ""


def _whole_value(tree: Node, region: Region) -> fmpq | None:
    is_constant = all(isinstance(region.definitions.get(letter), fmpq) for letter in names_in(tree))
    value = _scalar(tree, region) if is_constant else None
    return value if isinstance(value, fmpq) and value.denominator == 1 else None


def _with_sizes_for_questions(rule: Rule, conditions: Sequence[Node]) -> Rule:
    """A symbol that is in no line and no equation can only be meant for a state in a question, as K is in K <= N."""
    used = set().union(*map(names_in, [*rule.trees, *(each for each in conditions if each.kind == "=")]))
    beside = (names_in(each) for each in conditions if not names_in(each).isdisjoint(rule.sizes))
    return replace(rule, sizes=(*rule.sizes, *sorted(set().union(*beside) - used - {"pi"})))


def _least(cells: Sequence[Cell], size: str, side: int) -> int | None:
    found = [cell.least(whole(cell, side * cell.reduce(symbol(size)))) for cell in cells]
    return None if None in found else min((each or 0 for each in found), default=0)


def _by_total(ranges: Sequence[tuple[int, int | None]]) -> Iterator[tuple[int, ...]]:
    """Every tuple in the ranges, by increasing sum."""

    def with_excess(excess: int, ranges: Sequence[tuple[int, int | None]]) -> Iterator[tuple[int, ...]]:
        if not ranges:
            yield from () if excess else [()]
            return
        (low, high), *others = ranges
        for step in range(0 if others else excess, 1 + (excess if high is None else min(excess, high - low))):
            yield from ((low + step, *rest) for rest in with_excess(excess - step, others))

    return (sizes for excess in count() for sizes in with_excess(excess, ranges))


def sizes_text(sizes: Sequence[Mapping[str, fmpq]]) -> str:
    """Such as "N = 2 to 9, 12"."""
    letters = list(sizes[0])
    values = list(dict.fromkeys(tuple(each.values()) for each in sizes))
    if letters[1:]:
        return f"({', '.join(letters)}) = {listed(['({})'.format(', '.join(map(str, x))) for x in values], 8)}"
    runs: list[list[fmpq]] = []
    for (value,) in sorted(values):
        runs += [] if runs and runs[-1][-1] == value - 1 else [[]]
        runs[-1].append(value)
    return f"{letters[0]} = {listed(f'{run[0]} to {run[-1]}' if run[1:] else run[0] for run in runs)}"
