"""Single numbers from a chart, each of which might give the outcome away."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vitalnotes.charts import Charts, Rows, entries_of
from vitalnotes.models.model import FEWEST_PATIENTS


class Clue(NamedTuple):
    name: str
    is_value: bool  # or else it counts what was charted
    scores: np.ndarray  # [rows], NaN where there is no value


def clues_of(charts: Charts, rows: Rows) -> Iterator[Clue]:
    """What each row's chart holds by its hour. A category is patient text, so it is not named."""
    size = len(rows.stay)
    places, row = entries_of(charts.cells.stay, rows.stay)
    in_time = charts.cells.hour[places] <= rows.hour[row]
    cells, row = charts.cells.take(places[in_time]), row[in_time]
    yield Clue("the number of values", False, np.bincount(row, minlength=size))
    newest = np.zeros(size, np.int32)
    np.maximum.at(newest, row, cells.hour)
    yield Clue("the hours since the last value", False, rows.hour - newest)

    order = np.argsort(cells.series, kind="stable")
    series, starts = np.unique(cells.series[order], return_index=True)
    counts: dict[str, np.ndarray] = {}
    for number, own in zip(series, np.split(order, starts)[1:], strict=True):
        variable, level = charts.series[number]
        count = np.bincount(row[own], minlength=size)
        counts[variable] = counts.get(variable, 0) + count
        if np.count_nonzero(count) < FEWEST_PATIENTS:
            continue
        if level:
            yield Clue(f"one category of {variable}", False, count)
            continue
        own = own[np.lexsort((cells.observed[own], row[own]))]
        last = own[np.diff(row[own], append=-1) != 0]
        latest = np.full(size, np.nan)
        latest[row[last]] = cells.value[last]
        if len(np.unique(cells.value[own])) == 2:  # a flag is charting, with 0 for not given
            given = np.bincount(row[own], cells.value[own] == cells.value[own].max(), size)
            yield Clue(f"the flag {variable}", False, given)
        yield Clue(f"the value of {variable}", True, latest)
    for variable, count in counts.items():
        if np.count_nonzero(count) >= FEWEST_PATIENTS:
            yield Clue(f"how often {variable} is charted", False, count)

    places, row = entries_of(charts.notes.stay, rows.stay)
    in_time = charts.notes.hour[places] <= rows.hour[row]
    notes, row = charts.notes.take(places[in_time]), row[in_time]
    if len(row):
        yield Clue("the number of notes", False, np.bincount(row, minlength=size))
        letters = np.bincount(row, [len(text) for text in notes.text], size)
        yield Clue("the length of the notes", False, letters)
