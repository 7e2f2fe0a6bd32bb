from exactmarkov.grading.columns import Wanted
from exactmarkov.grading.responses import read_responses


def test_a_short_row_below_a_wider_repeated_header_has_blank_answers(tmp_path):
    (path := tmp_path / "class.csv").write_text("name,q1\nAnn,yes\nname,,q1\nBob\n")
    students, _ = read_responses(path, Wanted({"q1": ""}, {}))
    assert [(each.name, each.attempts[0].cells[0].text) for each in students] == [("Ann", "yes"), ("Bob", "")]
