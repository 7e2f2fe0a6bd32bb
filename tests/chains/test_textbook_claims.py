"""Closed forms, eigenvalues and polynomials as textbooks and students write them."""

import json
from fractions import Fraction

import pytest

import exactmarkov as em
from exactmarkov.asks.values import Quantity
from exactmarkov.problems.claims.spectra import spelled

WEATHER, TWO_STATE, TRIANGLE = "[0.8 0.2; 0.3 0.7]", "[1-a a; b 1-b]", "[0 .5 .5; .5 0 .5; .5 .5 0]"
COINS, FLIP = "[1/2 1/2 0; 1/2 0 1/2; 0 0 1]", "[-1 1; 1 -1]"
POWER, STAY = "ask = 'transition_matrix'\nn = 'n'", "ask = 'transition_probability'\nn = 'n'\nstart = 0\nend = 0"
IN_TIME, ROOTS = STAY.replace("n = 'n'", "t = 't'"), "ask = 'eigenvalues'"
POLYNOMIAL = "ask = 'characteristic_polynomial'"


@pytest.mark.parametrize(
    ("matrix", "question", "claim", "status"),
    [
        (TWO_STATE, POWER, "P^n = 1/(a+b) [b a; b a] + (1-a-b)^n/(a+b) [a -a; -b b]", "holds"),
        (TWO_STATE, POWER, "1/(a+b) [b a; b a] + (1-a-b)^n/(a+b) [a -a; b -b]", "fails"),
        (TWO_STATE, POWER, "([[b,a],[b,a]] - (1-a-b)^n*[[-a,a],[b,-b]])/(a+b), n ≥ 0", "holds"),
        (TWO_STATE, POWER, "I + (1-(1-a-b)^n)/(a+b) [-a a; b -b]", "holds"),
        (WEATHER, POWER, "[1 2; 1 -3] [1 0; 0 2^-n] [3 2; 1 -1]/5", "holds"),
        (WEATHER, POWER, "[3 2; 1 -1] [1 0; 0 2^-n] [1 2; 1 -3]/5", "fails"),
        (WEATHER, POWER, "[1 2; 1 -3] [1 0; 0 2^-n] [1 2; 1 -3]^-1", "error"),
        (WEATHER, POWER, "[3 2; 3 2]/5 + [1 2 3]", "error"),
        (WEATHER, "ask = 'distribution'\nn = 'n'\ninitial = 0", "(3/5, 2/5) + (1/2)^n (2/5, -2/5)", "holds"),
        (WEATHER, STAY, r"\frac35+\frac{2}{5}2^{-n}", "holds"),
        (WEATHER, STAY, "p_n = A + B(1/2)^n = 3/5 + 2/5 (1/2)^n for n = 0, 1, 2, ...", "holds"),
        (WEATHER, STAY, "0.6 + 0.4*0.4^n = 0.6 + 0.4*0.5^n", "fails"),
        (WEATHER, STAY, "3/5 + 2/5(1/2)^n", "error"),
        ("[0 1; 1 0]", STAY, "1 if n is even, 0 if n is odd", "holds"),
        ("[0 1; 1 0]", STAY, "1 for odd n, 0 otherwise", "fails"),
        ("[0 1; 1 0]", STAY, r"\cos^2(n\pi/2)", "holds"),
        ("[1-p p 0 0; 0 1-p p 0; 0 0 1-p p; 0 0 0 1]", STAY[:-1] + "2", r"\binom{n}{2}p^2(1-p)^{n-2}", "holds"),
        (FLIP, IN_TIME, r"e^{-t}\cosh t", "holds"),
        (FLIP, IN_TIME, "e^-t sinh(t)", "fails"),
        (FLIP, IN_TIME, "1/2 + 1/2 e^{-2t}", "holds"),
        (FLIP, IN_TIME, "(1 + e^-2t)/2", "error"),
        (FLIP, IN_TIME.replace("'t'", "'1/2'"), "e^(-1/2) cosh(1/2)", "holds"),
        ("[-λ λ 0; 0 -λ λ; 0 0 0]", IN_TIME[:-1] + "1", "λte^{-λt}/1!", "holds"),
        (WEATHER, POLYNOMIAL, "det(P - λI) = λ^2 - 1.5λ + 0.5 = 0", "holds"),
        (WEATHER, POLYNOMIAL, "x^2 + 1 = x^2 - 1.5x + 0.5", "fails"),
        ("[0 .5 .5; 0 .5 .5; 0 0 1]", POLYNOMIAL, "λ(λ-1)(λ-1/2) = 0", "holds"),
        (TRIANGLE, ROOTS, "λ1 = 1, λ2 = λ3 = -1/2", "holds"),
        (TRIANGLE, ROOTS, "λ_1 = 1, λ_{2,3} = -1/2", "holds"),
        (TRIANGLE, ROOTS, "(λ1, λ2, λ3) = (1, -1/2, -1/2)", "holds"),
        (TRIANGLE, ROOTS, "1 and -1/2 (multiplicity 2)", "holds"),
        (TRIANGLE, ROOTS, "1 (twice), -1/2", "fails"),
        (COINS, ROOTS, "λ_1 = 1, λ_{2,3} = (1 ± √5)/4", "holds"),
        (COINS, ROOTS, "1, (1 + √5)/4 ≈ 0.809, -0.31", "holds"),
        (COINS, ROOTS, "1, (1 + √7)/4 ≈ 0.809, -0.31", "error"),
    ],
)
def test_claims(judged, matrix, question, claim, status):
    kind = "ctmc" if matrix.startswith("[-") else "chain"
    model = f"kind = '{kind}'\nconvention = 'rows'\nmatrix = '{matrix}'"
    report = judged(model, f"{question}\nanswer = {json.dumps(claim)}")
    assert report["status"] == status, report["explanation"]


def test_a_claim_is_spelled_as_it_was_read():
    chain = em.Chain(WEATHER)
    power = chain.transition_matrix("n")
    entry = Quantity((), power.entries[:1], power.region)
    assert spelled("p_n = 3/5 − 2/5 (−1/2)^{n+1}", entry) == "3/5 - 2/5*((-1)/2)^(n + 1)"
    assert spelled("[2^-n ?; 0.60 1-(n-1)]", power) == "[2^(-n), ?; 0.60, 1 - (n - 1)]"
    assert spelled("λ = 1 ± 2i", chain.eigenvalues()) == "(1 + 2*i, 1 - 2*i)"
    assert spelled("x(x-1) = 0", entry, is_polynomial=True) == "x*(x - 1)"


def test_complex_eigenvalues_become_a_complex_array():
    assert em.Chain("[0.6 0.4 0; 0 0.6 0.4; 0.2 0.2 0.6]").eigenvalues().to_numpy().tolist()[1] == 0.4 + 0.2j


def test_rates_that_cannot_be_ranked_are_uniformized_by_their_sum():
    steps = em.ContinuousChain("[-a a; b -b]").uniformization()
    assert steps.stationary_distribution() == em.Chain(TWO_STATE).stationary_distribution()
    assert steps.substitute({"a": 1, "b": 3}).transition_probability(1, 0, 1) == Fraction(1, 4)
