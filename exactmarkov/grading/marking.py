"""Marking answers: each different one once, within a time budget, and then again from the student's own matrix."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from flint import fmpq

from exactmarkov.asks.table import Trait
from exactmarkov.asks.values import Array
from exactmarkov.chains.chain import Chain
from exactmarkov.core.budget import each_within, progress
from exactmarkov.errors import located
from exactmarkov.grading import reports
from exactmarkov.grading.follow_through import OwnMatrix
from exactmarkov.grading.keys import UNDECIDED, Key
from exactmarkov.grading.marks import Mark
from exactmarkov.grading.problem_set import ProblemSet, Source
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
            show(f"marked {len(found):,} of {len(items):,} different answers")
    return [found[position] for position in range(len(items))]


def is_short(answer: Any) -> bool:
    return isinstance(answer, str) and _SHORT_NUMBERS.fullmatch(answer) is not None


def is_small(key: Key) -> bool:
    """Whether the key is a few short rational numbers, about a small chain."""
    truth, model = key.truth, key.asked.model
    if type(key) is not Key or not isinstance(truth, Array) or model is None or truth.region.symbols:
        return False
    is_few = len(model) <= _MOST_STATES and len(truth.entries) <= _MOST_STATES**2
    return is_few and all(type(entry) is fmpq and entry.height_bits() < _MOST_BITS for entry in truth.entries)


def is_direct(asked: Asked) -> bool:
    """Whether, for any matrix, the question takes one linear system or a few products."""
    steps = str(asked.arguments.get("n", 1))
    return asked.has(Trait.ONE_SYSTEM) or (asked.has(Trait.POWER) and steps in map(str, range(MOST_STEPS_BY_HAND + 1)))


class Given(NamedTuple):
    """An answer to a question."""

    question: str
    answer: Any


def mark(
    problem: Source,
    question: object,
    answer: object,
    *,
    earlier: Mapping[Any, Any] | None = None,
    reveal: bool = False,
    seconds: float | None = 0,
) -> Mark:
    """One student's answer to one question. The mark does not give the key away, unless `reveal`.

    Args:
        problem: the path of a problem file, or its text.
        question: the question's id.
        answer: text as a student types it, or a number, list, array or mapping.
        earlier: the student's answers to other questions, by id, for follow-through.
        seconds: a time budget; 0 for none, and None for that of the problem file.
    """
    problems = ProblemSet(problem)
    given = Given(problems.id(question), answer.matrix if isinstance(answer, Chain) else answer)
    with located("earlier"):
        others = {problems.id(name): each for name, each in (earlier or {}).items()}
    matrix = others.get(problems.follows.get(given.question, ""))
    budget = problems.scheme.seconds if seconds is None else seconds
    (found,) = first_marks(problems, [given], budget, reveal)
    if matrix is not None and may_follow(found):
        (second,) = second_marks(problems, [(given, matrix)], budget)
        found = found if second is None else second._replace(read_as=found.read_as)
    found = found._replace(key=problems.key(given.question).shown if reveal else None)
    return problems.rules[given.question].scored(found)


def assert_correct(
    problem: Source, question: object, answer: object, *, earlier: Mapping[Any, Any] | None = None, reveal: bool = False
) -> None:
    """For a test cell of a notebook: raises `AssertionError`, with the feedback, unless `mark` accepts the answer."""
    __tracebackhide__ = True
    found = mark(problem, question, None if answer is ... else answer, earlier=earlier, reveal=reveal)
    if not found:
        raise AssertionError("\n".join(reports.mark_lines(str(question), found)))


def first_marks(problems: ProblemSet, answers: Sequence[Given], seconds: float, reveal: bool) -> list[Mark]:
    keys = {name: problems.key(name) for name in dict.fromkeys(given.question for given in answers)}
    for key in keys.values() if seconds else ():
        key.prepare()

    def marked(given: Given) -> Mark:
        return keys[given.question].mark(given.answer, reveal=reveal)

    small = {name for name, key in keys.items() if is_small(key)}
    return each_marked(seconds, marked, answers, lambda given: given.question in small and is_short(given.answer))


def may_follow(first: Mark) -> bool:
    return first.outcome in ("wrong", "too_coarse")


def second_marks(problems: ProblemSet, answers: Sequence[tuple[Given, Any]], seconds: float) -> list[Mark | None]:
    """Each answer comes with the student's matrix. None means that its first mark stands."""
    # A class's answers are text. One that comes alone, from `mark`, may be an array, which cannot be looked up.
    remembered: Callable[[Any], Any] = cache if len(answers) > 1 else lambda function: function
    sources = {name: problems.key(problems.follows[name]) for name in {given.question for given, _ in answers}}
    own_matrix = remembered(partial(OwnMatrix, repairs={}))
    own_values = remembered(lambda name, matrix: own_matrix(sources[name], matrix).values(problems.key(name).plainest))

    def follow(item: tuple[Given, Any]) -> Mark | None:
        (question, answer), matrix = item
        if not problems.key(question).accepts_for_any(answer, own_values(question, matrix)):
            return None
        return Mark("follow_through", f"That follows from your own answer to {problems.follows[question]}.")

    small = {name for name in sources if is_small(problems.key(name)) and is_direct(problems.key(name).plainest)}

    def is_quick(item: tuple[Given, Any]) -> bool:
        (question, answer), matrix = item
        return question in small and is_short(answer) and is_short(matrix)

    return each_marked(seconds, follow, answers, is_quick)
