"""One claim about a rule, with its evidence. Hints are guessed, and the first that the checker accepts is kept."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice, product
from typing import Any

from flint import fmpq

from exactmarkov.algebra.numbers.polynomials import free_name
from exactmarkov.algebra.regions.conditions import rational_part
from exactmarkov.asks.verdicts import Verdict
from exactmarkov.chains.rules import theorems
from exactmarkov.chains.rules.formulas import condition_tree
from exactmarkov.chains.rules.question import Question
from exactmarkov.chains.rules.trees import ALWAYS, State, all_of, minus, name, number, over, plus
from exactmarkov.checker.asks import ASKS
from exactmarkov.checker.families.judge import FamilyJudge
from exactmarkov.checker.refusals import MOST_WORK, Malformed, Rejected, spend, work_done
from exactmarkov.errors import Error
from exactmarkov.io.grammar.numbers import as_rounded
from exactmarkov.io.grammar.syntax import Node, names_in, node, renamed
from exactmarkov.io.prose.statements import special
from exactmarkov.problems.answers import Answer
from exactmarkov.problems.certificates.evidence import ChainClaim, Evidence, Piece
from exactmarkov.problems.certificates.families import statements
from exactmarkov.problems.certificates.families.forms import FoundForms
from exactmarkov.problems.certificates.families.statements import tree
from exactmarkov.problems.certificates.statements import Data, NoCertificate, decimal
from exactmarkov.problems.claims.ranges import is_iff
from exactmarkov.problems.claims.reading import read_claim
from exactmarkov.problems.rules import RuleSpec
from exactmarkov.problems.spec import ModelSpec

Point = dict[str, fmpq]

_MEMBERS_TRIED, _MOST_STEPS = 30, 3
_MOST_SEARCH = 10_000_000  # Of the checker's operations, over all the guesses for one claim.


def claim_about_a_rule(spec: ModelSpec, answer: Answer) -> "ChainClaim | FamilyClaim":
    """With its sizes and states given, a rule is an ordinary chain. But only a rule's answer may have cases."""
    assert isinstance(spec, RuleSpec)
    asked = answer.question
    question = Question(spec.rules_at(asked.at).family, asked.ask, asked.arguments)
    is_ordinary = question.is_ordinary and " else " not in (answer.read_as or "")
    return ChainClaim(spec, answer) if is_ordinary else FamilyClaim(spec, answer, question)


