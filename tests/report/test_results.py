"""Chains, counts, results and marks explain and show themselves."""

import pickle
from pathlib import Path

import pytest

import exactmarkov as em

HOMEWORK = Path(__file__).parents[2] / "examples/homework"
CHAIN = em.Chain("[0.8 0.2; 0.3 0.7]", states=["<script>", "b"])
COUNTS = em.Counts([[3, 1], [1, 5]], states=CHAIN.states)


def test_a_result_explains_the_ask_that_gave_it():
    hmm = em.HMM(CHAIN, "[.9 .1; .2 .8]", initial="b")
    assert CHAIN.hitting_time(["b"]).explain() == CHAIN.explain("hitting_time", targets=["b"])
    assert CHAIN.transition_matrix(2).explain() == CHAIN.explain("transition_matrix", n=2)
    assert hmm.filter([0, 1], t=2).explain() == hmm.explain("filter", observations=[0, 1], t=2)
    assert "0.55 ≠ 0.5" in str(CHAIN.is_stationary(["1/2", "1/2"]).explain())
    assert "n(b) = 1 + 5 = 6" in str(COUNTS.explain("estimate"))


def test_a_result_is_never_explained_by_another_question():
    targets = ["b"]
    times = CHAIN.hitting_time(targets)
    others = [times.reorder(CHAIN.states[::-1]), pickle.loads(pickle.dumps(times)), CHAIN.matrix]
    targets[0] = "<script>"
    assert times.explain() == CHAIN.explain("hitting_time", targets=["b"])
    for result in others:
        with pytest.raises(em.Undefined):
            result.explain()


def test_labels_stay_text():
    for thing in (CHAIN, COUNTS, CHAIN.matrix, CHAIN.stationary_distribution()):
        assert "&lt;script&gt;" in thing._repr_html_()
        assert "<script>" not in thing._repr_html_() + thing._repr_markdown_() + thing._repr_latex_()


def test_marks_are_shown():
    book = em.grade(HOMEWORK / "set.toml", HOMEWORK / "class.csv")
    assert "<th>Ada</th>" in book._repr_html_()
    assert "status correct" in book.students[0].answers["matrix"]._repr_html_()


def test_a_value_in_pieces_and_an_indexed_symbol_are_typeset():
    kernel = em.samplers.metropolis_hastings([1, "p_1"], "[0 1; 1 0]", parameters="p_1 > 0")
    times = kernel.hitting_time([1], start=[0])
    assert times.to_latex().replace(" ", "") == (
        r"\begin{pmatrix}\left(1\text{if}p_{1}\ge1,\frac{1}{p_{1}}\text{otherwise}\right)\end{pmatrix}"
    )
    assert "otherwise" in times._repr_html_()


def test_symbolic_complex_eigenvalues_pickle():
    values = em.Chain("[1-p p 0; 0 1-p p; p 0 1-p]", convention="rows").eigenvalues()
    assert pickle.loads(pickle.dumps(values)) == values
