"""Every metric of a run, with its interval."""

from typing import Any

import numpy as np

from vitalnotes.evaluation.resampling import interval, patient_weights, resample_count
from vitalnotes.evaluation.scored import Scored
from vitalnotes.evaluation.weighted import Weighted, ranking_metrics, ratio, tallied_metrics
from vitalnotes.progress import progress


def measure(scored: Scored, *, seed: int) -> dict[str, Any]:
    """The value of `test` in metrics.json. What is undefined is None, never NaN."""
    patients = scored.patient_index()
    values = _values(scored, patients, seed)
    aurocs = values["auroc"]
    several = len(scored.targets) > 1
    kept = ~np.isnan(aurocs[:, 0]) if several else np.array([True])

    def with_interval(series: np.ndarray) -> dict[str, float | None]:
        # Every resample of a lone patient is the same, which is not certainty.
        return interval(series[0], series[1:] if patients.any() else series[:0])

    micro = values.pop("micro_auroc", None)
    metrics: dict[str, Any] = {
        name: with_interval(_mean_where_defined(by_target[kept]))
        for name, by_target in values.items()
    }
    if micro is not None:
        positives = np.count_nonzero(scored.labels, axis=0)
        metrics["macro_auroc"] = dict(metrics["auroc"])
        metrics["micro_auroc"] = with_interval(micro[0])
        metrics["targets"] = {
            name: {"auroc": with_interval(series), "positives": int(count)}
            for name, series, count in zip(scored.targets, aurocs, positives, strict=True)
        }
        metrics["targets_left_out"] = [scored.targets[t] for t in np.flatnonzero(~kept)]
    metrics["resampling"] = {
        "patients": int(patients.max()) + 1,
        "resamples": aurocs.shape[1] - 1,
        "with_one_class": int(np.isnan(aurocs[kept, 1:]).any(axis=0).sum()),
    }
    return metrics


def _values(scored: Scored, patients: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """Each metric's [targets, 1 + resamples] values: as tested, then in each resample."""
    parts: list[Weighted] = []
    columns = scored.labels.T.astype(bool), scored.probabilities.T, scored.alerts.T.astype(bool)
    for labels, probabilities, alerts in zip(*columns, strict=True):
        parts.append(ranking_metrics(patients, labels, probabilities))
        parts.append(tallied_metrics(patients, labels, probabilities, alerts, scored.gains))
    if len(scored.targets) > 1:
        pooled = ranking_metrics(*scored.pooled())
        parts.append(lambda weights: {"micro_auroc": pooled(weights)["auroc"]})

    def under(weights: np.ndarray) -> dict[str, list[np.ndarray]]:
        by_metric: dict[str, list[np.ndarray]] = {}
        for part in parts:
            for name, series in part(weights).items():
                by_metric.setdefault(name, []).append(series)
        return by_metric

    count, predictions = patients.max() + 1, scored.labels.size
    batches = [under(np.ones((count, 1)))]
    with progress("Resampling patients", resample_count(predictions), "resamples") as advance:
        for weights in patient_weights(count, predictions, seed):
            batches.append(under(weights))
            advance(weights.shape[1])
    return {name: np.hstack([batch[name] for batch in batches]) for name in batches[0]}


def _mean_where_defined(by_target: np.ndarray) -> np.ndarray:
    return ratio(np.nansum(by_target, axis=0), (~np.isnan(by_target)).sum(axis=0))
