"""The points of a report's curves, pooled over targets.

Every step of a curve and every bin sums the rows of several patients, so a report can be shared.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from vitalnotes.evaluation.scored import Scored

FEWEST_PATIENTS = 5
_MOST_STEPS = 200
_MOST_BINS = 10
_ROWS_WORTH_A_BIN = 15


@dataclass(frozen=True, eq=False)
class RankingCurve:
    """[points] rates as the threshold falls, ending where every row alerts."""

    false_positive_rate: np.ndarray
    recall: np.ndarray
    precision: np.ndarray


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    """[bins] mean probabilities, rising, and the share of positives with its 95% interval."""

    predicted: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray


def ranking_curve(scored: Scored) -> RankingCurve | None:
    """Exact points of the ROC and precision-recall curves; None with one class or few patients."""
    patients, labels, probabilities = _by_falling_risk(scored)
    if labels.all() or not labels.any():
        return None
    true, false = labels.cumsum(), (~labels).cumsum()
    recall, false_positive_rate = true / true[-1], false / false[-1]
    # Even steps along the ROC curve put points among the few highest risks, where it is steep.
    wanted = np.searchsorted(recall + false_positive_rate, np.linspace(0, 2, _MOST_STEPS + 1)[1:])
    ends = _group_ends(patients, probabilities, wanted + 1)
    if not ends.size:
        return None
    return RankingCurve(false_positive_rate[ends - 1], recall[ends - 1], true[ends - 1] / ends)


def calibration_curve(scored: Scored) -> CalibrationCurve | None:
    """Bins of equal count, as far as ties allow; None with too few patients for one."""
    patients, labels, probabilities = _by_falling_risk(scored)
    count = min(_MOST_BINS, max(1, len(labels) // _ROWS_WORTH_A_BIN))
    ends = _group_ends(patients, probabilities, np.arange(1, count + 1) * len(labels) // count)
    if not ends.size:
        return None
    bins = [
        (probabilities[rows].mean(), *_share_with_interval(patients[rows], labels[rows]))
        for rows in map(slice, np.r_[0, ends[:-1]], ends)
    ]
    return CalibrationCurve(*np.array(bins[::-1]).T)


def _by_falling_risk(scored: Scored) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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
    pull = norm.ppf(0.975) ** 2 / worth
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return share, np.clip(centre - reach, 0, share), np.clip(centre + reach, share, 1)
