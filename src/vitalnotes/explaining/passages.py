"""The contributions of a note's sentences, and of their words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from vitalnotes.explaining.edits import Cuts, Edit, Passage
from vitalnotes.explaining.rescoring import Scorer
from vitalnotes.explaining.shares import Family, measure_shares
from vitalnotes.tasks import find_task
from vitalnotes.text.cleaning import Sentence, blank_marks, sentences

# A sentence that moves the log-odds by less has nothing to divide among its words.
_LEAST_FOR_WORDS = 0.005


class Word(NamedTuple):
    """`text` is the cleaned form of `note[start:end]`."""

    start: int
    end: int
    text: str
    contribution: float = 0


@dataclass(frozen=True)
class MeasuredSentence:
    """Its words' contributions add up to its own. They are equal if there was no work to spare."""

    start: int
    end: int
    contribution: float
    words: list[Word]


def find_words(text: str, sentence: Sentence) -> list[Word]:
    """Where a sentence's cleaned words stand in the note."""
    words, start, first = [], 0, sentence.start
    text = blank_marks(text[first : sentence.end])
    for word in sentence.text.split():
        pattern = rf"(?<![^\W_]){re.escape(word)}(?=n['\u2019]t|[\W_]|$)"
        pattern += r"|n['\u2019]t\b" * (word == "not")
        if found := re.compile(pattern, re.IGNORECASE).search(text, start):
            words.append(Word(first + found.start(), first + found.end(), word))
            start = found.end()
    return words


class Passages:
    """The sentences that a model reads. One that is repeated is removed wherever it stands."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self._texts = scorer, scorer.charts.notes.text
        self.withheld = withheld = find_task(scorer.saved.settings.task).withheld
        self.sentences = cache(lambda note: sentences(self._texts[note], withheld))
        self.words = cache(lambda note, sentence: find_words(self._texts[note], sentence))

    def copies(self, whole: Edit, note: int) -> dict[str, list[tuple[int, Sentence]]]:
        """Each distinct sentence of a note, with all the places that have it."""
        copies: dict[str, list] = {sentence.text: [] for sentence in self.sentences(note)}
        for other in self._scorer.notes(whole):
            for sentence in self.sentences(other):
                if sentence.text in copies:
                    copies[sentence.text].append((other, sentence))
        return copies

    def word_cuts(self, copies: Sequence[tuple[int, Sentence]]) -> dict[str, Cuts]:
        """Each distinct word of a sentence, in all its copies."""
        cuts = defaultdict(list)
        for note, sentence in copies:
            for start, end, word, _ in self.words(note, sentence):
                cuts[word].append(Passage(note, start, end))
        return {word: frozenset(own) for word, own in cuts.items()}

    def encoding_work(self, copies: Sequence[tuple[int, Sentence]], *, whole: bool) -> float:
        """Of an edit to a sentence. Where sentences are packed, it shifts the rest of the note."""
        if self._scorer.chunking in ("packed", "written"):
            return self._scorer.encoding_work(sum(len(self._texts[note]) for note, _ in copies))
        return 0 if whole else self._scorer.encoding_work(len(copies[0][1].text))

    def measure(
        self,
        notes: Iterable[tuple[Edit, int]],
        work: float,
        fewest: int = 2,
        *,
        leading_only: bool = False,
    ) -> dict[int, list[MeasuredSentence]]:
        """Each note within its edit, in order. The sentences of all but the first `fewest` must
        fit in half the `work`, and words get the rest.

        `leading_only` keeps of each note only the sentence that matters most, with all its words.
        """
        scorer, spent = self._scorer, 0.0
        chosen: list[tuple[int, list[list[tuple[int, Sentence]]]]] = []
        families = []
        for whole, note in notes:
            copies = list(self.copies(whole, note).values())
            others: Cuts = frozenset(scorer.notes(whole)) - {note}
            each = scorer.work(whole) + scorer.work(whole.without(others))
            cost = sum(each + self.encoding_work(own, whole=True) for own in copies)
            if len(chosen) >= fewest and spent + cost > work / 2:
                break
            spent += cost
            parts: list[Cuts] = [
                frozenset(Passage(at, one.start, one.end) for at, one in own) for own in copies
            ]
            chosen.append((note, copies))
            families.append(Family(whole, parts, [0] * len(parts), others))

        found = [
            _Found(
                note,
                family.whole.without(*(family.parts[other] for other in shares.others(part))),
                own,
                float(shares.contributions[part, -1]) / len(own),
            )
            for (note, copies), family, shares in zip(
                chosen, families, measure_shares(scorer, families), strict=True
            )
            for part, own in enumerate(copies)
        ]
        if leading_only:
            rising = sorted(found, key=lambda one: abs(one.contribution))
            found, work = list({one.note: one for one in rising}.values()), np.inf
        measured: dict[int, list[MeasuredSentence]] = {note: [] for note, _ in chosen}
        falls = self._word_falls(found, max(work - spent, work / 2))
        for one, own in zip(found, falls, strict=True):
            for note, sentence in one.copies:
                if note == one.note:
                    words = divide(one.contribution, self.words(note, sentence), own)
                    measured[note].append(MeasuredSentence(*sentence[:2], one.contribution, words))
        return {note: sorted(own, key=lambda one: one.start) for note, own in measured.items()}

    def _word_falls(self, found: Sequence["_Found"], work: float) -> list[dict[str, float]]:
        """How far the log-odds fall without each word, in the sentences that matter most."""
        wanted, pairs = [], []
        for place in np.argsort([-abs(one.contribution) for one in found], kind="stable"):
            _, whole, copies, contribution = found[place]
            if work <= 0 or abs(contribution) < _LEAST_FOR_WORDS:
                break
            for word, cuts in self.word_cuts(copies).items():
                work -= self._scorer.work(whole) + self.encoding_work(copies, whole=False)
                wanted.append((place, word))
                pairs.append((whole, whole.without(cuts)))
        falls: list[dict[str, float]] = [{} for _ in found]
        for (place, word), fall in zip(wanted, self._scorer.drops(pairs), strict=True):
            falls[place][word] = fall / len(found[place].copies)
        return falls


class _Found(NamedTuple):
    note: int
    whole: Edit  # less the note's other sentences that say the same
    copies: list[tuple[int, Sentence]]
    contribution: float


def divide(contribution: float, words: Sequence[Word], falls: dict[str, float]) -> list[Word]:
    """A sentence's contribution goes to the words whose removal takes it away.

    What no single word takes away, as when any of them would do, is shared by all.
    """
    texts = [word.text for word in words]
    size, sign = abs(contribution), np.sign(contribution)
    own = np.array([max(sign * falls.get(text, 0), 0) / texts.count(text) for text in texts])
    own = (
        own * size / own.sum() if own.sum() > size else own + (size - own.sum()) / max(len(own), 1)
    )
    return [w._replace(contribution=float(sign * c)) for w, c in zip(words, own, strict=True)]
