"""Linear systems solved in floats: every enclosure holds the exact value, and verdicts are those of the exact route."""

import json
import random
from fractions import Fraction
from itertools import pairwise
from math import comb

import pytest
from flint import arb, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov.algebra.floats import systems
from exactmarkov.algebra.linear import enclosing, methods
from exactmarkov.algebra.numbers.arithmetic import balls
from exactmarkov.algebra.numbers.entries import Special
from exactmarkov.algebra.numbers.rationals import to_decimal
from exactmarkov.algebra.numbers.reals import Deferred
from exactmarkov.asks import table
from exactmarkov.asks.values import Array
from exactmarkov.chains.maths import generators
from exactmarkov.chains.queries import means
from exactmarkov.cli import documents, main
from exactmarkov.problems.answers import answer
from exactmarkov.problems.problem import read_question
from exactmarkov.problems.spec import ModelSpec

QUERIES = ["E_1(hit(0))", "P_1(hit(0) < hit(2))", "E_1(visits(2))", "P_1(hit(2) < inf)", "Var_1(hit(0))"]
QUERIES += ["E_1(hit(0) | hit(0) < hit(2))", "P(hit(0) < inf)", "E_2(3 + 2*passage(2))", "P_1(hit(0) = n)"]


def questions(size):
    rewards, gains = [(-1) ** i * (i % 3) for i in range(size)], [i % 3 for i in range(size)]
    plain = "absorption_time absorption_probability fundamental_matrix return_time mean_first_passage_time"
    plain += " stationary_distribution stationary_distributions limiting_matrix"
    return [
        *({"ask": name} for name in [*plain.split(), *QUERIES]),
        {"ask": "hitting_probability", "targets": [0], "avoid": [2]},
        {"ask": "hitting_time", "targets": [0]},
        {"ask": "hitting_time_variance", "targets": [0]},
        {"ask": "expected_reward", "targets": [0], "rewards": gains},
        {"ask": "return_time", "state": 1},
        {"ask": "limiting_distribution", "start": 1},
        {"ask": "long_run_average", "initial": "uniform"},
        {"ask": "long_run_reward", "rewards": rewards},
        {"ask": "long_run_reward", "rewards": ["c", *gains[1:]]},
        {"ask": "total_reward", "rewards": rewards, "discount": "0.9"},
        {"ask": "total_reward", "rewards": gains, "discount": "0.9", "initial": "stationary"},
        {"ask": "resolvent", "z": "1/2"},
        {"ask": "resolvent", "z": "-1/3"},
        {"ask": "P(X1 = 0)", "initial": "stationary"},
    ]


def random_moves(rng):
    """One to three groups that are full inside, with leaks onwards, absorbing states, and tiny or huge weights."""
    size, moves = rng.randint(5, 11), []
    cuts = sorted({0, size, *rng.sample(range(size), rng.randrange(3))})
    scales = rng.choice([[1], [1], [1, 10**6], [1, 10**14], [1, 10**40], [1, 10**400]])
    for first, last in pairwise(cuts):
        for i in range(first, last):
            ends = [*range(first, last), *rng.sample(range(first), min(first, rng.randrange(3)))]
            weights = [rng.randint(1, 9) * rng.choice(scales) for _ in ends]
            moves += [(i, j, Fraction(x, sum(weights))) for j, x in zip(ends, weights, strict=True)]
    return moves


def entries(result):
    return [x for each in ([result] if isinstance(result, Array) else result) for x in each.entries]


