"""From text, nested lists or arrays to rows of unread cells. Where text can be cut in two ways, the shape decides."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import islice
from typing import Any, TypeAlias

from exactmarkov.errors import Ambiguous, InvalidInput, quoted, shortened
from exactmarkov.io.grammar.numbers import read_plain
from exactmarkov.io.spelling.brackets import GROUP, check_nesting, cut, groups_in, masked, unwrapped
from exactmarkov.io.spelling.numerals import numeral, with_decimal_points
from exactmarkov.io.spelling.printouts import tidied
from exactmarkov.io.spelling.signs import plain

# Cutting text into rows and cells. Where that can be done in several ways, the expected shape chooses.

Rows: TypeAlias = list[list[str]]

# A space separates entries unless it stands beside an operator: "1 - a" is one entry, "1 -a" two.
GAP = re.compile(r"(?<=[^\s+\-*/^])\s+(?=[^\s+\-*/^%]|[+-]\S)")
_NUMBER = r"[0-9.]++(?:/[0-9]++)?"
_ROW = rf" ?{_NUMBER}(?:(?: {_NUMBER})++|(?:, ?{_NUMBER})*+)"
_NESTED = rf"\[\[{_ROW}\](?:,\s*+\[{_ROW}\])++\]"
_ONLY_NUMBERS = re.compile(rf"\[{_ROW}(?:;{_ROW})*+\]|\({_ROW}\)|{_ROW}|{_NESTED}")
_TRANSPOSED = r"\.?'|\.T|\^ ?(?:[Tt]|\{[Tt]\}|\(t\))"
_MOST_REGROUPED = 60  # Cells in a row such as 0,2,0,8.


def split(text: str, wanted: Callable[[Rows], bool] | None = None, width: int | None = None) -> Rows:
    """The reading whose shape is `wanted`, or else the usual one. `width` is that of a row, where it is known."""
    if (usual := only_numbers(text)) and (wanted is None or wanted(usual)):
        return usual
    check_nesting(text)
    text = tidied(plain(text))
    usual = _rows(text)
    has_commas = re.search(r"[0-9],[0-9]", text) is not None
    is_wanted = wanted is None or wanted(usual)
    if is_wanted and not (has_commas and _has_adjacent_numbers(usual)):
        return usual
    pointed = with_decimal_points(text) if has_commas else None
    readings = [rows for rows in (usual, pointed and _rows(pointed)) if rows and not is_garbled(rows)]
    if wanted is None:
        return _only(text, readings) or usual
    return (
        _only(text, list(filter(wanted, readings)))
        or next((rows for rows in _rarer(pointed or text) if wanted(rows) and not is_garbled(rows)), None)
        or _only(text, list(filter(wanted, _regrouped(usual, width) if has_commas and "." not in text else ())))
        or (readings or [usual])[0]
    )


def only_numbers(text: str) -> Rows:
    """The rows of unsigned numbers in the plainest notations, which are much the commonest; else none."""
    if ".." in text or not _ONLY_NUMBERS.fullmatch(text):
        return []
    return [line.replace(",", " ").strip().lstrip("[").split() for line in re.split(r"[];]", text.strip("[()]"))]


def is_garbled(rows: Rows) -> bool:
    """Whether a cell holds numbers side by side, or a list, so that the text was cut in the wrong places."""
    cells = (cell for row in rows for cell in row if " " in cell or "\t" in cell)
    return any(re.search(r"[0-9.%]\s+\.?[0-9]|, ", cell) and read_plain(numeral(cell)) is None for cell in cells)


def _has_adjacent_numbers(rows: Rows) -> bool:
    return any(re.search(r"\w\s+[0-9]", ",".join(row)) for row in rows)


def _only(text: str, readings: list[Rows]) -> Rows | None:
    if any(rows != readings[0] for rows in readings):
        shown = (shortened(f"({'; '.join(', '.join(row) for row in rows)})") for rows in readings)
        raise Ambiguous(f"{shortened(text)!r} may be {' or '.join(shown)}; write decimals with a point")
    return readings[0] if readings else None


def _rarer(text: str) -> Iterator[Rows]:
    """With semicolons between entries; with one entry to a row; as one long row that was wrapped;
    and with another sign between the rows of a matrix that had to be typed on one line.
    """
    if ";" in text and "\n" in text:
        yield _rows(text.replace(";", "&"))
    if len(lines := [line.strip() for line in cut(unwrapped(text), "[;\n]") if line.strip()]) > 1:
        if not any(re.search(r"[,&|]|^[\[{]", masked(line)) for line in lines):
            yield [[line] for line in lines]
        if ";" not in text and text[0] in "([{":
            yield _rows(text.replace("\n", " "))
    for mark in (", ", "|", " / ") if len(lines) == 1 else ():
        rows = _rows(text.replace(mark, ";"))
        if all(len(row) > 1 for row in rows):
            yield rows


def _regrouped(rows: Rows, width: int | None) -> list[Rows]:
    """Some ways to take commas for decimal ones, so that every row has `width` cells."""
    if width is None or any(len(row) > _MOST_REGROUPED for row in rows):
        return []
    ways = [list(islice(_joined(row, width), 3)) for row in rows]
    if not all(ways):
        return []
    return [[each[min(k, len(each) - 1)] for each in ways] for k in range(max(map(len, ways), default=0))]


def _joined(cells: list[str], width: int) -> Iterator[list[str]]:
    most = sum(len(run) // 2 for run in "".join(" 0"[_is_digits(cell)] for cell in cells).split())
    if len(cells) == width:
        yield cells
    elif 0 < len(cells) - width <= most:
        if re.fullmatch(r"-?[0-9]+,[0-9]+ ?%?", pair := ",".join(cells[:2])):
            yield from ([pair.replace(",", "."), *rest] for rest in _joined(cells[2:], width - 1))
        yield from ([cells[0], *rest] for rest in _joined(cells[1:], width - 1))


def _is_digits(cell: str) -> bool:
    return cell.strip("-% ").isdecimal()


def _rows(text: str) -> Rows:
    if found := re.match(r"1\.0+(e[+-][0-9]+) \*\s*\n", text):  # MATLAB's scale, which keeps the places printed.
        return [[cell + found[1] for cell in row] for row in _rows(text[found.end() :])]
    text = re.sub(r"(?<=[\])}]) ?[.,]$", "", text.strip().removesuffix(";"))
    if scaled := _scaled(text):
        return scaled
    inside = unwrapped(text)
    groups = groups_in(inside) or []
    if len(groups) == 1 and inside != text and (inside[0] != "(" or re.search("[,;&]", groups[0])):
        return _rows(inside)
    nested = [_cells(group) for group in groups if group.strip()]
    # Round brackets may only be part of a formula, as in "(1-a) (a)".
    if nested and (inside[0] != "(" or any(len(row) > 1 for row in nested)):
        return nested
    return [_cells(line) for line in cut(inside, r"[;\r\n]") if line.strip()]


def _cells(line: str) -> list[str]:
    line = line.strip().removesuffix(",")
    mask = masked(line)
    separator = next((re.escape(mark) for mark in "&|;," if mark in mask), GAP)
    cells = [cell.strip() for cell in cut(line, separator)]
    return [re.sub(r"""^(["'])(.*)\1$""", r"\2", cell) for cell in cells] if "'" in line or '"' in line else cells


