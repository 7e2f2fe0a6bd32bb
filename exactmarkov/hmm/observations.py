"""Observations as inference takes them: positions in the alphabet, or exact numbers, or tuples of these."""

import re
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from flint import fmpq

from exactmarkov.domains.region import Region
from exactmarkov.errors import InvalidInput, listed, located, quoted
from exactmarkov.hmm.emissions.base import Categorical, Emissions
from exactmarkov.reading.files import content_lines, read_array, read_text, with_decimal_point
from exactmarkov.reading.labels import sequence_in
from exactmarkov.reading.layout import cells_of, count_of, is_list, items_of, rows_of
from exactmarkov.reading.numbers import read_plain
from exactmarkov.reading.reader import Reader
from exactmarkov.states import States

Sequence: TypeAlias = list[Any]
_HEADINGS = {"observation", "observations", "obs", "symbol", "symbols", "value", "values", "data", "sequence"}


def unread_sequences(given: Any, emissions: Emissions) -> list[Sequence]:
    """One sequence or several, split into observations but otherwise as given."""
    if isinstance(given, PathLike):
        with located(str(given)):
            given = _from_file(Path(given), emissions)
    if isinstance(given, str):
        return [_split(given, emissions)]
    if not is_list(given):
        raise InvalidInput(f"{quoted(given)} is not a sequence; give a list, or one string such as 'a b b'")
    items = _down_a_column(given, emissions)
    kinds = set(map(type, items))
    is_flat = kinds <= {int, float} or (kinds == {str} and len("".join(items).split()) == 1)
    if is_flat or not any(_is_sequence(item, emissions) for item in items):
        return [items]
    return [_split(item, emissions) if isinstance(item, str) else _down_a_column(item, emissions) for item in items]


def read_sequences(given: Any, emissions: Emissions, *, binary: bool = False) -> list[Sequence]:
    """With `binary`, a float is its exact binary value."""
    with located("observations"):
        return read_each(unread_sequences(given, emissions), emissions, binary=binary)


def read_each(sequences: list[Sequence], emissions: Emissions, *, binary: bool) -> list[Sequence]:
    places = [f"sequence {k}, number" for k in range(1, len(sequences) + 1)] if sequences[1:] else ["number"]
    return [_read(sequence, emissions, place, binary) for sequence, place in zip(sequences, places, strict=True)]


def single_sequence(given: Any, emissions: Emissions, *, binary: bool) -> Sequence:
    sequence, *others = read_sequences(given, emissions, binary=binary)
    if others or not sequence:
        raise InvalidInput("observations: give one sequence, with at least one observation")
    return sequence


def _read(items: Sequence, emissions: Emissions, place: str, binary: bool) -> Sequence:
    if isinstance(emissions, Categorical):
        positions = emissions.alphabet.find_all(items)
        if None in positions:  # A whole number may have been saved as 2.000e+00.
            spelled = (str(read_plain(item)) if isinstance(item, str) else item for item in items)
            positions = [
                emissions.alphabet.find(item) if at is None else at for at, item in zip(positions, spelled, strict=True)
            ]
        if None in positions:
            number = positions.index(None)
            known = f"the alphabet is {listed(emissions.alphabet)}"
            raise InvalidInput(f"{place} {number + 1} is the unknown symbol {quoted(items[number])}; {known}")
        return list(positions)
    reader = Reader(Region(), frozenset(), binary=binary)

    def numbers(cells: Sequence, where: str) -> Sequence:
        values = reader.scalars(cells, where)
        for number, value in enumerate(values, 1):
            if not isinstance(value, fmpq):
                raise InvalidInput(f"{where} {number}: {quoted(cells[number - 1])} is not a rational number")
        return values

    if emissions.dimension is None:
        return numbers(items, place)
    vectors = []
    for number, item in enumerate(items, 1):
        with located(f"{place} {number}"):
            cells = cells_of(item) if is_list(item) or isinstance(item, str) else [item]
            if len(cells) != emissions.dimension:
                raise InvalidInput(f"it has {count_of(len(cells))}, but an observation has {emissions.dimension}")
            vectors.append(tuple(numbers(cells, "entry")))
    return vectors


def _down_a_column(given: Any, emissions: Emissions) -> Sequence:
    """The items, taking a column of scalars for one sequence, as hmmlearn does."""
    items = items_of(given) if is_list(given) else [given]
    if emissions.dimension is None and all(
        type(item) is not tuple and is_list(item) and len(item) == 1 for item in items
    ):
        return [item[0] for item in items]
    return items


def _is_sequence(item: Any, emissions: Emissions) -> bool:
    if isinstance(item, int | float):
        return False
    if emissions.dimension is not None:
        return is_list(item) and all(map(is_list, items_of(item)))
    if isinstance(emissions, Categorical) and emissions.alphabet.find(item) is not None:
        return False
    return is_list(item) or (isinstance(item, str) and len(item.split()) > 1)


def _split(text: str, emissions: Emissions) -> Sequence:
    if not text.strip():
        return []
    if emissions.dimension is not None:
        return rows_of(text)
    return sequence_in(text, emissions.alphabet if isinstance(emissions, Categorical) else States([]))


def _from_file(path: Path, emissions: Emissions) -> Any:
    """One sequence: along a line, or down a column with an optional heading. Vectors take a line each."""
    if path.suffix.lower() == ".npy":
        return read_array(path)
    lines = [line.strip() for line in content_lines(read_text(path))]
    alphabet = emissions.alphabet if isinstance(emissions, Categorical) else None
    delimiter = next((mark for mark in "\t;," if lines and mark in lines[-1].strip(",;")), None)
    rows = [_cells(line, delimiter, alphabet) for line in lines]
    if not rows:
        raise InvalidInput("it holds no observations")
    is_one_line = len(rows) == 1
    if not is_one_line and all(_is_heading(cell, alphabet) for cell in rows[0]):
        has_index = len(rows[0]) > 1 and not rows[0][0]  # As a data frame is saved.
        rows = [row[has_index:] for row in rows[1:]]
    for cell in (cell for row in rows for cell in row if alphabet is None and cell.startswith("(")):
        raise InvalidInput(
            f"{quoted(cell)} may be a spreadsheet's negative number; write its sign, or drop the brackets"
        )
    if emissions.dimension is not None:
        return rows
    if not is_one_line and max(map(len, rows)) > 1:
        raise InvalidInput("it has several lines and several columns; save one sequence, in one line or one column")
    return [cell for row in rows for cell in row]


def _cells(line: str, delimiter: str | None, alphabet: States | None) -> list[str]:
    line = line.rstrip(",;")
    if alphabet is not None and alphabet.find(line.strip('"')) is not None:
        return [line.strip('"')]
    cells = [cell.strip().strip('"') for cell in line.split(delimiter)]
    return cells if alphabet is not None else list(map(with_decimal_point, cells))


def _is_heading(cell: str, alphabet: States | None) -> bool:
    """A word is a heading only if it cannot be an observation that was mistyped."""
    if alphabet is not None and alphabet.find(cell) is not None:
        return False
    if alphabet is None or all(read_plain(str(label)) is not None for label in alphabet):
        return not cell or bool(
            re.fullmatch(r"(?!(nan|na|inf|infinity|null|none)$)[^\W\d][\w ]*(\(\D+\))?", cell.lower())
        )
    return not cell or cell.lower() in _HEADINGS
