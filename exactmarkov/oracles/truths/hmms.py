"""Truths about hidden Markov models. One bound covers both scaled recursions and those in logarithms."""

import math
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import numpy as np

from exactmarkov.core import limits
from exactmarkov.errors import LimitExceeded, Undefined
from exactmarkov.hmm.hmm import HMM
from exactmarkov.oracles.emissions import Floats, densities, logs_of
from exactmarkov.oracles.models import hmm_of, moving_hmm
from exactmarkov.oracles.numbers import DIGITS, leaves
from exactmarkov.oracles.truths.base import UNIT_ROUNDOFF, Inputs, Truth, componentwise, refusal

_WORKING_DIGITS = DIGITS + 10
_LONGEST_EXACT = 12  # Posteriors of longer sequences are rounded to DIGITS.
_SAFE_RANGE = 650  # Doubles end near exp(±708).
_USELESS = 1e-3
_IMPOSSIBLE = "the observations are impossible under the model"
_PRECISION = threading.RLock()  # FLINT has one working precision for all threads.


class _Rounding(NamedTuple):
    error: float  # Absolute in a logarithm, and so relative in a probability.
    is_in_range: bool  # Whether a recursion that only rescales each step stays clear of underflow and overflow.


def _in_turn(truth: Callable[[Inputs], Truth]) -> Callable[[Inputs], Truth]:
    @wraps(truth)
    def locked(inputs: Inputs) -> Truth:
        with _PRECISION:
            return truth(inputs)

    return locked


@_in_turn
def log_likelihood(inputs: Inputs) -> Truth:
    value = _hmm(inputs).log_likelihood(inputs["observations"], _WORKING_DIGITS)
    return _log_probability(value, _rounding(inputs))


@_in_turn
def filtered(inputs: Inputs) -> Truth:
    return _posteriors(inputs, HMM.filter, both_ways=False)


@_in_turn
def smoothed(inputs: Inputs) -> Truth:
    return _posteriors(inputs, HMM.smooth, both_ways=True)


@_in_turn
def viterbi_log_probability(inputs: Inputs) -> Truth:
    value = _hmm(inputs).viterbi_log_probability(inputs["observations"], _WORKING_DIGITS)
    return _log_probability(value, _rounding(inputs, np.maximum))


@_in_turn
def viterbi_path(inputs: Inputs) -> Truth:
    best = viterbi_log_probability(inputs)
    if best.value == -math.inf:
        return refusal(_IMPOSSIBLE)._replace(basic=None)  # All paths tie at 0, so a sound algorithm may give one.
    path = list(_hmm(inputs).viterbi_path(inputs["observations"]))
    return best._replace(compare="path", value=path, details={"score": best.value})


@_in_turn
def gradient(inputs: Inputs) -> Truth:
    if not inputs["directions"]:
        raise Undefined("every probability is 0 or 1, so there is no direction to move in")
    if _is_impossible(inputs):
        return refusal(_IMPOSSIBLE)
    model = {name: inputs[name] for name in ("matrix", "initial", "emissions")}
    slopes = [
        moving_hmm(model, direction).gradient(inputs["observations"], _WORKING_DIGITS, {"t": 0})["t"]
        for direction in inputs["directions"]
    ]
    rounding, terms = _rounding(inputs, both_ways=True), max(_terms(inputs, each) for each in inputs["directions"])
    return _absolute("entries", slopes, rounding._replace(error=2 * rounding.error * terms))


def _hmm(inputs: Inputs) -> HMM:
    return hmm_of(inputs["matrix"], inputs["initial"], inputs["emissions"])


def _is_impossible(inputs: Inputs) -> bool:
    return bool(_hmm(inputs).log_likelihood(inputs["observations"], 1) == -math.inf)


def _log_probability(value: Any, rounding: _Rounding) -> Truth:
    """Whether impossible observations give minus infinity or an error is a library's own choice."""
    return _absolute("entries", value, rounding)._replace(details={"may_refuse": True} if value == -math.inf else {})


