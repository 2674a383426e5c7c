"""Vital signs and lab results, drawn from the hidden state."""

from dataclasses import dataclass

import numpy as np

from vitalnotes.simulator import course
from vitalnotes.simulator.catalogue import CONDITIONS, NAMES, VARIABLES
from vitalnotes.simulator.clock import DAY, HOUR, minutes, ticks
from vitalnotes.simulator.patients import Admissions, Stays, has_any

_SEPSIS_SIGNAL = 1.6  # against a look-alike inflammation of spread 1; sets the series' AUROC
_HOURS_BETWEEN = {"monitor": 1, "temperature": 4, "neuro": 4, "oxygen": 4, "refill": 12}
_SHARE_OF_DRAWS = {"chemistry": 0.75, "count": 0.7, "gas": 0.45, "coagulation": 0.4, "liver": 0.2}
_MISTYPED = ("heart_rate", "sbp", "spo2")


@dataclass(frozen=True)
class Measurements:
    """One row a visit to the bedside or a blood draw, with NaN for what was not measured."""

    owner: np.ndarray  # index of the stay, or for labs of the admission
    time: np.ndarray
    entered: np.ndarray
    values: np.ndarray  # [rows, VARIABLES]

    def cells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The row, variable and value of everything that was measured."""
        row, variable = np.nonzero(~np.isnan(self.values))
        return row, variable, self.values[row, variable]

    def of(self, name: str) -> np.ndarray:
        """One variable's column."""
        return self.values[:, NAMES.index(name)]


class Physiology:
    """Each admission's own baselines, from which its measurements are drawn."""

    def __init__(self, rng: np.random.Generator, admissions: Admissions) -> None:
        self._rng, self._admissions = rng, admissions
        effects = np.zeros((len(CONDITIONS), len(VARIABLES)))
        for row, condition in zip(effects, CONDITIONS, strict=True):
            for effect in condition.effects.split():
                name, shift = effect.split(":")
                row[NAMES.index(name)] = float(shift)
        shifts = admissions.conditions @ effects
        self._baseline = rng.normal(shifts, 0.6)
        self._inflammation = rng.normal(size=len(shifts))
        self._phase = rng.uniform(0, 2 * np.pi, len(shifts))

    def bedside(self, stays: Stays) -> Measurements:
        """Weight and height on arrival, then a round on every hour of the clock."""
        rng, count = self._rng, len(stays.id)
        stay, number, time = ticks(stays.start // HOUR * HOUR + HOUR, stays.end, HOUR)
        done = rng.random(len(stay)) < 0.95
        due = {panel: done & (number % hours == 0) for panel, hours in _HOURS_BETWEEN.items()}
        ventilated = has_any(self._admissions.conditions, "ventilation")[stays.admission]
        due["oxygen"] &= (ventilated | (rng.random(count) < 0.4))[stay]
        delay = minutes(rng.exponential(60, len(stay))) * (rng.random(len(stay)) < 0.65)
        values = self._measure(stays.admission[stay], time, due)
        parts = [NAMES.index(name) for name in ("gcs_eye", "gcs_motor", "gcs_verbal")]
        values[:, NAMES.index("gcs_total")] = values[:, parts].sum(axis=1)
        for name in _MISTYPED:
            values[rng.random(len(stay)) < 0.001, NAMES.index(name)] *= 10
        arrival = self._measure(stays.admission, stays.start, {"admission": np.ones(count, bool)})
        arrival[stays.second] = arrival[np.flatnonzero(stays.second) - 1]
        owner = np.concatenate([np.arange(count), stay])
        order = np.argsort(owner, kind="stable")
        return Measurements(
            owner[order],
            np.concatenate([stays.start, time])[order],
            np.concatenate([stays.start, time + delay])[order],
            np.concatenate([arrival, values])[order],
        )

    def labs(self) -> Measurements:
        """A draw before the ICU, then two a day until a day after it."""
        a, rng = self._admissions, self._rng
        until = np.minimum(a.icu_end + DAY, a.discharged) - 2 * HOUR
        who, number, time = ticks(a.icu_start - 12 * HOUR, until, 12 * HOUR)
        before_icu = rng.integers(a.admitted, a.icu_start)[who]
        time = np.where(number == 0, before_icu, time + rng.integers(1, 2 * HOUR, len(who)))
        due = {panel: rng.random(len(who)) < share for panel, share in _SHARE_OF_DRAWS.items()}
        return Measurements(who, time, time + HOUR, self._measure(who, time, due))

    def outpatient_labs(self) -> Measurements:
        """Chemistry from a clinic visit, weeks before some admissions."""
        who = np.flatnonzero(self._rng.random(len(self._baseline)) < 0.2)
        time = self._admissions.admitted[who] - self._rng.integers(14 * DAY, 90 * DAY, len(who))
        values = self._measure(who, time, {"chemistry": np.ones(len(who), bool)})
        return Measurements(who, time, time + HOUR, values)

    def _measure(self, who: np.ndarray, time: np.ndarray, due: dict[str, np.ndarray]) -> np.ndarray:
        a = self._admissions
        drift = 0.3 * np.sin(time / (5 * HOUR) + self._phase[who])
        severity = course.severity(a, who, time) + drift
        inflammation = self._inflammation[who] + _SEPSIS_SIGNAL * course.sepsis(a, who, time)
        values = np.full((len(who), len(VARIABLES)), np.nan)
        scores: dict[str, np.ndarray] = {}
        for column, v in enumerate(VARIABLES):
            if v.panel not in due:
                continue
            rows = due[v.panel]
            if v.follows:
                score = self._rng.normal(scores[v.follows], 0.2)
            else:
                shift = v.severity * severity[rows] + v.sepsis * inflammation[rows]
                score = self._rng.normal(self._baseline[who[rows], column] + shift, 0.45)
            scores[v.name] = score
            value = v.mean * np.exp(v.spread * score) if v.skewed else v.mean + v.spread * score
            steps = np.round(np.clip(value, v.low, v.high) / v.step)
            values[rows, column] = np.round(steps * v.step, 2) + 0.0  # adding zero turns -0 into 0
        return values
