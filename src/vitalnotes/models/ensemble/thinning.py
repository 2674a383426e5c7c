"""Charts as a hospital with other habits might have kept them.

How often a patient is measured says much, but says something else at each site. Trees that are
grown on thinned charts lean on it less.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from vitalnotes.charts import Charts, Rows, entries_of
from vitalnotes.models.ensemble.table import Table
from vitalnotes.models.summaries import gathered

_ABSENT = 0.2  # the chance that a stay lacks a variable, unless that is charted most hours
_MOST_LOST, _MOST_LOST_IF_FREQUENT = 0.7, 0.3  # the share of a repeated variable's values
_STAYS_AT_ONCE = 2000


def thinned_matrix(table: Table, charts: Charts, rows: Rows, seed: int) -> np.ndarray:
    """`[rows, features]`, after each stay has lost its own share of each variable."""
    names, variable = np.unique([one.variable for one in charts.series], return_inverse=True)
    repeated, frequent = (
        np.isin(names, [table.columns[place].variable for place in places])
        for places in (table.repeated, table.frequent)
    )
    most_lost = np.where(frequent, _MOST_LOST_IF_FREQUENT, _MOST_LOST) * repeated
    random = np.random.default_rng(seed)

    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        every = np.unique(rows.stay)
        for stays in np.array_split(every, 1 + len(every) // _STAYS_AT_ONCE):
            absent, lost = random.random((2, len(stays), len(names)))
            lost = np.where((absent < _ABSENT) & ~frequent, 1, lost * most_lost)
            index, owner = entries_of(charts.cells.stay, stays)
            kept = random.random(len(index)) >= lost[owner, variable[charts.cells.series[index]]]
            own, _ = entries_of(rows.stay, stays)
            thinned = replace(charts, cells=charts.cells.take(index[kept]))
            yield own, table.matrix(thinned, rows.take(own))

    return gathered(blocks(), len(rows.stay))
