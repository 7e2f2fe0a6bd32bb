"""An answer's cells, placed by the axes that it is meant to have."""

import re
from collections.abc import Mapping, Sequence, Set
from functools import lru_cache, reduce
from itertools import pairwise
from math import prod
from typing import Any, NamedTuple, TypeAlias

from exactmarkov.core import limits
from exactmarkov.core.states import States
from exactmarkov.errors import Ambiguous, InvalidInput, listed, quoted
from exactmarkov.io.grammar.numbers import read_plain
from exactmarkov.io.paste.margins import is_counter, number_in, trimmed
from exactmarkov.io.paste.rows import (
    Rows,
    count_of,
    fits,
    is_list,
    is_listing,
    items_of,
    only_numbers,
    rows_of,
    split,
    text_rows,
)
from exactmarkov.io.paste.tables import grids, may_have_margins, table_text
from exactmarkov.io.paste.vectors import assigned, by_label, by_position, check_names, labelled_cells, order_named
from exactmarkov.io.prose.statements import EQUALS, bare, sides, special
from exactmarkov.io.prose.states import all_named, named_position, position_of
from exactmarkov.io.spelling.brackets import GROUP, check_nesting, cut, masked, unwrapped
from exactmarkov.io.spelling.printouts import tidied_lines, without_types
from exactmarkov.io.spelling.signs import plain

# An answer that is a sum or product of matrices, as in [3 2; 3 2]/5 + (1/2)^n [2 -2; -3 3]/5, entry by entry.

_SEPARATOR = re.compile(r"[,;&|\n]")
_BEFORE_A_SIGN = re.compile(r"(?<=[^\s^*/+-])(?<![0-9][eE])\s*(?=[+-])")


def combined(text: str) -> Rows | None:
    """None unless the text does arithmetic with several vectors or matrices."""
    if not re.search(r"[-+*]|[\])] *[\[(]", text):
        return None
    check_nesting(text := plain(text).strip())
    return _sum(text) if _is_compound(text) else None


@lru_cache(maxsize=256)
def _is_compound(text: str) -> bool:
    if _SEPARATOR.search(masked(text)):
        return False
    if len(terms := cut(text, _BEFORE_A_SIGN)) > 1:
        plain_terms = [term for term in terms if not _matrices_in(term)]
        return len(plain_terms) < len(terms) and all(map(_is_identity, plain_terms))
    groups = [text[slice(*span)] for span in _matrices_in(text)]
    # Lists side by side are the rows of one matrix, unless one has rows of its own.
    return any(_is_compound(x[1:-1].strip()) or (len(groups) > 1 and len(split(x)) > 1) for x in groups)


def _is_identity(term: str) -> bool:
    return re.search(r"(?<![A-Za-z/^])I$", term) is not None


def _matrices_in(term: str) -> list[tuple[int, int]]:
    def is_matrix(group: str) -> bool:
        inside = group[1:-1].strip()
        if _SEPARATOR.search(masked(inside)) or _is_compound(inside):
            return True
        return is_listing(group) and "=" not in inside and (group[0] == "[" or not re.search("[-+*^]", inside))

    return [found.span() for found in GROUP.finditer(masked(term)) if is_matrix(term[found.start() : found.end()])]


def _sum(text: str) -> Rows:
    terms = cut(text, _BEFORE_A_SIGN)
    tables = [_product(term) for term in terms if _matrices_in(term)]
    size = range(len(tables[0]))
    for term in (term for term in terms if not _matrices_in(term)):
        tables.append(_scaled([["01"[i == j] for j in size] for i in size], [term[:-1]]))
    if len({(len(table), *map(len, table)) for table in tables}) > 1:
        raise InvalidInput(f"{quoted(text)} adds lists of different shapes")
    return [[" + ".join(cells) for cells in zip(*rows, strict=True)] for rows in zip(*tables, strict=True)]


def _product(term: str) -> Rows:
    edges = [0, *(edge for span in _matrices_in(term) for edge in span), len(term)]
    pieces = [term[start:end] for start, end in pairwise(edges)]
    tables = [_sum(x[1:-1].strip()) if _is_compound(x[1:-1].strip()) else split(x) for x in pieces[1::2]]
    if any(re.search(r"^\s*(?:[\^'.]|\*\*)|(?:[/^]|\*\*)\s*-?$", piece) for piece in pieces[::2]):
        raise InvalidInput(f"in {quoted(term)}, write out each power, inverse or transpose of a matrix")
    return _scaled(reduce(_times, tables), pieces[::2])


