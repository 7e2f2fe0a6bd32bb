"""Birth–death chains against textbook results, finite chains and plain summation."""

import math
import pickle
from fractions import Fraction
from itertools import accumulate
from operator import mul
from pathlib import Path

import mpmath
import pytest
import sympy
from flint import fmpq, fmpq_poly
from hypothesis import given
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov.algebra.numbers.arithmetic import balls
from exactmarkov.chains.infinite.calculus.series import enclosed_sum
from tests.strategies import inside_unit_interval

Walk = em.BirthDeathChain
n, p, lam, mu = sympy.symbols("n p lam mu")
HALF = Fraction(1, 2)


@given(inside_unit_interval)
def test_the_reflecting_walk(up):
    walk, odds = Walk(up), up / (1 - up)
    assert walk.classification() == (
        "positive recurrent" if up < HALF else "transient" if up > HALF else "null recurrent"
    )
    assert walk.hitting_probability(start=5, end=2) == min(1, 1 / odds) ** 3
    assert walk.hitting_time(start=3, end=1) == (2 / (1 - 2 * up) if up < HALF else math.inf)
    assert walk.return_time(0) == (1 / (1 - odds) if up < HALF else math.inf)
    assert bool(walk.is_stationary(f"({abs(1 - odds)})*({odds})^n")) == (up < HALF)
    if up < HALF:
        assert walk.stationary_distribution(4) == (1 - odds) * odds**4
    else:
        with pytest.raises(em.Undefined, match="no stationary distribution"):
            walk.stationary_distribution()


def test_the_walk_with_a_symbol():
    verdict = Walk("p").is_null_recurrent()
    assert (verdict.status, verdict.extent, verdict.witness["holds_at"]) == ("fails", "partly", {"p": HALF})
    assert Walk("p", parameters="0 < p <= 1/2").is_recurrent()
    at_zero = Walk("p").stationary_distribution(0)
    assert [at_zero.subs("p", value) for value in ("1/3", "1/2", "2/3")] == [HALF, sympy.nan, sympy.nan]
    forced = Walk({0: 1, "n": "p"}, parameters="0 < p < 1/2")
    law = forced.stationary_distribution()
    assert sympy.cancel(law.subs(n, 0) - (1 - 2 * p) / (2 - 2 * p)) == 0
    assert sympy.cancel(law.subs(n, 3) - forced.stationary_distribution(3)) == 0
    assert forced.is_stationary({0: "(1-2p)/(2-2p)", "n": "(1-2p)/(2*p*(1-p)) * (p/(1-p))^n"})
    assert pickle.loads(pickle.dumps(forced)).substitute(p="1/3").ask("return_time", state=0) == 4


@given(st.integers(-11, 11).map(lambda top: Fraction(top, 24)))
def test_lamperti_drift_is_decided_at_its_edges(c):
    expected = "transient" if 4 * c > 1 else "positive recurrent" if 4 * c < -1 else "null recurrent"
    assert Walk({0: 1, "n": "1/2 + c/n"}).substitute(c=c).classification() == expected
    assert Walk({0: 1, "n": f"1/2 + ({c})/n + 1/(100*n^2)"}).classification() == expected


def test_a_leading_coefficient_that_can_vanish():
    drift = {0: 1, "n": "1/2 + c/n"}
    assert Walk(drift, parameters="-1/4 <= c <= 1/4").is_null_recurrent()
    queue = Walk("2", "1 + a*n", "a >= 0", time="continuous").is_positive_recurrent()
    assert (queue.extent, queue.witness["at"]) == ("partly", {"a": 0})


@given(st.lists(st.integers(1, 6), min_size=4, max_size=4))
def test_climbing_agrees_with_a_finite_chain(numbers):
    a, b, c, d = numbers
    walk = Walk(f"(n + {a})/(3n + {3 * a + b})", f"{c}/(2*{c} + {d}*n)")
    ups = [Fraction(k + a, 3 * k + 3 * a + b) for k in range(5)] + [0]
    downs = [0] + [Fraction(c, 2 * c + d * k) for k in range(1, 6)]
    moves = [(k, k + j, x) for k in range(6) for j, x in ((1, ups[k]), (-1, downs[k]), (0, 1 - ups[k] - downs[k])) if x]
    finite = em.Chain.from_transitions(moves)
    assert walk.hitting_time(start=1, end=5) == finite.hitting_time([5], start=1)
    assert walk.stationary_weight(4) == finite.stationary_distribution(4) / finite.stationary_distribution(0)


@pytest.mark.parametrize("up", ["1/(n + 2)", {0: 1, "n": "1/2 - 1/(3n)"}, {2: "3/4", "n": "1/(n + 2)"}])
def test_the_formula_in_n_has_the_right_values(up):
    walk = Walk(up)
    law = walk.stationary_distribution()
    values = [float(law.subs(n, state).doit()) for state in range(6)]
    assert values == pytest.approx(
        [float(walk.stationary_distribution(0) * walk.stationary_weight(k)) for k in range(6)]
    )


