import json
import re
import tempfile
from fractions import Fraction
from pathlib import Path

import numpy
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov.grading.marks import MISTAKES
from tests.grading.problems import BIKES, COUNTS, FLIP, HIDDEN, HOMEWORK, RATES, RUIN, SYMBOLS, WEATHER, problem

LAW, TWO_STEPS = "stationary_distribution", "P(X2 = b | X0 = a)"
CLOSED = "transition_probability; n = 'n'; start = 'sun'; end = 'rain'"
SWAPPED = "[1-b b; a 1-a]"
SET = HOMEWORK / "set.toml"


def marked(model, question, answer, **options):
    return em.mark(problem(model, question), "q1", answer, **options)


@pytest.mark.parametrize(
    ("model", "question", "answer", "outcome"),
    [
        (BIKES, TWO_STEPS, "22/60", "correct"),
        (BIKES, TWO_STEPS, "0.37", "correct"),
        (BIKES, TWO_STEPS, "37%", "correct"),
        (BIKES, TWO_STEPS, "0.4", "too_coarse"),
        (BIKES, TWO_STEPS, "0.40", "wrong"),
        (BIKES, TWO_STEPS, "37/100", "wrong"),
        (BIKES, f"{TWO_STEPS}; figures = 3", "0.37", "too_coarse"),
        (BIKES, f"{TWO_STEPS}; figures = 1", "0.4", "correct"),
        (BIKES, f"{TWO_STEPS}; tolerance = 0.1", "0.4", "correct"),
        (BIKES, f"{TWO_STEPS}; answer = '1/9'", "1/9", "wrong"),
        (BIKES, TWO_STEPS, " ", "blank"),
        (BIKES, TWO_STEPS, "?", "blank"),
        (BIKES, TWO_STEPS, "1/(3", "unreadable"),
        (BIKES, TWO_STEPS, "9^9^9^9", "unreadable"),
        (BIKES, TWO_STEPS, "does not exist", "wrong"),
        (BIKES, LAW, "(0.46, 0.37, 0.2)", "too_coarse"),
        (BIKES, LAW, "(0.46, 0.37)", "wrong"),
        (BIKES, LAW, "(0.46, ?, ?)", "wrong"),
        (BIKES, LAW, {"a": "27/59"}, "wrong"),
        (BIKES, "is_regular", "yes", "correct"),
        (BIKES, "is_regular", "no", "wrong"),
        (BIKES, "period", "1", "correct"),
        (WEATHER, LAW, "(0.6, 0.4)", "correct"),
        (WEATHER, "hitting_time; targets = ['rain']; start = 'sun'", "5", "correct"),
        (WEATHER, CLOSED, "2/5 - 2/5*(1/2)^n", "correct"),
        (WEATHER, CLOSED, "2/5", "wrong"),
        (WEATHER, CLOSED, "2/5 - q", "unreadable"),
        (WEATHER, "eigenvalues", "0.5, 1", "correct"),
        (WEATHER, "eigenvalues", "1, ?", "wrong"),
        (WEATHER, "characteristic_polynomial", "(1-x)(1/2-x)", "correct"),
        (COUNTS, "eigenvalues", "1, 0.4", "wrong"),
        ("matrix = '[2/3 1/3; 1/3 2/3]'", "eigenvalues", "1, 0.3", "too_coarse"),
        (SYMBOLS, LAW, "(b/(a+b), 1 - b/(a+b))", "correct"),
        (RUIN, "limiting_distribution; start = 1", {0: "6/7", 3: "1/7"}, "correct"),
        (RUIN, "stationary_distributions", "[0 0 0 1; 1 0 0 0]", "correct"),
        (RUIN, "stationary_distributions", "[0 0 0 1; 1 ? ? ?]", "wrong"),
        (RUIN, "communicating_classes", "{3}, {2, 1}, {0}", "correct"),
        (RUIN, "hitting_time; targets = [0]; start = 1", "inf", "correct"),
        (FLIP, "limiting_distribution; start = 0", "does not exist", "correct"),
        (FLIP, "limiting_distribution; start = 0", "(1/2, ", "unreadable"),
        ("kind = 'counts'\nsequences = ['a b']", LAW, "undetermined", "correct"),
        (HIDDEN, "log_likelihood; observations = 'T'", "-0.598", "correct"),
        (HIDDEN, "log_likelihood; observations = 'T'", "-0.6", "too_coarse"),
        (HIDDEN, "viterbi_path; observations = 'T T'", "sun sun", "correct"),
        (RATES, LAW, "(1/3, 2/3)", "correct"),
    ],
)
def test_outcomes(model, question, answer, outcome):
    assert marked(model, question, answer).outcome == outcome


