"""Notes as cleaned sentences, for the word models."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vitalnotes.charts import Charts, Notes, Rows
from vitalnotes.models.chunk_bags import ChunkBags, fill_bags
from vitalnotes.models.model import FEWEST_PATIENTS, Context, Examples
from vitalnotes.models.words import notes_in_time
from vitalnotes.progress import progress
from vitalnotes.text.cleaning import sentences

# Cleaning leaves no such sign in a word.
RARE = "<rare>"


class Corpus(NamedTuple):
    """The training patients' distinct sentences, so that text copied forward counts once.

    A word that too few of them share is `RARE`, so no word model ever sees it or a piece of it.
    """

    sentences: list[list[str]]
    words: list[str]

    def epochs(self, enough_words: int, fewest: int, most: int) -> int:
        return int(np.clip(enough_words // sum(map(len, self.sentences)), fewest, most))


def training_corpus(charts: Charts, train: Examples, withheld: tuple[str, ...]) -> Corpus:
    notes = notes_in_time(charts, train.rows)
    texts, note, line = _distinct_sentences(notes, withheld, None)
    lines_of = defaultdict(set)
    for patient, own in zip(
        train.patients_of(notes.stay[note]).tolist(), line.tolist(), strict=True
    ):
        lines_of[patient].add(own)
    patients: Counter[str] = Counter()
    for lines in lines_of.values():
        patients.update({word for own in lines for word in texts[own].split()})
    shared = {word: word for word, count in patients.items() if count >= FEWEST_PATIENTS}
    masked = {tuple(shared.get(word, RARE) for word in text.split()) for text in texts}
    return Corpus([list(sentence) for sentence in sorted(masked)], sorted(shared))


def sentence_bags(
    charts: Charts, rows: Rows, context: Context, embed: Callable[[list[str]], np.ndarray]
) -> ChunkBags:
    """`embed` gives a vector for each of some sentences."""
    notes = notes_in_time(charts, rows)
    most_words = context.settings.network.sequence_length
    texts, note, line = _distinct_sentences(notes, context.withheld, most_words)
    return fill_bags(rows, notes, note, line, embed(texts))


def number_words(texts: list[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct words, each use's place among them, and each text's number of words."""
    places: dict[str, int] = {}
    uses = (places.setdefault(word, len(places)) for text in texts for word in text.split())
    numbers = np.fromiter(uses, np.int64)
    return list(places), numbers, np.array([text.count(" ") + 1 for text in texts], np.int64)


def _distinct_sentences(
    notes: Notes, withheld: tuple[str, ...], most_words: int | None
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The texts, and for each use its note and its text's place. A stay has its `most_words`."""
    places: dict[str, int] = {}
    uses, words_of = array("q"), Counter[int]()
    with progress("Cleaning notes", len(notes.stay), "notes") as advance:
        for note, (stay, raw) in enumerate(zip(notes.stay.tolist(), notes.text, strict=True)):
            for _, _, text in sentences(raw, withheld):
                if most_words:
                    if not (words := text.split()[: most_words - words_of[stay]]):
                        break
                    words_of[stay] += len(words)
                    text = " ".join(words)
                uses.extend((note, places.setdefault(text, len(places))))
            advance(1)
    note_of, line = np.array(uses, np.int64).reshape(-1, 2).T
    return list(places), note_of, line
