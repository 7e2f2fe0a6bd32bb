"""A model's probabilities, as they enter the float64 code."""

import sys
from typing import NamedTuple

import numpy as np

from exactmarkov.errors import InvalidInput
from exactmarkov.hmm.floats.compiling import Floats
from exactmarkov.hmm.floats.wide import exponentials


class Weights(NamedTuple):
    """Probabilities. The logarithms keep those that are too small for a double."""

    values: Floats  # The nearest doubles.
    logs: Floats  # Of the exact values: -inf only for a true zero.

    def transposed(self) -> "Weights":
        return Weights(np.ascontiguousarray(self.values.T), np.ascontiguousarray(self.logs.T))


def checked(name: str, weights: Weights, shape: tuple[int, ...]) -> Weights:
    """A private copy. The kernels test no bounds, so they rely on the shape."""
    values, logs = (np.array(part, np.float64, order="C") for part in weights)
    if values.shape != shape or logs.shape != shape:
        raise InvalidInput(f"{name} must have the shape {shape}, not {values.shape} with logarithms {logs.shape}")
    if not np.all((values >= 0) & (values < 2) & (logs < 1)):  # Rounded probabilities may pass 1 a little.
        raise InvalidInput(f"{name} must be probabilities, with their logarithms")
    return Weights(values, logs)


def widened(weights: Weights) -> Floats:
    """The weights as wide numbers: exactly their doubles where those are normal, else from their logarithms."""
    is_normal = weights.values >= sys.float_info.min
    return np.ascontiguousarray(np.where(is_normal, np.frexp(weights.values), exponentials(weights.logs)))
