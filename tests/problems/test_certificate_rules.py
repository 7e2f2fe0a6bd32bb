"""Each rule accepts honest evidence, and rejects the forgeries that each of its conditions is there to stop."""

import math
from fractions import Fraction
from itertools import product

import pytest

import exactmarkov as em
from tests.problems.forging import altered, claim_in, document, forged, outcome


def chain(matrix, **options):
    return em.Chain(matrix, states=list("abcde"[: matrix.count(";") + 1]), **{"convention": "rows"} | options)


WEATHER = chain("[.8 .2; .3 .7]")
RUIN = chain("[1 0 0 0; 1/2 0 1/2 0; 0 1/2 0 1/2; 0 0 0 1]")
ROTATION = chain("[0 2/3 1/3; 1/3 0 2/3; 2/3 1/3 0]")
SQUARE = chain("[0 1/2 0 1/2; 1/2 0 1/2 0; 0 1/2 0 1/2; 1/2 0 1/2 0]")
TWO_STATE = chain("[1-p p; q 1-q]", parameters=["0 < p < 1", "0 < q < 1"])
UMBRELLA = em.HMM(chain("[.7 .3; .3 .7]"), "[.9 .1; .2 .8]", initial="[.5 .5]", alphabet="T F")
TRANSITIONS = ("models", 0, "model", "transitions")


def verdict(*model_and_ask, **question):
    data = document(*model_and_ask, **question)
    assert forged(data, verdict={"holds": "fails", "fails": "holds"}[claim_in(data)["verdict"]]) == "claim"
    return claim_in(data)["verdict"]


def trees(*classes):
    return {"classes": [{"inward": list(each), "outward": list(each)} for each in classes]}


@pytest.mark.parametrize("row", [{"a": "1/2", "b": "1/3"}, {"a": "3/2", "b": "-1/2"}])
def test_stochastic(row):
    assert outcome(altered(document(WEATHER, "is_irreducible"), (*TRANSITIONS, "a"), row)) == "stochastic"
    assert forged(altered(data := document(WEATHER, "is_stochastic"), (*TRANSITIONS, "a"), {"a": "1"})) == "accepted"
    assert outcome(altered(data, (*TRANSITIONS, "a"), row)) == "claim"
    data = document(UMBRELLA, "likelihood", observations="T")
    assert outcome(altered(data, ("models", 0, "model", "initial"), row)) == "stochastic"


def test_count_preservation():
    data = document(WEATHER, "preserves_counts")
    assert outcome(altered(data, (*TRANSITIONS, "a"), {"a": "3/2", "b": "-1/2"})) == "accepted"
    assert outcome(altered(data, (*TRANSITIONS, "a"), {"a": "3/2"})) == "claim"


def test_estimate():
    counts = em.Counts([[3, 1], [0, 0]], convention="rows")
    assert verdict(counts, "estimate", answer=[["3/4", "1/4"], ["undetermined"] * 2]) == "holds"
    assert verdict(counts, "estimate", answer=[["3/4", "1/4"], [0, 0]]) == "fails"
    assert verdict(counts, "estimate", convention="columns", pseudocounts=1, answer="[2/3 1/2; 1/3 1/2]") == "holds"
    assert verdict(em.Counts.from_sequences("a b b"), "state_counts", answer=[1, 2]) == "holds"
    assert verdict(counts, "hitting_time", targets=[1], answer=[4, 0]) == "holds"
    assert forged(document(counts, "distribution", n=1, initial=0), answer="undetermined") == "claim"
    for answer, stated in product([True, False, "undetermined"], ["holds", "fails"]):
        assert forged(document(counts, "state_counts"), ask="is_regular", answer=answer, verdict=stated) == "estimate"
    data = document(counts, "estimate", rows={1: [0, 1]})
    assert outcome(altered(data, ("models", 0, "model", "rows", "0"), {"0": "1"})) == "estimate"
    assert outcome(altered(data, ("models", 0, "model", "counts", "0", "0"), "-3")) == "estimate"


