"""Every metric of a run, with its interval."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from vitalnotes.evaluation.calibration_line import calibration_line
from vitalnotes.evaluation.resampling import patient_weights, under_weights, with_interval
from vitalnotes.evaluation.scored import Scored
from vitalnotes.evaluation.timing import alert_burden, early_warning, event_counts
from vitalnotes.evaluation.weighted import Weighted, ranking_metrics, ratio, tallied_metrics

_OF_EACH_TARGET = ("auroc", "average_precision", "precision", "recall", "alert_rate")


def summarised(scored: Scored, values: dict[str, np.ndarray]) -> dict[str, Any]:
    """`test` of metrics.json, from the `resampled` values. What is undefined is None, not NaN."""
    aurocs, kept = values["auroc"], _counted_targets(values)
    metrics: dict[str, Any] = {name: with_interval(s) for name, s in over_targets(values).items()}
    if len(scored.targets) > 1:
        positives = np.count_nonzero(scored.labels, axis=0)
        metrics["targets"] = {
            name: {metric: with_interval(values[metric][target]) for metric in _OF_EACH_TARGET}
            | {"positives": int(positives[target])}
            for target, name in enumerate(scored.targets)
        }
        metrics["targets_left_out"] = [scored.targets[t] for t in np.flatnonzero(~kept)]
    if scored.timeline and scored.timeline.window:
        metrics["events"] = event_counts(scored.timeline, scored.alerts[:, 0].astype(bool))
    metrics["resampling"] = {
        "patients": len(np.unique(scored.patients)),
        "resamples": aurocs.shape[1] - 1,
        "with_one_class": int(np.isnan(aurocs[kept, 1:]).any(axis=0).sum()),
    }
    return metrics


def resampled(scored: Scored, seed: int, resamples: int | None = None) -> dict[str, np.ndarray]:
    """Each metric's [targets, 1 + resamples] values: as tested, then in each resample.

    The draws depend only on the seed and the samples, so two models' values are paired.
    """
    patients = scored.patient_index.max() + 1
    batches = patient_weights(patients, scored.labels.size, seed, resamples)
    return under_weights(_parts(scored), batches)


def rankings(
    patients: np.ndarray, labels: np.ndarray, scores: np.ndarray, batches: Iterator[np.ndarray]
) -> dict[str, np.ndarray]:
    """The areas alone, as means over targets, of `[rows, targets]` scores on any scale."""
    return over_targets(under_weights(_ranking_parts(patients, labels, scores), batches))


def alert_parts(scored: Scored, target: int, alerts: np.ndarray) -> list[Weighted]:
    """The metrics that depend on which of a target's rows alert."""
    patients, timeline = scored.patient_index, scored.timeline
    labels, probabilities = scored.labels[:, target].astype(bool), scored.probabilities[:, target]
    parts = [tallied_metrics(patients, labels, probabilities, alerts, scored.gains)]
    if timeline:
        parts.append(alert_burden(patients, timeline, alerts))
    if timeline and timeline.window:
        parts.append(early_warning(patients, timeline, alerts))
    return parts


def over_targets(values: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Each metric's [1 + resamples] mean over the targets that count and define it."""
    kept, means = _counted_targets(values), {}
    for name, by_target in values.items():
        counted = by_target if name == "micro_auroc" else by_target[kept]
        means[name] = ratio(np.nansum(counted, axis=0), (~np.isnan(counted)).sum(axis=0))
    if "micro_auroc" in means:
        means["macro_auroc"] = means["auroc"]
    return means


def _counted_targets(values: dict[str, np.ndarray]) -> np.ndarray:
    aurocs = values["auroc"]
    return ~np.isnan(aurocs[:, 0]) if len(aurocs) > 1 else np.array([True])


def _parts(scored: Scored) -> list[Weighted]:
    patients = scored.patient_index
    parts = _ranking_parts(patients, scored.labels, scored.probabilities)
    columns = scored.labels.T.astype(bool), scored.probabilities.T, scored.alerts.T.astype(bool)
    for target, (labels, probabilities, alerts) in enumerate(zip(*columns, strict=True)):
        parts += alert_parts(scored, target, alerts)
        parts.append(calibration_line(patients, labels, probabilities))
    return parts


def _ranking_parts(patients: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> list[Weighted]:
    labels, targets = labels.astype(bool), labels.shape[1]
    parts = [ranking_metrics(patients, *own) for own in zip(labels.T, scores.T, strict=True)]
    if targets > 1:
        pooled = ranking_metrics(patients.repeat(targets), labels.ravel(), scores.ravel())
        parts.append(lambda weights: {"micro_auroc": pooled(weights)["auroc"]})
    return parts
