"""What other thresholds would do: the burden of their alerts, and their net benefit.

Neither picks a threshold. Those that are shown are round numbers, and several patients lie between
any two, so that no difference between two tells one patient's outcome.
"""

from typing import Any

import numpy as np

from vitalnotes.evaluation.curves import by_falling_risk, counts_up_to
from vitalnotes.evaluation.metrics import alert_parts
from vitalnotes.evaluation.resampling import (
    FEWEST_RESAMPLES,
    band,
    patient_weights,
    under_weights,
    with_interval,
    without_false_certainty,
)
from vitalnotes.evaluation.scored import Scored
from vitalnotes.models.model import FEWEST_PATIENTS

_ROUND = np.array([1, 2, 5, 10, 20, 30, 50, 70, 100, 150, 200, 250, 300, 400, 500, 700, 900]) / 1000
_NOT_OF_ALERTS = ("brier", "observed_expected")
_DECISION_STEPS = 50


def threshold_table(scored: Scored, *, seed: int) -> list[dict[str, Any]]:
    """The metrics of alerts from each rising threshold. Several targets are pooled."""
    if len(scored.targets) > 1:
        patients, labels, probabilities = scored.pooled()
        columns = labels[:, None], probabilities[:, None], scored.alerts.reshape(-1, 1)
        scored = Scored(patients, ("pooled",), *columns)
    patients, _, falling = by_falling_risk(scored)
    thresholds, ends = _apart(patients, falling, _ROUND[::-1])
    thresholds = thresholds[(np.diff(ends, prepend=0) > 0) & (ends < len(falling))][::-1]
    risks, count = scored.probabilities[:, 0], patients.max() + 1
    # The report sets the alerts as they were raised among these rows.
    owners, raised = scored.patient_index, scored.alerts[:, 0].astype(bool)
    thresholds = thresholds[[_may_be_told(owners[raised != (risks >= one)]) for one in thresholds]]
    parts = [part for one in thresholds for part in alert_parts(scored, 0, risks >= one)]
    values = under_weights(parts, patient_weights(count, count, seed, FEWEST_RESAMPLES))
    names = [name for name in values if name not in _NOT_OF_ALERTS]
    return [
        {"threshold": float(threshold)}
        | without_false_certainty({name: with_interval(values[name][row]) for name in names})
        for row, threshold in enumerate(thresholds)
    ]


def decision_range(scored: Scored) -> float:
    """A round threshold that few predictions pass, and that is well above the outcome's rate."""
    wanted = max(np.quantile(scored.probabilities, 0.995), 2 * scored.labels.mean())
    return float(_ROUND[min(np.searchsorted(_ROUND, wanted), len(_ROUND) - 1)])


def decision_curve(scored: Scored, highest: float, *, seed: int) -> dict[str, list[float]] | None:
    """Net benefit per prediction at rising thresholds (Vickers and Elkin, 2006).

    None with one class or few patients. Several targets are pooled.
    """
    patients, labels, falling = by_falling_risk(scored)
    if labels.all() or not labels.any() or patients.max() + 1 < FEWEST_PATIENTS:
        return None
    thresholds = np.linspace(highest, 0, _DECISION_STEPS + 1).round(6)
    thresholds, ends = _apart(patients, falling, thresholds)
    true, false = counts_up_to(patients, labels, ends, seed)
    odds = (thresholds / (1 - thresholds))[:, None]
    # The last threshold is 0, at which every row alerts.
    benefit = (true - odds * false) / (true[-1] + false[-1])
    low, high = band(benefit[:, 0], benefit[:, 1:])
    columns = {
        "threshold": thresholds,
        "net_benefit": benefit[:, 0],
        "low": low,
        "high": high,
        "alert_all": labels.mean() - odds[:, 0] * (1 - labels.mean()),
    }
    return {name: column[::-1].tolist() for name, column in columns.items()}


def _apart(
    patients: np.ndarray, falling: np.ndarray, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The falling thresholds that may be shown, and how many of the sorted rows reach each."""
    ends = np.searchsorted(-falling, -thresholds, side="right")
    shown, start = np.zeros(len(ends), bool), 0
    for index, end in enumerate(ends):
        if _may_be_told(patients[start:end]) and _may_be_told(patients[end:]):
            shown[index], start = True, end
    return thresholds[shown], ends[shown]


def _may_be_told(patients: np.ndarray) -> bool:
    return not 0 < np.count_nonzero(np.bincount(patients)) < FEWEST_PATIENTS
