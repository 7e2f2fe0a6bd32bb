"""Right answers in forms that only students and notebooks produce."""

import math

import numpy
import pytest
import sympy

import exactmarkov as em
from exactmarkov.algebra.regions.region import Region
from exactmarkov.io.grammar.reader import Reader
from tests.grading.problems import BIKES, RUIN, WEATHER, problem


@pytest.mark.parametrize(
    ("model", "ask", "answer", "outcome"),
    [
        (BIKES, "P(X2 = b | X0 = a)", "0.36666666666666664", "correct"),
        (BIKES, "P(X2 = b | X0 = a)", "0.36666666766666664", "wrong"),
        (BIKES, "P(X2 = b | X0 = a)", "0.366666666664", "wrong"),
        (WEATHER, "stationary_distribution", "[0.6000000000000001, 0.39999999999999997]", "correct"),
        (WEATHER, "stationary_distribution", numpy.array([0.6, 0.4], complex), "correct"),
        (WEATHER, "stationary_distribution", numpy.array([0.6, 0.4j]), "unreadable"),
        (WEATHER, "eigenvalues", "1 and 1/2", "correct"),
        (WEATHER, "eigenvalues", "1, 0,5", "ambiguous"),
        (RUIN, "return_time; state = 1", math.inf, "correct"),
        (RUIN, "return_time; state = 1", sympy.oo, "correct"),
        (RUIN, "return_time; state = 1", -math.inf, "wrong"),
        (RUIN, "hitting_time; targets = [0]", numpy.array([0, *[numpy.inf] * 3]), "correct"),
        (RUIN, "absorption_time", "(0, 12/7, 15/7, 0)", "correct"),
        (RUIN, "absorption_time", "(0, 15/7, 12/7, 0)", "wrong"),
        (RUIN, "absorption_time", "(1, 12/7, 15/7, 0)", "ambiguous"),
        (RUIN, "recurrent_classes", "0 and 3", "ambiguous"),
        (RUIN, "absorbing_states", "The absorbing states are 0 and 3", "correct"),
        (RUIN, "absorbing_states", "The transient states are 0 and 3", "ambiguous"),
    ],
    ids=lambda given: str(given)[-24:],
)
def test_an_answer(model, ask, answer, outcome):
    assert em.mark(problem(model, ask), "q1", answer).outcome == outcome


def test_an_array_is_no_scalar():
    with pytest.raises(em.InvalidInput, match="not a number"):
        Reader(Region()).scalar(numpy.ones((2, 2)))
