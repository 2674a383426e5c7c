"""Who the patients are, and what their charts lack. No figure rests on very few patients."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.charts import Charts
from vitalnotes.evaluation.prediction_files import sample_key
from vitalnotes.evaluation.sampling import ever_positive
from vitalnotes.models.model import FEWEST_PATIENTS
from vitalnotes.records.schema import HOUR, patient_numbers
from vitalnotes.tasks.samples import Samples

_FEWEST_FOR_QUARTILES = 2 * FEWEST_PATIENTS
_KNOWN_ONCE = ("age", "sex")


def describe_patients(samples: Samples, parts: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Each part's size and characteristics, and those of stays with and without the outcome.

    `parts` are masks over the stays. A figure that too few patients share is None, and a
    characteristic that the data lacks is absent.
    """
    stays, patients = samples.stays, patient_numbers(samples.stays)
    outcomes = _by_outcome(samples)
    amounts = {"age": _numbers(stays["age"]), "icu_hours": _numbers(stays["discharge"]) / HOUR}
    # Some sources cut every record at the same hour, which is no length of stay.
    if len(np.unique(amounts["icu_hours"])) == 1:
        del amounts["icu_hours"]
    flags = {
        "female": _numbers(pc.equal(stays["sex"], "F")),
        "from_ed": _numbers(stays["from_ed"]),
        "died": _numbers(stays["died"]),
    }
    if outcomes:
        flags["positive"] = outcomes["positive"].astype(float)
    described = {}
    for name, mask in {**parts, **outcomes}.items():
        own = patients[mask]
        part: dict[str, Any] = {"patients": _count(own), "stays": len(own)}
        for summarise, columns in ((_quartiles, amounts), (_share, flags)):
            for key, values in columns.items():
                if not np.isnan(values).all():
                    known = mask & ~np.isnan(values)
                    part[key] = summarise(patients[known], values[known])
        described[name] = part
    # The outcome's columns add up to the others, so they would give a hidden count away.
    hidden = {key for part in described.values() for key in flags if part.get(key, {}) is None}
    for name in outcomes:
        described[name] |= dict.fromkeys(hidden)
    return described


def describe_missingness(
    samples: Samples, charts: Charts, model_variables: frozenset[str]
) -> dict[str, Any]:
    """For each variable and type of note: the share of stays with none, and how many a day.

    The charts end at each stay's last sample. A name that very few patients have could point to
    one of them, so it is listed only if the model reads it.
    """
    patients, outcomes = patient_numbers(samples.stays), _by_outcome(samples)
    # A stay that ended before its sample's hour was charted only until then.
    ended = np.ceil(_numbers(samples.stays["discharge"]) / HOUR).clip(min=1)
    days = np.fmin(samples.rows.last_hours(len(patients)), ended).sum() / 24
    parts = {"missing": np.ones(len(patients), bool)}
    parts |= {f"missing_in_{name}": mask for name, mask in outcomes.items()}
    parts = {
        name: mask for name, mask in parts.items() if _count(patients[mask]) >= FEWEST_PATIENTS
    }
    if not parts:
        return {}

    def table(names: list[str], kind: np.ndarray, stay: np.ndarray) -> dict[str, Any]:
        has = np.zeros((len(names), len(patients)), bool)
        has[kind, stay] = True
        counts = np.bincount(kind, minlength=len(names))
        return {
            name: {part: float(1 - having[mask].mean()) for part, mask in parts.items()}
            | {"per_day": None if name in _KNOWN_ONCE else float(count / days)}
            for name, having, count in zip(names, has, counts, strict=True)
            if name in model_variables or _count(patients[having]) >= FEWEST_PATIENTS
        }

    notes = charts.notes
    names = sorted({series.variable for series in charts.series} | model_variables - {"notes"})
    number = {name: index for index, name in enumerate(names)}
    variable = np.array([number[series.variable] for series in charts.series], np.int32)
    types = pa.array(notes.category, pa.string()).fill_null("").dictionary_encode()
    variables = table(names, *_filled_hours(charts, variable))
    variables |= table(["notes"], np.zeros_like(notes.stay), notes.stay)
    note_types = table(types.dictionary.to_pylist(), types.indices.to_numpy(), notes.stay)
    return {"variables": variables, "note_types": note_types}


def _filled_hours(charts: Charts, variable: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variable and stay of each hour with a value. An hour may hold several categories."""
    cells, of_cells = charts.cells, variable[charts.cells.series]
    counted = np.array([not series.level for series in charts.series], bool)[cells.series]
    levels = np.flatnonzero(~counted)
    moments = sample_key(cells.stay[levels], cells.hour[levels])
    keys = moments * (variable.max(initial=0) + 1) + of_cells[levels]
    counted[levels[np.unique(keys, return_index=True)[1]]] = True
    return of_cells[counted], cells.stay[counted]


def _by_outcome(samples: Samples) -> dict[str, np.ndarray]:
    """Stays with a positive sample and those without, where there is a single outcome."""
    if len(samples.targets) > 1:
        return {}
    positive = ever_positive(samples)
    return {"positive": positive, "negative": ~positive}


def _count(patients: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(patients)))


def _numbers(column: pa.ChunkedArray) -> np.ndarray:
    return column.cast(pa.float64()).to_numpy()


def _quartiles(patients: np.ndarray, values: np.ndarray) -> dict[str, float] | None:
    if _count(patients) < _FEWEST_FOR_QUARTILES:
        return None
    lower, median, upper = np.percentile(values, [25, 50, 75]).round().tolist()
    return {"median": median, "lower": lower, "upper": upper, "known": len(values)}


def _share(patients: np.ndarray, flags: np.ndarray) -> dict[str, float] | None:
    sides = [_count(patients[flags == flag]) for flag in (0, 1)]
    if not any(sides) or any(0 < side < FEWEST_PATIENTS for side in sides):
        return None
    return {"stays": int(flags.sum()), "share": float(flags.mean()), "known": len(flags)}
