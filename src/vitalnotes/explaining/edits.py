"""Copies of a stay's chart that lack some notes, passages or variables."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from vitalnotes.charts import Cells, Charts, Notes, Rows, Series
from vitalnotes.clinical.variables import GCS_PARTS, VARIABLES
from vitalnotes.scoring.densities import Densities, Density


class Passage(NamedTuple):
    """`text[start:end]` of one of the charts' notes."""

    note: int
    start: int
    end: int


# What to take out: notes by their place in the charts, variables by name, and passages.
Cuts = frozenset[int | str | Passage]


class Edit(NamedTuple):
    """One target of one stay, to be scored at some rising hours without the `cuts`."""

    stay: int
    hours: tuple[int, ...]
    target: int = 0
    cuts: Cuts = frozenset()

    def without(self, *cuts: Cuts) -> "Edit":
        return self._replace(cuts=self.cuts.union(*cuts))

    def at_last_hour(self) -> "Edit":
        return self._replace(hours=self.hours[-1:])


def stand_in(densities: Densities, target: int, variable: str) -> float | str | None:
    """The value or level that takes a variable's place, or None if it is deleted.

    A model has never seen a stay without a heart rate, and may read the gap as an extreme value.
    So what most patients without the outcome have is made typical of them.
    """
    classes = densities[target].get(variable) if densities else None
    usual = classes.negative if classes else Density(charted=0)
    if usual.charted < 0.5:
        return None
    return max(usual.levels, key=usual.levels.__getitem__) if usual.levels else usual.typical


class Editor:
    """Makes edited copies of the stays in some charts."""

    def __init__(self, charts: Charts, densities: Densities) -> None:
        self.charts, self._densities = charts, densities
        self._series = {series: number for number, series in enumerate(charts.series)}
        self._variables = np.array([series.variable for series in charts.series], str)
        names, self._variable_of = np.unique(self._variables, return_inverse=True)
        self._numbers = {name: number for number, name in enumerate(names.tolist())}
        self._stand_ins = cache(self._find_stand_ins)
        stays = np.arange(len(charts.stay_ids) + 1)
        self._first_cells = np.searchsorted(charts.cells.stay, stays)
        self._first_notes = np.searchsorted(charts.notes.stay, stays)

    def notes(self, edit: Edit) -> np.ndarray:
        """The places of the stay's notes up to the last hour, cut or not."""
        notes = np.arange(*self._first_notes[edit.stay : edit.stay + 2])
        return notes[self.charts.notes.hour[notes] <= edit.hours[-1]]

    def cells(self, edit: Edit) -> Cells:
        """The stay's cells up to the last hour, cut or not."""
        own = slice(*self._first_cells[edit.stay : edit.stay + 2])
        cells = Cells(*(column[own] for column in self.charts.cells))
        in_time = cells.hour <= edit.hours[-1]
        return cells if in_time.all() else cells.take(in_time)

    def first_hours(self, edit: Edit) -> dict[str, int]:
        """When each of the stay's variables was first charted."""
        cells = self.cells(edit)
        falling = cells.take(np.argsort(-cells.hour))
        names = self._variables[falling.series].tolist()
        return dict(sorted(dict(zip(names, falling.hour.tolist(), strict=True)).items()))

    def copies(self, edits: Sequence[Edit]) -> tuple[Charts, Rows]:
        """A stay for each edit, and its rows."""
        cells = [self._edited_cells(edit) for edit in edits]
        notes = [self._edited_notes(edit) for edit in edits]
        numbers = np.arange(len(edits), dtype=np.int32)
        charts = Charts(
            tuple(map(str, numbers)),
            tuple(self._series),
            Cells(numbers.repeat([len(own.hour) for own in cells]), *_joined(cells)),
            Notes(numbers.repeat([len(own.hour) for own in notes]), *_joined(notes)),
        )
        hours = np.concatenate([edit.hours for edit in edits], dtype=np.int32)
        return charts, Rows(numbers.repeat([len(edit.hours) for edit in edits]), hours)

    def _edited_notes(self, edit: Edit) -> Notes:
        kept = [note for note in self.notes(edit).tolist() if note not in edit.cuts]
        notes = self.charts.notes.take(np.array(kept, int))
        passages = defaultdict(list)
        for cut in edit.cuts:
            if isinstance(cut, Passage) and cut.note not in edit.cuts:
                passages[kept.index(cut.note)].append(cut)
        for place, own in passages.items():
            for _, start, end in own:
                # Blanks keep the other passages' offsets, and the lines that sentences rest on.
                text = notes.text[place]
                notes.text[place] = text[:start] + " " * (end - start) + text[end:]
        return notes

    def _edited_cells(self, edit: Edit) -> Cells:
        cells = self.cells(edit)
        if not (names := {cut for cut in edit.cuts if isinstance(cut, str)}):
            return cells
        is_cut = np.zeros(len(self._numbers), bool)
        is_cut[[self._numbers[name] for name in names]] = True
        own = is_cut[self._variable_of[cells.series]]
        values, series = self._stand_ins(edit.target)
        value = np.where(own, values[cells.series], cells.value)
        for name in GCS_PARTS if "gcs_total" not in names else ():
            typical = stand_in(self._densities, edit.target, name) if name in names else None
            if isinstance(typical, float):
                part = cells.take((self._variables == name)[cells.series])
                self._move_total(cells, value, part, typical)
        edited = cells._replace(
            value=value, series=np.where(own, series[cells.series], cells.series)
        )
        return edited.take(~np.isnan(value))

    def _find_stand_ins(self, target: int) -> tuple[np.ndarray, np.ndarray]:
        """For each series, the value and the series that take its place. NaN deletes it."""
        values = np.full(len(self._variables), np.nan, np.float32)
        series = np.arange(len(self._variables), dtype=np.int32)
        for name, number in self._numbers.items():
            own, typical = self._variable_of == number, stand_in(self._densities, target, name)
            if isinstance(typical, str):
                series[own] = self._series.setdefault(Series(name, typical), len(self._series))
                values[own] = 1
            elif typical is not None:
                values[own] = typical
        return values, series

    def _move_total(self, cells: Cells, value: np.ndarray, part: Cells, typical: float) -> None:
        """The total holds the part, and would otherwise still give it away."""
        total = np.flatnonzero((self._variables == "gcs_total")[cells.series])
        part, scale = part.take(np.argsort(part.hour)), VARIABLES["gcs_total"]
        latest = np.searchsorted(part.hour, cells.hour[total], side="right")
        moved = value[total] + np.r_[0, typical - part.value][latest]
        value[total] = moved.clip(scale.valid_low, scale.valid_high)


def _joined(parts: Sequence[Cells] | Sequence[Notes]) -> list[np.ndarray]:
    """Each column but the stay's number."""
    return [np.concatenate(column) for column in list(zip(*parts, strict=True))[1:]]
