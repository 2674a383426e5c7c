"""Differences between variants, with intervals that allow for both patients and seeds.

Each resample draws patients once for all runs, so one who is tested under several seeds counts as
one patient. What those draws leave unexplained of the spread between seeds is the luck of training,
and is added to them.
"""

from collections.abc import Mapping

import numpy as np
from scipy.stats import norm
from scipy.stats import t as student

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
    seeds = sorted(first.keys() & second.keys())
    gaps = np.array([first[seed][metric] - second[seed][metric] for seed in seeds])
    gaps = gaps[~np.isnan(gaps[:, 0])]
    mean = ratio(np.nansum(gaps, axis=0), (~np.isnan(gaps)).sum(axis=0))
    if len(gaps) > 1:
        # Seeds also differ by their test patients, which the resamples have counted already.
        by_patients = np.nan_to_num(gaps[:, 1:] - gaps[:, :1]).var(axis=0, ddof=1).mean()
        by_training = max(0, gaps[:, 0].var(ddof=1) - by_patients)
        few_seeds = student.ppf(0.975, len(gaps) - 1) / norm.ppf(0.975)
        spread = few_seeds * np.sqrt(by_training / len(gaps))
        mean[1:] += np.random.default_rng(0).normal(0, spread, len(mean) - 1)
    return mean
