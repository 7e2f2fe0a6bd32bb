"""xMⁿ and x·exp(tM) as formulas in n or t."""

from collections.abc import Callable, Sequence
from math import lcm

from flint import fmpq

from exactmarkov.algebra import graph
from exactmarkov.algebra.closed_forms import Clock, ClosedForm, Recurrence
from exactmarkov.algebra.linear.powers import advance
from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Scalar
from exactmarkov.algebra.regions.region import Region
from exactmarkov.chains.maths.spectrum import characteristic_factors
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core import limits


class Evolution:
    """Some starting vectors, carried along by the part of the matrix that they can reach."""

    def __init__(self, model: StoredChain, starts: Sequence[Row], clock: Clock, region: Region) -> None:
        reachable = graph.search({state for start in starts for state in start} or [0], model.row)
        matrix = {state: model.row(state) for state in sorted(reachable)}
        factors = characteristic_factors(matrix, least=True)
        if (steady := (ZERO if clock.is_continuous else -ONE, ONE)) in factors:
            factors[steady] = 1  # Probabilities are bounded, so no power of n or t goes with this eigenvalue.
        self.region, self._recurrence = region, Recurrence(factors, clock, region)
        order = self._recurrence.order
        limits.RECURRENCE.check(order, "the closed form")
        limits.MATRIX_ENTRIES.check(order * len(starts) * len(matrix), "the closed form")
        # Steps are taken with a multiple of the matrix, so that no fraction is reduced until it is wanted.
        entries = [entry for row in matrix.values() for entry in row.values() if isinstance(entry, fmpq)]
        self._scale = fmpq(lcm(*(int(entry.denominator) for entry in entries)))
        matrix = {i: {j: entry * self._scale for j, entry in row.items()} for i, row in matrix.items()}
        self._history = [list(starts)]
        while len(self._history) < order:
            self._history.append(advance(self._history[-1], matrix, 1))

    def entry(self, start: int, state: int) -> ClosedForm:
        return self.observed(lambda law: law.get(state, ZERO), start)

    def observed(self, linear: Callable[[Row], Scalar], start: int = 0) -> ClosedForm:
        return ClosedForm(self._recurrence, (linear(x[start]) / self._scale**k for k, x in enumerate(self._history)))
