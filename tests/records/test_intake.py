"""The intake alone, on a clock whose zero is arbitrary."""

import pyarrow as pa
import pyarrow.parquet as pq

import vitalnotes
from tests.hospitals import own, reading
from vitalnotes.records import store
from vitalnotes.records.memory import hold_records

STAYS = [
    {"stay_id": "b", "patient_id": "1", "admission_id": "x", "admit": 1000, "discharge": 2000},
    {"stay_id": "a", "patient_id": "1", "admission_id": "x", "admit": 3000, "discharge": 4000},
    {"stay_id": "c", "patient_id": "2", "admission_id": None, "admit": 0, "discharge": None},
]


def reader(*batches):
    def read(intake):
        intake.add_stays("stays", pa.Table.from_pylist(STAYS))
        for batch in batches:
            names = "stay_id", "admission_id", "observed"
            rows = [dict(zip(names, row, strict=True)) for row in batch]
            rows = [row | {"variable": "sodium", "value": 140} for row in rows]
            intake.tally.read("labs", len(rows))
            intake.add_measurements("labs", pa.Table.from_pylist(rows))

    return read


def test_a_fact_of_an_admission_goes_to_each_stay_and_is_counted_once():
    of_admission = [(None, "x", 1500), (None, "x", 2500), (None, "x", 4500), (None, "y", 1500)]
    records, summary = hold_records(
        "", "", reader([*of_admission, ("d", "x", 1), ("c", "x", 9000)])
    )
    kept = records.measurements.to_table().to_pylist()
    assert [(row["stay"], row["observed"]) for row in kept] == [
        (0, -1500),
        (0, -500),
        (1, 500),
        (2, 9000),
    ]
    labs = summary.tables["labs"]
    assert (labs.kept, labs.dropped) == (3, {"belongs to no ICU stay": 2, "after the ICU stay": 1})
    assert records.latest_time == 9000


def test_no_row_group_of_a_store_spans_two_shards(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "SHARD_STAYS", 2)
    batch = [(stay_id, None, 1500) for stay_id in "cacb"]
    store.write_store(tmp_path, "", reader(batch, batch))
    with pq.ParquetFile(tmp_path / "measurements.parquet") as file:
        groups = [file.read_row_group(n)["stay"].to_pylist() for n in range(file.num_row_groups)]
    assert groups == [[0, 1, 0, 1], [2, 2, 2, 2]]


def test_a_cell_of_odd_spaces_is_empty_and_shifts_no_other_variable():
    cells = [("drain", 5), ("drain", "\u2003"), ("\u2003", 3), ("heart_rate", 80), ("sbp", 120)]
    data = own(measurements=[reading(1, value, name) for name, value in cells])
    dropped = vitalnotes.ingest(data, out="store").tables["measurements.csv"].dropped
    assert dropped == {"no value": 1, "no variable name": 1}
    charted = vitalnotes.features("store", task="mortality").to_pylist()
    expected = [("drain", 5), ("heart_rate", 80), ("sbp", 120)]
    assert [(row["variable"], row["value"]) for row in charted] == expected