class FamilyClaim:
    def __init__(self, spec: RuleSpec, answer: Answer, question: Question) -> None:
        self._spec, self._answer, self._question = spec, answer, question
        self._refutes = answer.status == "fails"
        self._exceptions = [each.where.negated() for each in answer.exclusions]
        self.model = statements.model(question.family)

    def new_judge(self) -> FamilyJudge:
        return FamilyJudge(self.model)

    def certified(self, judge: FamilyJudge) -> Data:
        """Nothing is written that the checker has not accepted as it stands."""
        claim, problem = self._statement(), "no point with rational values was found that shows the verdict"
        for point in self._witnesses() if self._refutes else islice(self._points(), 1):
            try:
                pieces = self._refutation(claim, point, judge) if self._refutes else self._proof(claim, point)
            except Rejected as error:
                problem = self._reason(error)
            else:
                return claim | {"verdict": "fails" if self._refutes else "holds", "evidence": pieces}
        raise NoCertificate(problem)

    def _reason(self, error: Rejected) -> str:
        if self._refutes and error.rule == "divisors":
            return "a formula has no value at the witness, and the checker refutes a claim only by comparing values"
        is_plain = self._refutes or error.rule in ("every_size", "terms", "sums", "steps")
        return error.problem if is_plain else f"no proof was found that the checker can follow: {error.problem}"

    def _statement(self) -> Data:
        question, asked = self._question, self._answer.question
        if asked.ask.name not in ASKS["chain"]:
            raise NoCertificate(f"the checker has no rule for {asked.ask.name}")
        arguments: Data = {}
        for key in {**question.given, **question.states}:
            if key in ("targets", "avoid"):
                arguments[key] = [list(map(tree, state)) for state in question.states[key]]
            elif key in ("state", "start", "end"):
                arguments[key] = list(map(tree, question.one(key)))
            elif key == "n":
                arguments[key] = tree(question.steps or question.formula(question.given[key]))
            elif key == "distribution" and question.law is not None:
                arguments[key] = tree(question.law)
            else:
                raise NoCertificate(f"the checker has no rule for `{key}` at every size; give the sizes with `at`")
        return {
            "id": asked.id,
            "ask": asked.ask.name,
            "arguments": arguments,
            "letters": list(question.letters),
            "where": statements.conditions([*question.conditions, *map(condition_tree, self._exceptions)]),
            **({"tolerance": str(asked.tolerance)} if self._refutes and asked.tolerance is not None else {}),
            "answer": tree(self._claimed) if isinstance(self._claimed, Node) else self._claimed,
        }

    @cached_property
    def _claimed(self) -> Node | str | bool:
        """A decimal that holds is proved as it is written. With nothing claimed, the true value is the claim."""
        answer, question = self._answer, self._question
        given = answer.question.claim if answer.read_as is None else answer.read_as
        if question.ask.kind == "yes/no":
            return _yes_or_no(answer)
        if given is None:
            return theorems.proved(question, None).value
        if word := special(given):
            return str(word)
        if rounded := as_rounded(given):
            return decimal(rounded.value, rounded.unit) if self._refutes else number(rounded.value)
        statements.require_known([formula := question.formula(given)], {*question.symbols})
        return formula

    def _proof(self, claim: Data, point: Point) -> list[Piece]:
        hints = Hints(self._question, self._claimed, point)
        try:
            FamilyJudge(self.model, lambda *_: hints.forms).flaw(claim, hints)
        except Malformed:
            if work_done.get() <= MOST_WORK:
                raise
            raise NoCertificate(f"the search for a proof is past its limit of {_MOST_SEARCH:,} operations") from None
        pieces = iter(hints.pieces)
        FamilyJudge(self.model).flaw(claim, lambda *_: next(pieces))
        return hints.pieces

    def _refutation(self, claim: Data, point: Point, judge: FamilyJudge) -> list[Piece]:
        """The chain is built only if evidence about it is asked for, since the rule may give none."""
        pieces: list[Piece] = []
        at = {x: value for x, value in point.items() if x not in self._question.letters}
        family = self._question.family
        member = family.at(at) if at else family

        def source(rules: tuple[str, ...], *about: Any) -> Piece:
            if pieces:
                pieces.append(Evidence(member.member().chain.stored, None)(rules, *about))
            else:
                pieces.append({"rule": "counterexample", "point": _spelled(point)})
            return pieces[-1]

        judge.flaw(claim, source)
        return pieces

    def _witnesses(self) -> Iterator[Point]:
        """Those that the verdict names. A property that is true at every size refutes "no" at any."""
        assert self._answer.verdict is not None
        facts = self._answer.verdict.facts or {}
        for anywhere in islice(self._points(), 1):
            for found in [facts[key] for key in ("at", "holds_at") if key in facts] or [{}]:
                point = rational_part({x: found.get(x, value) for x, value in anywhere.items()})
                if len(point) == len(anywhere):
                    yield point

    def _points(self) -> Iterator[Point]:
        """Values that the claim is about, from the least size."""
        question = self._question
        symbols = [*self.model["sizes"], *question.letters, *self.model["parameters"]]
        for member in islice(question.family.members(), _MEMBERS_TRIED):
            for case in question.cases(member, set()):
                if (found := case.member.region.find(*self._exceptions)) is not None:
                    values = {**found, **case.point}
                    point = rational_part({x: values.get(x, fmpq(1, 2)) for x in symbols})
                    if len(point) == len(symbols):
                        yield point


def _yes_or_no(answer: Answer) -> bool:
    claim, truth = answer.question.claim, answer.result
    assert isinstance(truth, Verdict)
    if claim is not None:
        assert answer.spec is not None
        if is_iff(claim) or (read := read_claim(answer.question, truth, answer.spec)).kind != "yes/no":
            raise NoCertificate("at every size, the checker has rules only for the answers yes and no")
        return bool(read.value)
    if truth.extent not in ("everywhere", "nowhere"):
        raise NoCertificate("it is not true at every size, nor shown to be false at every size; claim yes or no")
    return truth.extent == "everywhere"


def _spelled(point: Point) -> dict[str, str]:
    return {x: str(value) for x, value in point.items()}


