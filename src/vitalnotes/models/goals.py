"""What a model is fitted to: a weighted sample of the rows, with labels or the gain of an alert."""

from typing import NamedTuple

import numpy as np

from vitalnotes.charts import Rows
from vitalnotes.models.model import Examples

# Long after the onset an alert gains no utility, yet the risk must say that there is sepsis.
_WORTH_OF_A_LATE_ALERT = 0.5


class Goals(NamedTuple):
    rows: Rows
    labels: np.ndarray  # [rows, targets]
    weights: np.ndarray  # [rows]
    kept: np.ndarray  # [examples], whether each is among the rows

    @property
    def stay_weights(self) -> np.ndarray:
        """Summing to the number of stays, against which priors are set: hours are near copies."""
        return self.weights * len(np.unique(self.rows.stay)) / self.weights.sum()


def draw_goals(examples: Examples, most_of_a_class: int, seed: int) -> Goals:
    """Neighbouring hours are near copies, so a sample of the rows loses little.

    Where the task has a utility, the label is whether an alert gains, and the weight by how much.
    """
    labels, weights = examples.labels, np.ones(len(examples.labels))
    if examples.gains is not None:
        is_late = (labels[:, 0] == 1) & (examples.gains == 0)
        gains = np.where(is_late, _WORTH_OF_A_LATE_ALERT, examples.gains)
        labels, weights = (gains > 0)[:, None], np.abs(gains)
        weights = weights / weights.mean()
    positive = labels.any(axis=1).astype(np.intp)
    share = np.minimum(1, most_of_a_class / np.bincount(positive)[positive])
    kept = np.random.default_rng(seed).random(len(labels)) < share
    labels, weights = labels[kept].astype(np.int8), (weights / share)[kept]
    return Goals(examples.rows.take(kept), labels, weights, kept)
