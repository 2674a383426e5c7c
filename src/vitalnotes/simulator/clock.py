"""Simulated time: whole minutes since 1970."""

import numpy as np
import pyarrow as pa

HOUR = 60
DAY = 24 * HOUR


def minutes(amount: np.ndarray) -> np.ndarray:
    """Round down to whole minutes."""
    return np.floor(amount).astype(np.int64)


def ticks(
    start: np.ndarray, end: np.ndarray, step: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every `step` from each start up to its end: the span's index, the tick's number, its time."""
    counts = np.maximum((end - start) // step + 1, 0)
    span = np.repeat(np.arange(len(start)), counts)
    number = np.arange(counts.sum()) - (np.cumsum(counts) - counts)[span]
    return span, number, start[span] + number * step


def midnight(time: np.ndarray) -> np.ndarray:
    """The start of each time's day."""
    return time // DAY * DAY


def year(time: np.ndarray) -> np.ndarray:
    """The calendar year of each time."""
    return time.astype("datetime64[m]").astype("datetime64[Y]").astype(np.int64) + 1970


def stamp(time: np.ndarray, where: np.ndarray | None = None) -> pa.Array:
    """Timestamps to write, empty outside `where`."""
    return pa.array(time * 60, pa.timestamp("s"), mask=None if where is None else ~where)


def date(time: np.ndarray, where: np.ndarray | None = None) -> pa.Array:
    """Dates to write, empty outside `where`."""
    return stamp(midnight(time), where).cast(pa.date32())
