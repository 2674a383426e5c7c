import csv
import gzip
import io
from datetime import date
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vitalnotes.errors import InputError
from vitalnotes.sources import saved_tables
from vitalnotes.sources.saved_tables import SavedTable

COLUMNS = "patient_id", "split"


def read(content, name="split.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return rows_and_lines(Path(name))


def rows_and_lines(path):
    rows = SavedTable(path, COLUMNS).whole([*COLUMNS, "absent"])
    lines = (int(rows.table.row_name(place).split()[1]) for place in rows.places)
    return [(*row.values(), line) for row, line in zip(rows.cells.to_pylist(), lines, strict=True)]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("patient_id,split\n007,train\n8,test", (2, 3)),
        ('\ufeff"patient_id";"split"\r\n007;train\r\n8;test\r\n', (2, 3)),
        ("Split \t Patient ID\rtrain\t007\rtest\t8\r", (2, 3)),
        ("patient_id,split\r\n007,train\n8,test\r\n", (2, 3)),
        (
            'sep=;\nOur 5" list, by ward; v2; a; b\n\npatient_id;split\r\n007;train\r\n8;test',
            (5, 6),
        ),
        ("patient_id,split\n\n  \n,\n007,train\n\n8,test\n,\n\n\x1a", (5, 7)),
        ('patient_id, split\n 007\u00a0, "train"\n8 ,test,\n', (2, 3)),
        ("patient_id,split,,\n007,train\n8,test,,\n", (2, 3)),
        ('patient_id,"long\nremark",split\r\n007,"a,\n\nb",train\r\n8,5" tall,test\r\n', (3, 6)),
    ],
)
def test_ways_of_saving_give_the_same_rows_and_their_true_lines(text, lines):
    assert read(text) == [("007", "train", lines[0]), ("8", "test", lines[1])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('patient_id,split\n1,"a\nb"\n\nSECRET\n', "line 5: the row has more or fewer cells"),
        ("patient_id,split\n1,a\nSECRET,a,b\n", "line 3: the row has more or fewer cells"),
        ('Title\npatient_id,split\n1,"a\nb"\n\nSECRET,a,,b\n', "line 6: the row has more or"),
        ('patient_id,split\n1,a\n"SECRET,a\n3,b\n', "line 3: a quote is not closed"),
        ('patient_id,split\n1,"SECRET\n2,"a"\n3,b\n', "line 2: a quote is not closed"),
        ('patient_id\tsplit\n1\ta\n2\t"SECRET\n3\tb', "line 3: a quote is not closed"),
        ("patient_id,split\n1,a\nSECRETé,a\n".encode("cp1252"), "line 3: it is not UTF-8"),
        ("patient_id,split\nSECRET,a\n".encode("utf-16"), "it is not UTF-8"),
        ("SECRET,train\n", "it has no column patient_id, split"),
        ("patient_id,split,Split\nSECRET,a,b\n", "it has two columns split"),
        ("\n", "it is empty"),
    ],
)
def test_a_fault_is_named_without_its_data(content, message):
    with pytest.raises(InputError, match=f"split.csv.*{message}") as error:
        read(content)
    assert "SECRET" not in str(error.value)
    assert error.value.__context__ is None or error.value.__suppress_context__


def test_a_cut_archive_or_parquet_file_is_refused():
    packed = gzip.compress(b"patient_id,split\n" + b"007,train\n" * 200)
    assert len(read(packed, "whole.csv.gz")) == 200
    for name in ("cut.csv.gz", "cut.parquet"):
        with pytest.raises(InputError, match="cut short"):
            read(packed[:-6], name)


def test_a_late_first_quote_is_read_and_a_fault_in_a_late_batch_has_its_line(monkeypatch):
    monkeypatch.setattr(saved_tables, "_BATCH_ROWS", 5000)
    text = "patient_id,split\n" + "1,a\n" * 30_000 + '2,"b,\n""c"""\n'
    Path("split.csv").write_text(text)
    rows = SavedTable(Path("split.csv"), COLUMNS).whole(COLUMNS)
    assert rows.cells.to_pylist()[-1] == {"patient_id": "2", "split": 'b,\n"c"'}
    assert rows.table.row_name(rows.places[-1]) == "line 30002"
    with pytest.raises(InputError, match="line 30004"):
        read(text + "3\n")


def test_an_open_quote_far_from_the_end_has_its_line():
    with pytest.raises(InputError, match="line 3: a quote is not closed"):
        read('patient_id,split\n1,a\n"2,a\n' + f"3,{'b' * 1000}\n" * 10_000)


def test_a_path_is_never_a_pattern():
    for name, patient in (("é's [a]=1", "1"), ("é's a=1", "2")):
        Path(name).mkdir()
        Path(name, "split.csv").write_text(f"patient_id,split\n{patient},a\n")
        SavedTable(Path(name, "split.csv"), COLUMNS, scratch=Path(name))
    table = SavedTable(Path("é's [a]=1/split.csv"), COLUMNS, scratch=Path("é's [a]=1"))
    assert table.whole(COLUMNS).text("patient_id").to_pylist() == ["1"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (pa.array([12345678901, None]), "12345678901"),
        (pa.array([12345678901.0, None]), "12345678901"),
        (pa.array([Decimal("12.000"), None]), "12"),
        (pa.array([" 007", ""]).dictionary_encode(), "007"),
        (pa.array([True, None]), "true"),
        (pa.array([date(2024, 1, 31), None]), "2024-01-31"),
        (pa.array([1, None], pa.timestamp("ns", "Europe/Berlin")), "1970-01-01 01:00:01+0100"),
    ],
)
def test_typed_parquet_columns_become_text(cells, expected):
    pq.write_table(
        pa.table({"Patient_ID": cells, "split": ["a", None], "x": [[1], []]}), "p.parquet"
    )
    assert rows_and_lines(Path("p.parquet")) == [(expected, "a", 1)]


@given(
    st.lists(st.text('a,;\t"\n |é', max_size=8).map(lambda text: f"<{text}>"), max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_whatever_a_csv_writer_wrote_is_read_back(cells, delimiter, end):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end)
    writer.writerows([COLUMNS, *zip(cells, cells, strict=True)])
    assert [row[:2] for row in read(text.getvalue())] == [(cell, cell) for cell in cells]
