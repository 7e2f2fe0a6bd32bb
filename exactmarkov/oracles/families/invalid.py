"""Inputs that are no model, each with one gross fault, so that no reasonable tolerance lets it through."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from exactmarkov.oracles.families import hmms
from exactmarkov.oracles.families.draws import Draws, Law
from exactmarkov.oracles.truths.base import Inputs, Truth, refusal

QUANTITIES = ("stationary_distribution", "hitting_time", "log_likelihood")


def invalid(draws: Draws, size: int) -> Inputs:
    """a negative entry, a wrong sum, a NaN, a wrong shape or an index out of range, which must be refused"""
    return hmms.categorical(draws, size).having(targets=[0])


def spoiled(sound: Inputs, quantity: str) -> Iterator[tuple[str, Inputs, Truth]]:
    """Each way of spoiling the inputs of a quantity, with its name."""
    for name, reason, changes in _faults(sound, quantity):
        truth = refusal(reason)
        yield name, sound.having(**changes), truth._replace(details={**truth.details, "invalid": True})


def _faults(sound: Inputs, quantity: str) -> Iterator[tuple[str, str, dict[str, Any]]]:
    matrix, size = sound["matrix"], sound.size
    for name, reason, row in _not_laws(matrix[-1]):
        yield f"matrix_{name}", f"a row of the matrix {reason}", {"matrix": [*matrix[:-1], row]}
    yield "not_square", "the matrix is not square", {"matrix": [[*row, Fraction(0)] for row in matrix]}
    if quantity == "hitting_time":
        yield "unknown_target", "a target is no state", {"targets": [size]}
    if quantity != "log_likelihood":
        return
    *others, last = sound["emissions"]["probabilities"]
    for name, reason, row in _not_laws(last):
        emissions = {"family": "categorical", "probabilities": [*others, row]}
        yield f"emissions_{name}", f"a row of the emissions {reason}", {"emissions": emissions}
    for name, reason, law in _not_laws(sound["initial"]):
        yield f"initial_{name}", f"the initial law {reason}", {"initial": law}
    for name, symbol in (("unknown_symbol", len(last)), ("negative_symbol", -1)):
        yield name, f"{symbol} is no symbol", {"observations": [*sound["observations"], symbol]}
    normal = {"family": "gaussian", "means": [Fraction(0)] * size, "variances": [Fraction(-1)] * size}
    yield "negative_variance", "a variance is negative", {"emissions": normal, "observations": [Fraction(0)] * 3}


def _not_laws(law: Law) -> Iterator[tuple[str, str, list[Any]]]:
    first, second, *rest = law
    yield "negative", "has a negative entry", [Fraction(-1, 8), first + second + Fraction(1, 8), *rest]
    yield "short", "sums to 1/2", [entry / 2 for entry in law]
    yield "nan", "holds a NaN", [math.nan, second, *rest]
