import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import vitalnotes
from tests.hospitals import at, event, mimic3, note, own, reading, stay, values
from vitalnotes.api.checking import checked_settings
from vitalnotes.api.preparing import prepare
from vitalnotes.charting.reading import read_charts
from vitalnotes.charts import Series
from vitalnotes.grids import grids

SECOND = 1 / 3600
PULSE = (Series("heart_rate"),)


def charts_of(data, task="decompensation", **options):
    chosen = checked_settings({"task": task, **options}, None)
    return read_charts(*prepare(data, chosen, "cache", labelled=False))


def notes_of(data, task="decompensation", **options):
    notes = charts_of(data, task, **options).notes
    return list(zip(notes.hour.tolist(), notes.text, strict=True))


def carried(data, hours, columns=PULSE, **options):
    [grid] = grids(charts_of(data, **options), np.array([hours]), columns)
    return np.nan_to_num(grid.carried[0], nan=-1).T.tolist()


def test_a_bin_is_closed_at_its_end():
    times = {0: 60, 2: 70, 2 + SECOND: 80, 24: 90, 24 + SECOND: 100}
    data = own(measurements=[reading(*pair) for pair in times.items()])
    assert values(data) == {1: 60, 2: 70, 3: 80, 24: 90}


def test_sepsis_averages_and_other_tasks_keep_the_latest_and_of_ties_the_largest():
    rows = [reading(1.2, 120), reading(1.8, 70), reading(1.8, 80)]
    assert values(own(measurements=rows)) == {2: 90}
    assert values("data", task="mortality") == {2: 80}


def test_a_value_enters_the_bin_of_its_entry_and_under_paper_that_of_its_chart_time():
    data = own(measurements=[reading(1.5, 70, entered=3.2), reading(6, 90, entered=4)])
    assert values(data) == {4: 70, 6: 90}
    assert values(data, protocol="paper") == {2: 70, 6: 90}


def test_a_late_entry_does_not_displace_a_newer_observation():
    data = own(measurements=[reading(1.5, 70, entered=3.5), reading(2.5, 90)])
    assert values(data) == {3: 90, 4: 70}
    assert carried(data, 5) == [[-1, -1, 90, 90, 90]]


def test_each_version_of_a_result_counts_from_its_entry():
    versions = [(9.0, 1.2), (5.0, 1.7), (2.0, 3.5)]
    data = own(measurements=[reading(1, value, "lactate", entered) for value, entered in versions])
    assert values(data, "lactate") == {2: 5, 4: 2}
    assert carried(data, 5, [Series("lactate")]) == [[-1, 5, 5, 2, 2]]
    assert values(data, "lactate", protocol="paper") == {1: 2}


def test_a_corrected_category_replaces_the_wrong_one():
    data = own(measurements=[reading(1, "AF", "rhythm", 1.2), reading(1, "Sinus", "rhythm", 1.7)])
    assert (values(data, "rhythm=af"), values(data, "rhythm=sinus")) == ({}, {2: 1})


def test_a_category_that_is_corrected_in_a_later_hour_holds_until_then():
    data = own(measurements=[reading(1, "AF", "rhythm", 1), reading(1, "Sinus", "rhythm", 2.5)])
    columns = [Series("rhythm", level) for level in ("af", "sinus")]
    assert carried(data, 3, columns) == [[1, 1, 0], [0, 0, 1]]


def test_rows_that_share_only_a_date_are_no_revisions():
    dated = {"time": "2120-01-01"}
    rows = [reading(0, 2, "lactate", 3) | dated, reading(0, 4, "lactate", 9) | dated]
    assert values(own(measurements=rows), "lactate") == {12: 3}


def test_the_latest_value_before_admission_stands_in_for_an_empty_first_hour():
    earlier = [reading(-30, 50), reading(-2, 60)]
    assert values(own(measurements=earlier)) == {1: 60}
    assert values(own(measurements=[*earlier, reading(0.5, 100)])) == {1: 100}
    later = own(measurements=[*earlier, reading(3, 100)])
    assert values(later, task="mortality", protocol="paper") == {3: 100}


