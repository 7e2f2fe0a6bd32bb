from fractions import Fraction
from itertools import product

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov.algebra.regions import region, several_symbols
from exactmarkov.core import limits
from tests.strategies import symbolic_matrices

TWO_STATES = "[1-a a; b 1-b]"
ROTATION = "[0 p 1-p; 1-p 0 p; p 1-p 0]"
GRID = [Fraction(0), Fraction(1, 2), Fraction(1)]


@given(
    symbolic_matrices(largest=3),
    st.sampled_from(["is_irreducible", "is_aperiodic", "is_absorbing", "is_reversible", "has_unique_stationary"]),
)
def test_a_verdict_on_a_closed_region_agrees_with_its_points(matrix, name):
    chain = em.Chain(matrix, convention="rows", parameters=["0 <= p <= 1", "0 <= q <= 1"])
    verdict = chain.ask(name)
    seen = {bool(chain.substitute(p=p, q=q).ask(name)) for p, q in product(GRID, GRID)}
    assert seen <= {"everywhere": {True}, "nowhere": {False}, "partly": {True, False}}[verdict.extent]
    for key, expected in (("at", False), ("holds_at", True)):
        point = (verdict.witness or {}).get(key)
        if point and all(isinstance(value, Fraction) for value in point.values()):
            assert bool(chain.substitute(point).ask(name)) == expected


def test_a_property_true_at_one_value_fails_with_both_sides():
    verdict = em.Chain(ROTATION, convention="rows").is_reversible()
    assert (verdict.status, verdict.extent, verdict.witness["holds_at"]) == ("fails", "partly", {"p": Fraction(1, 2)})
    assert em.Chain(ROTATION, convention="rows", parameters="0 < p < 1, p != 1/2").is_reversible().extent == "nowhere"


def test_a_property_true_only_at_an_irrational_value_is_noticed():
    verdict = em.Chain("[1-p^2 p^2; 1/2 1/2]", parameters="0 < p < 1").is_stationary(["1/2", "1/2"])
    assert verdict.extent == "partly"
    assert verdict.witness["holds_at"]["p"].startswith("0.70710678")


def test_a_negative_entry_in_a_thin_sliver_is_found():
    entry = "((p - 1/3)^2 - 1e-30)"
    verdict = em.is_stochastic([[entry, f"1 - {entry}"], [1, 0]], "rows", parameters="0 < p < 1")
    assert abs(verdict.witness["at"]["p"] - Fraction(1, 3)) < Fraction(1, 10**15)


def test_an_entry_that_vanishes_inside_the_region_changes_the_graph():
    chain = em.Chain("[1-(a-b)^2, (a-b)^2; 1/2, 1/2]", parameters=["0 < a < 1", "0 < b < 1"])
    at = chain.is_irreducible().witness["at"]
    assert at["a"] == at["b"]
    assert chain.stationary_distribution().exceptions == ("a = b",)
    with pytest.raises(em.Undefined, match="depends on the parameters"):
        chain.communicating_classes()


def test_symbols_without_conditions_keep_entries_positive():
    chain = em.Chain(TWO_STATES)
    assert chain.parameters == ("a < 1", "a > 0", "b > 0", "b < 1")
    assert chain.is_regular()
    assert chain.substitute(a=0).absorbing_states() == (0,)
    with pytest.raises(em.InvalidInput, match="negative"):
        chain.substitute(a=2)


def test_a_default_range_does_not_narrow_a_stated_one():
    chain = em.Chain("[1-p p; p*q 1-p*q]", convention="rows", parameters="0 <= p <= 1")
    assert chain.is_irreducible().witness["at"]["p"] == 0
    assert em.Chain(chain.matrix).is_irreducible().extent == "partly"


@pytest.mark.parametrize("entry", ["(1-p)^365", "p^100", "1e-9000*p", "(p^2 + p^61)/2"])
def test_high_degrees_and_long_coefficients_are_decided(entry):
    assert em.Chain(
        [[entry, f"1 - {entry}"], ["1-(1-p)^60", "(1-p)^60"]], convention="rows", parameters="0<p<1"
    ).is_regular()


def test_what_fails_with_every_edge_needs_no_cases(monkeypatch):
    monkeypatch.setattr(limits, "GRAPH_CASES", 1)
    assert em.Chain("[1-a a; 0 1]", parameters="0 <= a <= 1").is_irreducible().extent == "nowhere"


def test_equations_between_symbols():
    chain = em.Chain("[q p; 1/2 1/2]", parameters=["p + q = 1", "p > 0", "q > 0"])
    assert chain.substitute(q="1/4").matrix == [[0.25, 0.75], [0.5, 0.5]]
    with pytest.raises(em.InvalidInput, match="not allowed"):
        chain.substitute(p="1/2", q="1/4")
    circle = em.Chain("[c^2 s^2; s^2 c^2]", parameters=["c^2 + s^2 = 1", "c > 0", "s > 0"])
    assert circle.is_stationary(["1/2", "1/2"])


def test_substituting_a_formula_carries_the_conditions_over():
    chain = em.Chain(TWO_STATES, parameters=["0 < a < 1", "0 < b < 1"]).substitute(b="2a")
    assert chain.stationary_distribution() == [Fraction(2, 3), Fraction(1, 3)]
    with pytest.raises(em.InvalidInput, match="not allowed"):
        chain.substitute(a="3/4")


def test_results_use_the_callers_own_symbols():
    a, b = sympy.symbols("a b", positive=True)
    matrix = sympy.Matrix([[1 - a, a], [b, 1 - b]])
    assert em.Chain(matrix).stationary_distribution()[0] == b / (a + b)
    assert em.Chain(matrix, parameters=[a > 0, a <= 1]).graph_changes[0].where.symbols == {"a"}


def test_symbols_named_like_sympy_builtins_are_plain_symbols():
    e, i = sympy.symbols("E I")
    assert em.Chain("[1-E E; I 1-I]").stationary_distribution(1) == e / (e + i)


def test_too_many_graphs_is_undecided(monkeypatch):
    monkeypatch.setattr(limits, "GRAPH_CASES", 2)
    verdict = em.Chain("[1-a a 0; 0 1-b b; 0 0 1]", parameters=["0 <= a <= 1", "0 <= b <= 1"]).is_aperiodic()
    assert verdict.status == "undecided"
    with pytest.raises(em.Undecided):
        bool(verdict)


def test_what_the_solver_cannot_settle_is_never_guessed(monkeypatch):
    monkeypatch.setattr(several_symbols.limits, "SOLVER_TERMS", 0)
    region._find.cache_clear()
    entry = "(x*y + (x - y)^2/2)"
    with pytest.raises(em.Undecided, match="cannot tell"):
        em.Chain([[entry, f"1 - {entry}"], [1, 0]], convention="rows", parameters=["0 < x < 1", "0 < y < 1"])
