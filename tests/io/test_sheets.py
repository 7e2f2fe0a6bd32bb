from datetime import date

import pytest
from openpyxl import Workbook

import exactmarkov as em
from exactmarkov.io.files.saved import read_sheet
from exactmarkov.io.files.workbooks import Date, Number, Uncomputed


@pytest.mark.parametrize(
    ("value", "style", "text"),
    [
        (0.3, "0.00", "0.30"),
        (0.33, "0%", "33%"),
        (0.125, "0.00", "0.125"),
        (1 / 3, "0.000", "0.333"),
        (1 / 3, "General", "0.3333333333"),
        (1 / 3, "# ?/?", "1/3"),
        (2.0, "General", "2"),
        (1e-7, "General", "0.0000001"),
        (True, "General", "True"),
        (" 1/3 ", "@", "1/3"),
        (date(2025, 1, 3), "d-mmm", Date("2025-01-03")),
        ("=B1/3", "General", Uncomputed("=B1/3")),
    ],
)
def test_a_cell_of_a_workbook(tmp_path, value, style, text):
    book = Workbook()
    book.active.cell(1, 1, value).number_format = style
    book.save(tmp_path / "class.xlsx")
    ((cell,),) = read_sheet(tmp_path / "class.xlsx")
    assert (cell, type(cell)) == (text, Number if type(value) is float else type(text))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'name,q1,q2\nZoë,"0,33",[1 0; 0 1]\n',
        'name;q1;q2\r\nZoë;0,33;"[1 0; 0 1]"\r\n',
        'Quiz 1, autumn\n\nname;q1;q2\nZoë;0,33;"[1 0; 0 1]"',
        '```csv\nname,q1,q2\nZoë,"0,33",[1 0; 0 1]\n```\n',
        'sep=;\nname;q1;q2\nZoë;0,33;"[1 0; 0 1]"',
        "name\tq1\tq2\nZoë\t0,33\t[1 0; 0 1]",
    ],
)
def test_responses_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "class.csv").write_bytes(text.encode(encoding))
    assert read_sheet(tmp_path / "class.csv")[-2:] == [["name", "q1", "q2"], ["Zoë", "0,33", "[1 0; 0 1]"]]


def test_dates_in_text_are_marked(tmp_path):
    (tmp_path / "class.csv").write_text("3-Jan,Jan-03,01. Mrz,1/3/2025,1/3/25,2025-01-03\n1/3,Mary 12,1.5,1-p,1/2/4")
    assert [{type(cell) for cell in row} for row in read_sheet(tmp_path / "class.csv")] == [{Date}, {str}]


def test_a_stray_quotation_mark_does_not_swallow_rows(tmp_path):
    (tmp_path / "class.csv").write_text('name,q1\nAnn,"1/3\nBob,1/2\n')
    with pytest.raises(em.InvalidInput, match="line 2"):
        read_sheet(tmp_path / "class.csv")
