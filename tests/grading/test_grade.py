import csv
import datetime
import json
import shutil
import time

import openpyxl
import pytest

import exactmarkov as em
from exactmarkov.grading import keys, outputs, reports, write
from tests.grading.problems import BIKES, HOMEWORK, WEATHER, problem

SET = HOMEWORK / "set.toml"
TWO = ("stationary_distribution; state = 'sun'", "hitting_time; targets = ['rain']; start = 'sun'")  # 3/5 and 5.
MOODLE = "Surname,First name,Email address,State,Started on,Response 1,Right answer 1,Response 2\n"


@pytest.fixture
def graded(tmp_path):
    def grade(text, overrides=None, marking="", **options):
        (tmp_path / "class.csv").write_text(text, encoding="utf-8")
        if overrides:
            (tmp_path / "class.overrides.toml").write_text(overrides)
        return em.grade(problem(WEATHER, *TWO, marking=marking), tmp_path / "class.csv", **{"seconds": 0} | options)

    return grade


def points(book):
    return [(student.label, student.points) for student in book.students]


def outcomes(student):
    return [mark.outcome for mark in student.answers.values()]


def test_the_invented_class(run):
    found = run("grade", SET, HOMEWORK / "class.csv", "--json")
    answers = {student["name"]: student["answers"] for student in found.data["students"]}
    assert (found.status, len(answers)) == (1, 8)
    assert [each["outcome"] for each in answers["Cleo"].values()] == ["wrong", *["follow_through"] * 3, "correct"]
    assert answers["Eli"]["two-days"]["diagnoses"] == ["entrywise_power"]
    assert [each["students"] for each in found.data["review"]] == [["Gus"], ["Hana"]]


@pytest.mark.parametrize(("name", "second"), [("moodle", 4), ("canvas", 5)])
def test_the_example_exports(name, second):
    by_choice = {x: points(em.grade(SET, HOMEWORK / f"{name}.csv", attempts=x, seconds=0)) for x in ("first", "last")}
    assert by_choice["last"] == [("Ada Invented", 10), ("Bao Invented", second)]
    assert by_choice["first"][0] == ("Ada Invented", 4)


@pytest.mark.parametrize(
    "text",
    [
        "name,q1,q2\nAda,3/5,5\nBao,0.5,5\n",
        "\ufeffQ2;Student Name;Question 1\r\n5;Ada;3/5\r\n;;\r\n5;Bao;0.5\r\n",
        "Week 1\n\nname\tq1\tq2\tcomment\nAda\t'3/5\t5\tlate\nname\tq1\tq2\tcomment\nBao\t0.5\t5\nAverage\t.55\t5\n",
        "q1,q2,name\n3/5,5,Ada\n0.5,5,Bao\n0.55,5,Mean\n",
        "Wer,q1,q2\nAda,3/5,5\nBao,0.5,5\n",
        ",q1,q2\nAda,3/5,5\nBao,0.5,5\n",
        f"{MOODLE},Ada,a@x,Finished,,3/5,0.6,5\n,Bao,b@x,Finished,,-,0.6,5\nOverall average,,,,,,,\n",
        "name,id,attempt,7: Q2. How long?,1.0,8: How often?,1.0,score\nAda,1,1,5,0,3/5,0,0\nBao,2,1,5,0,,0,0\n",
        "Name,ID,ItemID,ItemType,Sun?,EarnedPoints,Status,ItemID,ItemType,Wait?,EarnedPoints,Status\n"
        "Ada,1,7,essay,3/5,0,Graded,8,essay,5,0,Graded\nBao,2,7,essay,1,0,Graded,8,essay,5,0,Graded\n",
    ],
)
def test_layouts(graded, text):
    assert points(graded(text)) == [("Ada", 2), ("Bao", 1)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("name,q1,q2\n", "no student"),
        ("name,a,b\nAda,1,2", "no column is headed by a question's id"),
        ("name,q1,q22\nAda,1,2", "no column is headed q2, and no question is called 'q22'"),
        ("name,q1,q1,q2\nAda,1,2,3", "columns 2 and 3 are both for question q1"),
        ("Surname,First name,Response 1,Response 3,Response 4\nA,B,1,2,3", "the quiz has 3 questions"),
        ("Surname,First name,Q. 1 /1.00\nA,B,1", "Grades report"),
    ],
)
def test_tables_that_cannot_be_marked(graded, text, words):
    with pytest.raises(em.InvalidInput, match=words):
        graded(text)


