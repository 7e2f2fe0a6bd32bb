"""Observations as inference takes them: positions in the alphabet, or exact numbers, or tuples of these."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, TypeAlias

from flint import fmpq

from exactmarkov.algebra.regions.region import Region
from exactmarkov.core.states import States
from exactmarkov.errors import InvalidInput, listed, located, quoted
from exactmarkov.hmm.emissions.family import Categorical, Emissions
from exactmarkov.io.files.observed import Values, is_frame, read_observed
from exactmarkov.io.grammar.numbers import read_plain
from exactmarkov.io.grammar.reader import Reader
from exactmarkov.io.paste.labels import sequence_in
from exactmarkov.io.paste.rows import cells_of, count_of, is_list, items_of, rows_of

Sequences: TypeAlias = Sequence[list[Any]]


def unread_sequences(given: Any, emissions: Emissions) -> list[list[Any]]:
    """One sequence or several, split into observations but otherwise as given."""
    if isinstance(given, PathLike) or is_frame(given):
        alphabet = emissions.alphabet if isinstance(emissions, Categorical) else None
        return list(map(items_of, saved_sequences(given, alphabet, emissions.dimension)))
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


def read_sequences(given: Any, emissions: Emissions, *, binary: bool = False) -> list[list[Any]]:
    """With `binary`, a float is its exact binary value."""
    with located("observations"):
        return read_each(unread_sequences(given, emissions), emissions, binary=binary)


def read_each(sequences: list[list[Any]], emissions: Emissions, *, binary: bool) -> list[list[Any]]:
    places = [f"sequence {k}, number" for k in range(1, len(sequences) + 1)] if sequences[1:] else ["number"]
    return [_read(sequence, emissions, place, binary) for sequence, place in zip(sequences, places, strict=True)]


def single_sequence(given: Any, emissions: Emissions, *, binary: bool) -> list[Any]:
    sequence, *others = read_sequences(given, emissions, binary=binary)
    if others or not sequence:
        raise InvalidInput("observations: give one sequence, with at least one observation")
    return sequence


def symbol_position(item: Any, alphabet: States) -> int | None:
    """`alphabet.find`, allowing that a whole number may have been saved as 2.000e+00."""
    position = alphabet.find(item)
    number = read_plain(item) if position is None and isinstance(item, str) else None
    return position if number is None else alphabet.find(str(number))


def saved_sequences(given: Any, alphabet: States | None, dimension: int | None) -> list[Any]:
    """Those in a file or a data frame."""
    sequences = read_observed(given, Values(alphabet or States([]), alphabet is None, dimension, is_usually_one=True))
    for sequence in (each for each in sequences if isinstance(each, list)):
        for number, item in enumerate(sequence, 1):
            if item is None or (isinstance(item, list) and None in item):
                raise InvalidInput(f"observation {number} is missing, and a likelihood here needs every one")
    return sequences


def _read(items: list[Any], emissions: Emissions, place: str, binary: bool) -> list[Any]:
    if isinstance(emissions, Categorical):
        positions = emissions.alphabet.find_all(items)
        if None in positions:
            positions = [symbol_position(item, emissions.alphabet) for item in items]
        if None in positions:
            number = positions.index(None)
            known = f"the alphabet is {listed(emissions.alphabet)}"
            raise InvalidInput(f"{place} {number + 1} is the unknown symbol {quoted(items[number])}; {known}")
        return list(positions)
    reader = Reader(Region(), frozenset(), binary=binary)

    def numbers(cells: list[Any], where: str) -> list[Any]:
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


def _down_a_column(given: Any, emissions: Emissions) -> list[Any]:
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


def _split(text: str, emissions: Emissions) -> list[Any]:
    if not text.strip():
        return []
    if emissions.dimension is not None:
        return rows_of(text)
    return sequence_in(text, emissions.alphabet if isinstance(emissions, Categorical) else States([]))
