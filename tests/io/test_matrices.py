"""Matrices as they are pasted, saved and held by other libraries."""

import re
from fractions import Fraction

import networkx
import numpy
import pandas
import pytest
import scipy.sparse
import sympy
from openpyxl import Workbook

import exactmarkov as em
from exactmarkov.algebra.regions.region import Region
from exactmarkov.io.grammar.reader import Reader
from exactmarkov.io.paste.matrices import read_matrix

WEATHER = [["4/5", "1/5"], ["3/10", "7/10"]]
NAMES = ["sun", "rain"]
FRAME = pandas.DataFrame([[0.8, 0.2], [0.3, 0.7]], index=NAMES, columns=NAMES)
EXACT = sympy.Matrix([[sympy.Rational(cell) for cell in row] for row in WEATHER])


def read(given, states=None):
    matrix = read_matrix(given, states)
    return list(matrix.states), [[str(Reader(Region()).scalar(cell)) for cell in row] for row in matrix.dense_rows()]


def texts(block):
    return re.split(r"\n~\n", block.strip("\n"))


UNLABELLED = r"""
\begin{bmatrix} 0.8 & 0.2 \\ 0.3 & 0.7 \end{bmatrix}
~
$$P = \begin{pmatrix}
  \frac45 & \dfrac{1}{5} \\[4pt]  % from sun
  0{,}3 & 70\% \\
\end{pmatrix}.$$
~
\left[\begin{array}{cc} .8 & .2 \\ \hline .3 & .7 \end{array}\right]
~
\frac{1}{10}\begin{pmatrix} 8 & 2 \\ 3 & 7 \end{pmatrix}
~
\begin{pmatrix} 0,8 & 0,3 \\ 0,2 & 0,7 \end{pmatrix}^T
~
0.8 & 0.2 \\ 0.3 & 0.7
~
\documentclass{article}
\begin{document}
The chain $X_n$ (see 1.) has
\[ P = \frac1{10}\begin{bmatrix} 8 & 2 \\ 3 & 7 \end{bmatrix}, \]
% \[ \begin{bmatrix} 1 \end{bmatrix} \]
\end{document}
~
P = [0.8 0.2; 0.3 0.7];
~
P = [0.8, 0.2; ...
     0.3, 0.7]
~
P = [
0.8,0.2
0.3,0.7
]
~
[8 3; 2 7]'/10
~
P =

    0.8000    0.2000
    0.3000    0.7000
~
   1.0e-01 *

    8.0000    2.0000
    3.0000    7.0000
~
ans =
  Column 1
    0.8000
    0.3000
  Column 2
    0.2000
    0.7000
~
{{4/5, 1/5}, {3/10, 7/10}} // MatrixForm
~
Out[3]= {{0.8, 0.2}, {0.3, 0.7}}
~
P = np.array([[0.8, 0.2],
              [0.3, 0.7]], dtype=float)
~
[['4/5', '1/5'], ['3/10', '7/10']]
~
sp.Matrix([[Rational(4, 5), S(1)/5], [Fraction(3, 10), 0.7]])
~
     [,1] [,2]
[1,]  0.8  0.2
[2,]  0.3  0.7
~
##      [,1]
## [1,]  0.8
## [2,]  0.3
##      [,2]
## [1,]  0.2
## [2,]  0.7
~
P <- matrix(c(0.8, 0.2, 0.3, 0.7), nrow = 2, byrow = TRUE)
~
matrix(c(.8,.3,.2,.7), 2, 2)
~
rbind(c(.8, .2), c(.3, .7))
~
cbind(c(.8, .3), c(.2, .7))
~
2×2 Matrix{Float64}:
 0.8  0.2
 0.3  0.7
~
| 0.8 | 0.2 |
| 0.3 | 0.7 |
~
| 0.8 0.2 |
| 0.3 0.7 |
~
(0.8, 0.2)
(0.3, 0.7)
~
0.8, 0.2;
0.3, 0.7
~
0,8 0,2
0,3 0,7
~
[0,8 0,2; 0,3 0,7]
~
0,8;0,2
0,3;0,7
~
⅘ ⅕
30% 70%
"""
LABELLED = r"""
     sun rain
sun  0.8  0.2
rain 0.3  0.7
~
"sun" "rain"
"sun" 0.8 0.2
"rain" 0.3 0.7
~
"";"sun";"rain"
"sun";0,8;0,2
"rain";0,3;0,7
~
      to
from   rain  sun Sum
  sun   0.2  0.8   1
  rain  0.7  0.3   1
  Sum   0.9  1.1   2
~
Weather
 A  2 - dimensional discrete Markov Chain defined by the following states:
 sun, rain
 The transition matrix  (by rows)  is defined as follows:
     sun rain
sun  0.8  0.2
rain 0.3  0.7
~
|          | **sun** | **rain** |
|:---------|--------:|---------:|
| **sun**  |   $4/5$ |      0.2 |
| **rain** |     0.3 |      0.7 |
~
From \ To | rain | sun
--- | --- | ---
sun | 0.2 | 0.8
rain | 0.7 | 0.3
~
     | sun rain
-----+---------
sun  | 0.8 0.2
rain | 0.3 0.7
~
\begin{array}{c|cc} & \text{sun} & \text{rain} \\ \hline \text{sun} & .8 & .2 \\ \text{rain} & .3 & .7 \end{array}
~
\begin{tabular}{l|rr} & sun & rain \\ sun & $\frac45$ & $\frac15$ \\ rain & .3 & .7 \end{tabular}
~
P = \bordermatrix{ & sun & rain \cr sun & .8 & .2 \cr rain & .3 & .7 \cr}
~
\begin{blockarray}{ccc} & sun & rain \\ \begin{block}{c(cc)}
sun & .8 & .2 \\ rain & .3 & .7 \\ \end{block}\end{blockarray}
~
Weather data, 2024,
Exported 2025-01-03,,

state,sun,rain
sun,0.8,0.2
rain,0.3,0.7

Source: the Met Office,,
~
sun,rain,from
0.8,0.2,sun
0.3,0.7,rain
~
id,from,sun,rain,Total,notes
1,sun,0.8,0.2,1,dry
2,rain,0.3,0.7,1,
~
sun,rain,Total
0.8,0.2,1
0.3,0.7,1
~
0.8,0.2,sun
0.3,0.7,rain
~
Weather chain
sun rain
0.8 0.2
0.3 0.7
~
,sun,rain
0,0.8,0.2
1,0.3,0.7
"""
PRINTED = [str(FRAME.to_numpy()), repr(FRAME.to_numpy()), repr(FRAME.to_numpy("float32")), repr(EXACT), str(EXACT)]
PRINTED += [sympy.latex(EXACT), sympy.pretty(EXACT, use_unicode=True), sympy.pretty(EXACT, use_unicode=False)]


