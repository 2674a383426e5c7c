"""Measurements into hourly bins."""

from typing import NamedTuple

import numpy as np

from vitalnotes.charts import Cells
from vitalnotes.records.availability import hour_of


class Readings(NamedTuple):
    """Equally long arrays, with times in seconds from admission."""

    stay: np.ndarray
    variable: np.ndarray
    series: np.ndarray  # the variable and, for a category, its level
    value: np.ndarray
    observed: np.ndarray
    available: np.ndarray
    entered: np.ndarray
    revisable: np.ndarray


def bin_readings(readings: Readings, used: np.ndarray, *, average: bool) -> Cells:
    """One cell for each stay, series and hour that has a `used` reading.

    It holds the mean, or else the latest observed value and of ties the largest. What was known
    before admission is never averaged: its latest value stands in if hour 1 has none of its own.
    """
    hour = hour_of(readings.available) * used  # An unused one may be centuries late.
    slot = readings.stay.astype(np.int64) * (hour.max(initial=0) + 1) + hour
    slot = slot * (readings.variable.max(initial=0) + 1) + readings.variable
    cell = slot * (readings.series.max(initial=0) + 1) + readings.series
    order = np.flatnonzero(used)
    order = order[np.argsort(cell[order])]
    if readings.revisable.any():
        order = order[~_superseded(slot[order], readings, order)]
    starts = _run_starts(cell[order])
    if not len(starts):
        return Cells(*(np.zeros(0, kind) for kind in ("i4", "i4", "i4", "f4", "i4")))

    observed, values, first = readings.observed[order], readings.value[order], order[starts]
    latest = np.maximum.reduceat(observed, starts)
    is_latest = observed == np.repeat(latest, np.diff(starts, append=len(order)))
    value = np.maximum.reduceat(np.where(is_latest, values, -np.inf), starts)
    if average:
        own = readings.available[order] >= 0
        total = np.add.reduceat(np.where(own, values, 0), starts, dtype=np.float64)
        count = np.add.reduceat(own, starts, dtype=np.int64)
        value = np.where(count > 0, total / np.maximum(count, 1), value)
    return Cells(
        stay=readings.stay[first].astype(np.int32),
        hour=hour[first].astype(np.int32),
        series=readings.series[first].astype(np.int32),
        value=value.astype(np.float32),
        observed=np.maximum(latest, -(2**30)).astype(np.int32),
    )


def _run_starts(*keys: np.ndarray) -> np.ndarray:
    """Where each run of equal sorted keys begins."""
    changes = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return np.flatnonzero(np.concatenate([[len(keys[0]) > 0], changes]))


def _superseded(slot: np.ndarray, readings: Readings, order: np.ndarray) -> np.ndarray:
    """Which readings, in `order`, have a later version in their slot: a stay, variable and hour.

    A version in a later slot leaves this one alone, and is carried forward from there. Under the
    paper protocol all versions share the slot of their chart time, so only the last is left.
    """
    repeats = np.diff(slot, prepend=-1) == 0
    rivals = np.flatnonzero((repeats | np.roll(repeats, -1)) & readings.revisable[order])
    superseded = np.zeros(len(slot), bool)
    if len(rivals):
        rivals = rivals[np.lexsort((readings.observed[order[rivals]], slot[rivals]))]
        starts = _run_starts(slot[rivals], readings.observed[order[rivals]])
        entered = readings.entered[order[rivals]]
        last = np.maximum.reduceat(entered, starts)
        superseded[rivals] = entered < np.repeat(last, np.diff(starts, append=len(rivals)))
    return superseded