def _scaled(rows: Rows, factors: list[str]) -> Rows:
    texts = (re.sub(r"^(?=/)|(?<=^-)$", "1", factor.strip("* ").removeprefix("+").strip()) for factor in factors)
    scale = "".join(f"({text})*" for text in texts if text)
    return [[f"{scale}({cell})" for cell in row] for row in rows]


def _times(left: Rows, right: Rows) -> Rows:
    if any(len(row) != len(right) for row in left) or len(set(map(len, right))) > 1:
        raise InvalidInput("the shapes of these matrices do not allow their product")
    columns = list(zip(*right, strict=True))
    longest = max(len("".join(line)) for line in (*left, *columns))
    limits.FORMULA_LENGTH.check(longest, "an entry of the product")
    return [[" + ".join(f"({a})*({b})" for a, b in zip(row, x, strict=True)) for x in columns] for row in left]


Labels: TypeAlias = list[str] | None

_EVERY_TIME = (  # After a closed form.
    r",? {1,9}for (?:all|every|any) ([a-z])$"
    r"|(?:,? for(?: all| every| any)?|,) {1,9}([a-z]) ?(?:>= ?[01]|> ?0|= ?(?:0, ?)?1, ?2,[3, ]*\.+)$"
)


class Layout(NamedTuple):
    """Unread cells by position, and the length of each row. A cell may restate its value, as in "1/3 ≈ 0.33"."""

    cells: dict[int, Any]
    lengths: tuple[int, ...]
    order: tuple[int, ...] | None = None  # If labels placed the rows of a matrix, those in the order written.

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]]) -> "Layout":
        return cls(dict(enumerate(cell for row in rows for cell in row)), tuple(map(len, rows)))


def laid_out(given: Any, axes: Sequence[States], symbols: Set[str] = frozenset()) -> Layout:
    """Labels, where there are any, outrank the order. The shape may be wrong."""
    if isinstance(given, str) and (axes or read_plain(given) is None):
        return _from_text(given, axes, symbols)
    if hasattr(given, "columns") and len(axes) == 2:
        return _by_labels(list(map(str, given.columns)), list(map(str, given.index)), rows_of(given.to_numpy()), axes)
    if isinstance(given, Mapping) and len(axes) == 2:
        return _by_rows(by_label(given, axes[0]), axes, symbols)
    if len(axes) == 1 and hasattr(given, "items") and getattr(given, "ndim", 1) == 1:
        return Layout(by_label(given, axes[0]), (len(axes[0]),))
    return Layout.of(rows_of(given) if is_list(given) else [[given]])


def vector_cells(given: Any, states: States, symbols: Set[str] = frozenset()) -> dict[int, Any]:
    """A vector's cells by position. It may leave states out only if it is labelled."""
    cells, lengths, _ = laid_out(
        given if isinstance(given, str) or hasattr(given, "items") else rows_of(given), [states], symbols
    )
    if len(lengths) > 1 and set(lengths) != {1}:
        raise InvalidInput(f"expected a vector, but found {len(lengths)} rows")
    if sum(lengths) != len(states):
        raise InvalidInput(f"it has {count_of(sum(lengths))}, but needs one for each of the states {listed(states)}")
    return cells


def vectors_in(given: Any, size: int) -> list[Any]:
    """Each of several vectors: the rows of a matrix, or text such as "π1 = (1, 0) and π2 = (0, 1)"."""
    if not isinstance(given, str):
        items = items_of(given) if is_list(given) else [given]
        is_nested = all(hasattr(item, "items") or (isinstance(item, str) and " " in item) for item in items)
        return items if is_nested else rows_of(given)
    text = re.sub(rf"(?:^|(?<=[\s,;]))[^\W\d][^\s,;=]{{0,20}} *{EQUALS} *(?=[(\[])", "", bare(given))
    pieces = [piece for piece in cut(unwrapped(text), r"(?:[,;\n]|\b(?:and|or)\b)") if piece.strip()]
    if all(GROUP.search(masked(piece)) and _is_vector(piece, size) for piece in pieces):
        return pieces
    rows = text_rows(text)
    return [text] if _is_vector(text, size) and size > 1 else rows