@pytest.mark.parametrize("text", texts(UNLABELLED) + PRINTED)
def test_a_pasted_matrix(text):
    assert read(text) == ([0, 1], WEATHER)


@pytest.mark.parametrize(
    "given",
    [
        *texts(LABELLED),
        str(FRAME),
        str(FRAME.rename_axis(index="from", columns="to")),
        FRAME.to_csv(index=False),
        FRAME.to_csv(sep="\t", decimal=","),
        FRAME,
        FRAME[["rain", "sun"]],
        FRAME.astype("float32"),
        FRAME.reset_index(),
        FRAME.reset_index(drop=True),
        FRAME.assign(Total=1.0),
    ],
    ids=lambda given: str(given)[:30],
)
def test_a_labelled_matrix(given):
    assert read(given) == read(given, NAMES) == (NAMES, WEATHER)
    with pytest.raises(em.InvalidInput, match="lists the states"):
        read(given, NAMES[::-1])


def test_labels_with_spaces_in_a_printout():
    names = ["no rain", "light rain"]
    assert read(str(pandas.DataFrame(WEATHER, names, names))) == (names, WEATHER)


@pytest.mark.parametrize("write", [lambda frame: frame, str, pandas.DataFrame.to_csv, lambda x: x.to_csv(index=False)])
def test_the_numbers_of_an_unlabelled_frame_give_way_to_names(write):
    assert read(write(pandas.DataFrame(FRAME.to_numpy())), NAMES) == (NAMES, WEATHER)


@pytest.mark.parametrize("write", [lambda frame: frame, str, pandas.DataFrame.to_csv])
def test_the_totals_of_a_crosstab_are_no_state(write):
    table = pandas.crosstab(pandas.Series(list("aabba"), name="from"), pandas.Series(list("ababb")), margins=True)
    assert read(write(table)) == (["a", "b"], [["1", "2"], ["1", "1"]])


