"""Intervals from drawing patients with replacement.

A patient's hours and stays are alike, so drawing rows would give intervals that are too narrow.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from vitalnotes.evaluation.weighted import Weighted

# With fewer patients in the rarer class, intervals are often too narrow.
FEW_IN_A_CLASS = 20

_MOST_RESAMPLES, FEWEST_RESAMPLES = 1000, 200
_PREDICTIONS_IN_ALL = 100_000_000
_PREDICTIONS_IN_A_BATCH = 2_000_000


def resample_count(predictions: int) -> int:
    """How many resamples a test set of this many rows x targets gets."""
    return max(FEWEST_RESAMPLES, min(_MOST_RESAMPLES, _PREDICTIONS_IN_ALL // predictions))


def patient_weights(
    patients: int, predictions: int, seed: int, resamples: int | None = None
) -> Iterator[np.ndarray]:
    """Batches `[patients, columns]` of how often each patient counts: once, and then as drawn."""
    yield np.ones((patients, 1))
    if patients == 1:  # every resample would be the same, which is not certainty
        return
    random = np.random.default_rng(seed)
    resamples = resample_count(predictions) if resamples is None else resamples
    batch = max(1, _PREDICTIONS_IN_A_BATCH // predictions)
    for start in range(0, resamples, batch):
        draws = random.integers(patients, size=(min(batch, resamples - start), patients))
        yield np.stack([np.bincount(d, minlength=patients) for d in draws], axis=1, dtype=float)


def under_weights(
    parts: Sequence[Weighted], batches: Iterator[np.ndarray]
) -> dict[str, np.ndarray]:
    """Each metric's values `[parts that give it, all the batches' columns]`."""

    def under(weights: np.ndarray) -> dict[str, list[np.ndarray]]:
        by_metric: dict[str, list[np.ndarray]] = {}
        for part in parts:
            for name, series in part(weights).items():
                by_metric.setdefault(name, []).append(series)
        return by_metric

    values = [under(weights) for weights in batches]
    return {name: np.hstack([batch[name] for batch in values]) for name in values[0]}


def with_interval(series: np.ndarray) -> dict[str, float | None]:
    """Of a value and then its resamples: the middle 95% of those, widened to include it."""
    value, defined = float(series[0]), series[1:][~np.isnan(series[1:])]
    if np.isnan(value):
        return {"value": None, "low": None, "high": None}
    if not defined.size:
        return {"value": value, "low": None, "high": None}
    low, high = np.percentile(defined, [2.5, 97.5]).tolist()
    return {"value": value, "low": min(low, value), "high": max(high, value)}


def band(values: np.ndarray, resampled: np.ndarray) -> np.ndarray:
    """`[2, points]`: the low and high of each of `[points]` values, from `[points, resamples]`."""
    filled = np.where(np.isnan(resampled), values[:, None], resampled)
    low, high = np.percentile(filled, [2.5, 97.5], axis=1)
    return np.array([np.minimum(low, values), np.maximum(high, values)])


def without_false_certainty(metrics: dict[str, Any]) -> dict[str, Any]:
    """A few patients can give the same value in every resample, which is no interval."""
    for metric in metrics.values():
        if "low" in metric and metric["low"] == metric["high"]:
            metric.update(low=None, high=None)
    return metrics
