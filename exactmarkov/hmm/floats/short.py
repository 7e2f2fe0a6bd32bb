"""The whole gradient of a short sequence in one kernel, since there the calls cost more than the arithmetic."""

import math
from typing import Any

from exactmarkov.hmm.floats.compiling import Floats, Indices, Unrolled, inlined, kernel
from exactmarkov.hmm.floats.sensitivities import WORK_ROWS, add_categorical, add_gaussian, contract, there_and_back

LONGEST = 256


def memory_length(states: Floats, size: int, totals: int) -> int:
    return totals + states.size + (WORK_ROWS + size + 2 * LONGEST) * size


@kernel
def gradient(
    prepared: tuple[Any, ...], emissions: Floats, rows: Indices, values: Floats, result: Floats, unrolled: Unrolled
) -> float:
    """Fill in the `result` for a Gaussian or, without `values`, a finite alphabet. Returns the log-likelihood.

    It returns NaN if the result is not finite. The memory is free again on return, and the kernel holds the GIL.
    """
    forwards, backwards, scales, first_states, emission_table, places, slopes, memory, length = prepared
    size = emissions.shape[2]
    totals, memory = memory[:length], memory[length:]
    states, memory = _carved(memory, first_states.shape)
    work, memory = _carved(memory, (1, WORK_ROWS + size, size))
    shares, memory = _carved(memory, (2, len(rows), size))
    for k in range(length):
        totals[k] = 0.0
    source, copy = first_states.reshape(states.size), states.reshape(states.size)
    for k in range(states.size):
        copy[k] = source[k]
    log = there_and_back(
        forwards,
        backwards,
        scales,
        emissions,
        rows,
        states[0],
        states[1],
        True,
        True,
        work[0],
        shares,
        totals,
        unrolled,
    )
    if len(values):
        add_gaussian(values, emission_table, shares, totals[size * (size + 1) :])
    else:
        add_categorical(rows, emission_table, shares, totals[size * (size + 1) :])
    return log if contract(totals, places, slopes, result) else math.nan


@inlined
def _carved(memory: Floats, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    length = shape[0] * shape[1] * shape[2]
    return memory[:length].reshape(shape), memory[length:]
