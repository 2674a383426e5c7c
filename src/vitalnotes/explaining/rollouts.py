"""Attention rollout over the very chunks that a model's encoder reads."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np

from vitalnotes.explaining.passages import Passages, Word
from vitalnotes.explaining.rescoring import Scorer
from vitalnotes.text.chunks import runs_of
from vitalnotes.text.cleaning import blank_withheld
from vitalnotes.text.encoder import Encoder
from vitalnotes.text.vectors import CHUNK_TOKENS

if TYPE_CHECKING:
    from vitalnotes.text.attention import AttentionReader

# A word, after the place of its note.
Placed = tuple[int, Word]
# Each word piece with its word. Stop words and signs, which only uncleaned text has, have none.
Chunk = list[tuple[int, Placed | None]]


def chunks_read(scorer: Scorer, passages: Passages, notes: Sequence[int]) -> list[Chunk]:
    """Where a model joins its notes, `notes` must be all of a stay's, in order."""
    encoder, network = scorer.encoder, scorer.saved.settings.network
    assert encoder
    if scorer.chunking == "joined":
        from vitalnotes.models.fusion.joined import room_for_text

        room, joined = room_for_text(encoder, network), Chunk()
        for note in notes:
            if len(joined) < room:
                joined += [one for own in _sentences(encoder, passages, note) for one in own]
        return runs_of(joined, room)[:1]
    limit, chunks = network.chunk_tokens or CHUNK_TOKENS, []
    for note in notes:
        if scorer.chunking == "written":
            text = blank_withheld(scorer.charts.notes.text[note], passages.withheld)
            chunks += runs_of(_as_written(encoder, passages, note, text), limit)
            continue
        own: list[Chunk] = []
        for sentence in _sentences(encoder, passages, note):
            for run in runs_of(sentence, limit):
                if scorer.chunking == "packed" and own and len(own[-1]) + len(run) <= limit:
                    own[-1] += run
                else:
                    own.append(run)
        chunks += own
    return chunks


def roll_out(reader: "AttentionReader", chunks: Sequence[Chunk]) -> dict[Placed, float]:
    """Each word's rollout, where 1 is its chunk's average word (notes paper, appendix C.1)."""
    pieces = [tuple(piece for piece, _ in chunk) for chunk in chunks]
    distinct = sorted(set(pieces))
    shares = {distinct[place]: own.tolist() for place, own in reader.rollouts(distinct)}
    found: dict[Placed, float] = defaultdict(float)
    for chunk, key in zip(chunks, pieces, strict=True):
        owned = zip((word for _, word in chunk), shares[key], strict=True)
        words = [(w, sum(map(itemgetter(1), run))) for w, run in groupby(owned, itemgetter(0)) if w]
        total = sum(share for _, share in words) or 1
        for word, share in words:
            found[word] += share * len(words) / total
    return dict(found)


def _sentences(encoder: Encoder, passages: Passages, note: int) -> list[Chunk]:
    found = []
    for sentence in passages.sentences(note):
        words = passages.words(note, sentence)
        pieces = encoder.word_pieces([word.text for word in words])
        pairs = zip(words, pieces, strict=True)
        found.append(Chunk((piece, (note, word)) for word, own in pairs for piece in own))
    return found


def _as_written(encoder: Encoder, passages: Passages, note: int, text: str) -> Chunk:
    """A piece belongs to the word in which it ends."""
    words = [word for one in passages.sentences(note) for word in passages.words(note, one)]
    [(pieces, spans)] = encoder.placed_pieces([text])
    ends = [end for _, end in spans]
    places = np.searchsorted([word.end for word in words], ends).tolist()
    return [
        (piece, (note, words[at]) if at < len(words) and words[at].start < end else None)
        for piece, end, at in zip(pieces, ends, places, strict=True)
    ]
