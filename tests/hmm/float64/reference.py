"""Models in 60 digits, and their answers by methods that share nothing with the kernels."""

from itertools import pairwise, product
from typing import NamedTuple

import mpmath
import numpy as np

from exactmarkov.core.states import States
from exactmarkov.hmm.float64.families import Gaussian
from exactmarkov.hmm.float64.model import NumericHMM
from exactmarkov.hmm.float64.observations import Categorical
from exactmarkov.hmm.float64.wide import Weights

mp = mpmath.mp.clone()
mp.dps = 60
ETA = 2.0**-53
exact = np.vectorize(mp.mpf, otypes=[object])


def as_exact(values):
    return exact(np.array(values, object))


def weights(values):
    values = as_exact(values)
    return Weights(values.astype(float), np.vectorize(mp.log, otypes=[object])(values).astype(float))


def numeric(initial, matrix, emissions, states=None):
    return NumericHMM(States(states or range(len(initial))), weights(initial), weights(matrix), emissions)


def categorical(table, alphabet=None):
    return Categorical(weights(table), States(alphabet or range(len(table[0]))))


class Case(NamedTuple):
    model: NumericHMM
    observations: list
    initial: np.ndarray
    matrix: np.ndarray
    emitted: np.ndarray  # [t][state]

    @classmethod
    def categorical(cls, initial, matrix, table, observations):
        model = numeric(initial, matrix, categorical(table))
        return cls(model, observations, as_exact(initial), as_exact(matrix), as_exact(table).T[observations])

    @classmethod
    def gaussian(cls, initial, matrix, means, sigmas, observations):
        emitted = [[mp.npdf(y, mean, sigma) for mean, sigma in zip(means, sigmas, strict=True)] for y in observations]
        model = numeric(initial, matrix, Gaussian(means, sigmas))
        return cls(model, observations, as_exact(initial), as_exact(matrix), np.array(emitted))

    def weight(self, path):
        moves = mp.fprod(self.matrix[i, j] for i, j in pairwise(path))
        return self.initial[path[0]] * moves * mp.fprod(self.emitted[t, i] for t, i in enumerate(path))

    def by_enumeration(self):
        """P(X_t, y_1..y_t), P(X_t, all the observations) and the best path's weight, from every path."""
        steps, size = self.emitted.shape
        joint, smoothed = as_exact(np.zeros((2, steps, size)))
        for t in range(steps):
            paths = {path: self.weight(path) for path in product(range(size), repeat=t + 1)}
            for path, weight in paths.items():
                joint[t, path[-1]] += weight
        for path, weight in paths.items():
            for t, i in enumerate(path):
                smoothed[t, i] += weight
        return joint, smoothed, max(paths.values())

    def by_recursion(self):
        """The same, from the unscaled textbook recursions."""
        joint, future = [self.initial * self.emitted[0]], [np.ones(len(self.initial), int)]
        best = joint[0]
        for emitted in self.emitted[1:]:
            joint.append(joint[-1] @ self.matrix * emitted)
            best = (best[:, None] * self.matrix).max(axis=0) * emitted
        for emitted in self.emitted[:0:-1]:
            future.append(self.matrix @ (emitted * future[-1]))
        return np.array(joint), np.array(joint) * np.array(future[::-1]), best.max()
