"""Kernels for the gradient: the derivatives of the log-likelihood l by each probability, from one pass each way.

With α the joint vector, β the backward one and L the likelihood,

    ∂l/∂P(i → j) = Σ α_t(i) q_t+1(j) β_t+1(j) / L        ∂l/∂q_t(i) = predicted_t(i) β_t(i) / L

Neither divides by a probability, so both hold where one is zero. They can be far outside a double's range, and are
flattened only once multiplied by a wide `scale`: the size of that probability's own derivatives.

A state's *share* of an observation is ∂l/∂log q, which is its posterior; where q is zero, it is ∂l/∂q.
"""

import math
from typing import Any

from exactmarkov.hmm.float64.compiling import Floats, Indices, Unrolled, inlined, kernel
from exactmarkov.hmm.float64.forward import JOINT, PLAIN, PREDICTED, emit, log_of_total, predict
from exactmarkov.hmm.float64.panels import WIDTH
from exactmarkov.hmm.float64.wide import power_of_two, reduce_all, reduced

LARGEST_SCALE = 1e50
_LOW, _HIGH = 2.0**-250, 2.0**100  # A step's L in this range needs no rescaling.
_PLAIN_UP_TO = 200  # A factor with a lower exponent cannot make what underflowed in a plain vector matter.
_HIGHEST_EXPONENT = 1000

# The rows of `work`: two wide vectors, and then the sums for the matrix that were taken in plain doubles.
_ALPHA, _PRODUCT, WORK_ROWS = 0, 2, 4


@kernel
def there_and_back(
    forwards: tuple[Floats, Indices, Indices, Floats],
    backwards: tuple[Floats, Indices, Indices, Floats],
    scales: Floats,
    emissions: Floats,
    rows: Indices,
    ahead: Floats,
    behind: Floats,
    is_start: bool,
    is_end: bool,
    work: Floats,
    shares: Floats,
    totals: Floats,
    unrolled: Unrolled,
) -> float:
    """Take the states of the two passes over a chunk, and return the log-likelihood up to its end.

    This fills in the wide `shares`, and adds the scaled derivatives to `totals`. That and `scales` begin with the
    rows of the matrix, followed by the initial law.
    """
    size = len(unrolled) or emissions.shape[2]
    if len(unrolled):
        assert ahead.shape[1] == behind.shape[1] == WIDTH
    for t in range(len(rows)):
        if t or not is_start:
            predict(forwards[0], forwards[1], forwards[2], forwards[3], ahead, size, t, unrolled)
        for i in range(size):
            shares[0, t, i], shares[1, t, i] = ahead[PREDICTED, i], ahead[PREDICTED + 1, i]
        if not emit(ahead, emissions, rows[t], size):
            return -math.inf

    for k in range(size):
        for j in range(size):
            work[WORK_ROWS + k, j] = 0.0
    for t in range(len(rows) - 1, -1, -1):
        row, has_next = rows[t], t < len(rows) - 1 or not is_end
        if has_next:
            predict(backwards[0], backwards[1], backwards[2], backwards[3], behind, size, t, unrolled)
        for i in range(size):
            work[_ALPHA, i] = shares[0, t, i] * emissions[0, row, i]
            work[_ALPHA + 1, i] = shares[1, t, i] + emissions[1, row, i]
        shift, top, total = 0.0, 0.0, _weigh(work, behind, 0.0, size)
        if not _LOW < total < _HIGH:
            shift, top = _rescale_product(work, behind, size)
            total = _weigh(work, behind, top, size)
        inverse = 1 / total
        for i in range(size):
            fraction, exponent = behind[PREDICTED, i] * inverse, behind[PREDICTED + 1, i] - top  # β / L
            if has_next:
                _add_flows(work[_ALPHA, i] * inverse, work[_ALPHA + 1, i] - top, i, behind, scales, work, totals, size)
            if is_start and t == 0:
                by_initial = fraction * emissions[0, row, i], emissions[1, row, i] - shift + exponent
                totals[size * size + i] += _scaled(by_initial[0], by_initial[1], scales, size, i)
            if emissions[1, row, i] > -math.inf:
                shares[0, t, i], shares[1, t, i] = work[_PRODUCT, i] * inverse, work[_PRODUCT + 1, i]
            else:
                shares[0, t, i], shares[1, t, i] = shares[0, t, i] * fraction, shares[1, t, i] - shift + exponent
        emit(behind, emissions, row, size)
    for i in range(size):
        for j in range(size):
            totals[i * size + j] += work[WORK_ROWS + i, j] * _scaled(1.0, 0.0, scales, i, j)
    return log_of_total(ahead, size)


