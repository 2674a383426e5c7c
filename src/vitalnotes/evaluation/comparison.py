"""Paired differences between files of predictions, on the samples that they all score."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.charts import Rows
from vitalnotes.errors import InputError
from vitalnotes.evaluation.metrics import over_targets, resampled
from vitalnotes.evaluation.prediction_files import PredictionFile, stay_and_hour
from vitalnotes.evaluation.resampling import with_interval
from vitalnotes.evaluation.scored import Scored
from vitalnotes.progress import progress
from vitalnotes.tasks import TASKS, find_task

_OF_SCORES = ("auroc", "micro_auroc", "average_precision", "auprc", "brier")
_OF_ALERTS = ("precision", "recall", "f1", "utility")


def compare_files(named: Mapping[str, PredictionFile], *, seed: int) -> dict[str, Any]:
    """Each file's metrics, and those of each later one minus those of the first."""
    files, targets = list(named.values()), _targets(named)
    stay_ids = _distinct(files, "stay_id").sort()
    own_keys = [file.sample_keys(stay_ids, targets) for file in files]
    keys = np.unique(np.concatenate(own_keys))
    rows, shape = Rows(*stay_and_hour(keys)), (len(keys), len(targets))
    cells = [
        np.searchsorted(keys, own) * len(targets) + file.target_places(targets)
        for file, own in zip(files, own_keys, strict=True)
    ]
    known = [file.column("label") for file in files]
    labels = _agreed(files, cells, known, "label", len(keys) * len(targets)).reshape(shape)
    patients, unit = _patients(files, [stay_and_hour(own)[0] for own in own_keys], len(stay_ids))

    scores, alerts = np.full((2, len(files), *shape), np.nan)
    for index, file in enumerate(files):
        scores[index].flat[cells[index]] = file.column("probability")
        alerts[index].flat[cells[index]] = file.column("alert")
    has_score = ~np.isnan(scores).any(axis=2)
    shared = has_score.all(axis=0)
    used = shared & ~np.isnan(labels).any(axis=1)
    if not shared.any():
        mend = "Score the same stays and hours, as from the same --split and --seed"
        raise InputError(" and ".join(named), "they share no sample", mend)
    if not used.any():
        mend = "Add a label column to one of them"
        raise InputError(" and ".join(named), "no shared sample has a label", mend)

    task = find_task(targets[0]) if targets[0] in TASKS else None
    # Gains place the onset by the first positive label, which a gap in the hours could hide.
    labelled = rows.take(~np.isnan(labels[:, 0]))
    has_gaps = ((np.diff(labelled.stay) == 0) & (np.diff(labelled.hour) > 1)).any()
    gains = task.gains(rows, labels)[used] if task and task.gains and not has_gaps else None
    models, values = {}, {}
    with progress("Resampling patients", len(files), "files") as advance:
        for index, (name, file) in enumerate(named.items()):
            columns = labels[used], scores[index, used], alerts[index, used] == 1
            scored = Scored(patients[rows.stay[used]], targets, *columns, gains)
            values[name] = _compared(scored, seed, alerts=file.has_alerts)
            models[name] = {
                "samples": int(has_score[index].sum()),
                "not_shared": int(np.sum(has_score[index] & ~shared)),
                **{metric: with_interval(series) for metric, series in values[name].items()},
            }
            advance(1)
    (baseline, first), *others = values.items()
    return {
        "baseline": baseline,
        "samples": int(used.sum()),
        "without_label": int(np.sum(shared & ~used)),
        "resampled": unit,
        unit: len(np.unique(patients[rows.stay[used]])),
        "models": models,
        "differences": {name: _differences(own, first) for name, own in others},
    }


def gain_over(values: dict[str, np.ndarray], baseline: Scored, *, seed: int) -> dict[str, Any]:
    """A baseline's metrics, and the model's minus those, on the same rows and resamples.

    `values` are the model's, `resampled` with this seed.
    """
    other = _compared(baseline, seed, alerts=True)
    return {
        "baseline": {metric: with_interval(series) for metric, series in other.items()},
        "difference": _differences(over_targets(values), other),
    }


def _compared(scored: Scored, seed: int, *, alerts: bool) -> dict[str, np.ndarray]:
    means = over_targets(resampled(scored, seed))
    wanted = _OF_SCORES + _OF_ALERTS if alerts else _OF_SCORES
    return {metric: means[metric] for metric in wanted if metric in means}


def _differences(own: dict[str, np.ndarray], other: dict[str, np.ndarray]) -> dict[str, Any]:
    return {name: with_interval(own[name] - other[name]) for name in own if name in other}


def _targets(named: Mapping[str, PredictionFile]) -> tuple[str, ...]:
    stated = {name: file.targets for name, file in named.items() if file.targets}
    first = next(iter(stated), "")
    for name, targets in stated.items():
        if targets != stated[first]:
            cause = f"its targets are not those of {first}"
            raise InputError(name, cause, "Compare predictions for one task, with the same names")
    return tuple(sorted(stated.get(first, ["outcome"])))


def _distinct(files: Sequence[PredictionFile], column: str) -> pa.Array:
    return pa.concat_tables(file.table for file in files)[column].unique().drop_null()


def _patients(
    files: Sequence[PredictionFile], stays: Sequence[np.ndarray], count: int
) -> tuple[np.ndarray, str]:
    """Each stay's number for resampling. One whose patient no file names stands alone."""
    known = _distinct(files, "patient_id").sort()
    numbers = [pc.index_in(file.table["patient_id"], known).to_numpy() for file in files]
    patients = _agreed(files, stays, numbers, "patient_id", count)
    alone = len(known) + np.arange(count)
    return np.where(np.isnan(patients), alone, patients), "patients" if len(known) else "stays"


def _agreed(
    files: Sequence[PredictionFile],
    places: Sequence[np.ndarray],
    values: Sequence[np.ndarray],
    column: str,
    size: int,
) -> np.ndarray:
    """What any file says of each place, and NaN where none does. They may not differ."""
    agreed = np.full(size, np.nan)
    for file, place, value in zip(files, places, values, strict=True):
        new = ~np.isnan(value) & np.isnan(agreed[place])
        agreed[place[new]] = value[new]
        file.refuse(
            ~np.isnan(value) & (agreed[place] != value),
            column,
            f"the {column} conflicts with that of another file or row",
            "Compare predictions for the same data, task and protocol",
        )
    return agreed
