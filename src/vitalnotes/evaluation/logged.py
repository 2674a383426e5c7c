"""Scores that were logged in a silent trial, set beside the samples that the data gives."""

from typing import NamedTuple

import numpy as np

from vitalnotes.errors import InputError
from vitalnotes.evaluation.prediction_files import PredictionFile, sample_key
from vitalnotes.tasks.samples import Samples


class Logged(NamedTuple):
    """`[rows, targets]` for the samples' rows. A probability that was not logged is NaN."""

    probabilities: np.ndarray
    alerts: np.ndarray | None
    without_sample: int


def match_log(log: PredictionFile, samples: Samples) -> Logged:
    keys = log.sample_keys(samples.stays["stay_id"].combine_chunks(), samples.targets)
    wanted, scores = sample_key(*samples.rows), log.column("probability")
    found = np.isin(keys, wanted)
    cells = np.searchsorted(wanted, keys[found]), log.target_places(samples.targets)[found]
    probabilities = np.full(samples.labels.shape, np.nan)
    alerts = np.zeros(samples.labels.shape, bool)
    probabilities[cells], alerts[cells] = scores[found], log.column("alert")[found] == 1
    if np.isnan(probabilities).any(axis=1).all():
        raise InputError(
            log.rows.table.path,
            "it scores none of the samples that can be tested",
            "Check stay_id and hour against the file that `vitalnotes cohort` writes",
        )
    without_sample = int(np.sum(~found & ~np.isnan(scores)))
    return Logged(probabilities, alerts if log.has_alerts else None, without_sample)
