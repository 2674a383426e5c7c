"""The utility of an hour's alarm in PhysioNet's 2019 challenge (Reyna et al. 2020).

The challenge's normalised score is `sum(gain * alert) / sum(max(gain, 0))` over all hours:
0 for never alarming, 1 for the best possible alarms.
"""

import numpy as np
from numpy.typing import ArrayLike

_EARLY, _OPTIMAL, _LATE = -12, -6, 3  # hours from onset
_BEST_ALARM, _FALSE_ALARM, _WORST_MISS = 1.0, -0.05, -2.0


def hourly_utility(hours_from_onset: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The utility of alarming and of staying silent at each hour. NaN means never septic."""
    hours = np.asarray(hours_from_onset, dtype=float)
    rising = np.maximum(_BEST_ALARM * (hours - _EARLY) / (_OPTIMAL - _EARLY), _FALSE_ALARM)
    lateness = (hours - _OPTIMAL) / (_LATE - _OPTIMAL)
    periods = [np.isnan(hours), hours <= _OPTIMAL, hours <= _LATE]
    alarm = np.select(periods, [_FALSE_ALARM, rising, _BEST_ALARM * (1 - lateness)], 0.0)
    silent = np.select(periods, [0.0, 0.0, _WORST_MISS * lateness], 0.0)
    return alarm, silent


def alarm_gain(hours_from_onset: ArrayLike) -> np.ndarray:
    """What alarming at each hour adds to staying silent. NaN means never septic."""
    alarm, silent = hourly_utility(hours_from_onset)
    return alarm - silent
