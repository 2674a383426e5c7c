"""Scoring stays with a saved model."""

import numpy as np
import pyarrow as pa

from vitalnotes.charting.reading import read_charts
from vitalnotes.progress import say
from vitalnotes.records.schema import Records
from vitalnotes.scoring.cautions import data_cautions
from vitalnotes.scoring.roster import familiar_stays
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.tasks.samples import UNKNOWN, Samples

_STAYS_LOOKED_UP = 1000


def predict_samples(saved: SavedModel, records: Records, samples: Samples) -> pa.Table:
    """The predictions table of some samples, labelled or not."""
    if saved.settings.protocol == "paper":
        say("Caution: This model is of the paper protocol, and reads facts before they are known.")
    if share := _share_learnt_from(saved, samples):
        say(
            f"Caution: The model learnt from about {max(share, 0.01):.0%} of the labelled stays, "
            "so their scores flatter it. `vitalnotes evaluate` leaves them out."
        )
    probabilities, _ = score_samples(saved, records, samples)
    return with_scores(samples.table(), probabilities, saved.calibration.alerts(probabilities))


def _share_learnt_from(saved: SavedModel, samples: Samples) -> float:
    labelled = np.unique(samples.rows.stay[samples.labels[:, 0] != UNKNOWN])
    if not len(labelled):
        return 0
    some = np.random.default_rng(0).permutation(labelled)[:_STAYS_LOOKED_UP]
    return float(familiar_stays(saved.roster, samples.stays.take(some)).trained_on.mean())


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
    return saved.probabilities(charts, samples.rows), cautions


def with_scores(samples: pa.Table, probabilities: np.ndarray, alerts: np.ndarray) -> pa.Table:
    """Add scores `[rows, targets]` to a samples table."""
    scored = samples.append_column("probability", pa.array(probabilities.ravel()))
    return scored.append_column("alert", pa.array(alerts.ravel().astype(np.int8)))
