"""Some hundreds of stays with all their facts, in no format yet."""

from dataclasses import dataclass

import numpy as np

from vitalnotes.simulator.catalogue import CONDITIONS
from vitalnotes.simulator.measurements import Measurements, Physiology
from vitalnotes.simulator.notes import Note, Staff
from vitalnotes.simulator.patients import Admissions, Stays, draw_patients


@dataclass(frozen=True)
class Batch:
    """Whole patients: nobody spans two batches."""

    before: int  # stays in earlier batches
    admissions: Admissions
    stays: Stays
    bedside: Measurements
    labs: Measurements
    outpatient_labs: Measurements
    notes: list[Note]

    def codes(self, system: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The admission, the rank within it and the code of every diagnosis, or procedure."""
        wanted = np.array([c.system == system for c in CONDITIONS])
        who, condition = np.nonzero(self.admissions.conditions & wanted)
        rank = np.arange(len(who)) - np.searchsorted(who, who) + 1
        return who, rank, np.array([c.code for c in CONDITIONS])[condition]

    def under_stays(self, admission: np.ndarray, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pair facts with each stay of their admission that had not ended: the fact, the stay."""
        stays = self.stays
        belongs = (admission[:, None] == stays.admission) & (time[:, None] <= stays.end)
        fact, stay = np.nonzero(belongs)
        return fact, stay

    def labs_by_stay(self) -> Measurements:
        """The labs for formats that know no admission: a second stay repeats the earlier ones."""
        labs = self.labs
        row, stay = self.under_stays(labs.owner, labs.time)
        return Measurements(stay, labs.time[row], labs.entered[row], labs.values[row])


def draw_batch(seed: int, before: int, count: int) -> Batch:
    """Draw the `count` stays that follow `before` earlier ones."""
    rng = np.random.default_rng([seed, before])
    admissions, stays = draw_patients(rng, before, count)
    physiology = Physiology(rng, admissions)
    bedside = physiology.bedside(stays)
    labs, outpatient_labs = physiology.labs(), physiology.outpatient_labs()
    notes = Staff(rng, admissions, stays).notes(bedside)
    return Batch(before, admissions, stays, bedside, labs, outpatient_labs, notes)
