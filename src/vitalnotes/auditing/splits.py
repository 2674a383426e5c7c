"""Is a patient, a copy of a stay or a copy of a note in two splits?"""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from vitalnotes.auditing.copies import copied_texts, identical_charts
from vitalnotes.auditing.verdicts import Verdict, judged
from vitalnotes.charts import Charts
from vitalnotes.tasks.samples import Samples

CHECK = "splits"

_WORDS_SEARCHED = 40  # for each that is compared: finding equal notes is much the cheaper step
_LETTERS_IN_A_WORD = 6


def check_splits(
    samples: Samples,
    split: np.ndarray,
    charts: Charts,
    *,
    most_words: int,
    tested: Collection[str] = (),
) -> Verdict:
    """`tested` names the patients that the run's own predictions file has."""
    ids, patient = np.unique(samples.stays["patient_id"].to_numpy(), return_inverse=True)
    splits_of: defaultdict[str, set[str]] = defaultdict(set, {one: {"test"} for one in tested})
    for one, name in zip(ids[patient], split, strict=True):
        splits_of[one].add(name)
    twice = sum(len(names) > 1 for names in splits_of.values())
    stays = sum(len(group) for group in identical_charts(charts) if len(set(split[group])) > 1)

    notes = charts.notes
    letters = np.cumsum([len(text) for text in notes.text])
    notes = notes.take(letters <= most_words * _WORDS_SEARCHED * _LETTERS_IN_A_WORD)
    patients, splits = defaultdict(set), defaultdict(set)
    for stay, text in zip(notes.stay.tolist(), notes.text, strict=True):
        text = " ".join(text.lower().split())
        patients[text].add(int(patient[stay]))
        splits[text].add(split[stay])
    shared = [text for text, names in splits.items() if len(names) > 1]
    copies = len(copied_texts(shared, patients, most_words))

    found = bool(twice or stays or copies)
    evidence = [
        f"Of {len(ids):,} patients, {twice:,} are in two splits.",
        f"Of {len(split):,} stays, {stays:,} have an identical chart in another split.",
    ]
    if len(notes.stay):
        evidence.append(
            f"In {len(notes.stay):,} notes, {len(shared):,} texts are in two splits; "
            f"{copies:,} were found to be copies and not boilerplate."
        )
    if found:
        evidence.append("Give each person one patient_id, remove the copies, and train again.")
    return judged(CHECK, *evidence, found=found)
