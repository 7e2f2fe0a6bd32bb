"""Marking answers: each different one once, within a time budget, and then again from earlier answers."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from flint import fmpq

from exactmarkov.asks.table import Trait
from exactmarkov.asks.types import Assignments
from exactmarkov.asks.values import Array
from exactmarkov.chains.chain import Chain
from exactmarkov.core.budget import each_within, progress
from exactmarkov.errors import located
from exactmarkov.grading import reports
from exactmarkov.grading.keys import BY_HAND, UNDECIDED, Key, is_blank
from exactmarkov.grading.marks import Mark
from exactmarkov.grading.other_variants import OtherVariants
from exactmarkov.grading.problem_set import ProblemSet, Source
from exactmarkov.grading.variant import Link, Variant
from exactmarkov.grading.variations import MOST_STEPS_BY_HAND, Asked

# Working through many answers, each within a time budget. One that is sure to be quick is spared the cost of that.

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_STATES, _MOST_BITS = 8, 1000
_SHORT_NUMBERS = re.compile(r"[-0-9.,;/%()\[\]\s]{0,500}")  # No powers, no exponents and no symbols.


def each_marked(
    seconds: float, work: Callable[[Item], Result], items: Sequence[Item], is_quick: Callable[[Item], bool]
) -> list[Result | Mark]:
    """The work on each item, or an undecided mark where it could not be finished."""

    def stopped(position: int, reason: str) -> Result | Mark:
        return UNDECIDED._replace(explanation=f"It was not marked, since {reason}.")

    def guarded(position: int) -> Result | Mark:
        try:
            return work(items[position])
        except Exception as error:  # One answer must not cost a class its marks. The message may hold true values.
            return stopped(position, f"the work on it ended in {type(error).__name__}")

    timed = [position for position, item in enumerate(items) if seconds and not is_quick(item)]
    untimed = sorted(set(range(len(items))).difference(timed))
    results, found = chain(map(guarded, untimed), each_within(seconds, guarded, timed, stopped)), {}
    with progress() as show:
        for position, result in zip(untimed + timed, results, strict=True):
            found[position] = result
            if timed or len(found) % 100 == 0:
                show(f"marked {len(found):,} of {len(items):,} different answers")
    return [found[position] for position in range(len(items))]


def is_short(*answers: Any) -> bool:
    try:
        return all(map(_SHORT_NUMBERS.fullmatch, answers))
    except TypeError:  # It is no text.
        return False


def is_small(key: Key) -> bool:
    """Whether the key is a few short rational numbers, about a small chain."""
    truth, model = key.truth, key.asked.model
    if type(key) is not Key or not isinstance(truth, Array) or model is None:
        return False
    if truth.region.free_symbols:
        return False
    is_few = len(model) <= _MOST_STATES and len(truth.entries) <= _MOST_STATES**2
    return is_few and all(type(entry) is fmpq and entry.height_bits() < _MOST_BITS for entry in truth.entries)


def is_direct(asked: Asked) -> bool:
    """Whether, for any matrix, the question takes one linear system or a few products."""
    steps = str(asked.arguments.get("n", 1))
    return asked.has(Trait.ONE_SYSTEM) or (asked.has(Trait.POWER) and steps in map(str, range(MOST_STEPS_BY_HAND + 1)))


class Given(NamedTuple):
    """An answer to a question."""

    variant: Variant
    question: str
    answer: Any

    @property
    def key(self) -> Key:
        return self.variant.key(self.question)


class Retry(NamedTuple):
    """An answer that was not accepted, with the student's answers to the sources of a link."""

    given: Given
    link: Link
    earlier: tuple[Any, ...]


