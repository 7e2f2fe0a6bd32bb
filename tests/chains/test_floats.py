"""Matrices of floats, tables in percent, and rounded generators."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactmarkov as em

seeds, sizes = st.integers(0, 10**6), st.integers(2, 9)


def by_rows(weights):
    return weights / weights.sum(axis=1, keepdims=True)


@given(seeds, sizes)
def test_counts_over_their_sums_are_read_exactly(seed, size):
    half = np.random.default_rng(seed).integers(1, 500, (size, size))
    counts = half + half.T
    chain = em.Chain(by_rows(counts), convention="rows")
    assert chain.matrix == [[Fraction(int(n), int(row.sum())) for n in row] for row in counts]
    assert chain.is_reversible()


@given(seeds, sizes, st.sampled_from([np.float64, np.float32]))
def test_rounding_never_refutes(seed, size, dtype):
    half = np.random.default_rng(seed).random((size, size)).astype(dtype)
    weights = half + half.T
    chain = em.Chain(by_rows(weights), convention="rows")
    law = weights.sum(axis=1) / weights.sum()
    verdicts = [chain.is_reversible(), chain.is_stationary(law), chain.has_detailed_balance(law)]
    verdicts += [em.is_stochastic(by_rows(weights), "rows")]
    assert "fails" not in [verdict.status for verdict in verdicts]
    assert chain.is_stochastic()
    rates = weights - np.diag(weights.sum(axis=1))
    assert em.ContinuousChain(rates, convention="rows").is_reversible().status != "fails"
    assert em.HMM(chain, by_rows(half), law).likelihood([0, 1]) > 0


def test_more_than_rounding_still_does():
    half = np.random.default_rng(1).random((4, 4))
    weights = half + half.T
    weights[0, 1] += 1e-10
    assert em.Chain(by_rows(weights), convention="rows").is_reversible().status == "fails"
    with pytest.raises(em.InvalidInput, match="not 1"):
        em.Chain([[0.5, 0.5 + 1e-12], [0.5, 0.5]], convention="rows")
    assert "rounding of floats" in em.Chain([[1.0, 1e-20], [0.5, 0.5]], convention="rows").notes[0]


@given(seeds)
def test_cross_check_accepts_our_own_value(seed):
    random = np.random.default_rng(seed)
    means = 1.7e9 + random.random(2) / 100
    hmm = em.HMM(em.Chain("[.7 .3; .3 .7]"), em.Gaussian(means, ["1/1000", "1/1000"]), [0.5, 0.5])
    seen = means[random.integers(0, 2, 6)] + random.normal(size=6) / 1000
    value = hmm.log_likelihood(seen)
    assert hmm.cross_check(seen, value).status != "fails"
    assert hmm.cross_check(seen, value + 1).status == "fails"


@pytest.mark.parametrize(
    ("formula", "support", "is_law"),
    [
        ("exp(-y^2/2)", None, False),
        ("exp(-y^2/2)/sqrt(2*pi)", None, True),
        ("1/(1 + y^2)", None, False),
        ("1/(pi*(1 + (y - 500)^2))", None, True),
        ("(1/2)^(y + 1)", [0, "inf"], True),
        ("y", [0, 2], False),
        ("r*exp(-y)", [0, "inf"], False),
    ],
)
def test_a_density_has_the_total_one(formula, support, is_law):
    def likelihood(**options):
        hmm = em.HMM(em.Chain("[.7 .3; .3 .7]"), em.Density(formula, support=support, **options), [0.5, 0.5])
        return hmm.likelihood([1], at={"r": 2} if formula.startswith("r") else None)

    if is_law:
        assert likelihood() == likelihood(normalized=False)
    else:
        with pytest.raises(em.InvalidInput, match="not to 1"):
            likelihood()


def test_a_table_in_percent():
    chain = em.Chain("[80 20; 30 70]")
    assert (chain.matrix, chain.notes[-1]) == (em.Chain("[.8 .2; .3 .7]").matrix, "The table is in percent.")
    assert em.Chain("[33 33 33; 50 50 0; 0 0 100]", rounded="simplest").matrix[0] == [Fraction(1, 3)] * 3
    with pytest.raises(em.InvalidInput, match="rounded="):
        em.Chain("[66.7 33.4; 30 70]")
    with pytest.raises(em.InvalidInput, match="more than rounding"):
        em.Chain("[66.7 35.4; 30 70]")


def test_a_rounded_generator():
    matrix = "[-0.667 0.333 0.333; 1 -1 0; 0 2 -2]"
    with pytest.raises(em.InvalidInput, match="rounded="):
        em.ContinuousChain(matrix)
    assert em.ContinuousChain(matrix, rounded="simplest").matrix[0, 0] == Fraction(-2, 3)
    normalized = em.ContinuousChain(matrix, rounded="normalize")
    assert (normalized.matrix[0, 0], len(normalized.repairs)) == (Fraction("-0.666"), 1)
    with pytest.raises(em.InvalidInput, match="minus the total rate"):
        em.ContinuousChain("[-0.7 0.333 0.333; 1 -1 0; 0 2 -2]", rounded="normalize")


def test_a_saved_array(run, tmp_path):
    np.save(path := tmp_path / "p.npy", by_rows(np.array([[17, 42], [1, 2]])))
    assert em.Chain.from_file(path).matrix[0, 0] == Fraction(17, 59)
    assert run("solve", path, "P(X1 = 0 | X0 = 0)", "--json").data["value"] == "17/59"


@given(seeds, sizes)
def test_tiny_entries_of_a_symmetric_kernel_never_refute(seed, size):
    points = np.random.default_rng(seed).integers(0, 60, size) / 10
    chain = em.Chain(by_rows(np.exp(-(np.subtract.outer(points, points) ** 2))), convention="rows")
    assert chain.is_reversible().status != "fails"


def test_a_float_beside_a_long_fraction_by_chance():
    weights = np.exp(-(np.subtract.outer(*[np.array([0, 0.7, 3.7])] * 2) ** 2))
    assert em.Chain(by_rows(weights), convention="rows").is_reversible().status == "undecided"


def test_emissions_in_percent():
    hmm = em.HMM(em.Chain("[70 30; 40 60]"), "[90 10; 20 80]", [50, 50])
    assert hmm.likelihood([0]) == Fraction(11, 20)


@pytest.mark.parametrize("corner", ["%", "(%)"])
def test_the_unit_may_stand_in_the_corner(corner):
    assert em.Chain(f"{corner},a,b\na,80,20\nb,30,70") == em.Chain("[.8 .2; .3 .7]", states="a b")


def test_a_diagonal_may_be_printed_to_fewer_places():
    chain = em.ContinuousChain("[-1.235 1.2346; 1 -1]", convention="rows", rounded="normalize")
    assert chain.generator()[0, 0] == Fraction("-1.2346")
    with pytest.raises(em.InvalidInput):
        em.ContinuousChain("[-1.236 1.2346; 1 -1]", convention="rows", rounded="normalize")
