"""Answers as people type them, and how each is read."""

import re
from functools import cache
from pathlib import Path

import pytest

import exactmarkov as em
from exactmarkov.errors import Ambiguous
from exactmarkov.problems.answers import answer
from exactmarkov.problems.claims.reading import read_claim
from exactmarkov.problems.claims.verdicts import judge_claim
from exactmarkov.problems.problem import read_problem

WEATHER = "states = ['A', 'B']\nmatrix = '[0.8 0.2; 0.3 0.7]'"
SPLIT = "states = [1, 2, 3]\nmatrix = '[0 1 0; 1 0 0; 0 0 1]'"
HIDDEN = "kind = 'hmm'\nstates = ['H', 'L']\nmatrix = '[.5 .5; .5 .5]'\nemissions = '[1 0; 0 1]'\ninitial = [0.5, 0.5]"
LETTERS = ["p", "q", "alpha", "E", "I", "N", "S", "lambda", "gamma", "x_1"]
QUESTIONS = {
    "number": (WEATHER, "ask = 'P(X1 = A | X0 = B)'"),
    "formula": (
        f"matrix = '[1-p p; q 1-q]'\nparameters = {[f'0 < {x} < 1' for x in LETTERS]}",
        "ask = 'kemeny_constant'",
    ),
    "vector": (WEATHER, "ask = 'stationary_distribution'"),
    "words": (WEATHER.replace("'A', 'B'", "'sun', 'rain'"), "ask = 'stationary_distribution'"),
    "numbered": ("matrix = '[0.8 0.2; 0.3 0.7]'", "ask = 'stationary_distribution'"),
    "triple": (SPLIT, "ask = 'hitting_time'\ntargets = [1]"),
    "symbolic": ("matrix = '[1-a a; b 1-b]'", "ask = 'stationary_distribution'"),
    "matrix": (WEATHER, "ask = 'transition_matrix'"),
    "oblong": ("states = 'a b c'\nmatrix = '[1 0 0; .2 .3 .5; 0 0 1]'", "ask = 'absorption_probability'"),
    "vectors": (SPLIT, "ask = 'stationary_distributions'"),
    "set": (SPLIT, "ask = 'absorbing_states'"),
    "letters": (WEATHER, "ask = 'absorbing_states'"),
    "classes": (SPLIT, "ask = 'communicating_classes'"),
    "path": (HIDDEN, "ask = 'viterbi_path'\nobservations = [0, 0, 1]"),
    "named path": (HIDDEN.replace("'H', 'L'", "'hot', 'cold'"), "ask = 'viterbi_path'\nobservations = [0, 0, 1]"),
    "paths": (HIDDEN, "ask = 'viterbi_paths'\nobservations = [0, 0, 1]"),
    "yes/no": (WEATHER, "ask = 'is_regular'"),
}


@cache
def asked(kind):
    spec, (question,), *_ = read_problem("[model]\n{}\n[[question]]\n{}".format(*QUESTIONS[kind]), Path())
    return question, answer(spec, question).result, spec


def read(kind, text):
    question, truth, spec = asked(kind)
    return read_claim(question._replace(claim=text), truth, spec)