def test_the_state_is_no_parameter():
    with pytest.raises(em.InvalidInput, match="cannot depend on the state"):
        Walk("p").substitute(p="1/(n + 2)")
    positive = sympy.Symbol("n", positive=True)
    assert Walk({0: 1, "n": 1 / (positive + 2)}).stationary_distribution().is_Piecewise


def test_queues():
    assert Walk("lam", "mu*n", time="continuous").stationary_distribution() == (
        (lam / mu) ** n * sympy.exp(-lam / mu) / sympy.factorial(n)
    )
    single = Walk(1, 3, time="continuous")
    assert (single.hitting_time(start=1, end=0), single.return_time(0)) == (HALF, Fraction(3, 2))
    assert Walk("2*n^2 + 1", "n^2", time="continuous").is_transient()


@pytest.mark.parametrize(
    ("up", "down"),
    [
        ("3", "n + 2"),
        ("n + 2/3", "3n"),
        ("(n + 1)/2", "n + 1"),
        ("(n + 1)^4", "(n + 1)^4"),
        ("(n + 2)^2*(n + 1)", "(n + 4)^2*(n + 1)"),
        ("n + 1/2", "n + 5"),
    ],
)
def test_closed_sums_agree_with_summation(up, down):
    walk = Walk(up, down, time="continuous")
    found = walk.stationary_distribution(0)
    assert not isinstance(found, mpmath.mpf)
    ups, downs = (sympy.lambdify(n, sympy.sympify(rate.replace("3n", "3*n"))) for rate in (up, down))
    terms = accumulate((ups(k) / downs(k + 1) for k in range(5000)), mul, initial=1)
    assert float(found) * math.fsum(terms) == pytest.approx(1, rel=1e-9)


def test_sums_at_the_edge_of_convergence():
    assert (
        Walk({0: 1, "n": "(n + 1)^2/(n^2 + (n + 1)^2)"}).hitting_probability(start=1, end=0).equals(1 - 6 / sympy.pi**2)
    )
    drift = Walk({0: 1, "n": "1/2 - p/n"}, parameters="1/4 < p < 1/2")
    assert drift.stationary_distribution(0) == (4 * p - 1) / (4 * p)


@pytest.mark.parametrize(
    "wrong", [lambda w: sympy.exp(w) + w / 10**40, lambda w: sympy.exp(w) * (1 + sympy.S(10) ** -40)]
)
def test_a_wrong_sum_from_sympy_is_never_used(monkeypatch, wrong):
    monkeypatch.setattr(sympy, "hyperexpand", lambda series: wrong(series.argument))
    with pytest.raises(em.Undecided):
        Walk("lam", "n", time="continuous").stationary_distribution(0)
    assert (
        Walk("lam", "n", time="continuous").is_stationary(lam**n / sympy.factorial(n) / wrong(lam)).status
        == "undecided"
    )
    assert isinstance(Walk(1, "n", time="continuous").stationary_distribution(0), mpmath.mpf)


def test_laws_with_factorials():
    queue = Walk("lam", "n + 1", time="continuous")
    assert queue.is_stationary("lam^(n + 1)/((n + 1)! * (exp(lam) - 1))")
    assert queue.is_stationary("lam^(n + 1)/((n + 1)*factorial(n)*(exp(lam) - 1))")
    assert not queue.is_stationary("exp(-lam)*lam^n/n!")
    forced = Walk({0: 1, "n": "1/(n + 2)"})
    assert forced.is_stationary(forced.stationary_distribution())


def test_a_law_has_only_the_symbols_of_its_chain():
    assert Walk(1, "n", time="continuous").is_stationary("1/(e*n!)")
    with pytest.raises(em.InvalidInput, match="unknown symbol 'k'"):
        Walk("1/3").is_stationary("1/2^(k + 1)")
    verdict = Walk("p", parameters="0 < p < 1/2").is_stationary("(3p - 1)*(1 - 2p)*p^n/((3p - 1)*(1 - p)^(n + 1))")
    assert (verdict.status, verdict.extent, verdict.witness["at"]) == ("fails", "partly", {"p": Fraction(1, 3)})


def test_rates_that_grow_geometrically():
    assert Walk("2^n", "3*2^n", time="continuous").stationary_distribution(0) == Fraction(5, 6)
    explosive = Walk("2*3^n", "3^n", time="continuous").is_stationary("(2/3)^n/3")
    assert explosive.status == "fails"
    assert "only a positive recurrent chain" in explosive.explanation


def test_a_sum_with_no_closed_form_is_enclosed():
    total = sum(Fraction(2**m, math.prod(k * k + 1 for k in range(1, m + 1))) for m in range(40))
    chain = Walk(2, "n^2 + 1", time="continuous")
    assert abs(Fraction(str(chain.stationary_distribution(0))) * total - 1) < 1e-28
    assert not chain.is_stationary("1/2^n")


