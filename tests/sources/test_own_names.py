import pytest

import vitalnotes
from tests.hospitals import at, labels, note, own, reading, stay, values


def without(row, column):
    return {name: value for name, value in row.items() if name != column}


@pytest.mark.parametrize(
    ("table", "theirs", "ours"),
    [
        ("measurements", "entry_time", "entered_time"),
        ("measurements", "STORETIME", "entered_time"),
        ("measurements", "enterd_time", "entered_time"),
        ("measurements", "units", "unit"),
        ("measurements", "uom", "unit"),
        ("stays", "deathtime", "death_time"),
        ("stays", "outtime", "discharge_time"),
        ("stays", "gender", "sex"),
        ("notes", "note_type", "category"),
        ("labels", "hours", "hour"),
    ],
)
def test_a_column_that_looks_like_an_absent_one_is_refused(table, theirs, ours):
    rows = {"stays": stay(), "measurements": reading(1, 80), "notes": note(1, "calm")}
    row = rows.get(table, {"stay_id": "1", "label": 1})
    with pytest.raises(
        vitalnotes.InputError, match=f"{table}.csv.*Rename {theirs.lower()} to {ours}"
    ):
        values(own(**{table: [without(row, ours) | {theirs: ""}]}))


@pytest.mark.parametrize("name", ["note", "Clinical Notes", "notes (1)"])
def test_a_file_that_looks_like_an_absent_table_is_refused_even_after_caching(name):
    assert values(own()) == {1: 80}
    (own().joinpath(f"{name}.csv")).write_text("stay_id,time,text\n")
    with pytest.raises(vitalnotes.InputError, match=r"Rename it to notes\.csv"):
        values("data")


def test_other_columns_and_files_are_named_and_change_nothing(capsys):
    extra = {"entry_time": at(9), "entered_by": "x", "care_unit": "MICU"}
    stays = [stay(unit="MICU", age_group="old", discharge_type="home")]
    data = own(stays, [reading(1, 80) | extra], wards=[{"ward": "a"}])
    assert values(data) == {1: 80}
    assert "Not read: wards.csv" in capsys.readouterr().err
    unread = ["wards.csv", "entry_time, entered_by, care_unit in measurements.csv"]
    assert vitalnotes.ingest(data, out="store").unread == unread


def test_a_table_whose_ids_match_no_stay_is_doubted(capsys):
    data = own(notes=[note(1, "calm", stay_id="01")], labels=[{"stay_id": "01", "label": 1}])
    with pytest.raises(vitalnotes.InputError):
        labels(data, "custom")
    said = capsys.readouterr().err
    for table in ("notes", "labels"):
        assert f"No row of {table}.csv was kept. The commonest reason is 'belongs to no" in said


def test_a_store_is_not_ingested_again():
    vitalnotes.ingest(own(), out="store")
    with pytest.raises(vitalnotes.InputError, match="already a store"):
        vitalnotes.ingest("store", out="other")
