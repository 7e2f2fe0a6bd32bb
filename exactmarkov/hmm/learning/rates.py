"""Rates of convergence, as powers of the clock γ: those that the theorem allows, and those that a run shows."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from exactmarkov.domains.rationals import to_fraction
from exactmarkov.errors import InvalidInput, Undefined
from exactmarkov.hmm.floats.compiling import Floats
from exactmarkov.hmm.learning.recursive import Trajectory
from exactmarkov.hmm.learning.steps import PowerLaw, Steps

_POINTS = 40
_FEWEST_POINTS = 5
_STRETCH = 100  # The last step that is measured is this many times the first.


class Rate(NamedTuple):
    """A quantity falls like γ^−rate. A measured rate is evidence from one run, and may exceed the allowed one."""

    allowed: Any  # A Fraction or inf. Every smaller rate is guaranteed if the assumptions hold and the run is bounded.
    measured: float | None


class Rates(NamedTuple):
    distance: Rate  # From the estimate to its limit.
    likelihood_gap: Rate  # Between the mean log-likelihoods there.
    squared_gradient: Rate


def allowed_rates(steps: Steps, exponent: fmpq) -> tuple[Any, Any, Any]:
    """For α = c/(n + n0)^a, Σ α² γ^(2r) is finite just when r < (a − 1/2)/(1 − a)."""
    if not 1 < exponent <= 2:
        raise InvalidInput("exponent: a Łojasiewicz exponent is above 1 and at most 2; a regular maximum has 2")
    if not isinstance(steps, PowerLaw) or not fmpq(3, 4) < steps.a <= 1:
        raise Undefined("the theorem gives rates here only for the step sizes c / (n + n0)^a with 3/4 < a <= 1")
    a, mu = to_fraction(steps.a), to_fraction(exponent)
    rate = min((2 * a - 1) / (2 - 2 * a) if a < 1 else math.inf, 1 / (2 - mu) if mu < 2 else math.inf)
    return rate - 1, mu * rate, mu * rate


def measured_rates(
    trajectory: Trajectory, limit: Floats, is_own: bool, judge: Callable[[Floats], tuple[float, Floats]] | None
) -> list[float | None]:
    """Least-squares slopes of logarithms. `judge` gives the log-likelihood of some data, and its gradient.

    If the limit `is_own`, the run's last estimate, then the last three quarters are too near it to be measured.
    """
    last = (len(trajectory.steps) - 1) // (4 if is_own else 1)
    if last < 2 * _FEWEST_POINTS:
        raise InvalidInput("the trajectory is too short to measure a rate; feed more observations, or lower `every`")
    rows = np.unique(np.geomspace(max(last // _STRETCH, 1), last, _POINTS).round().astype(int))
    clock, estimates = trajectory.clock[rows], trajectory.estimates[rows]
    distance = _decay(clock, np.linalg.norm(estimates - limit, axis=1))
    if judge is None:
        return [distance, None, None]
    values, gradients = map(np.array, zip(*map(judge, estimates), strict=True))
    return [distance, _decay(clock, abs(values - judge(limit)[0])), _decay(clock, (gradients**2).sum(axis=1))]


def _decay(clock: Floats, sizes: Floats) -> float | None:
    kept = sizes > 0
    if len(np.unique(clock[kept])) < _FEWEST_POINTS:
        return None
    return -float(np.polyfit(np.log(clock[kept]), np.log(sizes[kept]), 1)[0])
