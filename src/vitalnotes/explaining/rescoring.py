"""Scoring edited charts, many at a time and each once."""

from collections.abc import Sequence

import numpy as np

from vitalnotes.charts import Charts
from vitalnotes.explaining.edits import Edit, Editor
from vitalnotes.models import find_model
from vitalnotes.models.model import EncodesNotes
from vitalnotes.models.network_settings import chunking
from vitalnotes.scoring.saved_model import SavedModel

# Work is counted in hours of chart scored, and not by the clock, so that results are repeatable.
_HOURS_PER_CALL = 150_000
_HOURS_TO_LOOK_UP_A_CHARACTER = 0.001
# These two are at BERT-base's width.
_HOURS_TO_POOL_A_CHARACTER = 0.02
_HOURS_TO_ENCODE_A_CHARACTER = 5
_BASE_WIDTH = 768
_CHARACTERS_PER_PIECE = 5


class Scorer:
    """Gives calibrated log-odds, which still move where a probability is pinned near 0 or 1."""

    def __init__(self, saved: SavedModel, charts: Charts) -> None:
        self.saved, self.charts = saved, charts
        self.editor = Editor(charts, saved.densities)
        self.reads_notes = "notes" in saved.model.variables
        encodes = self.reads_notes and len(charts.notes.stay)
        model = saved.model
        self.encoder = model.note_encoder() if encodes and isinstance(model, EncodesNotes) else None
        self.chunking = chunking(saved.settings)
        self._hourly = find_model(str(saved.settings.model)).hourly
        self._reading_work = _HOURS_TO_LOOK_UP_A_CHARACTER
        if isinstance(model, EncodesNotes):
            width = self.encoder.width if self.encoder else _BASE_WIDTH
            self._reading_work += _HOURS_TO_POOL_A_CHARACTER * width / _BASE_WIDTH
        self._known: dict[Edit, np.ndarray] = {}

    def __call__(self, edits: Sequence[Edit]) -> list[np.ndarray]:
        """Each edit's log-odds `[hours]`."""
        batch, work = [], 0.0
        for edit in dict.fromkeys(edit for edit in edits if edit not in self._known):
            batch.append(edit)
            work += self.work(edit)
            if work >= _HOURS_PER_CALL:
                self._score(batch)
                batch, work = [], 0
        if batch:
            self._score(batch)
        return [self._known[edit] for edit in edits]

    def drops(self, pairs: Sequence[tuple[Edit, Edit]]) -> np.ndarray:
        """How far the last hour's log-odds fall from the first edit of each pair to the second."""
        scores = np.array([own[-1] for own in self([edit for pair in pairs for edit in pair])])
        return scores[::2] - scores[1::2]

    def notes(self, edit: Edit) -> list[int]:
        """The notes that the model reads of an edit."""
        notes = self.editor.notes(edit).tolist() if self.reads_notes else []
        return [note for note in notes if note not in edit.cuts]

    def work(self, edit: Edit) -> float:
        """What it takes to score an edit, but for encoding the sentences that it changes."""
        characters = sum(map(len, self.charts.notes.text[self.notes(edit)]))
        work = edit.hours[-1] + characters * self._reading_work
        if self.chunking == "joined":
            # Joined notes are one chunk, which is encoded afresh for every edit.
            longest = (self.saved.settings.network.sequence_length or 512) * _CHARACTERS_PER_PIECE
            work += self.encoding_work(min(characters, longest))
        return work if self._hourly else work * (len(edit.hours) + 1) / 2

    def encoding_work(self, characters: int) -> float:
        width = self.encoder.width if self.encoder else 0
        return characters * _HOURS_TO_ENCODE_A_CHARACTER * (width / _BASE_WIDTH) ** 2

    def _score(self, edits: list[Edit]) -> None:
        line = self.saved.calibration
        log_odds = self.saved.model.logits(*self.editor.copies(edits)) * line.slopes
        ends = np.cumsum([len(edit.hours) for edit in edits])
        for edit, own in zip(edits, np.split(log_odds + line.intercepts, ends[:-1]), strict=True):
            self._known[edit] = own[:, edit.target]
