"""Derivations in each format and from each entry point, their summaries, and labels that look like markup."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sympy
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov.problems.spec import every_ask
from exactmarkov.report import maths
from exactmarkov.report.blocks import show
from exactmarkov.report.formats import latex, plain
from tests.report.reading import value

EXAMPLES = Path(__file__).parents[2] / "examples"
WEATHER = "[0.8 0.2; 0.3 0.7]"
MARKUP = [r"\input{nowhere}", "<script>", "$a_b$ & 5% #^~", "[*x*](y)|`", "雨 é α"]
MARKED_UP = em.Chain(
    [[0, "1/2", 0, "1/2", 0], *([int(j == (i + 1) % 5) for j in range(5)] for i in range(1, 5))], MARKUP, "rows"
)

_BUILDERS = [(lambda a, b: maths.total([a, b]), sympy.Add), (maths.product, sympy.Mul)]
_BUILDERS += [(maths.difference, lambda a, b: a - b), (maths.quotient, lambda a, b: a / b)]
_BUILDERS += [(lambda a, _: maths.power(a, 2), lambda a, _: a**2), (lambda a, _: maths.negative(a), lambda a, _: -a)]
leaves = st.fractions(-3, 3, max_denominator=4).map(
    lambda x: (maths.of(fmpq(x.numerator, x.denominator)), sympy.Rational(x))
)
formulas = st.recursive(
    leaves,
    lambda parts: st.tuples(st.sampled_from(_BUILDERS), parts, parts).map(
        lambda x: tuple(f(a, b) for f, a, b in zip(*x, strict=True))
    ),
    max_leaves=6,
).filter(lambda pair: pair[1].is_Rational)


@given(formulas)
def test_brackets_keep_the_meaning_in_text_and_in_latex(pair):
    laid, truth = pair
    text = plain.render([show(maths.symbol("x"), laid)]).replace("\n", " ").partition("=")[2]
    assert sympy.sympify(text.translate(str.maketrans({"·": "*", "−": "-", "²": "**2"}))) == truth
    assert value(latex.formula(laid), {}) == value(latex.formula(maths.in_decimals(laid)), {}) == truth


def test_every_derived_ask_is_in_the_manual():
    derived = {ask.name for ask in every_ask() if ask.derivation}
    assert derived <= set(re.findall(r"`(\w+)`", (EXAMPLES.parent / "docs/steps.md").read_text(encoding="utf-8")))


def test_an_ask_without_a_derivation_says_so_and_still_answers():
    derivation = em.explain(em.Chain(WEATHER), "conductance")
    assert not derivation.is_worked
    assert "No derivation is written for conductance." in str(derivation)
    assert "3/10" in str(derivation)
    walk = em.BirthDeathChain(up="1/3", down="2/3")
    assert "No derivation is written for is_transient." in str(em.explain(walk, "is_transient"))


def test_large_models_get_a_summary():
    ring = em.Chain.from_transitions((i, (i + step) % 2000, "1/2") for i in range(2000) for step in (1, -1))
    text = str(em.explain(ring, "stationary_distribution"))
    assert "balance equation" in text
    assert "2,000 states and 4,000 transitions" in text
    assert len(text.splitlines()) < 30
    hmm = em.HMM(em.Chain(WEATHER), "[.9 .1; .2 .8]", initial=0)
    assert "there are 100 observations" in str(hmm.explain("log_likelihood", observations=[0, 1] * 50))


def test_the_sums_of_a_matrix_that_is_no_chain_are_shown(run):
    assert "0.8 + 0.3 = 1.1 ≠ 1" in run("solve", WEATHER, "is_stochastic", "--convention", "columns", "--steps").out


def test_bad_input_is_refused():
    for model, ask, arguments in [(WEATHER, "period", {}), (em.Chain(WEATHER), "hitting_time", {"targets": [7]})]:
        with pytest.raises(em.InvalidInput):
            em.explain(model, ask, **arguments)


def test_answers_and_models_explain_themselves():
    assert "π(sun) = 0.8·π(sun) + 0.3·π(rain)" in str(em.verify(EXAMPLES / "weather.toml")[0].explain())
    assert "2·π(0) = π(1)" in str(em.ContinuousChain("[-2 2; 1 -1]").explain("stationary_distribution"))


@pytest.mark.parametrize("place", [0, 1, 2])
def test_the_flag_may_stand_anywhere(run, place):
    words = [WEATHER, "stationary_distribution"]
    assert "π(0) = 0.8·π(0) + 0.3·π(1)" in run("solve", *words[:place], "--steps", *words[place:]).out


@pytest.mark.parametrize("form", ["text", "markdown", "latex"])
def test_steps_change_no_verdict(run, form):
    path = EXAMPLES / "misprints/network.toml"
    usual, worked = run("verify", path, "--json"), run("verify", path, "--json", "--steps", form)
    assert usual.status == worked.status == run("verify", path, f"--steps={form}").status == 1
    questions = worked.data["questions"]
    assert all(each.pop("steps") for each in questions)
    assert questions == usual.data["questions"]


def test_labels_stay_text_in_markdown():
    markdown_it = pytest.importorskip("markdown_it")
    for ask in ("communicating_classes", "stationary_distribution", "canonical_form"):
        page = markdown_it.MarkdownIt().enable("table").render(em.explain(MARKED_UP, ask).to_markdown())
        assert set(re.findall(r"<(\w+)", page)) <= {"h2", "p", "span", "table", "thead", "tbody", "tr", "th", "td"}
        assert "&lt;script&gt;" in page


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_with_labels_as_text(run, tmp_path):
    names = ["weather", "umbrella", "gamblers-ruin", "machine-log"]
    report = run("verify", *(EXAMPLES / f"{name}.toml" for name in names), "--steps", "latex").out
    asks = ["period", "stationary_distribution", "eigenvalues", "mean_first_passage_time", "kemeny_constant"]
    for source in (report, latex.document(em.explain(MARKED_UP, ask).blocks[0] for ask in asks)):
        (tmp_path / "steps.tex").write_text(source, encoding="utf-8")
        command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "steps.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60)
        assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]


def test_a_plain_question_loads_none_of_this():
    code = f"""