def test_slow_series_are_enclosed_too():
    x = fmpq_poly([0, 1])
    ball = enclosed_sum((x + 1) ** 2, (x + 2) ** 2, 140)
    with balls(200) as arithmetic:
        assert ball.overlaps(arithmetic.pi**2 / 6)
    assert ball.rad() < 1e-33
    assert enclosed_sum(x + 1, x + fmpq(201, 100), 140).contains(101)  # Gauss's sum; its terms fall as n^-1.01.
    law = Walk("(n^2 + 1)/(2n^2 + 3n + 5)").stationary_distribution(0)
    terms = [1]
    for k in range(20_000):
        terms.append(
            terms[-1]
            * (k * k + 1)
            / (2 * k * k + 3 * k + 5)
            / (1 - ((k + 1) ** 2 + 1) / (2 * (k + 1) ** 2 + 3 * k + 8))
        )
    assert isinstance(law, mpmath.mpf)
    assert float(law) == pytest.approx(1 / sum(terms), rel=1e-6)


def test_rates_that_are_not_rational():
    assert Walk("exp(-n)/2").is_positive_recurrent()
    assert Walk("1/2 + sin(n)/4").is_recurrent().status == "undecided"


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        ("(1/2)^n", "sums to 2"),
        ("(2/3)*(1/3)^n", r"π(0)·up(0) = 2/9"),
        ({5: 0, "n": "2^(-n-1)"}, "π(4)"),
        (0, "sums to 0"),
    ],
)
def test_wrong_laws(claim, words):
    verdict = Walk("1/3").is_stationary(claim)
    assert verdict.status == "fails"
    assert words in verdict.explanation


def test_a_law_that_is_right_only_at_first_is_not_accepted():
    disguise = "*".join(f"(n - {k})" for k in range(30))
    assert Walk("1/3").is_stationary(f"(1 + {disguise})/2^(n+1)").status != "holds"


@pytest.mark.parametrize(
    ("given_here", "message"),
    [
        (["(10 - n)/10"], "up: it is negative at n = 11"),
        (["1/2 + 1/(4n)"], "undefined at state 0"),
        (["1/4 + 1/(2*(n - 700)^2)"], "undefined at n = 700"),
        (["1/2", "n/1000"], "1 − up − down: it is negative at n = "),
        (["p", None, "0 <= p < 1"], "it is 0 at n = 0, p = 0"),
        (["1/2", {0: "1/2", "n": "1/2"}], "no state below"),
        ([{0: 1}], "all other states"),
        (["__import__('os')"], "cannot read"),
        (["1/2", None, "n > 0"], "is the state"),
    ],
)
def test_bad_input(given_here, message):
    with pytest.raises(em.InvalidInput, match=message):
        Walk(*given_here)


def test_only_whole_states_count():
    assert Walk("1/4 + 1/(2*(2n - 7)^2)").is_positive_recurrent()


def test_problem_files(judged):
    model = "kind = 'birth_death'\nup = { 0 = 1, n = 'p' }"
    assert judged(model, "ask = 'is_transient'\nat = { p = '2/3' }\nanswer = true")["status"] == "holds"
    assert judged(model, "ask = 'stationary_distribution'\nstate = 0\nat = 'p=1/3'\nanswer = 0.25")["status"] == "holds"
    assert (
        judged(model, "ask = 'stationary_distribution'\nat = 'p=1/2'\nanswer = 'does not exist'")["status"] == "holds"
    )
    assert judged(model, "ask = 'classification'\nat = 'p=1/2'")["value"] == "null recurrent"


def test_the_other_commands(run):
    path = Path(__file__).parents[2] / "examples" / "reflecting-walk.toml"
    assert run("mark", path, "above", "0.125", "--json").data["outcome"] == "correct"
    assert run("mark", path, "above", "1/3", "--json").data["outcome"] == "wrong"
    assert run("lint", path).status == 0
    for answer, outcome in {"pi_n = 2^(-n-1)": "correct", "2^(-n)": "wrong", "does not exist": "wrong"}.items():
        assert run("mark", path, "below", answer, "--json").data["outcome"] == outcome
    assert run("analyze", path, "--at", "p=1/3", "--json").data["questions"][1]["value"] in (
        "2**(-n - 1)",
        "(1/2)**(n + 1)",
    )


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("π(n) = (1/2)^(n+1)", "holds"),
        ("pi_n = 2^(-n-1) = (1/2)^(n+1)", "holds"),
        ("P(X = n) = (1/2)^(n+1)", "holds"),
        ("0 = (1/2)^(n+1)", "fails"),
        ("(1/3)^n = (1/2)^(n+1)", "fails"),
    ],
)
def test_every_side_of_a_claimed_law_is_judged(judged, claim, status):
    question = f"ask = 'stationary_distribution'\nanswer = '{claim}'"
    assert judged("kind = 'birth_death'\nup = '1/3'\ndown = '2/3'", question)["status"] == status
