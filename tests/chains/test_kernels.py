"""Sampler kernels against their definitions, worked out on dense matrices of Fractions."""

import pickle
from fractions import Fraction
from itertools import product

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov import samplers
from tests.strategies import inside_unit_interval, matrices

FLIP = em.Chain("[0 1; 1 0]")


def weights_for(size):
    return st.lists(st.integers(0, 5), min_size=size, max_size=size).filter(any)


def by_rows(matrix):
    return em.Chain(matrix, convention="rows")


def times(left, right):
    return [
        [sum(a * b for a, b in zip(row, column, strict=True)) for column in zip(*right, strict=True)] for row in left
    ]


@pytest.mark.parametrize(
    ("build", "accept"), [(samplers.metropolis_hastings, lambda r: min(1, r)), (samplers.barker, lambda r: r / (1 + r))]
)
@given(proposal=matrices(), data=st.data(), convention=st.sampled_from(["rows", "columns"]))
def test_moves_are_accepted_by_the_rule(build, accept, proposal, data, convention):
    w = data.draw(weights_for(len(proposal)))
    kernel = build(w, by_rows(proposal).to_convention(convention))
    assert kernel.convention == convention
    for i, j in product(range(len(w)), repeat=2):
        out, back = w[i] * proposal[i][j], w[j] * proposal[j][i]
        if i != j:
            assert kernel.transition_probability(1, i, j) == proposal[i][j] * (accept(back / out) if out else 1)
    assert kernel.is_stochastic()
    assert kernel.has_detailed_balance([Fraction(x, sum(w)) for x in w])


@given(st.lists(st.integers(1, 9), min_size=12, max_size=12), st.permutations([0, 1, 2]))
def test_gibbs_scans_are_the_mean_and_the_product_of_the_updates(cells, order):
    values = [[0, 1], ["a", "b", "c"], [-1, 1]]
    w = dict(zip(product(*values), cells, strict=True))

    def update(k):
        def entry(x, y):
            fibre = [(*x[:k], value, *x[k + 1 :]) for value in values[k]]
            return Fraction(w[y], sum(map(w.get, fibre))) if y in fibre else 0

        return [[entry(x, y) for y in w] for x in w]

    first, second, third = map(update, order)
    mean = [
        [Fraction(sum(three), 3) for three in zip(*rows, strict=True)]
        for rows in zip(first, second, third, strict=True)
    ]
    table = [[cells[6 * i + 2 * j : 6 * i + 2 * j + 2] for j in range(3)] for i in range(2)]
    assert samplers.gibbs(w).matrix == mean
    assert samplers.gibbs(w) == samplers.gibbs(w.get, values=values) == samplers.gibbs(table, values=values)
    assert samplers.gibbs(w, "systematic", order).matrix == times(times(first, second), third)


def test_gibbs_blocks_weights_and_empty_cells():
    assert samplers.gibbs("[1 2; 3 4]", order=[[0, 1]]).matrix[(1, 0)] == [Fraction(k, 10) for k in (1, 2, 3, 4)]
    assert samplers.gibbs("[1 2; 3 4]", weights=[1, 0]) == samplers.gibbs("[1 2; 3 4]", order=[0])
    assert samplers.gibbs([[1, 1], [0, 0]], "systematic").converges_to()
    assert not samplers.gibbs([[1, 0], [0, 1]]).converges_to()
    hard_core = samplers.gibbs({"0,0": 1, "0,1": "z", "1,0": "z"})
    assert hard_core.stationary_distribution()[(0, 0)] == 1 / (2 * sympy.Symbol("z") + 1)


@given(matrices(3, 3), matrices(3, 3), inside_unit_interval)
def test_combinations(first, second, share):
    a, b = by_rows(first), by_rows(second)
    mixed = [
        [(1 - share) * x + share * y for x, y in zip(*rows, strict=True)] for rows in zip(first, second, strict=True)
    ]
    shuffled = b.reorder([2, 0, 1]).to_convention("columns")
    assert a.mixture(second, share).matrix == samplers.mixture(a, shuffled, weights=[1 - share, share]).matrix == mixed
    assert a.compose(second).matrix == samplers.compose([a, shuffled]).matrix == times(first, second)
    assert a.lazy(share) == a.mixture([[1, 0, 0], [0, 1, 0], [0, 0, 1]], share)
    both = samplers.tensor_product(a, b)
    assert both == a.tensor_product(second)
    assert all(both.matrix[x, y] == first[x[0]][y[0]] * second[x[1]][y[1]] for x, y in product(both.states, repeat=2))


def test_combinations_keep_their_target():
    a, b = samplers.metropolis_hastings([1, 3], FLIP), samplers.barker([1, 3], FLIP)
    for kernel in (a.lazy(), a.mixture(b), a.compose(b), samplers.tensor_product(a, b, a), a.reorder([1, 0])):
        assert pickle.loads(pickle.dumps(kernel)).converges_to()
    with pytest.raises(em.InvalidInput, match="give the `target`"):
        a.mixture(FLIP).converges_to()


