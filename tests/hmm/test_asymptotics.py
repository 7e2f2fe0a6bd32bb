"""Long-run rates against closed forms, sums over words, and reference values."""

import math
import sys
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov.algebra.numbers.reals import Enclosure
from exactmarkov.core import budget


def hmm(matrix, emissions, initial=0, **options):
    return em.HMM(em.Chain(matrix, convention="rows"), emissions, initial, **options)


SYMMETRIC = hmm("[1-p, p; p, 1-p]", "[1-eps, eps; eps, 1-eps]", "[1/2 1/2]")
COIN = hmm([[1]], "[1/2 1/2]")


def laws(size, least=0):
    weights = st.lists(st.integers(least, 3), min_size=size, max_size=size).filter(any)
    return weights.map(lambda row: [Fraction(x, sum(row)) for x in row])


def tables(height, width, least=0):
    return st.lists(laws(width, least), min_size=height, max_size=height)


def identity(size):
    return [[int(i == j) for j in range(size)] for i in range(size)]


def near(enclosure, value, slack=1e-12):
    return enclosure.lower - slack <= value <= enclosure.upper + slack


def test_reference_values():
    entropy = SYMMETRIC.entropy_rate(depth=15, at="p = 9/20, eps = 3/10")
    rate = SYMMETRIC.asymptotic_log_likelihood("p = 3/10, eps = 1/10", depth=17, at="p = 49/100, eps = 1/5")
    bits = hmm("[1/2 1/2 0; 0 1/2 1/2; 1/2 1/2 0]", "[0 1; 0 1; 1 0]").entropy_rate(base=2, depth=16)
    for found, text in [(entropy, "0.693018265036341261707759153517"), (rate, "-0.691320724700933824478355839717")]:
        assert max(abs(end - Fraction(text)) for end in (found.lower, found.upper)) < 1e-30
    assert Fraction("0.677867181055152869613828216689") in bits
    assert bits.width < 1e-7


@given(tables(3, 3), laws(3), tables(3, 3), laws(3), st.integers(1, 4))
def test_visible_chains_have_their_closed_forms(true, start, guessed, guessed_start, depth):
    """Zeros make these periodic, reducible or impossible."""
    truth, candidate = hmm(true, identity(3), start), hmm(guessed, identity(3), guessed_start)
    # The lazy chain has the same long-run law, and converges to it.
    lazy = (np.array(true, float) + np.eye(3)) / 2
    law = np.array(start, float) @ np.linalg.matrix_power(lazy, 1024)

    def mean_log(matrix):
        flows = ((law[i] * true[i][j], matrix[i][j]) for i, j in product(range(3), repeat=2))
        return sum(flow * math.log(entry) for flow, entry in flows if flow > 1e-15)

    entropy = truth.entropy_rate(depth=depth + 1)
    assert near(entropy, -mean_log(true))
    assert entropy.width < 1e-30
    rate = candidate.asymptotic_log_likelihood(truth, depth=depth)
    words = (word for word in product(range(3), repeat=4) if truth.likelihood(word))
    if all(map(candidate.likelihood, words)):
        assert near(rate, mean_log(guessed))
        assert rate.lower > -math.inf
    else:
        assert rate == em.Enclosure(-math.inf, -math.inf)


@settings(max_examples=25)
@given(tables(2, 2, 1), tables(2, 2), tables(3, 3, 1), tables(3, 2, 1))
def test_hidden_chains_agree_with_sums_over_words(true, emitted, guessed, guessed_emitted):
    truth, candidate = hmm(true, emitted, "stationary"), hmm(guessed, guessed_emitted)

    def gain(model):
        words = [word for word in product(range(2), repeat=5) if truth.likelihood(word)]
        return sum(truth.likelihood(w) * math.log(model.likelihood(w) / model.likelihood(w[:-1])) for w in words)

    # The fifth prediction is one of those that the bounds at depth 4 cover.
    assert near(candidate.asymptotic_log_likelihood(truth, depth=4), gain(candidate))
    assert near(truth.entropy_rate(depth=4), -gain(truth))


@settings(max_examples=40)
@given(tables(3, 3), tables(3, 2), laws(3), tables(2, 2), tables(2, 2), laws(2))
def test_enclosures_are_nested_and_obey_gibbs(true, emitted, start, guessed, guessed_emitted, guessed_start):
    truth, candidate = hmm(true, emitted, start), hmm(guessed, guessed_emitted, guessed_start)
    shallow, deep = (candidate.asymptotic_log_likelihood(truth, depth=depth) for depth in (2, 7))
    entropy, own = truth.entropy_rate(depth=7), truth.asymptotic_log_likelihood(truth, depth=7)
    assert near(shallow, deep.lower)
    assert near(shallow, deep.upper)
    assert deep.lower <= min(deep.upper, -entropy.lower)
    assert near(own, -entropy.lower)


