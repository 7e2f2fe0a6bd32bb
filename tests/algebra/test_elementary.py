import pickle

import pytest
import sympy

import exactmarkov as em
from exactmarkov.algebra.numbers.elementary import derivative
from exactmarkov.algebra.numbers.entries import to_sympy, to_text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.io.grammar.reader import Reader

a, b = sympy.symbols("a b")
FORMULAS = [
    sympy.exp(a - 2 * b + 1) / (1 + sympy.exp(-a)),
    sympy.sin(-a) ** 3 * sympy.cos(a * b) + sympy.pi,
    sympy.log(1 + sympy.exp(a**2)) * sympy.sqrt(a + b) ** 3,
    a**b + 2**a,
]


@pytest.mark.parametrize("formula", FORMULAS, ids=str)
def test_values_and_derivatives_agree_with_sympy(formula):
    ours, point = Reader(Region()).scalar(formula), {a: sympy.Rational(3, 7), b: sympy.Rational(5, 4)}
    assert Reader(Region()).scalar(to_text(ours)) == ours == pickle.loads(pickle.dumps(ours))
    for mine, theirs in ((ours, formula), (derivative(ours, "a"), formula.diff(a))):
        assert abs(to_sympy(mine, {}).subs(point).evalf(40) - theirs.subs(point).evalf(40)) < 1e-35


@pytest.mark.parametrize(
    ("row", "parameters", "status"),
    [
        ("1/(1+exp(t)), 1/(1+exp(-t))", None, "holds"),
        ("cos(t)^2, sin(t)^2", None, "holds"),
        ("cos(t)^2, sin(t)^2", "0 < t < pi/2", "holds"),
        ("cos(t)^2, sin(t)^2", "0 <= t <= 1", "fails"),
        ("cos(t)^2, sin(t)^2", "3 < t < 4", "undecided"),  # It fails at pi, which no rational point shows.
        ("exp(-t), 1 - exp(-t)", "t > 0", "holds"),
        ("1 - log(t), log(t)", "1 < t < 2", "holds"),
    ],
)
def test_edges_of_softmax_and_trigonometric_rows(row, parameters, status):
    assert em.Chain(f"[{row}; 1, 0]", convention="rows", parameters=parameters).is_irreducible().status == status


def test_a_negative_entry_is_shown_at_a_point():
    verdict = em.is_stochastic("[exp(-t), 1 - exp(-t); 1, 0]", "rows", parameters="t > -1")
    assert -1 < verdict.witness["at"]["t"] < 0


@pytest.mark.parametrize("function", ["sin", "cos"])
def test_simple_angles_are_exact(function):
    for k in range(-14, 27):
        ours = Reader(Region()).scalar(f"{function}({k}*pi/12)")
        assert abs((to_sympy(ours, {}) - getattr(sympy, function)(k * sympy.pi / 12)).evalf(30)) < 1e-25
    assert em.Chain("[cos(t)^2 sin(t)^2; 1/2 1/2]").substitute(t="pi").absorbing_states() == (0,)


def test_a_formula_with_no_real_value_is_never_right(judged):
    with pytest.raises(em.InvalidInput, match="defined"):
        em.Chain("[1-p p; 1/2 1/2]").is_stationary(["log(p-1)", 42])
    model, question = "matrix = '[1-p p; 1/2 1/2]'", "ask = 'P(X1 = 1 | X0 = 0)'\nanswer = "
    assert judged(model, question + "'log(1-sqrt(2))'")["status"] == "fails"
    assert judged(model, question + "'sqrt(p-1/2)^2 + 1/2'")["status"] == "fails"