def test_reordering():
    assert verdict(WEATHER, "is_reordering", order="b a", matrix="[.7 .3; .2 .8]", answer=True) == "holds"
    assert verdict(WEATHER, "is_reordering", order="b a", matrix="[.3 .7; .8 .2]", answer=True) == "fails"
    assert verdict(WEATHER, "reordering_keeps_stationary", order="b a", matrix="[.8 .2; .3 .7]", answer=True) == "fails"
    given = {"order": "b a", "matrix": "[.7 .3; .2 .8]", "initial": [8, 2]}
    assert verdict(WEATHER, "reordering_keeps_prediction", **given, answer=True) == "holds"
    assert forged(document(WEATHER, "reorder", order="b a"), arguments={"order": ["b"]}) == "reordering"
    data = document(WEATHER.to_convention("columns"), "is_reordering", order="b a", matrix="[.7 .2; .3 .8]")
    given = claim_in(data)["arguments"]
    assert (given["matrix"], claim_in(data)["answer"]) == ([["7/10", "1/5"], ["3/10", "4/5"]], True)
    assert forged(data, arguments=given | {"order": ["a", "b"]}) == "claim"
    assert forged(data, arguments=given | {"matrix": [["1"], ["0"]]}) == "reordering"


def test_steps():
    assert verdict(WEATHER, "transition_matrix", n=2, answer="[.70 .30; .45 .55]") == "holds"
    assert verdict(WEATHER.to_convention("columns"), "transition_matrix", n=2, answer="[.70 .30; .45 .55]") == "fails"
    far = Fraction(3, 5) + Fraction(2, 5) / 2**1001
    assert verdict(WEATHER, "transition_probability", n=1001, start="a", end="a", answer=far) == "holds"
    assert verdict(SQUARE, "distribution", n=10**30, initial="a", answer=["1/2", 0, "1/2", 0]) == "holds"
    data = document(WEATHER, "distribution", n=0, initial=[1, 0])
    assert forged(data, arguments={"n": "0", "initial": {"a": "-1"}}, answer=["-1", "0"]) == "steps"


def test_positive_power():
    assert [verdict(ROTATION, "has_positive_power", n=n, answer=True) for n in (1, 2)] == ["fails", "holds"]


def test_paths():
    assert verdict(WEATHER, "P(X0 = a | X1 = b or X2 != X1)", initial=["1/2", "1/2"]) == "holds"
    assert verdict(RUIN, "P(X2 = b | X0 = a, X1 = d)", answer="does not exist") == "holds"
    assert verdict(em.Chain("[.5 .5; .2 .8]", states=[-1, "1.5"]), "Var(X1^2 - X2/3 | X0 < 0)") == "holds"
    run = ", ".join(f"X{time} = a" for time in range(1, 60))
    assert verdict(WEATHER, f"P({run} | X0 = a)", answer="(4/5)^59") == "holds"
    data = document(WEATHER, "P(X1 = a | X0 = a)")
    assert forged(data, arguments={"mean": claim_in(data)["arguments"]["mean"]}) == "paths"


def test_classes():
    data = document(RUIN, "communicating_classes")
    assert forged(data, trees("bc", "d", "a")) == "accepted"
    for classes in (
        ["b", "c", "a", "d"],
        ["a", "bc", "d"],
        ["bca", "d"],
        ["abc", "d"],
        ["bc", "a"],
        ["bc", "a", "d", "d"],
    ):
        assert forged(data, trees(*classes), answer=list(map(list, classes))) == "classes"
    for outward in (["b", "c", "a"], ["a"]):  # A tree from another root, or on other states.
        two_trees = [{"inward": ["a", "b", "c"], "outward": outward}, *trees("d")["classes"]]
        assert forged(data, {"classes": two_trees}) == "classes"


def test_period():
    data = document(SQUARE, "period")
    assert claim_in(data)["answer"] == "2"
    for sets, walks in [
        (["abcd"], ["aba"]),
        (["abcd"], ["aa"]),
        (["abcd"], ["ab"]),
        (["a", "b", "c", "d"], ["abcda"]),
        (["ac", "b"], ["aba"]),
        (["ac", "bd"], ["abcda"]),
        (["ac", "bd"], []),
    ]:
        evidence = {"sets": list(map(list, sets)), "walks": list(map(list, walks))}
        assert forged(data, evidence, answer=str(len(sets))) == "period"
    elsewhere = {"sets": [["b", "c"]], "walks": [["a", "a"]]}
    assert forged(document(RUIN, "period", state="b"), elsewhere, answer="1") == "period"


