"""The task of the PhysioNet/CinC Challenge 2019: warn of sepsis six hours before its onset."""

import numpy as np

from vitalnotes.charts import Rows
from vitalnotes.clinical.utility import alarm_gain
from vitalnotes.tasks.cohort import Cohort, Task
from vitalnotes.tasks.sepsis import SEPSIS_WORDS

_LEAD = 6


def _hours(cohort: Cohort) -> None:
    cohort.score_hourly()
    cohort.keep_alive()


def _labels(cohort: Cohort) -> str:
    cohort.require("sepsis_onset", "times of sepsis onset (sepsis_time)")
    cohort.keep_ended()
    cohort.keep_timed("With more than a date for any onset", "onset", _LEAD)
    return f"[coalesce(hour >= onset - {_LEAD}, false)]"


def _gains(rows: Rows, labels: np.ndarray) -> np.ndarray:
    """As in the challenge's scorer, the onset is six hours after a stay's first positive label."""
    onset = np.full(rows.stay.max() + 1, np.nan)
    positive = labels[:, 0] == 1
    np.fmin.at(onset, rows.stay[positive], rows.hour[positive] + _LEAD)
    return alarm_gain(rows.hour - onset[rows.stay])


SEPSIS_ONSET = Task(
    name="sepsis-onset",
    question=f"Every hour: has sepsis begun, or will it within {_LEAD} hours?",
    hours=_hours,
    labels=_labels,
    withheld=SEPSIS_WORDS,
    gains=_gains,
    warns_of=("sepsis_onset", 12),  # as early as the utility rewards
    caution="Hours after the onset are positive too, so AUROC mixes warning with recognition. "
    "Utility rewards only timely alerts.",
)
