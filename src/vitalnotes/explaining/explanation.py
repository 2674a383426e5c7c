"""One stay's explanation. A contribution is in log-odds, and is positive if it raises the risk."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import expit

from vitalnotes.charts import Charts
from vitalnotes.explaining.passages import MeasuredSentence
from vitalnotes.models.model import NoteAttention


@dataclass(frozen=True)
class Share:
    """What a note or a variable contributes."""

    by_hour: np.ndarray  # at each of the explanation's `measured_hours`
    removal: float | None  # the fall without it alone; None if it was only removed among many
    shared_with: tuple[int | str, ...] = ()  # the notes or variables that say the same

    @property
    def contribution(self) -> float:
        return float(self.by_hour[-1])


@dataclass(frozen=True)
class Explanation:
    """The last of `hours` is the one explained, and `charts` holds nothing later.

    `notes` has a share for each of the charts' notes, and `sentences` goes by their places.
    """

    charts: Charts
    target: int
    target_id: str
    hours: np.ndarray
    calibrated: np.ndarray  # [hours], whether the task scores that hour
    probabilities: np.ndarray
    without_notes: np.ndarray | None  # None if the model reads no note of this stay
    threshold: float
    log_odds: float
    measured_hours: tuple[int, ...]
    variables: dict[str, Share]
    stand_ins: dict[str, float | str | None]
    notes: list[Share]
    sentences: dict[int, list[MeasuredSentence]] = field(default_factory=dict)
    notes_beside_sentences: int = 0  # how many were in the chart while sentences were measured
    attention: NoteAttention | None = None

    @property
    def hour(self) -> int:
        return int(self.hours[-1])

    def ranked_notes(self) -> list[int]:
        return sorted(range(len(self.notes)), key=lambda note: -self.notes[note].contribution)

    def ranked_variables(self) -> list[str]:
        return sorted(self.variables, key=lambda name: -self.variables[name].contribution)

    def words(self, note: int) -> list[tuple[str, float]]:
        """A note's distinct words, largest contribution first."""
        totals: dict[str, float] = defaultdict(float)
        for sentence in self.sentences.get(note, ()):
            for word in sentence.words:
                totals[word.text] += word.contribution
        return sorted(totals.items(), key=lambda pair: -pair[1])

    def as_json(self) -> dict[str, Any]:
        without = self.probabilities if self.without_notes is None else self.without_notes
        keys = "hour", "probability", "probability_without_notes", "calibrated"
        columns = self.hours, self.probabilities, without, self.calibrated
        return {
            "stay_id": self.charts.stay_ids[0],
            "target": self.target_id,
            "hour": self.hour,
            "probability": float(self.probabilities[-1]),
            "alert": bool(self.probabilities[-1] >= self.threshold),
            "hours": [
                dict(zip(keys, row, strict=True))
                for row in zip(*(column.tolist() for column in columns), strict=True)
            ],
            "variables": [
                {"variable": name, **self._share(self.variables[name])}
                | {"replaced_by": self.stand_ins[name]}
                for name in self.ranked_variables()
            ],
            "notes": [self._note(note) for note in self.ranked_notes()],
        }

    def _share(self, share: Share) -> dict[str, Any]:
        without = None if share.removal is None else float(expit(self.log_odds - share.removal))
        return {
            "contribution": share.contribution,
            "probability_without": without,
            "shared_with": list(share.shared_with),
        }

    def _note(self, note: int) -> dict[str, Any]:
        notes, attention = self.charts.notes, self.attention
        text = notes.text[note]
        return {
            "number": note,
            "hour": int(notes.hour[note]),
            "category": notes.category[note] or "",
            "text": text,
            **self._share(self.notes[note]),
            "attention": attention and float(attention.weights[-1, attention.note == note].sum()),
            "sentences": [
                {"text": text[one.start : one.end], "contribution": one.contribution}
                for one in sorted(self.sentences.get(note, ()), key=lambda one: -one.contribution)
            ],
            "words": [{"word": word, "contribution": own} for word, own in self.words(note)],
        }
