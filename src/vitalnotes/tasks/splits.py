"""Which patients train, validate and test. All of a patient's stays go the same way."""

import tomllib
from collections.abc import Mapping
from datetime import date
from importlib.resources import files
from pathlib import Path

import numpy as np

from vitalnotes.errors import InputError
from vitalnotes.records.schema import Records
from vitalnotes.settings import Settings
from vitalnotes.sources.saved_tables import SavedTable
from vitalnotes.sources.typed_values import ids
from vitalnotes.tasks.samples import Samples

SPLITS = ("train", "validation", "test")
UNLISTED = ""

_COLUMNS = ("patient_id", "split")
_HELD_OUT = 0.2  # of all patients for the test, and of the rest for validation: 64/16/20


def split_stays(samples: Samples, records: Records, settings: Settings) -> np.ndarray:
    """The split of each of the samples' stays, or UNLISTED."""
    patient_ids, patient = np.unique(samples.stays["patient_id"].to_numpy(), return_inverse=True)
    positive = np.zeros(len(patient_ids), bool)
    positive[patient[samples.rows.stay[samples.labels.any(axis=1)]]] = True

    split = np.full(len(patient_ids), "train", dtype=object)
    if settings.split is not None:
        listed, default = _listed(settings.split, records)
        split[:] = [listed.get(patient_id, default) for patient_id in patient_ids]
    random = np.random.default_rng(settings.seed)
    for name in ("test", "validation") if settings.split is None else ("validation",):
        if name not in split:
            for stratum in (positive, ~positive):
                pool = random.permutation(np.flatnonzero(stratum & (split == "train")))
                split[pool[: max(round(len(pool) * _HELD_OUT), len(pool) > 1)]] = name
    return split[patient]


def is_split_file(choice: str) -> bool:
    return choice != "benchmark" and _as_date(choice) is None


def _as_date(choice: str) -> date | None:
    try:
        return date.fromisoformat(choice)
    except ValueError:
        return None


def _listed(choice: str, records: Records) -> tuple[Mapping[str, str], str]:
    """The patients that a choice names, and the split of those that it does not."""
    if is_split_file(choice):
        listed = _read_split(Path(choice))
        if listed.keys().isdisjoint(records.stays["patient_id"].to_pylist()):
            mend = "Check that its ids, with their leading zeros, are the data's patient ids"
            raise InputError(choice, f"it names no patient of {records.origin}", mend)
        return listed, UNLISTED
    if day := _as_date(choice):
        if "admit_time" not in records.holds:
            raise InputError("--split", f"{records.origin} has no dates", "Give a file instead")
        first = records.stays.group_by("patient_id").aggregate([("admit_time", "min")]).to_pylist()
        later = (row["patient_id"] for row in first if row["admit_time_min"].date() >= day)
        return dict.fromkeys(later, "test"), "train"
    if "benchmark_split" not in records.holds:
        cause = f"the benchmark's lists do not name the patients of {records.origin}"
        raise InputError("--split", cause, "They are MIMIC-III's: give a date or a file instead")
    lists = tomllib.loads(files(__package__).joinpath("benchmark_split.toml").read_text())
    return {patient: name for name, text in lists.items() for patient in text.split()}, "train"


def _read_split(path: Path) -> dict[str, str]:
    if not path.is_file():
        mend = "Give `benchmark`, a date such as 2024-06-01, or a file with patient_id,split"
        raise InputError("--split", f"there is no file {path}", mend)
    listed: dict[str, str] = {}
    rows = SavedTable(path, _COLUMNS).whole(_COLUMNS)
    columns = ids(rows, "patient_id").to_pylist(), rows.text("split").fill_null("").to_pylist()
    for row, (patient, name) in enumerate(zip(*columns, strict=True)):
        if patient is None:
            raise rows.error(row, "patient_id", "it is empty", "Give an id, or remove the row")
        if name.lower() not in SPLITS:
            raise rows.error(row, "split", "it is unknown", f"Write one of: {', '.join(SPLITS)}")
        if listed.setdefault(patient, name.lower()) != name.lower():
            cause = "this patient is in two splits"
            raise rows.error(row, "patient_id", cause, "List each patient once")
    return listed
