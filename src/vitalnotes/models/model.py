"""What a model is."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

import numpy as np

from vitalnotes.charts import Charts, Rows
from vitalnotes.settings import Settings
from vitalnotes.storage.cache import Cache

if TYPE_CHECKING:
    from vitalnotes.text.encoder import Encoder

# A word or category that fewer training patients share could name one of them, so no model has it.
FEWEST_PATIENTS = 5


class Examples(NamedTuple):
    """Labelled rows of some charts."""

    rows: Rows
    patients: np.ndarray  # [rows], a number for each patient
    labels: np.ndarray  # [rows, targets]
    gains: np.ndarray | None  # [rows], what an alert adds to the task's utility
    conditions: np.ndarray | None = None  # [rows, conditions]: the label is that all of them hold

    def take(self, index: np.ndarray) -> "Examples":
        optional = (None if one is None else one[index] for one in (self.gains, self.conditions))
        return Examples(self.rows.take(index), self.patients[index], self.labels[index], *optional)

    def patients_of(self, stays: np.ndarray) -> np.ndarray:
        return self.patients[np.searchsorted(self.rows.stay, stays)]


@dataclass(frozen=True)
class Context:
    """`withheld` lists the words whose sentences a model may not read.

    `checkpoints` is a folder in which a fit may keep what lets it resume after a kill.
    """

    settings: Settings
    withheld: tuple[str, ...]
    cache: Cache | None
    checkpoints: Path | None = None

    def checkpoint(self, name: str) -> Path | None:
        return self.checkpoints and self.checkpoints / name


class Model(Protocol):
    """A fitted model, which owns its filling, scaling and vocabulary."""

    def logits(self, charts: Charts, rows: Rows) -> np.ndarray:
        """Uncalibrated scores `[rows, targets]`, each from its own stay up to its own hour."""

    def save(self, folder: Path) -> None: ...

    @property
    def variables(self) -> frozenset[str]:
        """The variables that it reads, and `notes` if it reads those."""

    @property
    def method(self) -> dict[str, str]:
        """What a report should say of how it was fitted."""


@runtime_checkable
class CrossFitted(Protocol):
    """A model that was fitted to the validation patients too, in folds."""

    def held_out(self) -> tuple[Examples, np.ndarray]:
        """Every validation row and some training rows, with logits from folds that lacked them."""


@runtime_checkable
class Separable(Protocol):
    """A newly fitted model that reads its notes apart from its series."""

    def without_notes(self) -> Model:
        """What fitting to the same charts without notes would give, for less work."""


class NoteAttention(NamedTuple):
    """Key `i` is `notes.text[note[i]][start[i]:end[i]]`: a whole note, or a chunk of one."""

    note: np.ndarray
    start: np.ndarray
    end: np.ndarray
    weights: np.ndarray  # [rows, keys], 0 where the note was not yet available


@runtime_checkable
class AttendsToNotes(Protocol):
    """A model whose hours attend to notes."""

    def note_attention(self, charts: Charts, rows: Rows) -> NoteAttention | None:
        """For the charts of one stay. None if this model has no such attention after all."""


@runtime_checkable
class EncodesNotes(Protocol):
    """A model that may read notes through an encoder."""

    def note_encoder(self) -> "Encoder | None":
        """The encoder as the model uses it, fine-tuned or not."""


@dataclass(frozen=True)
class ModelKind:
    """`fit` takes training examples and then validation examples.

    An `hourly` model scores all of a stay's hours in one pass, and so can do an hourly task. One
    that `encodes` reads notes through `--encoder`, so a study encodes them before its runs.
    """

    hourly: bool
    fit: Callable[[Charts, Examples, Examples, Context], Model]
    load: Callable[[Path, Context], Model]
    encodes: bool = False
