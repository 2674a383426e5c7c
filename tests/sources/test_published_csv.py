import csv
import gzip
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from vitalnotes import InputError
from vitalnotes.sources import published_csv
from vitalnotes.sources.published_csv import texts


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(published_csv, "_BLOCK_BYTES", 32)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('a",\né', max_size=10), max_size=30), st.sampled_from(["\n", "\r\n"]))
def test_no_cut_between_blocks_changes_a_row(cells, end):
    with Path("notes.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, lineterminator=end).writerows([("ID", "TEXT"), *enumerate(cells)])
    assert texts([Path("notes.csv")]) == cells


def test_an_archive_of_several_members_is_read_whole():
    Path("notes.csv.gz").write_bytes(gzip.compress(b"id,text\n1,a\n") + gzip.compress(b"2,b"))
    assert texts([Path("notes.csv.gz")]) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("n.csv", b'id,text\n1,"whole"\n2,"cut\nsho', "inside a quote"),
        ("n.csv", b'id,text\n1,"open\n' + b"2,b\n" * 40, "inside a quote"),
        ("n.csv", b"id,text\n1\n", "row 2 is cut short"),
        ("n.csv", b"id,text\n" + b"1,a\n" * 40 + b"2\n", "row 42 is cut short"),
        ("n.csv", b"id,text\n1,\xe9\n", "UTF-8"),
        ("n.csv", b"", "cut short"),
        ("n.csv.gz", gzip.compress(b"id,text\n" + b"1,a\n" * 40)[:-6], "truncated"),
        ("n.csv.gz", b"id,text\n", "damaged"),
        ("n.csv.gz", gzip.compress(b"")[:10] + b"\xff" * 40, "damaged"),
    ],
    ids=range(9),
)
def test_a_damaged_file_is_refused(name, content, cause):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        texts([Path(name)])


@pytest.mark.parametrize("row", [b"1," + b"a" * 200, b'1,"' + b"a\n" * 100 + b'"'])
def test_a_row_past_the_limit_is_refused(row, monkeypatch):
    monkeypatch.setattr(published_csv, "_ROW_BYTES", 64)
    Path("n.csv").write_bytes(b"id,text\n" + row + b"\n2,b\n")
    with pytest.raises(InputError, match="a row is over"):
        texts([Path("n.csv")])
