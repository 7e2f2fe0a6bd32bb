"""Answers as lines of text for a terminal."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from flint import fmpq

from exactmarkov.algebra.numbers.entries import Entry, Expression, rounded_text, to_text
from exactmarkov.algebra.numbers.formulas import RationalFunction
from exactmarkov.algebra.numbers.rationals import to_decimal
from exactmarkov.algebra.numbers.reals import Real
from exactmarkov.asks.values import Array
from exactmarkov.asks.verdicts import Verdict
from exactmarkov.errors import shortened
from exactmarkov.io.files.saved import Table
from exactmarkov.problems.answers import Answer
from exactmarkov.problems.problem import Question

_WIDTH = 100
USUAL_DIGITS = 6
_WIDEST_COLUMN = 60
_LONGEST_PLAIN = 999  # Of a denominator.
_LONGEST_BESIDE_DIGITS = 1_000  # Characters of an exact value that is shown though digits were asked for.


def heading(question: Question) -> str:
    """The ask with its arguments, as they would be typed on the command line."""
    arguments = dict(question.arguments) | ({} if question.at is None else {"at": question.at})
    name = arguments.pop("text", question.ask.name)
    where = [] if question.where is None else [f"where {shortened(typed(question.where), 40)}"]
    return " ".join([name, *(f"{key}={shortened(typed(value), 40)}" for key, value in arguments.items()), *where])


def value_lines(answer: Answer) -> list[str]:
    result, digits = answer.result, answer.question.digits
    if isinstance(result, Exception):
        return [answer.absence or ("refused" if answer.refusal else "undecided")]
    if isinstance(result, Verdict) and (condition := result.condition):
        return [f"iff {condition}"]
    if isinstance(result, Verdict):
        words = {"everywhere": "yes", "nowhere": "no", "partly": "only for some allowed values"}
        return ["undecided" if result.status == "undecided" else words.get(result.extent, "not for all allowed values")]
    if isinstance(result, Array) and answer.question.ask.name == "eigenvalues":  # Positions would pass for values.
        return aligned([[f"λ{k}", *with_decimal(entry, digits)] for k, entry in enumerate(result.entries, 1)])
    if isinstance(result, Array):
        return array_lines(result, digits)
    if answer.question.ask.kind == "vectors":
        return [line for vector in result for line in ["", *array_lines(vector, digits)]][1:]
    if isinstance(result, Mapping):
        parts = (
            (name, array_lines(part, digits) if isinstance(part, Array) else [typed(part)])
            for name, part in result.items()
        )
        return [line for name, lines in parts for line in [f"{name}:", *indented(lines, 2)]]
    if answer.question.ask.kind in ("path", "paths"):
        return [" ".join(map(str, path)) for path in (result if answer.question.ask.kind == "paths" else [result])]
    if answer.question.ask.kind == "classes":
        return [", ".join(map(_set, result))]
    return [_set(result) if isinstance(result, tuple) else str(result)]


def remarks(answer: Answer, *, explained: bool = True) -> list[str]:
    """The explanation, and the parameter values that the answer does not speak for."""
    by_reason: dict[str, list[str]] = {}
    for exclusion in answer.exclusions:
        by_reason.setdefault(exclusion.reason, []).append(str(exclusion))
    found = [answer.explanation] if explained else []
    if answer.read_as and _essence(answer.read_as) != _essence(answer.question.claim):
        found.append(f"The answer was read as {shortened(answer.read_as, 160)}.")
    return found + [f"Except where {' or '.join(places)}: there {reason}." for reason, places in by_reason.items()]


def remark_lines(answer: Answer, *, explained: bool = True) -> list[str]:
    return [line for remark in remarks(answer, explained=explained) for line in wrapped(remark)]


def _essence(text: str) -> str:
    """What is left of an answer without its spaces, separators, brackets and signs of multiplication."""
    return "".join(sign for sign in text.replace("**", "^") if sign not in "*[](){},; \n")


def solved_lines(answer: Answer, *, explained: bool = True) -> list[str]:
    """A question with its value: on one line if that is short."""
    title, value = f"{answer.id}  {heading(answer.question)}".strip(), value_lines(answer)
    first = [f"{title}: {value[0]}"] if len(value) == 1 else [f"{title}:", *indented(value)]
    return [*first, *indented(remark_lines(answer, explained=explained))]


def verified_lines(answer: Answer, id_width: int) -> list[str]:
    """One line for a claim that holds, and one for a proof's scope. Any other has the true value and the reason."""
    details = remark_lines(answer, explained=answer.status != "holds" or hasattr(answer.verdict, "steps"))
    if answer.status in ("fails", None):
        value = value_lines(answer)
        details += [f"True value: {value[0]}"] if len(value) == 1 else ["True value:", *indented(value, 2)]
    name = f"{answer.id:{id_width}}  " if id_width else ""
    first = f"  {answer.status or 'unclaimed':9}  {name}{heading(answer.question)}"
    return [first, *indented(details, 13)]


