"""Variables that no measurement holds: age, sex, and the GCS total from its parts."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.charts import Cells, Charts, Series, join_cells
from vitalnotes.clinical.variables import GCS_PARTS
from vitalnotes.grids import grids


def with_derived(charts: Charts, stays: pa.Table, last_hours: np.ndarray) -> Charts:
    """Add age and sex at hour 1, and a GCS total wherever a part arrives and no total does."""
    derived = [Series(name) for name in ("age", "sex", "gcs_total")]
    series = (*charts.series, *(one for one in derived if one not in charts.series))
    age, sex, gcs_total = map(series.index, derived)
    parts = [
        charts.cells,
        _at_admission(age, stays["age"]),
        _at_admission(sex, pc.index_in(stays["sex"], pa.array(["F", "M"]))),
    ]
    columns = [Series(name) for name in (*GCS_PARTS, "gcs_total")]
    if set(columns[:3]) <= set(series):
        for grid in grids(charts, last_hours, columns):
            arrived = ~np.isnan(grid.binned)
            total = np.where(arrived, grid.binned, grid.carried)[..., :3].sum(axis=2)
            known = arrived[..., :3].any(axis=2) & ~arrived[..., 3] & ~np.isnan(total)
            stay, hour = np.nonzero(known)
            # A total with an outdated part is as old as that part, so it is not carried forward.
            own, latest = grid.binned_at[stay, hour, :3], grid.observed[stay, hour, :3]
            outdated = arrived[stay, hour, :3] & (own < latest)
            observed = np.where(outdated, own, latest.max(axis=1, keepdims=True)).min(axis=1)
            parts.append(_cells(grid.stays[stay], hour + 1, gcs_total, total[known], observed))
    return replace(charts, series=series, cells=join_cells(parts))


def _at_admission(series: int, values: pa.ChunkedArray) -> Cells:
    stay = np.flatnonzero(pc.is_valid(values).to_numpy())
    return _cells(stay, np.ones_like(stay), series, values.drop_null().to_numpy(), stay * 0)


def _cells(
    stay: np.ndarray, hour: np.ndarray, series: int, value: np.ndarray, observed: np.ndarray
) -> Cells:
    return Cells(
        stay.astype(np.int32),
        hour.astype(np.int32),
        np.full(len(stay), series, np.int32),
        value.astype(np.float32),
        observed.astype(np.int32),
    )
