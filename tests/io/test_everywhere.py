"""The one reader, through the constructors, the arguments of asks, problem files and the command line."""

from fractions import Fraction

import networkx
import pandas
import pytest
import scipy.sparse

import exactmarkov as em
from tests.io.test_matrices import FRAME, LABELLED, NAMES, UNLABELLED, WEATHER, texts

EXACT = [list(map(Fraction, row)) for row in WEATHER]
GRAPH = networkx.from_pandas_adjacency(FRAME, networkx.DiGraph)


@pytest.mark.parametrize("given", [*texts(LABELLED), FRAME[NAMES[::-1]], GRAPH], ids=lambda given: str(given)[:20])
def test_labelled_input_names_the_states(given):
    chain = em.Chain(given)
    assert (list(chain.states), chain.matrix) == (NAMES, EXACT)
    assert chain.is_reordering(NAMES, given)


@pytest.mark.parametrize("text", texts(UNLABELLED), ids=lambda text: text[:20])
def test_pasted_text_in_python_and_on_the_command_line(text, run):
    assert em.Chain(text).matrix == EXACT
    assert run("solve", text, "transition_matrix", "--json").data["value"] == WEATHER


def test_a_sparse_matrix_is_never_made_dense():
    size = 20_000
    cycle = scipy.sparse.eye_array(size, k=1) + scipy.sparse.eye_array(size, k=1 - size)
    assert em.Chain(cycle, convention="rows").period() == size


def test_a_sparse_matrix_has_a_convention_and_a_graph_needs_none():
    assert em.Chain(scipy.sparse.csr_array(FRAME.to_numpy().T)).convention == "columns"
    assert em.Chain(GRAPH, convention="columns").stationary_distribution()["sun"] == Fraction(3, 5)
    assert em.Chain(scipy.sparse.csr_array([[0.33, 0.66], [0, 1]]), rounded="normalize").matrix[0, 0] == Fraction(1, 3)


def test_counts_and_generators_take_labels():
    table = pandas.crosstab(pandas.Series(list("aabba")), pandas.Series(list("ababb")), margins=True)
    assert em.Counts(table, convention="rows").estimate().matrix["a", "b"] == Fraction(2, 3)
    assert em.ContinuousChain(",down,up\nup,1,-1\ndown,-3,3").stationary_distribution()["up"] == Fraction(3, 4)
    with pytest.raises(em.InvalidInput, match="a column too many or lacks a row"):
        em.Counts("a,b,c\n3,1,4\n1,5,6", convention="rows")


@pytest.mark.parametrize("text", ["rain = 0.4, sun = 0.6", "0,6,0,4", "π = (1/5)(3, 2)"])
def test_arguments_are_read_as_answers_are(text):
    chain = em.Chain(FRAME)
    assert chain.is_stationary(text)
    assert chain.hitting_time(r"\{\text{rain}\}", "sun") == 5


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("ask = 'eigenvalues'", "λ₁ = 1, λ₂ = 1 − p − q"),
        ("ask = 'characteristic_polynomial'", "χ(λ) = λ² − 2λ + pλ + qλ + 1 − p − q"),
        ("ask = 'transition_probability'\nn = 'n'\nstart = 0\nend = 1", r"p_n = \frac{pq}{q(p+q)}(1 - (1-p-q)ⁿ)"),
    ],
)
def test_spectral_answers_are_read_as_others_are(judged, question, answer):
    assert judged("matrix = '[1-p p; q 1-q]'", f"{question}\nanswer = '{answer}'")["status"] == "holds"


def test_verify_says_how_text_was_read(judged):
    report = judged("matrix = '[.8 .2; .3 .7]'", "ask = 'stationary_distribution'\nanswer = '0,6,0,4'")
    assert (report["status"], report["read_as"]) == ("holds", "(0.6, 0.4)")


def test_a_malformed_sparse_matrix_is_refused():
    with pytest.raises(em.InvalidInput, match="malformed"):
        em.Chain(scipy.sparse.csr_array(([1.0, 1.0], [0, 7], [0, 1, 2]), shape=(2, 2)))


def test_a_generator_given_as_a_chain_is_recognised():
    with pytest.raises(em.InvalidInput, match="ctmc"):
        em.Chain("[-2 2; 1 -1]")
