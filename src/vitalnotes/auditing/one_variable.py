"""Does one variable, its mere presence, or the amount of data give the outcome away?"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.stats import norm, rankdata

from vitalnotes.auditing.sampling import both_classes, ever_positive, one_of_each
from vitalnotes.auditing.verdicts import Verdict, judged, not_applicable
from vitalnotes.charts import Charts, Rows, entries_of
from vitalnotes.models.model import FEWEST_PATIENTS
from vitalnotes.settings import Settings
from vitalnotes.tasks.samples import Samples

CHECK = "one_variable"

# A value can honestly be a strong sign. That something was charted shows only what staff thought.
_VALUE_LIMIT, _CHARTING_LIMIT = 0.90, 0.80
_DEFINING_VALUE_LIMIT = 0.98  # some phenotypes are defined by one lab, as renal failure is
_ABOVE_THE_CLOCK = 0.05
_FALSE_ALARMS = 0.05  # shared among all the clues and targets
_MOST_SHOWN = 5
_AUROCS = np.linspace(0, 1, 1001)


class _Clue(NamedTuple):
    name: str
    is_value: bool
    scores: np.ndarray  # [rows], NaN where there is no value


class _Strength(NamedTuple):
    name: str
    is_value: bool
    auroc: float
    low: float
    high: float
    limit: float

    def __str__(self) -> str:
        bounds = f"interval {self.low:.2f} to {self.high:.2f}; limit {self.limit:.2f}"
        return f"{self.name}, AUROC {self.auroc:.2f} ({bounds})"


def check_one_variable(
    samples: Samples, charts: Charts, settings: Settings, *, most_stays: int
) -> Verdict:
    """A finding needs a whole interval above its limit, so small samples cannot cause one."""
    random = np.random.default_rng(settings.seed)
    positive = ever_positive(samples.rows, samples.labels, len(samples.stays))
    chosen = np.flatnonzero(np.isin(samples.rows.stay, both_classes(positive, most_stays, random)))
    # A stay's hours are near copies, so it gives one hour of each class that it has.
    classes = 2 * samples.rows.stay[chosen] + samples.labels[chosen].any(axis=1)
    chosen = np.sort(chosen[one_of_each(classes, random)])
    rows, labels = samples.rows.take(chosen), samples.labels[chosen].astype(bool)

    clues = list(_clues(charts, rows))
    z = norm.isf(_FALSE_ALARMS / 2 / (len(clues) * labels.shape[1]))
    value_limit = _DEFINING_VALUE_LIMIT if labels.shape[1] > 1 else _VALUE_LIMIT
    # Data piles up with the hours, and the hours in the ICU are an honest predictor.
    clock = _aurocs(rows.hour, labels, z)[0]
    charting_limit = np.fmax(_CHARTING_LIMIT, clock + _ABOVE_THE_CLOCK)
    strengths = []
    for name, is_value, scores in clues:
        known = ~np.isnan(scores)
        auroc, low, high = _aurocs(scores[known], labels[known], z)
        limit = np.full(len(auroc), value_limit) if is_value else charting_limit
        if not np.isnan(auroc).all():
            t = np.nanargmax(low - limit)
            name += f" for target {samples.targets[t]}" if len(auroc) > 1 else ""
            strengths.append(_Strength(name, is_value, auroc[t], low[t], high[t], limit[t]))
    if not strengths:
        return not_applicable(CHECK, f"A class has fewer than {FEWEST_PATIENTS} stays.")

    strengths.sort(key=lambda one: one.limit - one.low)
    tried = f"{len(strengths):,} clues were tried alone on {len(np.unique(rows.stay)):,} stays."
    if over := [one for one in strengths if one.low > one.limit]:
        shown = "; ".join(map(str, over[:_MOST_SHOWN]))
        advice = "Leave out what records the outcome, or the response to it, and train again."
        return judged(CHECK, tried, f"{len(over):,} predict too well: {shown}.", advice, found=True)
    strongest = {one.is_value: str(one) for one in reversed(strengths)}
    return judged(CHECK, tried, f"The strongest: {'; '.join(strongest.values())}.", found=False)


def _clues(charts: Charts, rows: Rows) -> Iterator[_Clue]:
    """What each row's chart holds by its hour. A category is patient text, so it is not named."""
    size = len(rows.stay)
    places, row = entries_of(charts.cells.stay, rows.stay)
    in_time = charts.cells.hour[places] <= rows.hour[row]
    cells, row = charts.cells.take(places[in_time]), row[in_time]
    yield _Clue("the number of values", False, np.bincount(row, minlength=size))
    newest = np.zeros(size, np.int32)
    np.maximum.at(newest, row, cells.hour)
    yield _Clue("the hours since the last value", False, rows.hour - newest)

    order = np.argsort(cells.series, kind="stable")
    series, starts = np.unique(cells.series[order], return_index=True)
    counts: dict[str, np.ndarray] = {}
    for number, own in zip(series, np.split(order, starts)[1:], strict=True):
        variable, level = charts.series[number]
        count = np.bincount(row[own], minlength=size)
        counts[variable] = counts.get(variable, 0) + count
        if np.count_nonzero(count) < FEWEST_PATIENTS:
            continue
        if level:
            yield _Clue(f"one category of {variable}", False, count)
            continue
        own = own[np.lexsort((cells.observed[own], row[own]))]
        last = own[np.diff(row[own], append=-1) != 0]
        latest = np.full(size, np.nan)
        latest[row[last]] = cells.value[last]
        if len(np.unique(cells.value[own])) == 2:  # a flag is charting, with 0 for not given
            given = np.bincount(row[own], cells.value[own] == cells.value[own].max(), size)
            yield _Clue(f"the flag {variable}", False, given)
        yield _Clue(f"the value of {variable}", True, latest)
    for variable, count in counts.items():
        yield _Clue(f"how often {variable} is charted", False, count)

    places, row = entries_of(charts.notes.stay, rows.stay)
    in_time = charts.notes.hour[places] <= rows.hour[row]
    notes, row = charts.notes.take(places[in_time]), row[in_time]
    if len(row):
        yield _Clue("the number of notes", False, np.bincount(row, minlength=size))
        letters = np.bincount(row, [len(text) for text in notes.text], size)
        yield _Clue("the length of the notes", False, letters)


def _aurocs(
    scores: np.ndarray, labels: np.ndarray, z: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each target's AUROC in the better direction, and its bounds; NaN where a class is too small.

    The interval holds each AUROC from which the one seen is within `z` of Hanley and McNeil's
    standard error. Unlike a bootstrap, it stays wide when a few stays separate perfectly.
    """
    sizes = np.array([labels.sum(axis=0), (~labels).sum(axis=0)])
    positives, negatives = np.where(sizes.min(axis=0) < FEWEST_PATIENTS, np.nan, sizes)
    auroc = (rankdata(scores) @ labels / positives - (positives + 1) / 2) / negatives
    auroc, a = np.maximum(auroc, 1 - auroc), _AUROCS[:, None]
    spread = 1 + ((positives + negatives) / 2 - 1) * ((1 - a) / (2 - a) + a / (1 + a))
    within = np.abs(auroc - a) <= z * np.sqrt(a * (1 - a) * spread / (positives * negatives))
    bounds = np.where(within, a, auroc)
    return auroc, bounds.min(axis=0), bounds.max(axis=0)
