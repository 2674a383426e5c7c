"""Scoring stays with a saved model."""

import numpy as np
import pyarrow as pa

from vitalnotes.charting.reading import read_charts
from vitalnotes.progress import say
from vitalnotes.records.schema import Records
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.tasks.samples import Samples

_NAMES_SHOWN = 12


def predict_samples(saved: SavedModel, records: Records, samples: Samples) -> pa.Table:
    """The predictions table of some samples, labelled or not."""
    table = samples.table()
    if not len(table):
        return with_scores(table, np.zeros(0), np.zeros(0, bool))
    charts = read_charts(records, samples, saved.settings)
    present = {charts.series[index].variable for index in np.unique(charts.cells.series)}
    present |= {"notes"} if len(charts.notes.stay) else set()
    if absent := sorted(saved.model.variables - present):
        more = f" and {len(absent) - _NAMES_SHOWN} more" if len(absent) > _NAMES_SHOWN else ""
        say(f"The model reads what these stays lack: {', '.join(absent[:_NAMES_SHOWN])}{more}.")
    probabilities = saved.calibration.probabilities(saved.model.logits(charts, samples.rows))
    return with_scores(table, probabilities, saved.calibration.alerts(probabilities))


def with_scores(samples: pa.Table, probabilities: np.ndarray, alerts: np.ndarray) -> pa.Table:
    """Add scores `[rows, targets]` to a samples table."""
    scored = samples.append_column("probability", pa.array(probabilities.ravel()))
    return scored.append_column("alert", pa.array(alerts.ravel().astype(np.int8)))
