"""The vectors of the chunks that each row may read, for networks that pool them."""

from dataclasses import dataclass

import numpy as np

from vitalnotes.charts import Charts, Notes, Rows, entries_of, ranges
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
        counts = self.counts[rows]
        return self.table[self.chunks[ranges(self.starts[rows], counts)]], counts

    def packed_once(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct vectors, the counts, and each chunk's line among those vectors.

        The edited copies of a stay that an explanation scores share nearly all their chunks.
        """
        counts = self.counts[rows]
        chunks = self.chunks[ranges(self.starts[rows], counts)]
        distinct, lines = np.unique(chunks, return_inverse=True)
        return self.table[distinct], counts, lines

    def scaling(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the deviation of each dimension: `[CLS]` vectors lie in a narrow cone."""
        some = self.table[self.chunks[:: max(1, len(self.chunks) // _CHUNKS_FOR_SCALING)]]
        spread = some.std(axis=0)
        return some.mean(axis=0), np.where(spread > 1e-5, spread, 1)


def notes_in_time(charts: Charts, rows: Rows) -> Notes:
    """The notes that are available by some row's hour, and no others."""
    last_hours = rows.last_hours(len(charts.stay_ids))
    return charts.notes.take(charts.notes.hour <= last_hours[charts.notes.stay])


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
