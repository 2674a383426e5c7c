"""The encoder's attention over one stay's notes, within a bound on the work."""

from dataclasses import dataclass

import numpy as np

from vitalnotes.explaining.explanation import Explanation
from vitalnotes.explaining.passages import Passages, Word
from vitalnotes.explaining.rescoring import Scorer
from vitalnotes.explaining.rollouts import chunks_read, roll_out
from vitalnotes.scoring.saved_model import SavedModel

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

    notes = sorted(order if scorer.chunking == "joined" else order[:count])
    rollout: dict[int, list[tuple[Word, float]]] = {note: [] for note in notes}
    for (note, word), weight in roll_out(reader, chunks_read(scorer, passages, notes)).items():
        rollout[note].append((word, weight))

    ranked = sorted(
        ((note, one) for note, own in explanation.sentences.items() for one in own if one.words),
        key=lambda pair: -abs(pair[1].contribution),
    )
    sentences = {
        (note, one.start): tuple(word.text for word in one.words[:_MOST_WORDS_FOR_HEADS])
        for note, one in ranked
    }
    room, wanted = _MOST_HEAD_WEIGHTS, []
    for words in dict.fromkeys(sentences.values()):
        if room > 0:
            room -= reader.head_count * (len(words) + 2) ** 2
            wanted.append(words)
    heads = {wanted[place]: Heads(wanted[place], own) for place, own in reader.heads(wanted)}
    return EncoderAttention(
        rollout, {key: heads[words] for key, words in sentences.items() if words in heads}
    )