def test_every_ask_that_may_be_enclosed_is_tried():
    marked = {name for name, ask in em.Chain.asks().items() if ask.has(table.Trait.ENCLOSED)}
    assert marked - {"query"} <= {each["ask"] for each in questions(5)}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_enclosures_hold_the_exact_values(seed):
    rng = random.Random(seed)
    moves = random_moves(rng)
    if seed % 4:
        chain = em.Chain.from_transitions(moves)
    else:
        rates = [(i, j, x * (1 + i)) for i, j, x in moves if i != j]
        chain = em.ContinuousChain.from_transitions(rates, range(1 + moves[-1][0]))
    spec = ModelSpec.of(chain)
    for asked in rng.sample(questions(len(chain)), 16):
        if asked["ask"].isidentifier() and asked["ask"] not in spec.asks:
            continue
        question = read_question("", {**asked, "digits": 6}, spec)
        truth = answer(spec, question).result
        with pytest.MonkeyPatch.context() as patch:
            for module, name in ((enclosing, "FEWEST_STATES"), (table, "FEWEST_STATES"), (means, "_LARGE")):
                patch.setattr(module, name, 2)
            patch.setattr(methods, "_FEWEST_IN_BALLS", 2)
            if seed % 3 == 0:  # As if it were too large to be dense.
                patch.setattr(systems, "_ALWAYS_DENSE", 0)
                patch.setattr(systems, "_DENSE_SPEED", 1e-3)
            found = answer(spec, question, patience=0).result
            if isinstance(truth, Exception):
                assert (type(found), str(found)) == (type(truth), str(truth))
                continue
            for ours, exact in zip(entries(found), entries(truth), strict=True):
                if isinstance(ours, Deferred) and isinstance(exact, fmpq):
                    enclosures = [ball for ball in (ours.rough, ours.enclose(150)) if ball is not None]
                    with balls(4000):
                        assert all(ball.contains(arb(exact)) or not ball.is_finite() for ball in enclosures)
                elif isinstance(exact, fmpq):
                    assert ours == exact


@pytest.mark.parametrize("jumps", [(-1, 1), (-2, 1, 3), (-1, 1, -12, 12), (1, 97, 131)])
@pytest.mark.parametrize("asked", [{"ask": "hitting_time", "targets": [0]}, {"ask": "stationary_distribution"}])
def test_sparse_chains_in_a_band_and_by_iteration(monkeypatch, jumps, asked):
    rng, size = random.Random(1), 200
    weights = [[rng.randint(4, 6) for _ in jumps] for _ in range(size)]
    chain = em.Chain.from_transitions(
        (i, (i + jump) % size, Fraction(x, sum(row)))
        for i, row in enumerate(weights)
        for jump, x in zip(jumps, row, strict=True)
    )
    truth = checked(chain, None, **asked).result.entries
    monkeypatch.setattr(systems._Matrix, "_dense", None)
    monkeypatch.setattr(systems, "_ALWAYS_DENSE", 0)
    monkeypatch.setattr(systems, "_DENSE_SPEED", 1e-3)
    for ours, exact in list(zip(checked(chain, **asked, digits=6).result.entries, truth, strict=True))[1:]:
        with balls(200):
            assert ours.rough.contains(arb(exact))
            assert ours.rough.rel_accuracy_bits() > 25


def binomial_chain(shares):
    genes = len(shares) - 1
    rows = [[comb(genes, j) * p**j * (1 - p) ** (genes - j) for j in range(genes + 1)] for p in shares]
    return em.Chain(rows, convention="rows")


@pytest.fixture(scope="module")
def wright_fisher():
    return binomial_chain([Fraction(2 + 19 * i, 880) for i in range(45)])


def checked(chain, patience=0, **asked):
    spec = ModelSpec.of(chain)
    return answer(spec, read_question("", asked, spec), patience)


EXACT = ["absorption", "'fundamental", "= n", "'stationary'", "'c'"]  # Or without a value on this chain.


@pytest.mark.parametrize("asked", [x for x in questions(45) if not any(word in str(x) for word in EXACT)], ids=str)
def test_a_dense_chain_needs_no_exact_solve(wright_fisher, monkeypatch, asked):
    monkeypatch.setattr(methods, "_exactly", None)
    found = checked(wright_fisher, **asked, digits=6)
    assert found.is_enclosed or entries(found.result)[0] in (1, Special.INFINITE)
    assert all(x.to_text(6) for x in entries(found.result)[:50] if isinstance(x, Deferred))