def _absolute(compare: str, value: Any, rounding: _Rounding) -> Truth:
    _require_useful(rounding.error, max([1, *map(abs, leaves(value))]))
    return Truth(compare, value, rounding.error if rounding.is_in_range else None, absolute=rounding.error)


def _require_useful(error: float, scale: Any) -> None:
    if not error <= _USELESS * scale:
        raise LimitExceeded(
            "the bound on float64 rounding is over a thousandth of the answer, so a pass would show little"
        )


def _posteriors(inputs: Inputs, ask: Callable[..., Any], *, both_ways: bool) -> Truth:
    limits.EXPECTED_ENTRIES.check(inputs.size * len(inputs["observations"]), "the table")
    if _is_impossible(inputs):
        return refusal(_IMPOSSIBLE)
    observations, (error, is_in_range) = inputs["observations"], _rounding(inputs, both_ways=both_ways)
    _require_useful(error, 1)
    is_short = inputs["emissions"]["family"] == "categorical" and len(observations) <= _LONGEST_EXACT
    table = ask(_hmm(inputs), observations, digits=None if is_short else _WORKING_DIGITS).to_list()
    return componentwise("entries", table, 2 * error if is_in_range else None, 2 * error)


def _rounding(inputs: Inputs, add: np.ufunc = np.logaddexp, *, both_ways: bool = False) -> _Rounding:
    """Each step rounds a few times for each state, at the size of the largest logarithm that it handles."""
    emitted = densities(inputs["emissions"], inputs["observations"])
    start, moves = logs_of(inputs["initial"]), logs_of(inputs["matrix"])
    table = _sweep(add, start, moves, emitted.logs)
    one_step = max(_sizes(moves).max(), _sizes(start).max())
    sizes = 1 + one_step + _sizes(emitted.terms) + _sizes(table)
    if "means" in emitted.slopes:  # Observations and means may be rounded, or scaled, before they are subtracted.
        rounded = _sizes(np.array([inputs["emissions"]["means"] + inputs["observations"]], float))
        sizes += 2 * rounded * _sizes(emitted.slopes["means"])
    totals = add.reduce(table, axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):  # Rows are -inf once the observations are impossible.
        spread = _sizes(table - totals).max()
    if both_ways:
        later = _sweep(add, np.zeros(inputs.size), moves.T, emitted.logs[::-1])[::-1]
        sizes += _sizes(later)
        spread += _sizes(later - (totals[-1] - totals)).max()
    error = (inputs.size + 8) * float(UNIT_ROUNDOFF) * math.fsum(sizes)
    return _Rounding(error, spread + one_step + _sizes(emitted.logs).max() <= _SAFE_RANGE)


def _sweep(add: np.ufunc, start: Floats, moves: Floats, logs: Floats) -> Floats:
    table = logs.copy()
    table[0] += start
    for earlier, row in zip(table[:, :, None], table[1:], strict=False):
        row += add.reduce(earlier + moves)
    return table


def _sizes(table: Floats) -> Floats:
    """The largest finite size in each row."""
    sizes: Floats = abs(table).max(axis=-1, initial=0, where=np.isfinite(table))
    return sizes


def _terms(inputs: Inputs, direction: dict[str, Any]) -> float:
    """A bound on the sum of the sizes of the terms in a derivative, which is a posterior mean over paths."""

    def steepest(values: Any, steps: Any) -> float:
        return float(max((abs(d / p) for p, d in zip(leaves(values), leaves(steps), strict=True) if p), default=0))

    emissions, length = inputs["emissions"], len(inputs["observations"])
    terms = steepest(inputs["initial"], direction["initial"]) + length * steepest(inputs["matrix"], direction["matrix"])
    if emissions["family"] == "categorical":
        return terms + length * steepest(emissions["probabilities"], direction["emissions"]["probabilities"])
    slopes = densities(emissions, inputs["observations"]).slopes
    return terms + math.fsum(
        size for name, steps in direction["emissions"].items() for size in _sizes(slopes[name] * np.array(steps, float))
    )
