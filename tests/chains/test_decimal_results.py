"""A result in digits stands for its exact value: when it is compared, given back, claimed or certified."""

import pickle
from fractions import Fraction
from math import cos, pi
from pathlib import Path

import pytest

import exactmarkov as em
from exactmarkov.chains.maths import steps
from exactmarkov.core import limits
from exactmarkov.problems.answers import answer, answer_in
from exactmarkov.problems.problem import read_question, read_sheet
from exactmarkov.problems.spec import ModelSpec

LAW = [Fraction(1 + j % 2, 48) for j in range(32)]
SIGNS = [(-1) ** j for j in range(32)]
DRAWS = em.Chain([LAW] * 32, convention="rows")  # Its steps are independent, so every value is a short fraction.


@pytest.fixture(autouse=True)
def _fractions_soon_seem_long(monkeypatch):
    monkeypatch.setattr(limits, "FRACTION_DIGITS", 10)
    monkeypatch.setattr(steps, "_QUICK", 0)
    monkeypatch.setattr(limits, "EXTRA_BITS", 256)


def verdict(ask, claim, **given):
    spec = ModelSpec.of(DRAWS)
    found = answer(spec, read_question("", {"ask": ask, "answer": claim, **given}, spec)).verdict
    return found.status


@pytest.mark.parametrize("asked", [{}, {"digits": 5}])
def test_it_is_compared_and_given_back_exactly(asked):
    law = DRAWS.ask("distribution", n=20, initial=0, **asked)
    assert not isinstance(law[0], Fraction)
    assert law[0].exact() == LAW[0]
    assert {law} == {DRAWS.stationary_distribution()}
    assert DRAWS.is_stationary(law).status == DRAWS.is_stationary(list(law)).status == "holds"
    assert em.Chain(DRAWS.ask("transition_matrix", n=20, **asked)).transition_probability(1, 0, 1) == LAW[1]


def test_a_copy_keeps_only_digits_and_their_rounding_refutes_nothing():
    copy = pickle.loads(pickle.dumps(DRAWS.distribution(20, initial=0)))
    assert DRAWS.is_stationary(copy).status == "undecided"


def test_a_zero_that_comes_of_cancelling_is_found():
    assert DRAWS.ask("Cov(X1, X20)", initial=0) == DRAWS.autocorrelation(SIGNS, 20) == 0


def test_an_exact_claim_is_confirmed_and_certified_exactly():
    far = {"n": 20, "start": 0, "end": 1}
    assert verdict("variance_of_mean", "2/45", f=SIGNS, samples=20) == "holds"
    assert [x for _, x in em.certify(DRAWS, "transition_probability", answer="1/24", **far).verdicts] == ["holds"]


def test_mass_that_keeps_circling_has_no_limit_in_digits_either():
    moves = [(i, j % 40, "1/4") for i in range(40) for j in (i + 1, i + 7, i + 20)]
    moves += [(i, 40, "1/4") for i in range(40)]
    chain = em.Chain.from_transitions([*moves, (40, 41, 1), (41, 40, 1)])
    with pytest.raises(em.Undefined):
        chain.ask("limiting_distribution", start=0, digits=6)


def test_an_entry_that_does_not_exist_is_nan_in_numpy():
    times = em.ContinuousChain("[-1 1 0; 1 -1 0; 0 0 0]").return_time().to_numpy()
    assert list(times) == pytest.approx([2, 2, float("nan")], nan_ok=True)


def test_eigenvalues_past_the_limit_for_exact_ones_come_in_digits(monkeypatch):
    monkeypatch.setattr(limits, "SPECTRUM", limits.Limit(35, "states"))
    model = "[model]\nstates = '0..39'\nrule = 'P(i, min(i+1, 39)) = 1/4; P(i, max(i-1, 0)) = 1/4; P(i, i) = rest'"
    (problem,) = read_sheet(f"{model}\n[[question]]\nask = 'eigenvalues'", Path()).problems
    found = sorted(map(float, answer_in(problem, problem.questions[0]).value.to_list()), reverse=True)
    assert found == pytest.approx([(1 + cos(k * pi / 40)) / 2 for k in range(40)], abs=1e-9)