@pytest.mark.parametrize("digits", [3, 8, 14, 40])
def test_claims_at_any_precision_are_decided_without_an_exact_solve(wright_fisher, monkeypatch, digits):
    truth = fmpq(*wright_fisher.hitting_time([0], start=5).as_integer_ratio())
    monkeypatch.setattr(methods, "_exactly", None)
    for factor, status in ((1, "holds"), (1 + fmpq(20, 10**digits), "fails")):
        claim = to_decimal(truth * factor, digits + 2)
        found = checked(wright_fisher, ask="hitting_time", targets=[0], start=5, answer=claim)
        assert (found.status, found.verdict.evidence) == (status, "enclosure")


def test_a_wait_too_long_for_floats_is_enclosed_in_balls(monkeypatch):
    chain = binomial_chain([Fraction(730 + i, 1000) for i in range(45)])
    truth = fmpq(*chain.hitting_time([0], start=5).as_integer_ratio())
    monkeypatch.setattr(methods, "_exactly", None)
    (found,) = checked(chain, ask="hitting_time", targets=[0], start=5, digits=6).result.entries
    assert truth > 10**20
    assert found.to_text(12) == to_decimal(truth, 12)


def test_entries_too_small_for_floats_are_enclosed_in_balls(monkeypatch):
    queue = em.Chain.from_rule("0..399", "P(i, i+1) = 1/100 if i < 399; P(i, i-1) = 9/10 if i > 0; P(i, i) = rest")
    truth = fmpq(*queue.stationary_distribution(399).as_integer_ratio())
    monkeypatch.setattr(methods, "_exactly", None)
    found = checked(queue, ask="stationary_distribution", digits=6).result.entries[-1]
    assert truth < fmpq(1, 10**700)
    assert found.to_text(60) == to_decimal(truth, 60)


@pytest.mark.parametrize(
    "asked",
    [
        {"ask": "hitting_time", "targets": ["N"], "start": 5},
        {"ask": "E_5(hit(N))"},
        {"ask": "P(X40 < N/2 | X0 = 3)"},
        {"ask": "long_run_reward", "rewards": ["N", *[1] * 44]},
        {"ask": "total_reward", "rewards": list(range(45)), "n": "2*N", "start": 0},
    ],
    ids=lambda asked: asked["ask"],
)
def test_a_rule_whose_size_and_parameter_are_given_is_enclosed_too(asked):
    rule = "P(i, j) = binomial(N, j)*((i + u)/(N + 2*u))^j*(1 - (i + u)/(N + 2*u))^(N - j)"
    spec = ModelSpec.from_table({"states": "0..N", "rule": rule, "parameters": ["N = 44", "u = 1/2"]})
    (truth,) = answer(spec, read_question("", asked, spec)).result.entries
    truth = truth.exact() if isinstance(truth, Deferred) else truth
    for factor, status in ((1, "holds"), (fmpq(1001, 1000), "fails")):
        found = answer(spec, read_question("", asked | {"answer": to_decimal(truth * factor, 6)}, spec), 0)
        assert (found.status, found.verdict.evidence) == (status, "enclosure")
    given = {key: value for key, value in asked.items() if key != "ask"}
    assert str(spec.model.ask(asked["ask"], digits=8, **given)) == to_decimal(truth, 8)


@pytest.mark.parametrize("sizes", ["states = '0..40'", "states = '0..N'\nparameters = ['N = 2*M', 'M = 20']"])
@pytest.mark.parametrize(
    ("question", "statuses"),
    [
        ("ask = 'hitting_time'\ntargets = [40]\nwhere = 'i = 39'\nanswer = '3.0'", {"holds"}),
        ("ask = 'hitting_time'\ntargets = [40]\nwhere = 'i = 39'\nanswer = '3.1'", {"fails"}),
        ("ask = 'hitting_time'\ntargets = [40]\nwhere = 'i > 3'\nanswer = '3.0*(40 - i)'", {"holds"}),
        ("ask = 'hitting_time'\ntargets = [40]\nstart = 0\nwhere = 'k > 100'\nanswer = '120.0'", {"error"}),
        ("ask = 'P_0(Xn = 0)'\nwhere = 'n = 2'\nanswer = '0.444'", {"holds", "undecided"}),
    ],
)
def test_a_decimal_claim_on_a_rule_keeps_to_its_where(judged, sizes, question, statuses):
    assert judged(f"{sizes}\nrule = 'P(i, i+1) = 1/3 if i < 40; P(i, i) = rest'", question)["status"] in statuses


