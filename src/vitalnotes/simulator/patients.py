"""Who comes to the hospital, when, with what, and how it ends."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from vitalnotes.simulator.catalogue import CONDITIONS, condition_index
from vitalnotes.simulator.clock import DAY, HOUR, minutes

UNITS = ("MICU", "SICU", "CCU", "CSRU", "TSICU")


@dataclass(frozen=True)
class Admissions:
    """Hospital admissions, a patient's in order. Each field has one entry an admission."""

    id: np.ndarray
    patient_id: np.ndarray
    first: np.ndarray  # index of the patient's first admission
    last: np.ndarray  # and of their last
    male: np.ndarray
    age: np.ndarray
    born: np.ndarray
    site: np.ndarray
    insurance: np.ndarray
    carevue: np.ndarray
    from_ed: np.ndarray
    admitted: np.ndarray
    icu_start: np.ndarray  # of the first ICU stay
    icu_end: np.ndarray  # of the last
    discharged: np.ndarray  # the time of death, for those who died
    died: np.ndarray
    conditions: np.ndarray  # [admissions, CONDITIONS]
    septic: np.ndarray
    onset: np.ndarray  # meaningful only where septic
    severity: np.ndarray  # the series show this risk of death
    frailty: np.ndarray  # only the notes show this one


@dataclass(frozen=True)
class Stays:
    """ICU stays, an admission's in order."""

    id: np.ndarray
    admission: np.ndarray
    second: np.ndarray
    start: np.ndarray
    end: np.ndarray
    first_unit: np.ndarray
    last_unit: np.ndarray
    arterial_line: np.ndarray


def draw_patients(rng: np.random.Generator, before: int, count: int) -> tuple[Admissions, Stays]:
    """Draw exactly `count` stays, whose ids follow those of `before` earlier stays."""
    second = rng.random(count) < 0.05
    second[0] = False
    second[1:] &= ~second[:-1]
    admission = np.cumsum(~second) - 1
    serial = before + np.flatnonzero(~second)
    n = len(serial)

    new_patient = rng.random(n) > 0.1
    new_patient[0] = True
    patient = np.cumsum(new_patient) - 1
    first, last = (np.searchsorted(patient, patient, side) for side in ("left", "right"))
    last = last - 1
    age, born = _draw_ages(rng, first, last)
    # Patients come on their birthday and return within two days, if at all, so that a date of
    # birth gives the same whole age as the formats that state one.
    icu_start = born + minutes(np.ceil(age * 365.25)) * DAY + rng.integers(0, DAY, n)
    severity, frailty = rng.normal(size=(2, n))
    length = minutes(np.clip(rng.lognormal(0.2 * severity + 0.72, 0.85), 0.2, 30) * DAY)
    start, end = icu_start[admission], (icu_start + length)[admission]
    returned = np.flatnonzero(second)
    end[returned - 1] = start[returned] + rng.integers(10 * HOUR, 34 * HOUR, len(returned))
    start[returned] = end[returned - 1] + rng.integers(4 * HOUR, 10 * HOUR, len(returned))
    end[returned] = start[returned] + length[admission[returned]]
    icu_end = end[np.append(~second[1:], True)]

    conditions = _draw_conditions(rng, severity, length)
    septic = _meets_angus(conditions)
    risk = expit(-2.8 + 1.1 * severity + 1.0 * frailty + 0.7 * septic + 0.02 * (age - 65))
    died = (rng.random(n) < risk) & (last == np.arange(n))
    on_ward = minutes(2 * HOUR + rng.exponential(np.where(died, 1.5, 4) * DAY))
    from_ed = rng.random(n) < 0.7
    admitted = icu_start - minutes(20 + rng.exponential(np.where(from_ed, 2, 14) * HOUR))
    onset_in_icu = HOUR + rng.exponential(20 * HOUR, n) % (end[~second] - icu_start - HOUR)
    onset = np.where(rng.random(n) < 0.25, -rng.integers(0, 6 * HOUR, n), minutes(onset_in_icu))
    unit = rng.integers(0, len(UNITS), count)
    admissions = Admissions(
        id=1_000_001 + serial,
        patient_id=10_001 + serial[first],
        first=first,
        last=last,
        male=(rng.random(n) < 0.56)[first],
        age=age,
        born=born,
        site=rng.integers(1, 5, n)[first],
        insurance=np.where(age < 65, rng.choice(["Private", "Medicaid"], n)[first], "Medicare"),
        carevue=(rng.random(n) < 0.5)[first],
        from_ed=from_ed,
        admitted=admitted,
        icu_start=icu_start,
        icu_end=icu_end,
        discharged=icu_end + np.where(died & (rng.random(n) < 0.75), 0, on_ward),
        died=died,
        conditions=conditions,
        septic=septic,
        onset=icu_start + onset,
        severity=severity,
        frailty=frailty,
    )
    return admissions, Stays(
        id=200_001 + before + np.arange(count),
        admission=admission,
        second=second,
        start=start,
        end=end,
        first_unit=unit,
        last_unit=(unit + (rng.random(count) < 0.07)) % len(UNITS),
        arterial_line=rng.random(count) < 0.3,
    )


