import numpy as np
import pytest

from tests.evaluation.examples import measure
from tests.hospitals import at, own, stay
from vitalnotes.api.checking import checked_settings
from vitalnotes.api.preparing import prepare
from vitalnotes.evaluation.labelled import scored_samples
from vitalnotes.tasks import find_task


def measured(task, stays, alerted, logged=lambda stay_id, hour: True):
    settings = checked_settings({"task": task}, None)
    samples = prepare(own(stays), settings, "cache", labelled=True).samples
    rows = [(row["stay_id"], row["hour"]) for row in samples.table().to_pylist()]
    alerts = np.array([[hour in alerted.get(stay_id, ())] for stay_id, hour in rows])
    probabilities = np.where([[logged(*row)] for row in rows], 0.1 + 0.5 * alerts, np.nan)
    metrics = measure(scored_samples(find_task(task), samples, probabilities, alerts), seed=0)
    return {name: metric.get("value", metric) for name, metric in metrics.items()}


def test_deaths_are_caught_and_timed_as_worked_by_hand():
    stays = [
        stay("a", 40.5, death_time=at(40.5)),  # hours 5 to 40; the alert at 10 is too early
        stay("b", 14, death_time=at(20)),  # 5 to 14, and death on the ward
        stay("c", 14, death_time=at(14)),  # 5 to 14; an alert at the death is no warning
        stay("d", 14, death_time=at(200)),  # 5 to 14; too late to be an event
        stay("e", 10),  # 5 to 10
    ]
    alerted = {"a": (10, 30, 31, 40), "b": (5, 6), "c": (14,), "d": (5,)}
    metrics = measured("decompensation", stays, alerted)
    days = (36 + 10 + 10 + 10 + 6) / 24
    assert metrics["alerts_per_patient_day"] == pytest.approx(8 / days)
    assert metrics["new_alerts_per_patient_day"] == pytest.approx(6 / days)
    assert metrics["events_caught"] == pytest.approx(2 / 3)
    assert metrics["lead_time_hours"] == pytest.approx((10.5 + 15) / 2)
    assert metrics["events"] == {"window_hours": 24, "watched": 3, "caught": 2, "unwatched": 0}


def test_an_onset_is_caught_only_in_the_twelve_hours_before_it():
    onsets = {"a": 20.25, "b": 20, "c": 20, "d": 20, "e": 20, "f": 0.5}
    stays = [stay(name, 30, sepsis_time=at(hour)) for name, hour in onsets.items()]
    alerted = {"a": (17,), "b": (8, 20, 21), "c": (9,), "d": (19,), "f": (1,)}
    metrics = measured("sepsis-onset", stays, alerted)
    assert metrics["events_caught"] == pytest.approx(3 / 5)
    assert metrics["lead_time_hours"] == 3.25
    assert metrics["events"] == {"window_hours": 12, "watched": 5, "caught": 3, "unwatched": 1}


def test_scores_every_sixth_hour_do_not_inflate_the_daily_alerts():
    stays = [stay("a", 25, sepsis_time="")]
    metrics = measured("sepsis-onset", stays, {"a": (7, 13)}, lambda _, hour: hour % 6 == 1)
    assert metrics["alerts_per_patient_day"] == pytest.approx(2 * 24 / 25)
    assert metrics["events_caught"] is metrics["lead_time_hours"] is None


def test_a_task_with_one_hour_claims_no_lead_time():
    metrics = measured("mortality", [stay("a", 60, death_time=at(60)), stay("b", 60)], {})
    assert not {"alerts_per_patient_day", "events_caught", "lead_time_hours"} & metrics.keys()
