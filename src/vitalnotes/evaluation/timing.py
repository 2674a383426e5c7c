"""What hourly alerts mean on a ward: how many a day, and how many events they precede."""

import numpy as np
from scipy.sparse import csr_array

from vitalnotes.evaluation.scored import Timeline
from vitalnotes.evaluation.weighted import Weighted, ratio


def alert_burden(patients: np.ndarray, timeline: Timeline, alerts: np.ndarray) -> Weighted:
    """Alerts, and runs of them, for each 24 hours between a stay's first and last scores."""
    opens_stay = np.diff(timeline.stay, prepend=-1) != 0
    hours = np.where(opens_stay, 1, np.diff(timeline.hour, prepend=0))
    opens_run = alerts & (opens_stay | ~np.roll(alerts, 1))
    tallies = csr_array(np.array([np.bincount(patients, a) for a in (hours, alerts, opens_run)]))

    def under(weights: np.ndarray) -> dict[str, np.ndarray]:
        watched, alerted, runs = tallies @ weights
        return {
            "alerts_per_patient_day": ratio(24 * alerted, watched),
            "new_alerts_per_patient_day": ratio(24 * runs, watched),
        }

    return under


def early_warning(patients: np.ndarray, timeline: Timeline, alerts: np.ndarray) -> Weighted:
    """The share of events with an alert in their window, and the median lead of the first."""
    watched, caught = _watched_and_caught(timeline, alerts)
    caught = caught[np.argsort(timeline.until_event[caught], kind="stable")]
    leads = np.r_[timeline.until_event[caught], np.nan]

    def under(weights: np.ndarray) -> dict[str, np.ndarray]:
        drawn = weights[patients[caught]]
        so_far, count = drawn.cumsum(axis=0), drawn.sum(axis=0)
        lower, upper = (so_far < count / 2).sum(axis=0), (so_far <= count / 2).sum(axis=0)
        return {
            "events_caught": ratio(count, weights[patients[watched]].sum(axis=0)),
            "lead_time_hours": (leads[lower] + leads[upper]) / 2,
        }

    return under


def event_counts(timeline: Timeline, alerts: np.ndarray) -> dict[str, int]:
    watched, caught = _watched_and_caught(timeline, alerts)
    events = len(np.unique(timeline.stay[~np.isnan(timeline.until_event)]))
    return {
        "window_hours": timeline.window,
        "watched": len(watched),
        "caught": len(caught),
        "unwatched": events - len(watched),
    }


def _watched_and_caught(timeline: Timeline, alerts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row in each event's window, and the first that alerts, where there is one."""

    def first_of_each_stay(mask: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(mask)
        return rows[np.unique(timeline.stay[rows], return_index=True)[1]]

    in_window = (timeline.until_event > 0) & (timeline.until_event < timeline.window)
    return first_of_each_stay(in_window), first_of_each_stay(in_window & alerts)