def test_columns_can_be_named(graded):
    text = "Surname,First name,Response 1,Response 2,Response 3\nA,B,5,an essay,0.6"
    assert points(graded(text, marking="columns = { q1 = 'Response 3', q2 = 'response 1' }")) == [("B A", 2)]


def test_a_quiz_goes_by_its_numbers_not_its_columns(graded):
    assert points(graded("Surname,Response 10,Response 9\nA,5,0.6")) == [("A", 2)]


def test_nobody_is_dropped(graded):
    book = graded("name,q1,q2\nAda,3/5,5\nAda,1,5\n,3/5,1\nBao\nMean,1,1\nCy,(1,2),5\n")
    assert points(book) == [("Ada (row 2)", 2), ("Ada (row 3)", 1), ("row 4", 1), ("Bao", 0), ("Cy", 0)]
    assert outcomes(book.students[-1]) == ["ambiguous"] * 2
    assert [note[:14] for note in book.notes] == ["'Mean' in row ", "More than one "]


def test_namesakes_and_attempts(graded):
    book = graded("name,id,q1,q2\nAda,1,3/5,5\nAda,2,1,5\nAda,1,1,1\n")
    assert points(book) == [("Ada (1)", 2), ("Ada (2)", 1)]
    assert book.students[0].note == "Attempt 1 of 2 counts."
    assert points(graded("name,attempt,q1,q2\nAda,2,1,1\nAda,1,3/5,5\n", attempts="last")) == [("Ada", 0)]
    assert points(graded(f"{MOODLE},A,a@x,Finished,,1,,5\n,A,a@x,In progress,,3/5,,5\n")) == [("A", 1)]


def test_a_workbook_with_dates_and_two_sections(tmp_path):
    workbook = openpyxl.Workbook()
    for title, row in (("Mon", ["Ada", 0.6, 5]), ("Tue", ["Bao", datetime.date(2025, 3, 5), 5])):
        sheet = workbook.create_sheet(title)
        sheet.append(["name", "q1", "q2"])
        sheet.append(row)
    workbook.save(tmp_path / "class.xlsx")
    book = em.grade(problem(WEATHER, *TWO), tmp_path / "class.xlsx")
    assert list(map(outcomes, book.students)) == [["correct", "correct"], ["ambiguous", "correct"]]
    assert [group.students for group in book.review] == [["Bao"]]


@pytest.mark.parametrize(
    "text",
    [
        "name,id,q1,q2\nWei,-,3/5,5\nWei,-,1,5\n",
        "name,id,q1,q2\nWei,2.02E+11,3/5,5\nWei,2.02E+11,1,5\n",
        "name,id,q1,q2\n,n/a,3/5,5\n,n/a,1,5\n",
        "Nachname;Vorname;q1;q2\nMüller;Jan;0,6;5\nMüller;Eva;1;5\n",
        "name,q1,q2\nAda,3/5,5\nname,q2,q1\nBao,5,1\n",
        'name,id,7:,1.0,Edited,1.0,score\nAda,1,"0\\,6",0,5,0,0\nBao,2,1,0,5,0,0\n',
    ],
)
def test_two_students_stay_two(graded, text):
    assert [student.points for student in graded(text).students] == [2, 1]


def test_attempts_are_joined_only_where_it_is_clear_whose_they_are(graded):
    assert len(graded("name,attempt,q1,q2\nWei,1,1,5\nWei,1,1,5\nWei,2,3/5,5\n").students) == 3
    assert points(graded("name,email,q1,q2\nWei,W@x,3/5,5\nWei,w@x,1,5\n")) == [("Wei", 2)]


def test_rows_that_a_slip_of_the_hand_has_joined_or_shifted_are_reported(graded):
    assert outcomes(graded("name,q1,q2\nAda,0,6,\nBao,3/5,5\n").students[0]) == ["ambiguous"] * 2
    assert "other students' rows" in graded('name,q1,q2\nAda,"3/5,5\nBao,1,5\nCy,1",5\n').notes[0]
    assert "above it" in graded("Ada,3/5,\nname,q1,q2\nBao,1,5\n").notes[0]


