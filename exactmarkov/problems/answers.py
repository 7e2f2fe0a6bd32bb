"""Answering a question, and checking the answer claimed for it."""

import re
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from exactmarkov.algebra.numbers.entries import Special, rounded_text
from exactmarkov.algebra.numbers.reals import Deferred
from exactmarkov.algebra.regions.region import Exclusion, Region
from exactmarkov.asks.model import Model
from exactmarkov.asks.parts import Part, by_parts, everywhere, exclusions_of, joined
from exactmarkov.asks.showing import Shown, explanation, shown_in_notebooks
from exactmarkov.asks.table import Trait
from exactmarkov.asks.types import ShownDigits
from exactmarkov.asks.values import Array, GeneralValue, Quantity
from exactmarkov.asks.verdicts import Verdict, fails, holds, sentence, undecided
from exactmarkov.core import limits
from exactmarkov.core.notes import note
from exactmarkov.errors import InvalidInput, LimitExceeded, NoValue, Undecided, Undefined, Undetermined, Varies, located
from exactmarkov.io.files.saved import read_text
from exactmarkov.problems.problem import Problem, Question, read_sheet
from exactmarkov.problems.spec import ModelSpec
from exactmarkov.problems.variants import described, has_placeholders, posed

if TYPE_CHECKING:
    from exactmarkov.report.derivations import Derivation

NO_QUESTIONS = "there are no questions; add a [[question]], name an ask, or use `exactmarkov analyze`"


@shown_in_notebooks
class Answer(NamedTuple):
    """The true answer to a question and, if one was claimed, the verdict on that."""

    question: Question
    result: Any  # As the ask gives it; or the error that says why there is none.
    verdict: Verdict | None = None
    spec: ModelSpec | None = None  # What was asked about, for the derivation.
    read_as: str | None = None  # How a claim that was given as text was read.
    parts: tuple[Part, ...] = ()  # The result on each part of the parameters' region.

    def explain(self) -> "Derivation":
        """The `Derivation` of the true value, ending with the verdict on any claim."""
        return explanation(answer(self.spec, self.question) if self.spec and self.is_enclosed else self)

    def __repr__(self) -> str:
        return f"Answer(question={self.question!r}, result={self.result!r}, verdict={self.verdict!r})"

    @property
    def id(self) -> str:
        return self.question.id

    @property
    def value(self) -> Any:
        """The true value, as the ask returns it in Python; None if there is none."""
        if isinstance(self.result, Exception) or self.doubt:
            return None
        result, question = self.result, self.question
        if isinstance(result, Array) and not isinstance(result, GeneralValue) and self.exclusions and self.spec:
            model, given = self.spec.asked(question.ask, question.arguments, question.at)
            result = everywhere(model, lambda there: _reported(there.answered(question.ask, given)), is_formula=True)
        result = result.settled() if isinstance(result, Array) else result
        return result.to_list() if isinstance(result, Quantity) else result

    @property
    def is_enclosed(self) -> bool:
        """Whether a linear system was enclosed in place of being solved."""
        arrays = self.result if type(self.result) is tuple else [self.result]
        kinds = (map(type, each.entries) for each in arrays if isinstance(each, Array))
        return self.question.ask.has(Trait.ENCLOSED) and any(Deferred in each for each in kinds)

    @property
    def refusal(self) -> InvalidInput | LimitExceeded | None:
        return self.result if isinstance(self.result, InvalidInput | LimitExceeded) else None

    @property
    def is_claim_unread(self) -> bool:
        return str(self.refusal).removeprefix(f"question {self.id}: ").startswith("answer: ")

    @property
    def status(self) -> str | None:
        """`holds`, `fails`, `undecided` or `error`; None for a value with nothing claimed."""
        if self.refusal:
            return "error"
        if self.verdict is not None:
            return self.verdict.status
        is_open = self.doubt or (isinstance(self.result, Verdict) and self.result.status == "undecided")
        return "undecided" if is_open or isinstance(self.result, Undecided) else None

    @property
    def doubt(self) -> Undecided | None:
        """Why a value for every size has no formula."""
        return self.result.doubt if isinstance(self.result, GeneralValue) else None

    @property
    def shown_verdict(self) -> Verdict | None:
        """The verdict on the claim or, with nothing claimed, the one that answers a yes/no question."""
        return self.result if self.verdict is None and isinstance(self.result, Verdict) else self.verdict

    @property
    def explanation(self) -> str:
        if self.shown_verdict is not None:
            return self.shown_verdict.explanation
        reason = self.result if isinstance(self.result, Exception) else self.doubt
        return "" if reason is None else sentence(reason)

    @property
    def exclusions(self) -> tuple[Exclusion, ...]:
        if self.shown_verdict is not None:
            return self.shown_verdict.region.exclusions
        if isinstance(self.result, GeneralValue):
            return self.result.left_out
        is_formula = self.question.ask.is_formula and not isinstance(self.result, Exception | int)
        return exclusions_of([part.region for part in self.parts]) if is_formula else ()

    @property
    def absence(self) -> str | None:
        """The words for a value that does not exist."""
        if isinstance(self.result, Varies):
            return "depends on the parameters"
        if isinstance(self.result, Undefined):
            return str(Special.UNDETERMINED if isinstance(self.result, Undetermined) else Special.NONEXISTENT)
        return None


