"""A question about a rule, whose states may be formulas. A new letter in one stands for every state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from flint import fmpq

from exactmarkov.algebra.cells.cell import Cell
from exactmarkov.algebra.regions.conditions import describe
from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.parts import Part, by_parts
from exactmarkov.asks.table import Ask, Trait
from exactmarkov.asks.values import Quantity, Vector
from exactmarkov.chains.rules import endless
from exactmarkov.chains.rules.endless import Endless
from exactmarkov.chains.rules.family import Family, constants_in, meeting
from exactmarkov.chains.rules.query import OF_ALL_STATES, Query
from exactmarkov.chains.rules.rule import CONSTANTS
from exactmarkov.chains.rules.trees import OnCell, State, all_of, name, number, same
from exactmarkov.core.states import Label
from exactmarkov.errors import InvalidInput, Undecided, located, quoted, unknown
from exactmarkov.io.grammar.evaluation import whole
from exactmarkov.io.grammar.reader import is_sympy, to_tree
from exactmarkov.io.grammar.syntax import Node, names_in, node, parse, renamed

ABOUT_THE_RULE = ("is_stochastic", "is_generator", "preserves_counts")
_ONE_STATE, _SETS = ("start", "end", "state", "initial"), ("targets", "avoid")
_MOST_LETTER_LENGTH = 2
_STEPS_TRIED = range(1, 7)
_MOST_CASES, _NEAR = 200, 3  # Of a member, when each case is a question of its own. Else some are tried.
_MOST_COVERED = 9
_OF_EACH_STATE = Trait.ONE_SYSTEM


class Case(NamedTuple):
    """A member, on the part of its region where the question applies, with a value for each letter."""

    member: Family
    letters: dict[str, fmpq]

    @property
    def point(self) -> dict[str, fmpq]:
        return {**self.member.sizes, **self.letters}


class Question:
    def __init__(self, family: Family, ask: Ask, given: Mapping[str, Any], *, is_implied: bool = False) -> None:
        self.family, self.ask, self.rule = family, ask, family.rule
        self.given = {key: value for key, value in given.items() if value is not None}
        self.is_concrete = not family.free_sizes and self.rule.is_finite
        self.sympy_symbols = dict(family.region.sympy_symbols)
        self.states: dict[str, list[State]] = {}
        self.narrowed: set[str] = set().union(*map(names_in, family.on_states))  # What `where` is about.
        self.query: Query | None = None
        self.initial: object = None  # That of a query, unless it starts as P_a does.
        for key in (key for key in (*_ONE_STATE, *_SETS) if key in self.given):
            # A chain reads more forms, such as a law.
            with located(key), suppress(*[InvalidInput] if self.is_concrete or key == "initial" else []):
                self.states[key] = self._read_states(self.given[key])
        if ask.name == "query":
            with suppress(*[InvalidInput] if self.is_concrete else []):
                self._read_query()
        # The argument that it has a value for each state of. Left out, it is the rule's own letter.
        self.subject = next((x for x in ("start", "state") if x in ask.arguments and ask.has(_OF_EACH_STATE)), None)
        is_wanted = is_implied or not self.is_concrete or not self.narrowed.isdisjoint(self.rule.state)
        self.is_implied = bool(self.subject and self.subject not in self.given and is_wanted)
        if self.subject and self.is_implied:
            self.states[self.subject] = [tuple(map(name, self.rule.state))]
        self.steps = self._read_steps()
        self.law = self._read_law()
        self.counts: list[str] = []  # The parameters that are taken to be whole numbers, for the sake of a formula.
        if self.law is not None and not self.is_concrete:
            self._count_with(self.law)
        self._require_cases()
        self._vectors: dict[object, list[Part]] = {}

    @cached_property
    def letters(self) -> tuple[str, ...]:
        return tuple(sorted(set().union(*map(names_in, [*self._coordinates, *self.times])) - self.rule.symbols))

    @property
    def times(self) -> list[Node]:
        """None, if a chain of the given size is to find a closed form in them."""
        if self.query and (self.state_letters or self.narrowed or not self.is_concrete):
            return self.query.times
        return [self.steps] if self.steps else []

    @property
    def state_letters(self) -> set[str]:
        return set().union(*map(names_in, self._coordinates)) - self.rule.symbols

    @property
    def symbols(self) -> frozenset[str]:
        new = self.query.names - CONSTANTS - OF_ALL_STATES - {"X"} if self.query else ()
        time = names_in(self._tree(self.given["t"], self.rule.symbols)) if "t" in self.given else ()
        return self.rule.symbols.union(self.letters, new, time)

    @property
    def is_general(self) -> bool:
        """Whether it is about many sizes or states at once, or has no answer but by a proof."""
        is_unanswered = not self.rule.is_finite and self.ask.name not in (*endless.ASKS, "query")
        return bool(self.family.free_sizes or self.letters or self.law or is_unanswered)

    @property
    def is_ordinary(self) -> bool:
        """Whether one finite chain answers it, knowing nothing of the rule or of `where`."""
        return self.is_concrete and not self.is_general

    @property
    def conditions(self) -> list[Node]:
        """On its letters: that they give states, and what `where` says."""
        found = [self.rule.has(state) for state in self.named_states if self.has_letters(*state)]
        steps = [node(">=", self.steps, number(1))] if self.steps and self.has_letters(self.steps) else []
        for time in filter(self.has_letters, self.times) if self.query else ():
            letters = sorted(names_in(time).intersection(self.letters) - self.state_letters)
            steps += [node(">=", time, number(0)), *(node(">=", name(each), number(1)) for each in letters)]
        return [*found, *steps, *self.family.on_states]

    @property
    def named_states(self) -> list[State]:
        return [state for states in self.states.values() for state in states]

    @property
    def constants(self) -> set[int]:
        others = [self.law, *(self.query.parts if self.query else ())]
        return self.family.constants | constants_in([*self._coordinates, *filter(None, others)])

    def has_every_case(self, member: Family) -> bool:
        """Whether `cases` lists all those of a member."""
        are_states = all(name(letter) in self._coordinates for letter in self.letters)
        return not self.letters or (self.rule.is_finite and are_states and not self._is_thinned(member))

    def require_quick(self, member: Family) -> None:
        """The work on a cover time may double with each state, so an endless list of sizes is cut short."""
        is_cover = self.query and "cover" in self.query.names and self.rule.is_finite
        if is_cover and self.family.size_count is None and member.moves.count > _MOST_COVERED:
            raise Undecided("a cover time is found for one size at a time")

    def as_plain_ask(self, asks: Mapping[str, Ask]) -> Question:
        """The same question, as the ask that a query amounts to, if there is one."""

        def may_start_in(state: State) -> bool:
            return bool(self.family.cells(self.letters, [*self.conditions, same(self.one("start"), state)]))

        found = self.query and self.initial is None and "initial" not in self.given and self.query.as_ask(may_start_in)
        return Question(self.family, asks[found[0]], found[1]) if found else self

    def for_formula(self, formula: Node) -> Question:
        question = copy(self)
        question._count_with(formula)
        return question if question.family is not self.family else self

    def _count_with(self, formula: Node) -> None:
        family = self.family.for_formula(formula)
        self.counts = [each for each in family.rule.sizes if each not in self.rule.sizes]
        self.family, self.rule, self._vectors = family, family.rule, {}

    def has_letters(self, *trees: Node) -> bool:
        return any(not names_in(tree).isdisjoint(self.letters) for tree in trees)

    def one(self, key: str) -> State:
        if len(self.states.get(key, ())) != 1:
            raise Undecided(f"for every size, `{key}` has to be one state or one letter; or give the sizes with `at`")
        return self.states[key][0]

    def cases(self, member: Family, constants: set[int]) -> Iterator[Case]:
        """On an infinite range, those near the `constants`."""
        window = member.window(constants) if self.letters else []
        axes = list(map(dict.fromkeys, zip(*window, strict=True))) if self.rule.axes[1:] else [dict.fromkeys(window)]
        if self._is_thinned(member):
            axes = [_near(axis, {*constants, min(axis), max(axis)}) for axis in axes]
        condition = all_of(self.conditions)
        for values in product(*(self._values_of(letter, axes) for letter in self.letters)):
            letters = dict(zip(self.letters, map(fmpq, values), strict=True))
            for cell in meeting(Cell(member.region), condition, letters):
                yield Case(member.on(cell.region), letters)

    def truth(self, case: Case, **more: Any) -> list[Part]:
        """The ask's own result in one case, on each part of the region."""
        member, given = case.member, self.arguments(case) | more
        with located(f"at {describe(case.point)}") if case.point else nullcontext():
            if self.query:
                return by_parts(
                    Endless(member), lambda x: self.query_value(case._replace(member=x.family)), is_formula=True
                )
            if not self.rule.is_finite:
                return by_parts(
                    Endless(member), lambda x: x.answer(self.ask.name, **given), is_formula=self.ask.is_formula
                )
            if self.subject not in self.states or not self.has_letters(*self.states[self.subject][0]):
                return self.ask.parts(member.chain, **given)
            label = given.pop(self.subject)
            if (key := (member, repr(given))) not in self._vectors:
                self._vectors = {key: self.ask.parts(member.chain, **given)}
            return [Part(region, _at_state(result, label)) for region, result in self._vectors[key]]

    def query_value(self, case: Case) -> Quantity:
        """As an ordinary chain answers it. Of an infinite range, that is the part that the query looks at."""
        assert self.query is not None
        text, given = self.query.text, self.arguments(case)

        def value(chain: Any) -> Quantity:
            known = replace(chain.region, definitions={**chain.region.definitions, **case.letters})
            found: Quantity = self.ask.function(chain.with_chain(replace(chain.stored, region=known)), text, initial)
            return replace(found, region=replace(found.region, definitions=chain.region.definitions))

        initial = given.get("initial")
        if self.rule.is_finite:
            return value(case.member.chain)
        if not OF_ALL_STATES.isdisjoint(self.query.names):
            raise Undecided("that is about all the states, and there are infinitely many")
        if str(self.initial) == "stationary":
            raise Undecided("from the stationary law, the query depends on infinitely many states")
        if "start" not in given or (initial is not None and len(self.states.get("initial", ())) != 1):
            raise InvalidInput("on an infinite range a query starts in one state, as in P(X2 = 1 | X0 = 0)")
        start, named = given["start"] if initial is None else initial, given.get("named", [])
        initial = None if self.query.is_started else start
        return Endless(case.member).as_far_as_needed(value, start, [given["start"], *named], max(self.constants))

    def arguments(self, case: Case) -> dict[str, Any]:
        """With a label for each state."""
        member, there, given = case.member, OnCell(Cell(case.member.region)), dict(self.given)

        def label(state: State) -> Label:
            found = tuple(whole(x, "a state") for x in there.values(state, case.letters))
            if not member.moves.has(found := found if found[1:] else found[0]):  # type: ignore[assignment]
                raise InvalidInput(f"{f'at {member}, ' if member.sizes else ''}{found} is not a state")
            return found

        try:
            for key, states in self.states.items():
                with located("the query" if self.query and key != "initial" else key):
                    labels = list(dict.fromkeys(map(label, states)))
                given[key] = labels if key in (*_SETS, "named") or states[1:] else labels[0]
            if self.steps:
                given["n"] = whole(there.value(self.steps, case.letters), "n")
        except ZeroDivisionError:
            raise InvalidInput(f"at {describe(case.point)}, a state or `n` has no value") from None
        return given

    def formula(self, given: object, *, in_the_state: bool = False) -> Node:
        """A formula in the question's symbols. Where no letter for the state was asked for, any one will do."""
        symbols = self.symbols.union(self.rule.state if in_the_state else ())
        tree = self._tree(given, symbols)
        new, own = sorted(names_in(tree) - symbols - CONSTANTS), self.rule.state
        if (in_the_state or self.is_implied) and len(new) == len(own) == 1 and own[0] not in names_in(tree):
            return renamed(tree, {new[0]: name(own[0])}) if len(new[0]) == 1 else self._refuse(new[0], symbols)
        return self._refuse(new[0], symbols) if new else tree

    @staticmethod
    def _refuse(letter: str, symbols: frozenset[str]) -> Node:
        raise unknown("symbol", letter, sorted(symbols))

    @property
    def _coordinates(self) -> list[Node]:
        return [coordinate for state in self.named_states for coordinate in state]

    def _tree(self, given: object, symbols: frozenset[str]) -> Node:
        if isinstance(given, Node):
            return given
        if is_sympy(given):
            return to_tree(given, self.sympy_symbols)
        if isinstance(given, bool | list | tuple | Mapping):
            raise InvalidInput(f"{quoted(given)} is not one formula")
        return parse(str(given), symbols=symbols)

    def _read_states(self, given: object) -> list[State]:
        width = len(self.rule.axes)
        if isinstance(given, str) and width == 1 and given.split()[1:] and all(map(str.isalnum, given.split())):
            given = given.split()  # "0 N" is no product.
        if isinstance(given, list | tuple | set | frozenset | range) and not isinstance(given, Node):
            if (
                width > 1
                and len(given) == width
                and not any(isinstance(x, list | tuple) or "," in str(x) for x in given)
            ):
                return [tuple(self._coordinate(self._tree(x, self.rule.symbols)) for x in given)]
            return [state for each in given for state in self._read_states(each)]
        tree = self._tree(given, self.rule.symbols)
        is_a_list = tree.kind == "and" and (width == 1 or any(part.kind == "and" for part in tree.parts))
        return [tuple(map(self._coordinate, self.rule.coordinates(x))) for x in (tree.parts if is_a_list else [tree])]

    def _coordinate(self, tree: Node) -> Node:
        if tree.kind in ("span", "label", "and"):
            raise InvalidInput("name each state by a number or a formula")
        for letter in sorted(names_in(tree) - {*self.rule.sizes}):
            if len(letter) > _MOST_LETTER_LENGTH or letter in self.rule.symbols | CONSTANTS:
                raise InvalidInput(f"{quoted(letter)} is not a state, a size, or a new letter")
        return tree

    def _read_query(self) -> None:
        query = Query(self.given.get("text"), self.rule, self.family.options.get("functions") or ())
        states = {"named": query.states, "start": [query.start] if isinstance(query.start, tuple) else []}
        checked = {key: [tuple(map(self._coordinate, x)) for x in each] for key, each in states.items() if each}
        initial = self.given.get("initial", self.family.options.get("initial"))
        if query.start is None and initial is not None:
            with suppress(InvalidInput):
                checked |= {} if (starts := self._read_states(initial))[1:] else {"start": starts}
        self.initial = query.start if isinstance(query.start, str) else None if query.is_started else initial
        self.query, self.states = query, self.states | checked

    def _read_law(self) -> Node | None:
        """A `distribution` that is given as a formula in the state."""
        if (given := self.given.get("distribution")) is None:
            return None
        with located("distribution"), suppress(*[InvalidInput] if self.is_concrete else []):
            law = self.formula(given, in_the_state=True)
            if law.kind != "and" and not (
                self.is_concrete and names_in(law).isdisjoint(self.rule.state) and " " in str(given)
            ):
                return law
            raise InvalidInput("give one formula in the state")
        return None

    def _read_steps(self) -> Node | None:
        """Unless a chain of the given size is to find a closed form in it."""
        if "n" not in self.given:
            return None
        with located("n"):
            tree = self._tree(self.given["n"], self.rule.symbols)
        is_ours = self.state_letters or self.narrowed or names_in(tree) & {*self.rule.sizes}
        return tree if is_ours or not self.is_concrete else None

    def _require_cases(self) -> None:
        """Of no case at all, any claim would be true."""
        known = self.rule.symbols.union(self.letters)
        for letter in sorted(self.narrowed - known - CONSTANTS):
            with located("where"):
                if letter in self.symbols:
                    raise InvalidInput(f"{letter} is no size, parameter, state or time; put its value in the query")
                raise unknown("symbol", letter, sorted(known))
        with suppress(Undecided):
            if self.letters and not self.family.cells(self.letters, self.conditions):
                raise InvalidInput(
                    "no values of the letters meet the conditions; states lie in the range, and times start at 1"
                )

    def _is_thinned(self, member: Family) -> bool:
        if not self.rule.is_finite or self.subject or self.family.size_count is not None:
            return False
        width: int = max(high - low + 1 for low, high in member.moves.ranges)
        return width > 4 * _NEAR and width ** len(self.letters) > _MOST_CASES

    def _values_of(self, letter: str, axes: Sequence[Mapping[int, None]]) -> Sequence[int]:
        for state in self.named_states:
            if name(letter) in state:
                return list(axes[state.index(name(letter))])
        if not any(letter in names_in(each) for each in self._coordinates):
            return _STEPS_TRIED
        reach = max(abs(x) for axis in axes for x in axis) + max(constants_in(self._coordinates), default=0)
        return sorted(range(-reach, reach + 1), key=abs)


def _near(values: Iterable[int], marks: set[int]) -> dict[int, None]:
    return {value: None for value in values if any(abs(value - mark) <= _NEAR for mark in marks)}


def _at_state(result: object, label: Label) -> object:
    if not isinstance(result, Vector):
        return result
    region: Region = result.region
    return Quantity((), (result.entries[result.axes[0].position(label)],), region)
