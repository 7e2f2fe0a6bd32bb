from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov.algebra.numbers.entries import to_python
from exactmarkov.algebra.regions.region import Region
from exactmarkov.io.grammar.reader import Reader
from exactmarkov.io.paste.rows import rows_of

p, q, alpha, beta = sympy.symbols("p q alpha beta")


def read(cell):
    return to_python(Reader(Region()).scalar(cell), {})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.8", Fraction(4, 5)),
        ("33.3 %", Fraction(333, 1000)),
        ("−1.5e-3", Fraction(-3, 2000)),
        ("1\u202f300", 1300),
        ("2^3^2", 512),
        ("-2^2", -4),
        ("2**-1", Fraction(1, 2)),
        ("1/2/4", Fraction(1, 8)),
        ("(-1)^(10^30 + 1)", -1),
        ("2p^2(1-p)", 2 * p**2 * (1 - p)),
        ("(1/2)p q", p * q / 2),
        ("p^{2}/(2q)", p**2 / (2 * q)),
        ("αβ", alpha * beta),
    ],
)
def test_text_is_read_exactly(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (0.1, "1/10"),
        (0.333333333333333, "1/3"),
        (1 / 3, "1/3"),
        (1 - 0.7, "3/10"),
        (1 - 0.9999, "1/10000"),
        (1e-10 / 3, "1/30000000000"),
        (1e-300, "1e-300"),
    ],
)
def test_a_float_is_what_its_author_meant(number, expected):
    assert read(number) == Fraction(expected)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_float_stays_close_and_is_zero_only_if_it_was(number):
    value = read(number)
    assert abs(value - Fraction(number)) <= Fraction(1, 10**15) * max(1, abs(Fraction(number)))
    assert (value > 0, value < 0) == (number > 0, number < 0)


@pytest.mark.parametrize(
    "text",
    [
        "1/2p",
        "1/-2(p+1)",
        "1 3/2",
        "0.1(6)",
        "n/a",
        "1,500",
        "log(0)",
        "cos^{-1}(p)",
        "erf(p)",
        "3!",
        "atan(p)",
        "e^p",
        "0^-1",
        "p < 1",
        "__import__('os')",
        "p.x",
        "",
    ],
)
def test_ambiguous_or_foreign_text_is_refused(text):
    with pytest.raises(em.InvalidInput):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9",
        "1e999999999",
        "1e-" + "9" * 5000,
        "(" * 100_000 + "1" + ")" * 100_000,
        "-" * 5000 + "1",
        "2^" * 5000 + "1",
        "(a+b+c+d+e)^500",
        "(1+p)^100000",
        "1+" * 200_000 + "1",
    ],
    ids=lambda text: text[:12],
)
def test_absurd_text_is_refused_before_it_is_attempted(text):
    with pytest.raises(em.LimitExceeded):
        read(text)


@settings(max_examples=400)
@given(st.text("0129.ep+-*/^()[]{},; %=<\n'", max_size=14))
def test_any_text_gives_a_chain_or_one_of_our_errors(text):
    try:
        outcome = em.Chain(text)
    except em.Error as error:
        outcome = error
    assert isinstance(outcome, em.Error) or outcome.is_stochastic()


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("[1 - a a; b 1 -b]", [["1 - a", "a"], ["b", "1", "-b"]]),
        ("[p (1 - p); 2 * q  q ^ 2]", [["p", "(1 - p)"], ["2 * q", "q ^ 2"]]),
        ("(1-a) (a)", [["(1-a)", "(a)"]]),
        ("(30 %, 70 %)", [["30 %", "70 %"]]),
        ("[1; 2;]", [["1"], ["2"]]),
    ],
)
def test_spaces_separate_entries_unless_beside_an_operator(text, rows):
    assert rows_of(text) == rows