@pytest.mark.parametrize("order", ["abcd", "abc"])
def test_unique_stationary(order):
    evidence = {"rule": "unique_stationary", "order": list(order)}
    assert forged(document(RUIN, "has_unique_stationary"), evidence, answer=True) == "unique_stationary"


@pytest.mark.parametrize("sets", [["a", "b"], ["ab", "ab"], ["ab", ""], ["ab"]])
def test_two_closed_sets(sets):
    evidence = {"rule": "two_closed_sets", "sets": list(map(list, sets))}
    assert forged(document(WEATHER, "has_unique_stationary"), evidence, answer=False) == "two_closed_sets"


def test_stationary():
    for law in (["1/2", "1/2"], ["3", "2"]):
        evidence = {"law": dict(zip("ab", law, strict=True))}
        assert forged(document(WEATHER, "stationary_distribution"), evidence, answer=law) == "stationary"
    assert forged(document(RUIN, "stationary_distributions"), {"law": {"a": "1/2", "d": "1/2"}}) == "stationary"
    assert verdict(RUIN, "stationary_distributions", answer=[["?", 0, 0, "?"], [1, 0, 0, 0]]) == "holds"
    assert verdict(RUIN, "stationary_distributions", answer=[[1, 0, 0, 0], [1, 0, 0, 0]]) == "fails"
    assert verdict(RUIN, "is_stationary", distribution=[2, 0, 0, -1], answer=False) == "holds"


def test_detailed_balance():
    assert verdict(ROTATION, "has_detailed_balance", distribution=["1/3"] * 3, answer=True) == "fails"
    assert verdict(WEATHER, "has_detailed_balance", distribution=[".6", ".4"], answer=True) == "holds"
    assert verdict(WEATHER, "has_detailed_balance", distribution=[3, 2], answer=True) == "fails"


def test_reversible():
    for weights in ({}, dict.fromkeys("abc", "0"), dict.fromkeys("abc", "1")):
        evidence = {"rule": "reversible", "weights": weights}
        assert forged(document(ROTATION, "is_reversible"), evidence, answer=True) == "reversible"
    assert forged(document(WEATHER, "is_reversible"), {"weights": {"a": "-3", "b": "-2"}}) == "reversible"


def test_failing_cycle():
    leaking = document(chain("[0 1/2 0 1/2; 0 0 1 0; 1 0 0 0; 0 0 0 1]"), "is_reversible")
    for data, cycle in [(leaking, "abca"), *((document(SQUARE, "is_reversible"), each) for each in ("abcda", "abca"))]:
        assert forged(data, {"rule": "failing_cycle", "cycle": list(cycle)}, answer=False) == "failing_cycle"


@pytest.mark.parametrize(
    ("zero", "values"),
    [
        ("", {"c": "1", "b": "1", "a": "1"}),  # It solves the equations, but is not the least solution.
        ("ab", {"c": "1/2"}),
        ("a", {"c": "1/2"}),
        ("a", {"c": "2/3", "b": "1/2"}),
        ("abcd", {}),
    ],
)
def test_hitting_probability(zero, values):
    evidence = {"zero": list(zero), "order": list(values), "values": values}
    answer = [values.get(state, "0") for state in "abc"] + ["1"]
    assert forged(document(RUIN, "hitting_probability", targets="d"), evidence, answer=answer) == "hitting_probability"


@pytest.mark.parametrize(
    ("targets", "zero", "infinite", "values"),
    [
        ("d", "a", "", {"c": "2", "b": "2"}),  # As if the time from a were 0.
        ("a d", "bc", "", {}),
        ("a d", "", "bc", {}),
        ("a d", "", "", {"b": "2", "c": "3"}),
        ("a d", "", "", {"b": "1"}),
        ("d", "a", "b", {}),
        ("d", "a", "bc", {"b": "1"}),
    ],
)
def test_hitting_time(targets, zero, infinite, values):
    evidence = {"zero": list(zero), "infinite": list(infinite), "order": list(values), "values": values}
    assert forged(document(RUIN, "hitting_time", targets=targets), evidence) == "hitting_time"