import sys
from exactmarkov.cli import main
from exactmarkov.core import budget
del budget.os.fork
main(["solve", "{WEATHER}", "stationary_distribution"])
assert not [name for name in sys.modules if name.endswith(("derivations", "pages", "report.maths"))]
main(["solve", "{WEATHER}", "stationary_distribution", "--steps"])
assert "exactmarkov.report.derivations" in sys.modules and not {{"sympy", "numpy", "lark", "mpmath"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_an_inference_is_broken_before_its_arrow():
    lines = [line.strip() for line in em.verify(EXAMPLES / "misprints/network.toml")[0].explain().to_text().split("\n")]
    assert "⇒ π(4) = (8/21)·π(1) + (4/7)·π(2) + (4/7)·π(3)" in lines


@pytest.mark.parametrize(
    ("matrix", "ask", "given", "words"),
    [
        ("[0 1; 1 0]", "limiting_distribution", {"start": 0}, "so the law has no limit"),
        ("[0 1; 1 0]", "limiting_distribution", {"initial": "1/2 1/2"}, "so the limit is L"),
        ("[0 1 0; 0 0 1; 1/2 1/2 0]", "transition_matrix", {"n": "n"}, "(i − 1)/2"),
        ("[0 1 0; 0 0 1; 0 0 1]", "transition_matrix", {"n": "n"}, "changes only the first m values"),
        (
            "[0 1 0; 0 0 1; 0 0 1]",
            "hitting_probability",
            {"targets": [2], "avoid": [1]},
            "before a state to be avoided",
        ),
    ],
)
def test_the_special_case_is_spelt_out(matrix, ask, given, words):
    assert words in " ".join(em.Chain(matrix).explain(ask, **given).to_text().split())
