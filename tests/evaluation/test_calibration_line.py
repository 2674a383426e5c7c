import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from tests.evaluation.examples import calibrated, measure, scored


def test_two_levels_of_risk_give_the_line_through_them():
    # Odds of 1/9 and 9 are claimed, and odds of 1/3 and 3 are seen.
    metrics = measure(scored([1, 0, 0, 0, 1, 1, 1, 0], [0.1] * 4 + [0.9] * 4), seed=0)
    assert metrics["calibration_slope"]["value"] == pytest.approx(0.5)
    assert metrics["calibration_intercept"]["value"] == pytest.approx(0, abs=1e-9)


def test_a_constant_score_has_an_intercept_and_no_slope():
    metrics = measure(scored([1, 0, 0, 0], [0.5] * 4), seed=0)
    assert metrics["calibration_intercept"]["value"] == pytest.approx(np.log(1 / 3))
    assert metrics["observed_expected"]["value"] == pytest.approx(1 / 2)
    assert metrics["calibration_slope"]["value"] is None


def test_classes_that_do_not_overlap_have_no_slope():
    metrics = measure(scored([0, 0, 1, 1], [0, 0.2, 0.3, 1]), seed=0)
    assert metrics["calibration_slope"]["value"] is None


def test_the_slope_and_its_interval_are_those_of_refitting():
    labels, true = calibrated(600)
    x = 2 * logit(true) + 1
    slope = measure(scored(labels, expit(x)), seed=0)["calibration_slope"]

    def refitted(rows):
        return LogisticRegression(C=1e9, tol=1e-8).fit(x[rows], labels[rows, 0]).coef_.item()

    draws = np.random.default_rng(0).integers(600, size=(200, 600))
    bounds = np.percentile([refitted(rows) for rows in draws], [2.5, 97.5])
    assert slope["value"] == pytest.approx(refitted(slice(None)), abs=1e-5)
    assert [slope["low"], slope["high"]] == pytest.approx(bounds, abs=0.04)
