"""A problem whose model is a rule. A question about given sizes and states is put to an ordinary chain."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.model import Kind, Model
from exactmarkov.asks.parts import Part, by_parts, joined
from exactmarkov.asks.table import Ask
from exactmarkov.asks.values import GeneralValue, Quantity
from exactmarkov.asks.verdicts import Verdict, undecided
from exactmarkov.chains.building.matrices import assignments
from exactmarkov.chains.rules import question as posing
from exactmarkov.chains.rules.claims import ForEverySize
from exactmarkov.chains.rules.family import Family, read_conditions
from exactmarkov.chains.rules.model import ContinuousRuleChain, RuleChain, RuleModel
from exactmarkov.chains.rules.moves import BrokenRule
from exactmarkov.chains.rules.properties import iff_verdict
from exactmarkov.chains.rules.question import ABOUT_THE_RULE
from exactmarkov.chains.rules.trees import all_of
from exactmarkov.errors import Ambiguous, InvalidInput, located, quoted
from exactmarkov.io.grammar.syntax import Node
from exactmarkov.io.grammar.writing import condition_text
from exactmarkov.io.prose.statements import bare, is_name
from exactmarkov.io.spelling.brackets import masked
from exactmarkov.problems.problem import Question
from exactmarkov.problems.spec import ModelSpec

_OF_A_LETTER = r"\w+?_?[({]?[a-z](?:, *[a-z])?[)}]?"  # As h(i) and π_i are.
_OPTIONS = ("states", "parameters", "initial", "convention", "functions")
KINDS = {
    "chain": Kind(RuleChain, RuleChain.read, ("rule",), _OPTIONS),
    "ctmc": Kind(ContinuousRuleChain, ContinuousRuleChain.read, ("rule",), _OPTIONS),
}


class RuleSpec(ModelSpec):
    def __init__(self, kind: Kind, table: Mapping[str, Any]) -> None:
        super().__init__(kind, table)
        self._at: dict[str, RuleModel] = {}

    @classmethod
    def of_rules(cls, kind: Kind, rules: RuleModel, table: Mapping[str, Any] = {}) -> RuleSpec:
        spec = cls(kind, table)
        spec.rules = rules
        return spec

    @cached_property
    def rules(self) -> RuleModel:
        with located("model"):
            if "states" not in self.table:
                raise InvalidInput("a rule needs `states`, such as '0..N'")
            model = self.kind.build(**self.table)
        assert isinstance(model, RuleModel)
        return model

    @cached_property
    def model(self) -> Model:
        rules = self.rules
        with located("model"):
            return rules.settled

    @property
    def notes(self) -> tuple[str, ...]:
        return self.rules.notes if "rules" in vars(self) else ()

    def narrowed(self, where: Any, at: Any) -> ModelSpec:
        spec = self if where is None else self.of_rules(self.kind, self.rules.where(where), self.table)
        free = self.rules.family.free_sizes
        with located("at"):
            sizes = {name: value for name, value in assignments(at).items() if name in free} if at and free else {}
        return self.of_rules(self.kind, spec.rules_at(sizes), self.table) if sizes else spec

    def rules_at(self, at: Any) -> RuleModel:
        rules = self.rules
        if at is not None and repr(at) not in self._at:
            with located("at"):
                self._at[repr(at)] = type(rules)(rules.family.at(at))
        return rules if at is None else self._at[repr(at)]

    def model_at(self, at: Any) -> Model:
        return self.rules_at(at).settled

    def asked(self, ask: Ask, arguments: Mapping[str, Any], at: Any) -> tuple[Model, Mapping[str, Any]]:
        rules = self.rules_at(at)
        return rules.settled if posing.Question(rules.family, ask, arguments).is_ordinary else rules, arguments

    def run(self, ask: Ask, arguments: Mapping[str, Any], at: Any) -> list[Part]:
        try:
            return by_parts(self.rules_at(at), lambda there: there.answered(ask, arguments), is_formula=ask.is_formula)
        except BrokenRule as error:
            if ask.name not in ABOUT_THE_RULE:
                raise
            return [Part(Region(), error.verdict)]

    def judged(self, question: Question, truth: object) -> tuple[Verdict, str] | None:
        """Each side of an equation has to hold."""
        if (condition := self._iff(question)) is not None:
            rules, ask = self.rules_at(question.at), question.ask

            def verdict_on(part: Family) -> Verdict:
                found = joined(self.of_rules(self.kind, type(rules)(part)).run(ask, question.arguments, None))
                return found if isinstance(found, Verdict) else undecided(found)

            return iff_verdict(rules.family, condition, verdict_on), f"iff {condition_text(condition)}"
        if (general := self._general(question, truth)) is None:
            return None
        found = [general.judge(side, question.tolerance) for side in _sides(question, self)]
        return min(found[::-1], key=lambda pair: ("fails", "undecided", "holds").index(pair[0].status))

    def reading(self, question: Question, truth: object) -> str | None:
        if (condition := self._iff(question)) is not None:
            return f"iff {condition_text(condition)}"
        general = self._general(question, truth)
        return None if general is None else " = ".join(map(general.reading, _sides(question, self)))

    def _iff(self, question: Question) -> Node | None:
        """The condition of an `iff` answer, unless an ordinary chain is to judge it."""
        from exactmarkov.problems.claims.ranges import iff_condition, is_iff

        if question.ask.kind != "yes/no" or question.ask.name in ABOUT_THE_RULE or not is_iff(question.claim):
            return None
        family = self.rules_at(question.at).family
        if family.rule.is_finite and not family.free_sizes:
            return None
        return all_of(read_conditions(iff_condition(question.claim), family.rule.symbols, {}))

    def _general(self, question: Question, truth: object) -> GeneralValue | None:
        has_cases = isinstance(question.claim, str) and re.search(r"\belse\b|\{d?cases\}", question.claim)
        if has_cases and type(truth) is Quantity and question.ask.name != "query":
            family = self.rules_at(question.at).family
            truth = ForEverySize.of(posing.Question(family, question.ask, question.arguments))
        return truth if isinstance(truth, GeneralValue) else None


def _sides(question: Question, spec: ModelSpec) -> list[Any]:
    """The formulas of a claim about every size, without any name before them."""
    if not isinstance(question.claim, str):
        return [question.claim]
    from exactmarkov.problems.claims.judging import vetted

    text = bare(question.claim)
    cases = re.search(r"\bif\b", masked(text))  # An equals sign after this is part of a condition.
    cuts = [x.start() for x in re.finditer(r"(?<![<>!=])=(?!=)", masked(text)[: cases.start() if cases else None])]
    first, *others = (text[a + 1 : b].strip() for a, b in zip([-1, *cuts], [*cuts, None], strict=True))
    if others and is_name(first):
        named = re.sub(r"[_(\[{].*|(?<=\w)\W.*", "", first) if re.fullmatch(_OF_A_LETTER, first) else first
        try:
            vetted(question._replace(claim=f"{named} = 1/7"), spec, lambda claim: claim.rpartition("=")[2].strip())
        except Ambiguous:
            raise Ambiguous(
                f"{quoted(first)} may name something other than what was asked; give the formula alone"
            ) from None
    return others if others and is_name(first) else [first, *others]
