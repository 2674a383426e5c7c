"""Hours and notes of several stays, packed end to end so that padding costs nothing."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from vitalnotes.networks.ptsm import sinusoidal_positions

_NEVER = torch.iinfo(torch.int64).max


@dataclass(frozen=True)
class Timeline:
    """Entries in order of stay and time. Entry `i` is available from `hour[i]`."""

    hour: Tensor
    stay: Tensor
    place: Tensor  # among its stay's entries, from 0
    stays: int
    longest: int

    @classmethod
    def of(cls, counts: Tensor, hour: Tensor | None = None) -> "Timeline":
        """`counts` has each stay's number of entries, which by default are its hours from 1."""
        stay = torch.repeat_interleave(counts)
        place = torch.arange(len(stay), device=stay.device) - (counts.cumsum(0) - counts)[stay]
        longest = max(1, int(counts.max()))
        return cls(place + 1 if hour is None else hour, stay, place, len(counts), longest)

    def padded(self, packed: Tensor, filler: int = 0) -> Tensor:
        """`[entries, ...]` to `[stays, longest, ...]`."""
        empty = packed.new_full((self.stays * self.longest, *packed.shape[1:]), filler)
        return empty.index_copy_(0, self._slots, packed).unflatten(0, (self.stays, self.longest))

    def packed(self, padded: Tensor) -> Tensor:
        """`[stays, longest, ...]` to `[entries, ...]`."""
        return padded.flatten(0, 1).index_select(0, self._slots)

    def available_from(self) -> Tensor:
        """`[stays, longest]`: each entry's hour. Padding is never available."""
        return self.padded(self.hour, _NEVER)

    def positions(self, width: int) -> Tensor:
        """`[entries, width]`: the sinusoids of each entry's place."""
        return sinusoidal_positions(self.longest, width).to(self.place.device)[self.place]

    @property
    def _slots(self) -> Tensor:
        return self.stay * self.longest + self.place


class NoteInputs(NamedTuple):
    """Entry `i` of the timeline has the next `chunks[i]` lines of `vectors`."""

    timeline: Timeline
    vectors: Tensor  # [chunks, encoder width]
    chunks: Tensor


class Stays(NamedTuple):
    """What an hourly network reads. A half that it lacks is None."""

    hours: Timeline
    rows: Timeline  # the hours to score
    series: Tensor | None  # [hours, inputs]
    notes: NoteInputs | None

    def at_rows(self, hourly: Tensor) -> Tensor:
        """`[hours, ...]` to `[rows, ...]`."""
        firsts = torch.searchsorted(self.hours.stay, self.rows.stay)
        return hourly.index_select(0, firsts + self.rows.hour - 1)
