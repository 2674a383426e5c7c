"""Intervals from drawing patients with replacement.

A patient's hours and stays are alike, so drawing rows would give intervals that are too narrow.
"""

from collections.abc import Iterator

import numpy as np

_MOST_RESAMPLES, FEWEST_RESAMPLES = 1000, 200
_PREDICTIONS_IN_ALL = 100_000_000
_PREDICTIONS_IN_A_BATCH = 2_000_000


def resample_count(predictions: int) -> int:
    """How many resamples a test set of this many rows x targets gets."""
    return max(FEWEST_RESAMPLES, min(_MOST_RESAMPLES, _PREDICTIONS_IN_ALL // predictions))


def patient_weights(
    patients: int, predictions: int, seed: int, resamples: int | None = None
) -> Iterator[np.ndarray]:
    """Batches [patients, resamples] of how often each patient was drawn."""
    random = np.random.default_rng(seed)
    resamples = resample_count(predictions) if resamples is None else resamples
    batch = max(1, _PREDICTIONS_IN_A_BATCH // predictions)
    for start in range(0, resamples, batch):
        draws = random.integers(patients, size=(min(batch, resamples - start), patients))
        yield np.stack([np.bincount(d, minlength=patients) for d in draws], axis=1, dtype=float)


def with_interval(series: np.ndarray) -> dict[str, float | None]:
    """`series` holds a value and then its resamples."""
    return interval(series[0], series[1:])


def interval(value: float, resampled: np.ndarray) -> dict[str, float | None]:
    """The value with the middle 95% of the resamples that define it, widened to include it."""
    if np.isnan(value):
        return {"value": None, "low": None, "high": None}
    defined = resampled[~np.isnan(resampled)]
    if not defined.size:
        return {"value": float(value), "low": None, "high": None}
    low, high = np.percentile(defined, [2.5, 97.5])
    return {"value": float(value), "low": float(min(low, value)), "high": float(max(high, value))}
