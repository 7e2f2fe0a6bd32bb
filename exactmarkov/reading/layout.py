"""The shape of a vector or matrix: from text, nested lists or arrays to rows of cells, which are still unread."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from exactmarkov.errors import Ambiguous, InvalidInput, quoted
from exactmarkov.reading.brackets import masked, unwrapped
from exactmarkov.reading.numerals import with_decimal_points
from exactmarkov.reading.splitting import Rows, split


def is_list(given: object) -> bool:
    """Whether `given` holds several things in a meaningful order."""
    if isinstance(given, str | bytes | Mapping | Set):
        return False
    return (isinstance(given, Iterable) or hasattr(given, "tolist")) and getattr(given, "ndim", 1) > 0


def items_of(given: Any) -> list[Any]:
    if hasattr(given, "columns") and hasattr(given, "index"):
        raise InvalidInput(
            "a data frame's labels would be lost here; pass the one column, or the values, that are meant"
        )
    if hasattr(given, "toarray"):
        given = given.toarray()
    # A narrow float has to stay itself: widened, 0.1 would print as 0.10000000149011612.
    narrow = getattr(given, "itemsize", 8) < 8 and getattr(getattr(given, "dtype", None), "kind", "") == "f"
    return list(given.__array__() if narrow else given.tolist() if hasattr(given, "tolist") else given)


def rows_of(given: Any) -> list[list[Any]]:
    """The rows of a matrix, or the one row of a vector. They may differ in length."""
    if isinstance(given, str):
        return split(given)
    if not is_list(given):
        raise InvalidInput(f"{quoted(given)} is not a vector or matrix; write one like [0.8 0.2; 0.3 0.7]")
    items = items_of(given)
    if not any(map(is_list, items)):
        return [items]
    return [items_of(item) if is_list(item) else [item] for item in items]


def text_rows(text: str, shape: Sequence[int] | None = None) -> Rows:
    """The rows of text that is meant to have that shape, or else to be square."""
    if shape is None:
        return split(text, lambda rows: len(rows) > 1 and is_square(rows))
    return split(text, lambda rows: fits(list(map(len, rows)), shape), shape[-1] if shape else 1)


def cells_of(given: Any) -> list[Any]:
    """The entries of a vector, written as a row or as a column."""
    if isinstance(given, str):
        given = re.sub(r",? and ", ", ", given)
        is_mixed = ", " in given and re.search("[0-9],[0-9]", masked(unwrapped(given)))  # As in 1, 0,5.
        if is_mixed and (pointed := with_decimal_points(given)):
            raise Ambiguous(f"{quoted(given)} may be {quoted(pointed)}; write decimals with a point")
    rows = split(given, _is_line) if isinstance(given, str) else rows_of(given)
    if not _is_line(rows):
        raise InvalidInput(f"expected a vector, but found {len(rows)} rows")
    return [cell for row in rows for cell in row]


def square_rows(given: Any) -> list[list[Any]]:
    rows = text_rows(given) if isinstance(given, str) else rows_of(given)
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


def fits(lengths: Sequence[int], shape: Sequence[int]) -> bool:
    """Whether rows of these lengths have that shape. A row may stand for a column."""
    if len(lengths) == 1 and len(shape) < 2:
        return lengths[0] == (shape[0] if shape else 1)
    height, width = (1, 1, *shape)[-2:]
    is_line = 1 in (height, width) and sum(lengths) == height * width and (len(lengths) == 1 or set(lengths) == {1})
    return is_line or tuple(lengths) == (width,) * height


def is_square(rows: Sequence[Sequence[Any]]) -> bool:
    return all(len(row) == len(rows) for row in rows)


def _is_line(rows: Sequence[Sequence[Any]]) -> bool:
    return len(rows) < 2 or all(len(row) == 1 for row in rows)
