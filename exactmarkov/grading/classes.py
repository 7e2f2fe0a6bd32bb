"""Marking a whole class."""

import re
from collections.abc import Iterable
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from exactmarkov.asks.values import Matrix
from exactmarkov.core.notes import noting
from exactmarkov.errors import listed, located
from exactmarkov.grading import scheme
from exactmarkov.grading.columns import Wanted
from exactmarkov.grading.gradebook import Gradebook, Student
from exactmarkov.grading.marking import Given, first_marks, may_follow, second_marks
from exactmarkov.grading.marks import Mark, is_abridged
from exactmarkov.grading.overrides import Override, Overrides, read_overrides, usual_path
from exactmarkov.grading.problem_set import ProblemSet, Source
from exactmarkov.grading.responses import Attempt, Cell, Entrant, read_responses
from exactmarkov.io.files.saved import legacy_encoding
from exactmarkov.problems.answers import answer

# The question, the cell to mark, the text in the file, and any override.
_Answer: TypeAlias = tuple[str, Cell, str, Override | None]
# With the student's matrix, that is all that a mark depends on, so that equal ones are marked once.
_Job: TypeAlias = tuple[_Answer, Cell | None]

_DAYS = re.compile("4[3-9][0-9]{3}")  # The years 2017 to 2036, in a cell that is formatted as a number.


def grade(
    problem: Source,
    responses: str | PathLike[str],
    *,
    overrides: str | PathLike[str] | None = None,
    attempts: str | None = None,
    seconds: float | str | None = None,
    reveal: bool = False,
    encoding: str | None = None,
) -> Gradebook:
    """Every student in a CSV or xlsx file, marked. Nothing is written.

    Args:
        problem: the path of a problem file, or its text.
        responses: a plain table, or a quiz export from Moodle or Canvas.
        overrides: marks given by hand; by default NAME.overrides.toml beside the responses, if there is one.
        attempts: which of a student's attempts counts: `best`, `last` or `first`.
        seconds: the time budget for each answer, or 0 for none.
        reveal: whether the marks hold the true values.
        encoding: that of the responses, if they are not in UTF-8; by default cp1252, with a note.
    """
    problems, path = ProblemSet(problem), Path(responses)
    choice = problems.scheme.attempts if attempts is None else scheme.attempts(attempts)
    with located("seconds"):
        budget = problems.scheme.seconds if seconds is None else scheme.seconds(seconds)
    prompts = {name: rules.prompt for name, rules in problems.rules.items()}
    with located(str(path)), legacy_encoding(encoding), noting() as guesses:
        entrants, notes = read_responses(path, Wanted(prompts, problems.scheme.columns))
    notes += guesses
    by_hand_path, by_hand = usual_path(path) if overrides is None else Path(overrides), Overrides()
    if overrides is not None or by_hand_path.exists():
        by_hand = read_overrides(by_hand_path, problems, entrants)
        notes.append(f"Overrides were read from {by_hand_path}.")

    papers = [[_jobs(problems, each, attempt, by_hand) for attempt in each.attempts] for each in entrants]
    marks = _marks(problems, [job for paper in papers for jobs in paper for job in jobs], budget, reveal)
    students = [
        _student(entrant, [dict(zip(prompts, map(marks.__getitem__, jobs), strict=True)) for jobs in paper], choice)
        for entrant, paper in zip(entrants, papers, strict=True)
    ]
    if several := sum(len(each.attempts) > 1 for each in entrants):
        notes.append(f"Of several attempts the {choice} counts; that concerns {several} of the students.")
    if unused := sorted(each.number for each in by_hand.unused):
        notes.append(f"No answer is the one named in override {listed(unused)}, so that was not applied.")
    stated = (each for each in problems.asked.values() if each.question.claim is not None)
    if wrong := [each.question.id for each in stated if answer(*each).status == "fails"]:
        notes.append(f"The problem file's own answer to {listed(wrong)} is wrong; the true value was used. Run lint.")
    return Gradebook(problems.problem.title, students, prompts, notes, [*problems.files, path, by_hand_path])


def _jobs(problems: ProblemSet, entrant: Entrant, attempt: Attempt, by_hand: Overrides) -> list[_Job]:
    jobs: dict[str, _Job] = {}
    meant = {}
    for name, cell in zip(problems.rules, attempt.cells, strict=True):
        override = by_hand.find(name, entrant.label, cell.text)
        meant[name] = (
            _in_rows(cell, problems, name) if override is None or override.read_as is None else Cell(override.read_as)
        )
        jobs[name] = (name, meant[name], cell.text, override), meant.get(problems.follows.get(name, ""))
    return list(jobs.values())


