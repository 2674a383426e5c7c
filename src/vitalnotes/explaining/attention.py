"""The encoder's attention over one stay's notes, within a bound on the work."""

from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from vitalnotes.explaining.explanation import Explanation
from vitalnotes.explaining.passages import Passages, Word
from vitalnotes.explaining.rescoring import Scorer
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.text.vectors import CHUNK_TOKENS

if TYPE_CHECKING:
    from vitalnotes.text.attention import AttentionReader

_WORK = 25_000
_MOST_HEAD_WEIGHTS = 1_000_000  # a byte each in the page
_MOST_WORDS_FOR_HEADS = 40


@dataclass(frozen=True)
class Heads:
    """Of a sentence read on its own, with `[CLS]` before its words and `[SEP]` after them."""

    words: tuple[str, ...]
    weights: np.ndarray  # [layers, heads, queries, keys]


@dataclass(frozen=True)
class EncoderAttention:
    """By note: each word with its rollout. By note and a sentence's start: its heads."""

    rollout: dict[int, list[tuple[Word, float]]]
    heads: dict[tuple[int, int], Heads]


def encoder_attention(
    saved: SavedModel, explanation: Explanation, *, full: bool = False
) -> EncoderAttention | None:
    """For the notes and sentences that contribute most. None if the model has no encoder."""
    scorer = Scorer(saved, explanation.charts)
    if not scorer.encoder:
        return None
    from vitalnotes.text.attention import AttentionReader

    passages, reader = Passages(scorer), AttentionReader(scorer.encoder)
    shares = explanation.notes
    order = sorted(range(len(shares)), key=lambda note: -abs(shares[note].contribution))
    sizes = np.cumsum([len(text) for text in scorer.charts.notes.text[order]])
    count = len(order) if full else max(1, sum(scorer.encoding_work(n) <= _WORK for n in sizes))

    chunks = [
        (note, own) for note in order[:count] for own in _chunks(scorer, passages, reader, note)
    ]
    texts = [tuple(word.text for word in words) for _, words in chunks]
    ranked = sorted(
        ((note, one) for note, own in explanation.sentences.items() for one in own if one.words),
        key=lambda pair: -abs(pair[1].contribution),
    )
    sentences = {
        (note, one.start): tuple(word.text for word in one.words[:_MOST_WORDS_FOR_HEADS])
        for note, one in ranked
    }
    room, wanted = _MOST_HEAD_WEIGHTS, set()
    for words in dict.fromkeys(sentences.values()):
        if room > 0:
            room -= reader.heads * (len(words) + 2) ** 2
            wanted.add(words)

    distinct = sorted({*texts, *wanted})
    rollouts, heads = {}, {}
    for place, attended in reader.read(distinct):
        rollouts[distinct[place]] = attended.rollout.tolist()
        if distinct[place] in wanted:
            heads[distinct[place]] = Heads(distinct[place], attended.heads)
    rollout: dict[int, list[tuple[Word, float]]] = {note: [] for note in order[:count]}
    for (note, own), text in zip(chunks, texts, strict=True):
        rollout[note] += zip(own, rollouts[text], strict=True)
    return EncoderAttention(
        rollout, {key: heads[words] for key, words in sentences.items() if words in heads}
    )


def _chunks(
    scorer: Scorer, passages: Passages, reader: "AttentionReader", note: int
) -> list[list[Word]]:
    """A note's words, cut as the model cuts them: a chunk for each sentence, or packed."""
    network = scorer.saved.settings.network
    packed = network.chunk_tokens or network.sequence_length
    limit = min(packed or CHUNK_TOKENS, reader.longest_chunk)
    chunks: list[list[Word]] = []
    used = 0
    for sentence in passages.sentences(note):
        words = passages.words(note, sentence)
        sizes = reader.sizes([word.text for word in words])
        runs = (np.cumsum(sizes, dtype=int) - 1) // limit
        for _, places in groupby(range(len(words)), key=runs.__getitem__):
            run = list(places)
            size = sum(sizes[place] for place in run)
            if not (packed and chunks and used + size <= limit):
                chunks.append([])
                used = 0
            chunks[-1] += [words[place] for place in run]
            used += size
    return chunks
