"""The shape of a vector or matrix: from text, nested lists or arrays to rows of cells, which are still unread."""

import re
from collections.abc import Iterable, Mapping, Set
from typing import Any

from exactmarkov.errors import InvalidInput, quoted
from exactmarkov.reading.spelling import check_nesting, plain

_BRACKET = re.compile(r"[][(){}]")
_CLOSER = {"[": "]", "(": ")", "{": "}"}
# A space separates entries unless it stands beside an operator: "1 - a" is one entry, "1 -a" two.
_GAP = re.compile(r"(?<=[^\s+\-*/^])\s+(?=[^\s+\-*/^%]|[+-]\S)")
_ROW_BREAK = re.compile(r"[;\r\n]")
_GROUP = re.compile(r"[(\[{]_*[)\]}]")


def is_list(given: object) -> bool:
    """Whether `given` holds several things in a meaningful order."""
    if isinstance(given, str | bytes | Mapping | Set):
        return False
    return (isinstance(given, Iterable) or hasattr(given, "tolist")) and getattr(given, "ndim", 1) > 0


def items_of(given: Any) -> list[Any]:
    if hasattr(given, "columns") and hasattr(given, "index"):
        raise InvalidInput("a data frame's labels would be lost; pass frame.to_numpy() and states=frame.index")
    if hasattr(given, "toarray"):
        given = given.toarray()
    # A narrow float has to stay itself: widened, 0.1 would print as 0.10000000149011612.
    narrow = getattr(given, "itemsize", 8) < 8 and getattr(getattr(given, "dtype", None), "kind", "") == "f"
    return list(given.__array__() if narrow else given.tolist() if hasattr(given, "tolist") else given)


def rows_of(given: Any) -> list[list[Any]]:
    """The rows of a matrix, or the one row of a vector. They may differ in length."""
    if isinstance(given, str):
        return _split(plain(given))
    if not is_list(given):
        raise InvalidInput(f"{quoted(given)} is not a vector or matrix; write one like [0.8 0.2; 0.3 0.7]")
    items = items_of(given)
    if not any(map(is_list, items)):
        return [items]
    return [items_of(item) if is_list(item) else [item] for item in items]


def cells_of(given: Any) -> list[Any]:
    """The entries of a vector, written as a row or as a column."""
    rows = rows_of(given)
    if len(rows) > 1 and any(len(row) != 1 for row in rows):
        raise InvalidInput(f"expected a vector, but found {len(rows)} rows")
    return [cell for row in rows for cell in row]


def square_rows(given: Any) -> list[list[Any]]:
    rows = rows_of(given)
    if not any(rows):
        raise InvalidInput("the matrix is empty; write one like [0.8 0.2; 0.3 0.7]")
    lengths = [len(row) for row in rows]
    if len(set(lengths)) > 1:
        usual = len(rows) if len(rows) in lengths else lengths[0]
        odd = next(i for i, length in enumerate(lengths) if length != usual)
        raise InvalidInput(
            f"row {odd + 1} has {count_of(lengths[odd])} but row {lengths.index(usual) + 1} has {usual}; "
            "every row needs one entry for each state, zeros included"
        )
    if lengths[0] != len(rows):
        raise InvalidInput(
            f"the matrix is {len(rows)} × {lengths[0]}, but must be square: one row and one column for each state"
        )
    return rows


def count_of(entries: int) -> str:
    return "1 entry" if entries == 1 else f"{entries} entries"


def groups_in(text: str) -> list[str] | None:
    """The contents of the brackets in text such as "{a, b}, {c}"; None if anything stands outside them."""
    mask = _masked(text)
    if _GROUP.sub("", mask).strip(",; \t\r\n"):
        return None
    return [text[found.start() + 1 : found.end() - 1] for found in _GROUP.finditer(mask)]


def unwrapped(text: str) -> str:
    """`text` without a pair of brackets around the whole of it."""
    text = text.strip()
    return text[1:-1].strip() if _GROUP.fullmatch(_masked(text)) else text


def _split(text: str) -> list[list[str]]:
    check_nesting(text)
    text = unwrapped(text)
    nested = [_cells(group) for group in groups_in(text) or ()]
    # Round brackets may only be part of a formula, as in "(1-a) (a)".
    if nested and (text[0] != "(" or any(len(row) > 1 for row in nested)):
        return nested
    return [_cells(line) for line in _cut(text, _ROW_BREAK) if line.strip()]


def _cells(line: str) -> list[str]:
    line = line.strip().removesuffix(",")
    return [cell.strip() for cell in _cut(line, re.compile(",") if "," in _masked(line) else _GAP)]


def _cut(text: str, separator: re.Pattern[str]) -> list[str]:
    """Split at the separators that are outside all brackets."""
    mask = _masked(text)
    if mask == text:
        return separator.split(text)
    edges = [0, *(edge for found in separator.finditer(mask) for edge in found.span()), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _masked(text: str) -> str:
    """`text` with everything inside brackets replaced by underscores."""
    expected: list[str] = []
    pieces, done = [], 0
    for found in _BRACKET.finditer(text):
        if found[0] in _CLOSER:
            if not expected:
                pieces.append(text[done : found.end()])
                done = found.end()
            expected.append(_CLOSER[found[0]])
        elif not expected or expected.pop() != found[0]:
            raise InvalidInput(f"the {found[0]} at the end of {quoted(text[: found.end()])} has no matching bracket")
        elif not expected:
            pieces.append("_" * (found.start() - done))
            done = found.start()
    if expected:
        raise InvalidInput(f"{quoted(text)} lacks a closing {expected[-1]}")
    return "".join(pieces) + text[done:]
