"""Answers as JSON data: numbers as exact strings, yes and no as booleans, labels as text."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from flint import fmpq

from exactmarkov.algebra.numbers.entries import Entry, Special, rounded_text, to_text
from exactmarkov.algebra.numbers.formulas import RationalFunction
from exactmarkov.algebra.numbers.reals import Deferred, Enclosure, Real
from exactmarkov.asks.values import Array
from exactmarkov.asks.verdicts import Verdict
from exactmarkov.errors import Error
from exactmarkov.problems.answers import Answer

_MOST_STATES, _MOST_TRANSITIONS = 256, 5_000


def answer_data(answer: Answer) -> dict[str, Any]:
    result, shown, digits = _written_out(answer), answer.shown_verdict, answer.question.digits
    data = {
        "id": answer.id,
        "ask": answer.question.arguments.get("text", answer.question.ask.name),
        "status": answer.status,
        "evidence": _evidence(answer),
        "value": answer.absence if isinstance(result, Exception) else _data(result, digits),
        "explanation": answer.explanation,
        "exceptions": [_as_python(str(each)) for each in answer.exclusions],
        "witness": None if shown is None else _data(shown.facts),
    }
    if answer.read_as is not None:
        data["read_as"] = answer.read_as
    if isinstance(result, Verdict):
        data["extent"] = result.extent
        if condition := result.condition:
            data["condition"] = _as_python(condition)
        if result.parts:
            data["parts"] = {name: part.status for name, part in result.parts.items()}
    if isinstance(result, Array):
        if result.axes:
            data["labels"] = [list(map(str, axis)) for axis in result.axes]
        if digits:
            data["decimal"] = result.nested(lambda x: _as_python(rounded_text(x, digits)))
    return data


def _written_out(answer: Answer) -> Any:
    """The result, with the fractions that a claim did not need, unless the chain is so large that they are dear."""
    result, question = answer.result, answer.question
    arrays = result if type(result) is tuple else [result]
    if question.digits or answer.spec is None or not arrays or not all(isinstance(each, Array) for each in arrays):
        return result
    if not any(isinstance(x, Deferred) for each in arrays if type(each.entries) is tuple for x in each.entries):
        return result
    with suppress(Error):
        rows = answer.spec.chain_at(question.at).stored.packed
        if len(rows) > _MOST_STATES or len(rows.codes) > _MOST_TRANSITIONS:
            return result
    return tuple(each.settled() for each in arrays) if type(result) is tuple else result.settled()


def _evidence(answer: Answer) -> str:
    result = answer.result
    if (stated := getattr(result if answer.verdict is None else answer.verdict, "evidence", None)) is not None:
        return str(stated)
    if isinstance(result, Mapping) and ("evidence" in result or answer.question.ask.kind == "record"):
        return str(result.get("evidence", "numerical"))
    parts = result.values() if isinstance(result, Mapping) else [result]
    is_enclosed = any(isinstance(x, Real | Enclosure) for part in parts for x in getattr(part, "entries", [part]))
    return "enclosure" if is_enclosed else "exact"


def _data(value: Any, digits: int | None = None) -> Any:
    if isinstance(value, Verdict):
        return None if value.status == "undecided" else bool(value)
    if isinstance(value, Array):
        return value.written(lambda entry: entry.to_text(digits) if isinstance(entry, Real) else _exact(entry))
    if isinstance(value, Enclosure):
        return dict(zip(("lower", "upper"), value.ends_as_text(), strict=True))
    if isinstance(value, Mapping):
        return {str(key): _data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_data(item) for item in value]
    if isinstance(value, fmpq | RationalFunction | Special | Real):
        return _exact(value)
    return value if value is None or isinstance(value, bool) else str(value)


def _exact(entry: Entry) -> str:
    return _as_python(to_text(entry))


def _as_python(text: str) -> str:
    return re.sub(r"\[(\w+) = (\d+)\]", r"KroneckerDelta(\1, \2)", text.replace("^", "**"))