@pytest.mark.parametrize(
    ("model", "question", "answer", "tags"),
    [
        (BIKES, "transition_matrix", "[1/2 1/4 4/5; 1/3 1/2 1/5; 1/6 1/4 0]", "transposed"),
        (BIKES, "transition_matrix", "[0 4/5 1/5; 1/6 1/2 1/3; 1/4 1/4 1/2]", "reordered"),
        (BIKES, "transition_matrix", "[3 2 1; 1 2 1; 4 1 0]", "unnormalized"),
        (WEATHER, "transition_matrix; n = 2", "[0.64 0.04; 0.09 0.49]", "entrywise_power"),
        (WEATHER, "transition_matrix; n = 2", "[0.65 0.35; 0.525 0.475]", "off_by_one_step"),
        (WEATHER, "distribution; n = 1; initial = ['1/4', '3/4']", "(0.35, 0.6)", "transposed"),
        (WEATHER, LAW, "(0.4, 0.6)", "reordered swapped_states complement"),
        (WEATHER, f"{LAW}; state = 'sun'", "2/5", "swapped_states complement"),
        (BIKES, LAW, "(2.7, 2.2, 1)", "unnormalized"),
        (BIKES, LAW, "(0.17, 0.46, 0.37)", "reordered"),
        (BIKES, LAW, "(1/3, 1/3, 1/3)", "transposed"),
        (BIKES, LAW, "(0.45, 0.37, 0.16)", "truncated"),
        (BIKES, LAW, "(0.4, 0.3, 0.1)", "truncated"),
        (BIKES, LAW, "(0.4, 0.4, 0.2)", ""),
        (BIKES, LAW, "(0.46, 0.38, 0.17)", "last_place"),
        (BIKES, LAW, "(0.46, ?, ?)", "incomplete"),
        (BIKES, LAW, "(0.1, 0.7, 0.2)", ""),
        (BIKES, TWO_STEPS, "1/9", "entrywise_power"),
        (BIKES, TWO_STEPS, "19/30", "complement"),
        (BIKES, TWO_STEPS, "9/20", "transposed swapped_states"),
        (BIKES, TWO_STEPS, "67/180", "off_by_one_step"),
        (BIKES, TWO_STEPS, "0.364", "early_rounding"),  # .5·.33 + .33·.5 + .17·.2
        (BIKES, TWO_STEPS, "23/60", "other_state"),
        (WEATHER, "P(X5 = rain | X3 = sun)", "0.3875", "other_time"),
        (f"{WEATHER}\ninitial = [0.5, 0.5]", "P(X1 = sun | X0 = sun)", "0.55", "condition_dropped"),
        (f"{WEATHER}\ninitial = [0.5, 0.5]", "P(X0 = sun | X1 = sun)", "0.8", "condition_reversed other_time"),
        (f"{WEATHER}\ninitial = [0.5, 0.5]", "P(X0 = sun | X1 = sun)", "0.4", "unnormalized"),
        (WEATHER, "first_passage_probability; start = 'sun'; targets = ['rain']; n = 2", "0.3", "condition_dropped"),
        (BIKES, "return_time; state = 'c'", "4.9", "off_by_one_step missing_plus_one"),
        (BIKES, "return_time; state = 'c'", "5", "hitting_for_return"),
        (BIKES, "return_time; state = 'c'", "0", "hitting_for_return"),
        (BIKES, "return_time; state = 'c'", "5.88", "early_rounding"),  # 1/0.17
        (BIKES, "return_time; state = 'c'", "10/59", "reciprocal"),
        (WEATHER, "hitting_time; targets = ['rain']", "(5, 5/2)", "return_for_hitting"),
        (WEATHER, "hitting_time; targets = ['rain']; start = 'sun'", "10/3", "swapped_states"),
        (RUIN, "absorption_time", "(15/7, 12/7)", "transposed reordered swapped_states"),
        (RUIN, "hitting_probability; targets = [3]; start = 1", "6/7", "complement"),
        (RUIN, "fundamental_matrix", "[2/7 3/7; 6/7 2/7]", "missing_plus_one"),
        (RUIN, "transient_states", "{0, 3}", "complement"),
        (RUIN, "limiting_distribution; start = 1", "(1, 0, 0, 0)", "stationary_for_limiting other_state"),
        (FLIP, "limiting_distribution; start = 0", "(1/2, 1/2)", "stationary_for_limiting"),
        (SYMBOLS, LAW, "(b, a)", "unnormalized"),
        (SYMBOLS, LAW, "(a/(a+b), b/(a+b))", "reordered swapped_states complement"),
        (WEATHER, CLOSED, "2/5 - 2/5*(1/2)^(n-1)", "off_by_one_step"),
        (WEATHER, CLOSED, "0.2^n", "entrywise_power"),
        (COUNTS, "estimate", "[3/5 1/7; 2/5 6/7]", "wrong_total"),
        (COUNTS, "estimate", "[3/5 2/5; 1/7 6/7]", "transposed"),
        (RATES, LAW, "(1/2, 1/2)", "jump_chain"),
        (HIDDEN, "smooth; observations = 'T F'; t = 1", "(9/11, 2/11)", "filtered_for_smoothed"),
        (HIDDEN, "filter; observations = 'T F'; t = 1", "(0.45, 0.1)", "unnormalized"),
        (HIDDEN, "likelihood; observations = 'T F'", "0.072", "sum_or_max"),
    ],
)
def test_diagnoses(model, question, answer, tags):
    mark = marked(model, question, answer)
    assert (mark.outcome, " ".join(mark.diagnoses)) == ("wrong", tags)
    assert ("consistent with" in mark.explanation) == (tags not in ("", "incomplete"))


