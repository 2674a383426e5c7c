import pytest

import vitalnotes
from tests.hospitals import at, labels, mimic3, own, stay
from vitalnotes.api.preparing import prepare
from vitalnotes.settings import make_settings

ANGUS = {
    "0389 5849": 1,
    "486 p9671": 1,
    "99592": 1,
    "78552": 1,
    "59900 78559": 1,
    "49121 4589": 1,
    "0389 99591": 0,
    "486 51881": 0,
    "486 9671": 0,
    "5070 5849": 0,
    "4870 5849": 0,
    "49120 4589": 0,
    "3899 5849": 0,
    "5849 p9671": 0,
}


def code(stay_id, text, system="icd9"):
    system = f"{system}-procedure" if text.startswith("p") else system
    return {"stay_id": stay_id, "code": text.removeprefix("p"), "system": system}


def test_angus_labels_worked_out_by_hand():
    codes = [code(case, text) for case in ANGUS for text in case.split()]
    found = labels(own([stay(case) for case in ANGUS], codes=codes), "sepsis")
    assert found == {(case, 24): label for case, label in ANGUS.items()}


def test_the_conditions_of_a_label_are_infection_and_organ_dysfunction(tmp_path):
    cases = {"4019": [0, 0], "486": [1, 0], "5849": [0, 1], "99592": [1, 1]}
    data = own([stay(case) for case in cases], codes=[code(case, case) for case in cases])
    _, samples, _ = prepare(data, make_settings({"task": "sepsis"}), tmp_path, labelled=True)
    found = zip(samples.stays["stay_id"].to_pylist(), samples.conditions.tolist(), strict=True)
    assert dict(found) == cases


def test_a_stay_that_cannot_be_labelled_is_left_out_and_counted(capsys):
    codes = [code("9", "4019"), code("10", "A41.9", "icd10"), code("10", "N17.9", "icd10")]
    codes += [code("vent", "J18.9", "icd10"), code("vent", "p5A1945Z", "icd10")]
    data = own([stay(name) for name in ("9", "10", "vent", "uncoded")], codes=codes)
    assert labels(data, "sepsis") == {("9", 24): 0}
    counts = [" ".join(line.split()) for line in capsys.readouterr().err.splitlines()]
    assert "4 4 Admitted through the ED: skipped, as the data has no from_ed" in counts
    assert "3 3 With a diagnosis code (samples dropped: 1)" in counts
    assert "1 1 Coded in ICD-9, not ICD-10 (see --approximate-icd10) (samples dropped: 2)" in counts
    opted_in = labels(data, "sepsis", approximate_icd10=True)
    assert opted_in == {("9", 24): 0, ("10", 24): 1, ("vent", 24): 1}


def test_the_cohort_is_adults_from_the_ed_in_their_first_stay_of_twelve_hours():
    data = mimic3(
        [
            {"outtime": at(12)},
            {"outtime": at(11.99)},
            {"admission_location": "TRANSFER FROM HOSP/EXTRAM"},
            {"dob": "2103-01-01 00:00:00"},
            {"subject_id": 1, "hadm_id": 1, "intime": at(60), "outtime": at(100)},
            {"deathtime": at(20), "outtime": at(21)},
            {"dob": "1820-01-01 00:00:00"},
        ]
    )
    assert set(labels(data, "sepsis")) == {("1", 24), ("7", 24)}
    assert set(labels(data, "sepsis", hours=12)) == {("1", 12), ("6", 12), ("7", 12)}
    assert ("6", 24) in labels(data, "sepsis", protocol="paper")
    assert ("2", 6) in labels(data, "sepsis", hours=6)


def test_an_empty_cohort_names_the_rule_that_emptied_it():
    with pytest.raises(vitalnotes.InputError, match="no stay is left after 'Adults'"):
        labels(own([stay(age=10)], codes=[code("1", "4019")]), "sepsis")
