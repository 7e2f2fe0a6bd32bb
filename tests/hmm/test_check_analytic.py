"""`check_analytic` on functions whose singularities are known."""

import cmath
from itertools import pairwise, product

import mpmath
import numpy as np
import pytest
import sympy
from flint import fmpq, fmpq_poly
from hypothesis import given, settings
from hypothesis import strategies as st

import exactmarkov as em


def path_sum(word):
    """The likelihood of a binary symmetric model, as a polynomial in its error probability."""
    error, flip, total = fmpq_poly([0, 1]), fmpq(3, 10), 0
    for path in product("01", repeat=len(word)):
        term = fmpq_poly([fmpq(1, 2)])
        for a, b in pairwise(path):
            term *= flip if a != b else 1 - flip
        for state, symbol in zip(path, word, strict=True):
            term *= error if state != symbol else 1 - error
        total += term
    return total


POLYNOMIAL = path_sum("0010111001")
REACH = min(abs(complex(root) - 0.1) for root, _ in POLYNOMIAL.complex_roots())


def likelihood(z):
    return mpmath.polyval([mpmath.mpf(int(c.p)) / int(c.q) for c in reversed(POLYNOMIAL.coeffs())], z)


def log_likelihood(z):
    return mpmath.log(likelihood(z))


@pytest.mark.parametrize(
    "function",
    [
        mpmath.exp,
        lambda z: mpmath.sin(20 * z),
        lambda z: 3,
        lambda z: 0,
        lambda z: z - 1,
        lambda z: z**63,
        lambda z: z**128,
        cmath.exp,
        np.sin,
        lambda z: z * cmath.exp(z),
        lambda z: complex(z) ** 9 + 1000,
    ],
)
def test_entire_functions_hold(function):
    verdict = em.check_analytic(function, 0, 1)
    assert {(each.status, each.evidence) for each in [verdict, *verdict.parts.values()]} == {("holds", "numerical")}
    assert "not a proof" in verdict.explanation


@pytest.mark.parametrize(
    "function",
    [
        abs,
        mpmath.conj,
        mpmath.re,
        lambda z: complex(z).conjugate(),
        lambda z: mpmath.log(abs(likelihood(z))),
        lambda z: 10**12 + z + mpmath.conj(z) / 10**9,
    ],
)
def test_functions_that_are_nowhere_analytic_fail(function):
    verdict = em.check_analytic(function, "1/10", "1/20")
    assert (verdict.status, verdict.evidence) == ("fails", "numerical")
    assert [verdict.parts[name].status for name in ("cauchy_riemann", "cauchy_integral", "taylor")] == ["fails"] * 3


def test_the_log_likelihood_holds_near_its_radius_and_gives_its_series():
    verdict = em.check_analytic(log_likelihood, "1/10", 0.9 * REACH)
    assert verdict.status == "holds"
    witness = verdict.witness
    assert witness["evaluations"] < 700
    with mpmath.workdps(50):
        series = mpmath.taylor(log_likelihood, mpmath.mpf(1) / 10, 6)
        for true, found, error in zip(series, witness["coefficients"], witness["coefficient_errors"], strict=False):
            assert abs(true - found) <= error < 1e-12


@pytest.mark.parametrize("ratio", [1.001, 1.1])
def test_a_zero_of_the_likelihood_fails_its_logarithm_only(ratio):
    verdict = em.check_analytic(log_likelihood, "1/10", ratio * REACH)
    inside = sum(n for root, n in POLYNOMIAL.complex_roots() if abs(complex(root) - 0.1) < ratio * REACH)
    assert verdict.status == "fails"
    assert verdict.parts["zeros"].witness["exponential_winding"] == inside
    assert em.check_analytic(likelihood, "1/10", ratio * REACH).witness["winding"] == inside


@settings(max_examples=16)
@given(
    st.sampled_from([0.2, 0.8, 0.97, 1.001, 1.3, 3]),
    st.floats(0, 6.25),
    st.sampled_from([lambda u: 1 / u, lambda u: u**-2, mpmath.log, mpmath.sqrt, cmath.log]),
)
def test_a_singularity_is_never_put_on_the_wrong_side(distance, angle, kind):
    place = cmath.rect(distance, angle)
    status = em.check_analytic(lambda z: kind(1 - z / place), 0, 1, digits=10).status
    assert status == ("fails" if distance < 1 else "holds") or (status == "undecided" and abs(distance - 1) < 0.05)


@pytest.mark.parametrize(
    "function",
    [
        lambda z: z**1023,
        lambda z: cmath.exp(1000 * z),
        lambda z: 1e15 + complex(z).conjugate(),
        lambda z: 10**60 + abs(z),
    ],
)
def test_what_cannot_be_resolved_is_undecided(function):
    assert em.check_analytic(function, 0, 1).status == "undecided"


def test_a_point_without_a_value_is_the_witness():
    for function in (lambda z: 1 / (z - 1j), lambda z: mpmath.log(z - 1j)):
        verdict = em.check_analytic(function, "i", 1)
        assert (verdict.status, verdict.witness["at"]) == ("fails", 1j)


def test_the_precision_is_raised_and_restored():
    seen = []

    def meddling(z):
        seen.append(mpmath.mp.dps)
        value, mpmath.mp.dps = mpmath.exp(z), 5
        return value

    with mpmath.workprec(61):
        assert em.check_analytic(meddling, 1 + 2j, mpmath.mpf(1), digits=60).witness["digits"] == 60
        assert mpmath.mp.prec == 61
    assert min(seen) > 60


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("exp", 0, 1), "cannot be called"),
        ((abs, "x", 1), "center"),
        ((abs, mpmath.inf, 1), "center"),
        ((abs, 0, 0), "radius"),
        ((abs, 0, "i"), "radius"),
        ((abs, 0, 1, 2), "digits"),
        ((str, 0, 1), "not a number"),
        ((lambda z: {}[z], 0, 1), "raised KeyError"),
    ],
)
def test_bad_input_is_refused(arguments, words):
    with pytest.raises(em.InvalidInput, match=words):
        em.check_analytic(*arguments)


@pytest.mark.parametrize("center", [1 + 2j, np.complex64(1 + 2j), mpmath.mpc(1, 2), 1 + 2 * sympy.I, "1 + 2i"])
def test_every_form_of_a_complex_centre(center):
    assert complex(em.check_analytic(lambda z: z, center, 1).witness["coefficients"][0]) == pytest.approx(1 + 2j)
