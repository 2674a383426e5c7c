"""The vectors of the chunks that each row may read, for networks that pool them."""

from dataclasses import dataclass

import numpy as np

from vitalnotes.charts import Charts, Notes, Rows, entries_of, ranges
from vitalnotes.models.words import notes_in_time
from vitalnotes.text.encoder import Encoder
from vitalnotes.text.vectors import chunk_vectors

_CHUNKS_FOR_SCALING = 20_000


@dataclass(frozen=True)
class ChunkBags:
    """Row `i` has the `counts[i]` entries of `chunks` from `starts[i]`, each a line of `table`."""

    table: np.ndarray
    chunks: np.ndarray
    starts: np.ndarray
    counts: np.ndarray

    def packed(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`[chunks, width]`, row after row, and the counts."""
        return self.table[self._chunks_of(rows)], self.counts[rows]

    def packed_once(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct vectors, the counts, and each chunk's line among those vectors.

        The edited copies of a stay that an explanation scores share nearly all their chunks.
        """
        distinct, lines = np.unique(self._chunks_of(rows), return_inverse=True)
        return self.table[distinct], self.counts[rows], lines

    def scaling(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the deviation of each dimension: `[CLS]` vectors lie in a narrow cone."""
        some = self.table[self.chunks[:: max(1, len(self.chunks) // _CHUNKS_FOR_SCALING)]]
        spread = some.std(axis=0)
        return some.mean(axis=0), np.where(spread > 1e-5, spread, 1)

    def _chunks_of(self, rows: np.ndarray) -> np.ndarray:
        return self.chunks[ranges(self.starts[rows], self.counts[rows])]


def fill_bags(
    rows: Rows, notes: Notes, note: np.ndarray, line: np.ndarray, table: np.ndarray
) -> ChunkBags:
    """Chunk `i` comes from the note `note[i]`, and has the vector `table[line[i]]`."""
    chunks, owner = entries_of(notes.stay[note], rows.stay)
    in_time = notes.hour[note[chunks]] <= rows.hour[owner]
    counts = np.bincount(owner[in_time], minlength=len(rows.stay))
    return ChunkBags(table, line[chunks[in_time]], np.cumsum(counts) - counts, counts)


def chunk_bags(
    charts: Charts,
    rows: Rows,
    encoder: Encoder,
    withheld: tuple[str, ...],
    chunk_tokens: int | None,
) -> ChunkBags:
    notes = notes_in_time(charts, rows)
    vectors = chunk_vectors(
        encoder, notes.text.tolist(), withheld=withheld, chunk_tokens=chunk_tokens
    )
    return fill_bags(rows, notes, vectors.note, vectors.row, vectors.table)
