"""Checking a problem set before it is set: its own answers, and whether its marking can tell right from wrong."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from flint import fmpq

from exactmarkov.algebra.numbers.entries import Entry
from exactmarkov.algebra.numbers.rationals import to_decimal
from exactmarkov.algebra.numbers.reals import Real
from exactmarkov.asks.values import Array
from exactmarkov.asks.verdicts import Verdict, sentence
from exactmarkov.errors import Error, InvalidInput, LimitExceeded, Undecided, Undefined, Varies
from exactmarkov.grading.keys import Key
from exactmarkov.grading.marks import MISTAKES
from exactmarkov.grading.problem_set import ProblemSet, Source, key_to
from exactmarkov.problems.answers import answer

# These come in many versions, or rightly come close, so that a match says nothing about the question.
_LOOSE = ("other_time", "other_state", "early_rounding", "stationary_for_limiting")
_MOST_FIGURES = 12


class Finding(NamedTuple):
    """`fails`: the file's answer is wrong, or none can be right. `error`: the question cannot be marked."""

    id: str
    status: Literal["error", "fails", "undecided", "warning"]
    explanation: str
    mistake: str | None = None  # The tag of one that would be marked correct.


def lint(problem: Source) -> list[Finding]:
    """What is wrong or risky in a problem file, given as a path or as text. The findings may give the keys away."""
    problems, findings = ProblemSet(problem), []
    for name, asked in problems.asked.items():
        try:
            key = key_to(asked, problems.rules[name])
        except (InvalidInput, LimitExceeded) as error:
            findings.append(Finding(name, "error", sentence(str(error).removeprefix(f"question {name}: "))))
        else:
            findings += [*_on_the_key(name, key), *_on_the_mistakes(name, key)]
    return findings


def _on_the_key(name: str, key: Key) -> Iterator[Finding]:
    truth, stated = key.truth, key.asked.question.claim
    if isinstance(truth, Varies) or (isinstance(truth, Verdict) and truth.extent == "partly"):
        yield Finding(name, "fails", "No answer is right for every allowed value; narrow `parameters`, or give `at`.")
    elif isinstance(truth, Undecided) or (isinstance(truth, Verdict) and truth.status == "undecided"):
        yield Finding(
            name,
            "undecided",
            f"Every answer would go to review. {getattr(truth, 'explanation', None) or sentence(truth)}",
        )
    elif stated is None:
        if isinstance(truth, Undefined):
            yield Finding(name, "warning", f"The only right answer is that there is no such value: {truth}.")
    elif (checked := answer(*key.asked)).status != "holds":
        status: Any = checked.status
        yield Finding(name, status, f"The file's answer is not accepted. {checked.explanation}")
    elif not (mark := key.mark(stated)):
        yield Finding(name, "warning", f"The file's own answer would be marked {mark.outcome}. {mark.explanation}")


def _on_the_mistakes(name: str, key: Key) -> Iterator[Finding]:
    warned, least = set(_LOOSE), key.figures or _MOST_FIGURES
    for tag, value in key.mistakes if type(key) is Key else ():
        if tag in warned or not isinstance(value, Array) or not _passes(key, value, least):
            continue
        warned.add(tag)
        if _passes(key, value, None):
            reason = "gives the right value" if key.tolerance is None else "stays within the tolerance"
            advice = f"{reason}, so this question cannot catch it"
        else:
            enough = next((n for n in range(least + 1, _MOST_FIGURES + 1) if not _passes(key, value, n)), None)
            fix = f"set figures = {enough}" if enough else "change the question"
            advice = f"would be marked correct at {least} significant figures; {fix}"
        yield Finding(name, "warning", sentence(f"{MISTAKES[tag]} {advice}"), tag)


def _passes(key: Key, value: Array, figures: int | None) -> bool:
    """Whether the value is marked correct, once rounded to so many significant figures."""

    def written(entry: Entry) -> Any:
        if isinstance(entry, Real):
            return entry.to_text(figures)
        if figures is None or not isinstance(entry, fmpq):
            return entry
        return to_decimal(entry, figures)

    with suppress(Error):
        return key.accepts(key.read(value.nested(written)), key.truth)
    return False
