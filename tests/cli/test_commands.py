import io
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from flint import fmpq, fmpz

import exactmarkov as em
from exactmarkov.core import limits

EXAMPLES = Path(__file__).parents[2] / "examples"
MISPRINT = EXAMPLES / "misprints" / "network.toml"
WEATHER = "[.8 .2; .3 .7]"


def test_the_examples_hold_and_the_misprints_are_caught(run):
    assert run("verify", *EXAMPLES.glob("*.toml")).status == 0
    for path in EXAMPLES.glob("misprints/*.toml"):
        assert run("verify", path).status == 1


def test_verify_from_python():
    (answer,) = em.verify(MISPRINT)
    assert (answer.id, answer.status, answer.verdict.witness["entry"]) == ("as-printed", "fails", (3,))
    assert 7 * answer.value[3] == 1


def test_exit_statuses_outrank_each_other(run, tmp_path):
    open_question = tmp_path / "open.toml"
    open_question.write_text(f"model.matrix = '{WEATHER}'\n[[question]]\nask = 'period'\nanswer = '?'")
    assert run("verify", open_question).status == 3
    assert run("verify", open_question, MISPRINT).status == 1
    result = run("verify", open_question, tmp_path / "absent.toml", MISPRINT, "--json")
    assert result.status == 2
    assert ["error" in report for report in result.data["files"]] == [False, True, False]


def test_one_bad_question_does_not_lose_the_others(run, tmp_path):
    path = tmp_path / "problem.toml"
    questions = "[[question]]\nask = 'period'\nstate = 9\n[[question]]\nask = 'period'\nanswer = 1"
    path.write_text(f"model.matrix = '{WEATHER}'\n{questions}")
    result = run("verify", path, "--json")
    assert (result.status, [each["status"] for each in result.data["questions"]]) == (2, ["error", "holds"])


@pytest.mark.parametrize(
    ("words", "value"),
    [
        ([WEATHER, "stationary_distribution"], ["3/5", "2/5"]),
        ([WEATHER, "hitting_time", "targets=rain", "--states", "sun,rain", "start=sun"], "5"),
        ([WEATHER, "distribution", "n=2", "initial=[1, 0]"], ["7/10", "3/10"]),
        ([WEATHER, "P(X2 = 1 | X0 = 0)"], "3/10"),
        ([WEATHER, "is_stationary", "distribution=1/2,1/2"], False),
        ([WEATHER, "communicating_classes"], [["0", "1"]]),
        (["[1 0; 0 1]", "stationary_distribution"], "does not exist"),
        (["[1-a a; 1 0]", "P(X2 = 1, X1 = 0, X3 = 0, X4 = 1 | X0 = 0)"], "a**2*(1 - a)"),
        (["[1-a a; b 1-b]", "stationary_distribution", "state=0", "at=a=1/4,b=1/2"], "2/3"),
        (["[1-a a; b 1-b]", "return_time", "state=0", "--at", "a=1/4", "--at", "b=1/2"], "3/2"),
        (["[3 1; 1 5]", "estimate", "convention=columns", "--kind=counts"], [["3/4", "1/6"], ["1/4", "5/6"]]),
        ([EXAMPLES / "weather.toml", "return_time", "state=rain"], "5/2"),
    ],
)
def test_solve(run, words, value):
    result = run("solve", *words, "--json")
    assert (result.status, result.data["value"]) == (0, value)
    assert run("solve", *words).out.strip()


def test_solve_answers_a_whole_file_without_judging_it(run):
    result = run("solve", MISPRINT, "--digits", "2", "--json")
    assert (result.status, result.data["questions"][0]["decimal"]) == (0, ["0.21", "0.21", "0.14", "0.29", "0.14"])


def test_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"0 1\n1 0\n")))
    assert run("solve", "-", "period").out.startswith("2\n")


def test_analyze(run):
    report = run("analyze", "[0 1 0; 1 0 0; .5 0 .5]", "--json").data
    values = {each["id"]: each["value"] for each in report["questions"]}
    assert values["period state=0"] == "2"
    assert values["stationary_distributions"] == [["1/2", "1/2", "0"]]
    assert "absorption_probability" not in values
    assert "undetermined" in run("analyze", EXAMPLES / "machine-log.toml").out


@pytest.mark.parametrize("words", [["analyze"], ["solve", "period"], ["solve", "period", "--json"]])
def test_a_repair_shows_in_every_report(run, words):
    assert "summed to 0.99" in run(words[0], "[.33 .33 .33; 1 0 0; 1 0 0]", *words[1:], "--rounded=simplest").out