def _draw_ages(
    rng: np.random.Generator, first: np.ndarray, last: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each admission's age in years, and the patient's time of birth."""
    n = len(first)
    elapsed = np.cumsum(rng.integers(1, 3, n))
    elapsed -= elapsed[first]
    # Nobody turns 90 between admissions: the formats hide that in ways that cannot agree.
    adult = np.minimum(19 + minutes(71 * rng.beta(3.2, 1.8, n)), 89 - elapsed[last])
    kind = rng.random(n)
    minor, very_old = rng.integers(15, 18, n), rng.integers(92, 100, n)
    first_age = np.select([kind < 0.01, kind > 0.95], [minor, very_old], adult)[first]
    birth_year = (rng.integers(2101, 2190, n)[first] - first_age - 1970).astype("datetime64[Y]")
    # Birthdays avoid the turn of the year, because MIMIC-IV counts age in calendar years.
    birthday = rng.integers(40, 320, n)[first] * DAY
    return first_age + elapsed, birth_year.astype("datetime64[m]").astype(np.int64) + birthday


def _draw_conditions(
    rng: np.random.Generator, severity: np.ndarray, length: np.ndarray
) -> np.ndarray:
    infected = rng.random(len(severity)) < expit(-0.45 + 0.1 * severity)
    rates = np.array([[c.rate for c in CONDITIONS], [c.rate_if_infected for c in CONDITIONS]])
    acute = np.array([c.seen_in not in ("history", "ecg") for c in CONDITIONS])
    odds = logit(rates)[infected.astype(int)] + 0.2 * np.outer(severity, acute)
    has = rng.random(odds.shape) < expit(odds)
    has[:, condition_index("99591")] = has[:, condition_index("0389")] & ~has_any(has, "explicit")
    brief, prolonged = (condition_index(code, "icd9-procedure") for code in ("9671", "9672"))
    has[:, prolonged] = has[:, brief] & (length > 5 * DAY)
    has[:, brief] &= ~has[:, prolonged]
    diagnosed = has[:, [c.system == "icd9" for c in CONDITIONS]].any(axis=1)
    has[:, condition_index("78079")] |= ~diagnosed
    return has


def has_any(conditions: np.ndarray, part: str) -> np.ndarray:
    """Which admissions have a code of this part of the Angus criteria."""
    return np.any(conditions[:, [c.angus == part for c in CONDITIONS]], axis=1)


def _meets_angus(has: np.ndarray) -> np.ndarray:
    failing = has_any(has, "organ") | has_any(has, "ventilation")
    return has_any(has, "explicit") | (has_any(has, "infection") & failing)
