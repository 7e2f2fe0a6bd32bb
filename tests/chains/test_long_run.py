from fractions import Fraction
from math import ceil, exp, inf, log, log1p

import mpmath
import pytest
import sympy
from hypothesis import assume, given
from hypothesis import strategies as st

import exactmarkov as em
from tests import references
from tests.strategies import laws, matrices, subsets

NEAR = Fraction(1, 10**6)


@given(matrices(largest=5), st.data())
def test_limits_agree_with_high_powers(matrix, data):
    chain, initial = em.Chain(matrix, convention="rows"), data.draw(laws(len(matrix)))
    cycle = chain.limit_cycle(initial=initial).to_list()
    for time, law in enumerate(cycle):
        assert references.times([law], matrix) == [cycle[(time + 1) % len(cycle)]]
        assert all(abs(a - b) < NEAR for a, b in zip(law, chain.distribution(12_000 + time, initial), strict=True))
    assert chain.long_run_average(initial=initial) == [sum(column) / len(cycle) for column in zip(*cycle, strict=True)]
    if all(law == cycle[0] for law in cycle):
        assert chain.limiting_distribution(initial=initial) == cycle[0]
    else:
        with pytest.raises(em.Undefined, match="keeps cycling"):
            chain.limiting_distribution(initial=initial)


def test_a_periodic_class_can_be_entered_evenly():
    chain = em.Chain("[0 p 1-p; 0 0 1; 0 1 0]")
    assert chain.substitute(p="1/2").limiting_distribution(0) == [0, 0.5, 0.5]
    limit = chain.limiting_distribution(0)[1]
    assert [str(limit.subs("p", value)) for value in ("1/2", "1/3")] == ["1/2", "nan"]
    with pytest.raises(em.InvalidInput, match="give `start`"):
        chain.limiting_distribution()


@given(matrices(largest=4), st.integers(0, 3), st.data())
def test_first_passage_by_enumeration(matrix, n, data):
    targets, paths = data.draw(subsets(len(matrix))), references.paths(matrix, references.identity(len(matrix))[0], n)
    expected = sum(weight for path, weight in paths if path[-1] in targets and not {*path[:-1]} & {*targets})
    assert em.Chain(matrix, convention="rows").first_passage_probability(0, targets, n) == expected


@given(matrices(largest=4), st.data())
def test_fluctuations_in_equilibrium(matrix, data):
    chain = em.Chain(matrix, convention="rows")
    assume(chain.has_unique_stationary())
    law, states = list(chain.stationary_distribution()), chain.states
    inverse = chain.ergodic_fundamental_matrix().to_list()
    shifted = [[(i == j) - matrix[i][j] + law[j] for j in states] for i in states]
    assert references.times(inverse, shifted) == references.identity(len(matrix))
    if chain.is_irreducible():
        assert chain.kemeny_constant() == sum(law[j] * references.hitting_times(matrix, [j])[0] for j in states)

    f = data.draw(st.lists(st.integers(-3, 3), min_size=len(law), max_size=len(law)))
    centred = [value - sum(map(Fraction.__mul__, law, f)) for value in f]

    def covariance(table):
        return sum(law[i] * centred[i] * table[i][j] * centred[j] for i in states for j in states)

    gammas = list(map(covariance, references.powers(matrix, 4)))
    assert chain.asymptotic_variance(f) == 2 * covariance(inverse) - gammas[0]
    assert chain.variance_of_mean(f, 5) == sum(gammas[abs(s - t)] for s in range(5) for t in range(5)) / 25
    if gammas[0]:
        assert chain.autocorrelation(f, 3) == gammas[3] / gammas[0]


def test_the_two_state_formulas():
    (a, b), chain = sympy.symbols("a b"), em.Chain("[1-a a; b 1-b]")
    assert sympy.cancel(chain.integrated_autocorrelation_time([1, 0]) - (2 - a - b) / (a + b)) == 0
    assert sympy.cancel(chain.effective_sample_size([1, 0], 10) - 10 * (a + b) / (2 - a - b)) == 0
    assert chain.kemeny_constant() == 1 / (a + b)
    assert em.Chain("[0 1; 1 0]").effective_sample_size([1, 0], 10) == inf
    with pytest.raises(em.Undefined, match="constant"):
        chain.autocorrelation([2, 2], 1)


