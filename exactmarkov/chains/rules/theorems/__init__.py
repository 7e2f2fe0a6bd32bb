"""For each ask, the way to a proof for every size: what is put into which equations."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from exactmarkov.asks.table import asks_of
from exactmarkov.chains.rules.proofs import reach, structure, textbook, values
from exactmarkov.chains.rules.proofs.prover import Gap, Prover
from exactmarkov.chains.rules.proofs.textbook import in_letters
from exactmarkov.chains.rules.question import ABOUT_THE_RULE, Question
from exactmarkov.chains.rules.theorems.attempts import Attempt, Proved, either_of, on_every_letter, prover_for
from exactmarkov.chains.rules.theorems.equilibrium import in_equilibrium
from exactmarkov.chains.rules.theorems.hitting import hitting
from exactmarkov.chains.rules.theorems.queries import of_a_query
from exactmarkov.chains.rules.theorems.steps import after_steps
from exactmarkov.chains.rules.trees import any_of, name, number
from exactmarkov.io.grammar.syntax import Node, node

_PERIODS = number(1), number(2)


def proved(question: Question, claim: Node | None) -> Proved:
    """The true value. A claim is put into the equations if it can be; else a formula is derived, and compared."""
    gaps: list[Gap] = []
    for attempt in _attempts(question, claim):
        prover = prover_for(question, for_a_formula=question.ask.name != "period")
        try:
            value, asked = attempt(prover), on_every_letter(question, prover)
            if claim is None:
                return Proved(textbook.simplified(asked, value, states=[]), prover)
            asked.require_defined(claim, states=[])
            asked.identities(claim, value, states=[])
            return Proved(claim, prover)
        except Gap as gap:
            gaps.append(gap)
    raise gaps[0] if gaps else Gap(f"no method proves {question.ask.name} for every size")


def property_proved(question: Question, *, is_true: bool) -> Prover:
    """That a yes/no question has this answer at every size."""
    prover, ask = prover_for(question, for_a_formula=False), question.ask.name
    theorems = structure.ON_FINITE_RANGES if question.rule.is_finite else structure.ON_ANY_RANGE
    if ask == "is_reversible":
        by_the_graph = [theorems[ask][0 if is_true else 1]] if ask in theorems else []
        either_of(*by_the_graph, partial(_by_the_law, question, is_true))(prover)
    elif ask in theorems:
        theorems[ask][0 if is_true else 1](prover)
    elif is_true and question.law is not None:
        law = in_letters(question.law, tuple(map(name, question.rule.state)))
        prover.require(lambda there: there.value(law(prover.state)) is not None, "")
        if ask == "has_detailed_balance":
            values.require_detailed_balance(prover, law)
        else:
            values.require_balance(prover, law)
        either_of(structure.one_recurrent_class, partial(values.require_not_negative, law=law))(prover)
        values.require_total(prover, law)
    elif not is_true or ask not in ABOUT_THE_RULE:
        raise Gap(f"no method proves that {ask} is {str(is_true).lower()} for every size")
    return prover


def _attempts(question: Question, claim: Node | None) -> Iterator[Attempt]:
    match question.ask.name:
        case "stationary_distribution" | "return_time":
            yield from in_equilibrium(question, claim)
        case "hitting_probability" | "hitting_time":
            yield from hitting(question, claim, partial(proved, claim=None))
        case "transition_probability" if question.steps is not None:
            yield from after_steps(question, claim, question.steps)
        case "query" if question.query:
            yield from of_a_query(question, question.query, claim, partial(proved, claim=None))
        case "period":
            yield from (partial(_period, each) for each in ([claim] if claim else _PERIODS))


def _period(period: Node, prover: Prover) -> Node:
    """It may be 1 for some sizes and 2 for the others."""
    reach.require_irreducible(prover)
    cases = [node("=", period, each) for each in _PERIODS]
    prover.require(lambda there: there.is_true(any_of(cases)), "only the periods 1 and 2 are proved", states=[])
    for case, theorem in zip(cases, (structure.aperiodic, structure.period_two), strict=True):
        if prover.is_possible(case):
            theorem(prover.over([], [case]))
    return period


def _by_the_law(question: Question, is_reversible: bool, prover: Prover) -> None:
    """Whether the stationary law, if there is just one and it can be derived, is in detailed balance."""
    found = proved(Question(question.family, asks_of(question.family.finite)["stationary_distribution"], {}), None)
    if found.prover.exclusions:
        raise Gap("the stationary law has exceptions")
    prover.adopt(found.prover)
    law = in_letters(found.value, tuple(map(name, question.rule.state)))
    (values.require_detailed_balance if is_reversible else values.require_imbalance)(prover, law)