def test_an_impossible_word_may_be_long_and_transient():
    ladder = [[int(j == min(i + 1, 29)) for j in range(30)] for i in range(30)]
    truth = hmm(ladder, [[int(i != 28), int(i == 28)] for i in range(30)])
    assert hmm([[1]], "[1 0]").asymptotic_log_likelihood(truth, depth=2).upper == -math.inf


def test_floats_are_normalized_as_a_truth_but_not_as_a_candidate():
    heavy = 0.5 + 2**-40
    model = em.HMM.from_floats([[1.0]], [[heavy, heavy]], [1.0])
    assert near(model.entropy_rate(), math.log(2), 1e-15)
    assert near(model.asymptotic_log_likelihood(model), math.log(heavy), 1e-15)


def test_symbols_match_by_label_and_entries_may_be_irrational():
    truth = hmm([[1]], [["exp(-1)", "1 - exp(-1)"]], alphabet="a b")
    rate = hmm([[1]], "[1/2 1/4 1/4]", alphabet="b c a").asymptotic_log_likelihood(truth, base=2)
    assert near(rate, -1 - math.exp(-1))
    assert rate.width < 1e-15


def test_a_width_is_met_or_refused():
    assert SYMMETRIC.entropy_rate(width="1e-18", at="p = 3/10, eps = 1/10").width <= Fraction(1, 10**18)
    with pytest.raises(em.LimitExceeded, match="depth 60"):
        COIN.entropy_rate(depth=60)


def test_standard_errors_cover_a_slowly_mixing_truth():
    truth = hmm("[.995 .005; .005 .995]", em.Gaussian(means=[0, 10], sigmas=[1, 1]))
    candidate = hmm([[1]], em.Gaussian(means=[0], sigmas=[1]))
    true = -math.log(2 * math.pi) / 2 - (1 + 10**2 / 2) / 2
    found = [candidate.asymptotic_log_likelihood(truth, length=20_000, seed=seed) for seed in range(20)]
    assert 0.5 < math.sqrt(sum(((each.estimate - true) / each.standard_error) ** 2 for each in found) / 20) < 1.6
    assert found[3] == candidate.asymptotic_log_likelihood(truth, length=20_000, seed=3)


def test_a_periodic_gaussian_source_has_the_entropy_of_its_noise():
    found = hmm("[0 1; 1 0]", em.Gaussian(means=[0, 3], sigmas=[1, 1])).entropy_rate(base=2, length=50_000)
    assert abs(found.estimate - math.log2(2 * math.pi * math.e) / 2) < 4 * found.standard_error < 0.03


def test_problem_files_reach_both_asks(tmp_path):
    path = tmp_path / "rates.toml"
    path.write_text("""
        model = { kind = 'hmm', matrix = [[1]], emissions = [['q', '1 - q']], initial = 0, parameters = '0 <= q <= 1' }
        question = [
            { id = 'a', ask = 'entropy_rate', base = 2, at = { q = '1/4' }, answer = '0.8113' },
            { id = 'b', ask = 'entropy_rate', base = 2, at = { q = '1/4' }, answer = '0.8114' },
            { id = 'c', ask = 'asymptotic_log_likelihood', truth = { q = '1/2' }, at = { q = 0 }, answer = '-inf' },
            { id = 'd', ask = 'asymptotic_log_likelihood', truth = { q = '1/2' }, at = { q = 0 }, answer = '-1.5' },
        ]""")
    assert [answer.status for answer in em.verify(path)] == ["holds", "fails", "holds", "fails"]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_at_a_terminal(capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(budget, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    COIN.entropy_rate(depth=3)
    assert ("length 3 of 3" in capsys.readouterr().err) == is_terminal


@pytest.mark.parametrize(
    "options",
    [{"depth": 0}, {"width": 0}, {"width": "x"}, {"base": 1}, {"seed": 1}, {"truth": 3}, {"truth": SYMMETRIC}],
)
def test_bad_options_are_named(options):
    with pytest.raises(em.InvalidInput, match=f"^{next(iter(options))}: "):
        COIN.asymptotic_log_likelihood(**{"truth": COIN, **options})


def test_an_enclosure_takes_mpmath_floats_exactly():
    enclosure, context = Enclosure(Fraction(-1, 2), Fraction(0)), mpmath.MPContext()
    context.prec = 2000
    half, tiny = context.mpf(-0.5), context.mpf(2) ** -1500
    assert [x in enclosure for x in (half, half - tiny, -tiny, tiny, context.ninf)] == [True, False, True, False, False]
    assert context.ninf in Enclosure(-math.inf, -math.inf)