def mark(
    problem: Source | ProblemSet,
    question: object,
    answer: object,
    *,
    earlier: Mapping[Any, Any] | None = None,
    student: str | int | None = None,
    at: Assignments | None = None,
    reveal: bool = False,
    seconds: float | None = 0,
) -> Mark:
    """One student's answer to one question. The mark does not give the key away, unless `reveal`.

    Args:
        problem: the path of a problem file, its text, or a `ProblemSet`, which keeps its keys between calls.
        question: the question's id; in a sheet, `problem.question`.
        answer: text as a student types it, or a number, list, array or mapping.
        earlier: the student's answers to other questions, by id, for follow-through.
        student: the id from which the student's variant is drawn.
        at: the values of the student's variant, as in "a = 0.2". They come before any that are drawn.
        seconds: a time budget; 0 for none, and None for that of the problem file.
    """
    problems = problem if isinstance(problem, ProblemSet) else ProblemSet(problem)
    name, values = problems.id(question), problems.values_in(at)
    with located("earlier"):
        others = {problems.id(each): _unwrapped(text) for each, text in (earlier or {}).items() if not is_blank(text)}
    if problems.rules[name].by_hand:
        return problems.rules[name].scored(BY_HAND)
    variant = problems.variant_for(problems.problem_of[name], None if student is None else str(student), values)
    given, budget = Given(variant, name, _unwrapped(answer)), problems.scheme.seconds if seconds is None else seconds
    (found,) = first_marks(problems, [given], budget, reveal)
    if others and found.is_rejected:
        links = (link for link in variant.links[name] if others.keys() >= set(link.sources))
        tries = [Retry(given, x, tuple(map(others.get, x.sources))) for x in links if variant.applies(name, x)]
        found = with_second(found, second_marks(tries, budget))
    return problems.rules[name].scored(found._replace(key=given.key.shown if reveal else None))


def _unwrapped(answer: object) -> object:
    return answer.matrix if isinstance(answer, Chain) else answer


def assert_correct(
    problem: Source,
    question: object,
    answer: object,
    *,
    earlier: Mapping[Any, Any] | None = None,
    student: str | int | None = None,
    at: Assignments | None = None,
    reveal: bool = False,
) -> None:
    """For a test cell of a notebook: raises `AssertionError`, with the feedback, unless `mark` accepts the answer."""
    __tracebackhide__ = True
    answer = None if answer is ... else answer
    if not (found := mark(problem, question, answer, earlier=earlier, student=student, at=at, reveal=reveal)):
        raise AssertionError("\n".join(reports.mark_lines(str(question), found)))


def first_marks(problems: ProblemSet, answers: Sequence[Given], seconds: float, reveal: bool) -> list[Mark]:
    keys = {place: place[0].key(place[1]) for place in dict.fromkeys(given[:2] for given in answers)}
    small, others = set(filter(is_small, keys.values())), OtherVariants(problems, (place[0] for place in keys))

    def is_quick(given: Given) -> bool:
        return keys[given[:2]] in small and is_short(given.answer)

    for key in {keys[given[:2]] for given in answers if seconds and not is_quick(given)}:
        key.prepare()

    def marked(given: Given) -> Mark:
        found = keys[given[:2]].mark(given.answer, reveal=reveal)
        return others.diagnosed(found, *given) if given.variant.values and found.outcome == "wrong" else found

    return each_marked(seconds, marked, answers, is_quick)


def second_marks(tries: Sequence[Retry], seconds: float) -> list[Mark | None]:
    """None means that the answer does not follow."""
    known: dict[object, list[Any]] = {}
    is_text = {type(each) for retry in tries for each in retry.earlier} <= {str}

    def follow(retry: Retry) -> Mark | None:
        (variant, question, answer), link, earlier = retry
        # A class's answers are text. One that comes alone, from `mark`, may be an array, which cannot be looked up.
        place = (variant, question, link, earlier) if is_text else id(retry)
        if place not in known:
            known[place] = variant.followed(question, link, earlier)
        if not known[place] or not variant.key(question).accepts_for_any(answer, known[place]):
            return None
        return Mark("follow_through", f"That follows from your own answer to {' and '.join(link.sources)}.")

    @cache
    def is_easy(key: Key, link: Link) -> bool:
        return is_small(key) and (link.route is not None or is_direct(key.plainest))

    def is_quick(retry: Retry) -> bool:
        given, link, earlier = retry
        return is_easy(given.key, link) and is_short(given.answer, *earlier)

    return each_marked(seconds, follow, tries, is_quick)


def with_second(first: Mark, seconds: Iterable[Mark | None]) -> Mark:
    """The mark once each way to follow was tried. One that could not be finished leaves it undecided."""
    found = max((each for each in seconds if each is not None), key=bool, default=None)
    return first if found is None else found._replace(read_as=first.read_as)
