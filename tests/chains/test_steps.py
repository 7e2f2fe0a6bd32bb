from fractions import Fraction
from unittest.mock import patch

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov.algebra.linear import powers
from tests import references
from tests.strategies import laws, matrices

times, states = st.integers(0, 3), st.integers(0, 2)
atoms = st.one_of(
    st.builds(lambda t, s: (f"X{t} = {s}", lambda path: path[t] == s), times, states),
    st.builds(lambda t, s: (f"X_{t} != {s}", lambda path: path[t] != s), times, states),
    st.builds(lambda t, s: (f"X_{{{t}}} in {{{s}, 2}}", lambda path: path[t] in (s, 2)), times, states),
    st.builds(lambda t, u: (f"X{t} = X{u}", lambda path: path[t] == path[u]), times, times),
    st.builds(lambda t, u: (f"X{t} + X{u} <= 2", lambda path: path[t] + path[u] <= 2), times, times),
)
events = st.recursive(
    atoms,
    lambda inner: st.one_of(
        st.builds(lambda a: (f"not ({a[0]})", lambda path: not a[1](path)), inner),
        st.builds(lambda a, b: (f"(({a[0]}), ({b[0]}))", lambda path: a[1](path) and b[1](path)), inner, inner),
        st.builds(lambda a, b: (f"{a[0]} or {b[0]}", lambda path: a[1](path) or b[1](path)), inner, inner),
    ),
    max_leaves=4,
)


@given(matrices(), st.integers(0, 40), st.data())
def test_powers_and_laws(matrix, n, data):
    chain, power = em.Chain(matrix, convention="rows"), references.powers(matrix, n)[-1]
    counts = [10 * weight for weight in data.draw(laws(len(matrix)))]
    assert chain.transition_matrix(n) == power
    assert chain.distribution(n, counts) == references.times([counts], power)[0]
    assert chain.transition_probability(n, 0, len(matrix) - 1) == power[0][-1]


@given(matrices(3, 3), laws(3), events, events)
def test_queries_agree_with_the_sum_over_paths(matrix, initial, event, condition):
    chain = em.Chain(matrix, convention="rows", initial=initial)
    allowed = [(path, weight) for path, weight in references.paths(matrix, initial, 3) if condition[1](path)]
    mass = sum(weight for _, weight in allowed)
    if not mass:
        with pytest.raises(em.Undefined, match="probability 0"):
            chain.ask(f"P({event[0]} | {condition[0]})")
        return

    def mean(function):
        return sum(weight * function(path) for path, weight in allowed) / mass

    assert chain.ask(f"P({event[0]} | {condition[0]})") == mean(event[1])
    assert chain.ask(f"E[2 X1 X3 - X2^2 | {condition[0]}]") == mean(lambda x: 2 * x[1] * x[3] - x[2] ** 2)
    assert chain.ask(f"Var(X2 | {condition[0]})") == mean(lambda x: x[2] ** 2) - mean(lambda x: x[2]) ** 2


@given(matrices(3, 3), laws(3), events, events)
def test_a_query_answered_without_a_start_is_right_for_any_start(matrix, initial, event, condition):
    chain, text = em.Chain(matrix, convention="rows"), f"P({event[0]} | X1 = 0, ({condition[0]}))"
    try:
        with_start = chain.ask(text, initial=initial)
        assert chain.ask(text) == with_start
    except em.InvalidInput:
        assert "X0" in text or "X_0" in text or "X_{0}" in text
    except em.Undefined:
        paths = references.paths(matrix, initial, 3)
        assert not any(weight and path[1] == 0 and condition[1](path) for path, weight in paths)


@pytest.mark.parametrize("label", ["0-0", "GG,Gg", "New York", "A+", "1/2", "or", "(1, 2)", "é", "X"])
def test_any_label_can_be_named_in_a_query(label):
    chain = em.Chain("[.8 .2; .3 .7]", states=[label, "other"])
    assert chain.ask(f"P(X1 = other | X0 = {label})") == Fraction(1, 5)
    assert chain.ask(f"P(X1 in {{{label}}}, X2 != '{label}' | X0 = other)") == Fraction(3, 50)


def test_expectations_use_labels_not_positions():
    assert em.Chain("[.5 .5; 1 0]", states=[10, -2]).ask("E(X1 | X0 = 10)") == 4
    with pytest.raises(em.InvalidInput, match="not a number"):
        em.Chain("[.5 .5; 1 0]", states="a b").ask("E(X1 | X0 = a)")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("P(X1 = 0)", "give `initial`"),
        ("P(X1 = 7 | X0 = 0)", "unknown state"),
        ("P(X1)", "compares states"),
        ("P(X1 = 0 or X1 = 1, X2 = 0 | X0 = 0)", "two readings"),
    ],
)
def test_unusable_queries(text, message):
    with pytest.raises(em.InvalidInput, match=message):
        em.Chain("[.8 .2; .3 .7]").ask(text)


def test_no_start_is_needed_where_it_makes_no_difference():
    assert em.Chain("[1/3 2/3; 1/3 2/3]").ask("E(X5)") == Fraction(2, 3)


def test_symbolic_counts():
    x, y = sympy.symbols("x y")
    assert sympy.expand(sum(em.Chain("[.8 .2; .3 .7]").distribution(5, [x, y]))) == x + y


def test_huge_powers_are_answered_when_short_and_refused_when_not():
    assert em.Chain("[0 1 0; 0 0 1; 1 0 0]", convention="rows").transition_probability(10**18, 0, 1) == 1
    assert em.Chain("[1/3 2/3; 1/3 2/3]").transition_matrix(10**18)[0, 0] == Fraction(1, 3)
    with pytest.raises(em.LimitExceeded):
        em.Chain("[1-a a; b 1-b]").transition_matrix(10**9)


@given(matrices(), st.integers(0, 12), st.booleans())
def test_stepping_and_squaring_agree(matrix, n, is_stepped):
    with patch.object(powers, "_is_cheaper_to_step", return_value=is_stepped):
        assert em.Chain(matrix, convention="rows").transition_matrix(n) == references.powers(matrix, n)[-1]
