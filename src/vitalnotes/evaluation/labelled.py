"""A task's labelled samples with their scores, ready to be measured."""

import numpy as np

from vitalnotes.evaluation.scored import Scored, Timeline
from vitalnotes.records.schema import HOUR, patient_numbers
from vitalnotes.tasks.cohort import Task
from vitalnotes.tasks.samples import Samples


def scored_samples(
    task: Task, samples: Samples, probabilities: np.ndarray, alerts: np.ndarray
) -> Scored:
    """A row with a NaN probability is left out, after it has helped to place its stay's event."""
    rows, labels = samples.rows, samples.labels
    patients = patient_numbers(samples.stays)
    gains = task.gains(rows, labels) if task.gains else None
    whole = Scored(
        patients[rows.stay],
        samples.targets,
        labels,
        np.nan_to_num(probabilities),
        alerts,
        gains,
        _timeline(task, samples),
    )
    return whole.take(~np.isnan(probabilities).any(axis=1))


def _timeline(task: Task, samples: Samples) -> Timeline | None:
    stay, hour = samples.rows
    if task.warns_of:
        column, window = task.warns_of
        # A death long after the stay, which makes no hour positive, is not this task's event.
        has_event = np.isin(stay, stay[samples.labels[:, 0] == 1])
        until_event = samples.stays[column].to_numpy()[stay] / HOUR - hour
        return Timeline(stay, hour, np.where(has_event, until_event, np.nan), window)
    if len(stay) > len(samples.stays):
        return Timeline(stay, hour, np.full(len(stay), np.nan), window=0)
    return None
