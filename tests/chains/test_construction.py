import pickle
from decimal import Decimal
from fractions import Fraction

import numpy
import pytest
import sympy

import exactmarkov as em

EXACT = [[Fraction(4, 5), Fraction(1, 5)], [Fraction(3, 10), Fraction(7, 10)]]
FLOATS = [[0.8, 0.2], [1 - 0.7, 0.7]]
THIRDS = "[.33 .33 .33; .5 .25 .25; 0 0 1]"


@pytest.mark.parametrize(
    "matrix",
    [
        EXACT,
        FLOATS,
        [[Decimal("0.8"), Decimal("0.20")], ["30%", "7/10"]],
        numpy.array(FLOATS),
        numpy.array(FLOATS, dtype="float32"),
        numpy.array(EXACT),
        sympy.Matrix(EXACT),
        sympy.Matrix(FLOATS),
        "[0.8 0.2; 0.3 0.7]",
        "[[.8, .2], [.3, .7]]",
        "[[0.8 0.2]\n [0.3 0.7]]",
        "{{4/5, 1/5}, {3/10, 7/10}}",
        "((.8, .2), (.3, .7))",
        "\n1 - 1/5  2e-1\n0.3\t0.7\n",
    ],
)
def test_every_form_gives_the_same_chain(matrix):
    assert em.Chain(matrix).matrix == EXACT


def test_sparse_transitions():
    chain = em.Chain.from_transitions([(10, 2, "1/4"), (10, 2, 0.25), (10, 10, "1/2"), (2, 10, 1)])
    assert (chain.states, chain.matrix) == ((2, 10), [[0, 1], [0.5, 0.5]])
    with pytest.raises(em.InvalidInput, match=r"state b.*needs a transition to itself"):
        em.Chain.from_transitions([("a", "b", 1)])


def test_the_convention_is_inferred_only_when_there_is_one_reading():
    assert em.Chain("[.8 .3; .2 .7]").convention == "columns"
    assert "inferred" in em.Chain("[.8 .2; .2 .8]").notes[0]
    with pytest.raises(em.InvalidInput, match="both the rows and the columns"):
        em.Chain("[0 1 0; 0 0 1; 1 0 0]")


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        ("[.5 .5; 1]", {}, "row 2 has 1 entry"),
        ("[.5 .5 0; 1 0 0]", {}, "2 × 3"),
        ([], {}, "empty"),
        (None, {}, "not a vector or matrix"),
        ("[1.5 -.5; 0 1]", {}, r"-0.5 in row 1, column 2 .* is negative"),
        ("[.5 .49; 0 1]", {"convention": "rows"}, r'row 1 .* sums to 0.99.* say rounded="normalize"'),
        ("[.8 .3; .2 .7]", {"convention": "rows"}, 'looks transposed: say convention="columns"'),
        ("[1 0; 0 1]", {"convention": "row"}, "did you mean 'rows'"),
        ("[1 0; 0 1]", {"states": ["a", "a"]}, "'a' is used twice"),
        ("[1 0; 0 1]", {"states": [1, "1"]}, "used twice"),
        ("[1 0; 0 1]", {"states": "a b c"}, "3 states"),
        ([[float("nan"), 1], [0, 1]], {}, "row 1, column 1: nan is not a finite number"),
        ("[1-NaN NaN; 0 1]", {}, "not a finite number"),
        ([[True, False], [0, 1]], {}, "not a number"),
        ([[sympy.sqrt(2) / 2, 0], [0, 1]], {}, "sums to"),
        ("[1/0 0; 0 1]", {}, "divides by zero"),
        ("[q p; p q]", {}, r"add 'p \+ q = 1'"),
        ("[1-p p; 0 1]", {"parameters": "p > 0"}, "can be negative. Take p = "),
        ("[a/(a+b) b/(a+b); 0 1]", {"parameters": "a >= 0, b >= 0"}, "can be undefined. Take a = 0, b = 0"),
        ("[1-p p; 0 1]", {"parameters": "1 < p < 0"}, "no values"),
        ("[1-a a; b 1-b]", {"parameters": "0 < a, b < 1"}, "two readings"),
        ("[.5 .3; 0 1]", {"rounded": "normalize"}, "more than rounding can explain"),
        ("[1/2 49/100; 0 1]", {"rounded": "normalize"}, "more than rounding can explain"),
        ("[.50 .26 .23; 0 1 0; 0 0 1]", {"rounded": "simplest"}, "miss 1 too"),
        ("[1-pi pi; 0 1]", {}, "pi is the constant"),
        ("[1-π π; 0 1]", {"parameters": "0 < π < 1"}, "pi is the constant"),
        ("[1-pq pq; p*q 1-p*q]", {}, r"write p\*q"),
        ("[1-p p; p 1-p]", {"parameters": "0 <= P <= 1"}, "spell them alike"),
        ([[sympy.Dummy("x"), sympy.Dummy("x")], [1, 0]], {}, "both called x"),
        ("[1 0; 0 1]", {"initial": {0: 1, "0": 1}}, "given twice"),
        ("[1 0; 0 1]", {"initial": [2, -1]}, "negative"),
    ],
)
def test_bad_input_names_the_place_and_the_fix(matrix, options, message):
    with pytest.raises(em.InvalidInput, match=message):
        em.Chain(matrix, **options)


@pytest.mark.parametrize("method", ["simplest", "normalize"])
def test_a_repair_touches_only_rows_that_miss_and_is_reported(method):
    chain = em.Chain(THIRDS, rounded=method)
    assert chain.matrix == [[Fraction(1, 3)] * 3, [0.5, 0.25, 0.25], [0, 0, 1]]
    assert len(chain.repairs) == 1
    assert "summed to 0.99" in repr(chain.reorder([2, 1, 0]))


def test_dropped_trailing_zeros_do_not_widen_a_repair():
    row = em.Chain([[0.2, 0.267, 0.267, 0.267], *numpy.eye(4)[1:]], rounded="simplest").matrix[0]
    assert row == [Fraction(1, 5), *[Fraction(4, 15)] * 3]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_random_floats_can_be_normalized(dtype):
    weights = numpy.random.default_rng(0).random((30, 30)).astype(dtype)
    matrix = weights / weights.sum(axis=1, keepdims=True)
    assert numpy.allclose(em.Chain(matrix, rounded="normalize").matrix.to_numpy(), matrix, rtol=1e-4, atol=0)


def test_labels_are_never_positions():
    law = em.Chain(EXACT, states=[1, 0]).stationary_distribution()
    assert (law[1], law["0"]) == (Fraction(3, 5), Fraction(2, 5))
    with pytest.raises(em.InvalidInput, match="did you mean 'rain'"):
        em.Chain(EXACT, states="sun rain").hitting_time("Rian")


def test_results_convert_and_pickle():
    chain = em.Chain(EXACT, states="a b")
    assert chain.matrix.to_sympy() == sympy.Matrix(EXACT)
    assert numpy.asarray(chain.matrix).tolist() == [[0.8, 0.2], [0.3, 0.7]]
    assert chain.stationary_distribution().to_latex() == r"\begin{pmatrix} \frac{3}{5} & \frac{2}{5} \end{pmatrix}"
    symbolic = em.Chain("[1-a a; b 1-b]")
    for value in (symbolic, symbolic.reverse(), symbolic.stationary_distribution()):
        assert pickle.loads(pickle.dumps(value)) == value
