import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score, roc_curve

from tests.evaluation.examples import calibrated, scored
from vitalnotes.evaluation.curves import calibration_curve, ranking_curve


@pytest.mark.parametrize("decimals", [1, 8])
def test_a_thinned_curve_lies_on_the_exact_one_and_keeps_its_area(decimals):
    labels, probabilities = calibrated(5000)
    probabilities = probabilities.round(decimals)
    curve = ranking_curve(scored(labels, probabilities))
    x, y, _ = roc_curve(labels, probabilities, drop_intermediate=False)
    points = set(zip(curve.false_positive_rate, curve.recall, strict=True))
    assert points <= set(zip(x, y, strict=True))
    assert len(points) <= 200
    area = np.trapezoid(np.r_[0, curve.recall], np.r_[0, curve.false_positive_rate])
    assert area == pytest.approx(roc_auc_score(labels, probabilities), abs=0.001)


def test_every_step_holds_five_patients_however_many_rows_they_have():
    rows = np.arange(12).repeat(10)
    curve = ranking_curve(scored(rows < 6, np.linspace(1, 0, 120), rows))
    # The steps end one row into the fifth patient, and then take the rest: 4 are left after 9.
    assert curve.recall == pytest.approx([41 / 60, 1])
    assert curve.precision == pytest.approx([1, 0.5])


def test_four_patients_or_one_class_give_no_curve():
    few = scored([0, 1] * 4, np.linspace(0, 1, 8), np.arange(4).repeat(2))
    assert ranking_curve(few) is None
    assert calibration_curve(few) is None
    assert ranking_curve(scored([0] * 20, np.linspace(0, 1, 20))) is None


def test_bins_have_equal_counts():
    curve = calibration_curve(scored([0, 1] * 100, np.arange(200) / 200))
    assert curve.predicted == pytest.approx((np.arange(10) * 20 + 9.5) / 200)


@pytest.mark.parametrize("rows_each", [1, 30])
def test_a_bins_interval_is_wilsons_on_its_patients(rows_each):
    rows = np.arange(60).repeat(rows_each)
    curve = calibration_curve(scored(rows >= 50, np.where(rows < 30, 0.1, 0.4), rows))
    assert curve.observed == pytest.approx([0, 1 / 3])
    wilson = [
        tuple(binomtest(positives, 30).proportion_ci(method="wilson")) for positives in (0, 10)
    ]
    assert np.c_[curve.low, curve.high] == pytest.approx(np.array(wilson))


def test_the_roc_band_is_as_wide_as_the_spread_between_test_sets():
    def recall_at_a_fifth(seed):
        x, y, _ = roc_curve(*calibrated(1000, seed=seed))
        return np.interp(0.2, x, y)

    curve = ranking_curve(scored(*calibrated(1000)))
    low, high = (np.interp(0.2, curve.false_positive_rate, edge) for edge in curve.recall_band)
    spread = np.std([recall_at_a_fifth(seed) for seed in range(100)])
    assert high - low == pytest.approx(2 * 1.96 * spread, rel=0.3)


def test_repeating_a_patients_rows_does_not_narrow_the_bands():
    labels, probabilities = calibrated(100)
    rows = np.arange(100).repeat(20)
    once = ranking_curve(scored(labels, probabilities))
    repeated = ranking_curve(scored(labels[rows], probabilities[rows], rows))
    assert repeated.recall_band == pytest.approx(once.recall_band)
    assert repeated.precision_band == pytest.approx(once.precision_band)
