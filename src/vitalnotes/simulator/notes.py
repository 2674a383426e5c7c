"""Clinical notes, written from the hidden state.

Nurses and radiologists see what the series lack. Physicians only restate what was charted.
"""

import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from scipy.special import expit

from vitalnotes.simulator import course
from vitalnotes.simulator.catalogue import CONDITIONS, condition_index
from vitalnotes.simulator.clock import DAY, HOUR, midnight, ticks
from vitalnotes.simulator.measurements import Measurements
from vitalnotes.simulator.patients import Admissions, Stays

_PHRASES = tomllib.loads((files(__package__) / "phrases.toml").read_text("utf-8"))
_SEPSIS_SIGNAL = 1.5  # against a look-alike picture of spread 1; sets the notes' AUROC
_RESTATED = ("heart_rate", "sbp", "dbp", "resp_rate", "spo2")
DATE_ONLY = ("ECG", "Echo", "Discharge summary")

Pick = tuple[str, str, str]
"""A fact as eICU's pick lists hold it: table, label and value."""


@dataclass(frozen=True)
class Note:
    """One note. Both times are midnight for the `DATE_ONLY` categories."""

    stay: int
    time: int
    entered: int
    category: str
    text: str
    picks: tuple[Pick, ...] = ()


class Staff:
    """The people who write the notes, with what they can see of each admission."""

    def __init__(self, rng: np.random.Generator, admissions: Admissions, stays: Stays) -> None:
        self._rng, self._admissions, self._stays = rng, admissions, stays
        self._dice = random.Random(int(rng.integers(2**63)))
        has = admissions.conditions
        self._looks_infected = rng.normal(size=len(has))
        # Signs are missed and misread for a whole admission, so more notes never settle a code.
        telling = np.array([c.angus != "" for c in CONDITIONS])
        seen = np.where(has, np.where(telling, 0.4, 0.85), np.where(telling, 0.07, 0.015))
        self._signs = (rng.random(has.shape) < seen).tolist()

    def notes(self, bedside: Measurements) -> list[Note]:
        """Every note of the batch, by stay and time. A few admissions have none."""
        stays, rng = self._stays, self._rng
        count = len(stays.id)
        first_film = stays.start + rng.integers(-15, 3 * HOUR, count)
        written = [
            *self._observed("Nursing", stays.start + rng.integers(HOUR, 4 * HOUR, count), 6 * HOUR),
            *self._observed("Radiology", first_film, 36 * HOUR),
            *self._observed("ECG", stays.start, 5 * DAY),
            *self._restated(bedside),
            *self._once_a_stay(),
        ]
        documented = (rng.random(len(self._signs)) > 0.03)[stays.admission]
        kept = (note for note in written if documented[note.stay])
        return sorted(kept, key=lambda note: (note.stay, note.time))

    def _observed(self, category: str, first: np.ndarray, step: int) -> Iterator[Note]:
        a, stays = self._admissions, self._stays
        stay, number, time = ticks(first, stays.end, step)
        who = stays.admission[stay]
        infection = self._looks_infected[who] + _SEPSIS_SIGNAL * course.sepsis(a, who, time)
        decline = a.frailty[who] + 1.5 * course.dying(a, who, time)
        chances = {"infection": expit(2.5 * (infection - 0.6)), "decline": expit(2.5 * decline - 3)}
        if category == "ECG":
            time = entered = midnight(time)
        elif category == "Radiology":
            entered = time + 2 * HOUR
        else:
            entered = time + self._rng.integers(5, 2 * HOUR, len(time))
        for i, admission in enumerate(who.tolist()):
            chance = {state: float(column[i]) for state, column in chances.items()}
            text, picks = self._compose(category.lower(), admission, chance, opens=number[i] == 0)
            name = "Nursing/other" if category == "Nursing" and a.carevue[admission] else category
            yield Note(int(stay[i]), int(time[i]), int(entered[i]), name, text, picks)

    def _compose(
        self, kind: str, admission: int, chance: dict[str, float], *, opens: bool
    ) -> tuple[str, tuple[Pick, ...]]:
        roll, choose, phrases = self._dice.random, self._dice.choice, _PHRASES[kind]
        sentences, history = [choose(phrases["aside"])], []
        picks: list[Pick] = []
        for finding in _PHRASES["finding"]:
            if finding["seen_in"] == kind and roll() < 0.85:
                present = roll() < chance[finding["shows"]]
                sentences.append(choose(finding["present" if present else "absent"]))
                if "pick" in finding:
                    table, label, yes, no = finding["pick"]
                    picks.append((table, label, yes if present else no))
        for condition, seen in zip(CONDITIONS, self._signs[admission], strict=True):
            if condition.seen_in == kind and roll() < (0.8 if seen else 0.08):
                form = choose(phrases["present" if seen else "absent"])
                sentences.append(form.format(condition.sign))
                if seen and kind == "nursing":
                    picks.append(("physicalExam", "General/Findings", condition.sign))
            elif seen and opens and kind == "nursing" and condition.seen_in == "history":
                history.append(condition.sign)
                picks.append(("pastHistory", "Organ Systems", condition.sign))
        if "names_sepsis" in phrases and roll() < 0.2 * chance["infection"]:
            sentences.append(choose(phrases["names_sepsis"]))
        self._dice.shuffle(sentences)
        lines = [choose(phrases["opening"])]
        if history:
            lines.append(choose(phrases["history"]).format(", ".join(history)))
        lines += [" ".join(sentences[i : i + 3]) for i in range(0, len(sentences), 3)]
        return "\n".join(lines), tuple(picks)

    def _restated(self, bedside: Measurements) -> Iterator[Note]:
        """A note on each morning's round, written once that round is in the chart."""
        vitals = np.column_stack([bedside.of(name) for name in _RESTATED])
        morning = (bedside.time % DAY == 7 * HOUR) & ~np.isnan(vitals[:, 0])
        for row in np.flatnonzero(morning):
            time = int(bedside.entered[row]) + 10
            text = self._dice.choice(_PHRASES["other"]["physician"]).format(*vitals[row])
            yield Note(int(bedside.owner[row]), time, time + 45, "Physician", text)

    def _once_a_stay(self) -> Iterator[Note]:
        a, stays, dice, phrases = self._admissions, self._stays, self._dice, _PHRASES["other"]
        heart_failure = condition_index("4280")
        for stay, who in enumerate(stays.admission.tolist()):
            time = dice.randrange(int(stays.start[stay]), int(stays.end[stay]))
            if dice.random() < 0.25:
                yield Note(stay, time, time + 5, "Respiratory", dice.choice(phrases["respiratory"]))
            if dice.random() < 0.3:
                day, text = time - time % DAY, phrases["echo"][self._signs[who][heart_failure]]
                yield Note(stay, day, day, "Echo", text)
            if stays.end[stay] == a.icu_end[who]:
                coded = (CONDITIONS[i] for i in np.flatnonzero(a.conditions[who]))
                diagnoses = "\n".join(c.title for c in coded if c.system == "icd9")
                outcome = dice.choice(phrases["died" if a.died[who] else "survived"])
                day = int(midnight(a.discharged[who]))
                text = phrases["discharge"].format(diagnoses, outcome)
                yield Note(stay, day, day, "Discharge summary", text)
