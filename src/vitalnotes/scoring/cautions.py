"""What the training patients' charts were like, and where new charts are unlike them."""

import statistics
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel
from scipy.special import bdtr

from vitalnotes.charts import Charts, Rows
from vitalnotes.clinical.variables import VARIABLES

_NOTES = "notes"
_HOURS = np.array([1, 2, 3, 4, 6, 8, 12, 18, 24, 36, 48, 72])
_QUANTILES = (0.01, 0.1, 0.5, 0.9, 0.99)
_FEWEST_STAYS = 20

_LEANED_ON = 0.1  # the share of training stays that must have had a variable
_SCARCE = 0.1  # of the stays that are expected to have it
_ROUTINE = 0.9  # lacking most of what this share of stays had is odd even in a single stay
_UNLIKELY = 0.01
_UNLIKELY_FOR_NOTES = 0.25  # they are half of a model, where a lab is one input in forty

_SMALLEST_FACTOR = 1.5  # between two units: haemoglobin in g/dL and in mmol/L is 1.6
_HONEST_SHARE = 0.3  # of another hospital's stays, beyond a tenth of the training stays


class Usual(BaseModel, frozen=True):
    """One variable among the training stays."""

    shares: list[float]  # of stays that had it by each of `_HOURS`
    quantiles: list[float] = []  # of the stays' means


def fit_usual(charts: Charts, rows: Rows, variables: frozenset[str]) -> dict[str, Usual]:
    """Describe the variables that a model reads, from its training rows."""
    names = sorted(variables)
    last_hours, first_hours, means = by_stay(charts, rows, names)
    usual = {}
    for name, first, values in zip(names, first_hours.T, means.T, strict=True):
        shares: list[float] = []
        for hour in _HOURS:
            had = first[last_hours >= hour] <= hour
            enough = len(had) >= _FEWEST_STAYS or not shares
            shares.append(round((had.sum() + 0.5) / (len(had) + 1), 5) if enough else shares[-1])
        values = values[~np.isnan(values)]
        levels = _QUANTILES if len(values) >= _FEWEST_STAYS else ()
        quantiles = [float(f"{np.quantile(values, level):.3g}") for level in levels]
        usual[name] = Usual(shares=shares, quantiles=quantiles)
    return usual


def data_cautions(usual: dict[str, Usual], charts: Charts, rows: Rows) -> list[str]:
    """Sentences on what these stays lack, and on values that look like other units.

    They quote no patient's value. The fewer the stays, the more it takes to raise one.
    """
    if not len(rows.stay):
        return []
    names = list(usual)
    last_hours, first_hours, means = by_stay(charts, rows, names)
    reached = np.searchsorted(_HOURS, last_hours, side="right") - 1
    by_hour = np.reshape([usual[name].shares for name in names], (-1, len(_HOURS)))
    shares = by_hour[:, reached].mean(axis=1)
    stays, having = len(last_hours), np.isfinite(first_hours).sum(axis=0)
    limits = [_UNLIKELY_FOR_NOTES if name == _NOTES else _UNLIKELY for name in names]
    scarce = (shares >= _LEANED_ON) & (having <= _SCARCE * shares * stays)
    missed, routine = scarce & (bdtr(having, stays, shares) < limits), shares >= _ROUTINE
    if np.sum(scarce & routine) > routine.sum() / 2:
        missed |= scarce & routine
    lacking = {
        names[i]: f"{names[i]} ({having[i] / stays:.0%} of stays; {shares[i]:.0%} in training)"
        for i in np.flatnonzero(missed)
    }
    cautions = [
        caution
        for name, values in zip(names, means.T, strict=True)
        if (caution := _other_units(name, usual[name].quantiles, values[~np.isnan(values)]))
    ]
    if notes := lacking.pop(_NOTES, None):
        cautions.insert(0, f"The model reads notes, and the data lacks {notes}.")
    if lacking:
        cautions.insert(
            0,
            f"The data lacks variables that the model reads: {', '.join(lacking.values())}. "
            "Check their names and units: values out of range are dropped.",
        )
    return cautions


def _other_units(name: str, quantiles: Sequence[float], means: np.ndarray) -> str | None:
    unit = VARIABLES[name].unit if name in VARIABLES else ""
    if not len(means) or len(set(quantiles)) < 2 or unit == "points":
        return None
    lowest, low, middle, high, highest = quantiles
    median = statistics.median(means.tolist())
    size = abs(median)
    beyond = max(np.count_nonzero(means < low), np.count_nonzero(means > high))
    most_differ = (
        beyond > len(means) / 2
        and not abs(middle) / _SMALLEST_FACTOR <= size <= abs(middle) * _SMALLEST_FACTOR
        and bdtr(len(means) - beyond, len(means), 1 - _HONEST_SHARE) < 0.001
    )
    if not (most_differ or size < lowest / 2 or size > 2 * max(highest, -lowest)):
        return None
    return (
        f"The values of {name} look like other units: they lie far "
        f"{'above' if median > middle else 'below'} those of the training stays, "
        f"most of which had {low:g} to {high:g} {unit}".rstrip()
    ) + "."


def by_stay(
    charts: Charts, rows: Rows, names: Sequence[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each scored stay's last hour, and its `[stays, names]` first hours and means up to it.

    What a stay lacks has an infinite first hour. Categories and notes have no mean.
    """
    last_hours = rows.last_hours(len(charts.stay_ids))
    number = {name: index for index, name in enumerate(names)}
    column = np.array([number.get(series.variable, -1) for series in charts.series], int)
    is_number = np.array([not series.level for series in charts.series], bool)
    cells, notes = charts.cells, charts.notes
    cells = cells.take((column >= 0)[cells.series] & (cells.hour <= last_hours[cells.stay]))
    place = cells.stay.astype(np.int64) * len(names) + column[cells.series]

    first = np.full((len(last_hours), len(names)), np.inf)
    np.minimum.at(first.ravel(), place, cells.hour.astype(float))
    if _NOTES in number:
        read = notes.hour <= last_hours[notes.stay]
        np.minimum.at(first[:, number[_NOTES]], notes.stay[read], notes.hour[read])
    counted = is_number[cells.series]
    count = np.bincount(place[counted], minlength=first.size)
    total = np.bincount(place[counted], cells.value[counted], minlength=first.size)
    means = (total / np.where(count, count, np.nan)).reshape(first.shape)
    scored = last_hours > 0
    return last_hours[scored], first[scored], means[scored]
