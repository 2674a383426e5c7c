import gzip
import os

import pytest

import vitalnotes
from tests.hospitals import at, event, labels, mimic3, values, write_tables
from vitalnotes.sources import load_records
from vitalnotes.storage.cache import Cache


@pytest.mark.parametrize(
    ("item", "raw", "variable", "expected"),
    [
        (678, 98.6, "temperature", 37),
        (223762, 98.6, "temperature", 37),
        (223761, 37, "temperature", 37),
        (223761, 3.7, "temperature", None),
        (223835, 40, "fio2", 0.4),
        (190, 0.4, "fio2", 0.4),
        (223835, 4, "fio2", None),
        (920, 70, "height", 177.8),
        (646, 120, "spo2", 100),
        (211, 0, "heart_rate", None),
        (220045, 900, "heart_rate", None),
        (220739, "None", "gcs_eye", 1),
        (723, "1.0 ET/Trach", "gcs_verbal", 1),
        (454, "6 Obeys Commands", "gcs_motor", 6),
        (223951, "Normal <3 Seconds", "capillary_refill", 0),
        (226253, 90, "spo2", None),
        (619, 14, "resp_rate", None),
        (51491, 7.0, "ph", None),
    ],
)
def test_items_units_and_ranges(item, raw, variable, expected):
    data = mimic3(CHARTEVENTS=[event(item, 2, raw), event(455, 1, 120)])
    found = values(data, variable, task="mortality", protocol="paper")
    assert found == ({} if expected is None else {2: pytest.approx(expected)})


def test_look_alike_items_are_read_only_to_match_the_benchmark():
    data = mimic3(CHARTEVENTS=[event(224689, 2, 4)])
    assert values(data, "resp_rate", task="mortality") == {}
    assert values(data, "resp_rate", task="mortality", protocol="paper") == {2: 4}
    assert values(data, "resp_rate", task="mortality", variables="benchmark") == {2: 4}


def test_an_age_of_three_hundred_is_the_oldest_age():
    assert values(mimic3([{"dob": "1820-01-01 00:00:00"}]), "age") == {1: 91.4}


def test_every_row_is_kept_or_counted():
    rows = [event(211, 1, 80), event(211, 1, 80, error=1), event(211, 99, 80), event(1, 1, 1)]
    rows += [event(211, 1, 999), event(211, None, 80), event(211, 1, 80, icustay_id=7)]
    rows += [event(211, 1, "see note"), event(211, 2, 80, icustay_id="")]
    second = {"subject_id": 1, "hadm_id": 1, "intime": at(60), "outtime": at(100)}
    labs = [event(50813, hour, 2) for hour in (-3, 55, 150)] + [event(50813, 1, 2, hadm_id="")]
    summary = vitalnotes.ingest(mimic3([{}, second], CHARTEVENTS=rows, LABEVENTS=labs), out="store")
    chart, lab = summary.tables["CHARTEVENTS"], summary.tables["LABEVENTS"]
    assert (chart.rows_read, chart.kept, list(chart.dropped.values())) == (9, 2, [1] * 7)
    assert (lab.kept, lab.dropped) == (2, {"after the ICU stay": 1, "belongs to no ICU stay": 1})
    assert (summary.variables["lactate"].stays, summary.variables["lactate"].values) == (2, 3)


def test_notes_survive_line_breaks_twins_and_a_second_admission(tmp_path):
    text = 'He said "better",\nthen slept.'
    twin = {"charttime": at(2), "category": "Physician ", "text": text}
    notes = [twin, twin, twin | {"iserror": 1}, twin | {"hadm_id": 2, "charttime": at(1001)}]
    again = {"subject_id": 1, "intime": at(1000), "outtime": at(1050)}
    found = load_records(mimic3([{}, again], NOTEEVENTS=notes), Cache(tmp_path / "c")).notes
    rows = found.to_table(["stay", "category", "text"]).to_pylist()
    assert rows == [{"stay": n, "category": "Physician", "text": text} for n in (0, 0, 1)]


def test_files_may_be_gzipped_and_in_either_case():
    data = mimic3(CHARTEVENTS=[event(211, 2, 77)])
    for path in list(data.iterdir()):
        header, rest = path.read_bytes().split(b"\n", 1)
        packed = gzip.compress(header.upper() + b"\n" + rest)
        path.with_name(f"{path.name.lower()}.gz").write_bytes(packed)
        path.unlink()
    assert values(data) == {2: 77}


def test_an_edit_that_keeps_size_and_time_gets_no_stale_result():
    data = mimic3(CHARTEVENTS=[event(211, 2, 77)])
    assert values(data) == {2: 77}
    path = data / "CHARTEVENTS.csv"
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"77", b"88"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert values(data) == {2: 88}


def test_mimic4_finds_an_ed_lab_by_its_time_and_trusts_its_store_time():
    ids = {"subject_id": 1, "hadm_id": 1}
    visit = {"admittime": at(-1), "edregtime": at(-5), "dischtime": at(99), "deathtime": ""}
    unit = {"first_careunit": "a", "last_careunit": "a", "intime": at(0), "outtime": at(48)}
    person = {"gender": "M", "anchor_age": 60, "anchor_year": 2115, "dod": ""}
    unnamed = {"subject_id": 1, "hadm_id": ""}
    write_tables(
        "iv/hosp",
        patients=[ids | person],
        admissions=[ids | visit | {"admission_location": "EMERGENCY ROOM"}],
        labevents=[event(50813, -3, 4, 1.5, **unnamed), event(50813, -9, 9, 2.5, **unnamed)],
        diagnoses_icd=[ids | {"icd_code": "78552", "icd_version": 9}],
        procedures_icd="hadm_id icd_code icd_version",
    )
    chart = [event(220045, 1, 80, **ids, stay_id=1)]
    write_tables("iv/icu", icustays=[ids | unit | {"stay_id": 1}], chartevents=chart)
    assert (values("iv", "lactate"), values("iv", "age")) == ({2: 4}, {1: 65})
    assert labels("iv", "sepsis") == {("1", 24): 1}


def test_ids_that_pandas_saved_as_floats_still_match():
    floats = {"hadm_id": "1.0", "icustay_id": "1.0"}
    data = mimic3(
        CHARTEVENTS=[event("211.0", 2, 77, **floats)],
        LABEVENTS=[event(50813, 2, 4, **floats)],
        DIAGNOSES_ICD=[floats | {"icd9_code": "99592"}],
    )
    assert (values(data), values(data, "lactate")) == ({2: 77}, {3: 4})
    assert labels(data, "sepsis") == {("1", 24): 1}


@pytest.mark.parametrize("code", ["389", "42"])
def test_diagnoses_that_lost_their_zeros_are_refused(code):
    with pytest.raises(vitalnotes.InputError, match=r"DIAGNOSES_ICD.*leading zeros"):
        values(mimic3(DIAGNOSES_ICD=[{"icd9_code": code}]))


def test_a_code_of_another_system_makes_no_negative():
    codes = [{"icd9_code": "A419"}, {"hadm_id": 2, "icd9_code": "4019"}]
    assert labels(mimic3([{}, {}], DIAGNOSES_ICD=codes), "sepsis") == {("2", 24): 0}


@pytest.mark.parametrize("table", ["ADMISSIONS", "PATIENTS", "ICUSTAYS"])
def test_a_repeated_row_is_blamed_on_its_own_table(table):
    path = mimic3() / f"{table}.csv"
    path.write_text(path.read_text() + path.read_text().splitlines()[1])
    with pytest.raises(vitalnotes.InputError, match=f"{table}.*listed twice"):
        values("mimic")
