"""The verdict on a yes/no question about every size."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from flint import fmpq

from exactmarkov.algebra.cells.cell import Cell
from exactmarkov.algebra.regions.conditions import Point, describe
from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.parts import joined
from exactmarkov.asks.verdicts import Verdict, fails, holds, undecided
from exactmarkov.chains.infinite.walks import POSITIVE
from exactmarkov.chains.rules import theorems
from exactmarkov.chains.rules.family import Family
from exactmarkov.chains.rules.moves import BrokenRule
from exactmarkov.chains.rules.outcomes import (
    Proof,
    as_proof,
    broken_equation,
    scope_of,
    shown_point,
    unproved,
    value_on,
)
from exactmarkov.chains.rules.proofs.prover import Prover
from exactmarkov.chains.rules.proofs.textbook import in_letters
from exactmarkov.chains.rules.question import ABOUT_THE_RULE, Case, Question
from exactmarkov.chains.rules.rule import CONSTANTS
from exactmarkov.chains.rules.sweep import Sweep
from exactmarkov.chains.rules.trees import all_of, conjuncts, either, name
from exactmarkov.errors import Undecided, Varies, unknown
from exactmarkov.io.grammar.syntax import Node, names_in, node
from exactmarkov.io.grammar.writing import condition_text


def property_verdict(question: Question) -> Verdict:
    """The verdict on a yes/no question. It fails "nowhere" only if it is false at every size."""
    sweep = Sweep(question.family, question.constants)
    true: list[Point] = []
    false: list[Verdict] = []

    def look(members: Iterable[Family]) -> None:
        for member in members:
            verdicts = list(_verdicts(question, member, sweep))
            if not verdicts or not question.has_every_case(member):
                sweep.doubt()
            for verdict in verdicts:
                point = {**(verdict.facts or {}).get("at", {}), **member.sizes}
                if verdict.status == "undecided" or verdict.extent == "unknown":
                    sweep.doubt()
                if verdict.status == "fails":
                    words = f"At {member}: {verdict.explanation}" if question.family.free_sizes else verdict.explanation
                    false.append(
                        replace(
                            verdict, explanation=words, facts={**(verdict.facts or {}), "at": point}, region=Region()
                        )
                    )
                if verdict.extent in ("everywhere", "partly"):
                    true.append({**(verdict.facts or {}).get("holds_at", {}), **member.sizes})
            if true and false:
                return

    look(sweep.first())
    gap: Undecided = Undecided()
    for is_true in () if true and false else [True] if true else [False] if false else [True, False]:
        try:
            prover = theorems.property_proved(question, is_true=is_true)
        except Undecided as error:
            gap = error if not gap.args else gap
            continue
        if is_true:
            return as_proof(f"It is proved {scope_of(question)}.", prover)
        explanation = " ".join(
            [*(each.explanation for each in false[:1]), f"It is false {scope_of(question)}.", prover.steps[-1].text]
        )
        return Proof("fails", explanation, "nowhere", facts=false[0].facts if false else {}, steps=prover.steps)
    if not (true and false):
        look(sweep.others(getattr(gap, "cell", None)))
    if true and false:
        facts = {**(false[0].facts or {}), "holds_at": true[0]}
        words = "" if "nothing breaks" in false[0].explanation else f" At {describe(true[0])} nothing breaks."
        return replace(false[0], explanation=false[0].explanation + words, extent="partly", facts=facts)
    if false:
        return replace(false[0], extent="nowhere" if sweep.is_complete else "unknown")
    if sweep.is_complete:
        return Verdict(
            "holds", f"It is true in every case that is allowed: it was checked {sweep.report()}.", "everywhere"
        )
    return unproved(sweep, gap) if true else undecided(gap)


def iff_verdict(family: Family, condition: Node, verdict_on: Callable[[Family], Verdict]) -> Verdict:
    """On the claim that a property is true just where a condition is met."""
    for letter in sorted(names_in(condition) - family.rule.symbols - CONSTANTS):
        raise unknown("symbol", letter, sorted(family.rule.symbols))
    for cell in family.cells():
        if any(found is None for _, found in cell.parts(lambda part: value_on(part, either(1, condition), {}))):
            return undecided("the condition has no value at some allowed points; multiply it out")
    doubts, clauses = [], conjuncts(condition)
    for side in (clauses, *([*clauses[:k], node("not", each)] for k, each in enumerate(clauses))):
        if not family.cells(conditions=side):
            continue
        verdict, is_met = verdict_on(part := family.where(side)), side is clauses
        if is_met and verdict.status == "fails":
            return replace(verdict, explanation=f"It can be false where the condition is met. {verdict.explanation}")
        if not is_met and verdict.extent in ("everywhere", "partly") and (member := next(part.members(), None)):
            point = {**(member.region.find() or {}), **member.sizes, **(verdict.facts or {}).get("holds_at", {})}
            at = shown_point(point, family)
            return fails(f"At {describe(at)} it is true, but the condition is not met.", at=at)
        if verdict.extent != ("everywhere" if is_met else "nowhere"):
            doubts.append(f"it is not settled where {condition_text(all_of(side))}. {verdict.explanation.rstrip('.')}")
    return undecided(doubts[0]) if doubts else holds("It is true just where the condition is met.")


@dataclass(frozen=True)
class PositiveRecurrence:
    """The proof that a chain is irreducible and has a stationary law, with no exceptions."""

    prover: Prover

    @classmethod
    def of(cls, family: Family) -> PositiveRecurrence | None:
        asks = family.finite.asks()
        try:
            prover = theorems.property_proved(Question(family, asks["is_irreducible"], {}), is_true=True)
            prover.adopt(theorems.proved(Question(family, asks["stationary_distribution"], {}), None).prover)
        except Undecided:
            return None
        return None if prover.exclusions else cls(prover)

    def is_always(self, name: str) -> bool:
        return name == POSITIVE

    def is_among(self, *names: str) -> Verdict:
        proof = as_proof("The chain is positive recurrent: it is irreducible, and has a stationary law.", self.prover)
        if POSITIVE in names:
            return proof
        return replace(proof, status="fails", extent="nowhere", facts={"class": POSITIVE})


def _verdicts(question: Question, member: Family, sweep: Sweep) -> Iterator[Verdict]:
    ask = question.ask.name
    try:
        if ask in ABOUT_THE_RULE and not member.rule.is_finite:
            member.require_valid()
        elif question.law is None:
            yield from (_as_verdict(joined(question.truth(case))) for case in question.cases(member, sweep.constants))
        elif member.rule.is_finite:
            yield from _of_a_law(question, question.law, member)
        else:
            law = in_letters(question.law, tuple(map(name, member.rule.state)))
            if (broken := broken_equation(member, law, sweep, is_detailed=ask == "has_detailed_balance")) is not None:
                yield broken
    except BrokenRule as error:
        if ask not in ABOUT_THE_RULE:
            raise
        yield error.verdict
    except (Undecided, Varies) as error:
        yield undecided(error)


def _as_verdict(result: object) -> Verdict:
    return result if isinstance(result, Verdict) else undecided(result)


def _of_a_law(question: Question, law: Node, member: Family) -> Iterator[Verdict]:
    """A `distribution` that is a formula in the state, on each part of the region on which it has one form."""
    places = [
        dict(zip(member.rule.state, map(fmpq, x if isinstance(x, tuple) else [x]), strict=True))
        for x in member.window()
    ]
    for cell, found in Cell(member.region).parts(lambda part: [value_on(part, law, place) for place in places]):
        if None in found:
            point = shown_point(cell.region.find() or {}, member)
            yield fails(f"The formula has no value at {describe({**point, **places[found.index(None)]})}.", at=point)
        else:
            yield _as_verdict(joined(question.truth(Case(member.on(cell.region), {}), distribution=found)))