def tally(statuses: Iterable[str | None]) -> str:
    counts = Counter(statuses)
    words = {"holds": "right", "fails": "wrong", "undecided": "undecided", "error": "refused", None: "unclaimed"}
    return ", ".join(f"{counts[key]} {word}" for key, word in words.items() if counts[key] or key in ("holds", "fails"))


def wrapped(text: str) -> list[str]:
    if len(text) <= _WIDTH and text.isprintable() and text == text.strip():
        return [text] if text else []
    import textwrap  # It is slow to load.

    return textwrap.wrap(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def indented(lines: Iterable[str], spaces: int = 4) -> list[str]:
    return [" " * spaces + line if line else "" for line in lines]


def array_lines(array: Array, digits: int | None) -> list[str]:
    if not array.axes:
        return ["  ".join(with_decimal(array.entries[0], digits))]
    if len(array.axes) == 1:
        pairs = zip(array.axes[0], array.entries, strict=True)
        return aligned([[str(label), *with_decimal(entry, digits)] for label, entry in pairs])
    cells = array.written(
        lambda x: " ".join(with_decimal(x, None)) if is_long(x) and not digits else rounded_text(x, digits)
    )
    if any(len(cell) > _WIDEST_COLUMN for row in cells for cell in row):
        joiner = " → " if "from" in getattr(array, "roles", ()) else ", "
        names = (joiner.join(map(str, labels)) for labels in array.entry_labels())
        return aligned([[name, cell] for name, cell in zip(names, chain.from_iterable(cells), strict=True)])
    corner = " \\ ".join(getattr(array, "roles", ()))
    rows = [[str(label), *row] for label, row in zip(array.axes[0], cells, strict=True)]
    return aligned([[corner, *map(str, array.axes[1])], *rows])


def with_decimal(entry: Entry, digits: int | None) -> list[str]:
    if isinstance(entry, Real):
        return [entry.to_text(digits)]
    if len(exact := to_text(entry)) > _LONGEST_BESIDE_DIGITS and digits:
        return [rounded_text(entry, digits)]
    if (number := as_number(entry)) is None:
        return [exact]
    if isinstance(number, Real):
        return [exact, f"≈ {number.to_text(digits or USUAL_DIGITS)}"]
    figures, is_exact = decimal_of(number, digits)
    return [exact, f"{'=' if is_exact else '≈'} {figures}"]


def is_long(entry: Entry) -> bool:
    """Whether it is a fraction whose size is hard to see. Even in a matrix, that gets its decimal."""
    return isinstance(entry, fmpq) and entry.denominator > _LONGEST_PLAIN


def as_number(entry: Entry) -> Real | fmpq | None:
    """The entry, if it is a number that a decimal helps to read."""
    if isinstance(entry, Expression):
        return entry.approximation()
    if isinstance(entry, RationalFunction):
        return None if entry.symbols else Real.of(entry)
    return entry if isinstance(entry, fmpq) and entry.denominator != 1 else None


def decimal_of(number: fmpq, digits: int | None) -> tuple[str, bool]:
    """Its digits, and whether they are exact."""
    figures = to_decimal(number, digits or USUAL_DIGITS)
    return figures, figures == to_decimal(number, len(figures) + 1)


def aligned(rows: list[list[str]]) -> list[str]:
    widths = [
        min(max(len(row[column]) for row in rows if column < len(row)), _WIDEST_COLUMN)
        for column in range(max(map(len, rows)))
    ]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False)).rstrip() for row in rows]


def _set(labels: Iterable[Any]) -> str:
    return "{" + ", ".join(map(str, labels)) + "}"


def typed(value: Any, depth: int = 0) -> str:
    if depth > 2 or isinstance(value, Table):
        return "…"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}={typed(item, depth + 1)}" for key, item in value.items()) + "}"
    return "[" + ", ".join(typed(item, depth + 1) for item in value) + "]" if isinstance(value, list) else str(value)