def _scaled(text: str) -> Rows | None:
    """The entries of a list that has a common factor or is transposed, as in (1/5)(3, 2), [3 2]/5 or [3 2]'."""
    mask = masked(text)
    groups = list(islice(GROUP.finditer(mask), 6))
    if not groups or len(groups) > 5 or groups[0].span() == (0, len(text)):
        return None
    lists = [group for group in groups if is_listing(text[group.start() : group.end()])]
    if len(lists) != 1:
        return None
    start, end = lists[0].span()
    before, after = text[:start].strip().rstrip("* "), text[end:].strip()
    turned = re.match(_TRANSPOSED, after)
    after = after[turned.end() :].strip() if turned else after
    if (
        not re.fullmatch(r"[*/].+|%?", after)
        or before.endswith(("/", "^"))
        or not all(map(_is_factor, (before, after)))
    ):
        return None
    rows = _rows(text[start:end])
    if turned and len(set(map(len, rows))) > 1:
        return None
    rows = list(map(list, zip(*rows, strict=True))) if turned else rows
    return [[_times(before, cell, after) for cell in row] for row in rows]


def is_listing(group: str) -> bool:
    inside = masked(group[1:-1].strip())
    if GROUP.fullmatch(inside):  # As from \left[\begin{matrix}.
        return is_listing(group[1:-1].strip())
    return bool(re.search(r"[,;&\n]|[0-9.)\]]\s+[0-9.\[]", inside) or (group[0] == "[" and GAP.search(inside)))


def _is_factor(text: str) -> bool:
    return not re.search(r"[,;&|=\n]|(?<=[^eE^])[-+]", mask := masked(text)) and not GAP.search(mask)


def _times(before: str, cell: str, after: str) -> str:
    if cell == "?" or not (before or after):
        return cell
    if after == "%" and not before:
        return cell + after
    before, cell, after = {"": "1", "-": "-1"}.get(before, before), numeral(cell), after.replace("%", "/100")
    factor, entry = read_plain(numeral(before)), read_plain(cell)
    divisor = read_plain(after[1:].strip() or "1") if after[:1] in "/" and "/" not in after[1:] else None
    if factor is None or entry is None or not divisor:
        return f"({before})*({cell}){after}"
    return str(factor * entry / divisor)


# The shape of a vector or matrix: from text, nested lists or arrays to rows of cells, which are still unread.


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
