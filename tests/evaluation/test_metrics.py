import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score

from tests.evaluation.examples import calibrated, measure, scored
from vitalnotes.clinical.utility import alarm_gain
from vitalnotes.evaluation.resampling import resample_count

UNDEFINED = {"value": None, "low": None, "high": None}


def test_four_rows_give_the_values_worked_by_hand():
    metrics = measure(scored([1, 0, 1, 0], [0.9, 0.7, 0.6, 0.2]), seed=0)
    resampling = metrics.pop("resampling")
    del metrics["calibration_slope"], metrics["calibration_intercept"]
    assert {name: interval["value"] for name, interval in metrics.items()} == pytest.approx(
        {
            "auroc": 3 / 4,
            "average_precision": (1 + 2 / 3) / 2,
            "auprc": (1 + (1 / 2 + 2 / 3) / 2) / 2,
            "f1": 4 / 5,
            "precision": 2 / 3,
            "recall": 1,
            "specificity": 1 / 2,
            "negative_predictive_value": 1,
            "brier": (0.01 + 0.49 + 0.16 + 0.04) / 4,
            "observed_expected": 2 / 2.4,
            "alert_rate": 3 / 4,
        }
    )
    assert resampling["resamples"] == 1000
    assert resampling["with_one_class"] == pytest.approx(1000 * 2 / 2**4, abs=35)


def test_utility_is_normalised_over_all_patients():
    gains = alarm_gain(np.r_[np.arange(24) - 20, [np.nan] * 24])
    always = scored([0] * 14 + [1] * 10 + [0] * 24, [0.9] * 48, [0] * 24 + [1] * 24, gains)
    assert measure(always, seed=0)["utility"]["value"] == pytest.approx((7.1 - 1.2 + 10) / 17.5)


def test_an_interval_matches_the_normal_one_on_many_patients():
    labels, probabilities = calibrated(2000)
    brier = measure(scored(labels, probabilities), seed=0)["brier"]
    error = ((probabilities - labels) ** 2).std() / 2000**0.5
    assert brier["high"] - brier["low"] == pytest.approx(2 * 1.96 * error, rel=0.08)


def test_repeating_a_patients_rows_does_not_narrow_the_intervals():
    labels, probabilities = calibrated(100)
    rows = np.tile(np.arange(100), 20)
    once = measure(scored(labels, probabilities), seed=0)
    repeated = measure(scored(labels[rows], probabilities[rows], rows * 7 - 50), seed=0)
    for name, interval in once.items():
        assert repeated[name] == pytest.approx(interval)


def test_the_seed_decides_the_intervals():
    first, again, other = (measure(scored(*calibrated(80)), seed=seed) for seed in (1, 1, 2))
    assert first == again
    assert first["auroc"]["low"] != other["auroc"]["low"]


def test_a_target_with_one_class_is_listed_and_left_out_of_macro_means():
    labels, probabilities = calibrated(200, targets=3)
    labels[:, 2] = False
    metrics = measure(scored(labels, probabilities), seed=0)
    both = labels[:, :2], probabilities[:, :2]
    assert metrics["auroc"] == metrics["macro_auroc"]
    assert metrics["auroc"]["value"] == pytest.approx(roc_auc_score(*both))
    assert metrics["f1"]["value"] == pytest.approx(
        f1_score(both[0], both[1] >= 0.5, average="macro")
    )
    assert metrics["brier"]["value"] == pytest.approx(np.mean((both[0] - both[1]) ** 2))
    micro = roc_auc_score(labels, probabilities, average="micro")
    assert metrics["micro_auroc"]["value"] == pytest.approx(micro)
    assert metrics["targets"]["t0"]["positives"] == labels[:, 0].sum()
    recall = np.mean(probabilities[labels[:, 1], 1] >= 0.5)
    assert metrics["targets"]["t1"]["recall"]["value"] == pytest.approx(recall)
    assert metrics["targets"]["t2"]["auroc"] == UNDEFINED
    assert metrics["targets_left_out"] == ["t2"]


def test_without_positives_only_what_is_defined_has_a_value():
    metrics = measure(scored([0, 0], [0.1, 0.3]), seed=0)
    assert metrics["auroc"] == metrics["auprc"] == metrics["recall"] == UNDEFINED
    assert metrics["brier"]["value"] == pytest.approx(0.05)


def test_a_lone_patient_gives_no_interval():
    metrics = measure(scored([0, 1], [0.1, 0.8], patients=[4, 4]), seed=0)
    assert metrics["auroc"] == {"value": 1, "low": None, "high": None}


@given(st.integers(2, 12), st.integers(1, 3), st.integers(0, 1000))
def test_tiny_test_sets_give_valid_json_with_each_value_inside_its_interval(rows, targets, seed):
    metrics = measure(scored(*calibrated(rows, targets, seed)), seed=seed)
    assert json.loads(json.dumps(metrics, allow_nan=False)) == metrics
    for name, interval in metrics.items():
        if "value" in interval and interval != UNDEFINED:
            assert interval["low"] <= interval["value"] <= interval["high"]
            if not name.startswith(("calibration", "observed")):
                assert 0 <= interval["low"] <= interval["high"] <= 1


def test_large_test_sets_get_fewer_resamples_but_never_under_200():
    assert [resample_count(size) for size in (10, 250_000, 10**7)] == [1000, 400, 200]


@pytest.mark.parametrize(
    ("labels", "probabilities", "gains"),
    [([0, 2], [0.1, 0.2], None), ([0, 1], [0.1, np.nan], None), ([0, 1], [0, 1], np.ones(3))],
)
def test_predictions_that_would_give_a_wrong_number_are_refused(labels, probabilities, gains):
    with pytest.raises(ValueError, match="must"):
        scored(labels, probabilities, gains=gains)
