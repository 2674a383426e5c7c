import numpy as np
import pytest

from vitalnotes.clinical.severity import severity


def scores(**values):
    return {name: got.item() for name, got in severity({k: np.r_[v] for k, v in values.items()})}


def test_a_shocked_patient_worked_out_by_hand():
    found = scores(heart_rate=120, sbp=80, resp_rate=22, gcs_total=12, po2=90, fio2=0.5)
    assert found == pytest.approx(
        {"heart_rate/sbp": 1.5, "po2/fio2": 180, "news": 12, "sofa": 5, "qsofa": 3, "sirs": 2}
    )


def test_what_was_not_measured_scores_nothing():
    assert scores(platelets=np.nan, creatinine=1.2) == {"sofa": 1}


def test_a_ratio_over_zero_is_unknown():
    assert np.isnan(scores(bun=20, creatinine=0)["bun/creatinine"])
