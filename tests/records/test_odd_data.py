"""Data that is odd but real, and the limits past which it is refused."""

import csv
from pathlib import Path

import pyarrow as pa
import pytest

import vitalnotes
from tests.hospitals import labels, mimic3, note, own, reading, stay, values
from vitalnotes.records.export import write_table
from vitalnotes.sources import load_records
from vitalnotes.storage.cache import Cache

YEAR = 365 * 24
ODD_NAME = 'l\'hôpital "St Ö" [1] 100%'


def test_a_stay_of_a_year_has_every_hour():
    data = own([stay(hours=YEAR, death_time="")], [reading(1, 80), reading(YEAR, 80)])
    assert len(labels(data, "decompensation")) == YEAR - 4
    assert values(data, task="decompensation") == {1: 80, YEAR: 80}


def test_stays_that_end_before_they_start_or_last_for_years_are_counted_out():
    data = own([stay(), stay("2", hours=-1), stay("3", hours=3 * YEAR)])
    dropped = vitalnotes.ingest(data, out="store").tables["stays.csv"].dropped
    assert dropped == {"discharge before admission": 1, "longer than two years": 1}


def test_a_note_of_a_megabyte_is_kept_whole_and_an_empty_one_is_counted():
    long = 'Said "ok".\n' * 100_000 + "End."
    data = own(notes=[note(1, long), note(2, ""), note(3, " \n")])
    assert vitalnotes.ingest(data, out="store").tables["notes.csv"].dropped == {"no text": 2}
    notes = load_records(Path("store"), Cache(Path("cache"))).notes
    assert notes.to_table()["text"].to_pylist() == [long]


def test_a_constant_variable_does_not_disturb_training():
    ids = range(60)
    rows = [reading(1, 60 + n % 2 * 60, stay_id=n) for n in ids]
    rows += [reading(1, 36.6, "temperature", stay_id=n) for n in ids]
    outcomes = [{"stay_id": n, "label": n % 2} for n in ids]
    data = own([stay(n) for n in ids], rows, labels=outcomes)
    run = vitalnotes.train(data, task="custom", model="boosted", out="run")
    assert run.metrics["test"]["auroc"]["value"] == 1


def test_a_note_past_the_limit_is_refused():
    row = note(1, "a" * 2_000_001)
    with pytest.raises(vitalnotes.InputError, match=r"line 2, .*over 2,000,000 characters"):
        values(own(notes=[row]))
    with pytest.raises(vitalnotes.InputError, match=r"NOTEEVENTS.*over 2,000,000 characters"):
        values(mimic3(NOTEEVENTS=[row | {"charttime": row["time"]}]))


def test_variables_past_the_limit_are_refused():
    with pytest.raises(vitalnotes.InputError, match="over 5,000 variables"):
        values(own(measurements=[reading(1, 1, f"v{n}") for n in range(5001)]))


@pytest.mark.parametrize("hospital", [own, mimic3])
def test_paths_may_have_spaces_quotes_and_accents(hospital):
    data = hospital(folder=f"{ODD_NAME}/raw")
    vitalnotes.ingest(data, out=f"{ODD_NAME}/store")
    for source in (data, f"{ODD_NAME}/store"):
        out = Path(ODD_NAME, f"{ODD_NAME}.csv")
        table = vitalnotes.features(source, task="sepsis", out=out, cache=f"{ODD_NAME}/cache")
        assert len(out.read_text().splitlines()) == len(table) + 1 > 1


def test_text_in_csv_is_no_formula_and_ids_come_back_as_they_were():
    names = ["=1+1", "+1", "-2+3", "@a", "-7", "a=b"]
    ids = pa.array(names)
    write_table(pa.table({"stay_id": ids.dictionary_encode(), "label": [1] * 6}), Path("out.csv"))
    written = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [row["stay_id"] for row in written] == ["'=1+1", "'+1", "'-2+3", "'@a", "-7", "a=b"]
    found = labels(own([stay(name) for name in names], labels=written), "custom")
    assert found == {(name, 24): 1 for name in names}
