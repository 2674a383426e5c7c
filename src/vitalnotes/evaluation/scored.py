"""What is evaluated: predictions beside their labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Timeline:
    """Where an hourly task's rows lie, sorted by stay and hour."""

    stay: np.ndarray
    hour: np.ndarray
    until_event: np.ndarray  # hours until the stay's death or onset; NaN if it has none
    window: int  # an alert counts if it is fewer hours early than this; 0 if events have no time

    def take(self, index: np.ndarray) -> "Timeline":
        return Timeline(self.stay[index], self.hour[index], self.until_event[index], self.window)


@dataclass(frozen=True, eq=False)
class Scored:
    """Labelled predictions. Rows of one patient share a number in `patients`."""

    patients: np.ndarray  # [rows]
    targets: tuple[str, ...]
    labels: np.ndarray  # [rows, targets], 0 or 1
    probabilities: np.ndarray  # [rows, targets]
    alerts: np.ndarray  # [rows, targets], 0 or 1
    gains: np.ndarray | None = None  # [rows], the utility that an alert on each row earns
    timeline: Timeline | None = None

    def __post_init__(self) -> None:
        shape = len(self.patients), len(self.targets)
        shapes = {self.labels.shape, self.probabilities.shape, self.alerts.shape}
        if 0 in shape or shapes != {shape}:
            raise ValueError("labels, probabilities and alerts must be [rows, targets], not empty")
        if not all(((flags == 0) | (flags == 1)).all() for flags in (self.labels, self.alerts)):
            raise ValueError("labels and alerts must be 0 or 1")
        if not ((self.probabilities >= 0) & (self.probabilities <= 1)).all():
            raise ValueError("probabilities must lie from 0 to 1")
        if self.gains is not None and (
            (*self.gains.shape, 1) != shape or not np.isfinite(self.gains).all()
        ):
            raise ValueError("gains must be a finite number for each row of a single target")

    def take(self, index: np.ndarray) -> "Scored":
        """Some rows, in their order."""
        return Scored(
            self.patients[index],
            self.targets,
            self.labels[index],
            self.probabilities[index],
            self.alerts[index],
            None if self.gains is None else self.gains[index],
            self.timeline.take(index) if self.timeline else None,
        )

    def patients_in_rarer_class(self) -> list[int]:
        """For each target, the patients with a positive row or with a negative, whichever fewer."""
        return [
            min(len(np.unique(self.patients[labels == label])) for label in (0, 1))
            for labels in self.labels.T
        ]

    @cached_property
    def patient_index(self) -> np.ndarray:
        """[rows]: each row's patient, counted from 0 without gaps."""
        return np.unique(self.patients, return_inverse=True)[1]

    def pooled(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Patient index, label and probability of every target of every row, each flat."""
        patients = self.patient_index.repeat(len(self.targets))
        return patients, self.labels.ravel().astype(bool), self.probabilities.ravel()
