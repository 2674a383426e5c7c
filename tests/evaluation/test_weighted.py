import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics as sk

from vitalnotes.evaluation.weighted import ranking_metrics, tallied_metrics


@given(st.integers(0, 10_000), st.sampled_from([1, 3, 10, 1000]))
def test_weighted_metrics_equal_scikit_learns_with_ties(seed, levels):
    random = np.random.default_rng(seed)
    patients = np.r_[np.arange(8), random.integers(8, size=20)]
    labels, alerts = random.random((2, 28)) < 0.3
    scores = random.integers(levels, size=28) / levels
    weights = random.integers(4, size=(8, 1)).astype(float)
    assume(len(set(labels[weights[patients, 0] > 0])) == 2)
    same = {"sample_weight": weights[patients, 0]}
    precision, recall, _ = sk.precision_recall_curve(labels, scores, **same)

    observed, expected = weights[patients, 0] @ labels, weights[patients, 0] @ scores
    ours = ranking_metrics(patients, labels, scores)(weights)
    ours |= tallied_metrics(patients, labels, scores, alerts, None)(weights)

    assert {name: values[0] for name, values in ours.items()} == pytest.approx(
        {
            "auroc": sk.roc_auc_score(labels, scores, **same),
            "average_precision": sk.average_precision_score(labels, scores, **same),
            "auprc": sk.auc(recall, precision),
            "f1": sk.f1_score(labels, alerts, **same),
            "precision": sk.precision_score(labels, alerts, zero_division=0, **same),
            "recall": sk.recall_score(labels, alerts, **same),
            "specificity": sk.recall_score(~labels, ~alerts, **same),
            "negative_predictive_value": sk.precision_score(
                ~labels, ~alerts, zero_division=np.nan, **same
            ),
            "brier": sk.brier_score_loss(labels, scores, **same),
            "observed_expected": observed / expected if expected else np.nan,
            "alert_rate": np.average(alerts, weights=weights[patients, 0]),
        },
        nan_ok=True,
    )