def _in_rows(cell: Cell, problems: ProblemSet, question: str) -> Cell:
    """A quiz lists its boxes as they stand on the page, so those of a matrix come row by row."""
    truth = problems.key(question).truth if cell.boxes else None
    if not isinstance(truth, Matrix) or len(cell.boxes) != len(truth.entries):
        return cell
    width = truth.shape[1]
    return Cell("; ".join(", ".join(cell.boxes[k : k + width]) for k in range(0, len(cell.boxes), width)))


def _marks(problems: ProblemSet, jobs: Iterable[_Job], seconds: float, reveal: bool) -> dict[_Job, Mark]:
    jobs = dict.fromkeys(jobs)
    cells = dict.fromkeys(answer[:2] for answer, _ in jobs)
    given = [Given(question, cell.text) for question, cell in cells if not cell.doubt]
    given = list(dict.fromkeys(given + [Given(question, cell.typed) for question, cell in cells if cell.typed]))
    first = dict(zip(given, first_marks(problems, given, seconds, reveal), strict=True))
    readings: dict[object, Given] = {}

    @cache
    def to_follow(question: str, cell: Cell, is_matrix: bool) -> Given | None:
        """The first answer that was read the same way, if this one can take part in follow-through."""
        each = Given(question, cell.text)
        if cell.doubt or not (_may_differ if is_matrix else may_follow)(first[each]):
            return None
        shown = first[each].read_as
        return each if shown is None or is_abridged(shown) else readings.setdefault((question, shown), each)

    again = {}
    for job in jobs:
        (question, cell, _, _), matrix = job
        later = matrix and to_follow(question, cell, False)
        if later and (earlier := to_follow(problems.follows[question], matrix, True)):
            again[job] = later, earlier.answer
    tries = list(dict.fromkeys(again.values()))
    second = dict(zip(tries, second_marks(problems, tries, seconds), strict=True))

    @cache
    def finished(answer: _Answer, followed: Mark | None) -> Mark:
        question, cell, text, override = answer
        mark = Mark("ambiguous", cell.doubt) if cell.doubt else first[Given(question, cell.text)]
        mark = mark if followed is None else followed._replace(read_as=mark.read_as)
        if may_follow(mark) and (doubt := _doubt(cell, bool(cell.typed and first[Given(question, cell.typed)]))):
            mark = Mark("ambiguous", doubt)
        rules, key = problems.rules[question], problems.key(question).shown if reveal else None
        mark = rules.scored(mark._replace(answer=text, key=key))
        return mark if override is None else override.applied(mark, rules)

    return {job: finished(job[0], second[again[job]] if job in again else None) for job in jobs}


def _doubt(cell: Cell, is_right_as_typed: bool) -> str:
    """Why an answer that is not accepted may be a spreadsheet's doing."""
    if is_right_as_typed:
        return "A spreadsheet may have added or dropped zeros at its end, and the mark depends on them."
    return "It may be a spreadsheet's number for a date, into which it turns 1/3." if _DAYS.fullmatch(cell.text) else ""


def _may_differ(matrix: Mark) -> bool:
    """Whether the matrix was read, and is wrong or rounded."""
    if matrix.read_as is None or matrix.outcome == "undecided":
        return False
    return matrix.outcome != "correct" or "." in matrix.read_as or "%" in matrix.read_as


def _student(entrant: Entrant, marked: list[dict[str, Mark]], choice: str) -> Student:
    """The attempt that counts. One that was not finished counts only if none was."""
    attempts = [Student(entrant.name, entrant.key, entrant.label, answers) for answers in marked]
    finished = [i for i, attempt in enumerate(entrant.attempts) if attempt.is_finished]
    if finished and len(attempts) == 1:
        return attempts[0]
    eligible = finished or range(len(attempts))
    best = max(eligible, key=lambda i: (attempts[i].points, i))
    chosen = {"first": eligible[0], "last": eligible[-1], "best": best}[choice]
    notes = [f"Attempt {chosen + 1} of {len(attempts)} counts."] if len(attempts) > 1 else []
    return attempts[chosen]._replace(
        note=" ".join(notes + (["The attempt was not submitted."] if not finished else []))
    )
