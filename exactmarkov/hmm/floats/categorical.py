"""Emissions from a finite alphabet."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactmarkov.errors import InvalidInput, listed
from exactmarkov.hmm.floats.compiling import Floats, Indices, kernel
from exactmarkov.hmm.floats.observations import CHUNK_ENTRIES, Family, Refused, Run
from exactmarkov.hmm.floats.weights import Weights, checked, widened
from exactmarkov.hmm.observations import symbol_position
from exactmarkov.states import States

_INTEGER = re.compile(r"-?[0-9]{1,18}")
_LOOKUP_SLACK = 1 << 16  # The most unused entries in a table from integers to symbols.


class Categorical(Family):
    """`weights` is [state][symbol]. Observations are labels of the alphabet, never positions."""

    alphabet: States

    def __init__(self, weights: Weights, alphabet: States) -> None:
        self.size = len(weights.values)
        by_symbol = checked("emissions", weights, (self.size, len(alphabet))).transposed()
        self.alphabet = alphabet
        self._logs = by_symbol.logs
        self._wide = widened(by_symbol)
        self._positions = {key: alphabet.find(key) for label in alphabet for key in (label, str(label))}
        self._lowest, self._lookup = _integer_lookup(alphabet)

    def chunk_length(self) -> int:
        return CHUNK_ENTRIES

    def log_table(self, chunk: Run) -> tuple[Floats, Indices]:
        return self._logs, self._rows(chunk)

    def wide_table(self, chunk: Run) -> tuple[Floats, Indices]:
        return self._wide, self._rows(chunk)

    def is_sequence(self, item: Any) -> bool:
        return super().is_sequence(item) and self.alphabet.find(item) is None

    def _rows(self, chunk: Run) -> Indices:
        if isinstance(chunk, np.ndarray):
            if chunk.ndim > 1:
                raise Refused(0, "is not a single symbol")
            if chunk.dtype.kind == "i" or (chunk.dtype.kind == "u" and chunk.max() < 2**63):
                rows = np.empty(len(chunk), np.uint64)
                if _look_up(np.ascontiguousarray(chunk, np.int64), self._lowest, self._lookup, rows):
                    return rows
            chunk = chunk.tolist()
        try:
            return np.fromiter(map(self._positions.__getitem__, chunk), np.uint64, len(chunk))
        except (KeyError, TypeError):
            return np.array([self._row(index, symbol) for index, symbol in enumerate(chunk)], np.uint64)

    def _row(self, index: int, symbol: object) -> int:
        with suppress(InvalidInput):  # Such as 1/0.
            if (position := symbol_position(symbol, self.alphabet)) is not None:
                return position
        raise Refused(index, f"is not in the alphabet; the symbols are {listed(self.alphabet)}")


def _integer_lookup(alphabet: States) -> tuple[int, NDArray[np.int64]]:
    """The lowest integer that names a symbol, and from it upwards the symbols' positions, or -1. May be empty."""
    integers = [int(text) for text in map(str, alphabet) if _INTEGER.fullmatch(text)]
    if not integers or max(integers) - min(integers) > len(integers) + _LOOKUP_SLACK:
        return 0, np.empty(0, np.int64)
    lowest = min(integers)
    lookup = np.full(max(integers) - lowest + 1, -1, np.int64)
    for integer in integers:
        if (position := alphabet.find(integer)) is not None:
            lookup[integer - lowest] = position
    return lowest, lookup


@kernel
def _look_up(integers: NDArray[np.int64], lowest: int, lookup: NDArray[np.int64], rows: Indices) -> bool:
    """Fill in `rows`, or return False if some integer is not in the table."""
    for t in range(len(integers)):
        if not lowest <= integers[t] < lowest + len(lookup):
            return False
        position = lookup[np.uint64(integers[t] - lowest)]
        if position < 0:
            return False
        rows[t] = position
    return True
