"""Dates that a library padded to 00:00. The first midnight is `at(12)`."""

from datetime import datetime

import pandas as pd
import pyarrow as pa
import pytest

import vitalnotes
from tests.hospitals import at, note, own, reading, stay, values
from vitalnotes.api.preparing import prepare
from vitalnotes.charting.reading import read_charts
from vitalnotes.settings import Settings
from vitalnotes.sources import saved_tables

DATE = "2120-01-02"
WARD = [stay(str(n), admit_time=at(-n / 60)) for n in range(1, 13)]


def note_hours(data):
    prepared = prepare(data, Settings(task="sepsis-onset"), "cache", labelled=False)
    notes = read_charts(*prepared).notes
    return dict(zip(notes.text, notes.hour, strict=True))


def of_each_stay(hour, variable="glucose", **more):
    return [reading(hour, 100, variable, stay_id=one["stay_id"], **more) for one in WARD]


@pytest.mark.parametrize("form", ["dates", "padded", "parquet", "frame"])
def test_a_dated_note_counts_from_the_end_of_its_day_in_every_format(form):
    rows = [note(DATE, "dated"), note(12 + 1 / 3600, "just after"), note(3, "late")]
    rows[2]["entered_time"] = DATE
    data = own(WARD[:1], notes=rows)
    padded = pd.read_csv(data / "notes.csv")
    for column in ("time", "entered_time"):
        padded[column] = pd.to_datetime(padded[column], format="ISO8601")
    if form == "padded":
        padded.to_csv(data / "notes.csv", date_format="%Y-%m-%d %H:%M:%S")
    if form == "parquet":
        (data / "notes.csv").unlink()
        padded.to_parquet(data / "notes.parquet")
    if form == "frame":
        data = {"stays": pd.DataFrame(WARD[:1]), "notes": padded}
    assert note_hours(data) == {"just after": 13, "dated": 37, "late": 37}


def test_a_note_is_at_midnight_in_its_own_zone():
    stays = [stay(admit_time=f"{at(0.5)}+02:00", discharge_time=f"{at(48)}+02:00")]
    notes = [note(f"{at(12)}+02:00", "dated"), note(f"{at(14)}+02:00", "at 00:00 in UTC")]
    data = {"stays": pa.Table.from_pylist(stays), "notes": pa.Table.from_pylist(notes)}
    assert note_hours(data) == {"dated": 36, "at 00:00 in UTC": 14}


@pytest.mark.parametrize("admitted", [0, -12], ids=["noon", "midnight"])
def test_on_a_round_clock_a_note_at_midnight_counts_at_once(admitted):
    notes = [note(12, "typed"), note(3, "entered", entered=12), note(DATE, "dated")]
    hours = note_hours(own([stay(admit_time=at(admitted))], notes=notes))
    assert hours == {"typed": 12 - admitted, "entered": 12 - admitted, "dated": 36 - admitted}


def test_a_note_of_midnight_counts_from_its_entry():
    data = own(WARD[:1], notes=[note(12, "entered", entered=13.5)])
    assert note_hours(data) == {"entered": 14}
    assert vitalnotes.ingest(data, out="store").doubts == ()


def test_notes_at_midnight_bring_a_caution_however_they_are_read():
    stays = [*WARD[:3], *(stay(str(n)) for n in range(4, 15))]
    notes = [note(12, "Sinus.", "ECG", stay_id=one["stay_id"]) for one in stays]
    notes += [note(13, "Calm.", stay_id=one["stay_id"]) for one in stays]
    as_times, as_dates = vitalnotes.ingest(own(stays, notes=notes), out="store").doubts
    assert "notes.csv, column time, 11 times are at 00:00" in as_times
    assert "there are 3, are read as dates" in as_dates


def test_a_value_charted_at_midnight_counts_at_once():
    rows = [reading(hour, hour, entered=hour) for hour in (8, 12)]
    rows = [row | {"time": datetime.fromisoformat(row["time"])} for row in rows]
    data = {"stays": pa.Table.from_pylist([stay()]), "measurements": pa.Table.from_pylist(rows)}
    assert values(data) == {8: 8, 12: 12}


@pytest.mark.parametrize(
    ("stays", "rows", "where"),
    [
        (WARD, of_each_stay(12) + of_each_stay(13, "sbp"), "time, 12 times (glucose) are"),
        (WARD, of_each_stay(12, "Smith"), "column time, 12 times are"),
        (WARD, of_each_stay(20, entered=12), "column entered_time"),
        ([one | {"death_time": at(36)} for one in WARD], None, "column death_time"),
    ],
)
def test_midnights_that_stand_out_bring_a_caution(stays, rows, where):
    [doubt] = vitalnotes.ingest(own(stays, rows), out="store").doubts
    assert where in doubt


def test_a_daily_weight_at_midnight_is_read_alike_in_a_ward_and_alone():
    rows = of_each_stay(12, "weight")
    ward, alone = own(WARD, rows), own(WARD[:1], rows[:1], "alone")
    assert values(ward, "weight") == values(alone, "weight") == {13: 100}


@pytest.mark.parametrize(
    "rows",
    [
        of_each_stay(12) + of_each_stay(24),
        of_each_stay(12, entered=14.5),
        of_each_stay(12 + 1 / 3600),
        of_each_stay(12)[:9],
        [row | {"time": DATE} for row in of_each_stay(12)],
    ],
    ids=["twice a day", "entered", "a second later", "few", "dates"],
)
def test_other_midnights_pass_however_the_rows_are_batched(rows, monkeypatch):
    monkeypatch.setattr(saved_tables, "_BATCH_ROWS", 12)
    assert vitalnotes.ingest(own(WARD, rows), out="store").doubts == ()
