"""Models written twice: as formulas for the package, and as mpmath functions for a sum over all hidden paths."""

from collections.abc import Callable
from itertools import pairwise, product
from typing import Any, NamedTuple

import mpmath

import exactmarkov as em

mp = mpmath.MPContext()
mp.dps = 60


def normal(y, mean, sigma):
    return mp.exp(-(((y - mean) / sigma) ** 2) / 2) / (sigma * mp.sqrt(2 * mp.pi))


def bivariate(y, mean, u, v):
    """With the covariance [[1 + u, v], [v, 2]]."""
    p, q, determinant = y[0] - mean[0], y[1] - mean[1], 2 * (1 + u) - v * v
    return mp.exp(-(2 * p * p - 2 * v * p * q + (1 + u) * q * q) / (2 * determinant)) / (
        2 * mp.pi * mp.sqrt(determinant)
    )


def poisson(y, rate):
    return rate**y * mp.exp(-rate) / mp.factorial(y)


class Family(NamedTuple):
    emissions: Any
    weights: Callable  # Of the observation, u and v: one for each state.
    observation: Callable = lambda n: n - 0.75  # Of a small whole number.


FAMILIES = {
    "categorical": Family(
        [["u", "(1-u)*v", "(1-u)*(1-v)"], ["u/2", "1/2", "(1-u)/2"]],
        lambda y, u, v: [[u, (1 - u) * v, (1 - u) * (1 - v)][y], [u / 2, 0.5, (1 - u) / 2][y]],
        lambda n: n % 3,
    ),
    "sigmas": Family(em.Gaussian(["u", "2-v"], ["v", 1]), lambda y, u, v: [normal(y, u, v), normal(y, 2 - v, 1)]),
    "variances": Family(
        em.Gaussian(["log(u)", 1], variances=["1+v", "sqrt(u)"]),
        lambda y, u, v: [normal(y, mp.log(u), mp.sqrt(1 + v)), normal(y, 1, u**0.25)],
    ),
    "vectors": Family(
        em.Gaussian([["u", 0], [1, "v"]], covariances=[[["1+u", "v"], ["v", 2]], [[1, 0], [0, 2]]]),
        lambda y, u, v: [bivariate(y, (u, 0), u, v), bivariate(y, (1, v), 0, 0)],
        lambda n: (n / 2, 1.5 - n * n / 4),
    ),
    "poisson": Family(em.Poisson(["u", "3*v"]), lambda y, u, v: [poisson(y, u), poisson(y, 3 * v)], lambda n: n),
    "exponential": Family(
        em.Exponential(["u", "1/v"]), lambda y, u, v: [u * mp.exp(-u * y), mp.exp(-y / v) / v], lambda n: n / 2
    ),
    "mixture": Family(
        em.Mixture([["u", "1-u"], ["1/4", "3/4"]], [em.Gaussian([0, "v"], [1, 2]), em.Exponential(["v", 1])]),
        lambda y, u, v: [
            u * normal(y, 0, 1) + (1 - u) * v * mp.exp(-v * y) * (y >= 0),
            normal(y, v, 2) / 4 + 3 * mp.exp(-y) / 4 * (y >= 0),
        ],
    ),
    "density": Family(
        em.Density(["exp(-abs(y-u-5))/2", "v/(pi*(v^2+y^2))"]),
        lambda y, u, v: [mp.exp(y - u - 5) / 2, v / (mp.pi * (v * v + y * y))],
    ),
}
# The chances to leave each state.
ROWS = {
    "natural": (("a", "b"), lambda a, b: (a, b)),
    "softmax": (
        ("exp(a)/(exp(a)+exp(b))", "1/(1+exp(b))"),
        lambda a, b: (1 / (1 + mp.exp(b - a)), 1 / (1 + mp.exp(b))),
    ),
    "trigonometric": (("sin(a)^2", "cos(b)^2"), lambda a, b: (mp.sin(a) ** 2, mp.cos(b) ** 2)),
}
STARTS = {"stationary": "stationary", "formula": ["a*u", "1-a*u"], "state": 1}
NAMES = ("a", "b", "u", "v")


def model(family, rows, start, initial_emits):
    (p, q), _ = ROWS[rows]
    chain = em.Chain([[f"1-{p}", p], [q, f"1-{q}"]], convention="rows", parameters=["0 < a < 1", "0 < b < 1"])
    return em.HMM(
        chain, FAMILIES[family].emissions, STARTS[start], None, ["0 < u < 1", "0 < v < 1"], initial_emits=initial_emits
    )


def log_path_sum(initial, matrix, weights):
    def probability(path):
        moves = mp.fprod(matrix[i][j] for i, j in pairwise(path))
        return initial[path[0]] * moves * mp.fprod(row[i] for row, i in zip(weights, path, strict=True))

    return mp.log(mp.fsum(map(probability, product(range(len(initial)), repeat=len(weights)))))


def log_likelihood(family, rows, start, initial_emits, observations):
    def at(a, b, u, v):
        p, q = ROWS[rows][1](a, b)
        initial = {"stationary": [q / (p + q), p / (p + q)], "formula": [a * u, 1 - a * u], "state": [0, 1]}[start]
        weights = [[1, 1]] * (not initial_emits) + [FAMILIES[family].weights(y, u, v) for y in observations]
        return log_path_sum(initial, [[1 - p, p], [q, 1 - q]], weights)

    return at


def gradient(function, point):
    orders = [[int(j == k) for j in range(len(point))] for k in range(len(point))]
    return [float(mp.diff(function, [mp.mpf(str(x)) for x in point], order)) for order in orders]