def test_symbols():
    a, beta, h = sympy.symbols("a beta h")
    assert FLIP.metropolis_hastings([1, "a"], "0 < a <= 1").matrix[0, 1] == a
    assert FLIP.barker([1, "a"]).matrix[0, 1] == a / (a + 1)
    boltzmann = FLIP.metropolis_hastings([1, "exp(-2*beta)"], "beta > 0")
    assert boltzmann.matrix[0, 1] == sympy.exp(-2 * beta)
    assert boltzmann.converges_to()
    assert FLIP.lazy("h").matrix[0, 0] == h
    accepted = FLIP.metropolis_hastings([1, "a"]).transition_probability(1, 0, 1)
    assert [accepted.subs("a", value) for value in ("1/3", 1, 2)] == [sympy.Rational(1, 3), 1, 1]
    with pytest.raises(em.InvalidInput, match="not allowed"):  # The kernel was built for a > 0.
        FLIP.lazy().metropolis_hastings(["a", "1 + a"]).substitute(a=-2)
    shared = samplers.compose(em.Chain("[1-p p; p 1-p]"), em.Chain("[1-p p; 0 1]", parameters="0 < p < 1/2"))
    with pytest.raises(em.InvalidInput, match="not allowed"):
        shared.substitute(p="3/4")


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: FLIP.metropolis_hastings([1, -1]), "weight -1 of state 1 is negative"),
        (lambda: FLIP.barker([1, "a"], "a < 1"), "negative at a ="),
        (lambda: FLIP.barker([0, 0]), "every weight is 0"),
        (lambda: FLIP.barker([1, 2, 3]), "target: it has 3 entries"),
        (lambda: FLIP.lazy(2), "hold: 2 is not a probability"),
        (lambda: FLIP.compose("[1 1; 0 1]"), "sums to 2"),
        (lambda: FLIP.mixture(em.Chain("[0 1; 1 0]", states="a b")), "same states"),
        (lambda: samplers.mixture(FLIP, FLIP, weights=[1, 1]), "sum to 2"),
        (lambda: samplers.gibbs([[1, 2], [3]]), "differ in length"),
        (lambda: samplers.gibbs([[1, 2], [3, 4]], order=[2]), "from among 0, 1"),
        (lambda: samplers.gibbs([[1, 2], [3, 4]], scan="sweep"), "unknown scan"),
        (lambda: samplers.gibbs([[1, 2], [3, 4]], "systematic", weights=[1, 0]), "every update"),
        (lambda: samplers.gibbs([[1, 2, 3], [3, 4, 5]], values=[[0, 1, 2], [0, 1]]), "not the cells of a 2 × 3"),
        (lambda: samplers.gibbs({(0, 1): 1, (1,): 1}), "same number of coordinates"),
        (lambda: samplers.gibbs(sum), "needs `values`"),
        (lambda: samplers.gibbs(3), "not a table"),
        (lambda: samplers.gibbs({}), "same number of coordinates"),
    ],
)
def test_bad_input(attempt, message):
    with pytest.raises(em.InvalidInput, match=message):
        attempt()


def test_a_product_too_large_is_refused_before_it_is_built():
    with pytest.raises(em.LimitExceeded):
        samplers.tensor_product(*[FLIP.lazy()] * 20)


def test_problem_files_and_commands(run, judged):
    assert run("solve", "[0 1; 1 0]", "metropolis_hastings", "target=1,3", "--json").data["value"][1] == ["1/3", "2/3"]
    model = "kind = 'barker'\nmatrix = '[0 1; 1 0]'\ntarget = [1, 'a']\nhold = '1/2'"
    assert judged(model, "ask = 'transition_matrix'\nat = {a = 3}\nanswer = '[5/8 3/8; 1/8 7/8]'")["status"] == "holds"
    assert judged(model, "ask = 'converges_to'\nanswer = true")["status"] == "holds"
    model = "kind = 'gibbs'\nscan = 'systematic'\ntarget = [[1, 2], [3, 4]]"
    assert judged(model, "ask = 'stationary_distribution'\nstate = '(1, 0)'\nanswer = 0.3")["status"] == "holds"
    assert judged(model, "ask = 'P(X1 = (0,1) | X0 = (0,0))'\nanswer = '1/6'")["status"] == "holds"
    assert judged(model, "ask = 'is_reversible'\nanswer = true")["status"] == "fails"
    assert run("solve", "[1 2 3; 4 5 6]", "--kind", "gibbs", "converges_to", "--json").data["value"] is True


def test_a_bare_matrix_takes_its_states_from_a_chain_or_a_target():
    chain, other = em.Chain("[0.8 0.2; 0.3 0.7]", states=[1, 0]), "[1/2 1/2; 1 0]"
    assert samplers.mixture(chain, other).matrix == chain.mixture(other).matrix
    assert samplers.compose(other, em.Chain("[1 0; 0 1]", states="a b")).matrix["b", "a"] == 1
    assert samplers.metropolis_hastings({1: 1, 2: 3}, "[0 1; 1 0]").matrix[2, 1] == Fraction(1, 3)
