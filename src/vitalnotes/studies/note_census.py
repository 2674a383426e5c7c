"""The types of notes that a model may read, from the most frequent down."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.models.model import FEWEST_PATIENTS
from vitalnotes.records.availability import may_be_read
from vitalnotes.records.schema import Records, patient_numbers
from vitalnotes.settings import Settings

OTHER = "Other"


class Census(NamedTuple):
    """Each note's stay and type, and the source's categories that make up each type."""

    stay: np.ndarray
    type: np.ndarray
    categories: dict[str, tuple[str, ...]]

    def counts(self, stays: np.ndarray) -> Counter[str]:
        return Counter(self.type[np.isin(self.stay, stays)].tolist())


def take_census(
    records: Records, settings: Settings, least_share: float, most: int, order: Sequence[str] = ()
) -> Census:
    """Types with under `least_share` of the notes, or after the first `most`, become Other.

    An `order` stands in for that of the types' frequencies.
    """
    notes = records.notes.to_table(["stay", "category"])
    notes = notes.filter(may_be_read(notes, settings))
    if settings.note_types is not None:
        chosen = pa.array(settings.note_types, pa.string())
        notes = notes.filter(pc.is_in(notes["category"].cast(pa.string()), chosen))
    coded = notes["category"].cast(pa.string()).combine_chunks().dictionary_encode()
    stay, category = notes["stay"].to_numpy(), coded.indices.to_numpy()
    patient = patient_numbers(records.stays)
    spellings = np.array(coded.dictionary.to_pylist(), object)
    names = np.array([_type_of(spelling) for spelling in spellings], object)

    counts = Counter(names[category].tolist())
    falling = order or sorted(counts.keys() - {OTHER}, key=lambda name: (-counts[name], name))
    named = [
        name
        for name in falling[:most]
        if counts[name] >= least_share * len(stay)
        and len(np.unique(patient[stay[(names == name)[category]]])) >= FEWEST_PATIENTS
    ]
    names[~np.isin(names, np.array(named, object))] = OTHER
    groups = {name: tuple(sorted(spellings[names == name])) for name in (*named, OTHER)}
    return Census(stay, names[category], {name: own for name, own in groups.items() if own})


def _type_of(category: str) -> str:
    """The notes paper counts MIMIC-III's Nursing/other as Nursing.

    Only words are kept, so that a name fits in `--variants` and cannot be a spreadsheet's formula.
    """
    words = re.findall(r"\w+", category.strip().removesuffix("/other"))
    return " ".join(words) or OTHER