def test_ids_that_are_not_places_in_the_quiz_go_by_order(tmp_path):
    (tmp_path / "class.csv").write_text("Surname,Response 1,Response 2\nA,3/5,5\n")
    text = problem(WEATHER, *TWO).replace("'q1'", "'q0'").replace("'q2'", "'q1'")
    assert points(em.grade(text, tmp_path / "class.csv")) == [("A", 2)]


def test_what_a_spreadsheet_may_have_changed_is_not_wrong(tmp_path):
    text = problem(BIKES, "P(X2 = b | X0 = a)")  # 0.3667.
    (tmp_path / "class.csv").write_text("name,q1\nA,36.70%\nB,3.70E-01\nC,46356\nD,11/03\nE,36.10%\nF,0.370\n")
    found = [outcomes(each)[0] for each in em.grade(text, tmp_path / "class.csv").students]
    assert found == ["ambiguous"] * 4 + ["wrong"] * 2
    workbook = openpyxl.Workbook()
    for row in (["name", "q1"], ["A", 0.5], ["B", "0.5"], ["C", 0.499], ["D", 0.48]):
        workbook.active.append(row)
    workbook.active["B4"].number_format = workbook.active["B5"].number_format = "0.0000"
    workbook.save(tmp_path / "class.xlsx")
    text = problem("convention = 'rows'\nmatrix = '[0.4987 0.5013; 1 0]'", "P(X1 = 0 | X0 = 0)")
    found = [outcomes(each)[0] for each in em.grade(text, tmp_path / "class.xlsx").students]
    assert found == ["ambiguous", "too_coarse", "ambiguous", "wrong"]


def test_a_student_cannot_steer_the_terminal(graded):
    book = graded("name,id,q1,q2\n\x1b[2JAda,\x1b[A,\x1b[2J,5\n")
    assert "\x1b" not in "".join([*reports.class_lines(book), *reports.feedback_lines(book, book.students[0])])


def test_no_formula_starts_after_a_semicolon():
    assert outputs.as_csv([["a;=1+1", "b; -cmd|x", "[1;-1 2]"]]) == b"a;'=1+1,b;' -cmd|x,[1;-1 2]\r\n"


def test_equal_answers_are_marked_once(graded, monkeypatch):
    """With no budget, the marking stays in this process and reads no clock."""
    seen, mark = [], keys.Key.mark
    monkeypatch.setattr(keys.Key, "mark", lambda key, answer, **named: seen.append(answer) or mark(key, answer))
    book = graded("name,q1,q2\n" + "".join(f"S{i},{['2/5', '3/5', '3/5'][i % 3]},5\n" for i in range(30)))
    assert sorted(seen) == ["2/5", "3/5", "5"]
    assert [(group.mark.answer, len(group.students)) for group in book.questions[0].groups] == [
        ("3/5", 20),
        ("2/5", 10),
    ]
    assert book.questions[0].mistakes == {"swapped_states": 10, "complement": 10}


def test_a_slow_or_broken_answer_costs_only_itself(graded, monkeypatch):
    mark = keys.Key.mark
    trouble = {"slow": lambda: time.sleep(60), "broken": lambda: 1 / 0}
    monkeypatch.setattr(keys.Key, "mark", lambda key, x, **named: trouble[x]() if x in trouble else mark(key, x))
    book = graded("name,q1,q2\nAda,slow,5\nBao,3/5,broken\n", seconds=0.5)
    assert list(map(outcomes, book.students)) == [["undecided", "correct"], ["correct", "undecided"]]
    assert "budget of 0.5 s" in book.review[0].mark.explanation


OVERRIDES = """format = 1
[[override]]
question = 'q1'
answer = '5-Mar'
read_as = '3/5'
[[override]]
student = 'bao'
question = 'q1'
points = 0.5
comment = 'Late.'
[[override]]
student = 'Ada'
question = 'q2'
answer = 'five'
outcome = 'correct'
"""