@pytest.mark.parametrize(
    ("model", "question", "answer", "start"),
    [
        (WEATHER, LAW, "(0.7, 0.4)", "The entries sum to 1.1, not 1."),
        (WEATHER, LAW, "(1/2, 1/2)", "It breaks the balance equation at state sun"),
        (BIKES, TWO_STEPS, "1.2", "A probability lies between 0 and 1"),
        (BIKES, "hitting_time; targets = ['c']", "(5, 4, 0)", "It breaks the first-step equation at state b"),
        (
            HIDDEN,
            "forward; observations = 'T F T'",
            "[0.45 0.1; 0.039 0.12; 0.06 0.02]",
            "It breaks the forward recursion: α(t, j) = Σ α(t − 1, i)·P(i → j)·P(yₜ | j). "
            "The first wrong figure is row 2, column 2, α(2, rain).",
        ),
        (HIDDEN, "viterbi_path; observations = 'T T'", "sun rain", "Another path is more probable."),
        (RUIN, "communicating_classes", "{0, 1}, {2}, {3}", "{0, 1} is not one of the classes"),
    ],
)
def test_the_explanation_starts_with_what_breaks(model, question, answer, start):
    assert marked(model, question, answer).explanation.startswith(start)


ASKS = [LAW, f"{LAW}; state = 'a'", TWO_STEPS, "transition_matrix", "transition_matrix; n = 2", "return_time"]
ASKS += ["hitting_time; targets = ['c']", "hitting_time; targets = ['c']; start = 'a'", "mean_first_passage_time"]
ROWS = st.lists(st.integers(11, 40), min_size=2, max_size=2).map(lambda two: [f"{x}/97" for x in [*two, 97 - sum(two)]])


@given(st.lists(ROWS, min_size=3, max_size=3), st.sampled_from(ASKS), st.data())
def test_no_number_is_shown_but_the_students_own(rows, question, data):
    text = problem(f"states = ['a', 'b', 'c']\nconvention = 'rows'\nmatrix = {rows}", question)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "set.toml")).write_text(text)
        entries = list(numpy.ravel(numpy.array(em.verify(path)[0].value, object)))
    entries[data.draw(st.integers(0, len(entries) - 1))] = Fraction(1, 1009)
    answer = [list(map(str, entries[i : i + 3])) for i in range(0, len(entries), 3)]
    mark = em.mark(text, "q1", answer)
    assume(mark.outcome == "wrong")
    own_sums = {str(sum(map(Fraction, row))) for row in answer}
    assert mark.key is None
    assert set(re.findall(r"\d+(?:[./]\d+)?", mark.explanation)) <= {"0", "1", "2", "3", *own_sums}