def test_results_of_any_length_print(run):
    top, bottom = run("solve", WEATHER, "P(X20000 = 0 | X0 = 0)", "--json").data["value"].split("/")
    assert len(top) > 6000
    assert str(em.Chain(WEATHER).ask("P(X20000 = 0 | X0 = 0)")) == f"{top}/{bottom}"
    assert fmpq(fmpz(top), fmpz(bottom)) == fmpq(3, 5) + fmpq(2, 5) / 2**20000


@pytest.mark.parametrize(
    "words",
    [
        ["solve", "[.5 .49; 0 1]", "period"],
        ["solve", "[9^9^9]", "period"],
        ["solve", "[" * 100_000, "period"],
        ["solve", "[__import__('os')]", "period"],
        ["solve", WEATHER],
        ["solve", WEATHER, "period", "0"],
        ["solve", "absent.csv", "period"],
        ["analyze", WEATHER, "--nonsense"],
        ["verfy"],
    ],
    ids=lambda words: " ".join(words)[:30],
)
def test_bad_input_gets_one_message(run, words):
    result = run(*words)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert list(run(*words, "--json").data) == ["error"]


def test_labels_cannot_drive_the_terminal(run):
    assert "\x1b" not in run("analyze", WEATHER, "--states", "a\x1b]0;x\x07,b").out


def test_a_small_rational_question_loads_no_heavy_library():
    script = f"import sys, exactmarkov.cli as c; c.main(['solve', '{WEATHER}', 'period']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "flint" in loaded
    assert not {"sympy", "numpy", "numba", "z3", "lark", "mpmath", "exactmarkov.hmm"} & set(loaded)


def test_analyze_sums_up_a_large_chain_and_says_how_to_get_the_rest(run):
    queue = ["P(i, min(i+1, 59)) = 0.3; P(i, max(i-1, 0)) = 0.7", "--states", "0..59"]
    top, last = Fraction(4, 7) / (1 - Fraction(3, 7) ** 60), Fraction(3, 7) ** 59
    summary, full = run("analyze", *queue).out, run("analyze", *queue, "--full").out
    assert len(summary.splitlines()) < 50
    assert "59  1.11258e-22" in summary
    assert f"{float(top * last):.5e}" == "1.11258e-22"
    assert all(words in summary for words in ("4 of 60 entries; the largest is at 0", "--full", "entropy_rate"))
    assert str(top * last) in full
    for words, expected in (([], "1.11258e-22"), (["--full"], str(top * last))):
        values = {each["ask"]: each["value"] for each in run("analyze", *queue, *words, "--json").data["questions"]}
        assert values["limiting_distribution"][59] == expected


@pytest.mark.parametrize(("option", "added"), [("final = ['.1', '.1']", "end"), ("partial = true", "unlisted")])
def test_analyze_shows_an_hmm_whose_rows_fall_short(run, tmp_path, option, added):
    model = "kind = 'hmm'\nmatrix = '[.8 .1; .1 .8]'\nemissions = '[.3 .7; .6 .4]'\ninitial = 'uniform'"
    (path := tmp_path / "short.toml").write_text(f"[model]\n{model}\nconvention = 'rows'\n{option}\n")
    for words in ([], ["--steps"]):
        assert (found := run("analyze", path, *words)).status == 0
        assert f"with {added} added" in found.out
    values = {each["ask"]: each["value"] for each in run("analyze", path, "--json").data["questions"]}
    assert values["transition_matrix"][0] == ["4/5", "1/10", "1/10"]
    assert values["emission_matrix"][1] == ["3/5", "2/5"]
    assert values.get("absorption_time") == (["10", "10"] if added == "end" else None)


def test_analyze_gives_a_periodic_chain_its_long_run_average(run):
    values = {each["ask"]: each["value"] for each in run("analyze", "[0 1; 1 0]", "--json").data["questions"]}
    assert values["long_run_average"] == ["1/2", "1/2"]
    assert "limiting_distribution" not in values


def test_digits_stand_alone_where_the_exact_value_is_long(run):
    words = "solve", "[.8 .2; .3 .7]", "--convention=rows", "transition_probability", "start=0", "end=0", "digits=4"
    assert run(*words, "n=2").out.split() == ["7/10", "=", "0.7"]
    assert run(*words, "n=5000").out.split() == ["0.6000"]
    rare = "solve", "[1-1e-2000 1e-2000; 0 1]", "--convention=rows", "hitting_time", "targets=1", "start=0", "digits=2"
    assert run(*rare).out.split() == ["1e2000"]


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_an_answer_too_long_to_write_is_refused(run, monkeypatch, flags):
    monkeypatch.setattr(limits, "TOTAL_DIGITS", limits.Limit(10, "digits"))
    refused = run("solve", "[.8 .2; .3 .7]", "limiting_matrix", *flags)
    assert refused.status == 2
    assert "which `digits` would shorten" in refused.err
