import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zwitscher.errors import ZwitscherError
from zwitscher.tables import parse_table, read_table, read_text

CLEAN = "file,credit\na.wav,Jürgen Weiß\nb.wav,Zoë O\u2019Neill\n"
ROWS = [
    {"file": "a.wav", "credit": "Jürgen Weiß"},
    {"file": "b.wav", "credit": "Zoë O\u2019Neill"},
]


def read(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(tmp_path / "t.csv", ["file"], {"file": ["file_name"]}).rows


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(each) for each in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", each) for each in (";", "\t", "|", " , ")),
        *(CLEAN.replace("\n", each) for each in ("\r\n", "\r", "\n\n", ",,\n,,\n")),
        CLEAN.replace("file,credit", "FileName,CREDIT"),
        f"Our recordings, 2024\n\n{CLEAN}# the end\n",
        CLEAN.replace("b.wav", "file,credit\nb.wav"),
    ],
)
def test_a_table_as_people_save_it(tmp_path, content):
    assert read(tmp_path, content) == ROWS


def test_a_row_knows_its_line(tmp_path):
    rows = read(tmp_path, 'Title\nfile,note\n\na,"two\nlines"\nb,\n')
    assert [row.line for row in rows] == [4, 6]


def test_quotes_as_they_were_typed(tmp_path):
    rows = read(tmp_path, 'note\tfile\n"teacher" song\ta\n2" away\tb')
    assert [row["file"] for row in rows] == ["a", "b"]


def test_utf_8_is_never_taken_for_a_windows_encoding(tmp_path):
    text = "\t".join(["1.25", "2.5", "Моби Лагада", "Mönchsgrasmücke"])
    (tmp_path / "t.txt").write_text(text, "utf-8")
    assert read_text(tmp_path / "t.txt") == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,credit\na,b", "has no column file"),
        ("file,credit\na,Smith, John", "line 2: there are 3 cells for 2 columns"),
        ('file,credit\na,"Smith\nb,Jones', "line 2: check its quotation marks"),
        (b"PK\x03\x04\x14\0\0\0\x08\x81\x8d", "is not text"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(ZwitscherError, match=cause):
        read(tmp_path, content)


def test_the_size_is_limited(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN)
    with pytest.raises(ZwitscherError, match="larger than"):
        read_text(tmp_path / "t.csv", most_bytes=10)


CELLS = st.text('ab,;|"\n ü', max_size=8).map(lambda text: f"x{text}x")


@settings(derandomize=True, max_examples=100)
@given(st.lists(st.tuples(CELLS, CELLS), max_size=4), st.sampled_from(",;|"))
def test_what_was_written_as_csv_comes_back(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("file", "note"), *rows])
    table = parse_table("t.csv", text.getvalue(), ["file"], {})
    assert [(row["file"], row["note"]) for row in table.rows] == rows
