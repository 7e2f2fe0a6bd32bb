"""The cells of an Excel workbook, as text."""

import io
import re
import warnings
from datetime import date, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from exactmarkov.core import limits
from exactmarkov.errors import Error, InvalidInput
from exactmarkov.io.grammar.numbers import meant_by

_DIGITS_KEPT, _DIGITS_SHOWN = 15, 10  # Of a number that was typed, and of a computed one in the General format.


class Date(str):
    """A cell that a spreadsheet holds as a date or time, as it does when 1/3 is typed."""


class Number(str):
    """A cell that a spreadsheet holds as a number. Its trailing zeros are those of its format, not those typed."""


class Uncomputed(str):
    """A formula, such as =A1/3, that was saved without its value."""


def sheets_in(data: bytes, *, exact: bool = False) -> dict[str, list[list[str]]]:
    """The visible sheets that hold anything, by name.

    A number is written as it is shown, as in 0.30 or 33%, but one that was typed never loses a digit.
    With `exact` no number does: a computed third is 1/3 however it is shown.
    """
    from zipfile import ZipFile

    from openpyxl import load_workbook

    try:
        limits.FILE_SIZE.check(sum(part.file_size for part in ZipFile(io.BytesIO(data)).infolist()), "the workbook")
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which do not matter here.
            books = [load_workbook(io.BytesIO(data), read_only=True, data_only=only) for only in (True, False)]
            pairs = zip(*(book.worksheets for book in books), strict=True)
            found = {one.title: _rows(one, other, exact) for one, other in pairs if one.sheet_state == "visible"}
    except Error:
        raise
    except Exception:  # A damaged file raises whatever the zip or XML reader happens to.
        raise InvalidInput("the workbook is damaged, or is not .xlsx; save it again as .xlsx or CSV") from None
    return {name: rows for name, rows in found.items() if any(map(any, rows))}


def _rows(values: Any, formulas: Any, exact: bool) -> list[list[str]]:
    values.reset_dimensions()  # Some programs record them wrongly, which would cut rows off.
    formulas.reset_dimensions()
    rows, cells = [], 0
    for row, written in zip(values.rows, formulas.rows, strict=True):
        limits.MATRIX_ENTRIES.check(cells := cells + len(row) + 1, "the sheet")
        rows.append([_text(cell, source, exact) for cell, source in zip(row, written, strict=True)])
    return rows


def _text(cell: Any, source: Any, exact: bool) -> str:
    value = cell.value
    if source.data_type == "f":
        formula = str(getattr(source.value, "text", source.value))
        if exact and re.fullmatch(r"=[0-9]+/[1-9][0-9]*", formula):
            return formula[1:]
        if value is None and cell.data_type != "str":  # The latter is a formula whose value is empty text.
            return Uncomputed(formula)
    if isinstance(value, date | time | timedelta):
        return Date(str(value).removesuffix(" 00:00:00"))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value).strip()
    return Number(_number(value, cell.number_format or "General", exact))


def _number(value: float, style: str, exact: bool) -> str:
    style = re.sub(r'"[^"]*"|\[[^]]*\]|[\\_*].', "", style).partition(";")[0]
    number = Decimal(repr(value))
    is_typed = isinstance(value, int) or len(number.normalize().as_tuple().digits) <= _DIGITS_KEPT
    meant, is_rounded = meant_by(float(value))
    if not is_rounded and ("?/" in style or (exact and len(number.as_tuple().digits) > _DIGITS_SHOWN)):
        return str(meant)
    if exact and not is_typed:
        return repr(value)
    percent = "%" if "%" in style else ""
    number = number.scaleb(2 * len(percent))
    if (found := re.search(r"0(?:\.(0*))?", style)) and "E" not in style.upper():
        shown = number.quantize(Decimal(1).scaleb(-len(found[1] or "")), ROUND_HALF_UP, Context(prec=999))
        if shown == number or (not is_typed and found[1]):
            return f"{shown:f}{percent}"
    if not is_typed:
        return f"{Context(prec=_DIGITS_SHOWN).plus(number):f}{percent}"
    return f"{number:f}".removesuffix(".0") + percent
