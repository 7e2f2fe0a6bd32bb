"""A table's entries, told from the titles, labels and totals around them."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from flint import fmpq

from exactmarkov.errors import InvalidInput, listed, quoted
from exactmarkov.io.grammar.numbers import as_rounded, read_plain
from exactmarkov.io.paste.labels import read_states
from exactmarkov.io.paste.rows import Rows, is_square
from exactmarkov.io.spelling.numerals import is_date, numeral

# What is saved with a table but is no part of it: empty rows and columns, titles and notes.


def trimmed(rows: Rows) -> Rows:
    """Without empty rows and columns, and without the titles above and the notes below."""
    rows = [row for row in rows if any(row)]
    widths = sorted(len(row) - row.count("") for row in [row for row in rows if has_numbers(row[1:])] or rows)
    width = widths[(len(widths) - 1) // 2] if rows else 0
    first, last = 0, len(rows)
    while last - first > 2 and _is_prose(rows[first], width):
        first += 1
    while last - first > 2 and _is_prose(rows[last - 1], width):
        last -= 1
    rows = rows[first:last]
    if len(rows) > 2 and not rows[0][0] and len(rows[1]) - rows[1].count("") == 1 and is_word(rows[1][0]):
        del rows[1]  # pandas gives the name of the index a line of its own.
    elif len(rows) > 2 and len(rows[1]) == 1 and _is_prose(rows[1], width):
        del rows[1]
    if not any("" in row for row in rows):
        return rows
    used = sorted({column for row in rows for column, cell in enumerate(row) if cell})
    rows = [[row[column] for column in used if column < len(row)] for row in rows]
    for row in rows:
        while not row[-1]:
            row.pop()
    return rows


def number_in(cell: str) -> fmpq | None:
    return read_plain(numeral(cell))


def has_numbers(cells: list[str]) -> bool:
    return any(number_in(cell) is not None for cell in cells)


def is_word(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and number_in(cell) is None


def _is_prose(row: list[str], width: int) -> bool:
    """Whether a line is too short for a row of the table, or reads like a sentence."""
    cells = [cell for cell in row if cell]
    is_factor = cells[-1].endswith("*") or ("/" in "".join(cells) and not re.search(r"[^\W\d]{3}", " ".join(cells)))
    if not is_date(cells[0]) and (is_factor or not is_word(cells[0])):
        return False
    return len(cells) < max(2, width - 1) <= width or (cells[0].endswith(":") and not has_numbers(cells[1:]))


# A table's entries, told from the labels and totals in its margins.

_TOTALS = {"total", "totals", "sum", "sums", "all", "row total", "row sum", "column total", "grand total"}
_MOST_TITLES = 6


class Table(NamedTuple):
    """A matrix as it was saved, with the labels from its margins if it had any."""

    rows: list[list[Any]]
    labels: list[str] | None = None

    def labelled(self, states: Any) -> Any:
        """The states to use: those given, which must agree with the table's own labels if it has any."""
        if states is None or self.labels is None:
            return self.labels if states is None else states
        given, own = list(map(str, read_states(states))), list(map(str, self.labels))
        is_unnamed = own == _numbers(0, len(given)) and set(given) != set(own)
        if given != own and not is_unnamed:
            raise InvalidInput(
                f"the table lists the states {listed(self.labels)}; give the same, or leave `states` out"
            )
        return states


def without_margins(rows: Rows) -> Table:
    """Labels come from a header line, a column, or both. A table that cannot be made square is left as it is."""
    rows = trimmed(rows)
    refusal = None
    for titles, first in enumerate(rows[:_MOST_TITLES]):
        try:
            if (not titles or _is_header(first, rows[titles + 1 :])) and (table := _labelled(rows[titles:])):
                return table
        except InvalidInput as error:
            refusal = refusal or error
        if is_square(rows) or len(rows) - titles < 4 or has_numbers(first[:1]):
            break
    if refusal:
        raise refusal
    return Table(rows)


def is_counter(labels: Sequence[Any]) -> bool:
    """Whether these are the numbers that a program gives to rows or columns that have no names."""
    return list(map(str, labels)) in (_numbers(0, len(labels)), _numbers(1, len(labels)))


def _labelled(rows: Rows) -> Table | None:
    """With both margins, with a header alone, or with a first or last column alone."""
    header, body = rows[0], rows[1:]
    if len(body) > 1 and (table := _with_header(header, body)):
        return table
    if is_total(header[-1]) and all(len(row) == len(header) for row in body) and _sums_up(body):
        header, body = header[:-1], [row[:-1] for row in body]
    is_header = all(map(is_word, header)) or (len(body) > 1 and is_counter(header))
    if is_header and len(header) == len(body) and is_square(body):
        first = [row[0] for row in body]
        if set(first) & set(header) and all(map(is_word, first)) and all(has_numbers(row) for row in body):
            raise _disagreement(header[1:], first)
        return Table(body, header)
    if all(len(row) == len(rows) + 1 for row in rows):
        if all(is_word(row[0]) for row in rows):
            return Table([row[1:] for row in rows], [row[0] for row in rows])
        if all(is_word(row[-1]) and not any(map(is_word, row[:-1])) for row in rows):
            return Table([row[:-1] for row in rows], [row[-1] for row in rows])
    return None


