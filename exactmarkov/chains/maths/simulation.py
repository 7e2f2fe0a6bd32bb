"""Seeded paths whose law is exactly the chain's.

A step compares a uniform number with the cumulative sums of a row. Its first 64 bits nearly always settle that; when
they equal those of a sum, more are drawn. So no probability is rounded, however small or irrational it is.
"""

import sys
from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.native.jit import cached_on_disk
from exactmarkov.algebra.numbers.formulas import ONE, Scalar
from exactmarkov.algebra.numbers.reals import Real, exact_value
from exactmarkov.algebra.regions.transcendental import sign_of
from exactmarkov.chains.maths.stored import StoredChain

BITS = 64
_CHUNK = 2**16  # Draws made at a time.
_WORTH_COMPILED = 20_000  # Steps from which compiled code pays, once numba is loaded.
_WORTH_LOADING_NUMBA = 5_000_000
_CACHED_SLOTS = 2**16  # A table this long stays in a processor's cache.
_TABLES: WeakKeyDictionary[StoredChain, tuple[Any, ...]] = WeakKeyDictionary()


class Law:
    """One row, ready to be drawn from."""

    def __init__(self, row: Row) -> None:
        self.outcomes = sorted(row)
        *sums, total = accumulate(map(row.__getitem__, self.outcomes))
        self._sums = sums if total == ONE else [each / total for each in sums]  # Doubles may miss 1 by rounding.
        self.thresholds = self._leading(BITS)

    def pick(self, draw: int, more: Callable[[], int]) -> int:
        """The outcome of a uniform number that starts with the bits `draw`, and goes on with those from `more`."""
        bits, thresholds = BITS, self.thresholds
        while thresholds[index := bisect_left(thresholds, draw)] == draw:
            bits, draw = bits + BITS, draw << BITS | more()
            thresholds = self._leading(bits)
        return self.outcomes[index]

    def _leading(self, bits: int) -> list[int]:
        scale = fmpq(2**bits)
        return [*(_floor(each * scale, bits) for each in self._sums), 2**bits - 1]


def walk(model: StoredChain, first_law: Row, length: int, random: np.random.Generator) -> NDArray[np.uint32]:
    """The positions of `length` states. It takes that many words from `random`, and a longer path extends a shorter."""
    reserve = cache(lambda: random.spawn(1)[0])
    law_from = cache(lambda state: Law(first_law if state == len(model) else model.row(state)))

    def more() -> int:
        return int(_draws(reserve(), 1)[0])

    def interpreted(draws: NDArray[np.uint64], state: int) -> list[int]:
        found = []
        for draw in draws.tolist():
            law = law_from(state)
            index = bisect_left(law.thresholds, draw)
            state = law.pick(draw, more) if law.thresholds[index] == draw else law.outcomes[index]
            found.append(state)
        return found

    path, state, tables = np.empty(length, np.uint32), len(model), _tables(model, length)
    for start in range(0, length, _CHUNK):
        part = path[start : start + _CHUNK]
        draws, done = _draws(random, len(part)), 0
        while done < len(part):
            # The compiled loop is left the steps that 64 bits settle, apart from the first.
            found = interpreted(draws[done : done + 1] if tables else draws, state)
            part[done : done + len(found)] = found
            done += len(found)
            done = _compiled()(part, done, draws, *tables) if tables else done
            state = int(part[done - 1])
    return path


def _draws(random: np.random.Generator, count: int) -> NDArray[np.uint64]:
    words = np.asarray(random.bit_generator.random_raw(count))
    words >>= np.uint64(64 - BITS)
    return words


def _floor(value: Scalar, bits: int) -> int:
    if isinstance(value, fmpq):
        return int(value.floor())
    nearest = int((exact_value(Real.of(value).accurate(bits // 3 + 5)) + fmpq(1, 2)).floor())
    return nearest - (sign_of(value - nearest) < 0)


def _tables(model: StoredChain, length: int) -> tuple[Any, ...]:
    """The last arguments of `_advance`, or nothing if compiled code would not pay."""
    least = _WORTH_COMPILED if "numba" in sys.modules else _WORTH_LOADING_NUMBA
    if model not in _TABLES and length >= max(least, len(model)) and None not in model.rows:
        laws = list(map(Law, model.all_rows))
        starts = np.array([0, *accumulate(len(law.outcomes) for law in laws)])
        thresholds = np.array([threshold for law in laws for threshold in law.thresholds], np.uint64)
        outcomes = np.array([outcome for law in laws for outcome in law.outcomes], np.uint32)
        slots = min(max(_CACHED_SLOTS, 4 * len(outcomes)), 128 * len(outcomes)) // len(model)
        bits = min(slots.bit_length() - 1, BITS)
        shift = np.uint64(BITS - bits)
        # Slots are numbered through all the rows. One is settled unless a threshold lies in it.
        rows = np.repeat(np.arange(len(model), dtype=np.uint64), np.diff(starts))
        edges = (rows << np.uint64(bits) | thresholds >> shift).astype(int)
        guide = np.repeat(outcomes, np.diff(edges, prepend=-1)).astype(np.min_scalar_type(-len(model)))
        crowded, firsts = np.unique(edges, return_index=True)
        guide[crowded] = ~(firsts - starts[rows[firsts]])
        _TABLES[model] = guide.reshape(len(model), -1), shift, starts, thresholds, outcomes
    return _TABLES.get(model, ())


def _advance(
    path: Any, done: int, draws: Any, guide: Any, shift: Any, starts: Any, thresholds: Any, outcomes: Any
) -> int:
    """Fill in the path until it ends or a draw needs more bits, and return how much of it is done.

    For a state and a draw's first few bits, `guide` has the next state, or else ~i, to search from the row's i-th sum.
    """
    state = np.uint64(path[done - 1])
    for time in range(done, len(path)):
        draw = draws[time]
        following = guide[state, draw >> shift]
        if following < 0:
            index = starts[state] + ~following
            while thresholds[index] < draw:
                index += 1
            if thresholds[index] == draw:
                return time
            state = np.uint64(outcomes[index])
        else:
            state = np.uint64(following)
        path[time] = state
    return len(path)


@cache
def _compiled() -> Any:
    return cached_on_disk(_advance)
