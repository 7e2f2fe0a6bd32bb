"""Whatever is typed gives a value or one of our errors, and a formula has the same value in every notation."""

from contextlib import suppress
from fractions import Fraction

import pytest
from flint import fmpq
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov.algebra.numbers.formulas import substitute
from exactmarkov.algebra.regions.region import Region
from exactmarkov.io.grammar.reader import Reader
from exactmarkov.io.grammar.syntax import parse
from exactmarkov.io.paste.matrices import read_matrix
from exactmarkov.problems.claims.verdicts import judge_claim
from tests.io.test_answers import QUESTIONS, SPELLINGS, asked, cases, read
from tests.io.test_matrices import LABELLED, UNLABELLED, texts

WORDS = r"""0 1 2 3 10 0.5 .25 , , ; . ... / * ^ ** + - − % = ≈ : -> ( ) [ ] { } | & ' " ? $ _ p q e E A B H π α ∞ ½
² ⁻ ₁ √ \frac \sqrt \overline \\ \left( \right) \begin{pmatrix} \end{pmatrix} \begin{array} \text \cos \cr and or inf
yes c( matrix( rbind( array( nrow= [1] [1,] [,1] Total ^T ⁄ ٣"""
PIECES = [*WORDS.split(), *"  \n\n\t\f\u0305\u0307"]
noise = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@st.composite
def damaged(draw, originals):
    text = draw(st.sampled_from(originals))
    start = draw(st.integers(0, len(text)))
    return text[:start] + draw(st.sampled_from(["", *PIECES])) + text[start + draw(st.integers(0, 4)) :]


@pytest.mark.parametrize("kind", QUESTIONS)
@given(st.data())
def test_any_answer_is_judged_or_refused(kind, data):
    text = data.draw(noise | damaged([text for _, text, _ in cases(SPELLINGS)]))
    with suppress(em.InvalidInput, em.LimitExceeded):
        claim = read(kind, text)
        assert claim.shown or claim.kind in ("path", "paths", "vectors")
        assert judge_claim(claim, asked(kind)[1]).status in ("holds", "fails", "undecided")


@settings(max_examples=400)
@given(noise | damaged(texts(LABELLED) + texts(UNLABELLED)))
def test_any_matrix_is_square_or_refused(text):
    with suppress(em.InvalidInput, em.LimitExceeded):
        matrix = read_matrix(text)
        assert len(matrix.cells) == len(matrix.states) ** 2 > 0


AT = {"p": Fraction(2, 7), "q": Fraction(5, 3), "alpha": Fraction(-3, 11)}
# Each formula is its value at AT, then its spelling on a keyboard, in LaTeX and in Unicode.
leaves = st.sampled_from(
    [
        (AT["p"], "p", "p", "p"),
        (AT["q"], "q", "q", "𝑞"),
        (AT["alpha"], "alpha", r"\alpha ", "α"),
        (Fraction(3), "3", "3", "3"),
        (Fraction(1, 4), "0.25", "0{,}25", "(¼)"),
        (Fraction(1, 6), "(1/6)", r"0.1\overline{6}", "(⅙)"),
        (2 * AT["p"] * AT["q"] ** 2, "(2*p*q**2)", "(2pq^{2})", "(2pq²)"),
    ]
)
RULES = [
    (lambda a, b: a + b, "({} + {})", r"\left({}+{}\right)", "({}+{})"),
    (lambda a, b: a - b, "({} - {})", r"\bigl({} - {}\bigr)", "({} − {})"),
    (lambda a, b: a * b, "({}*{})", r"({}\cdot {})", "({}×{})"),
    (lambda a, b: a * b, "(({})({}))", r"(({})\,({}))", "(({})({}))"),
    (lambda a, b: a / b, "({}/{})", r"\dfrac{{{}}}{{{}}}", "({}÷{})"),
    (lambda a, b: a**-2 * b, "({}^-2*{})", r"({{{}}}^{{-2}}\times {})", "({}⁻²·{})"),
]


@st.composite
def combined(draw, parts):
    (a, *left), (b, *right), (rule, *forms) = draw(parts), draw(parts), draw(st.sampled_from(RULES))
    assume(a and b)
    return rule(a, b), *(form.format(x, y) for form, x, y in zip(forms, left, right, strict=True))


@given(st.recursive(leaves, combined, max_leaves=6))
def test_every_notation_gives_the_value_that_fractions_do(formula):
    value, *spellings = formula
    at = {name: fmpq(*each.as_integer_ratio()) for name, each in AT.items()}
    for text in spellings:
        assert str(substitute(Reader(Region(), frozenset(AT)).scalar(text), at)) == str(value)


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("(-1)^{n+1}", "(-1)^(n+1)"),
        ("2^{-n}", "2^(-n)"),
        (r"\left(\frac12\right)^n", "(1/2)^n"),
        ("(1-a-b)ⁿ⁺¹", "(1-a-b)^(n+1)"),
        ("cos(nπ/2)", "cos(n*pi/2)"),
        (r"\cos\frac{n\pi}{2}", "cos(n*pi/2)"),
        (r"a\cos n\pi + \ln 2", "a*cos(n*pi) + log(2)"),
        ("e^{-3t}", "e^(-(3t))"),
        ("i√3/2", "i*sqrt(3)/2"),
        (r"2\sqrt{5}", "2*sqrt(5)"),
        (r"\sqrt[3]{x}", "x^(1/3)"),
        (r"\arctan\frac12", "atan(1/2)"),
        ("2i", "2*i"),
        ("λ³ - 2λ + 1", "lambda^3 - 2*lambda + 1"),
    ],
)
def test_closed_forms_give_ordinary_trees(text, typed):
    def factors(tree):
        return [x for part in tree.parts for x in factors(part)] if tree.kind == "product" else [shape(tree)]

    def shape(tree):
        if tree.kind in ("number", "name"):
            return tree.parts[0]
        return factors(tree) if tree.kind == "product" else (tree.kind, *map(shape, tree.parts))

    assert shape(parse(text)) == shape(parse(typed))
