"""The open demos against labels and values that the field's own code made."""

import csv

import pytest

import vitalnotes


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def right(open_data):
    def read(name):
        with (open_data.parent / "reference" / f"{name}.csv").open() as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture
def cohort(open_data, cache):
    return lambda demo, **options: vitalnotes.cohort(
        open_data / f"{demo}-demo", cache=cache, **options
    ).to_pylist()


def of_even_patients(rows, columns):
    even = (row for row in rows if row["patient_id"][-1] in "02468")
    return {tuple(str(row[column]) for column in columns) for row in even}


def test_the_eicu_sepsis_cohort(cohort, right):
    rows, columns = cohort("eicu", task="sepsis", hours=12), ("patient_id", "stay_id", "label")
    assert (len(rows), sum(row["label"] for row in rows)) == (1058, 175)
    assert of_even_patients(rows, columns) == of_even_patients(right("eicu_angus"), columns)
    assert len(cohort("eicu", task="sepsis")) == 1051


def test_the_size_of_the_mimic3_sepsis_cohort(cohort):
    assert [len(cohort("mimic3", task="sepsis", hours=hours)) for hours in (12, 24)] == [77, 72]


@pytest.mark.parametrize("demo", ["mimic3", "mimic4"])
def test_angus_labels_are_mimic_codes(cohort, right, demo):
    ours = of_even_patients(cohort(demo, task="sepsis", hours=12), ("stay_id", "label"))
    assert len(ours) > 10
    assert ours <= of_even_patients(right(f"{demo}_angus"), ("stay_id", "label"))


@pytest.mark.parametrize(
    ("task", "size", "positives"),
    [("mortality", 57, 17), ("decompensation", 10_863, 456), ("phenotyping", 113 * 25, None)],
)
def test_paper_gives_the_benchmarks_samples(cohort, right, task, size, positives):
    rows, theirs = cohort("mimic3", task=task, protocol="paper"), right(f"mimic3_{task}")
    assert of_even_patients(rows, theirs[0]) == of_even_patients(theirs, theirs[0])
    assert len(rows) == size
    assert positives in (None, sum(row["label"] for row in rows))


def test_paper_gives_the_benchmarks_hourly_values(open_data, cache, right):
    options = {"task": "decompensation", "protocol": "paper", "cache": cache}
    rows = vitalnotes.features(open_data / "mimic3-demo", **options).to_pylist()
    ours = {(row["stay_id"], str(row["hour"]), row["variable"]): row["value"] for row in rows}
    theirs = right("mimic3_hourly")
    differing = [
        row["variable"]
        for row in theirs
        if abs(ours.get((row["stay_id"], row["hour"], row["variable"]), -1) - float(row["value"]))
        > 0.01
    ]
    assert set(differing) <= {"resp_rate"}
    assert len(differing) < 0.002 * len(theirs)
