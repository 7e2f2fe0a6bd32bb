"""`RuleChain`: a chain given by a rule, of any size or on an infinite range."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar, Self

from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.model import Model
from exactmarkov.asks.parts import Part, everywhere
from exactmarkov.asks.table import Ask, Trait, ask, asks_of, find_ask, number_ask
from exactmarkov.asks.types import Assignments, Conditions, Formula, LawLike, NumberLike, StateLike, StatesLike, Whole
from exactmarkov.asks.values import Array, Quantity
from exactmarkov.asks.verdicts import Verdict
from exactmarkov.chains.chain import Chain
from exactmarkov.chains.continuous import ContinuousChain
from exactmarkov.chains.finite import FiniteChain
from exactmarkov.chains.infinite.birth_death import Classes, RecurrenceAsks
from exactmarkov.chains.infinite.walks import Walk
from exactmarkov.chains.rules.claims import ForEverySize
from exactmarkov.chains.rules.claims import Formula as GeneralFormula
from exactmarkov.chains.rules.endless import Endless
from exactmarkov.chains.rules.family import Family, read_conditions
from exactmarkov.chains.rules.proofs import structure
from exactmarkov.chains.rules.proofs.prover import Prover
from exactmarkov.chains.rules.properties import PositiveRecurrence, property_verdict
from exactmarkov.chains.rules.query import as_given
from exactmarkov.chains.rules.question import Case, Question
from exactmarkov.chains.rules.trees import name, same
from exactmarkov.errors import InvalidInput, Undecided, Varies, listed, located
from exactmarkov.io.grammar.syntax import node

_DERIVED = ("stationary_distribution", "return_time", "query")  # On an infinite range, a theorem may give these.


class RuleModel(RecurrenceAsks):
    """What rules in discrete and in continuous time share. A state may be a formula, or a letter for every state."""

    finite: ClassVar[type[FiniteChain]]

    def __init__(self, family: Family) -> None:
        self.family = family

    @classmethod
    def read(cls, states: object, rule: object, parameters: object = None, **options: Any) -> Self:
        return cls(Family.read(states, rule, parameters, cls.finite, options))

    @classmethod
    def asks(cls) -> Mapping[str, Ask]:
        return asks_of(cls) | asks_of(cls.finite)

    @property
    def overview(self) -> tuple[str, ...]:  # type: ignore[override]
        if not self.family.rule.is_finite:
            return "is_irreducible", "classification", "stationary_distribution"
        periods = () if self.finite.is_continuous else ("is_aperiodic",)
        return "is_irreducible", *periods, "is_absorbing", "is_reversible", "stationary_distribution"

    @property
    def region(self) -> Region:
        return self.family.region

    @property
    def parameters(self) -> tuple[str, ...]:
        """The conditions on the sizes and the parameters, whether stated or assumed."""
        return self.family.descriptions

    @property
    def notes(self) -> tuple[str, ...]:
        return self.family.notes

    def on(self, region: Region) -> Self:
        return type(self)(self.family.on(region))

    def where(self, conditions: Conditions) -> Self:
        """The same rule for the sizes and parameters, and the letters of later questions, that meet the conditions.

        >>> ring = Chain.from_rule("0..N-1", "W(i, (i + 1) mod N) = 1; W(i, (i - 1) mod N) = 1", "N >= 3")
        >>> ring.where("N mod 2 = 1").is_regular().status
        'holds'
        """
        with located("where"):
            return type(self)(self.family.where(read_conditions(conditions, self.family.rule.symbols, {})))

    def check(self, question: str, answer: NumberLike, /, **given: object) -> Verdict:
        """The verdict on a formula for a value, for every size and state at once.

        >>> ruin = Chain.from_rule("0..N", "P(i, j) = 1/2 if 0 < i < N and abs(j - i) = 1; P(i, i) = rest", "N >= 2")
        >>> ruin.check("hitting_time", "i*(N - i)", targets=[0, "N"], start="i")
        holds: The formula is proved for every size and state.
        >>> ruin.check("hitting_time", "i*(N - 1)", targets=[0, "N"], start="i")
        fails: At N = 2, i = 2 the value is 0, but the claim gives 2.
        """
        found, arguments = find_ask(self.asks(), question, given)
        if found.kind != "numbers":
            raise InvalidInput(f"{found.name} has no formula to check; ask it by its name")
        return ForEverySize.of(self._plainest(Question(self.family, found, arguments))).judge(answer, None)[0]

    def answered(self, ask: Ask, given: Mapping[str, Any]) -> Any:
        if ask.name in asks_of(RecurrenceAsks):
            return ask.function(self)
        if "initial" in ask.arguments and given.get("initial") is None and not self.family.rule.is_finite:
            given = {**given, "initial": self.family.options.get("initial")}
        question = Question(self.family, ask, given)
        if question.is_ordinary:
            return ask.function(self.family.member().chain, **given)
        if question.query and not (self.family.free_sizes or question.state_letters or question.narrowed):
            with suppress(Undecided):
                return question.query_value(Case(self.family.member(), {}))
        question = self._plainest(question)
        ask = question.ask
        if not question.is_general:
            case = Case(self.family.member(), {})
            with suppress(*[Undecided] if ask.name in _DERIVED else []):
                return Endless(case.member).answer(ask.name, **question.arguments(case))
            return _in_one_part(GeneralFormula(question).truth(case))
        if ask.name == "stationary_distribution" and not self.family.rule.is_finite:
            with suppress(Undecided, Varies):
                _ = self._walk.normaliser  # There may be no law at all.
        if ask.kind not in ("yes/no", "numbers"):
            raise Undecided(f"{ask.name} is answered for one finite chain at a time; give the sizes with `at`")
        return property_verdict(question) if ask.kind == "yes/no" else ForEverySize.of(question)

    @cached_property
    def settled(self) -> Model:
        # An ordinary chain, if it is one.
        return self if self.family.free_sizes or not self.family.rule.is_finite else self.family.member().chain

    def __repr__(self) -> str:
        details = [repr(self.family.rule.states), repr([line.text for line in self.family.rule.lines])]
        return (
            f"{type(self).__name__}({', '.join(details)}{f', [{listed(self.parameters)}]' if self.parameters else ''})"
        )

    def _at(self, at: Assignments) -> Any:
        return type(self)(self.family.at(at)).settled

    @property
    def _walk(self) -> Walk:
        if self.family.rule.is_finite:
            raise InvalidInput("recurrence is classified on an infinite range; ask recurrent_states")
        if self.family.free_sizes:
            raise Undecided("recurrence is classified for one size at a time; give the sizes with `at`")
        return Endless(self.family.member()).walk

    @property
    def _classes(self) -> Classes:
        """By the theory of birth–death chains or, for any other rule, by a stationary law."""
        try:
            return self._walk
        except Undecided:
            if (found := PositiveRecurrence.of(self.family)) is None:
                raise
        return found

    def _plainest(self, question: Question) -> Question:
        """The same question as one that has a theorem: a query as an ask, or absorption as hitting."""
        family, asks = self.family, self.asks()
        if question.ask.name == "absorption_time" and family.rule.is_finite:
            with suppress(Undecided):
                prover = Prover(family)
                prover.require_valid(for_a_formula=False)
                ends, state = structure.absorbing_ends(prover), tuple(map(name, family.rule.state))
                transient = family.where(node("not", same(state, end)) for end in ends)
                return Question(transient, asks["hitting_time"], {"targets": [*map(as_given, ends)]})
        return question.as_plain_ask(asks)

    def _asked(self, name: str, **given: object) -> Any:
        return self.answered(self.asks()[name], given)

    @number_ask(Trait.STATIONARY | Trait.ONE_SYSTEM)
    def stationary_distribution(self, state: StateLike | Formula | None = None) -> Quantity:
        """The stationary law, as a formula in the state and the sizes.

        >>> Chain.from_rule("0..N", "P(i, i+1) = 1 - i/N; P(i, i-1) = i/N").stationary_distribution()
        binomial(N, i)/2**N
        """
        return _as_quantity(self._asked("stationary_distribution", state=state))

    @number_ask(Trait.MEAN_TIME | Trait.ONE_SYSTEM)
    def return_time(self, state: StateLike | Formula | None = None) -> Quantity:
        """The mean time to return to a state.

        >>> Chain.from_rule("0..N", "P(i, i+1) = 1 - i/N; P(i, i-1) = i/N").return_time(0)
        2**N
        """
        return _as_quantity(self._asked("return_time", state=state))

    @number_ask(Trait.PROBABILITY | Trait.ONE_SYSTEM)
    def hitting_probability(
        self, targets: StatesLike, start: StateLike | Formula | None = None, avoid: StatesLike | None = None
    ) -> Quantity:
        """The probability of reaching a target before any state in `avoid`.

        >>> Chain.from_rule("-inf..inf", "P(i, i+1) = 2/3; P(i, i-1) = 1/3").hitting_probability([0], start=3)
        Fraction(1, 8)
        """
        return _as_quantity(self._asked("hitting_probability", targets=targets, start=start, avoid=avoid))

    @number_ask(Trait.MEAN_TIME | Trait.ONE_SYSTEM)
    def hitting_time(self, targets: StatesLike, start: StateLike | Formula | None = None) -> Quantity:
        """The mean time to reach a target.

        >>> Chain.from_rule("0..N", "P(i, min(i+1, N)) = 1/2; P(i, max(i-1, 0)) = 1/2").hitting_time(["N"], start=0)
        N*(N + 1)
        """
        return _as_quantity(self._asked("hitting_time", targets=targets, start=start))

    @ask("yes/no")
    def is_stationary(self, distribution: NumberLike) -> Verdict:
        """Whether this formula in the state is a stationary distribution, at every size.

        >>> Chain.from_rule("0..N", "P(i, i+1) = 1 - i/N; P(i, i-1) = i/N").is_stationary("binomial(N, i)/2^N").status
        'holds'
        """
        return self._verdict("is_stationary", distribution=distribution)

    @ask("yes/no")
    def has_detailed_balance(self, distribution: NumberLike) -> Verdict:
        """Whether this formula in the state is a distribution in detailed balance, at every size.

        >>> Chain.from_rule("1..N", "P(i, j) = 1/N").has_detailed_balance("1/N").status
        'holds'
        """
        return self._verdict("has_detailed_balance", distribution=distribution)

    @ask("yes/no")
    def is_reversible(self) -> Verdict:
        """Whether the chain is reversible at every size.

        >>> Chain.from_rule("1..N", "P(i, j) = 1/N").is_reversible().status
        'holds'
        """
        return self._verdict("is_reversible")

    @ask("yes/no")
    def is_irreducible(self) -> Verdict:
        """Whether every state can reach every other, at every size.

        >>> Chain.from_rule("1..N", "P(i, j) = 1/N").is_irreducible().status
        'holds'
        """
        return self._verdict("is_irreducible")

    def ask(self, question: str, /, **given: object) -> Any:
        found, arguments = find_ask(self.asks(), question, given)
        result = everywhere(self, lambda there: there.answered(found, arguments), is_formula=found.is_formula)
        return result.to_list() if isinstance(result, Quantity) else result

    def _verdict(self, name: str, **given: object) -> Verdict:
        verdict: Verdict = self._asked(name, **given)
        return verdict


def _in_one_part(parts: Sequence[Part]) -> Any:
    if parts[1:]:
        raise Varies("the value has a formula for each part of the region", [part.region for part in parts])
    return parts[0].result


def _as_quantity(result: Any) -> Quantity:
    quantity: Quantity = result
    return quantity


class RuleChain(RuleModel):
    """A chain in discrete time that `Chain.from_rule` gives, while a size has no value or the range is infinite.

    `ask` takes any ask of a `Chain`, and `substitute` gives an ordinary chain once the sizes have values.
    """

    finite = Chain

    @number_ask(Trait.POWER | Trait.PROBABILITY)
    def transition_probability(self, n: Whole | Formula, start: StateLike, end: StateLike) -> Quantity:
        """The probability of being in `end`, n steps after `start`.

        >>> Chain.from_rule("0..inf", "P(i, i+k) = 1/3 for k in 1..3").transition_probability(4, start=0, end=8)
        Fraction(19, 81)
        """
        return _as_quantity(self._asked("transition_probability", n=n, start=start, end=end))

    @number_ask(Trait.POWER | Trait.LAW)
    def distribution(self, n: Whole, initial: LawLike | None = None, state: StateLike | None = None) -> Array:
        """The law after n steps. On an infinite range it lists the states that can be reached by then.

        >>> Chain.from_rule("0..inf", "P(i, i+1) = 1/2; P(i, 0) = 1/2").distribution(2, initial=0)
        Vector(0: 1/2, 1: 1/4, 2: 1/4)
        """
        return _as_quantity(self._asked("distribution", n=n, initial=initial, state=state))

    @number_ask()
    def period(self, state: StateLike | None = None) -> Quantity:
        """The period, if it is the same at every size.

        >>> Chain.from_rule("0..N", "P(i, i+1) = 1 - i/N; P(i, i-1) = i/N").period()
        2
        """
        return _as_quantity(self._asked("period", state=state))

    @ask("yes/no")
    def is_stochastic(self) -> Verdict:
        """Whether the rule gives a chain at every size.

        >>> Chain.from_rule("0..N", "P(i, i+1) = 1 - i/N; P(i, i-1) = i/N").is_stochastic().status
        'holds'
        """
        return self._verdict("is_stochastic")

    @ask("yes/no")
    def is_aperiodic(self) -> Verdict:
        """Whether every recurrent class has period 1, at every size.

        >>> Chain.from_rule("1..N", "P(i, j) = 1/N").is_aperiodic().status
        'holds'
        """
        return self._verdict("is_aperiodic")

    @ask("yes/no")
    def is_regular(self) -> Verdict:
        """Whether the chain is irreducible and aperiodic, at every size.

        >>> Chain.from_rule("1..N", "P(i, j) = 1/N").is_regular().status
        'holds'
        """
        return self._verdict("is_regular")


class ContinuousRuleChain(RuleModel):
    """The same in continuous time, from `ContinuousChain.from_rule`."""

    finite = ContinuousChain
