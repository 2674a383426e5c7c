from collections import Counter
from pathlib import Path

import pytest

from tests.hospitals import at, mimic3, own, stay
from vitalnotes import InputError
from vitalnotes.api.checking import checked_settings
from vitalnotes.api.preparing import prepare
from vitalnotes.tasks.splits import split_stays


def splits(data, task="custom", **options):
    chosen = checked_settings({"task": task, **options}, None)
    records, samples, chosen = prepare(data, chosen, "cache", labelled=True)
    ids = samples.stays["stay_id"].to_pylist()
    return dict(zip(ids, split_stays(samples, records, chosen), strict=True))


def hospital(stays):
    return own(stays, labels=[{"stay_id": s["stay_id"], "label": s.pop("y", 0)} for s in stays])


def test_the_split_is_by_patient_stratified_and_seeded():
    stays = [stay(f"{n}{v}", patient_id=n, y=int(n < 25)) for n in range(125) for v in "ab"]
    found = splits(hospital(stays))
    assert all(found[f"{n}a"] == found[f"{n}b"] for n in range(125))
    assert Counter(found[f"{n}a"] for n in range(25)) == {"train": 16, "validation": 4, "test": 5}
    assert Counter(found.values()) == {"train": 160, "validation": 40, "test": 50}
    assert found == splits("data") != splits("data", seed=1)


def test_a_date_tests_the_patients_first_admitted_from_then_on():
    later = {"admit_time": at(12), "hours": 60}
    found = splits(
        hospital([stay("old"), stay("back", patient_id="pold", **later), stay("new", **later)]),
        split="2120-01-02",
    )
    assert found == {"old": "train", "back": "train", "new": "test"}


def test_a_file_without_validation_gives_some_of_its_training_patients():
    lines = [f"p{n}; Train" for n in range(10)] + ["", "p10;TEST"]
    Path("split.csv").write_text("\n".join(["Patient_ID;Split", *lines]))
    found = splits(hospital([stay(str(n)) for n in range(12)]), split="split.csv")
    assert Counter(found.values()) == {"train": 8, "validation": 2, "test": 1, "": 1}
    assert (found["10"], found["11"]) == ("test", "")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("p1,train\np1,test", "line 3, .* is in two"),
        ("p1,dev", "line 2, column split"),
        ("1,test", "names no patient"),
    ],
)
def test_a_wrong_split_file_names_the_line(lines, cause):
    Path("split.csv").write_text(f"patient_id,split\n{lines}\n")
    with pytest.raises(InputError, match=cause):
        splits(hospital([stay()]), split="split.csv")


def test_a_files_ids_may_come_from_pandas_or_from_our_own_csv():
    Path("split.csv").write_text("patient_id,split\n100001.0,test\n'=2,validation\n")
    stays = [stay(patient_id=100001), stay("2", patient_id="=2")]
    assert splits(hospital(stays), split="split.csv") == {"1": "test", "2": "validation"}


def test_the_benchmark_split_is_mimic3s_alone():
    data = mimic3([{"subject_id": subject} for subject in (10000, 100, 1, 999_999)])
    found = splits(data, "mortality", split="benchmark")
    assert list(found.values()) == ["test", "validation", "train", "train"]
    with pytest.raises(InputError, match="MIMIC-III's"):
        splits(hospital([stay()]), split="benchmark")
