"""Seeded simulation: the hidden path exactly, and the observations in doubles."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactmarkov.chains.maths.simulation import walk
from exactmarkov.errors import InvalidInput
from exactmarkov.hmm.emissions.continuous import Exponential, Gaussian, Mixture, Poisson
from exactmarkov.hmm.emissions.family import Categorical, Emissions
from exactmarkov.hmm.float64.doubles import Floats, doubles, with_logs
from exactmarkov.hmm.stored import StoredHMM


class Sample(NamedTuple):
    path: list[Any]
    observations: list[Any]


def sample(model: StoredHMM, length: int, seed: int) -> Sample:
    random = np.random.default_rng(seed)
    path = walk(model.chain, model.first_law, length, random).astype(int)
    drawn, family = _emit(model.emissions, path, random).tolist(), model.emissions
    observations = [family.alphabet[y] for y in drawn] if isinstance(family, Categorical) else drawn
    return Sample(list(model.chain.states.at(path.tolist())), observations)


def _thresholds(rows: Floats) -> Floats:
    """Cumulative sums that end at exactly 1, so that a draw below 1 never picks an outcome of probability 0."""
    sums = rows.cumsum(axis=1)
    return np.asarray(sums / sums[:, -1:])


def _choose(rows: Any, path: NDArray[Any], random: np.random.Generator) -> NDArray[Any]:
    draws, chosen = random.random(len(path)), np.empty_like(path)
    for state, limits in enumerate(_thresholds(with_logs(rows)[0])):
        chosen[path == state] = limits.searchsorted(draws[path == state], side="right")
    return chosen


def _emit(family: Emissions, path: NDArray[Any], random: np.random.Generator) -> Any:
    match family:
        case Categorical():
            return _choose(family.all_rows, path, random)
        case Gaussian(covariances=None):
            return random.normal(doubles(family.means)[path], doubles(family.deviations)[path])
        case Gaussian():
            means, factors = doubles(family.means)[path], np.linalg.cholesky(doubles(family.covariances))[path]
            return np.asarray(means + np.einsum("tij,tj->ti", factors, random.standard_normal(means.shape)))
        case Poisson():
            if doubles(family.rates).max() > 2**52:
                raise InvalidInput("a Poisson rate above 2^52 cannot be sampled in doubles")
            return random.poisson(doubles(family.rates)[path])
        case Exponential():
            return random.exponential(1 / doubles(family.rates)[path])
        case Mixture():
            options = np.array([_emit(component, path, random) for component in family.components])
            return np.asarray(options[_choose(family.weights, path, random), np.arange(len(path))])
    raise InvalidInput("a density given only as a formula cannot be sampled; use a named family, or a mixture of them")
