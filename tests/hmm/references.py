"""Hidden Markov models by enumeration of all paths."""

from itertools import pairwise, product
from math import prod
from typing import NamedTuple

import mpmath
from hypothesis import strategies as st

import exactmarkov as em
from tests import references
from tests.strategies import laws, matrices


class Case(NamedTuple):
    matrix: list
    emissions: list
    initial: list
    observations: list
    initial_emits: bool

    def hmm(self, convention="rows"):
        matrix = self.matrix if convention == "rows" else references.transpose(self.matrix)
        chain = em.Chain(matrix, convention=convention)
        return em.HMM(chain, self.emissions, self.initial, initial_emits=self.initial_emits)

    def joint(self, observations=None):
        """The probability of each path of emitting states, together with the observations."""
        observations = self.observations if observations is None else observations
        first = self.initial if self.initial_emits else references.times([self.initial], self.matrix)[0]
        return joint(first, self.matrix, [[row[y] for row in self.emissions] for y in observations])


def joint(first, matrix, weights):
    return {
        path: first[path[0]]
        * prod(matrix[i][j] for i, j in pairwise(path))
        * prod(row[state] for row, state in zip(weights, path, strict=True))
        for path in product(range(len(matrix)), repeat=len(weights))
    }


def precise(value):
    return mpmath.mpf(value.numerator) / value.denominator


@st.composite
def cases(draw, longest=5):
    matrix, symbols = draw(matrices(largest=3)), draw(st.integers(1, 3))
    emissions = [draw(laws(symbols)) for _ in matrix]
    observations = draw(st.lists(st.integers(0, symbols - 1), min_size=1, max_size=longest))
    return Case(matrix, emissions, draw(laws(len(matrix))), observations, draw(st.booleans()))


def model_a():
    """With the observations 0 1 2 2 0 1 2 0 of the reference values."""
    return em.HMM(em.Chain("[.7 .3; .4 .6]"), "[.5 .4 .1; .1 .3 .6]", "[.6 .4]", initial_emits=False)


def model_g():
    emissions = em.Gaussian(means=["m0", "m1"], sigmas=["s0", "s1"])
    return em.HMM(em.Chain("[1-a a; b 1-b]"), emissions, "[.6 .4]", initial_emits=False)


G_POINT = {"a": ".3", "b": ".4", "m0": -1, "m1": 2, "s0": 1, "s1": ".5"}
G_DATA = [-0.8, 0.3, 2.1, 1.7, -1.5, 2.6]


def lost_state(emissions):
    return em.HMM(em.Chain("[1/2 1/2; 0 1]"), emissions, [1, 0], initial_emits=False)


def agrees(value, text, digits=29):
    with mpmath.workdps(digits + 10):
        return abs(value - mpmath.mpmathify(text)) <= abs(value) * mpmath.mpf(10) ** -digits