def test_visits():
    rows = {"b": {"b": "4/3", "c": "2/3"}, "c": {"b": "2/3", "c": "1"}}
    assert forged(document(RUIN, "fundamental_matrix"), {"rows": rows}) == "visits"


def test_total_variation():
    assert verdict(WEATHER, "tv_distance", n=3, answer="3/40") == "holds"
    assert verdict(WEATHER, "tv_distance", n=3, start="a", answer="3/40") == "fails"


@pytest.mark.parametrize(
    ("model", "epsilon", "time"),
    [
        (WEATHER, "3/40", 3),
        (WEATHER, Fraction(3, 40) - Fraction(1, 10**90), 4),
        (chain("[.999999 .000001; .000001 .999999]"), "1/4", math.ceil(math.log(0.5) / math.log1p(-2e-6))),
    ],
)
def test_mixing_time(model, epsilon, time):
    data = document(model, "mixing_time", epsilon=epsilon, answer=time)
    assert claim_in(data)["verdict"] == "holds"
    for n in (str(time - 1), str(time + 1)):
        assert forged(data, {"n": n}, answer=n) == "mixing_time"


def test_never_mixes():
    assert verdict(SQUARE, "mixing_time", epsilon="1/4", answer="inf") == "holds"
    data = document(SQUARE, "mixing_time", epsilon="1/4")
    assert forged(data, arguments={"epsilon": "1/2"}) == "never_mixes"
    data = document(chain("[0 1/2 1/2; 0 0 1; 0 1 0]"), "mixing_time", epsilon="1/4")
    assert forged(data, arguments={"epsilon": "1/4", "start": "a"}) == "never_mixes"


def test_forward():
    assert verdict(UMBRELLA, "likelihood", observations="T F", answer="397/2000") == "holds"
    assert verdict(UMBRELLA, "filter", observations="T T", t=2, answer=[".883", ".117"]) == "holds"
    data = document(UMBRELLA, "forward", observations="T", t=1)
    assert forged(data, arguments={"observations": [["T"]], "t": "2"}) == "forward"


def test_backward():
    assert verdict(UMBRELLA, "backward", observations="T T", answer="[.69 .41; 1 1]") == "holds"
    assert verdict(UMBRELLA, "smooth", observations="T T", t=1, answer=[".818", ".182"]) == "fails"


def test_viterbi():
    coin = em.HMM(chain("[.5 .5; .5 .5]"), "[.5 .5 0; .5 0 .5]", initial="[.5 .5]")
    verdicts = [verdict(coin, "viterbi_path", observations="0 1", answer=path) for path in ("a a", "b a", "a b", "a")]
    assert verdicts == ["holds", "holds", "fails", "fails"]
    assert verdict(coin, "viterbi_paths", observations="0 1", answer=["b a", "a a"]) == "holds"
    assert verdict(coin, "viterbi_paths", observations="0 1", answer=["b a"]) == "fails"


def test_logarithm():
    figures = ["-1.616966", "-1.616967", "-inf", "-1616966/1000000"]  # ln 0.1985 = -1.6169661788…
    verdicts = [verdict(UMBRELLA, "log_likelihood", observations="T F", answer=each) for each in figures]
    assert verdicts == ["holds", "fails", "fails", "fails"]
    assert verdict(UMBRELLA, "log_likelihood", observations="T F", answer="-1.6", tolerance="0.011") == "holds"
    assert verdict(UMBRELLA, "viterbi_log_probability", observations="T F " * 300, digits=100) == "holds"


@pytest.mark.parametrize(
    ("answer", "tolerance", "expected"),
    [
        *((each, None, "holds") for each in ("0.07", "0.08", "7.5%", "75e-3", "3/40", "0e1", "0.0750000000000000000")),
        *((each, None, "fails") for each in ("0.076", "8/100", "0", "inf", "does not exist", ["3/40", "3/40"])),
        ("3/20", "1", "holds"),
        ("0.08", "0.06", "fails"),
    ],
)
def test_claim(answer, tolerance, expected):
    allowing = {"tolerance": tolerance} if tolerance else {}
    assert verdict(WEATHER, "tv_distance", n=3, answer=answer, **allowing) == expected


