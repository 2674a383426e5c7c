"""Scoring stays with a saved model."""

import numpy as np
import pyarrow as pa

from vitalnotes.charting.reading import read_charts
from vitalnotes.progress import say
from vitalnotes.records.schema import Records
from vitalnotes.scoring.cautions import data_cautions
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.tasks.samples import Samples


def predict_samples(saved: SavedModel, records: Records, samples: Samples) -> pa.Table:
    """The predictions table of some samples, labelled or not."""
    probabilities, _ = score_samples(saved, records, samples)
    return with_scores(samples.table(), probabilities, saved.calibration.alerts(probabilities))


def score_samples(
    saved: SavedModel, records: Records, samples: Samples
) -> tuple[np.ndarray, list[str]]:
    """Probabilities `[rows, targets]`, and the cautions that were printed before them."""
    if not len(samples.labels):
        return np.zeros(samples.labels.shape), []
    charts = read_charts(records, samples, saved.settings)
    cautions = data_cautions(saved.usual, charts, samples.rows)
    for caution in cautions:
        say(f"Caution: {caution}")
    return saved.calibration.probabilities(saved.model.logits(charts, samples.rows)), cautions


def with_scores(samples: pa.Table, probabilities: np.ndarray, alerts: np.ndarray) -> pa.Table:
    """Add scores `[rows, targets]` to a samples table."""
    scored = samples.append_column("probability", pa.array(probabilities.ravel()))
    return scored.append_column("alert", pa.array(alerts.ravel().astype(np.int8)))
