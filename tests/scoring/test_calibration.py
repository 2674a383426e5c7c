import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import f1_score

from vitalnotes.scoring.calibration import Calibration, fit_calibration


def column(values):
    return np.array(values, dtype=float)[:, None]


def fitted(scores, labels, **options):
    calibration = fit_calibration(column(scores), column(labels), **options)
    probabilities = calibration.probabilities(column(scores))
    return calibration, probabilities[:, 0], calibration.alerts(probabilities)[:, 0].tolist()


def test_each_targets_true_line_is_recovered():
    random = np.random.default_rng(0)
    logits = random.normal(size=(40_000, 2))
    labels = random.random(logits.shape) < expit(logits * [2, 0.5] + [-4, 1])
    calibration = fit_calibration(logits, labels)
    assert calibration.slopes == pytest.approx([2, 0.5], abs=0.08)
    assert calibration.intercepts == pytest.approx([-4, 1], abs=0.1)


def test_twelve_separable_rows_do_not_give_certainty():
    _, probabilities, alerts = fitted([-9] * 8 + [9] * 4, [0] * 8 + [1] * 4)
    assert probabilities[[0, -1]] == pytest.approx([1 / 10, 5 / 6], abs=0.01)
    assert alerts == [False] * 8 + [True] * 4


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (0.01, 500)])
def test_the_scale_of_the_scores_does_not_matter(scale, shift):
    scores, labels = np.arange(12), [0, 0, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1]
    assert fitted(scores * scale + shift, labels)[1] == pytest.approx(fitted(scores, labels)[1])


@pytest.mark.parametrize("scores", [[0] * 8, [0.1] * 8, [-3.0000002] * 6 + [-3] * 2])
def test_constant_scores_give_the_smoothed_share_of_positives(scores):
    _, probabilities, _ = fitted(scores, [0] * 6 + [1] * 2)
    assert probabilities == pytest.approx((6 / 8 + 2 * 3 / 4) / 8, abs=1e-4)


@pytest.mark.parametrize(("label", "probability"), [(0, 0.1), (1, 0.9)])
def test_a_target_with_one_class_is_given_that_class(label, probability):
    _, probabilities, alerts = fitted(range(8), [label] * 8)
    assert probabilities == pytest.approx(probability, abs=0.01)
    assert alerts == [bool(label)] * 8


@pytest.mark.parametrize("labels", [[1, 1, 0, 0], [0, 0, 0, 0], [0, 0, 1, 1]])
def test_the_ranking_never_flips_or_collapses(labels):
    calibration, _, _ = fitted(range(4), labels)
    probabilities = calibration.probabilities(column([-1e5, -1e4, 0, 1, 2, 100, 101, 1e4]))
    assert (np.diff(probabilities[:, 0]) > 0).all()


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1, max_size=15))
def test_no_threshold_has_a_better_f1(rows):
    scores, labels = np.array(rows).T
    best = max(f1_score(labels, scores >= cut, zero_division=0) for cut in set(scores))
    assert f1_score(labels, fitted(scores, labels)[2], zero_division=0) == pytest.approx(best)


def test_the_threshold_lies_midway_between_neighbours():
    calibration, probabilities, _ = fitted([0, 1, 5, 6], [0, 0, 1, 1])
    assert calibration.thresholds[0] == pytest.approx(probabilities[1:3].mean())


def test_gains_choose_the_threshold_and_an_alert_rate_overrules_them():
    scores, labels, gains = range(4), [0, 0, 0, 1], np.array([-1, 0.5, -0.2, 1])
    assert fitted(scores, labels, gains=gains)[2] == [False, True, True, True]
    assert fitted(scores, labels, gains=-np.ones(4))[2] == [False] * 4
    assert fitted(scores, labels, gains=gains, alert_rate=0.5)[2] == [False, False, True, True]


@pytest.mark.parametrize(("rate", "alerts"), [(0, 0), (0.2, 2), (0.4, 2), (0.6, 7), (1, 10)])
def test_ties_give_the_nearest_alert_rate_that_can_be_had(rate, alerts):
    scores = [0] * 3 + [1] * 5 + [2] * 2
    assert sum(fitted(scores, [0] * 7 + [1] * 3, alert_rate=rate)[2]) == alerts


def test_a_calibration_survives_json_exactly():
    calibration, _, _ = fitted([0.1, 0.7, 0.3], [0, 1, 0])
    assert Calibration.model_validate_json(calibration.model_dump_json()) == calibration


def test_scores_that_are_not_finite_are_refused():
    with pytest.raises(ValueError, match="not finite"):
        fitted([0, np.nan], [0, 1])