def _is_vector(text: str, size: int) -> bool:
    return fits(list(map(len, text_rows(text, (size,)))), (size,))


def _by_rows(rows: Mapping[int, Any], axes: Sequence[States], symbols: Set[str]) -> Layout:
    height, width = map(len, axes)
    cells = {i * width + j: cell for i, row in rows.items() for j, cell in vector_cells(row, axes[1], symbols).items()}
    return Layout(cells, (width,) * height, tuple(rows))


def _by_columns(text: str, axes: Sequence[States], symbols: Set[str]) -> Layout | None:
    """A line for each state, with its values at each time, as trellises are drawn."""
    try:
        lines = assigned(text, axes[1], symbols)
    except InvalidInput:
        return None
    first = cut(text, rf"{EQUALS}|:")[0]
    if len(lines) < 2 or named_position(first, axes[1]) is None or named_position(first, axes[0]) is not None:
        return None
    height, width = map(len, axes)
    cells = {
        i * width + j: cell
        for j, line in by_position(lines).items()
        for i, cell in vector_cells(line, axes[0], symbols).items()
    }
    return Layout(cells, (width,) * height, tuple(range(height)))


def _from_text(given: str, axes: Sequence[States], symbols: Set[str]) -> Layout:
    shape = tuple(map(len, axes))
    whole = (shape[1],) * shape[0] if len(shape) == 2 else (prod(shape),)
    if axes and not given.endswith(".") and fits(list(map(len, plain := only_numbers(given))), shape):
        return Layout.of(plain)
    if prod(shape) == 2:  # Anywhere else it is a binomial coefficient.
        given = re.sub(r"(?:\\[dt]?b|\x08)inom(?![A-Za-z])", r"\\column", given) if "inom" in given else given
    text = bare(table_text(given) if "\n" in given else given)
    if (found := re.search(_EVERY_TIME, text)) and (found[1] or found[2]) not in symbols:
        text = text[: found.start()]
    if len(axes) == 1 and (cells := labelled_cells(text, axes[0], symbols)):
        return Layout(cells, whole)
    if len(axes) == 2 and list(axes[0]) != list(axes[1]) and (columns := _by_columns(text, axes, symbols)):
        return columns
    if len(axes) == 2 and len(rows := assigned(text, axes[0], symbols)) > 1:
        is_bare = not all(labelled_cells(row, axes[1], symbols) for _, row in rows)
        if is_bare and rows != sorted(rows) and list(axes[0]) == list(axes[1]):
            raise Ambiguous(f"the columns may be in the order of the rows, or {listed(axes[1])}; label them")
        return _by_rows(by_position(rows), axes, symbols)
    name, *values = cut(text, rf"{EQUALS}|:") if len(axes) == 1 and re.search("[=≈:]", text) else [text]
    order = order_named(name.strip(), axes[0]) if values else None
    parts = sides(text if order is None else "=" + "=".join(values))
    if special(parts[-1]) and len(parts) == 1:
        return Layout(dict.fromkeys(range(prod(shape)), parts[0]), whole)
    if not axes and not _is_list(parts[-1]):
        return Layout({0: without_types(tidied_lines(text))}, (1,))
    *working, last = (_placed(part, axes) for part in parts)
    for part, each in zip(parts, working, strict=False):
        if len(each.cells) == len(last.cells):
            last = last._replace(cells={i: f"{each.cells[i]} = {cell}" for i, cell in last.cells.items()})
        elif not re.search(r"[^\W\d]", part):  # With names it is a step on the way, such as πP.
            raise Ambiguous(f"{quoted(text)} sets lists of different sizes equal; give one")
    if order is not None and fits(last.lengths, shape):
        return last._replace(cells={position: last.cells[k] for position, k in enumerate(order)})
    if len(axes) == 1 and re.search("[=≈:]", text):
        check_names(last.cells, axes[0])
    return last


def _is_list(text: str) -> bool:
    """Whether text that should be one value is in the brackets of a vector or matrix."""
    is_bracketed = GROUP.fullmatch(masked(text)) and (text[0] == "[" or re.search("[,;&]", masked(text[1:-1])))
    return bool(is_bracketed or re.match(r"(?:\w+\.)?(?:array|Matrix)\(", text))