def test_wide_printouts_are_put_together_unless_truncated():
    numbers = numpy.arange(900).reshape(30, 30)
    frame, cells = pandas.DataFrame(numbers), numbers.astype(str).tolist()
    assert read(str(numbers))[1] == read(frame.to_string(line_width=60))[1] == cells
    for text in (numpy.array2string(numbers, threshold=9), frame.to_string(max_rows=6, max_cols=6)):
        with pytest.raises(em.InvalidInput, match="truncated"):
            read(text)


def test_a_sparse_matrix_stays_sparse():
    cells = read_matrix(scipy.sparse.eye_array(100_000, format="coo"))
    assert (len(cells.states), len(cells.cells), cells.place(7)) == (100_000, 100_000, (7, 7))
    assert read(scipy.sparse.csc_matrix(FRAME.to_numpy("float32")), NAMES) == (NAMES, WEATHER)


def test_a_graph_runs_by_rows_and_takes_any_order():
    graph = networkx.from_pandas_adjacency(FRAME, networkx.DiGraph)
    assert (read(graph), read_matrix(graph).is_oriented) == ((NAMES, WEATHER), True)
    assert read(graph, "rain sun")[1] == [["7/10", "3/10"], ["1/5", "4/5"]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (",a,b,dead\na,3,1,1\nb,1,5,2", "column 'dead' matches none of the rows"),
        ("year,from,a,b\n2024,a,3,1\n2024,b,1,5", "column 'year' matches none of the rows"),
        (",a,b,Total\na,3,1,4\nb,1,5,7", "'Total' is not the sum of each row"),
        (",a,b,Total\na,3,1,4\nb,1,5,6\nTotal,4,7,10", "'Total' is not the sum of each column"),
        (",a,b\na,3,1\nb,1,5\nc,2,2", "must agree"),
        ("from,a\na,3\nb,1", "must agree"),
        (",a,b\na,3,1\na,1,5", "repeat a label"),
        ("0.5,03-Jan\n1,0", "is a date"),
        ("1/(a+b)\nb,a\na,b", "row 1 has 1|has 1 entry"),
        ("[1,0,0,0;0,0,1,0]", "2 × 4"),
        ("1,200;3\n4;5", "two readings"),
        (r"$\begin{matrix}1\end{matrix}$ $\begin{matrix}1\end{matrix}$", "2 matrices"),
        ("matrix(c(1, 0, 0), 2)", "R's matrix"),
        (FRAME.set_axis(["sun", "snow"], axis=1), "must agree"),
        (pandas.crosstab(pandas.Series([0, 1]), pandas.Series([1, 2])), "same states"),
        (scipy.sparse.eye_array(2, 3), "2 × 3"),
        (networkx.Graph([(0, 1)]), "undirected"),
        (networkx.DiGraph([(0, 1)]), "needs its weight"),
        (networkx.MultiDiGraph([(0, 0, {"p": 0.5})] * 2), "several edges"),
    ],
    ids=lambda given: str(given)[:30],
)
def test_a_refusal_names_its_cause(given, message):
    with pytest.raises(em.InvalidInput, match=message):
        read(given)


def saved(path, *sheets):
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        sheet["C4"].number_format = "0.0"
    book.save(path)
    return path


def test_a_workbook_gives_its_values_however_they_are_shown(tmp_path, run):
    rows = [["Weather"], [], [None, None, "sun", "rain"], [None, "sun", 1 / 3, "=2/3"], [None, "rain", "0,25", 0.75]]
    path = saved(tmp_path / "weather.xlsx", [["Notes"]], rows)
    chain = em.Chain.from_file(path)
    assert (chain.states, chain.matrix["sun", "sun"]) == (("sun", "rain"), Fraction(1, 3))
    assert run("solve", path, "stationary_distribution", "--json").data["value"] == ["3/11", "8/11"]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [([[[0.5, "=1-A1"], [0, 1]]], "without its value"), ([[[1, 0], [0, 1]]] * 2, "all hold numbers"), ([], "empty")],
)
def test_unusable_workbooks(tmp_path, sheets, message):
    with pytest.raises(em.InvalidInput, match=message):
        em.Chain.from_file(saved(tmp_path / "matrix.xlsx", *sheets))


def test_declared_symbols_may_run_together():
    chain = em.Chain("[p² 2pq q²; p q 0; 0 0 1]", parameters="p + q = 1, 0 < p < 1")
    assert chain.substitute("p = 1/3").matrix[0, 1] == Fraction(4, 9)