@inlined
def _weigh(work: Floats, behind: Floats, top: float, size: int) -> float:
    """Form α ∘ β, and return its sum over 2^top. That is L on the scale of this step."""
    total = 0.0
    for i in range(size):
        fraction = work[_ALPHA, i] * behind[PREDICTED, i]
        exponent = work[_ALPHA + 1, i] + behind[PREDICTED + 1, i] - top
        work[_PRODUCT, i], work[_PRODUCT + 1, i] = fraction, exponent
        total += fraction * power_of_two(exponent)
    return total


@inlined
def _rescale_product(work: Floats, behind: Floats, size: int) -> tuple[float, float]:
    """Take a power of two out of α. Return it, and the largest exponent in α ∘ β."""
    shift = reduce_all(work[_ALPHA], work[_ALPHA + 1], size)
    for i in range(size):
        work[_ALPHA + 1, i] -= shift
    _weigh(work, behind, 0.0, size)
    return shift, reduce_all(work[_PRODUCT], work[_PRODUCT + 1], size)


@inlined
def _add_flows(
    fraction: float, exponent: float, i: int, behind: Floats, scales: Floats, work: Floats, totals: Floats, size: int
) -> None:
    """One step's terms for the transitions out of state i, given α(i) / L."""
    if exponent < _PLAIN_UP_TO:
        factor, sums, arriving = fraction * power_of_two(exponent), work[WORK_ROWS + i], behind[PLAIN]
        for j in range(size):
            sums[j] += factor * arriving[j]
    else:
        for j in range(size):
            totals[i * size + j] += _scaled(fraction * behind[JOINT, j], exponent + behind[JOINT + 1, j], scales, i, j)


@inlined
def _scaled(fraction: float, exponent: float, scales: Floats, i: int, j: int) -> float:
    """A wide number times one of the scales, as a double. It is infinite if that would be near overflow."""
    fraction, exponent = reduced(fraction * scales[0, i, j], exponent + scales[1, i, j])
    return fraction * power_of_two(exponent) if exponent < _HIGHEST_EXPONENT else math.inf


@kernel
def add_categorical(rows: Indices, scales: Floats, shares: Floats, totals: Floats) -> None:
    """Add each share, times its scale, to the total for its symbol and state."""
    size = shares.shape[2]
    for t in range(len(rows)):
        row = int(rows[t])
        sums = totals[row * size :]
        for i in range(size):
            sums[i] += _scaled(shares[0, t, i], shares[1, t, i], scales, row, i)


@kernel
def add_gaussian(values: Floats, parameters: Floats, shares: Floats, totals: Floats) -> None:
    """Add the derivatives by the means, and after them those by the standard deviations: the two in `parameters`."""
    size = shares.shape[2]
    for i in range(size):
        mean, inverse, by_mean, by_sigma = parameters[0, 0, i], 1 / parameters[1, 0, i], 0.0, 0.0
        for t in range(len(values)):
            weight = shares[0, t, i] * power_of_two(shares[1, t, i])
            distance = (values[t] - mean) * inverse if weight else 0.0
            by_mean += weight * distance
            by_sigma += weight * (distance * distance - 1)
        totals[i] += by_mean * inverse
        totals[size + i] += by_sigma * inverse


@kernel
def contract(totals: Floats, places: Indices, slopes: Floats, gradient: Floats) -> bool:
    """The chain rule. Each slope has a place (total, symbol). False if the result is not finite."""
    for k in range(len(slopes)):
        gradient[places[k, 1]] += totals[places[k, 0]] * slopes[k]
    is_finite = True
    for k in range(len(gradient)):
        is_finite &= math.isfinite(gradient[k])
    return is_finite


# The whole gradient of a short sequence in one kernel, since there the calls cost more than the arithmetic.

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