def test_lumping():
    chain = em.Chain("[0 1/2 1/2; 1/3 p 2/3-p; 1/3 1/3 1/3]", states="a b c", convention="rows")
    lumped = chain.lump("{a}, {b, c}")
    assert (lumped.states, lumped.matrix) == (("a", "b+c"), [[0, 1], [Fraction(1, 3), Fraction(2, 3)]])
    assert chain.is_lumpable([["a", "b"], ["c"]]).witness["holds_at"] == {"p": Fraction(1, 6)}
    with pytest.raises(em.Undefined, match="not lumpable"):
        chain.lump([["a", "c"], ["b"]])
    with pytest.raises(em.InvalidInput, match="exactly one block"):
        chain.lump([["a", "b"]])


@given(
    matrices(largest=4), st.sampled_from([Fraction(1, 4), Fraction(1, 9), Fraction(3, 5)]), st.sampled_from([None, 0])
)
def test_distance_and_mixing_time_agree_with_matrix_powers(matrix, epsilon, start):
    chain = em.Chain(matrix, convention="rows")
    assume(chain.has_unique_stationary())
    law = list(chain.stationary_distribution())
    distances = [
        max(
            sum(abs(a - b) for a, b in zip(row, law, strict=True)) / 2
            for row in (power if start is None else power[:1])
        )
        for power in references.powers(matrix, 150)
    ]
    assert chain.tv_distance(3, start) == distances[3]
    assume(not 0 < abs(distances[-1] - epsilon) < NEAR)
    assert chain.mixing_time(epsilon, start) == next((n for n, d in enumerate(distances) if d <= epsilon), inf)


def test_slow_mixing_ties_and_very_late_distances():
    # From either state of [1-a a; a 1-a] the distance is (1 - 2a)^n / 2.
    assert em.Chain("[3/4 1/4; 1/4 3/4]").mixing_time("1/64") == 5
    slow = em.Chain("[1-1e-7 1e-7; 1e-7 1-1e-7]")
    assert slow.mixing_time("1/4") == ceil(log(1 / 2) / log1p(-2e-7))
    assert float(slow.tv_distance(10**9)) == pytest.approx(exp(10**9 * log1p(-2e-7)) / 2, rel=1e-12, abs=0)


def test_mixing_time_with_irrational_entries():
    chain = em.Chain([["1 - exp(-b)", "exp(-b)"], ["exp(-b)", "1 - exp(-b)"]]).substitute(b=9)
    assert chain.mixing_time("1/100") == ceil(log(1 / 50) / log(1 - 2 * exp(-9)))
    assert em.Chain("[0 1 0; exp(-1) 0 1-exp(-1); 0 1 0]").mixing_time("1/4") == inf


def test_a_long_period_does_not_multiply_the_transient_states():
    ring = [(i, (i + 1) % 400, 1) for i in range(400)]
    chain = em.Chain.from_transitions(ring + [(i, i - 1, 1) for i in range(400, 4000)])
    assert chain.limit_cycle(start=500)[101 % 400, 399] == 1


def test_an_estimand_may_be_a_function():
    assert em.Chain("[0.8 0.2; 0.3 0.7]", states=[5, 7]).asymptotic_variance(lambda x: x) == Fraction(72, 25)


def test_a_long_run_is_enclosed():
    chain, count = em.Chain("[0.8 0.2; 0.3 0.7]"), 10**9
    expected = Fraction(18, 25 * count) - Fraction(24, 25 * count**2)
    assert abs(Fraction(str(chain.variance_of_mean([1, 0], count))) / expected - 1) < 1e-28
    assert abs(mpmath.ldexp(chain.autocorrelation([1, 0], count), count) - 1) < 1e-15
