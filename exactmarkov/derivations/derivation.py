"""From an answer to its derivation: choosing the writer, and saying plainly when there are no steps to show."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from exactmarkov.api.chain import Chain
from exactmarkov.api.continuous import ContinuousChain
from exactmarkov.asks import asks_of
from exactmarkov.chains import drafts
from exactmarkov.chains.model import Model
from exactmarkov.derivations import balance, writers
from exactmarkov.derivations.work import Work, Writer
from exactmarkov.display import html, latex, markdown, plain
from exactmarkov.display.blocks import Block, Section, mapped
from exactmarkov.display.maths import in_decimals
from exactmarkov.display.results import outcome_blocks
from exactmarkov.display.text import heading
from exactmarkov.errors import Error, Undefined, Undetermined, Varies
from exactmarkov.problems.answers import Answer, answer
from exactmarkov.problems.built import subject_for
from exactmarkov.problems.problem import read_question
from exactmarkov.problems.subject import CountsSubject, Subject
from exactmarkov.showing import Shown
from exactmarkov.verdict import Verdict

MOST_STATES = 12


@dataclass(frozen=True, repr=False)
class Derivation(Shown):
    """The steps to an answer. It prints as text, and is typeset in Jupyter.

    `is_worked` is false if the steps are only a summary, or a sentence saying that there are none.
    """

    title: str
    steps: tuple[Block, ...]
    conclusion: tuple[Block, ...]
    is_worked: bool

    @property
    def blocks(self) -> list[Block]:
        return [Section(self.title, (*self.steps, "The answer:", *self.conclusion))]

    def to_text(self) -> str:
        return plain.render(self.blocks)

    def to_markdown(self) -> str:
        return markdown.render(self.blocks)

    def to_latex(self, *, document: bool = False) -> str:
        """A fragment that needs amsmath, or a whole document."""
        return latex.document(self.blocks) if document else latex.render(self.blocks)

    def to_html(self) -> str:
        """A fragment, with MathML."""
        return html.render(self.blocks)

    def __repr__(self) -> str:
        return self.to_text()


def explain(model: Any, ask: str, /, **given: Any) -> Derivation:
    """The derivation of an ask, or of a query, about any model. `given` has its arguments, and may have `at`.

    >>> print(explain(Chain("[1/2 1/2; 0 1]"), "hitting_time", targets=[1], start=0))
    hitting_time targets=[1] start=0
    ...
        k(0) = 1 + (1/2)·k(0) + (1/2)·k(1)
    ...
    """
    subject = subject_for(model)
    found = answer(subject, read_question("", {**given, "ask": ask}, subject))
    if found.refusal:
        raise found.refusal
    return derive(found)


def derive(found: Answer) -> Derivation:
    """Never raises one of the package's errors, so asking for the steps cannot cost the answer."""
    steps: list[Block] = []
    is_worked = False
    try:
        is_worked = _write(found, steps)
    except Error as error:
        steps[1:] = [f"The steps are not shown, because {error}."]
    return Derivation(heading(found.question), tuple(steps), tuple(outcome_blocks(found)), is_worked)


def _write(found: Answer, steps: list[Block]) -> bool:
    """Add the steps, and say whether they are worked in full."""
    name, result = found.question.ask.name, found.result
    is_absent = isinstance(result, Undefined) and not isinstance(result, Varies | Undetermined)
    if isinstance(result, Exception) and not (is_absent and name in writers.EXPLAIN_ABSENCE):
        steps.append("No value was found, so there are no steps to show.")
        return False
    if found.parts[1:] and not isinstance(result, Verdict):
        steps.append("The value is found on several parts of the parameters' region. For the steps, give `at`.")
        return False
    work, writer = _work(found)
    if work is None or writer is None:
        steps.append(f"No derivation is written for {name}{' on this kind of model' * (name in writers.OF_CHAINS)}.")
        return False
    blocks, model = writer(work), work.model
    steps.append(next(blocks))
    if len(model) > MOST_STATES:
        transitions = sum(len(row or ()) for row in model.rows)
        steps.append(
            f"This is a summary: the model has {len(model):,} states and {transitions:,} transitions, and the steps "
            f"are written out for up to {MOST_STATES} states."
        )
        return False
    if model.region.without(model.vanishing, "").exclusions:
        steps.append("The steps are for the parameter values at which no entry that is written as a formula is 0.")
    steps += [mapped(block, in_decimals) for block in blocks] if _is_decimal(work) else blocks
    return True


def _work(found: Answer) -> tuple[Work | None, Writer | None]:
    subject, (_, ask, given, *_), at = found.subject, found.question, found.question.at
    is_as_typed = type(subject) is Subject and subject.table.keys() & {"matrix", "convention", "rounded"} == {
        "matrix",
        "convention",
    }
    if subject and is_as_typed and writers.OF_CHAINS.get(ask.name) is balance.sums:
        return Work(None, _as_given(subject.table, at), ask.name, given, found.result), balance.sums
    if subject is None or not isinstance(subject.chain, Chain | ContinuousChain):
        return None, None
    counts = None
    if hasattr(subject, "hmm") and asks_of(type(subject.hmm)).get(ask.name) == ask:
        if (writer := writers.of_hidden_models().get(ask.name)) is None:
            return None, None
        hmm = subject.hmm if at is None else subject.hmm.substitute(at)
        return Work(hmm, hmm._hidden.chain, ask.name, given, found.result), writer
    if isinstance(subject, CountsSubject):
        counts, given = subject.counts, {**subject._given(*["pseudocounts"] * (ask.name == "estimate")), **given}
    chain = subject.chain_at(at)
    work = Work(chain, chain._model, ask.name, given, found.result, counts)
    return work, (writers.OF_RATES if work.is_continuous else writers.OF_CHAINS).get(ask.name)


def _as_given(table: Mapping[str, Any], at: Any) -> Model:
    """The matrix of a problem, which need not be a valid chain."""
    model = drafts.from_matrix(table["matrix"], table.get("states"), table.get("parameters")).reading(
        table["convention"]
    )
    return model if at is None else drafts.substituted(model, at)


def _is_decimal(work: Work) -> bool:
    """Whether the model looks written in decimals: tenths occur, and nothing like a third does."""
    hidden = getattr(work.chain, "_hidden", None)
    entries = [x for row in work.model.rows for x in (row or {}).values()] + (
        hidden.emissions.scalars() if hidden else []
    )
    if work.counts or not all(isinstance(x, fmpq) and 10**6 % x.denominator == 0 for x in entries):
        return False
    return any(isinstance(x, fmpq) and x.denominator % 5 == 0 for x in entries)
