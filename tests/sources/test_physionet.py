from pathlib import Path

import pytest

from vitalnotes.errors import InputError
from vitalnotes.sources import load_records, patient_files
from vitalnotes.storage.cache import Cache

HEADER = (
    "HR|O2Sat|Temp|SBP|MAP|DBP|Resp|EtCO2|BaseExcess|HCO3|FiO2|pH|PaCO2|SaO2|AST|BUN|Alkalinephos|"
    "Calcium|Chloride|Creatinine|Bilirubin_direct|Glucose|Lactate|Magnesium|Phosphate|Potassium|"
    "Bilirubin_total|TroponinI|Hct|Hgb|PTT|WBC|Fibrinogen|Platelets|Age|Gender|Unit1|Unit2|"
    "HospAdmTime|ICULOS"
)
OUTCOMES = "RecordID,SAPS-I,SOFA,Length_of_stay,Survival,In-hospital_death\n"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode())


def write_hours(path, *rows, end="\n"):
    names = HEADER.split("|") + ["SepsisLabel"] * any("SepsisLabel" in row for row in rows)
    lines = ["|".join(str(row.get(name, "NaN")) for name in names) for row in rows]
    write(path, end.join(["|".join(names), *lines, ""]))


def write_record(path, *lines):
    write(path, "\n".join(["Time,Parameter,Value", f"00:00,RecordID,{Path(path).stem}", *lines]))


def load(folder):
    return load_records(Path(folder), Cache(Path("cache")))


def column(records, name):
    return records.stays[name].to_pylist()


def readings(records):
    rows = records.measurements.to_table().to_pylist()
    return sorted((r["stay"], r["observed"], r["variable"], r["level"] or r["value"]) for r in rows)


def test_2019_hours_are_iculos_and_onset_is_six_hours_after_the_first_label():
    same = {"Age": 61.5, "Gender": 0, "Unit1": 1, "HospAdmTime": -2.5}
    write_hours(
        "training_setA/p000001.psv",
        {**same, "ICULOS": 3, "HR": 80, "SepsisLabel": 0},
        {**same, "ICULOS": 4, "O2Sat": 97, "SaO2": 95, "SepsisLabel": 1},
        {**same, "ICULOS": 5, "SepsisLabel": 1},
    )
    records = load("training_setA")
    [stay] = records.stays.to_pylist()
    assert (stay["stay_id"], stay["patient_id"]) == ("p000001", "p000001")
    assert (stay["site"], stay["age"], stay["sex"]) == ("training_setA", 61.5, "F")
    assert (stay["first_hour"], stay["discharge"], stay["sepsis_onset"]) == (3, 18_000, 36_000)
    assert readings(records) == [
        (0, 10_800, "heart_rate", 80),
        (0, 10_800, "hosp_adm_time", -2.5),
        (0, 10_800, "unit1", 1),
        (0, 14_400, "sao2", 95),
        (0, 14_400, "spo2", 97),
    ]
    assert "adults" in records.holds
    assert "admit_time" not in records.holds


def test_2019_rows_keep_their_file_across_sets_batches_and_line_ends(monkeypatch):
    monkeypatch.setattr(patient_files, "_BATCH_FILES", 2)
    write_hours("all/training/a/p1.psv", {"ICULOS": 1, "HR": 71}, {"ICULOS": 2}, end="\r\n\r\n")
    write_hours("all/training/a/p2.psv", {"ICULOS": 1, "HR": 72})
    write_hours("all/training/b/p3.psv", {"ICULOS": 1, "HR": 73})
    write_hours("all/training/b/p4.psv")
    write("all/training/b/._p3.psv", "\0")
    records = load("all")
    assert column(records, "site") == ["a", "a", "b"]
    assert [(stay, value) for stay, *_, value in readings(records)] == [(0, 71), (1, 72), (2, 73)]
    assert "sepsis_onset" not in records.holds


def test_2019_files_without_labels_never_pass_for_negatives():
    write_hours("set/p1.psv", {"ICULOS": 1, "SepsisLabel": 0})
    write_hours("set/p2.psv", {"ICULOS": 1})
    with pytest.raises(InputError, match=r"p2\.psv: a row has no SepsisLabel.*p1\.psv"):
        load("set")


def test_the_same_id_in_two_sets_names_both_files():
    write_hours("all/a/p1.psv", {"ICULOS": 1})
    write_hours("all/b/p1.psv", {"ICULOS": 1})
    with pytest.raises(InputError, match=r"b.p1\.psv.*a.p1\.psv"):
        load("all")


@pytest.mark.parametrize("text", ["", f"{HEADER}\n80|9", f"{HEADER}\n{'NaN|' * 39}NaN"])
def test_a_damaged_file_is_named(text):
    write_hours("set/p1.psv", {"ICULOS": 1})
    write("set/p2.psv", text)
    write_hours("set/p3.psv", {"ICULOS": 1})
    with pytest.raises(InputError, match=r"p2\.psv"):
        load("set")


def test_2012_reads_both_pressures_and_takes_minus_one_as_missing():
    descriptors = "00:00,Age,54", "00:00,Gender,1", "00:00,Height,-1", "00:00,ICUType,4"
    series = "00:07,NISysABP,147", "30:30,SysABP,1.2e2", "48:00,Urine,-1", "48:00,,3"
    write_record("set-a/132539.txt", *descriptors, *series)
    write_record("set-a/132540.txt", "00:00,Age,-1", "00:00,Gender,-1")
    records = load("set-a")
    assert readings(records) == [
        (0, 0, "icu_type", "surgical"),
        (0, 420, "sbp", 147),
        (0, 109_800, "sbp", 120),
    ]
    assert (column(records, "age"), column(records, "sex")) == ([54, None], ["M", None])
    assert column(records, "discharge") == [172_800, 172_800]
    assert not records.holds & {"died", "death", "admit_time"}


@pytest.mark.parametrize("named", ["all", "all/set-a"])
@pytest.mark.parametrize("place", ["all", "all/set-a"])
def test_2012_outcomes_are_found_and_an_unlisted_stay_has_none(named, place):
    for stay in (100001, 100002, 100003):
        write_record(f"all/set-a/{stay}.txt", "01:00,HR,80")
    write(f"{place}/Outcomes-a.txt", f"{OUTCOMES}100001,6,1,5,3,1\n100002,6,1,5,200,0\n")
    assert column(load(named), "died") == [True, False, None]
    write(f"{place}/Outcomes-a.txt", f"{OUTCOMES}100001,6,1,5,3,0\n")
    assert column(load(named), "died") == [False, None, None]