def test_sizes_may_be_given_in_any_order():
    chain = em.Chain.from_rule("0..N", "P(i, i+1) = 1/3 if i < N; P(i, i) = rest", ["N = 2*M", "M = K + 1", "K = 19"])
    assert str(chain.ask("E_0(hit(N))", digits=4)) == "120.0"


def test_a_hint_about_a_tiny_probability_needs_no_exponential_in_balls(tmp_path, monkeypatch):
    rule = "Q(i, i+1) = 1/100 if i < N; Q(i, i-1) = 1/2 if i > 0"
    model = f"[model]\nkind = 'ctmc'\nstates = '0..N'\nparameters = 'N = 120'\nrule = '{rule}'"
    (path := tmp_path / "set.toml").write_text(f"{model}\n[[question]]\nid = 'q'\nask = 'P_pi(X0 = N)'")
    monkeypatch.setattr(generators, "arb_mat", None)
    assert em.mark(path, "q", "2.5e-204").outcome == "wrong"


def test_a_tie_is_decided_exactly():
    """The mean time is 62.5, and the probability is 1/8, at the very edge of both 0.12 and 0.13."""
    size = 50
    leaks = [Fraction(1, 500), Fraction(7, 500)]
    weights = [range(i + 1, i + 1 + size) for i in range(size)]
    rows = [[*(Fraction(123 * x, 125 * sum(row)) for x in row), *leaks] for row in weights]
    rows += [[0] * size + row for row in ([1, 0], [0, 1])]
    chain = em.Chain(rows, convention="rows")
    for claim, status in {"0.12": "holds", "0.13": "holds", "0.1249999999999999999999": "fails"}.items():
        found = checked(chain, ask="hitting_probability", targets=[size], start=0, answer=claim)
        assert (found.is_enclosed, found.status, found.value) == (True, status, Fraction(1, 8))
    assert str(chain.ask("hitting_time", targets=[size, size + 1], start=0, digits=20)) == "62.5" + "0" * 17
    assert "1/8" in str(checked(chain, ask="hitting_probability", targets=[size], start=0, answer="0.125").explain())


def test_a_wrong_suggestion_proves_nothing(wright_fisher, monkeypatch):
    truth, solve = wright_fisher.hitting_time([0], start=5), systems._Matrix.solve
    monkeypatch.setattr(systems._Matrix, "solve", lambda *given: 1.001 * solve(*given))
    for claim, status in ((float(truth), "holds"), (1.001 * float(truth), "fails")):
        assert checked(wright_fisher, ask="hitting_time", targets=[0], start=5, answer=f"{claim:.5e}").status == status


def test_the_command_line_gives_fractions_unless_only_digits_are_wanted(wright_fisher, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(documents, "PATIENCE_FOR_DATA", 0)
    wright_fisher.to_file(path := tmp_path / "genes.tra")
    truth = wright_fisher.stationary_distribution(3)

    def solved(*words):
        main(["solve", str(path), "stationary_distribution", "state=3", *words, "--json"])
        report = json.loads(capsys.readouterr().out)
        return Fraction(report["value"]) == truth, report["status"]

    assert solved() == (True, None)
    assert solved("--digits=8") == (False, None)
    assert solved(f"answer={float(truth):.6f}") == (True, "holds")  # JSON keeps the fraction on so few states.
    assert solved(f"answer={float(truth):.6f}", "--steps") == (True, "holds")
