"""The law, or the expected counts, after a whole number of steps: xPⁿ."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from flint import arb_mat

from exactmarkov.algebra.linear.powers import advance
from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.arithmetic import balls
from exactmarkov.algebra.numbers.formulas import ZERO, Scalar
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core import limits


def step_all(model: StoredChain, starts: Sequence[Row], steps: int) -> list[Row]:
    """Each vector after `steps` steps. Only the rows of states that can be occupied before then are needed."""
    needed: dict[int, Row] = {}
    frontier = {state for start in starts for state in start}
    for _ in range(min(steps, len(model))):
        needed |= {state: model.row(state) for state in sorted(frontier)}
        frontier = {end for state in frontier for end in needed[state] if end not in needed}
    return advance(starts, needed, steps if needed else 0)


def stopped_at(model: StoredChain, targets: Collection[int]) -> StoredChain:
    """The chain that vanishes a step after it enters a target, so that mass found there has just arrived."""
    return replace(model, rows=[{} if state in targets else row for state, row in enumerate(model.rows)])


def mass_in(states: Collection[int], law: Row) -> Scalar:
    return sum((weight for state, weight in law.items() if state in states), ZERO)


def step(model: StoredChain, start: Row, steps: int) -> Row:
    return step_all(model, [start], steps)[0]


# Powers of P - 1π in balls. The n-th is Pⁿ - 1π, without the cancellation.


class CentredPowers:
    """Some vectors times those powers, in a chain with no symbols whose one stationary law is `law`."""

    def __init__(self, model: StoredChain, law: Row, starts: Sequence[Row]) -> None:
        limits.MATRIX_ENTRIES.check(len(model) ** 2, f"a power of a matrix on {len(model):,} states")
        self._model, self._law, self._starts = model, law, starts
        self._squares: dict[int, list[Any]] = {}  # By precision.
        self._last: dict[tuple[int, int], Any] = {}  # The last partial products, which a bisection needs again.

    def after(self, steps: int, bits: int) -> list[list[Any]]:
        with balls(bits) as arithmetic:

            def lifted(rows: Sequence[Row], less: Row) -> Any:
                matrix: Any = arb_mat(len(rows), len(self._model))
                for i, row in enumerate(rows):
                    for j in row.keys() | less.keys():
                        matrix[i, j] = arithmetic.lift(row.get(j, ZERO) - less.get(j, ZERO))
                return matrix

            if bits not in self._squares:
                self._squares[bits] = [lifted(self._model.all_rows, self._law)]
            squares, rows = self._squares[bits], lifted(self._starts, {})
            while len(squares) < steps.bit_length():
                squares.append(squares[-1] * squares[-1])
            known, self._last = self._last, {}
            for bit in (bit for bit in reversed(range(steps.bit_length())) if steps >> bit & 1):
                key = bits, steps >> bit << bit
                rows = self._last[key] = known[key] if key in known else rows * squares[bit]
            return list(rows.tolist())
