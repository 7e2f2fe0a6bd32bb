"""The most probable path, in logarithms, where nothing underflows."""

import math

import numpy as np
from numpy.typing import NDArray

from exactmarkov.hmm.float64.compiling import Floats, Indices, Unrolled, inlined, kernel
from exactmarkov.hmm.float64.panels import max_sum

RANGE = 256.0  # The best score is kept this near 0, so that a long past does not blunt the comparisons.


@kernel
def score(
    panels: Floats,
    log_emissions: Floats,
    rows: Indices,
    predicted: Floats,
    scores: Floats,
    offset: int,
    unrolled: Unrolled,
) -> float:
    """Fill `scores` from time `offset` on with the log-probability of the best path to each state.

    A whole number is taken out of a row now and then. Returns the sum of those, or -inf at an impossible observation.
    At time 0, `predicted` holds the logarithms of the initial law.
    """
    size = len(unrolled) or scores.shape[1]
    removed = 0.0
    for step in range(len(rows)):
        t, row = offset + step, rows[step]
        if t:
            max_sum(scores[t - 1], panels, predicted, t, unrolled)
        current = scores[t]
        reaches_low = passes_high = False
        for i in range(size):
            current[i] = predicted[i] + log_emissions[row, i]
            reaches_low |= current[i] >= -RANGE
            passes_high |= current[i] > RANGE
        if passes_high or not reaches_low:
            top = np.floor(_largest(current))
            if top == -math.inf:
                return -math.inf
            removed += top
            for i in range(size):
                current[i] -= top
    return removed


@inlined
def _largest(scores: Floats) -> float:
    top = -math.inf
    for i in range(len(scores)):
        top = max(top, scores[i])
    return top


@kernel
def trace_back(scores: Floats, log_arrivals: Floats, path: NDArray[np.intp], unrolled: Unrolled) -> None:
    """Fill in the best `path`, preferring the earliest state in a tie. `log_arrivals` is [to][from].

    Repeating the comparisons along this one path is far cheaper than recording the winner of each.
    """
    steps, size = len(scores), len(unrolled) or scores.shape[1]
    state = 0
    for t in range(steps - 1, -1, -1):
        arrivals = log_arrivals[state]
        best = -math.inf
        for i in range(size):
            candidate = scores[t, i] + arrivals[i] if t < steps - 1 else scores[t, i]
            if candidate > best:
                best, state = candidate, i
        path[t] = state
