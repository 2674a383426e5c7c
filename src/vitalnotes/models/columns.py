"""Which series a model reads: those that its training patients have."""

import numpy as np

from vitalnotes.charts import Cells, Charts, Series
from vitalnotes.grids import OTHER_LEVEL
from vitalnotes.models.model import FEWEST_PATIENTS, Examples

_MOST_COLUMNS = 500


def training_cells(charts: Charts, train: Examples) -> Cells:
    last_hours = train.rows.last_hours(len(charts.stay_ids))
    return charts.cells.take(charts.cells.hour <= last_hours[charts.cells.stay])


def choose_columns(charts: Charts, cells: Cells, train: Examples) -> tuple[Series, ...]:
    """The series that the most patients have. Rare levels of a variable share one column."""
    stays = np.unique(train.rows.stay)
    patient_of = np.zeros(len(charts.stay_ids), np.int64)
    patient_of[stays] = train.patients_of(stays)
    pairs = np.unique(patient_of[cells.stay] * len(charts.series) + cells.series)
    patients = np.bincount(pairs % len(charts.series), minlength=len(charts.series))
    ranked = sorted(zip(-patients, charts.series, strict=True))[:_MOST_COLUMNS]
    shared = {series for count, series in ranked if -count >= FEWEST_PATIENTS}
    others = {Series(series.variable, OTHER_LEVEL) for series in shared if series.level}
    return tuple(sorted(shared | others))


def values_by_column(charts: Charts, cells: Cells, columns: tuple[Series, ...]) -> list[np.ndarray]:
    number = {series: index for index, series in enumerate(charts.series)}
    return [cells.value[cells.series == number.get(column, -1)] for column in columns]
