"""The sepsis paper's cleaning (its section 5.1.2).

Sentences are found and withheld first, because removing special characters destroys their ends.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from vitalnotes.text.splitting import sentence_spans

# Words of negation, direction, degree and order (no, off, down, more, after) are clinical facts.
_STOP_WORDS = frozenset(
    """a about also am an and any are as at be because been being both by can could did do does
    doing during each for from further had has have having he her here hers herself him himself his
    how i if in into is it its itself just me my myself of on or other our ours own same shall she
    should so some such than that the their theirs them themselves then there these they this those
    through to us was we were what when where which while who whom whose why will with would you
    your yours""".split()  # noqa: SIM905
)
# MIMIC-IV's mark, ___, needs no pattern: an underscore is a special character.
_DEIDENTIFIED = re.compile(r"\[\*\*[^\[\]]{0,200}?\*\*\]")
_CONTRACTION = re.compile(r"(?:\b(?:ca|wo|sha))?n't\b|(?<=\w)'(?:s|d|m|ll|re|ve)\b")
_WORD = re.compile(r"(?:(?<![\w.])\.(?=\d))?[^\W_]+(?:(?<=\d)(?:\.(?=\d)|,(?=\d{3}\b))[^\W_]+)*")
_NOT_ASEPTIC = r"(?<!\ba)(?<!anti)(?<!anti-)"


class Sentence(NamedTuple):
    """The cleaned form of `note[start:end]`."""

    start: int
    end: int
    text: str


def sentences(text: str, withheld: tuple[str, ...] = ()) -> list[Sentence]:
    """A note's cleaned sentences, less those left empty or that contain a `withheld` string."""
    kept = (
        Sentence(start, end, _words(lowered))
        for start, end, lowered in _lowered_sentences(text)
        if not _names(lowered, withheld)
    )
    return [sentence for sentence in kept if sentence.text]


def clean(text: str, withheld: tuple[str, ...] = ()) -> str:
    """A note's cleaned words, separated by spaces."""
    return " ".join(sentence.text for sentence in sentences(text, withheld))


def count_withheld(text: str, withheld: tuple[str, ...]) -> int:
    """How many sentences `withheld` removes. A note that has none is not even split."""
    if not _names(text.lower(), withheld):
        return 0
    return sum(_names(lowered, withheld) for _, _, lowered in _lowered_sentences(text))


def blank_withheld(text: str, withheld: tuple[str, ...]) -> str:
    """The note as written, with spaces in place of each sentence that `withheld` removes."""
    if not _names(text.lower(), withheld):
        return text
    parts, done = [], 0
    for start, end, lowered in _lowered_sentences(text):
        if _names(lowered, withheld):
            parts += [text[done:start], " " * (end - start)]
            done = end
    return "".join(parts) + text[done:]


def blank_marks(text: str) -> str:
    """Each mark of de-identification is blanked at its own length, so that offsets still hold."""
    return _DEIDENTIFIED.sub(lambda mark: "_" * len(mark[0]), text)


def _lowered_sentences(text: str) -> Iterator[tuple[int, int, str]]:
    text = blank_marks(text)
    return ((start, end, text[start:end].lower()) for start, end in sentence_spans(text))


def _names(lowered: str, withheld: tuple[str, ...]) -> bool:
    for term in withheld:
        words = term.lower().split()
        if words and words[0] in lowered:
            guard = _NOT_ASEPTIC if words[0].startswith("sep") else ""
            if re.search(guard + r"\s+".join(map(re.escape, words)), lowered):
                return True
    return False


def _words(lowered: str) -> str:
    if not lowered.isascii():
        lowered = unicodedata.normalize("NFC", lowered).replace("\u2019", "'")
    if "'" in lowered:
        lowered = _CONTRACTION.sub(lambda end: " not" if end[0].endswith("n't") else "", lowered)
    return " ".join([word for word in _WORD.findall(lowered) if word not in _STOP_WORDS])
