import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactmarkov as em
from tests import references
from tests.strategies import matrices


@given(matrices())
def test_classes_agree_with_matrix_powers(matrix):
    chain = em.Chain(matrix, convention="rows")
    recurrent = references.recurrent_classes(matrix)
    assert set(map(frozenset, chain.communicating_classes())) == references.classes(matrix)
    assert set(map(frozenset, chain.recurrent_classes())) == recurrent
    assert set(chain.recurrent_states()) == set().union(*recurrent)
    assert set(chain.transient_states()) == set(chain.states).difference(*recurrent)
    assert chain.absorbing_states() == tuple(i for i, row in enumerate(matrix) if row[i] == 1)
    assert bool(chain.is_irreducible()) == (len(references.classes(matrix)) == 1)
    assert bool(chain.has_unique_stationary()) == (len(recurrent) == 1)
    assert bool(chain.is_absorbing()) == all(
        reach & {*chain.absorbing_states()} for reach in references.reachable(matrix)
    )
    assert bool(chain.is_aperiodic()) == all(references.period(matrix, min(each)) == 1 for each in recurrent)


@given(matrices())
def test_period_is_the_gcd_of_return_times(matrix):
    chain = em.Chain(matrix, convention="rows")
    for state in chain.states:
        if expected := references.period(matrix, state):
            assert chain.period(state) == len(chain.cyclic_classes(state)) == expected
        else:
            with pytest.raises(em.Undefined, match="never be returned to"):
                chain.period(state)


@given(matrices(largest=5), st.integers(0, 18))
def test_positive_powers(matrix, n):
    chain, powers = em.Chain(matrix, convention="rows"), references.powers(matrix, 18)
    verdict = chain.has_positive_power(n)
    assert bool(verdict) == all(map(all, powers[n]))
    assert bool(chain.is_regular()) == all(map(all, powers[17]))  # Wielandt's bound for five states.
    if not verdict:
        source, destination = verdict.witness["entry"]
        assert powers[n][source][destination] == 0


def test_cyclic_classes_come_in_the_order_visited():
    chain = em.Chain("[0 0 0 1; 1 0 0 0; 1 0 0 0; 0 .5 .5 0]")
    assert chain.cyclic_classes() == ((0,), (3,), (1, 2))
    assert chain.is_aperiodic().witness["period"] == 3


def test_canonical_form_puts_transient_states_first():
    form = em.Chain("[1 0 0; .25 .25 .5; 0 0 1]", states="a b c").canonical_form()
    assert form.states == ("b", "a", "c")
    assert form.matrix == [[0.25, 0.25, 0.5], [0, 1, 0], [0, 0, 1]]


def test_a_long_path_needs_no_recursion():
    size = 30_000
    chain = em.Chain.from_transitions([(i, (i + 1) % size, 1) for i in range(size)])
    assert chain.period() == size
    assert chain.hitting_time([size - 1], start=0) == size - 1
    assert len(chain.is_reversible().witness["cycle"]) == size + 1
