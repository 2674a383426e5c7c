"""Differences between variants, with intervals that allow for both patients and seeds.

Each resample draws patients, once for all runs, and draws seeds. A patient who is tested under
several seeds therefore counts as one patient.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from vitalnotes.evaluation import Scored
from vitalnotes.evaluation.metrics import over_targets
from vitalnotes.evaluation.resampling import tested_and_drawn, under_weights
from vitalnotes.evaluation.weighted import Weighted, ranking_metrics, ratio

# A metric's `[1 + resamples]` values for each seed: as tested, then in each resample.
BySeed = Mapping[int, Mapping[str, np.ndarray]]


def ranking_draws(
    scored: Scored, patients: np.ndarray, everyone: int, predictions: int
) -> dict[str, np.ndarray]:
    """One run's ranking metrics. `patients` places each row among `everyone` who is ever tested.

    Runs get the same draws if they give the same `everyone` and `predictions`.
    """
    tested, own = np.unique(patients, return_inverse=True)
    labels, targets = scored.labels.astype(bool), len(scored.targets)
    parts: list[Weighted] = [
        ranking_metrics(own, *columns)
        for columns in zip(labels.T, scored.probabilities.T, strict=True)
    ]
    if targets > 1:
        pooled = ranking_metrics(own.repeat(targets), labels.ravel(), scored.probabilities.ravel())
        parts.append(lambda weights: {"micro_auroc": pooled(weights)["auroc"]})
    batches = (weights[tested] for weights in tested_and_drawn(everyone, predictions, 0, None))
    means = over_targets(under_weights(parts, batches))
    return means | {"macro_auroc": means["auroc"]}


def difference(first: BySeed, second: BySeed, metric: str) -> np.ndarray:
    """`[1 + resamples]`: the mean over their shared seeds of the first minus the second."""
    seeds: Sequence[int] = sorted(first.keys() & second.keys())
    gaps = np.array([first[seed][metric] - second[seed][metric] for seed in seeds])
    even = np.full(len(seeds), 1 / len(seeds))
    drawn = np.random.default_rng(0).multinomial(len(seeds), even, gaps.shape[1] - 1)
    weights = np.c_[np.ones(len(seeds)), drawn.T] * ~np.isnan(gaps)
    return ratio((weights * np.nan_to_num(gaps)).sum(axis=0), weights.sum(axis=0))