def _with_header(header: list[str], body: Rows) -> Table | None:
    """The column of labels is the one whose cells all head other columns."""
    width = max(map(len, body))
    if header[0].strip("()") == "%":  # The unit, in the corner.
        header = ["", *header[1:]]
    if len(header) == width - 1:
        header = ["", *header]
    if len(header) < width or (width <= len(body) and header[0] and not is_total(body[-1][0])):
        return None
    if len(header) == len(body) + 1 == width and header[0] and not _is_corner(header[0], body):
        return None
    body = [row + [""] * (len(header) - len(row)) for row in body]
    if is_total(body[-1][0]) and _sums_up([[row[j] for row in body] for j in range(1, width)]):
        body = body[:-1]
    for spelled in (str, str.casefold):
        columns = {spelled(name): j for j, name in reversed(list(enumerate(header)))}
        for side in range(len(header)):
            if all(columns.get(spelled(row[side]), side) != side and row[side] for row in body):
                return _matched(header, body, side, [columns[spelled(row[side])] for row in body])
    top, first = header[1:], [row[0] for row in body]
    if len(top) == len(body) and is_counter(first) and all(map(is_word, top)):
        return Table([row[1:] for row in body], top)
    if all(map(is_word, top)) and has_numbers(body[-1]) and (not header[0] or all(map(is_word, first))):
        raise _disagreement(top, first)
    return None


def _disagreement(top: list[str], first: list[str]) -> InvalidInput:
    return InvalidInput(f"the header ({listed(top)}) and first column ({listed(first)}) must agree")


def _matched(header: list[str], body: Rows, side: int, columns: list[int]) -> Table | None:
    """The `columns` that the labels in column `side` head. Any other must be a total, a count of rows, or notes."""
    labels = [row[side] for row in body]
    if len(set(columns)) < len(columns):
        if not all(map(is_word, labels)):
            return None
        raise InvalidInput(f"the rows ({listed(labels)}) repeat a label; give each state one row")
    is_headed = not header[side] or (is_word(header[side]) and (not side or len(header[side]) > 1))
    if not is_headed and not any(map(is_word, labels)):
        return None  # They are entries, which match the first row by chance.
    rows = [[row[j] for j in columns] for row in body]
    for j in sorted(set(range(len(header))) - {side, *columns}):
        cells = [row[j] for row in body]
        if is_total(header[j]) and not _sums_up([[*row, cell] for row, cell in zip(rows, cells, strict=True)]):
            raise InvalidInput(f"the column {quoted(header[j])} is not the sum of each row; correct it, or remove it")
        is_index = is_counter(cells) and header[j].lower() in ("", "#", "id", "no", "no.", "index", "unnamed: 0")
        if has_numbers(cells) and not is_total(header[j]) and not is_index:
            raise InvalidInput(
                f"the column {quoted(header[j])} matches none of the rows ({listed(labels)}); "
                "remove it, or if it is a state, give it a row"
            )
    if labels[-1].casefold() == "total":
        raise InvalidInput(f"the row {quoted(labels[-1])} is not the sum of each column; correct it, or remove it")
    return Table(rows, labels)


def _sums_up(lines: Rows) -> bool:
    """Whether in each line of numbers the last is the sum of the rest, as nearly as their rounding allows."""
    for line in lines:
        values = [value for cell in line if (value := number_in(cell)) is not None]
        slack = sum((decimal.unit for cell in line if (decimal := as_rounded(cell))), fmpq(0)) / 2
        if len(values) == len(line) and abs(sum(values[:-1], -values[-1])) > slack:
            return False
    return True


def _numbers(first: int, count: int) -> list[str]:
    return list(map(str, range(first, first + count)))


def is_total(cell: str) -> bool:
    return cell.casefold().rstrip(":") in _TOTALS


def _is_header(row: list[str], body: Rows) -> bool:
    return not has_numbers(row) or set(row) >= {each[0] for each in body}


def _is_corner(cell: str, body: Rows) -> bool:
    """Whether the first cell heads the labels, and is not an entry of a symbolic matrix such as [r a b; a s c; ...]."""
    if not cell[0].isalpha():
        return False
    is_name = len(cell) > 3 and not set(cell) & set("+*^(")
    return is_name or all(sum(number_in(entry) is None for entry in row) <= 1 for row in body)