# The kind of question and the reading shown, then the spellings: one to a line, with ⏎ for a line break.
SPELLINGS = r"""
number: 1/3
    1/3
    2 / 6
    \frac13
    \dfrac{1}{3}
    {1 \over 3}
    p = 1\over3
    {{1\over2}\over{3\over2}}
    (P^2)_{12} = 1/3
    I get 1/3
    The chance after 2 days is 1/3
    1/3 (approx 0.33)
    $\tfrac 1 3$
    \[ \boxed{\frac{1}{3}} \]
    \left(\frac{1}{3}\right)
    ⅓
    ¹⁄₃
    1⁄3
    １／３
    0.\overline{3}
    0.\overline3
    .\bar{3}
    0.\dot{3}
    0{,}\overline{3}
    0.3̅
    0.(3)
    0,(3)
    0.3 recurring
    33⅓%
    33 1/3 %
    100/3%
    33.\overline{3}\%
    1 in 3
    P = 1/3 ≈ 0.33
    P(X_1 = A \mid X_0 = B) = \frac{1}{3} \approx 0.333
    1/3 = 0.333...
    0.33 ≈ 1/3
    1/3 (0.33)
    ⅓ (33%)
    1/3 or 0.33
    2/6 = 1/3.
    The answer is 1/3.
    Answer: 1/3
    so p = 1/3
    =1/3
    m = 1/π(A) = 1/3
    3^{-1}
    3⁻¹
    "1/3"
    [1/3]
    Fraction(1, 3)
number: 1/6
    0.1\overline{6}
    0.1\dot6
number: 1/7
    0.\overline{142857}
    0.\dot{1}4285\dot{7}
number: 3/2
    1½
    1 ½
    1  ½
    1 1/2
    1\frac12
    1\,\frac{1}{2}
    3\frac{1}{2} - 2
    1 + ½
    3/2 steps
    3/2 ≈ 2
    0.5 x 3
    0,5*3
    \sqrt{\frac94}
number: -3/2
    −1½
    -1 1/2
    –3/2
number: 0.33
    0.33
    0,33
    0{,}33
    (0.33)
    ≈ 0.33
    ~0.33
    about 0.33
    0.33 (2 d.p.)
    0.33 to 2 d.p.
    0.33 ≈ 0.3
    0.33 on average
    0.33.
    0·33
    $0.33
    '0.33
    mean time: 0.33;
    x = 0,33
    1 - 0.67 = 0.33
    [1] 0.33
    ans =⏎⏎    0.33
    np.float64(0.33)
    \text{0.33}
number: .333
    .333
number: 33.3 %
    33.3 %
    33,3 %
    33.3\,\%
    33.3 percent
number: 5.9
    5.9 ≈ 6
number: 1e-3
    1e-3
number: 2.7e-3
    2.7×10⁻³
    2.7 \cdot 10^{-3}
    2.7 x 10^-3
    2,7*10^(-3)
    2.7*^-3
number: 0.333...
    0.333...
    0.333…
    0.333\ldots
    0,333...
number: 1234567
    1,234,567
    1\,234\,567
number: inf
    ∞
    \infty
    +∞
    Infinity
    E[T] = ∞
    it is infinite
number: does not exist
    DNE
    Doesn't exist.
    The limit does not exist
    \text{does not exist}
    undefined
number: (3/5, 2/5)
    (3/5, 2/5)
formula: p^2
    p²
    p^{2}
    p**2
    p \cdot p
    pp
    𝑝²
    P = p^2
formula: 2*p*q
    2pq
    2 p q
    2qp
    2p×q
formula: p*q^2
    pq^2
    pq²
    q²p
formula: p*(1 - p)
    p(1-p)
    p(1 − p)
    p\left(1-p\right)
    p[1-p]
formula: p/2
    (1/2)p
    ½p
    \frac12 p
    \frac p2
    0,5p
formula: alpha
    \alpha
    α
    alpha
formula: alpha*p
    αp
    p\alpha
    \alpha p
formula: E*I*N*S
    E*I*N*S
    EINS
formula: gamma*lambda
    lambda gamma
    λγ
    gamma(lambda)
formula: x_1
    x₁
    x_{1}
    x1
formula: 1/exp(p)
    e^{-p}
    \exp(-p)
    \mathrm{e}^{-p}
    Exp[-p]
vector: (0.6, 0.4)
    0.6 0.4
    0.6, 0.4
    0.6,0.4
    (0.6, 0.4)
    [0.6 0.4]
    {0.6, 0.4}
    <0.6, 0.4>
    ⟨0.6, 0.4⟩
    （0.6，0.4）
    [[0.6, 0.4]]
    (0.6 | 0.4)
    0.6 and 0.4
    (0,6, 0,4)
    0,6 0,4
    0,6,0,4
    (0,6|0,4)
    (0{,}6, 0{,}4)
    [0.6; 0.4]'
    π = (0.6, 0.4)
    \pi^* = \begin{pmatrix} 0.6 & 0.4 \end{pmatrix}
    \begin{pmatrix} 0.6 \\ 0.4 \end{pmatrix}^\top
    π = πP = (0.6, 0.4)
    (x, y) = (0.6, 0.4)
    (π_B, π_A) = (0.4, 0.6)
    B, A = 0.4, 0.6
    B A: 0.4 0.6
    (B, A): (0.4, 0.6)
    B - 0.4, A - 0.6
    B=0.4, A=0.6
    B=0.4 A=0.6
    b = 0.4 and a = 0.6
    B: 0.4; A: 0.6
    B=0,4, A=0,6
    B -> 0.4⏎A -> 0.6
    {'B': 0.4, 'A': 0.6}
    π(B) = 0.4, π(A) = 0.6
    \pi_B = 0.4,\ \pi_{A} = 0.6
    P(X = B) = 0.4, P(X = A) = 0.6
    \begin{aligned} \pi_B &= 0.4 \\ \pi_A &= 0.6 \end{aligned}
    B 0.4, A 0.6
    0.4 (B), 0.6 (A)
    0.4 for B and 0.6 for A
    B = 0.4. A = 0.6.
    π: 0.6, 0.4 (1 d.p.)
    Vector(B: 0.4, A: 0.6)
    0.4 B, 0.6 A
    c(0.6, 0.4)
    [1] 0.6 0.4
      B   A⏎0.4 0.6
           B   A⏎[1,] 0.4 0.6
    B    0.4⏎A    0.6⏎dtype: float64
    | B | A |⏎|---|---|⏎| 0.4 | 0.6 |
    array([0.6, 0.4])
vector: [0.6; 0.4]
    (0.6; 0.4)
    \binom{0.6}{0.4}
    0,6; 0,4
    0.6⏎0.4
    (0.6, 0.4)^T
    (0.6, 0.4)ᵀ
    [[0.6], [0.4]]
vector: (3/5, 2/5)
    (1/5)(3, 2)
    1/5 (3, 2)
    1/5*[3 2]
    ⅕(3 2)
    0.2(3, 2)
    [3 2]/5
    (3,2)/5
    \frac15\begin{bmatrix}3&2\end{bmatrix}
    \left(\frac35, \frac25\right)
    ⅗ ⅖
    π = (3/5, 2/5) = (0.6, 0.4)
    B = 2/5 = 0.4, A = 3/5 ≈ 0.6
    Matrix([[3/5, 2/5]])
vector: [3/5; 2/5]
    \frac15\dbinom32
words: (0.6, 0.4)
    R = 0.4, S = 0.6
    (π_R, π_S) = (0.4, 0.6)
    rainy 0.4, sunny 0.6
vector: (60%, 40%)
    60%, 40%
    (60, 40)%
    40% B, 60% A
vector: (1/2, 1/2)
    A = B = 1/2
vector: (?, 0.4)
    B = 0.4
    (?, 0.4)
vector: (0, 2, 8)
    0, 2, 8
numbered: (0.6, 0.4)
    1: 0.4, 0: 0.6
    π₁ = 0.4, π₀ = 0.6
    h1=0.4 h0=0.6
    π_0 = (0.6, 0.4)
    x_1 = 0.6 0.4
    (π_1, π_2) = (0.6, 0.4)
    1    0.4⏎0    0.6
triple: (0, 1, inf)
    0,1,∞
    k_3 = \infty, k_1 = 0, k_2 = 1
    3=inf,2=1,1=0
    [0 1⏎ inf]
triple: (0, 1/2, 1/2)
    0 ½ ½
    0 1/2 1/2
    0\ \frac12\ \frac12
symbolic: (b/(a + b), a/(a + b))
    1/(a+b) (b, a)
    \frac{1}{a+b}\begin{pmatrix} b & a \end{pmatrix}
    [b a]/(a+b)
    b/(a+b) a/(a+b)
symbolic: [a*b; 1 - a]
    \begin{pmatrix} a b \\ 1 -a \end{pmatrix}
matrix: [0.8, 0.2; 0.3, 0.7]
    P = [0.8 0.2; 0.3 0.7]
    [0.8 0.3; 0.2 0.7]'
    0,8 0,2; 0,3 0,7
    0,8,0,2; 0,3,0,7
    0.8 0.2, 0.3 0.7
    0.8 0.2 / 0.3 0.7
    0.8, 0.2 | 0.3, 0.7
    A: 0.8 0.2⏎B: 0.3 0.7
    \pmatrix{0.8 & 0.2 \cr 0.3 & 0.7}
    {'A': {'B': 0.2, 'A': 0.8}, 'B': (0.3, 0.7)}
    0,8;0,2⏎0,3;0,7
    ((0,8; 0,2), (0,3; 0,7))
    P^1 = \begin{bmatrix} 0.8 & 0.2 \\ 0.3 & 0.7 \end{bmatrix}
    0.8,0.2⏎0.3,0.7
         B    A⏎B  0.7  0.3⏎A  0.2  0.8
         B    A⏎A  0.2  0.8⏎B  0.7  0.3
    ,B,A⏎A,0.2,0.8⏎B,0.7,0.3
         0    1⏎0  0.8  0.2⏎1  0.3  0.7
    B 0.7 0.3⏎A 0.2 0.8
    \bordermatrix{ & B & A \cr A & 0.2 & 0.8 \cr B & 0.7 & 0.3}
oblong: (2/7, 5/7)
    2/7 5/7
      c a⏎b 5/7 2/7
vectors: (1/2, 1/2, 0), (0, 0, 1)
    [1/2 1/2 0; 0 0 1]
    (½, ½, 0) and (0, 0, 1)
    π1 = (1/2)(1, 1, 0), π2 = (0, 0, 1)
    {(1/2, 1/2, 0), (0, 0, 1)}
vectors: (0, 0, 1)
    (0, 0, 1)
    0 0 1
set: {1, 3}
    {3, 1}
    \{1, 3\}
    1 and 3
    states 1 and 3.
    1; 3
    T = {1,3}
    {1} ∪ {3}
    The absorbing states are 1 and 3
    [1] 1 3
set: {}
    {}
    ∅
    \emptyset
    None
    set()
    There are none.
    no absorbing states
letters: {A, B}
    a, b
    AB
    ['B', 'A']
classes: {1, 2}, {3}
    {1, 2}, {3}
    {{2,1},{3}}
    \{1,2\} \text{ and } \{3\}
    {1,2}{3}
    1, 2 | 3
    1 2; 3
    C1 = {1, 2}, C_2 = {3}
    [{1, 2}, {3}]
    1,2⏎3
    1 2⏎3
    {1, 2}, 3
    (1, 2) and 3
path: H → H → L
    H H L
    HHL
    hhl
    H-H-L
    H -> H -> L
    H \to H \to L
    (H, H, L)
    ['H', 'H', 'L']
    path: H, H, L.
named path: hot → hot → cold
    HHC
    H → H → C
paths: H → H → L; H → L → L
    HHL, HLL
    HHL or HLL
    H H L; H L L
    (H, H, L), (H, L, L)
yes/no: yes
    Yes.
    TRUE
    y
    \text{yes}
    Yes, no entry is zero.
    yes it is
    yes, it is regular
    Yes, it is not periodic
    Yes⏎P^2 > 0
    The chain is regular.
    WAHR
    [1] TRUE
yes/no: no
    No
    no, because it is periodic
    No. A regular chain has a positive power.
    it isn't regular, since it is periodic
    irregular
    F
"""
AMBIGUOUS = r"""
number:
    1,250
    2·5
    0.3 or 0.4
    0.3 or 0.37
    0.1(6)
    1/2(3)
formula:
    1/2p
    1/pq
    2\frac12p
    2E+1
    \cos\frac{\pi}{2}p
vector:
    1,0,0
    0.6/0.4
    B -0.4, A -0.6
    (B: 0.6, 0.4)
    1,2 1/2
    1,250; 2,500
triple:
    0,2,0,8
matrix:
    0.8 0.2 0.3 0.7
    B: 0.3 0.7⏎A: 0.8 0.2
set:
    1-3
classes:
    1, 2 and 3
    1 2, 3
    2 classes: {1, 2}, {3}
yes/no:
    yes, no
    No. Yes!
    yes, it is not regular
    No, it is regular
    yes it isn't
    yes, or maybe not
    yes, if p > 0
    not regular, or regular
"""
UNREADABLE = r"""
number:
    idk
    3-Jan
    1/3/2025
    2025-01-03
    0.3, 0.4
    A = 0.6, B = 0.4
    A = 0.6 B = 0.4
    1/3 =
    2x = 0.6
    1 - x = 0.6
    < 0.5
    not 0.3
    it is not 0.3
    not: 0.3
    more than: 0.3
    The complement is 0.3
    either 0.5 or p = 0.3
    p = one half or q = 0.3
    0.5 or = does not exist
    1:3
    0.3₁
    0.5.3̅
    \frac{1}
    \binom{3}{1}
    0.\overline{3}4
    #DIV/0!
formula:
    pz
    ln 2/3
vector:
    A = 0.6, C = 0.4
    A = 0.6, A = 0.4
    A = 0.6, B =
    (B, C) = (0.4, 0.6)
    (π2, π1) = (0.6, 0.4)
    (R, N) = (0.6, 0.4)
    [0.6 ... 0.4]
    1 - (0.4, 0.6)
    (0.6, 0.4
    [0.6 0.4]/
    (B, A, C) = (0.4, 0.6)
    ()
matrix:
    \begin{pmatrix} 0.8 & \cdots \\ \vdots & \ddots \end{pmatrix}
    B C⏎B 0.8 0.2⏎C 0.3 0.7
    sun rain⏎sun 0.8 0.2⏎rain 0.3 0.7
set:
    13
    {1, 4}
    not 1
    all except: 1
classes:
    {1, 2} closed, {3} open
path:
    HXL
yes/no:
    no idea
    yes or no
    maybe
    not
    The opposite is true
"""


