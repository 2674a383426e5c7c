"""The points of a report's curves, pooled over targets.

Every step of a curve and every bin sums the rows of several patients, so a report can be shared.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from vitalnotes.evaluation.resampling import FEWEST_RESAMPLES, band, patient_weights
from vitalnotes.evaluation.scored import Scored
from vitalnotes.evaluation.weighted import ratio
from vitalnotes.models.model import FEWEST_PATIENTS

_MOST_STEPS = 200
_MOST_BINS = 10
_ROWS_WORTH_A_BIN = 15


@dataclass(frozen=True, eq=False)
class RankingCurve:
    """[points] rates as the threshold falls, ending where every row alerts.

    The [2, points] bands bound recall at each false positive rate, and precision at each threshold.
    """

    false_positive_rate: np.ndarray
    recall: np.ndarray
    precision: np.ndarray
    recall_band: np.ndarray
    precision_band: np.ndarray


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    """[bins] mean probabilities, rising, and the share of positives with its 95% interval."""

    predicted: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray


def ranking_curve(scored: Scored, seed: int = 0) -> RankingCurve | None:
    """Exact points of the ROC and precision-recall curves; None with one class or few patients."""
    patients, labels, probabilities = by_falling_risk(scored)
    if labels.all() or not labels.any():
        return None
    true, false = labels.cumsum(), (~labels).cumsum()
    recall, false_positive_rate = true / true[-1], false / false[-1]
    # Even steps along the ROC curve put points among the few highest risks, where it is steep.
    wanted = np.searchsorted(recall + false_positive_rate, np.linspace(0, 2, _MOST_STEPS + 1)[1:])
    ends = _group_ends(patients, probabilities, wanted + 1)
    if not ends.size:
        return None
    true, false = counts_up_to(patients, labels, ends, seed)
    x, y, precision = ratio(false, false[-1]), ratio(true, true[-1]), ratio(true, true + false)
    heights = [
        np.interp(x[:, 0], np.r_[0, own_x], np.r_[0, own_y])
        for own_x, own_y in zip(x.T[1:], y.T[1:], strict=True)
    ]
    bands = band(y[:, 0], np.transpose(heights)), band(precision[:, 0], precision[:, 1:])
    return RankingCurve(x[:, 0], y[:, 0], precision[:, 0], *bands)


def calibration_curve(scored: Scored) -> CalibrationCurve | None:
    """Bins of equal count, as far as ties allow; None with too few patients for one."""
    patients, labels, probabilities = by_falling_risk(scored)
    count = min(_MOST_BINS, max(1, len(labels) // _ROWS_WORTH_A_BIN))
    ends = _group_ends(patients, probabilities, np.arange(1, count + 1) * len(labels) // count)
    if not ends.size:
        return None
    bins = [
        (probabilities[rows].mean(), *_share_with_interval(patients[rows], labels[rows]))
        for rows in map(slice, np.r_[0, ends[:-1]], ends)
    ]
    return CalibrationCurve(*np.array(bins[::-1]).T)


def counts_up_to(
    patients: np.ndarray, labels: np.ndarray, ends: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Positives and negatives `[ends, 1 + resamples]` among the sorted rows before each end."""
    step, count = np.searchsorted(ends, np.arange(len(labels)), side="right"), patients.max() + 1
    places = 2 * step + ~labels, patients
    tally = csr_array((np.ones(len(labels)), places), shape=(2 * len(ends) + 2, count))
    batches = patient_weights(count, count, seed, FEWEST_RESAMPLES)
    counts = np.hstack([tally @ weights for weights in batches])[:-2]
    return counts[0::2].cumsum(axis=0), counts[1::2].cumsum(axis=0)


def by_falling_risk(scored: Scored) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    patients, labels, probabilities = scored.pooled()
    order = np.argsort(-probabilities)
    return patients[order], labels[order], probabilities[order]


def _group_ends(patients: np.ndarray, falling: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where runs of rows end: as `wanted`, but never inside a tie or with too few patients."""
    between_ties = np.r_[np.flatnonzero(np.diff(falling)) + 1, len(falling)]
    ends = [0]
    for end in np.unique(between_ties[np.searchsorted(between_ties, wanted)]):
        if len(np.unique(patients[ends[-1] : end])) >= FEWEST_PATIENTS:
            ends.append(end)
    ends[-1] = len(falling)
    return np.array(ends[1:], dtype=int)


def _share_with_interval(patients: np.ndarray, labels: np.ndarray) -> tuple[float, float, float]:
    """Wilson's interval, on the number of independent rows that these patients' rows are worth.

    Resampling would give a bin with no positives an interval of no width.
    """
    share, rows = labels.mean(), len(labels)
    worth = float(len(np.unique(patients)))
    variance = np.sum(np.bincount(patients, labels - share) ** 2) / rows**2
    if variance > 0:
        worth = min(rows, share * (1 - share) / variance)
    pull = ndtri(0.975) ** 2 / worth
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return share, np.clip(centre - reach, 0, share), np.clip(centre + reach, share, 1)
