"""How far rounding can move a float64 log-likelihood. docs/cross-check.md derives this.

Errors are counted in units of η = 2⁻⁵³. All terms of the forward recursion are non-negative, so to first order the
error of a log-likelihood is the mean, over paths weighted by their posterior, of the relative errors along each.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from flint import fmpq

from exactmarkov.domains.functions import Scalar
from exactmarkov.domains.rationals import ROUNDING_ERRORS
from exactmarkov.errors import Error
from exactmarkov.hmm.doubles import Floats, chain_weights, double, doubles, log_density, with_logs
from exactmarkov.hmm.emissions.base import Categorical, Continuous, Emissions
from exactmarkov.hmm.emissions.densities import Exponential, Mixture, Poisson
from exactmarkov.hmm.emissions.gaussian import Gaussian
from exactmarkov.hmm.model import HiddenModel

ETA = 2.0**-53
_SAFETY = 2  # Covers the terms of second order, and the rounding of the bound itself.
_NUDGE = 2.0**-26


def rounding_bounds(model: HiddenModel, sequence: Sequence[Any], log_alphas: Floats, *, ours: bool) -> Floats:
    """A bound for log P(y₁..yₜ) at each t, given the true log αₜ. Another's also allows for the log domain."""
    (_, log_initial), (_, log_matrix) = chain_weights(model)
    size = len(log_initial)
    with np.errstate(all="ignore"):
        totals = np.logaddexp.reduce(log_alphas, axis=1)
        misread = ROUNDING_ERRORS if model.chain.region.rounding else 1
        log_emissions, errors = _emission_errors(model.emissions, sequence, misread)
        errors = errors + 3 * _size(log_emissions) + size + 6
        if not ours:
            errors += (size + 3) * (_size(log_alphas) + _size(log_emissions)) + _size(totals)[:, np.newaxis]
        errors = np.where(np.isfinite(log_alphas), np.fmin(errors, 1e290), 0)
        on_edges = 2 * _size(log_matrix)
        carried = np.empty_like(errors)
        carried[0] = errors[0] + 2 * _size(log_initial)
        for t in range(1, len(errors)):
            shares = _shares(log_alphas[t - 1, :, np.newaxis] + log_matrix, 0)
            carried[t] = errors[t] + (shares * (carried[t - 1, :, np.newaxis] + on_edges)).sum(0)
        mean = (_shares(log_alphas, 1) * carried).sum(1)
        return np.asarray(_SAFETY * ETA * (mean + size + 2 + 3 * _size(totals)))


def _size(logs: Floats) -> Floats:
    """Magnitudes. The logarithm of a true zero carries no error."""
    return np.where(np.isfinite(logs), abs(logs), 0)


def _rounding(values: Sequence[Scalar]) -> Floats:
    """How far each is from its double, at most: nothing if it is one."""
    nearest = zip(values, map(double, values), strict=True)
    return np.array(
        [0 if math.isfinite(x) and value == fmpq(*x.as_integer_ratio()) else abs(x) for value, x in nearest]
    )


def _shares(logs: Floats, axis: int) -> Floats:
    weights = np.exp(logs - logs.max(axis, keepdims=True, initial=-1e300))
    return np.asarray(weights / np.maximum(weights.sum(axis, keepdims=True), 1))


def _emission_errors(family: Emissions, sequence: Sequence[Any], misread: int) -> tuple[Floats, Floats]:
    """Each log q(yₜ|state), and the error of its usual formula, the rounding of its inputs included.

    A mean that was given as a float is held as a number up to `misread` roundings from it.
    """
    if isinstance(family, Categorical):
        logs = with_logs(family.all_rows)[1].T[sequence]
        return logs, np.ones_like(logs)
    if isinstance(family, Mixture):
        log_weights = with_logs(family.weights)[1].T[:, np.newaxis]
        logs, errors = np.array([_emission_errors(each, sequence, misread) for each in family.components]).swapaxes(
            0, 1
        )
        terms = logs + log_weights
        each = np.where(np.isfinite(terms), errors + 2 * _size(log_weights) + (len(terms) + 2) * _size(terms), 0)
        return np.logaddexp.reduce(terms), (_shares(terms, 0) * each).sum(0) + 4 * len(terms)
    if isinstance(family, Gaussian) and family.covariances is not None:
        return _vector_gaussian_errors(family, sequence, misread)
    y = np.array(list(map(double, sequence)))[:, np.newaxis]
    match family:
        case Gaussian():
            means, sigma = doubles(family.means), doubles(family.deviations)
            z = (y - means) / sigma
            shift = (_rounding(sequence)[:, np.newaxis] + misread * _rounding(family.means)) / sigma
            logs = -z * z / 2 - np.log(sigma * math.sqrt(math.tau))
            return logs, 5 * z * z + abs(z) * shift + 4 * abs(np.log(sigma)) + 6
        case Poisson():
            rates, counts = doubles(family.rates), np.maximum(y, 0)
            factorials = np.vectorize(math.lgamma)(counts + 1)
            powers = np.where(counts > 0, counts * np.log(rates), 0)
            logs = np.where(y < 0, -np.inf, powers - rates - factorials)
            return logs, 5 * _size(powers) + 3 * rates + 9 * factorials + counts
        case Exponential():
            rates = doubles(family.rates)
            return np.where(y < 0, -np.inf, np.log(rates) - rates * y), 3 * abs(np.log(rates)) + 4 * rates * abs(y) + 1
    # How a formula is evaluated is not known. Allow for its sensitivity to the observation, and a few operations.
    assert isinstance(family, Continuous)
    logs = nudged = log_density(family)(y[:, 0])
    with suppress(Error):  # The formula need not be a density just beside the observations.
        nudged = log_density(family)(y[:, 0] * (1 - _NUDGE))
    return logs, 4 * _size(nudged - logs) / _NUDGE + 8 * _size(logs) + 16


def _vector_gaussian_errors(family: Gaussian, sequence: Sequence[Any], misread: int) -> tuple[Floats, Floats]:
    points = np.array([list(map(double, vector)) for vector in sequence])
    rounding = np.array(list(map(_rounding, sequence)))
    means, covariances = doubles(family.means), doubles(family.covariances)
    dimension, gaps = means.shape[1], points[:, np.newaxis] - means
    pulls = np.einsum("sij,tsj->tsi", np.linalg.inv(covariances), gaps)
    squares = abs((pulls * gaps).sum(2))
    spreads = np.sqrt(np.einsum("sii->si", covariances))
    kappa = np.linalg.norm(np.linalg.inv(covariances / spreads[:, :, np.newaxis] / spreads[:, np.newaxis]), 2, (1, 2))
    pivots = abs(np.log(np.einsum("sii->si", np.linalg.cholesky(covariances)))).sum(1)
    logs = -(squares + np.linalg.slogdet(covariances)[1] + dimension * math.log(math.tau)) / 2
    factoring = (3 * dimension + 5) * dimension * kappa * (squares + dimension) / 2
    inputs = (abs(pulls) * (rounding[:, np.newaxis] + misread * np.array(list(map(_rounding, family.means))))).sum(2)
    return logs, factoring + inputs + (dimension + 1) * squares + 5 * pivots + 4 * dimension
