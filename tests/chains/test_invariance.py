"""Answers must not depend on labels, order, convention, or when the symbols are given values."""

from fractions import Fraction

import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactmarkov as em
from tests import references
from tests.strategies import inside_unit_interval, matrices, symbolic_matrices

YES_NO = ["is_irreducible", "is_aperiodic", "is_regular", "is_absorbing", "is_reversible", "has_unique_stationary"]


def facts(chain, target):
    """Every numeric answer, keyed by the ask and the labels of source and destination."""
    asks = {name: {"targets": [target]} for name in ("hitting_probability", "hitting_time", "hitting_time_variance")}
    asks |= {"transition_matrix": {"n": 3}, "distribution": {"n": 2, "initial": {target: 1}}}
    asks |= {name: {} for name in ("stationary_distribution", "return_time", "mean_first_passage_time")}
    asks |= {name: {} for name in ("fundamental_matrix", "absorption_time", "absorption_probability")}
    found = {}
    for name, arguments in asks.items():
        try:
            result = chain.ask(name, **arguments)
        except em.Undefined:
            continue
        if isinstance(result, em.Vector):
            found |= {(name, state): value for state, value in result.items()}
        else:
            step = 1 if chain.convention == "rows" else -1
            pairs = ((a, b) for a in result.row_states for b in result.column_states)
            found |= {(name, *pair[::step]): result[pair] for pair in pairs}
    return found


@given(matrices(), st.data())
def test_relabelling_and_reordering(matrix, data):
    order = data.draw(st.permutations(range(len(matrix))))
    shuffled = em.Chain([[matrix[i][j] for j in order] for i in order], states=order, convention="rows")
    chain = em.Chain(matrix, convention="rows")
    assert facts(shuffled, 0) == facts(chain, 0)
    assert [shuffled.ask(name).status for name in YES_NO] == [chain.ask(name).status for name in YES_NO]


@given(matrices())
def test_convention(matrix):
    by_rows, by_columns = (
        em.Chain(matrix, convention="rows"),
        em.Chain(references.transpose(matrix), convention="columns"),
    )
    assert facts(by_rows, 0) == facts(by_columns, 0)
    assert by_rows.to_convention("columns").matrix == references.transpose(matrix)
    assert em.Chain(by_columns.matrix) == by_rows


@given(symbolic_matrices(), inside_unit_interval, inside_unit_interval)
def test_solving_then_substituting_equals_substituting_then_solving(matrix, p, q):
    chain = em.Chain(matrix, convention="rows", parameters=["0 < p < 1", "0 < q < 1"])
    point = {sympy.Symbol("p"): sympy.Rational(p), sympy.Symbol("q"): sympy.Rational(q)}

    def at_point(value):
        return Fraction(value.xreplace(point)) if isinstance(value, sympy.Expr) else value

    assert {key: at_point(value) for key, value in facts(chain, 0).items()} == facts(chain.substitute(p=p, q=q), 0)
