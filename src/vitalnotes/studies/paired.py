"""Differences between variants, with bounds that allow for both patients and seeds.

Each resample draws patients once for all runs, so one who is tested under several seeds counts as
one patient. The luck of training shows only in the spread between seeds, which a few seeds can
understate by chance. So that spread gets Student's quantile and the rest the normal one, as in
Banerjee's (1961) interval, which holds its level whichever of the two is larger.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.stats import norm
from scipy.stats import t as student

from vitalnotes.evaluation import Scored
from vitalnotes.evaluation.metrics import rankings
from vitalnotes.evaluation.resampling import patient_weights
from vitalnotes.evaluation.weighted import ratio

# A metric's `[1 + resamples]` values for each seed: as tested, then in each resample.
BySeed = Mapping[int, Mapping[str, np.ndarray]]


class Difference(NamedTuple):
    """A mean over seeds, and three variances. What is undefined is NaN."""

    value: float
    seeds: int
    by_patients: float = np.nan  # of the mean, from its test patients
    between_seeds: float = np.nan
    explained: float = np.nan  # what the seeds' different test patients add to that

    def margin(self, tail: float) -> float:
        """How far luck lifts the value with a chance of at most `tail`. NaN with one seed."""
        if self.seeds < 2:
            return np.nan
        z, t = norm.isf(tail), student.isf(tail, self.seeds - 1)
        by_training = max(0, t**2 * self.between_seeds - z**2 * self.explained) / self.seeds
        return float(np.sqrt(z**2 * self.by_patients + by_training))


def ranking_draws(
    scored: Scored, patients: np.ndarray, everyone: int, predictions: int
) -> dict[str, np.ndarray]:
    """One run's ranking metrics. `patients` places each row among `everyone` who is ever tested.

    Runs get the same draws if they give the same `everyone` and `predictions`.
    """
    tested, own = np.unique(patients, return_inverse=True)
    batches = (weights[tested] for weights in patient_weights(everyone, predictions, seed=0))
    return rankings(own, scored.labels, scored.probabilities, batches)


def difference(first: BySeed, second: BySeed, metric: str) -> Difference:
    """The first minus the second, over the seeds that define both."""
    seeds = sorted(first.keys() & second.keys())
    gaps = np.array([first[seed][metric] - second[seed][metric] for seed in seeds])
    gaps = gaps[~np.isnan(gaps[:, 0])]
    means = ratio(np.nansum(gaps, axis=0), (~np.isnan(gaps)).sum(axis=0))
    if len(gaps) < 2:
        return Difference(float(means[0]), len(gaps))
    return Difference(
        float(means[0]),
        len(gaps),
        by_patients=float(np.nanvar(means[1:])),
        between_seeds=gaps[:, 0].var(ddof=1),
        explained=np.nan_to_num(gaps[:, 1:] - gaps[:, :1]).var(axis=0, ddof=1).mean(),
    )
