"""Charts as dense arrays `[stays, hours, columns]`, with values carried forward.

Every operation runs along one stay's own hours, so nothing depends on the other stays in a block
or on a later hour.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vitalnotes.charts import Charts, Series, entries_of

NEVER = np.iinfo(np.int32).min
OTHER_LEVEL = "(other)"

_BLOCK_CELLS = 500_000


@dataclass(frozen=True)
class Grid:
    """Index 0 along the hours is hour 1. Floats are NaN where there is nothing."""

    stays: np.ndarray
    binned: np.ndarray  # the value that became available in this bin
    binned_at: np.ndarray  # when that was observed, in seconds, or NEVER
    carried: np.ndarray  # the latest observed value so far; for a level, 1 while it is the latest
    observed: np.ndarray  # when that was observed


def grids(charts: Charts, last_hours: np.ndarray, columns: Sequence[Series]) -> Iterator[Grid]:
    """Blocks of stays of like length, which cover each stay up to its last hour, if it has one.

    A level that is not among the columns goes to its variable's `OTHER_LEVEL`, if that is.
    """
    number = {column: index for index, column in enumerate(columns)}
    other = {c.variable: number[c] for c in columns if c.level == OTHER_LEVEL}
    column_of = np.array(
        [number.get(s, other.get(s.variable, -1) if s.level else -1) for s in charts.series], int
    )
    waiting = np.argsort(-last_hours, kind="stable")[: np.count_nonzero(last_hours)]
    while len(waiting):
        hours = int(last_hours[waiting[0]])
        size = max(1, _BLOCK_CELLS // (hours * max(1, len(columns))))
        yield _grid(charts, waiting[:size], hours, columns, column_of)
        waiting = waiting[size:]


def _grid(
    charts: Charts, stays: np.ndarray, hours: int, columns: Sequence[Series], column_of: np.ndarray
) -> Grid:
    index, owner = entries_of(charts.cells.stay, stays)
    cells = charts.cells.take(index)
    column = column_of[cells.series]
    used = (column >= 0) & (cells.hour <= hours)
    place = ((owner * hours + cells.hour - 1) * len(columns) + column)[used]

    shape = len(stays), hours, len(columns)
    binned = np.full(shape, np.nan, np.float32)
    binned.ravel()[place] = cells.value[used]
    times = np.full(shape, NEVER, np.int32)
    np.maximum.at(times.ravel(), place, cells.observed[used])

    # A value that was entered late does not displace one that was observed after it.
    observed = np.maximum.accumulate(times, axis=1)
    newest = np.where(times == observed, np.arange(hours, dtype=np.int32)[:, None], 0)
    newest = np.maximum.accumulate(newest, axis=1)
    carried = np.take_along_axis(binned, newest, axis=1)

    for variable in {column.variable for column in columns if column.level}:
        levels = [i for i, c in enumerate(columns) if c.level and c.variable == variable]
        latest = observed[..., levels].max(axis=2, keepdims=True)
        # Of the levels that were observed last, a correction outdates what came in earlier bins.
        arrived = np.where(observed[..., levels] == latest, newest[..., levels], -1)
        holds = arrived == arrived.max(axis=2, keepdims=True)
        carried[..., levels] = np.where(latest == NEVER, np.nan, holds)
    return Grid(stays, binned, times, carried, observed)
