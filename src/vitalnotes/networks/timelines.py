"""Hours and notes of several stays, packed end to end so that padding costs nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from vitalnotes.networks.ptsm import sinusoidal_positions

_NEVER = torch.iinfo(torch.int64).max
_SHORTEST_BUCKET = 32


def length_buckets(hours: Tensor) -> list[int]:
    """The sizes of the runs of stays that are within a factor of two in length."""
    doublings = hours.clamp(min=_SHORTEST_BUCKET).log2().ceil()
    return doublings.unique_consecutive(return_counts=True)[1].tolist()


@dataclass(frozen=True)
class Timeline:
    """Entries in order of stay and time. Entry `i` is available from `hour[i]`.

    Attention and recurrence need padding, which each bucket of stays gets for itself.
    """

    hour: Tensor
    stay: Tensor
    place: Tensor  # among its stay's entries, from 0
    slot: Tensor  # among the padded entries of all the buckets
    shapes: list[tuple[int, int]]  # each bucket's stays, and the most entries that one has

    @classmethod
    def of(cls, counts: Tensor, buckets: list[int], hour: Tensor | None = None) -> "Timeline":
        """`counts` has each stay's number of entries, which by default are its hours from 1."""
        stay = torch.repeat_interleave(counts)
        place = torch.arange(len(stay), device=stay.device) - (counts.cumsum(0) - counts)[stay]
        shapes = [(len(some), max(1, *some.tolist())) for some in counts.split(buckets)]
        room = counts.new_tensor([most for stays, most in shapes for _ in range(stays)])
        slot = (room.cumsum(0) - room)[stay] + place
        return cls(place + 1 if hour is None else hour, stay, place, slot, shapes)

    def padded(self, packed: Tensor, filler: int = 0) -> list[Tensor]:
        """`[entries, ...]` to `[stays, most entries, ...]` for each bucket."""
        sizes = [stays * most for stays, most in self.shapes]
        flat = packed.new_full((sum(sizes), *packed.shape[1:]), filler)
        parts = flat.index_copy_(0, self.slot, packed).split(sizes)
        return [part.unflatten(0, shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def packed(self, padded: Iterable[Tensor]) -> Tensor:
        """The inverse of `padded`."""
        return torch.cat([part.flatten(0, 1) for part in padded]).index_select(0, self.slot)

    def available_from(self) -> list[Tensor]:
        """Each entry's hour, padded with one that never comes."""
        return self.padded(self.hour, _NEVER)

    def positions(self, width: int) -> Tensor:
        """`[entries, width]`: the sinusoids of each entry's place."""
        table = sinusoidal_positions(max(most for _, most in self.shapes), width)
        return table.to(self.place.device).index_select(0, self.place)


class NoteInputs(NamedTuple):
    """Entry `i` of the timeline has the next `chunks[i]` of `vectors`, or of `vectors[lines]`."""

    timeline: Timeline
    vectors: Tensor  # [chunks, encoder width]
    chunks: Tensor
    lines: Tensor | None = None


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
