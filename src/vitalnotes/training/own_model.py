"""A split as a researcher needs it, to put a model of their own beside ours."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from vitalnotes.charting.reading import read_charts
from vitalnotes.charts import Charts, Rows, entries_of
from vitalnotes.errors import InputError
from vitalnotes.grids import grids
from vitalnotes.records.schema import Records
from vitalnotes.settings import Settings
from vitalnotes.tasks.samples import Samples
from vitalnotes.tasks.splits import SPLITS
from vitalnotes.training.fitting import split_examples


@dataclass(frozen=True)
class Split:
    """`labels` is `[rows, targets]`, and `samples` has a line for each of its cells, in order.

    A chart runs to its stay's last row, so a model may read only the hours up to a row's own.
    All splits list the same `charts.series`.
    """

    charts: Charts
    rows: Rows
    labels: np.ndarray
    samples: pa.Table

    def latest(self) -> np.ndarray:
        """`[rows, series]`: the latest value known at each row's hour, or NaN."""
        charts, rows = self.charts, self.rows
        values = np.empty((len(rows.stay), len(charts.series)), np.float32)
        for grid in grids(charts, rows.last_hours(len(charts.stay_ids)), charts.series):
            places, owner = entries_of(rows.stay, grid.stays)
            values[places] = grid.carried[owner, rows.hour[places] - 1]
        return values

    def predictions(self, probabilities: ArrayLike) -> pa.Table:
        """The samples with a probability for each label: a table that `compare` takes."""
        values = np.asarray(probabilities, float)
        if values.shape not in (self.labels.shape, (self.labels.size,)):
            cause = f"their shape is {values.shape}"
            raise InputError("probabilities", cause, f"Give the labels': {self.labels.shape}")
        return self.samples.append_column("probability", pa.array(values.ravel()))


def chart_splits(records: Records, samples: Samples, settings: Settings) -> dict[str, Split]:
    samples, split, _ = split_examples(records, samples, settings)
    charts, splits = read_charts(records, samples, settings), {}
    for name in SPLITS:
        own = samples.of_stays(split == name, name)
        splits[name] = Split(_of_stays(charts, split == name), own.rows, own.labels, own.table())
    return splits


def _of_stays(charts: Charts, kept: np.ndarray) -> Charts:
    number = np.cumsum(kept, dtype=np.int32) - 1
    cells = charts.cells.take(kept[charts.cells.stay])
    notes = charts.notes.take(kept[charts.notes.stay])
    return Charts(
        tuple(charts.stay_ids[stay] for stay in np.flatnonzero(kept)),
        charts.series,
        cells._replace(stay=number[cells.stay]),
        notes._replace(stay=number[notes.stay]),
    )
