"""The hidden state of a patient at a time, which the series and the notes show only in part."""

import numpy as np
from scipy.special import expit

from vitalnotes.simulator.clock import DAY, HOUR
from vitalnotes.simulator.patients import Admissions


def sepsis(admissions: Admissions, who: np.ndarray, time: np.ndarray) -> np.ndarray:
    """0 without sepsis. With it: a hint at first, 1 by onset, and fading over the next days."""
    since = time - admissions.onset[who]
    rise = 0.55 + 0.45 * expit((since + 5 * HOUR) / (2 * HOUR))
    return admissions.septic[who] * rise * np.exp(-np.maximum(since, 0) / (6 * DAY))


def dying(admissions: Admissions, who: np.ndarray, time: np.ndarray) -> np.ndarray:
    """0 for survivors. For the others it climbs to 1 over the last day or two."""
    return admissions.died[who] * np.exp((time - admissions.discharged[who]) / (22 * HOUR))


def severity(admissions: Admissions, who: np.ndarray, time: np.ndarray) -> np.ndarray:
    """How ill the patient is: slow recovery from the state on arrival, or decline to death."""
    recovery = 0.5 * np.tanh((time - admissions.icu_start[who]) / (4 * DAY))
    return 0.8 * admissions.severity[who] - recovery + 2 * dying(admissions, who, time)
