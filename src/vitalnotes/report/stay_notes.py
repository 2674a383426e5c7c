"""A stay's notes, cut into the pieces that its page shades."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from vitalnotes.explaining.attention import EncoderAttention
from vitalnotes.explaining.explanation import Explanation
from vitalnotes.explaining.passages import MeasuredSentence

# The darkest shade is at least this, so that a page of nothing stays pale.
_LEAST_DARKEST = 0.04
_DARKEST_ROLLOUT = 2.5


class Piece(NamedTuple):
    """A word, or the text between two. Shades run from 0 to 1, or to -1 for a lower risk."""

    text: str
    contribution: float | None = None
    shade: float = 0
    rollout: float | None = None
    rollout_shade: float = 0


class Stretch(NamedTuple):
    """A measured sentence, or the text between two."""

    start: int
    pieces: list[Piece]
    contribution: float | None = None


def note_views(
    explanation: Explanation, attention: EncoderAttention | None
) -> list[dict[str, Any]]:
    """In the order of the charts."""
    sentences = [one for own in explanation.sentences.values() for one in own]
    darkest = max([_LEAST_DARKEST, *(abs(w.contribution) for s in sentences for w in s.words)])
    views = []
    for view in sorted(explanation.as_json()["notes"], key=lambda view: view["number"]):
        number, text = view["number"], view["text"]
        own = explanation.sentences.get(number, [])
        rollout = attention.rollout.get(number, []) if attention else []
        shaded = {(w.start, w.end): Piece(text[w.start : w.end]) for w, _ in rollout}
        for word in (word for sentence in own for word in sentence.words):
            shade = word.contribution / darkest
            shaded[word.start, word.end] = Piece(
                text[word.start : word.end], word.contribution, shade
            )
        for word, weight in rollout:
            shade = min(1, weight / _DARKEST_ROLLOUT) ** 2
            piece = shaded[word.start, word.end]
            shaded[word.start, word.end] = piece._replace(rollout=weight, rollout_shade=shade)
        side = np.sign(view["contribution"])
        leading = max(own, key=lambda one: side * one.contribution, default=None)
        quote = (
            text[leading.start : leading.end] if leading and side * leading.contribution > 0 else ""
        )
        views.append(
            view
            | {
                "byHour": explanation.notes[number].by_hour.round(4).tolist(),
                "quote": " ".join(quote.split()),
                "stretches": list(_stretches(text, own, shaded)),
                "measured": number in explanation.sentences,
                "rolled_out": bool(attention and number in attention.rollout),
            }
        )
    return views


def _stretches(
    text: str, sentences: list[MeasuredSentence], shaded: Mapping[tuple[int, int], Piece]
) -> Iterator[Stretch]:
    waiting = sorted(shaded, reverse=True)

    def stretch(start: int, end: int, contribution: float | None = None) -> Stretch:
        pieces, done = [], start
        while waiting and waiting[-1][0] < end:
            span = waiting.pop()
            pieces += [Piece(text[done : span[0]]), shaded[span]]
            done = span[1]
        return Stretch(start, [*pieces, Piece(text[done:end])], contribution)

    done = 0
    for sentence in sentences:
        yield stretch(done, sentence.start)
        yield stretch(sentence.start, sentence.end, sentence.contribution)
        done = sentence.end
    yield stretch(done, len(text))


def heads_data(attention: EncoderAttention | None) -> dict[str, Any]:
    """Each distinct sentence's heads once, as bytes, and which is whose by `note:start`."""
    found = attention.heads if attention else {}
    distinct = {heads.words: heads.weights for heads in found.values()}
    number = {words: index for index, words in enumerate(distinct)}
    return {
        "headsOf": {f"{note}:{start}": number[one.words] for (note, start), one in found.items()},
        "heads": [
            {
                "words": ["[CLS]", *words, "[SEP]"],
                "shape": weights.shape[:2],
                "weights": b64encode((weights * 255).round().astype(np.uint8).tobytes()).decode(),
            }
            for words, weights in distinct.items()
        ],
    }