class Answers(list[Answer], Shown):
    """The answers to a problem file."""


def answer(spec: ModelSpec, question: Question, patience: float | None = None) -> Answer:
    """Never raises one of the package's errors: they are the answer's result, so other questions go on.

    If only decimals are at stake, a linear system that would take over `patience` seconds is enclosed, not solved.
    """
    try:
        spec = spec.narrowed(question.where, question.at)
        try:
            found = _in_decimals(spec, question, patience) or spec.run(
                question.ask, _with_digits(question), question.at
            )
        except Undefined as error:
            found = [Part(Region(), error)]
        parts = tuple(Part(region, _reported(result)) for region, result in found)
        if isinstance(result := joined(parts), InvalidInput):
            raise result
        truth = Answer(question, result, None, spec, parts=parts)
        if question.claim is None:
            _ = truth.doubt  # A formula for every size is sought only now, which may show bad input.
            return truth
        with located("answer"):
            verdict, shown = checked(question, truth)
        if verdict.status == "fails" and (renumbered := spec.numbered_from_one):
            verdict = replace(
                verdict, explanation=f"{verdict.explanation} {_on_numbering(question, renumbered, patience)}"
            )
        return truth._replace(verdict=verdict, read_as=shown if isinstance(question.claim, str) else None)
    except (Undecided, InvalidInput, LimitExceeded) as error:
        return unanswered(question, error)


def _with_digits(question: Question) -> Mapping[str, Any]:
    is_taken = question.digits and "digits" in question.ask.arguments
    return {**question.arguments, "digits": ShownDigits(question.digits or 0)} if is_taken else question.arguments


def _in_decimals(spec: ModelSpec, question: Question, patience: float | None) -> list[Part]:
    """Nothing, if the question has to take the usual way."""
    ask, claim = question.ask, question.claim
    if patience is None or not ask.has(Trait.ENCLOSED):
        return []
    if question.digits if claim is None else question.tolerance or re.search(r"\.[0-9]|[0-9][eE%]", str(claim)):
        with suppress(InvalidInput, Undefined):  # A rule may still have an answer, and an error has its region.
            model, given = spec.asked(ask, question.arguments, question.at)
            if ask.may_defer(model):
                return by_parts(model, lambda there: ask.deferring(there, patience, **given), is_formula=True)
    return []


def _on_numbering(question: Question, renumbered: ModelSpec, patience: float | None) -> str:
    remark = "The model names no states, so they are numbered from 0."
    if may_depend_on_labels(question) and answer(renumbered, question, patience).status == "holds":
        return f"{remark} Numbered from 1 the claim would hold; if that is meant, give `states`."
    return remark


def may_depend_on_labels(question: Question) -> bool:
    claim = question.claim
    is_labelled = isinstance(claim, Mapping) or (isinstance(claim, str) and bool(re.search("[=:]", claim)))
    return is_labelled or bool(question.arguments.keys() - {"n", "t"}) or question.ask.kind in ("states", "classes")


def unanswered(question: Question, error: Undecided | InvalidInput | LimitExceeded) -> Answer:
    if isinstance(error, Undecided):
        return Answer(question, error, None if question.claim is None else undecided(error))
    place = "" if str(error).startswith("model: ") or not question.id else f"question {question.id}: "
    return Answer(question, type(error)(f"{place}{error}"))


def checked(question: Question, truth: Answer) -> tuple[Verdict, str | None]:
    """The verdict on the question's claim, and how that was read."""
    from exactmarkov.problems.claims.judging import as_read, judge_on_parts, vetted  # Only a claim needs all this.

    spec = truth.spec
    assert spec is not None
    if (found := spec.judged(question, truth.result)) is not None:
        return found
    like = next((result for _, result in truth.parts if not isinstance(result, Exception)), truth.result)
    with suppress(NoValue) if truth.parts[1:] else nullcontext():
        question = vetted(question, spec, lambda claim: as_read(question._replace(claim=claim), like, spec))
    if isinstance(truth.result, Undetermined):
        return _judged_on_completions(question, truth.result, spec), as_read(question, truth.result, spec)
    parts = [Part(Region(), truth.result)] if isinstance(truth.result, Verdict) else truth.parts
    return judge_on_parts(question, parts, spec)


