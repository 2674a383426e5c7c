"""The `[CLS]` vectors of notes. Each distinct chunk is encoded once, and kept in the cache."""

import hashlib
import io
import tempfile
from array import array
from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import IO, TypeVar

import numpy as np
from numpy.typing import NDArray

from vitalnotes.charts import ranges
from vitalnotes.errors import InputError
from vitalnotes.progress import progress
from vitalnotes.storage.cache import cache_key
from vitalnotes.text.chunks import even_chunks, sentence_chunks, written_chunks
from vitalnotes.text.encoder import Encoder
from vitalnotes.text.recent import Recent
from vitalnotes.text.shelf import KEY_BYTES, Shelf

# With [CLS] and [SEP], the length on which Bio_ClinicalBERT was pretrained.
CHUNK_TOKENS = 126
# The most text whose word pieces are in memory at once, and the most work that a kill loses.
_SLICE_CHARACTERS, _SLICE_PIECES = 200_000, 50_000

_Note = TypeVar("_Note", bound=Sized)


@dataclass(frozen=True)
class ChunkVectors:
    """Chunk `i` comes from `texts[note[i]][start[i]:end[i]]` and its vector is `table[row[i]]`."""

    note: NDArray[np.int64]
    start: NDArray[np.int64]
    end: NDArray[np.int64]
    row: NDArray[np.int64]
    table: NDArray[np.float32]  # [distinct chunks, width]


def chunk_vectors(
    encoder: Encoder,
    texts: Sequence[str],
    *,
    withheld: tuple[str, ...] = (),
    chunk_tokens: int | None = None,
    cleaned: bool = True,
) -> ChunkVectors:
    """Clean each note and read it whole. An empty note has no chunk.

    A chunk is one sentence, or with `chunk_tokens` as many whole sentences as fit in that length.
    Unless `cleaned`, only withheld sentences go, and a chunk is the next run of that length.
    """
    limit = CHUNK_TOKENS if chunk_tokens is None else chunk_tokens
    _check_length(encoder, limit)
    cut = partial(sentence_chunks, packed=bool(chunk_tokens)) if cleaned else written_chunks
    distinct: dict[str, int] = {}
    which = np.array([distinct.setdefault(text, len(distinct)) for text in texts], np.int64)
    counts, starts, ends, rows = (array("q") for _ in range(4))
    with _new_table(encoder) as table:
        for some in _slices(list(distinct), _SLICE_CHARACTERS):
            notes = cut(encoder, some, withheld, limit)
            chunks = [chunk for note in notes for chunk in note]
            counts.extend(map(len, notes))
            starts.extend(chunk.start for chunk in chunks)
            ends.extend(chunk.end for chunk in chunks)
            rows.extend(table.add([chunk.pieces for chunk in chunks]))
        vectors = table.vectors()
    sizes = np.asarray(counts)
    taken = ranges((np.cumsum(sizes) - sizes)[which], sizes[which])
    start, end, row = (np.asarray(column)[taken] for column in (starts, ends, rows))
    return ChunkVectors(np.repeat(np.arange(len(which)), sizes[which]), start, end, row, vectors)


def note_vectors(encoder: Encoder, texts: Sequence[str]) -> NDArray[np.float32]:
    """[texts, width]: the mean `[CLS]` of each uncleaned text's runs of 126 word pieces."""
    _check_length(encoder, CHUNK_TOKENS)
    rows, bounds = array("q"), array("q", [0])
    with _new_table(encoder) as table:
        for some in _slices(texts, _SLICE_CHARACTERS):
            notes = even_chunks(encoder, some, CHUNK_TOKENS)
            rows.extend(table.add([run for runs in notes for run in runs]))
            for runs in notes:
                bounds.append(bounds[-1] + len(runs))
        vectors = table.vectors()
    means = np.empty((len(texts), encoder.width), np.float32)
    for note in range(len(texts)):
        means[note] = vectors[rows[bounds[note] : bounds[note + 1]]].mean(axis=0)
    return means


def run_vectors(
    encoder: Encoder, runs: Sequence[NDArray[np.int32]]
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Each run of word pieces has a row in a table of vectors. Gives the rows and the table."""
    rows = array("q")
    with _new_table(encoder) as table:
        for some in _slices(runs, _SLICE_PIECES):
            rows.extend(table.add([run.tolist() for run in some]))
        return np.asarray(rows), table.vectors()


class _Table:
    """The vectors of the distinct chunks met so far, written to `file` in that order."""

    def __init__(self, encoder: Encoder, file: IO[bytes]) -> None:
        self._encoder, self._file = encoder, file
        self._rows: dict[bytes, int] = {}

    def add(self, chunks: list[list[int]]) -> list[int]:
        """Each chunk's row."""
        keys = [hashlib.sha256(array("I", chunk)).digest()[:KEY_BYTES] for chunk in chunks]
        new = {key: chunk for key, chunk in zip(keys, chunks, strict=True) if key not in self._rows}
        if new:
            self._file.write(self._fetch(list(new), list(new.values())).tobytes())
        return [self._rows.setdefault(key, len(self._rows)) for key in keys]

    def vectors(self) -> NDArray[np.float32]:
        shape = len(self._rows), self._encoder.width
        if not self._rows:
            return np.zeros(shape, np.float32)
        if isinstance(self._file, io.BytesIO):
            return np.frombuffer(self._file.getbuffer(), np.float32).reshape(shape).copy()
        self._file.flush()
        return np.asarray(np.memmap(self._file, np.float32, "r+", shape=shape))

    def _fetch(self, keys: list[bytes], chunks: list[list[int]]) -> NDArray[np.float32]:
        vectors, missing = self._shelf.read(keys)
        if missing:
            vectors[missing] = self._encoder.encode([chunks[row] for row in missing])
            self._shelf.add([keys[row] for row in missing], vectors[missing])
        return vectors

    @cached_property
    def _shelf(self) -> Shelf | Recent:
        encoder = self._encoder
        if encoder.cache is None:
            return encoder.recent
        key = cache_key(encoder.fingerprint, encoder.precision)
        return Shelf(encoder.cache.folder("vectors") / key, encoder.width)


@contextmanager
def _new_table(encoder: Encoder) -> Iterator[_Table]:
    """With a cache the table may outgrow memory: it maps a nameless file, gone at any exit."""
    cache = encoder.cache
    with tempfile.TemporaryFile(dir=cache.folder("vectors")) if cache else io.BytesIO() as file:
        yield _Table(encoder, file)


def _slices(notes: Sequence[_Note], enough: int) -> Iterator[list[_Note]]:
    """A few notes at a time, whose lengths add up to `enough`."""
    with progress("Encoding notes", len(notes), "notes") as advance:
        some, length = [], 0
        for done, note in enumerate(notes, 1):
            some.append(note)
            length += len(note) + 1
            if length >= enough or done == len(notes):
                yield some
                advance(len(some))
                some, length = [], 0


def _check_length(encoder: Encoder, chunk_tokens: int) -> None:
    if not 1 <= chunk_tokens <= encoder.longest_chunk:
        raise InputError(
            f"--encoder {encoder.name}",
            f"it reads chunks of 1 to {encoder.longest_chunk} word pieces, not {chunk_tokens}",
            "Choose another chunk length or encoder",
        )
