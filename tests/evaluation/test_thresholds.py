from dataclasses import replace

import numpy as np
import pytest

from tests.evaluation.examples import calibrated, scored
from vitalnotes.evaluation.scored import Timeline
from vitalnotes.evaluation.thresholds import decision_curve, threshold_table

# Ten patients at 60% of whom 6 are positive, ten at 20% with 2, and twenty at 2% with 1.
LABELS = [1] * 6 + [0] * 4 + [1] * 2 + [0] * 8 + [1] + [0] * 19
RISKS = [0.6] * 10 + [0.2] * 10 + [0.02] * 20


def test_each_threshold_that_changes_the_alerts_gets_a_row_worked_by_hand():
    table = threshold_table(scored(LABELS, RISKS), seed=0)
    assert [row.pop("threshold") for row in table] == [0.2, 0.5]
    assert {name: metric["value"] for name, metric in table[0].items()} == pytest.approx(
        {
            "alert_rate": 20 / 40,
            "recall": 8 / 9,
            "precision": 8 / 20,
            "specificity": 19 / 31,
            "negative_predictive_value": 19 / 20,
            "f1": 16 / 29,
        }
    )


def test_an_hourly_table_gives_each_thresholds_burden_and_events():
    stay, hour = np.arange(10).repeat(12), np.tile(np.arange(1, 13), 10)
    dies = stay < 5
    risks = np.where(dies, np.where(hour > 9, 0.6, 0.01), np.where(hour == 2, 0.2, 0.01))
    timeline = Timeline(stay, hour, np.where(dies, 13.0 - hour, np.nan), 24)
    table = threshold_table(replace(scored(dies, risks, stay), timeline=timeline), seed=0)
    keys = "alerts_per_patient_day", "events_caught", "lead_time_hours"
    assert [[row[key]["value"] for key in keys] for row in table] == [[4, 1, 3], [3, 1, 3]]


def test_no_two_rows_differ_by_fewer_than_five_patients():
    labels, risks = calibrated(60)
    table = threshold_table(scored(labels, risks), seed=0)
    alerted = [60, *(round(60 * row["alert_rate"]["value"]) for row in table), 0]
    assert len(table) > 2
    assert np.diff(alerted).max() <= -5
    assert not any(0 < abs(count - np.sum(risks >= 0.5)) < 5 for count in alerted[1:-1])


def test_net_benefit_is_true_alerts_less_false_ones_at_the_thresholds_odds():
    curve = decision_curve(scored(LABELS, RISKS), 0.5, seed=0)
    benefit = dict(zip(curve["threshold"], curve["net_benefit"], strict=True))
    assert [benefit[at] for at in (0, 0.2, 0.5)] == pytest.approx([9 / 40, 5 / 40, 2 / 40])
    assert curve["alert_all"][-1] == pytest.approx((9 - 31) / 40)
    assert curve["low"][-1] < 2 / 40 < curve["high"][-1]


def test_four_patients_give_no_table_and_no_curve():
    few = scored([0, 1] * 4, np.linspace(0.1, 0.9, 8), np.arange(4).repeat(2))
    assert threshold_table(few, seed=0) == []
    assert decision_curve(few, 0.5, seed=0) is None
