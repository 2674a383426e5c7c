"""Predictions to evaluate."""

import numpy as np
from scipy.special import expit

from vitalnotes.evaluation import Scored
from vitalnotes.evaluation.metrics import resampled, summarised


def scored(labels, probabilities, patients=None, gains=None):
    """Alerts are raised from 0.5. Unless told, each row is another patient's."""
    labels = np.reshape(labels, (len(labels), -1))
    probabilities = np.reshape(probabilities, labels.shape)
    patients = np.arange(len(labels)) if patients is None else np.array(patients)
    targets = tuple(f"t{index}" for index in range(labels.shape[1]))
    return Scored(patients, targets, labels, probabilities, probabilities >= 0.5, gains)


def measure(predictions, seed):
    return summarised(predictions, resampled(predictions, seed))


def calibrated(rows, targets=1, seed=0):
    """Labels, and the true probabilities that they were drawn with."""
    random = np.random.default_rng(seed)
    probabilities = expit(random.normal(-1.5, 1.5, (rows, targets)))
    return random.random((rows, targets)) < probabilities, probabilities