def test_overrides(graded):
    book = graded("name,q1,q2\nAda,5-Mar,five\nBao,5-Mar,five\n", OVERRIDES)
    assert points(book) == [("Ada", 2), ("Bao", 0.5)]
    assert book.students[1].answers["q1"].explanation.endswith("Marked by hand. Late.")
    assert [(group.question, group.students) for group in book.review] == [("q2", ["Bao"])]
    changed = graded("name,q1,q2\nAda,5-Mar,4\nBao,5-Mar,five\n")
    assert points(changed)[0] == ("Ada", 1)
    assert "override 3" in changed.notes[-1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("format = 2", "format 1"),
        ("[[override]]\nstudent = 'Adda'\nquestion = 'q1'\npoints = 1", "did you mean 'Ada'"),
        ("[[override]]\nstudent = 'Bao'\nquestion = 'q1'\npoints = 1", "more than one student"),
        ("[[override]]\nstudent = 'Ada'\nquestion = 'q1'\npoints = 3", "has only 1"),
        ("[[override]]\nstudent = 'Ada'\nquestion = 'q1'", "changes nothing"),
        ("[[override]]\nquestion = 'q1'\npoints = 1", "a `student`, an `answer` or both"),
        ("[[override]]\nstudent = 'Ada'\nquestion = 'q1'\npoints = 1\n" * 2, "overrides 1 and 2"),
    ],
)
def test_bad_overrides(graded, text, words):
    with pytest.raises(em.InvalidInput, match=words):
        graded("name,q1,q2\nAda,1,1\nBao,1,1\nBao,2,2\n", text)


def test_students_text_stays_text(graded, tmp_path):
    names = ["=1+1", "../../up", "CON", "ada", "ADA!", "x" * 300, "Zoë\x07"]
    book = graded("name,q1,q2\n" + "".join(f"{name},=SUM(A1),@x\n" for name in names))
    out = tmp_path / "out"
    paths = write(book, out / "m.csv", out / "m.xlsx", review=out / "r.csv", feedback=out / "f")
    assert sorted(paths) == sorted(path for path in tmp_path.rglob("*.*") if path.name != "class.csv")
    assert [path.stem for path in paths[3:]] == ["1-1", "up", "CON_2", "ada", "ADA_2", "x" * 50, "Zoë"]
    cells = [cell for sheet in openpyxl.load_workbook(out / "m.xlsx") for row in sheet.rows for cell in row]
    assert {"=1+1", "=SUM(A1)"} <= {cell.value for cell in cells if cell.data_type == "s"}
    assert all(cell.data_type != "f" for cell in cells)
    for name in ("m.csv", "r.csv"):
        rows = csv.reader((out / name).read_text("utf-8-sig").splitlines())
        assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)


def test_what_students_get_holds_no_key(graded, tmp_path):
    for reveal in (False, True):
        book = graded("name,q1,q2\nAda,1/2,7\nBao,3/5,5\n", reveal=reveal)
        write(book, feedback=tmp_path, gradescope=tmp_path)
        results = (tmp_path / "Ada" / "results.json").read_text()
        assert ("3/5" in results, "3/5" in (tmp_path / "Ada.txt").read_text()) == (reveal, reveal)
    assert json.loads((tmp_path / "Bao" / "results.json").read_text())["score"] == 2
    assert {"name": "q1", "score": 0, "max_score": 1}.items() <= json.loads(results)["tests"][0].items()


@pytest.mark.parametrize("target", ["class.csv", "link.csv", "./sub/../class.csv", "matrix.csv", "m.json", "m.txt"])
def test_nothing_is_written_if_any_output_is_refused(run, tmp_path, monkeypatch, target):
    monkeypatch.chdir(tmp_path)
    shutil.copy(HOMEWORK / "class.csv", tmp_path)
    (tmp_path / "link.csv").hardlink_to("class.csv")
    (tmp_path / "matrix.csv").write_text("0.5,0.5\n0.1,0.9\n")
    model = "[model]\nmatrix = { file = 'matrix.csv' }\n[[question]]\nid = 'regular'\nask = 'is_regular'"
    (tmp_path / "set.toml").write_text(model)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run("grade", "set.toml", "class.csv", "-o", "marks.csv", "-o", target).status == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
