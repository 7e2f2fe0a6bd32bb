from fractions import Fraction
from itertools import pairwise
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactmarkov as em
from tests import references
from tests.strategies import laws, matrices


@given(matrices(largest=4), st.data())
def test_stationarity_and_balance_with_true_witnesses(matrix, data):
    chain = em.Chain(matrix, convention="rows")
    law = data.draw(laws(len(matrix)) | st.sampled_from([list(law) for law in chain.stationary_distributions()]))
    (following,) = references.times([law], matrix)
    stationary, balanced = chain.is_stationary(law), chain.has_detailed_balance(law)
    flows = [[weight * entry for entry in row] for weight, row in zip(law, matrix, strict=True)]
    assert bool(stationary) == (following == law)
    assert bool(balanced) == (flows == references.transpose(flows))
    if not stationary:
        state = stationary.witness["state"]
        assert following[state] == stationary.witness["left"] != stationary.witness["right"] == law[state]
    if not balanced:
        i, j = balanced.witness["pair"]
        assert flows[i][j] == balanced.witness["left"] != balanced.witness["right"] == flows[j][i]


@pytest.mark.parametrize("vector", [[0, 0], [3, 2], [-3, -2]])
def test_a_fixed_vector_that_is_no_distribution_fails(vector):
    chain = em.Chain("[.8 .2; .3 .7]")
    for verdict in (chain.is_stationary(vector), chain.has_detailed_balance(vector)):
        assert verdict.status == "fails"
        assert "not a distribution" in verdict.explanation


@given(matrices(largest=5), st.booleans())
def test_reversibility_is_kolmogorovs_criterion(matrix, two_way):
    if two_way:
        pairs = zip(matrix, references.transpose(matrix), strict=True)
        weights = [[a + bool(b) for a, b in zip(row, column, strict=True)] for row, column in pairs]
        matrix = [[weight / sum(row) for weight in row] for row in weights]
    verdict = em.Chain(matrix, convention="rows").is_reversible()
    assert bool(verdict) == references.is_reversible(matrix)
    if not verdict:
        cycle = verdict.witness["cycle"]
        forward, backward = (prod(matrix[i][j] for i, j in pairwise(way)) for way in (cycle, cycle[::-1]))
        assert cycle[0] == cycle[-1]
        assert verdict.witness["forward"] == forward != backward == verdict.witness["backward"]


@given(matrices())
def test_reversal(matrix):
    chain = em.Chain(matrix, convention="rows")
    if chain.transient_states():
        with pytest.raises(em.Undefined, match="transient"):
            chain.reverse()
    else:
        assert chain.reverse().reverse() == chain
        assert chain.reverse().stationary_distributions() == chain.stationary_distributions()
        assert (chain.reverse() == chain) == references.is_reversible(matrix)


@given(matrices(), st.sampled_from(["rows", "columns"]), st.data())
def test_reordering_is_conjugation_by_the_permutation(matrix, convention, data):
    matrix = matrix if convention == "rows" else references.transpose(matrix)
    chain = em.Chain(matrix, convention=convention)
    order, other = (data.draw(st.permutations(chain.states)) for _ in range(2))
    s = [references.identity(len(matrix))[i] for i in order]
    expected = references.times(references.times(s, matrix), references.transpose(s))
    assert chain.reorder(order).matrix == expected
    assert chain.reorder(order).matrix == chain.matrix.reorder(order)
    assert chain.is_reordering(order, expected)
    assert chain.reordering_keeps_prediction(order, expected, [i + 1 for i in chain.states])
    assert chain.reordering_keeps_stationary(order, expected)
    assert bool(chain.is_reordering(other, expected)) == (chain.reorder(other).matrix == expected)


def test_the_opposite_reordering_is_named_and_breaks_all_three_checks():
    chain = em.Chain("[.7 .2 .1; 0 .6 .4; .5 0 .5]", states="A B C")
    wrong = chain.reorder("C A B").matrix.to_list()
    verdict = chain.is_reordering("B C A", wrong)
    assert verdict.witness == {"entry": ("B", "B"), "expected": Fraction(3, 5), "found": Fraction(1, 2)}
    assert "opposite reordering" in verdict.explanation
    assert chain.reordering_keeps_prediction("B C A", wrong, [8, 2, 0]).status == "fails"
    assert chain.reordering_keeps_stationary("B C A", wrong).status == "fails"


def test_count_preservation_of_any_matrix():
    by_rows = "[3/4 1/4; 1/6 5/6]"
    assert em.preserves_counts(by_rows, convention="rows")
    assert em.preserves_counts(by_rows, convention="columns").witness == {
        "column": 0,
        "state": 0,
        "sum": Fraction(11, 12),
    }
    assert em.preserves_counts("[2 -1; 0 1]")
    assert em.is_stochastic("[2 -1; 0 1]").witness == {"entry": (0, 1), "value": -1}
    assert em.is_stochastic("[3/4 1/6; 1/4 5/6]")
