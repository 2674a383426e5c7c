"""Every hour of each stay, filled forward and scaled."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from vitalnotes.charts import Charts, ranges
from vitalnotes.clinical.variables import BENCHMARK_NORMALS
from vitalnotes.grids import grids
from vitalnotes.models.windows import Scaling
from vitalnotes.networks.embeddings import scaled_time

_FRESH_HOURS = 12
_FARTHEST = 1000  # deviations from the usual, well within float16


@dataclass(frozen=True)
class HourlySeries:
    """Stay `i` has the `lengths[i]` lines of `values` from `starts[i]`."""

    values: Tensor  # float16, which halves the largest array of a training
    starts: np.ndarray
    lengths: np.ndarray

    def packed(self, stays: np.ndarray) -> Tensor:
        """`[hours, inputs]`, stay after stay."""
        lines = torch.from_numpy(ranges(self.starts[stays], self.lengths[stays]))
        return self.values.index_select(0, lines)


def input_width(scaling: Scaling) -> int:
    """The paper's 42 columns stand alone. Others are followed by their history and the time."""
    return scaling.width + (0 if scaling.as_benchmark else 2 * len(scaling.columns) + 1)


def hourly_series(charts: Charts, last_hours: np.ndarray, scaling: Scaling) -> HourlySeries:
    """Nothing is filled backward, since every hour may be scored."""
    lengths = last_hours.astype(np.int64)
    starts = np.cumsum(lengths) - lengths
    values = torch.empty((int(lengths.sum()), input_width(scaling)), dtype=torch.float16)
    for grid in grids(charts, last_hours, scaling.columns):
        sizes = lengths[grid.stays]
        stay, hour = np.repeat(np.arange(len(sizes)), sizes), ranges(0 * sizes, sizes)
        binned = grid.binned[stay, hour]
        filled = np.where(np.isnan(binned), grid.carried[stay, hour], binned)
        if scaling.as_benchmark:
            normals = [BENCHMARK_NORMALS[column.variable] for column in scaling.columns]
            parts = [scaling.inputs(np.where(np.isnan(filled), normals, filled), binned)]
        else:
            freshness, mean = (each[stay, hour] for each in _history(grid.binned))
            change = np.nan_to_num(np.arcsinh((filled - mean) / np.array(scaling.spreads, "f4")))
            time = scaled_time(torch.from_numpy(hour + 1))[:, None].numpy()
            parts = [scaling.inputs(filled, binned), freshness, change, time]
        inputs = torch.from_numpy(np.hstack(parts, dtype=np.float32)).clamp_(-_FARTHEST, _FARTHEST)
        values[torch.from_numpy(ranges(starts[grid.stays], sizes))] = inputs.half()
    return HourlySeries(values, starts, lengths)


def _history(binned: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`[stays, hours, columns]`: how fresh the latest value is, from 1 to 0; the mean so far."""
    seen, hours = ~np.isnan(binned), np.arange(binned.shape[1], dtype=np.float32)[:, None]
    latest = np.maximum.accumulate(np.where(seen, hours, -np.inf), axis=1)
    counts = seen.cumsum(axis=1, dtype=np.float32)
    mean = np.nancumsum(binned, axis=1) / np.maximum(counts, 1)
    return np.exp((latest - hours) / _FRESH_HOURS), mean