def test_a_category_holds_until_another_is_observed():
    rows = [reading(1, "Sinus", "rhythm"), reading(3, "AF", "rhythm"), reading(4, "VT", "rhythm")]
    data = own(measurements=rows)
    assert values(data, "rhythm=af") == {3: 1}
    columns = [Series("rhythm", level) for level in ("sinus", "af", "(other)")]
    assert carried(data, 4, columns) == [[1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]


def test_the_gcs_total_adds_its_parts_as_they_are_carried_forward():
    parts = [(1, 4, "gcs_eye"), (1, 6, "gcs_motor"), (2, 5, "gcs_verbal"), (5, 1, "gcs_eye")]
    assert values(own(measurements=[reading(*part) for part in parts]), "gcs_total") == {
        2: 15,
        5: 12,
    }


def test_age_and_sex_stand_at_hour_one():
    data = own([stay(age=70, sex="M")])
    assert (values(data, "age"), values(data, "sex")) == ({1: 70}, {1: 1})


def test_a_set_of_variables_limits_the_features():
    data = own([stay(age=70)], [reading(1, 80), reading(1, 2, "lactate"), reading(1, 3, "own")])
    for name, expected in {
        "benchmark": {"heart_rate"},
        "sepsis": {"age", "heart_rate", "lactate"},
    }.items():
        table = vitalnotes.features(data, task="sepsis", variables=name)
        assert set(table["variable"].to_pylist()) == expected


def test_notes_count_from_their_entry_or_the_end_of_their_day():
    notes = [note(1, "late", entered=6.5), note("2120-01-01", "dated"), note(3, "timed")]
    assert notes_of(own(notes=notes)) == [(3, "timed"), (7, "late"), (12, "dated")]


def test_safe_keeps_the_last_note_and_never_reads_a_discharge_summary():
    summary = note(2, "summary", "Nursing DISCHARGE note")
    data = own(notes=[note(1, "first"), summary, note(30, "last")])
    assert notes_of(data) == [(1, "first"), (30, "last")]
    assert notes_of(data, protocol="paper") == [(1, "first"), (2, "summary")]
    assert notes_of(data, "sepsis", protocol="paper", hours=36)[-1] == (30, "last")


def test_mimic3_labs_and_radiology_wait_for_delays_that_can_be_set():
    report = {"charttime": at(3), "category": "Radiology", "text": "clear"}
    data = mimic3(LABEVENTS=[event(50813, 3, 2.5)], NOTEEVENTS=[report])
    assert (values(data, "lactate"), notes_of(data)) == ({4: 2.5}, [(5, "clear")])
    assert values(data, "lactate", lab_delay=4.5) == {8: 2.5}
    assert notes_of(data, radiology_delay=0) == [(3, "clear")]
    assert values(data, "lactate", protocol="paper") == {3: 2.5}


def test_as_of_hides_what_was_entered_after_it():
    data = own([stay(hours=15)], [reading(2, 70), reading(14, 90, entered=20)])
    assert values(data) == {2: 70, 20: 90}
    assert values(data, as_of=at(18)) == {2: 70}


quarters = st.integers(-8, 60).map(lambda quarter: quarter / 4)
facts = st.tuples(
    quarters,
    st.integers(1, 4),
    st.sampled_from(["lactate", "gcs_eye", "gcs_motor", "gcs_verbal"]),
    st.none() | quarters,
)


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(facts, min_size=25, max_size=60), st.integers(5, 12), st.randoms())
@pytest.mark.parametrize("task", ["decompensation", "sepsis"])
def test_neither_later_facts_nor_other_stays_nor_row_order_change_an_hour(task, rows, hour, random):
    def until_the_hour(stays, measurements):
        table = vitalnotes.features(own(stays, measurements), task=task).to_pylist()
        return [row for row in table if row["stay_id"] == "1" and row["hour"] <= hour]

    rows = [(0, 1, "lactate", None), *rows]
    known = [reading(*row) for row in rows if max(row[0], row[3] or -9) <= hour]
    whole = [reading(*row, stay_id=stay_id) for row in rows for stay_id in "01"]
    random.shuffle(whole)
    assert until_the_hour([stay()], known) == until_the_hour([stay("0"), stay()], whole)