@pytest.mark.parametrize(
    ("model", "question", "answer", "secret"),
    [
        (RUIN, "hitting_time; targets = [0]", "(0, 3, 4, 5)", "inf|never"),
        (RUIN, "absorbing_states", "{0}", "3"),
        (RUIN, "communicating_classes", "{0}, {3}", "1|2"),
        (RUIN, "stationary_distributions", "[1 0 0 0]", "2"),
        (FLIP, "limiting_distribution; start = 0", "(1, 0)", "exist|period|cycl"),
        (FLIP, "is_aperiodic", "yes", "period 2"),
        (SYMBOLS, f"{LAW}; state = 0", "a", r"b/"),
        (WEATHER, CLOSED, "1/7", "1/5|2/5"),
        (WEATHER, "characteristic_polynomial", "x^2", "is 3"),
        (HIDDEN, "forward; observations = 'T'; t = 1", "(0.9, 0.2)", "45|9/20"),
        (HIDDEN, "log_likelihood; observations = 'T'", "-0.7", "59"),
        (HIDDEN, "viterbi_path; observations = 'T T'", "rain rain", r"sun|\d"),
    ],
)
def test_other_keys_stay_hidden(model, question, answer, secret):
    mark, shown = (marked(model, question, answer, reveal=reveal) for reveal in (False, True))
    assert mark.outcome == "wrong"
    assert not re.search(secret, mark.explanation)
    assert re.search(secret, f"{shown.explanation} {shown.key}")


@pytest.mark.parametrize(
    ("model", "questions", "matrix", "answer", "outcome"),
    [
        (WEATHER, ["transition_matrix", LAW], "[0.9 0.1; 0.3 0.7]", "(3/4, 1/4)", "follow_through"),
        (WEATHER, ["transition_matrix", LAW], "[0.9 0.1; 0.3 0.7]", "(3/5, 2/5)", "correct"),
        (WEATHER, ["transition_matrix", LAW], "[0.9 0.1; 0.3 0.7]", "(1/4, 3/4)", "wrong"),
        (WEATHER, ["transition_matrix", LAW], "[0.9 0.1; 0.3 0.7]", "(0.8, 0.2)", "wrong"),
        (WEATHER, ["transition_matrix", LAW], "[0.9 0.1; 0.3", "(3/4, 1/4)", "wrong"),
        (WEATHER, ["transition_matrix", LAW], "[0.9 0.3; 0.1 0.7]", "(3/4, 1/4)", "follow_through"),
        (WEATHER, ["transition_matrix", LAW], "[0.66 0.33; 1 0]", "(3/4, 1/4)", "follow_through"),
        (WEATHER, ["transition_matrix", LAW], "[2 -1; 1 0]", "(1/2, 1/2)", "wrong"),
        (WEATHER, ["transition_matrix", f"{LAW}; follows = false"], "[0.9 0.1; 0.3 0.7]", "(3/4, 1/4)", "wrong"),
        (WEATHER, ["transition_matrix", f"{LAW}; follows = 'q1'"], "[.9 .1; .3 .7]", "(.75, .25)", "follow_through"),
        (WEATHER, ["transition_matrix; n = 2", LAW], "[0.9 0.1; 0.3 0.7]", "(3/4, 1/4)", "wrong"),
        (WEATHER, ["transition_matrix", "P(X2 = rain | X0 = sun)"], "[.8 .1; .3 .7]", "0.15", "follow_through"),
        (WEATHER, ["transition_matrix", "is_aperiodic"], "[0 1; 1 0]", "no", "follow_through"),
        (WEATHER, ["transition_matrix", "eigenvalues"], "[.9 .1; .3 .7]", "1, 3/5", "follow_through"),
        (SYMBOLS, ["transition_matrix", f"{LAW}; state = 0"], SWAPPED, "a/(a+b)", "follow_through"),
        (
            SYMBOLS,
            ["transition_matrix", f"{LAW}; state = 0; at = {{a = 0.2, b = 0.6}}"],
            SWAPPED,
            "1/4",
            "follow_through",
        ),
        (COUNTS, ["estimate", LAW], "[.9 .1; .3 .7]", "(3/4, 1/4)", "follow_through"),
        (COUNTS, ["transition_counts", "estimate"], "[4 1; 2 6]", "[4/5 1/5; 1/4 3/4]", "follow_through"),
        (RATES, ["generator", LAW], "[-3 3; 1 -1]", "(1/4, 3/4)", "follow_through"),
        (HIDDEN, ["transition_matrix", "likelihood; observations = 'T T'"], "[1 0; 0 1]", "0.425", "follow_through"),
    ],
)
def test_follow_through(model, questions, matrix, answer, outcome):
    assert em.mark(problem(model, *questions), "q2", answer, earlier={"q1": matrix}).outcome == outcome


def test_credit_goes_by_the_kindest_diagnosis():
    text = problem(WEATHER, f"{LAW}; points = 4; credit = {{ complement = '1/4' }}", marking="credit.reordered = 0.5")
    assert [em.mark(text, "q1", x).points for x in ("(.6, .4)", "(.4, .6)", "(.1, .9)")] == [4, 2, 0]


