"""Metrics by month, site, sex, age and the user's own columns of `stays`."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.errors import InputError, unknown_value
from vitalnotes.evaluation.metrics import resampled, summarised
from vitalnotes.evaluation.resampling import FEWEST_RESAMPLES, without_false_certainty
from vitalnotes.evaluation.scored import Scored
from vitalnotes.models.model import FEWEST_PATIENTS
from vitalnotes.progress import progress
from vitalnotes.records.schema import GROUP_PREFIX

UNKNOWN_GROUP = "(unknown)"

_RARE_GROUP = "(rare values)"
_PLAIN: tuple[str, ...] = ("site", "sex", "from_ed")
_USUAL = ("month", "site", "sex", "age")
_AGE_BANDS = {0: "0 to 17", 18: "18 to 44", 45: "45 to 64", 65: "65 to 79", 80: "80 and over"}
_MOST_GROUPS, _MOST_GROUPS_UNASKED = 1000, 12


def groupings(stays: pa.Table, holds: frozenset[str], by: Sequence[str]) -> dict[str, np.ndarray]:
    """Each stay's group, for the usual groupings that the data has and those asked for."""
    columns = {name: stays[name] for name in _PLAIN if name in holds}
    if "admit_time" in holds and "shifted_dates" not in holds:
        columns["month"] = pc.utf8_slice_codeunits(stays["admit_time"].cast(pa.string()), 0, 7)
    if "age" in holds:
        ages = stays["age"].to_numpy()
        band = np.searchsorted(list(_AGE_BANDS), ages, side="right") - 1
        columns["age"] = pa.array(_AGE_BANDS.values()).take(pa.array(band, mask=np.isnan(ages)))
    usual = [name for name in _USUAL if name in columns and columns[name].null_count < len(stays)]
    for name in stays.column_names:
        if name.startswith(GROUP_PREFIX):
            columns[name.removeprefix(GROUP_PREFIX)] = stays[name]

    asked = [
        name if name in columns else "_".join(re.findall(r"[^\s_-]+", name.lower())) for name in by
    ]
    for name in asked:
        if name not in columns:
            raise unknown_value("--by", name, columns)
        if len(columns[name].unique()) > _MOST_GROUPS:
            cause = f"it has over {_MOST_GROUPS:,} different values"
            raise InputError(f"--by {name}", cause, "Add a column of bands to stays, and name that")
    return {
        name: np.array(columns[name].cast(pa.string()).fill_null(UNKNOWN_GROUP).to_pylist(), object)
        for name in [*usual, *asked]
    }


def run_groupings(stays: pa.Table, holds: frozenset[str]) -> dict[str, np.ndarray]:
    """Those of a training run, which has no `--by`: the user's columns of few values are in."""
    own = [name for name in stays.column_names if name.startswith(GROUP_PREFIX)]
    few = [name for name in own if 1 < len(stays[name].unique()) <= _MOST_GROUPS_UNASKED]
    by = [name.removeprefix(GROUP_PREFIX) for name in few]
    grouped = groupings(stays, holds - {"admit_time"}, by)
    grouped |= {name: _without_rare(grouped[name], stays["patient_id"].to_numpy()) for name in by}
    return {name: groups for name, groups in grouped.items() if len(set(groups)) > 1}


def _without_rare(groups: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """A column that nobody asked for may hold a remark or a name in a few of its cells."""
    rare = [
        name
        for name in set(groups) - {UNKNOWN_GROUP}
        if len(set(patients[groups == name])) < FEWEST_PATIENTS
    ]
    return np.where(np.isin(groups, rare), _RARE_GROUP, groups)


def measure_groups(scored: Scored, groups: np.ndarray, *, seed: int) -> dict[str, dict[str, Any]]:
    """Counts and metrics for each of the rows' groups.

    A group of very few patients gets only its size: more would tell their outcomes.
    """
    coded = pa.array(groups, pa.string()).dictionary_encode()
    names, place = coded.dictionary.to_pylist(), coded.indices.to_numpy()
    rows = np.split(np.argsort(place, kind="stable"), np.bincount(place).cumsum()[:-1])
    results = {}
    with progress("Measuring groups", len(names), "groups") as advance:
        for name, own in sorted(zip(names, rows, strict=True), key=lambda one: _order(one[0])):
            group = scored.take(own)
            result: dict[str, Any] = {"patients": len(np.unique(group.patients))}
            result["samples"] = len(own)
            if result["patients"] >= FEWEST_PATIENTS:
                result["positives"] = int(group.labels.sum())
                result["patients_in_rarer_class"] = min(group.patients_in_rarer_class())
                metrics = summarised(group, resampled(group, seed, FEWEST_RESAMPLES))
                result |= without_false_certainty(metrics)
            results[name] = result
            advance(1)
    return results


def _order(name: str) -> tuple[bool, str]:
    """Site 9 comes before site 10, and the unknown last."""
    return name == UNKNOWN_GROUP, re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