def test_claim_with_a_range_or_nothing_claimed():
    data = document(WEATHER, "tv_distance", n=3)
    outcomes = [forged(data, answer=each) for each in ("1/10..0", "3/40..1", "1/10..1", "0..3/40", "?")]
    assert outcomes == ["accepted", "accepted", "claim", "claim", "claim"]


def test_identity():
    data = document(TWO_STATE, "stationary_distribution", answer=["q/(p + q)", "?"])
    assert forged(data, answer=["(q^2)/(q)/(p+q)", "?"]) == "accepted"
    assert forged(data, answer=["1/2", "?"]) == "identity"  # It is right at the point.
    assert forged(data, answer=["(0)/(p-p)", "?"]) == "identity"
    assert forged(data, where=["p > 0", "q > 0"]) == "stochastic"
    assert forged(data, where=["p >= 0", "q >= 0", "1-p > 0", "1-q > 0"]) == "identity"
    assert forged(data, where=[*claim_in(data)["where"], "p-1 > 0"]) == "identity"
    data = document(TWO_STATE, "is_stationary", distribution=["q/(p + q)", "p/(p + q)"])
    assert forged(data, arguments={"distribution": {"a": "1/2", "b": "1/2"}}, answer=False) == "identity"


def test_an_identity_is_about_some_point_at_which_it_has_a_value():
    data = document(TWO_STATE, "P(X2 = a | X1 = b)", initial="a", answer="q")
    assert forged(data, answer="(2*p*q-q)/(2*p-1)", evidence={"point": {"p": "1/2", "q": "1/2"}}) == "identity"
    at_zero = {"where": ["p = 0", "p >= 0", "1-p > 0", "q > 0", "1-q > 0"]}
    assert forged(data, evidence={"point": {"p": "0", "q": "1/2"}}, **at_zero) == "identity"


def test_counterexample():
    data = document(TWO_STATE, "hitting_time", targets="b", start="a", answer="1/q")
    assert claim_in(data)["verdict"] == "fails"
    point = ("models", 0, "claims", 0, "evidence", 0, "point")
    assert [forged(data, answer=each) for each in ("(1)/(p)", "(1)/(p-p)")] == ["counterexample"] * 2
    assert outcome(altered(data, (*point, "q"), "2")) == "counterexample"
    assert verdict(TWO_STATE, "is_stationary", distribution=["1/2", "1/2"], answer=False) == "fails"


@pytest.mark.parametrize(
    ("model", "ask", "given", "changed", "rule"),
    [
        (WEATHER, "mixing_time", {"epsilon": 1}, {"epsilon": "0"}, "mixing_time"),
        (WEATHER, "P(X1 = a)", {"initial": "a"}, {"initial": {"a": "2"}}, "paths"),
        (WEATHER, "P(X1 = a)", {"initial": "a"}, {"mean": ["^", ["number", "0"], ["number", "-1"]]}, "paths"),
        (WEATHER, "P(X1 = a)", {"initial": "a"}, {"mean": ["^", ["number", "4"], ["number", "1/2"]]}, "paths"),
        (UMBRELLA, "joint_probability", {"observations": "T", "path": "a"}, {"path": []}, "forward"),
        (WEATHER, "hitting_probability", {"targets": "a"}, {"avoid": ["a"]}, "hitting_probability"),
    ],
)
def test_arguments_that_mean_nothing_are_rejected(model, ask, given, changed, rule):
    data = document(model, ask, **given)
    assert forged(data, arguments=claim_in(data)["arguments"] | changed) == rule


def test_evidence_is_neither_missing_nor_left_over():
    assert forged(document(WEATHER, "is_irreducible"), ask="is_regular") == "period"
    assert forged(document(WEATHER, "is_regular"), ask="is_irreducible") == "claim"


def test_digest():
    renamed = altered(document(WEATHER, "is_regular"), ("models", 0, "claims", 0, "id"), "another")
    assert (outcome(renamed, seal=False), outcome(renamed)) == ("digest", "accepted")
