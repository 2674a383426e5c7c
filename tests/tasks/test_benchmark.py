import pytest

import vitalnotes
from tests.hospitals import at, event, labels, mimic3, own, stay, values


def charted(stays, first=0.5):
    return [event(211, first, 80, hadm_id=n, icustay_id=n) for n in range(1, stays + 1)]


@pytest.mark.parametrize("protocol", ["safe", "paper"])
def test_decompensation_is_death_in_strictly_under_a_day(protocol):
    data = mimic3([{"deathtime": at(30), "outtime": at(31)}], CHARTEVENTS=charted(1))
    expected = {("1", hour): int(hour >= 7) for hour in range(5, 31)}
    assert labels(data, "decompensation", protocol=protocol) == expected


def test_a_ward_death_counts_and_a_death_after_discharge_does_not():
    later = {"dod": "2120-03-01 00:00:00", "outtime": at(6)}
    data = mimic3([{"deathtime": at(29.5), "outtime": at(6)}, later])
    assert labels(data, "decompensation") == {("1", 5): 0, ("1", 6): 1, ("2", 5): 0, ("2", 6): 0}


def test_a_death_with_only_a_date_is_mortality_and_labels_no_hour():
    data = mimic3([{"dod": "2120-01-05 00:00:00"}, {}], CHARTEVENTS=charted(2))
    assert labels(data, "mortality") == {("1", 48): 1, ("2", 48): 0}
    assert {stay_id for stay_id, _ in labels(data, "decompensation")} == {"2"}
    assert set(labels(data, "decompensation", protocol="paper").values()) == {0}


def test_exclusions_that_look_ahead_apply_only_under_paper():
    second = {"subject_id": 3, "hadm_id": 3, "intime": at(60), "outtime": at(120)}
    stays = [{}, {"last_wardid": 2}, {}, second, {}, {"deathtime": at(40)}, {"outtime": at(47)}]
    notes = [{"hadm_id": n, "charttime": at(1), "text": "seen"} for n in (1, 2, 3, 6, 7)]
    data = mimic3(stays, CHARTEVENTS=charted(7), NOTEEVENTS=notes)
    assert [key[0] for key in labels(data, "mortality")] == ["1", "2", "3", "4", "5"]
    assert [key[0] for key in labels(data, "mortality", protocol="paper")] == ["1", "6"]


def test_paper_scores_only_hours_after_the_first_event():
    data = mimic3([{"outtime": at(9)}], CHARTEVENTS=charted(1, first=7))
    assert list(labels(data, "decompensation", protocol="paper")) == [("1", 8), ("1", 9)]


def test_phenotypes_match_whole_codes_and_only_paper_drops_obsolete_ones():
    data = mimic3(
        [{"outtime": at(30.2)}],
        CHARTEVENTS=charted(1),
        DIAGNOSES_ICD=[{"icd9_code": code} for code in ("0389", "2765", "42800")],
        D_ICD_DIAGNOSES=[{"icd9_code": "0389"}],
    )
    for protocol, expected in {"safe": {"2", "55"}, "paper": {"2"}}.items():
        rows = vitalnotes.cohort(data, task="phenotyping", protocol=protocol).to_pylist()
        assert {row["target"] for row in rows if row["label"]} == expected
        assert [row["hour"] for row in rows] == [31] * 25


def test_an_open_stay_is_no_survivor():
    data = own([stay(death_time=""), stay("open", hours=None, death_time="")])
    assert labels(data, "mortality") == {("1", 48): 0}


def test_as_of_hides_a_later_outcome():
    data = own([stay(hours=50, death_time=""), stay("2", hours=100, death_time=at(100))])
    assert labels(data, "mortality", as_of=at(60)) == {("1", 48): 0}


@pytest.mark.parametrize(
    ("task", "lacks"),
    [
        ("mortality", "death_time"),
        ("decompensation", "times of death"),
        ("phenotyping", "diagnosis codes"),
        ("sepsis", "diagnosis codes"),
        ("sepsis-onset", "sepsis_time"),
        ("custom", "labels table"),
    ],
)
def test_a_task_that_the_data_cannot_support_says_why(task, lacks):
    with pytest.raises(vitalnotes.InputError, match=lacks):
        labels(own(), task)


def test_a_hospital_discharge_recorded_too_early_does_not_end_a_live_stay():
    data = mimic3([{"dischtime": at(6), "outtime": at(9)}], CHARTEVENTS=charted(1))
    assert max(hour for _, hour in labels(data, "decompensation")) == 9
    live = mimic3([{"dischtime": at(6), "outtime": ""}], CHARTEVENTS=[event(211, 8, 80)])
    assert values(live, task="decompensation") == {8: 80}


def test_deaths_without_discharge_times_make_no_cohort_of_the_dead():
    stays = [stay(death_time=at(60)), stay("2", death_time="")]
    data = own([{key: row[key] for key in row if key != "discharge_time"} for row in stays])
    with pytest.raises(vitalnotes.InputError, match="needs discharge times"):
        labels(data, "mortality")


@pytest.mark.parametrize("task", ["mortality", "decompensation"])
def test_a_death_outside_the_admission_is_survival_only_to_the_benchmark(task, capsys):
    data = mimic3([{"dischtime": at(45), "deathtime": at(60)}, {}], CHARTEVENTS=charted(2))
    assert {stay_id for stay_id, _ in labels(data, task)} == {"2"}
    assert "With records of death that agree" in capsys.readouterr().err
    assert labels(data, task, protocol="paper")["1", 48] == 0


def test_a_death_time_with_only_a_date_labels_no_hour_that_depends_on_it():
    deaths = {"near": "2120-01-03", "far": "2120-01-05", "timed": at(50)}
    data = own([stay(name, death_time=time) for name, time in deaths.items()])
    assert set(labels(data, "mortality").values()) == {1}
    found = labels(data, "decompensation")
    assert {key: found[key] for key in found if key[1] == 48} == {("far", 48): 0, ("timed", 48): 1}
