import numpy as np
import pytest

from tests.hospitals import at, labels, own, stay
from vitalnotes.api.checking import checked_settings
from vitalnotes.api.preparing import prepare
from vitalnotes.charts import Rows
from vitalnotes.tasks import find_task


def test_sepsis_onset_is_positive_from_six_hours_before():
    data = own([stay(hours=5.5, sepsis_time=at(9.5)), stay("2", hours=2, sepsis_time="")])
    found = labels(data, "sepsis-onset")
    assert list(found.values()) == [0, 0, 0, 1, 1, 0, 0]
    assert [hour for _, hour in found] == [1, 2, 3, 4, 5, 1, 2]


def test_gains_follow_the_challenges_scorer():
    rows = Rows(np.repeat([0, 1], 24), np.tile(np.arange(1, 25), 2))
    gains = find_task("sepsis-onset").gains(rows, np.array([0] * 14 + [1] * 10 + [0] * 24)[:, None])
    never = -10
    assert gains[:24].sum() + never == pytest.approx(7.1)
    assert gains[8:24].sum() + never == pytest.approx(7.5)
    assert gains[24:].sum() == pytest.approx(-1.2)


def test_custom_labels_stand_at_the_chosen_hour_and_unlabelled_stays_are_left_out():
    data = own([stay(), stay("2")], labels=[{"stay_id": "1", "label": 1}])
    assert labels(data, "custom") == {("1", 24): 1}
    assert labels(data, "custom", hours=6) == {("1", 6): 1}


def test_custom_labels_may_list_their_own_hours():
    listed = [{"stay_id": "1", "label": label, "hour": hour} for label, hour in ((0, 3), (1, 9))]
    data = own([stay(), stay("2")], labels=listed)
    assert labels(data, "custom") == {("1", 3): 0, ("1", 9): 1}
    assert labels(data, "custom", hours=9) == {("1", 9): 1}


def test_an_open_stay_is_not_labelled_just_because_it_is_septic():
    data = own([stay(hours=1, sepsis_time=""), stay("open", hours=None, sepsis_time=at(0.5))])
    assert labels(data, "sepsis-onset") == {("1", 1): 0}


def test_old_stays_with_no_discharge_time_keep_their_fixed_hour():
    stays = [stay(hours=None), stay("new", hours=None, admit_time=at(40_000))]
    assert labels(own(stays, labels=[{"stay_id": "1", "label": 1}]), "custom") == {("1", 24): 1}


def test_an_onset_with_only_a_date_labels_no_hour():
    data = own([stay(hours=1, sepsis_time=""), stay("2", sepsis_time="2120-01-02")])
    assert labels(data, "sepsis-onset") == {("1", 1): 0}


def test_samples_after_death_or_far_past_the_end_are_dropped_and_counted():
    hours = {"1": (3, 72, 73, 2880), "2": (3, 9)}
    listed = [{"stay_id": n, "label": 1, "hour": hour} for n in hours for hour in hours[n]]
    data = own([stay(death_time=""), stay("2", hours=5, death_time=at(5))], labels=listed)
    samples = prepare(data, checked_settings({"task": "custom"}, None), "c", labelled=True).samples
    assert samples.rows.hour.tolist() == [3, 72, 3]
    assert {step.rule: step.samples_dropped for step in samples.steps if step.samples_dropped} == {
        "At most a day after the stay's end": 2,
        "Alive at the prediction hour": 1,
    }
