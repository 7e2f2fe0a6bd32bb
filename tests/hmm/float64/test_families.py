"""Each family's log densities against mpmath, within the bounds that docs/methods/float64.md states."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactmarkov.errors import InvalidInput
from exactmarkov.hmm.float64.families import Density, Exponential, Gaussian, Mixture, Poisson, VectorGaussian
from exactmarkov.hmm.float64.wide import exponentials
from tests.hmm.float64.reference import ETA, categorical, mp, numeric, weights

quick = settings(derandomize=True, deadline=None, database=None, max_examples=150)
REALS = st.floats(-1e3, 1e3)
SCALES = st.floats(1e-6, 1e6)
HALVES = [0.5, 0.5]


def log_density(family, observation):
    return family.log_table([observation])[0][0, 0]


@quick
@given(st.floats(-2, 2) | st.floats(-1e6, 1e6) | st.floats(-1e17, -1e6) | st.floats(-1e290, -1e17))
def test_the_wide_exponential(log):
    fraction, exponent = exponentials(np.array([log]))[:, 0]
    assert abs(mp.log(fraction) + exponent * mp.ln2 - log) <= 3 * ETA * (1 if abs(log) <= 1e6 else abs(log))


@quick
@given(REALS, SCALES, REALS)
def test_gaussian(mean, sigma, y):
    square = ((mp.mpf(y) - mean) / sigma) ** 2
    error = log_density(Gaussian([mean], [sigma]), y) - mp.log(mp.npdf(y, mean, sigma))
    assert abs(error) <= ETA * (3 * square + 4 * abs(math.log(sigma)) + 3)


@quick
@given(SCALES, st.integers(0, 30) | st.integers(0, 10**7))
def test_poisson(rate, count):
    power, log_factorial = count * mp.log(rate), mp.loggamma(count + 1)
    error = log_density(Poisson([rate]), count) - (power - rate - log_factorial)
    assert abs(error) <= ETA * (5 * abs(power) + 2 * rate + 9 * log_factorial)


@quick
@given(SCALES, st.floats(0, 1e3))
def test_exponential(rate, y):
    error = log_density(Exponential([rate]), y) - (mp.log(rate) - mp.mpf(rate) * y)
    assert abs(error) <= ETA * (3 * abs(math.log(rate)) + 2 * rate * y) + 1e-300


@pytest.mark.parametrize("dimension", [1, 2, 5])
def test_vector_gaussian(dimension):
    random = np.random.default_rng(dimension)
    means, roots = random.normal(size=(2, dimension)), random.normal(size=(2, dimension, dimension))
    covariances = roots @ roots.swapaxes(1, 2) + np.eye(dimension)
    observations = random.normal(0, 5, (3, dimension))

    def expected(y, mean, covariance):
        gap, covariance = mp.matrix(y) - mp.matrix(mean), mp.matrix(covariance)
        return float(-((gap.T * covariance**-1 * gap)[0] + mp.log(mp.det(2 * mp.pi * covariance))) / 2)

    table = [[expected(y, *state) for state in zip(means, covariances, strict=True)] for y in observations]
    np.testing.assert_allclose(VectorGaussian(means, covariances).log_table(observations)[0], table, rtol=1e-14)


@quick
@given(REALS, st.sampled_from(["0", "1e-400", "0.3", "1"]))
def test_mixture(y, share):
    share = mp.mpf(share)
    family = Mixture(weights([[share, 1 - share]]), [Gaussian([1], [2]), Exponential([3])])
    density = share * mp.npdf(y, 1, 2) + (1 - share) * (3 * mp.exp(-3 * mp.mpf(y)) if y >= 0 else 0)
    assert log_density(family, y) == pytest.approx(float(mp.log(density)), rel=1e-14, abs=1e-14)


def test_true_zeros():
    assert log_density(Poisson([2]), -1) == log_density(Exponential([2]), -0.5) == -math.inf
    assert Poisson([0]).log_table([0, 1])[0].tolist() == [[0], [-math.inf]]


def test_a_custom_density_may_change_its_argument():
    def log_densities(y):
        y *= -1
        return np.log([1, 2]) + np.outer(y, [1, 2])

    observations = np.array([0.5, 900, 0.1])
    custom, known = (numeric(HALVES, np.eye(2), family) for family in (Density(log_densities), Exponential([1, 2])))
    np.testing.assert_allclose(custom.smooth(observations), known.smooth(observations), rtol=1e-13)
    assert custom.log_likelihood(observations) == pytest.approx(known.log_likelihood([0.5, 900, 0.1]), rel=1e-15)


@pytest.mark.parametrize(
    ("log_densities", "message"),
    [
        (lambda y: np.zeros((len(y), 3)), "shape"),
        (lambda y: np.zeros((len(y), 2), complex), "real numbers"),
        (lambda y: np.array([[0, 0], [0, math.nan]]), "observation number 2"),
        (lambda y: np.array([[0, 0], [math.inf, 0]]), "observation number 2"),
    ],
)
def test_a_bad_custom_density(log_densities, message):
    with pytest.raises(InvalidInput, match=message):
        numeric(HALVES, np.eye(2), Density(log_densities)).log_likelihood([1, 2])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Gaussian([0, 1], [1]), "sigmas must have the shape"),
        (lambda: Gaussian([0], [0]), "sigmas must be from"),
        (lambda: Gaussian([math.inf], [1]), "means must be from"),
        (lambda: Poisson([-1]), "rates must be from"),
        (lambda: VectorGaussian([[0, 0]], [[[1, 2], [2, 1]]]), "positive definite"),
        (lambda: Mixture(weights([[1]]), [categorical([[1]])]), "must be densities"),
        (lambda: Mixture(weights([[1]]), [Poisson([1, 2])]), "for 2 states, not 1"),
        (lambda: numeric(HALVES, np.eye(2), Poisson([1, 2, 3])), "for 3 states, not 2"),
        (lambda: numeric(HALVES, np.eye(3), Poisson([1, 2])), "matrix must have the shape"),
        (lambda: numeric([3, 0], np.eye(2), Poisson([1, 2])), "must be probabilities"),
    ],
)
def test_bad_parameters(build, message):
    with pytest.raises(InvalidInput, match=message):
        build()
