from fractions import Fraction
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactmarkov as em
from tests import references
from tests.strategies import matrices, subsets


@given(matrices())
def test_each_recurrent_class_has_a_stationary_law(matrix):
    laws = [list(law) for law in em.Chain(matrix, convention="rows").stationary_distributions()]
    assert references.times(laws, matrix) == laws
    assert all(sum(law) == 1 for law in laws)
    assert {frozenset(i for i, x in enumerate(law) if x > 0) for law in laws} == references.recurrent_classes(matrix)


@given(matrices(), st.data())
def test_hitting(matrix, data):
    chain, targets = em.Chain(matrix, convention="rows"), data.draw(subsets(len(matrix)))
    avoid = [state for state in data.draw(subsets(len(matrix), 0)) if state not in targets]
    probabilities = references.hitting_probabilities(matrix, targets, avoid)
    times = references.hitting_times(matrix, targets)
    assert chain.hitting_probability(targets, avoid=avoid) == probabilities
    assert chain.hitting_time(targets) == times
    assert [chain.hitting_probability(targets, start, avoid) for start in chain.states] == probabilities
    assert [chain.hitting_time(targets, start) for start in chain.states] == times
    assert chain.expected_reward([i + 1 for i in chain.states], targets) == references.totals(
        matrix, targets, (1).__add__
    )


@given(matrices(), st.data())
def test_variance_follows_the_law_of_total_variance(matrix, data):
    targets = data.draw(subsets(len(matrix)))
    means = references.hitting_times(matrix, targets)

    def spread(i):
        return sum(p * (1 + means[j] - means[i]) ** 2 for j, p in enumerate(matrix[i]) if p)

    assert em.Chain(matrix, convention="rows").hitting_time_variance(targets) == references.totals(
        matrix, targets, spread
    )


@given(matrices())
def test_passage_and_return_times(matrix):
    chain = em.Chain(matrix, convention="rows")
    to = [references.hitting_times(matrix, [j]) for j in chain.states]
    returns = [1 + sum(p * to[i][j] for j, p in enumerate(row) if p) for i, row in enumerate(matrix)]
    assert chain.mean_first_passage_time() == references.transpose(to)
    assert chain.return_time() == [chain.return_time(state) for state in chain.states] == returns
    assert [chain.mean_first_passage_time("return")[i, i] for i in chain.states] == returns


@given(matrices())
def test_absorption(matrix):
    chain = em.Chain(matrix, convention="rows")
    transient, absorbing = chain.transient_states(), chain.absorbing_states()
    if not transient:
        with pytest.raises(em.Undefined, match="no transient state"):
            chain.fundamental_matrix()
        return
    leaving = [[(i == j) - matrix[i][j] for j in transient] for i in transient]
    assert references.times(chain.fundamental_matrix().to_list(), leaving) == references.identity(len(transient))
    times = references.hitting_times(matrix, chain.recurrent_states())
    assert chain.absorption_time().to_dict() == {i: times[i] for i in transient}
    for end in absorbing:
        expected = references.hitting_probabilities(matrix, [end])
        assert all(chain.absorption_probability()[i, end] == expected[i] for i in transient)


def test_several_stationary_laws_are_not_one():
    with pytest.raises(em.Undefined, match="stationary_distributions"):
        em.Chain("[1 0; 0 1]").stationary_distribution()


def test_reward_on_paths_that_miss_the_target():
    chain = em.Chain("[1/2 1/4 1/4; 0 1 0; 0 0 1]")
    assert chain.expected_reward([-3, 7, 0], [1]) == [-6, 0, 0]
    assert chain.expected_reward([-3, 7, 1], [1]) == [inf, 0, inf]
    with pytest.raises(em.Undecided):
        chain.expected_reward([1, 0, -1], [1])


def test_a_walk_against_the_drift_keeps_every_digit():
    moves = ((1, Fraction(9, 10)), (-1, Fraction(1, 10)))
    walk = em.Chain.from_transitions((i, min(max(i + move, 0), 19), p) for i in range(20) for move, p in moves)
    # Going down from state k takes 10 + 9 times as long as from k + 1, and 10 steps from the top.
    assert walk.hitting_time([0], start=19) == sum(10 * (9**k - 1) // 8 for k in range(1, 20))
