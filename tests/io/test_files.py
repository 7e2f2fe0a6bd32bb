from fractions import Fraction

import pytest

import exactmarkov as em

WEATHER = [[Fraction(4, 5), Fraction(1, 5)], [Fraction(3, 10), Fraction(7, 10)]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        ",été,rain\nété,0.8,0.2\nrain,0.3,0.7\n",
        "from;été;rain\r\nété;0,8;0,2\r\nrain;0,3;0,7\r\n;;\r\n",
        "Weather,,\n\n,rain,été\nété,20%,80%\nrain,70%,30%",
        '"été","rain"\n"0.8","0.2"\n"0.3","0.7"',
        "```\nstate,,ÉTÉ,RAIN\nété,,0.8,0.2\nrain,,0.3,0.7\n```",
        "été\t0.8\t0.2\nrain\t0.3\t0.7",
        "     été  rain\nété  0.8  0.2\nrain 0.3  0.7",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text, encoding):
    path = tmp_path / "weather.csv"
    path.write_bytes(text.encode(encoding))
    chain = em.Chain.from_file(path)
    assert (chain.states, chain.matrix) == (("été", "rain"), WEATHER)


def test_a_symbolic_first_row_is_not_a_header(tmp_path):
    path = tmp_path / "matrix.csv"
    path.write_text("q,p\np,q\n")
    assert len(em.Chain.from_file(path, parameters="p + q = 1, 0 < p < 1")) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b",a,b\na,1,0\nc,0,1", "must agree"),
        (b"0.5,,0.5\n1,0,0\n1,0,0", "row 1, column 2: the entry is empty"),
        (b"PK\x03\x04\x00\x00\x00\x01\x02", "not text"),
        (b"", "empty"),
    ],
)
def test_unusable_files(tmp_path, content, message):
    path = tmp_path / "matrix.csv"
    path.write_bytes(content)
    with pytest.raises(em.InvalidInput, match=message):
        em.Chain.from_file(path)
