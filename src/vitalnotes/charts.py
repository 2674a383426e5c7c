"""What models see: each stay's observed values and notes by hour, unfilled and unscaled.

Charts hold nothing that was known only afterwards: no outcome, code or length of stay.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np


class Series(NamedTuple):
    """A numeric variable, or one level of a variable whose values are categories."""

    variable: str
    level: str = ""

    def __str__(self) -> str:
        return f"{self.variable}={self.level}" if self.level else self.variable


class Cells(NamedTuple):
    """Equally long arrays, sorted by stay, with one entry for each filled bin of each series."""

    stay: np.ndarray  # int32, into `Charts.stay_ids`
    hour: np.ndarray  # int32, from 1: the bin in which the value became available
    series: np.ndarray  # int32, into `Charts.series`
    value: np.ndarray  # float32
    observed: np.ndarray  # int32, seconds from admission

    def take(self, index: np.ndarray) -> "Cells":
        return Cells(*(column[index] for column in self))


class Notes(NamedTuple):
    """Equally long arrays, sorted by stay and then by when each note became available."""

    stay: np.ndarray
    hour: np.ndarray
    category: np.ndarray  # of str
    text: np.ndarray  # of str

    def take(self, index: np.ndarray) -> "Notes":
        return Notes(*(column[index] for column in self))


class Rows(NamedTuple):
    """The moments to score, sorted by stay and hour."""

    stay: np.ndarray
    hour: np.ndarray

    def take(self, index: np.ndarray) -> "Rows":
        return Rows(self.stay[index], self.hour[index])

    def last_hours(self, stays: int) -> np.ndarray:
        """Each stay's latest row, and 0 for a stay that has none."""
        last = np.zeros(stays, np.int32)
        np.maximum.at(last, self.stay, self.hour)
        return last


@dataclass(frozen=True)
class Charts:
    """The charts of any number of stays."""

    stay_ids: tuple[str, ...]
    series: tuple[Series, ...]
    cells: Cells
    notes: Notes


def join_cells(parts: Sequence[Cells]) -> Cells:
    """The cells of the same stays from several sources."""
    cells = Cells(*map(np.concatenate, zip(*parts, strict=True)))
    return cells.take(np.argsort(cells.stay, kind="stable"))


def concatenate(parts: Sequence[Charts]) -> Charts:
    """The charts of different stays, one after another."""
    series = sorted({one for part in parts for one in part.series})
    number = {one: index for index, one in enumerate(series)}
    cells, notes, first = [], [], 0
    for part in parts:
        renumbered = np.array([number[one] for one in part.series], np.int32)
        cells.append(
            part.cells._replace(stay=part.cells.stay + first, series=renumbered[part.cells.series])
        )
        notes.append(part.notes._replace(stay=part.notes.stay + first))
        first += len(part.stay_ids)
    return Charts(
        tuple(chain.from_iterable(part.stay_ids for part in parts)),
        tuple(series),
        Cells(*map(np.concatenate, zip(*cells, strict=True))),
        Notes(*map(np.concatenate, zip(*notes, strict=True))),
    )


def moment_keys(facts: Rows | Notes) -> np.ndarray:
    """Numbers that sort by stay and then by hour."""
    return (facts.stay.astype(np.int64) << 32) + facts.hour


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """`arange(start, start + size)` for each pair, end to end."""
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())


def entries_of(sorted_stays: np.ndarray, stays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where some stays' entries lie in a sorted array, and whose each is: a place in `stays`."""
    stays = stays.astype(sorted_stays.dtype)
    starts = np.searchsorted(sorted_stays, stays)
    sizes = np.searchsorted(sorted_stays, stays, side="right") - starts
    return ranges(starts, sizes), np.repeat(np.arange(len(stays)), sizes)