class Hints:
    """Called as the checker's source of evidence, and keeps what it hands over. A method gives a rule's guesses."""

    def __init__(self, question: Question, claimed: Node | str | bool, point: Point) -> None:
        self._question, self._claimed = question, claimed
        letters: list[str] = []
        for _ in question.rule.axes:
            letters.append(free_name({*question.symbols, *letters}, "x", "y", "z"))
        self._state = tuple(map(name, letters))
        self._opening: Piece = {"rule": "every_size", "point": _spelled(point), "state": letters}
        self._opening |= {"forms": [], "antidifferences": []}
        self.forms = FoundForms(self._opening["forms"], self._opening["antidifferences"])
        self.pieces: list[Piece] = []

    def __call__(self, rules: tuple[str, ...], check: Callable[..., object] | None = None) -> Piece:
        if check is None:
            spend(MOST_WORK - _MOST_SEARCH)
        piece = self._opening if check is None else self._first_accepted(rules[0], check)
        self.pieces.append(piece)
        return piece

    def _first_accepted(self, rule: str, check: Callable[..., object]) -> Piece:
        """If there is none, the reason is that of the first guess, which is the likeliest."""
        refusals, count = [], len(self._opening["forms"])
        for guess in getattr(self, rule)():
            try:
                check(*guess.values())
                return {"rule": rule, **guess}
            except Rejected as error:
                refusals.append(error)
                self.forms.keep_only(count)
        raise refusals[0] if refusals else Rejected(rule, "no formula for every state was found to prove it from")

    def law(self) -> Iterator[Piece]:
        is_inverted = self._question.ask.name == "return_time"
        for formula in self._claim_at_any("state"):
            yield {"value": tree(over(1, formula) if is_inverted else formula)}
        yield from ({"value": tree(formula)} for formula in self._derived("stationary_distribution", "state"))

    def first_step(self) -> Iterator[Piece]:
        question = self._question
        for formula in self._claim_at_any("start"):
            for domain in dict.fromkeys([self._at_any(all_of(question.family.on_states), "start"), ALWAYS]):
                yield {"value": tree(formula), "domain": tree(domain)}
        stops = {key: question.given.get(key) for key in ("targets", "avoid") if key in question.given}
        for formula in self._derived(question.ask.name, "start", **stops):
            yield {"value": tree(formula), "domain": tree(ALWAYS)}

    def descent(self) -> Iterator[Piece]:
        return self._ranks([*self._question.states.get("targets", ()), *self._corners])

    def common_state(self) -> Iterator[Piece]:
        return ({"state": list(map(tree, x)), **rank} for x in self._corners for rank in self._ranks([x]))

    def absorbing_state(self) -> Iterator[Piece]:
        corners = [list(map(tree, corner)) for corner in self._corners]
        return ({"state": one, "other": other} for one, other in (corners, corners[::-1]))

    @property
    def _corners(self) -> list[State]:
        return list(zip(*self._question.rule.axes, strict=True))

    def _ranks(self, landmarks: Iterable[State]) -> Iterator[Piece]:
        total = plus(*self._state)
        distances = (plus(*(node("abs", minus(a, b)) for a, b in zip(self._state, x, strict=True))) for x in landmarks)
        ranks = [total, node("negative", total), *distances]
        return ({"rank": tree(rank), "steps": str(k)} for k, rank in product(range(1, _MOST_STEPS + 1), ranks))

    def _claim_at_any(self, key: str) -> list[Node]:
        """The claim as a formula in the state, if it is one."""
        if not isinstance(self._claimed, Node) or key not in self._question.states:
            return []
        letters = set().union(*map(names_in, self._question.one(key))) & {*self._question.letters}
        is_general = all(x.kind == "name" for x in self._question.one(key)) and len(letters) == len(self._state)
        return [self._at_any(self._claimed, key)] if is_general else []

    def _at_any(self, formula: Node, key: str) -> Node:
        return renamed(formula, {a.parts[0]: b for a, b in zip(self._question.one(key), self._state, strict=True)})

    def _derived(self, ask: str, key: str, **given: object) -> Iterator[Node]:
        """The solvers' own formula for every state."""
        family = self._question.family
        state = ", ".join(x.parts[0] for x in self._state)
        with suppress(Error):
            general = Question(family.unnarrowed(), family.finite.asks()[ask], {**given, key: f"({state})"})
            if names_in(formula := theorems.proved(general, None).value) <= general.symbols:
                yield formula