def _judged_on_completions(question: Question, reason: Undetermined, spec: ModelSpec) -> Verdict:
    """A claim about rows that the data leave open is settled only by a witness: some ways to fill them in."""
    from exactmarkov.problems.claims.reading import read_claim

    claim = read_claim(question, reason, spec)
    if claim.value is Special.UNDETERMINED:
        values = (answer(each, question._replace(claim=None)).result for each in spec.completions())
        if len({_essence(value) for value in values if not isinstance(value, Undecided | InvalidInput)}) > 1:
            return holds(sentence(reason))
        return undecided(f"it was the same for each way tried to fill in the missing rows, though {reason}")
    question = question._replace(claim=_without_undetermined(question.claim))
    statuses = {answer(each, question).status for each in spec.completions()}
    # If some ways remove the value, "does not exist" is a fair way to say that the data do not give it.
    if "fails" in statuses and not (claim.value is Special.NONEXISTENT and "holds" in statuses):
        return fails(f"Some way to fill in the missing rows makes it false: {reason}.", reason=str(reason))
    return undecided(f"the claim may be right, depending on the missing rows: {reason}")


def _without_undetermined(claim: Any) -> Any:
    """No one way to fill in the rows can refute an entry that is said to depend on them."""
    if isinstance(claim, Mapping):
        return {label: _without_undetermined(entry) for label, entry in claim.items()}
    if isinstance(claim, list):
        return list(map(_without_undetermined, claim))
    return re.sub(f"(?i){Special.UNDETERMINED}", "?", claim) if isinstance(claim, str) else claim


def _essence(result: Any) -> str:
    """Text that differs only between results that do."""
    if isinstance(result, Verdict):
        return result.status
    if isinstance(result, Array):
        return repr(
            [(labels, rounded_text(x, None)) for labels, x in zip(result.entry_labels(), result.entries, strict=True)]
        )
    return "no value" if isinstance(result, Undefined) else repr(result)


def _reported(result: Any) -> Any:
    """A model as its matrices, and a record as its named parts."""
    return result.reported() if isinstance(result, Model) else getattr(result, "_asdict", lambda: result)()


def answer_in(problem: Problem, question: Question, patience: float | None = None) -> Answer:
    """As `answer`. Where the problem has variants, a claim is about each of them."""
    if not problem.variants:
        return _settled(answer(problem.spec, question, patience))
    alone = problem._replace(questions=(question,))
    general = None if has_placeholders(alone) else answer(problem.spec, question)
    if general and question.claim is None and general.status is None:
        return _settled(general)
    found = []
    for values in islice(problem.variants, 1 if question.claim is None else limits.VARIANTS_CHECKED):
        try:
            variant = posed(alone, values)
        except InvalidInput as error:
            return unanswered(question, error)
        found.append(
            each := _prefaced(answer(variant.spec, variant.questions[0], patience), f"With {described(values)}:")
        )
        if question.claim is None:
            note(f"The value of {question.id or 'that'} is the one with {described(values)}.")
        if each.status not in ("holds", "undecided"):
            return _settled(each)
    if unsettled := next((each for each in found if each.status == "undecided"), None):
        return unsettled
    if general and general.status == "holds":
        return general
    if len(found) < problem.variants.count:
        return unanswered(question, Undecided(f"it holds in the first {len(found):,} variants, but there are more"))
    return _prefaced(found[0], f"It holds in each of the {len(found):,} variants.")


def _settled(found: Answer) -> Answer:
    """A question with no claim and no `digits` asks for the value itself."""
    is_asked_for = found.question.claim is None and not found.question.digits and isinstance(found.result, Array)
    return found._replace(result=found.result.settled()) if is_asked_for else found


def _prefaced(found: Answer, words: str) -> Answer:
    if found.verdict is None:
        return found
    return found._replace(verdict=replace(found.verdict, explanation=f"{words} {found.verdict.explanation}"))


def answers(*problems: Problem, patience: float | None = None) -> list[Answer]:
    """Every question's answer. If none of them can be answered, the first refusal is raised."""
    found = [answer_in(problem, question, patience) for problem in problems for question in problem.questions]
    if not found:
        raise InvalidInput(NO_QUESTIONS)
    if all(each.refusal for each in found):
        raise found[0].result
    return found


def verify(path: str | PathLike[str]) -> Answers:
    """The answers to a problem file, each with the verdict on what it claims.

    Raises on bad input, but for an `answer` that cannot be read: that question's `status` is "error".
    """
    with located(str(path)):
        found = answers(*read_sheet(read_text(Path(path)), Path(path).parent).problems, patience=0)
        for each in found:
            if each.refusal and not each.is_claim_unread:
                raise each.refusal
    return Answers(found)
