"""Metrics as functions of how many times each patient counts.

Rows are sorted and summed by patient once. Each resample then costs one sparse product.
`patients` is each row's index into the weights. A metric that is undefined is NaN.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

# Weights [patients, resamples] to each metric's values [resamples].
Weighted = Callable[[np.ndarray], dict[str, np.ndarray]]


def ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    """`top / bottom`, and `otherwise` where the bottom is zero."""
    return np.divide(top, bottom, out=np.full(np.shape(top), otherwise), where=bottom > 0)


def ranking_metrics(patients: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> Weighted:
    """AUROC, average precision and the trapezoid AUPRC, from [rows] arrays.

    Recall moves only at a positive's score, so those levels are all that is kept. A negative is
    tied with a level, or lies in the gap above one, or below the last.
    """
    levels = np.unique(-scores[labels])
    level = np.searchsorted(levels, -scores)
    tied = np.r_[levels, np.nan][level] == -scores
    shape = len(levels) + 1, patients.max() + 1
    tallies = [
        csr_array((np.ones(rows.sum()), (level[rows], patients[rows])), shape=shape)
        for rows in (labels, ~labels & tied, ~tied)
    ]

    def under(weights: np.ndarray) -> dict[str, np.ndarray]:
        found, tied_negatives, gap_negatives = (tally @ weights for tally in tallies)
        true, false = found.cumsum(axis=0), (tied_negatives + gap_negatives).cumsum(axis=0)
        true_before, false_before = true - found, false - tied_negatives
        positives, negatives = true[-1], false[-1]

        def mean_over_positives(values: np.ndarray) -> np.ndarray:
            return ratio(np.einsum("lr,lr->r", found, values), positives * (negatives > 0))

        precision = mean_over_positives(ratio(true, true + false, 1.0))
        precision_before = mean_over_positives(ratio(true_before, true_before + false_before, 1.0))
        return {
            "auroc": 1 - ratio(mean_over_positives(false + false_before), 2 * negatives),
            "average_precision": precision,
            "auprc": (precision + precision_before) / 2,
        }

    return under


def tallied_metrics(
    patients: np.ndarray,
    labels: np.ndarray,
    probabilities: np.ndarray,
    alerts: np.ndarray,
    gains: np.ndarray | None,
) -> Weighted:
    """The metrics that are ratios of sums, from [rows] arrays. Utility needs gains."""
    amounts = [None, labels, alerts, labels & alerts, probabilities, (probabilities - labels) ** 2]
    if gains is not None:
        amounts += [gains * alerts, np.maximum(gains, 0)]
    # A sparse product sums in one order whatever the number of threads; a dense one does not.
    tallies = csr_array(np.array([np.bincount(patients, amount) for amount in amounts]))

    def under(weights: np.ndarray) -> dict[str, np.ndarray]:
        rows, positives, alerted, found, expected, squared_error, *utility = tallies @ weights
        rightly_silent = rows - positives - alerted + found
        return {
            "f1": ratio(2 * found, (positives + alerted) * (positives > 0)),
            "precision": ratio(found, alerted, 0.0),
            "recall": ratio(found, positives),
            "specificity": ratio(rightly_silent, rows - positives),
            "negative_predictive_value": ratio(rightly_silent, rows - alerted),
            "brier": ratio(squared_error, rows),
            "observed_expected": ratio(positives, expected),
            "alert_rate": ratio(alerted, rows),
            **({"utility": ratio(utility[0], utility[1])} if utility else {}),
        }

    return under
