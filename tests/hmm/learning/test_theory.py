"""The four assumptions, and the rates."""

import math
from fractions import Fraction

import numpy as np
import pytest

import exactmarkov as em
from tests.hmm.learning.path_sums import mp, normal

MIXING = em.Chain("[.9 .1; .2 .8]")
TRUTH = em.HMM(MIXING, em.Gaussian([0, 1], [1, 2]), 0)
NOISY = [["1-e", "e"], ["e", "1-e"]]
FIXED = [em.Gaussian([0, 1], [1, 1]), em.Gaussian([2, 3], [1, 1])]


def part(name, emissions=NOISY, chain=MIXING, parameters=None, **options):
    return em.HMM(chain, emissions, 0, parameters=parameters).learning_assumptions(**options).parts[name]


@pytest.mark.parametrize(
    ("a", "status"), [(0, "fails"), (0.75, "fails"), (0.76, "holds"), (1, "holds"), (1.01, "fails")]
)
def test_steps(a, status):
    assert part("steps", a=a).status == status


def test_what_cannot_be_known_is_undecided():
    verdict = em.HMM(MIXING, em.Gaussian(["m", 1], [1, 2]), 0).learning_assumptions(steps=lambda n: 1 / (n + 1))
    assert [name for name, each in verdict.parts.items() if each.status != "undecided"] == ["mixing"]
    assert verdict.status == "undecided"


@pytest.mark.parametrize(
    ("matrix", "status"), [("[.5 .5; 0 1]", "holds"), ("[0 1; 1 0]", "fails"), ("[1 0; 0 1]", "fails")]
)
def test_ergodicity(matrix, status):
    assert part("ergodicity", truth=em.HMM(em.Chain(matrix), "[1 0; 0 1]", 0)).status == status


@pytest.mark.parametrize(
    ("matrix", "parameters", "status"),
    [
        ("[1-a, a; b, 1-b]", None, "holds"),
        ("[1-a, a; b, 1-b]", ["0 <= a < 1"], "fails"),
        ("[1-a, a; 0, 1]", None, "fails"),
        ("[1-a, a; 1-a, a]", ["0 <= a < 1"], "undecided"),
        ("[cos(a)^2, sin(a)^2; 1/2, 1/2]", ["0 < a < pi/2"], "holds"),
    ],
)
def test_mixing(matrix, parameters, status):
    assert part("mixing", chain=em.Chain(matrix, convention="rows", parameters=parameters)).status == status


@pytest.mark.parametrize(
    ("emissions", "parameters", "status"),
    [
        (NOISY, ["0 <= e <= 1"], "holds"),
        ([["1-e", "e"], [1, 0]], ["0 <= e < 1"], "fails"),
        (em.Gaussian(["m", "k"], ["s", "t"]), ["s > t", "t > 0"], "holds"),
        (em.Gaussian(["m", "k"], ["s", "t"]), None, "fails"),
        (em.Gaussian(["m", 0], [1, 1]), ["m > 0"], "holds"),
        (em.Gaussian(["m", 0], [1, 1]), None, "fails"),
        (em.Gaussian(["abs(m)", 0], [1, 2]), None, "undecided"),
        (em.Mixture(NOISY, FIXED), None, "holds"),
        (em.Poisson(["r", 1]), None, "undecided"),
    ],
)
def test_analyticity(emissions, parameters, status):
    assert part("analyticity", emissions, parameters=parameters, truth=TRUTH).status == status


def test_zeros_do_close_in_on_a_tie():
    point = part("analyticity", em.Gaussian([-1, 2], ["s", 1]), truth=TRUTH).witness["at"]["s"]
    for y in (100, 1000):
        zero = mp.findroot(lambda s, y=y: mp.log(1 / s) - ((y + 1) / s) ** 2 / 2 + (y - 2) ** 2 / 2 - mp.pi * 1j, 1)
        assert abs(normal(y, -1, zero) / normal(y, 2, 1) + 1) < 1e-20
        assert abs(zero - int(point)) < 4 / y


@pytest.mark.parametrize(
    ("a", "exponent", "distance", "gap"),
    [("4/5", 2, Fraction(1, 2), 3), (0.85, "4/3", Fraction(1, 2), 2), (1, 2, math.inf, math.inf)],
)
def test_allowed_rates(a, exponent, distance, gap):
    run = em.RecursiveML(em.HMM(MIXING, NOISY, 0), "e=.2", a=a, every=1).feed([0, 1, 1] * 30)
    assert [rate.allowed for rate in run.rates(exponent)] == [distance, gap, gap]


def test_measured_rates_of_a_noiseless_quartic_maximum():
    """The log-likelihood is −θ⁴/2, so θ' = −2θ³ on the clock, and θ falls like γ^(−1/2)."""
    hmm = em.HMM(MIXING, em.Gaussian(["t^2", "t^2"], [1, 1]), 0)
    run = em.RecursiveML(hmm, "t=.5", c=20, n0=1000, a=0.76, every=100).feed(np.zeros(200_000))
    measured = [rate.measured for rate in run.rates("4/3", "t=0", [0])]
    assert measured == pytest.approx([0.5, 2, 3], rel=0.03)


def test_rates_are_refused_outside_the_theorem():
    run = em.RecursiveML(em.HMM(MIXING, NOISY, 0), "e=.2", a=0.6)
    with pytest.raises(em.Undefined, match="3/4 < a <= 1"):
        run.rates()
    with pytest.raises(em.InvalidInput, match="above 1 and at most 2"):
        run.rates(3)
