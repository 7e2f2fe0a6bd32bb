from collections import Counter
from fractions import Fraction
from itertools import accumulate, pairwise
from math import exp

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import exactmarkov as em
from exactmarkov.chains.maths import simulation
from tests.strategies import matrices

WEATHER = em.Chain("[.8 .2; .3 .7]", states=["sun", "rain"])


@given(matrices(), st.integers(0, 2**128))
def test_a_path_inverts_the_cumulative_sums(matrix, seed):
    path = [0]
    for word in np.random.default_rng(seed).bit_generator.random_raw(30).tolist()[1:]:
        path.append(sum(total <= Fraction(word, 2**64) for total in accumulate(matrix[path[-1]])))
    assert em.Chain(matrix, convention="rows").simulate(30, start=0, seed=seed) == path


@pytest.mark.parametrize("bits", [2, 64])
def test_compiled_and_interpreted_paths_are_the_same_and_unbiased(monkeypatch, bits):
    """With two bits to a draw, most steps need more of them, and rounding would be plain to see."""
    rows = [["1/100", "1/4", "37/50"], ["exp(-1)", "0", "1 - exp(-1)"], ["1/2", "1/2", "0"]]
    monkeypatch.setattr(simulation, "BITS", bits)
    monkeypatch.setattr(simulation, "_CHUNK", 1000)
    path = em.Chain(rows, convention="rows").simulate(8000, start=0, seed=3)
    monkeypatch.setattr(simulation, "_WORTH_COMPILED", 0)
    monkeypatch.setattr(simulation, "_WORTH_LOADING_NUMBA", 0)
    assert em.Chain(rows, convention="rows").simulate(5500, start=0, seed=3) == path[:5500]
    steps, visits = Counter(pairwise(path)), Counter(path[:-1])
    for (i, j), chance in {(0, 0): 0.01, (0, 1): 0.25, (1, 0): exp(-1), (2, 0): 0.5}.items():
        assert binomtest(steps[i, j], visits[i], chance).pvalue > 1e-3
    assert steps[1, 1] == steps[2, 2] == 0


def test_a_draw_that_ties_with_a_tiny_probability_is_continued():
    law = simulation.Law(em.Chain([["1e-30", "1 - 1e-30"], [1, 0]], convention="rows").stored.row(0))
    edge = 2**128 // 10**30
    assert [law.pick(0, iter([more]).__next__) for more in (edge - 1, edge + 1)] == [0, 1]


def test_starts():
    assert WEATHER.simulate(0, start="sun") == []
    assert WEATHER.starting_from("rain").simulate(1) == ["rain"]
    for initial in ("stationary", [30, 20]):
        firsts = [WEATHER.simulate(1, initial=initial, seed=seed)[0] for seed in range(400)]
        assert binomtest(firsts.count("sun"), 400, 0.6).pvalue > 1e-3


def test_refusals():
    with pytest.raises(em.InvalidInput, match="`start` and `initial`"):
        WEATHER.simulate(5)
    with pytest.raises(em.InvalidInput, match="needs values for a"):
        em.Chain("[1-a a; a 1-a]").simulate(5, start=0)
    with pytest.raises(em.LimitExceeded):
        WEATHER.simulate(10**9, start="sun")
    with pytest.raises(em.Undefined, match="never leave"):
        em.Counts.from_sequences("a b").estimate().simulate(3, start="a")


def test_on_the_command_line(run):
    printed = run("solve", "[.8 .2; .3 .7]", "--states", "sun,rain", "simulate", "length=9", "start=sun", "--json")
    assert printed.data["value"]["path"] == WEATHER.simulate(9, start="sun").to_list()