def _placed(text: str, axes: Sequence[States]) -> Layout:
    shape = tuple(map(len, axes))
    if len(axes) == 2 and may_have_margins(text):
        for grid in grids(text):
            rows = trimmed(grid)
            if found := _by_margins(rows, axes):
                return found
    text = re.sub(r"^<(.*)>$", r"(\1)", re.sub(r",? and ", ", ", text))
    layout = Layout.of((axes and combined(text)) or text_rows(text, shape))
    if not layout.cells:
        raise InvalidInput(f"{quoted(text)} has no entries")
    if len(shape) == 1 and len(layout.cells) == 1 < shape[0] and _may_be_parted(layout.cells[0], shape[0]):
        raise Ambiguous(f"{quoted(text)} may be one value or {shape[0]}; put commas between entries")
    if len(shape) == 2 and min(shape) > 1 and layout.lengths == (prod(shape),):
        raise Ambiguous(f"{quoted(text)} may run along the rows or down the columns; end each row with a semicolon")
    return layout


def _may_be_parted(cell: str, size: int) -> bool:
    """Whether slashes or dashes may stand between entries, as in 0.6/0.4."""
    ways = (re.split(mark, cell) for mark in (" / ", "/", "-"))
    is_parted = any(len(way) == size and all(read_plain(each.strip()) is not None for each in way) for way in ways)
    return is_parted and not re.fullmatch("[0-9]+/[0-9]+", cell)


def _by_margins(rows: Rows, axes: Sequence[States]) -> Layout | None:
    """The entries of a table that has the right size once a header, a first column or both are set aside."""
    height, width = map(len, axes)
    for tall, wide in ((height, width), (width, height)):
        header, body = rows[:-tall], rows[-tall:]
        lengths = set(map(len, body))
        if len(body) < tall or len(header) > 1 or lengths not in ({wide}, {wide + 1}):
            continue
        top = header[0][-wide:] if header else None
        side = [row[0] for row in body] if lengths == {wide + 1} else None
        is_entry = bool(header) and len(header[0]) > wide and number_in(header[0][0]) is not None  # No corner.
        if (top or side) and not is_entry and (found := _ordered(top, side, [row[-wide:] for row in body], axes)):
            return found
        if top and side and tall == height and not is_entry and (len(header[0]) == wide or not header[0][0]):
            return _by_labels(top, side, [row[-wide:] for row in body], axes)
        if not top and not side and tall == height:
            return Layout.of(body)
    return None


def _by_labels(top: list[str], side: list[str], rows: list[list[Any]], axes: Sequence[States]) -> Layout:
    """The labels must be the states, unless they are only a program's numbering."""
    found = _ordered(top, side, rows, axes)
    if found is None and not (is_counter(top) and is_counter(side)):
        raise InvalidInput(f"the table's labels ({listed(side)}; {listed(top)}) are not the states {listed(axes[0])}")
    return found or Layout.of(rows)


def _ordered(top: Labels, side: Labels, rows: list[list[Any]], axes: Sequence[States]) -> Layout | None:
    """One margin orders both the rows and the columns, if they are the same states. If not, either may run down."""
    if list(axes[0]) == list(axes[1]):
        top, side = top or side, side or top
    for down, across, table in ((side, top, rows), (top, side, list(map(list, zip(*rows, strict=False))))):
        first, second = _order(down, axes[0]), _order(across, axes[1])
        if first and second and [len(row) for row in table] == [len(second)] * len(first):
            layout = Layout.of([[table[i][j] for j in second] for i in first])
            return layout._replace(order=tuple(sorted(range(len(first)), key=first.__getitem__)))
    return None


def _order(labels: Labels, states: States) -> list[int] | None:
    """Where each state stands among the labels."""
    if labels is None:
        return list(range(len(states)))
    positions = [position_of(label, states) for label in labels]
    if None in positions and all(label.isalpha() for label in labels):
        positions = [*(all_named(labels, states) or positions)]
    places = {position: k for k, position in enumerate(positions)}
    is_whole = len(labels) == len(states) and places.keys() == set(range(len(states)))
    return [places[position] for position in range(len(states))] if is_whole else None
