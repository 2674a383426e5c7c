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
    """The scaling's inputs and, except among the paper's 42 columns, the time in the unit."""
    return scaling.width + (not scaling.as_benchmark)


def hourly_series(charts: Charts, last_hours: np.ndarray, scaling: Scaling) -> HourlySeries:
    """Nothing is filled backward, since every hour may be scored."""
    lengths = last_hours.astype(np.int64)
    starts, width = np.cumsum(lengths) - lengths, scaling.width
    values = torch.empty((int(lengths.sum()), input_width(scaling)), dtype=torch.float16)
    for grid in grids(charts, last_hours, scaling.columns):
        sizes = lengths[grid.stays]
        stay, hour = np.repeat(np.arange(len(sizes)), sizes), ranges(0 * sizes, sizes)
        binned = grid.binned[stay, hour]
        filled = np.where(np.isnan(binned), grid.carried[stay, hour], binned)
        if scaling.as_benchmark:
            normals = [BENCHMARK_NORMALS[column.variable] for column in scaling.columns]
            filled = np.where(np.isnan(filled), normals, filled)
        lines = torch.from_numpy(ranges(starts[grid.stays], sizes))
        values[lines, :width] = torch.from_numpy(scaling.inputs(filled, binned)).half()
        values[lines, width:] = scaled_time(torch.from_numpy(hour + 1))[:, None].half()
    return HourlySeries(values, starts, lengths)