@pytest.mark.parametrize(
    ("question", "marking", "words"),
    [
        (f"{LAW}; points = -1", "", "question q1: points: -1 is not a number from 0"),
        (f"{LAW}; credit = {{ transpose = 0.5 }}", "", "did you mean 'transposed'"),
        (f"{LAW}; credit = {{ transposed = 2 }}", "", "share of the points"),
        (f"{LAW}; credit = 1", "", "a share of the points for each"),
        (f"{LAW}; figures = 0", "", "figures"),
        (f"{LAW}; follows = 'q1'", "", "not an earlier question"),
        (f"{LAW}; prompt = [1]", "", "not text"),
        (LAW, "attempt = 'last'", "did you mean 'attempts'"),
        (LAW, "columns = { q9 = 'x' }", "marking: columns: unknown key 'q9'"),
    ],
)
def test_bad_marking_keys(question, marking, words):
    with pytest.raises(em.InvalidInput, match=words):
        em.mark(problem(WEATHER, question, marking=marking), "q1", "1")


def test_a_notebook_may_hand_in_computed_floats():
    matrix = numpy.array([[1 / 2, 1 / 3, 1 / 6], [1 / 4, 1 / 2, 1 / 4], [4 / 5, 1 / 5, 0]])
    law = numpy.linalg.matrix_power(matrix, 200)[0]
    em.assert_correct(SET, "matrix", matrix)
    em.assert_correct(SET, "matrix", em.Chain(matrix, states=["campus", "park", "station"]))
    em.assert_correct(SET, "long-run", law)
    em.assert_correct(SET, "return", 1 / law[2])
    em.assert_correct(SET, "regular", True)
    em.assert_correct(SET, "two-days", Fraction(11, 30))
    for answer in (numpy.add(law, [1e-8, -1e-8, 0]), None, ...):
        with pytest.raises(AssertionError, match=r"long-run: (wrong|blank)") as caught:
            em.assert_correct(SET, "long-run", answer)
        assert "/59" not in str(caught.value)


@pytest.mark.parametrize(("answer", "status"), [("5.9", 0), ("-1/3", 1), ("", 1), ("1/(", 2)])
def test_the_command(run, answer, status):
    found = run("mark", SET, "return", answer, "--json")
    assert found.status == status
    assert {"outcome", "diagnoses", "explanation"} <= found.data.keys()
    assert status == 0 or "59" not in json.dumps(found.data) + found.err


def test_the_command_reveals_and_follows(run):
    assert "59/10" in run("mark", SET, "return", "4", "--reveal").out
    own = "matrix=[1/2 1/6 1/3; 1/4 1/2 1/4; 4/5 1/5 0]"
    assert run("mark", SET, "return", "4.28", "--earlier", own, "--json").data["outcome"] == "follow_through"
    assert "did you mean 'return'" in run("mark", SET, "retrun", "1").err


def test_the_manual_lists_every_tag_and_shows_a_usable_file():
    page = (HOMEWORK.parents[1] / "docs" / "marking.md").read_text(encoding="utf-8")
    assert [tag for tag, words in MISTAKES.items() if f"| `{tag}` | {words} |" not in page] == []
    assert em.mark(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1], "long-run", "(3, 2)").points == 2


@pytest.mark.parametrize(("answer", "outcome"), [("no", "undecided"), ("yes", "wrong"), ("undetermined", "undecided")])
def test_an_answer_is_wrong_only_if_some_missing_row_would_make_it_so(answer, outcome):
    model = "kind = 'counts'\nconvention = 'rows'\nmatrix = '[0 1 1 0; 0 1 0 0; 0 0 0 0; 0 0 0 1]'"
    assert em.mark(f"[model]\n{model}\n[[question]]\nask = 'is_irreducible'", 1, answer).outcome == outcome


@pytest.mark.parametrize(
    ("matrix", "law", "outcome"),
    [
        ("[1/2 1/2; 1/2 1/2]", "1/2, 1/2", "follow_through"),
        ("[0 1; 1/(1+p) p/(1+p)]", "1/(2+p), (1+p)/(2+p)", "follow_through"),
        ("[1/2 1/2; 1/2 1/2]", "1/3, 2/3", "wrong"),
    ],
)
def test_follow_through_where_the_key_has_several_formulas(matrix, law, outcome):
    model = "[model]\nkind = 'metropolis_hastings'\nmatrix = '[0 1; 1 0]'\ntarget = [1, 'p']\nparameters = ['p > 0']\n"
    questions = "[[question]]\nask = 'transition_matrix'\n[[question]]\nask = 'stationary_distribution'"
    assert em.mark(model + questions, 2, law, earlier={"1": matrix}).outcome == outcome
