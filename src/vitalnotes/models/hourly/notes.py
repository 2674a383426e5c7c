"""The notes that each stay's hours may read, as lines of a memory-mapped table of vectors."""

from dataclasses import dataclass

import numpy as np
import torch

from vitalnotes.charts import Charts, entries_of
from vitalnotes.models.chunk_bags import ChunkBags
from vitalnotes.models.model import Context
from vitalnotes.networks.timelines import NoteInputs, Timeline
from vitalnotes.text.encoder import Encoder
from vitalnotes.text.vectors import ChunkVectors, chunk_vectors


@dataclass(frozen=True)
class NoteKeys:
    """Key `i` is `notes.text[note[i]][start[i]:end[i]]`, and its vectors are bag `i`."""

    stay: np.ndarray
    hour: np.ndarray
    note: np.ndarray
    start: np.ndarray
    end: np.ndarray
    bags: ChunkBags

    def packed(
        self, stays: np.ndarray, buckets: list[int], device: torch.device | str, *, once: bool
    ) -> NoteInputs:
        keys, owner = entries_of(self.stay, stays)
        bags = self.bags.packed_once(keys) if once else self.bags.packed(keys)
        arrays = np.bincount(owner, minlength=len(stays)), self.hour[keys], *bags
        counts, hour, vectors, chunks, *lines = (
            torch.from_numpy(array).to(device) for array in arrays
        )
        return NoteInputs(Timeline.of(counts, buckets, hour), vectors, chunks, *lines)


def encoded_notes(
    charts: Charts, wanted: np.ndarray, encoder: Encoder, context: Context
) -> ChunkVectors:
    return chunk_vectors(
        encoder,
        charts.notes.text[wanted].tolist(),
        withheld=context.withheld,
        chunk_tokens=context.settings.network.chunk_tokens,
        cleaned=context.settings.network.clean_text,
    )


def no_notes(width: int) -> ChunkVectors:
    none = np.zeros(0, np.int64)
    return ChunkVectors(none, none, none, none, np.zeros((0, width), np.float32))


def note_keys(
    charts: Charts, wanted: np.ndarray, vectors: ChunkVectors, *, by_chunk: bool
) -> NoteKeys:
    """A key for each chunk of the `wanted` notes, or for each of them that has a chunk."""
    firsts = np.arange(len(vectors.note))
    if not by_chunk:
        firsts = np.flatnonzero(np.diff(vectors.note, prepend=-1))
    note = wanted[vectors.note[firsts]]
    start, end = vectors.start, vectors.end
    if not by_chunk:
        start, end = 0 * note, np.fromiter(map(len, charts.notes.text[note]), np.int64)
    bags = ChunkBags(vectors.table, vectors.row, firsts, np.diff(firsts, append=len(vectors.note)))
    hour = charts.notes.hour[note].astype(np.int64)
    return NoteKeys(charts.notes.stay[note], hour, note, start, end, bags)
