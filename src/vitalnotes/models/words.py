"""Words for trees: the hours since a stay's notes last used each word of a vocabulary."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from vitalnotes.charts import Charts, Notes, Rows, entries_of
from vitalnotes.models.model import FEWEST_PATIENTS, Examples
from vitalnotes.progress import progress
from vitalnotes.text.cleaning import sentences

_NEGATIONS = frozenset({"no", "not", "without", "denies", "denied", "never", "non", "negative"})
_NEGATED_WORDS = 4


def terms(text: str, withheld: tuple[str, ...]) -> set[str]:
    """A note's words. Those soon after a negation become `no word`; numbers are left out."""
    marked = (mark_negated(sentence.text.split()) for sentence in sentences(text, withheld))
    return {word for words in marked for word in words if is_term(word)}


def mark_negated(words: list[str]) -> list[str]:
    """A sentence's words, with `no` before each that comes soon after a negation."""
    if _NEGATIONS.isdisjoint(words):
        return words
    marked, negated = [], 0
    for word in words:
        if word in _NEGATIONS:
            negated = _NEGATED_WORDS
        elif negated and word[0].isalpha():
            word, negated = f"no {word}", negated - 1
        marked.append(word)
    return marked


def is_term(word: str) -> bool:
    return word[0].isalpha() and word not in _NEGATIONS


def notes_in_time(charts: Charts, rows: Rows) -> Notes:
    """The notes that some row may read."""
    last_hours = rows.last_hours(len(charts.stay_ids))
    return charts.notes.take(charts.notes.hour <= last_hours[charts.notes.stay])


def choose_words(
    charts: Charts, train: Examples, size: int, withheld: tuple[str, ...]
) -> tuple[str, ...]:
    """The words whose use by a training patient's notes says most about that patient's labels."""
    notes = notes_in_time(charts, train.rows)
    if not size or not len(notes.stay):
        return ()
    patients, patient = np.unique(train.patients, return_inverse=True)
    labels = np.zeros((len(patients), train.labels.shape[1]))
    np.maximum.at(labels, patient, train.labels)
    labels = (labels - labels.mean(axis=0)) / np.maximum(labels.std(axis=0), 1e-9)

    texts = defaultdict(list)
    owners = np.searchsorted(patients, train.patients_of(notes.stay))
    for owner, text in zip(owners.tolist(), notes.text, strict=True):
        texts[owner].append(text)
    users: defaultdict[str, list[int]] = defaultdict(list)
    with progress("Counting words", len(notes.stay), "notes") as advance:
        for owner, own in texts.items():
            for term in set().union(*(terms(text, withheld) for text in own)):
                users[term].append(owner)
            advance(len(own))

    strength: Counter[str] = Counter()
    for term, who in sorted(users.items()):
        if FEWEST_PATIENTS <= len(who) < len(patients):
            spread = np.sqrt(len(who) * (1 - len(who) / len(patients)))
            strength[term] = np.abs(labels[who].sum(axis=0)).max() / spread
    return tuple(term for term, _ in strength.most_common(size))


def hours_since_words(
    charts: Charts, rows: Rows, words: tuple[str, ...], withheld: tuple[str, ...]
) -> np.ndarray:
    """`[rows, words]`, NaN for a word not used yet. Each stay's rows must lie together."""
    since = np.full((len(rows.stay), len(words)), np.nan, np.float32)
    number = {word: index for index, word in enumerate(words)}
    found = cache(lambda text: [number[term] for term in terms(text, withheld) & number.keys()])
    for place, notes in _notes_by_stay(charts, rows) if words else ():
        hours = charts.notes.hour[notes]
        used = np.full((len(notes) + 1, len(words)), np.nan, np.float32)
        for row, (hour, text) in enumerate(zip(hours, charts.notes.text[notes], strict=True), 1):
            used[row, found(text)] = hour
        seen = np.searchsorted(hours, rows.hour[place], side="right")
        since[place] = rows.hour[place, None] - np.fmax.accumulate(used)[seen]
    return since


def _notes_by_stay(charts: Charts, rows: Rows) -> Iterator[tuple[slice, np.ndarray]]:
    starts = np.flatnonzero(np.diff(rows.stay, prepend=-1))
    notes, owner = entries_of(charts.notes.stay, rows.stay[starts])
    own_notes = np.split(notes, np.searchsorted(owner, np.arange(1, len(starts))))
    for start, end, own in zip(starts, [*starts[1:], len(rows.stay)], own_notes, strict=True):
        yield slice(start, end), own
