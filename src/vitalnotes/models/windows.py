"""The filled and scaled hours before each row, for networks that score a fixed window."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from vitalnotes.charts import Charts, Rows, Series, entries_of, ranges
from vitalnotes.clinical.variables import BENCHMARK_NORMALS, BENCHMARK_SCORES, VARIABLES
from vitalnotes.grids import Grid, grids
from vitalnotes.models.columns import choose_columns, training_cells, values_by_column
from vitalnotes.models.model import Examples

# Attention grows with the square of the hours, so a longer stay shows only its last two weeks.
LONGEST_WINDOW = 14 * 24
# In float32 even a constant has a spread, of less than this share of its size.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Windows:
    """Row `i` has the `lengths[i]` lines of `values` from `starts[i]`."""

    values: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    def padded(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`[rows, hours, inputs]`, padded with each row's last hour, and the lengths."""
        lengths = self.lengths[rows]
        hours = np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)
        return self.values[self.starts[rows, None] + hours], lengths


class Scaling(BaseModel, frozen=True):
    """Each column's median and spread in the training patients.

    Normally an hour's inputs are the scaled values, their sizes (too high and too low are both ill
    signs), and marks for which were measured in that hour and at all. With `values_only` they are
    the sepsis paper's: the scaled values alone. `as_benchmark` they are the notes paper's 42
    columns: scores by level, the rest by mean and deviation, and no marks.
    """

    columns: tuple[Series, ...]
    centres: list[float]
    spreads: list[float]
    as_benchmark: bool
    values_only: bool = False

    @property
    def width(self) -> int:
        nothing = np.zeros((0, len(self.columns)), np.float32)
        return self.inputs(nothing, nothing).shape[1]

    def windows(self, charts: Charts, rows: Rows) -> Windows:
        lengths = np.minimum(rows.hour, LONGEST_WINDOW).astype(np.int64)
        starts = np.cumsum(lengths) - lengths
        values = np.empty((lengths.sum(), self.width), np.float32)
        for grid in grids(charts, rows.last_hours(len(charts.stay_ids)), self.columns):
            places, owner = entries_of(rows.stay, grid.stays)
            sizes, ends = lengths[places], rows.hour[places]
            stay, hour = np.repeat(owner, sizes), ranges(ends - sizes, sizes)
            binned = grid.binned[stay, hour]
            filled = np.where(np.isnan(binned), grid.carried[stay, hour], binned)
            earliest = np.repeat(self._before_the_first(grid, owner, ends), sizes, axis=0)
            filled = np.where(np.isnan(filled), earliest, filled)
            values[ranges(starts[places], sizes)] = self.inputs(filled, binned)
        return Windows(values, starts, lengths)

    def _before_the_first(self, grid: Grid, owner: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """`[rows, columns]`: the first value, if it came by the row's hour. This fills backward."""
        if self.as_benchmark:
            normals = [BENCHMARK_NORMALS[column.variable] for column in self.columns]
            return np.tile(np.array(normals, np.float32), (len(owner), 1))
        first = np.isnan(grid.carried).argmin(axis=1, keepdims=True)
        value = np.take_along_axis(grid.carried, first, axis=1)[owner, 0]
        return np.where(first[owner, 0] < ends[:, None], value, np.nan)

    def inputs(self, filled: np.ndarray, binned: np.ndarray) -> np.ndarray:
        """`[hours, width]`, from the filled values and those that each hour itself brought."""
        scaled = np.nan_to_num((filled - self.centres) / self.spreads)
        if not self.as_benchmark:
            # Labs have long tails, which the inverse hyperbolic sine draws in.
            scaled = np.arcsinh(scaled)
            if self.values_only:
                return scaled
            return np.hstack([scaled, np.abs(scaled), ~np.isnan(binned), ~np.isnan(filled)])
        parts = []
        for index, (name, _) in enumerate(self.columns):
            levels = np.arange(VARIABLES[name].valid_low, VARIABLES[name].valid_high + 1)
            is_score = name in BENCHMARK_SCORES
            parts.append(filled[:, [index]].round() == levels if is_score else scaled[:, [index]])
        return np.hstack(parts)


def fit_scaling(charts: Charts, train: Examples, *, as_benchmark: bool) -> Scaling:
    cells = training_cells(charts, train)
    columns = choose_columns(charts, cells, train)
    if as_benchmark:
        columns = tuple(map(Series, BENCHMARK_NORMALS))
    centres, spreads = [], []
    for column, values in zip(columns, values_by_column(charts, cells, columns), strict=True):
        if column.level or not len(values):
            values = np.array([BENCHMARK_NORMALS.get(column.variable, 0)])
        if as_benchmark:
            centre, measures = values.mean(), [values.std()]
        else:
            low, centre, high = np.quantile(values, [0.16, 0.5, 0.84])
            measures = [(high - low) / 2, values.std()]
        centres.append(float(centre))
        spreads.append(float(next((m for m in measures if m > _ROUNDING * abs(centre)), 1)))
    return Scaling(columns=columns, centres=centres, spreads=spreads, as_benchmark=as_benchmark)