def cases(table):
    for section in re.split(r"\n(?! )", table.strip()):
        heading, *lines = section.split("\n")
        kind, _, shown = heading.partition(":")
        for line in lines:
            yield kind, line[4:].replace("⏎", "\n"), shown.strip()


@pytest.mark.parametrize(("kind", "text", "shown"), list(cases(SPELLINGS)))
def test_a_spelling(kind, text, shown):
    assert read(kind, text).shown == shown


@pytest.mark.parametrize(("kind", "text"), [case[:2] for case in cases(AMBIGUOUS)])
def test_two_readings_are_reported(kind, text):
    with pytest.raises(Ambiguous):
        read(kind, text)


@pytest.mark.parametrize(("kind", "text"), [case[:2] for case in cases(UNREADABLE)])
def test_what_cannot_be_read_is_not_judged(kind, text):
    with pytest.raises(em.InvalidInput):
        read(kind, text)


@pytest.mark.parametrize(
    ("entry", "right", "wrong"),
    [
        ("2/3", ["0.666...", "0.6...", "0.667...", "66.66...%"], ["0.665...", "0.668...", "0.777..."]),
        ("1/2", ["0.4999...", "0.500..."], ["0.4...", "0.498..."]),
        ("0.3334", ["0.333..."], ["0.3333...", "0.\\overline{3}"]),
        ("0.3329", ["0.332..."], ["0.333..."]),
    ],
)
def test_dots_say_how_the_decimal_starts(entry, right, wrong):
    truth = em.Chain([[entry, f"1 - {entry}"], [0, 1]], convention="rows").matrix[0]
    statuses = {text: judge_claim(read("vector", [text, "?"]), truth).status for text in right + wrong}
    assert statuses == dict.fromkeys(right, "holds") | dict.fromkeys(wrong, "fails")


def test_latex_survives_ordinary_quotes():
    assert read("formula", "\frac{\alpha}{2} \times \\left(p\right)").shown == "alpha*p/2"
