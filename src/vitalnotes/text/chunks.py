"""Cuts notes into chunks that an encoder can read. Nothing is truncated."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from vitalnotes.text.cleaning import blank_withheld, sentences
from vitalnotes.text.encoder import Encoder

_Piece = TypeVar("_Piece")


class Chunk(NamedTuple):
    """Word pieces that come from `note[start:end]`."""

    start: int
    end: int
    pieces: list[int]


def sentence_chunks(
    encoder: Encoder, texts: Sequence[str], withheld: tuple[str, ...], limit: int, *, packed: bool
) -> list[list[Chunk]]:
    """For each note, its cleaned sentences: a chunk each, or `packed` as many as fit in `limit`.

    Each part of a longer sentence has the offsets of the whole sentence.
    """
    notes = [sentences(text, withheld) for text in texts]
    distinct = list({sentence.text for note in notes for sentence in note})
    pieces = dict(zip(distinct, encoder.word_pieces(distinct), strict=True))
    chunked = []
    for note in notes:
        chunks: list[Chunk] = []
        for start, end, text in note:
            for run in runs_of(pieces[text], limit):
                if packed and chunks and len(chunks[-1].pieces) + len(run) <= limit:
                    chunks[-1] = Chunk(chunks[-1].start, end, chunks[-1].pieces + run)
                else:
                    chunks.append(Chunk(start, end, run))
        chunked.append(chunks)
    return chunked


def written_chunks(
    encoder: Encoder, texts: Sequence[str], withheld: tuple[str, ...], limit: int
) -> list[list[Chunk]]:
    """For each note as written, less its withheld sentences, its runs of `limit` word pieces."""
    notes = encoder.placed_pieces([blank_withheld(text, withheld) for text in texts])
    return [
        [
            Chunk(spans[0][0], spans[-1][1], run)
            for run, spans in zip(runs_of(pieces, limit), runs_of(places, limit), strict=True)
        ]
        for pieces, places in notes
    ]


def even_chunks(encoder: Encoder, texts: Sequence[str], limit: int) -> list[list[list[int]]]:
    """For each note, uncleaned, its runs of `limit` word pieces. An empty note has an empty run."""
    return [runs_of(pieces, limit) or [[]] for pieces in encoder.pieces(texts)]


def runs_of(pieces: list[_Piece], limit: int) -> list[list[_Piece]]:
    """Every run but the last has `limit` pieces."""
    return [pieces[start : start + limit] for start in range(0, len(pieces), limit)]
