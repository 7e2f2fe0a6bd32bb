"""Class files as quiz systems write them."""

import pytest

import exactmarkov as em

PROBLEM = """
[model]
matrix = '[0.6 0.4; 0.404 0.596]'
convention = 'rows'
[[question]]
id = 'P'
prompt = 'Write the matrix.'
ask = 'transition_matrix'
[[question]]
id = 'pi'
prompt = 'Share of state 0?'
ask = 'stationary_distribution'
state = 0
"""
MATRIX = "[0.6 0.4; 0.404 0.596]"
MOODLE = "Last name,First name,Email address,State,Started on,Response 1,Response 2\n"
AL = "Ng,Al,al@example.org,Finished,3 May 2026 9:00 AM"
CANVAS = "name,id,attempt,8: Read this.,0.0,9: Write the matrix.,1.0,10: Share of state 0?,1.0,score\n"
QUIZ = "Name,ID,ItemType,Write the matrix.,Status,ItemType,Share of state 0?,Status\n"
RIGHT = ["correct", "correct"]


def graded(tmp_path, text, saved_as="utf-8", **options):
    (path := tmp_path / "class.csv").write_bytes(text.encode(saved_as))
    return em.grade(PROBLEM, path, **options)


@pytest.mark.parametrize(
    ("text", "outcomes"),
    [
        (f"{MOODLE}{AL},part 1: .6; part 2: .4; part 3: .404; part 4: .596,0.502", [RIGHT]),
        (f"{MOODLE}{AL},{MATRIX},0.9\nNg,Al,,Finished,3 May 2026 9:00 AM,-,0.502", [RIGHT]),
        (f"{MOODLE}{AL},{MATRIX},0.502\nNg,Al,,Finished,4 May 2026 9:00 AM,-,0.502", [RIGHT, ["blank", "correct"]]),
        (
            f'{MOODLE}{AL},"Seed: 3; ans1: matrix([3/5,2/5],[.404,.596]) [score]; prt1: # = 1",Seed: 3; prt1: !',
            [["correct", "blank"]],
        ),
        (f"Name,Question 1.a,Response 1.a,Question 1.b,Response 1.b\nAl,Write it.,{MATRIX},Find it.,0.502", [RIGHT]),
        (f"{CANVAS}Al,1,1,,0,{MATRIX},1,0.5,1,2", [["correct", "ambiguous"]]),
        (f"{CANVAS}Al,1,1,,0,{MATRIX},1,0.4,1,2".replace("Write the matrix.", "One"), [["correct", "wrong"]]),
        (f"{QUIZ}Al,1,essay,<p>0.6 0.4</p><p>0.404&nbsp;0.596</p>,,essay,<p><b>5.02*10<sup>-1</sup></b></p>,", [RIGHT]),
        (f"{QUIZ}Al,1,essay,<p><img src='a.png'></p>,,essay,<p><s>0.502</s></p>,", [["ambiguous", "ambiguous"]]),
        (f"ID,Completion time,Email,Name,P,pi\n1,,al@x.org,Al,-,0.9\n2,,al@x.org,Al,{MATRIX},0.502", [RIGHT]),
    ],
)
def test_an_export(tmp_path, text, outcomes):
    assert [[mark.outcome for mark in each.answers.values()] for each in graded(tmp_path, text).students] == outcomes


def test_the_marks_have_one_kind_of_id(tmp_path):
    book = graded(tmp_path, "name,ID number,Email address,P,pi\nAl,A1,al@x.org,,\nBo,,bo@x.org,,")
    assert [each.id for each in book.students] == ["al@x.org", "bo@x.org"]


def test_a_legacy_encoding_is_named(tmp_path):
    assert "cp1252" in graded(tmp_path, "name,P,pi\nŻak,,", "cp1250").notes[-1]
    named = graded(tmp_path, "name,P,pi\nŻak,,", "cp1250", encoding="cp1250")
    assert (named.students[0].name, named.notes) == ("Żak", [])


def test_shuffled_questions_go_by_their_text(tmp_path):
    header = "Last name,First name,Question 1,Response 1,Question 2,Response 2\n"
    rows = f"Ng,Al,Write the matrix.,{MATRIX},Share of state 0?,0.502\n"
    rows += f"Oh,Bo,Share of state 0?,0.502,Write the matrix.,{MATRIX}"
    book = graded(tmp_path, header + rows)
    assert [[mark.outcome for mark in each.answers.values()] for each in book.students] == [RIGHT, RIGHT]


def test_a_nested_block_starts_a_line(tmp_path):
    book = graded(tmp_path, f"{MOODLE}{AL},<div>.6 .4<div>.404 .596</div></div>,0.502")
    assert [mark.outcome for mark in book.students[0].answers.values()] == RIGHT


def test_one_address_with_two_names_is_pointed_out(tmp_path):
    book = graded(tmp_path, "name,email,P,pi\nPat One,p@example.org,,0.5\nPat,p@example.org,,0.502")
    assert any("more than one name" in note for note in book.notes)
