"""How each variable was spread among training patients with and without the outcome.

Every number stands for at least `FEWEST_PATIENTS` patients, so none is one patient's value.
"""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from vitalnotes.charts import Charts
from vitalnotes.models.model import FEWEST_PATIENTS, Examples
from vitalnotes.scoring.cautions import by_stay

_MOST_BINS = 24
_TAIL = 0.01


class Density(BaseModel, frozen=True):
    """One variable in one class. Bins are of the stays' means; the outer ones hold the tails."""

    charted: float  # the share of the class that had the variable
    edges: list[float] = []
    counts: list[int] = []
    typical: float | None = None
    levels: dict[str, float] = {}  # for categories: the share of the class that had each


class Classes(NamedTuple):
    negative: Density
    positive: Density


# For each target, by variable.
Densities = list[dict[str, Classes]]


def fit_densities(charts: Charts, train: Examples, variables: frozenset[str]) -> Densities:
    """From each patient's first stay, which is positive if any of its rows is."""
    names = sorted(variables - {"notes"})
    stays, first_rows = np.unique(train.rows.stay, return_index=True)
    first = np.unique(train.patients[first_rows], return_index=True)[1]
    positive = np.maximum.reduceat(train.labels, first_rows)[first] > 0
    _, first_hours, means = by_stay(charts, train.rows, names)
    had, means = np.isfinite(first_hours[first]), means[first]
    levels = _levels(charts, train, stays[first])

    def classes(column: int, positive: np.ndarray) -> Classes:
        own = levels.get(names[column], {})
        parts = had[:, column], means[:, column], own
        return Classes(_density(~positive, *parts), _density(positive, *parts))

    return [{name: classes(i, own) for i, name in enumerate(names)} for own in positive.T]


def _levels(charts: Charts, train: Examples, stays: np.ndarray) -> dict[str, dict[str, np.ndarray]]:
    """By variable and level, a mask of the stays that had it."""
    cells, last_hours = charts.cells, train.rows.last_hours(len(charts.stay_ids))
    is_level = np.array([bool(series.level) for series in charts.series], bool)
    cells = cells.take(is_level[cells.series] & (cells.hour <= last_hours[cells.stay]))
    cells = cells.take(np.argsort(cells.series, kind="stable"))
    numbers, starts = np.unique(cells.series, return_index=True)
    levels: dict[str, dict[str, np.ndarray]] = {}
    for number, own in zip(numbers, np.split(cells.stay, starts)[1:], strict=True):
        if len(own) >= FEWEST_PATIENTS:
            variable, level = charts.series[number]
            levels.setdefault(variable, {})[level] = np.isin(stays, own)
    return levels


def _density(
    members: np.ndarray, had: np.ndarray, means: np.ndarray, levels: dict[str, np.ndarray]
) -> Density:
    def share(mask: np.ndarray) -> float:
        count = np.sum(mask & members)
        return float(f"{count / members.sum():.3g}") if count >= FEWEST_PATIENTS else 0.0

    shares = {level: own for level, mask in levels.items() if (own := share(mask))}
    known = ~np.isnan(means)
    values = np.sort(means[known & members])
    if len(values) < FEWEST_PATIENTS:
        return Density(charted=share(had), levels=shares)
    edges, counts = _histogram(values, _round_edges(np.sort(means[known])))
    skipped = min(2 * len(values) // 5, (len(values) - FEWEST_PATIENTS) // 2)
    middle = values[skipped : len(values) - skipped].mean()
    typical = float(round(middle) if (values % 1 == 0).all() else f"{middle:.4g}")
    return Density(charted=share(had), edges=edges, counts=counts, typical=typical, levels=shares)


def _round_edges(values: np.ndarray) -> np.ndarray:
    """Even steps of 1, 2 or 5 times a power of ten, over all but the tails of sorted values."""
    tail = min(max(int(_TAIL * len(values)), FEWEST_PATIENTS - 1), (len(values) - 1) // 2)
    low, high = values[tail], values[-1 - tail]
    least = ((high - low) or abs(high) or 1) / np.clip(np.sqrt(len(values)) / 1.2, 6, _MOST_BINS)
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = steps[steps >= least][0]
    return np.arange(np.floor(low / step), np.floor(high / step) + 2) * step


def _histogram(values: np.ndarray, edges: np.ndarray) -> tuple[list[float], list[int]]:
    """A bin with too few patients joins the next, and the last joins the one before it."""
    below = [0, *np.searchsorted(values, edges[1:-1]).tolist(), len(values)]
    kept = [max(i for i, count in enumerate(below) if not count)]
    for index, count in enumerate(below):
        if count - below[kept[-1]] >= FEWEST_PATIENTS:
            kept.append(index)
    kept[-1] = below.index(len(values))
    return [float(f"{edges[i]:.8g}") for i in kept], np.diff(np.take(below, kept)).tolist()
