"""Anyone's file of predictions, and its place among a task's samples."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.errors import InputError
from vitalnotes.sources.saved_tables import CellError, Frame, Rows, SavedTable
from vitalnotes.sources.typed_values import ids, yes_or_no

_REQUIRED = ("stay_id", "hour", "probability")
_OPTIONAL = ("patient_id", "target", "label", "alert")
_LAST_HOUR = 10**6


@dataclass(frozen=True)
class PredictionFile:
    """`table` has all seven columns, and null where the file has none."""

    rows: Rows
    table: pa.Table

    @property
    def targets(self) -> set[str]:
        return set(self.table["target"].unique().drop_null().to_pylist())

    @property
    def has_alerts(self) -> bool:
        return self.table["alert"].null_count < len(self.table)

    def column(self, name: str) -> np.ndarray:
        """Numbers, with NaN for null."""
        return self.table[name].cast(pa.float64()).to_numpy()

    def refuse(self, wrong: np.ndarray, column: str, cause: str, mend: str) -> None:
        self.rows.refuse(pa.array(wrong), column, cause, mend)

    def target_places(self, targets: tuple[str, ...]) -> np.ndarray:
        """Each row's place among some targets. Only a lone one need not be named."""
        named = self.table["target"]
        named = named.fill_null(targets[0]) if len(targets) == 1 else named
        place = pc.index_in(named, pa.array(targets))
        mend = f"Name one of: {', '.join(targets)}"
        self.refuse(place.is_null().to_numpy(), "target", "it is empty or another task's", mend)
        return place.to_numpy()

    def sample_keys(self, stay_ids: pa.Array, targets: tuple[str, ...]) -> np.ndarray:
        """Each row's `sample_key`, which is negative for a stay that is not among the ids."""
        own = self.table["stay_id"].combine_chunks()
        hour, target = self.table["hour"].to_numpy(), self.target_places(targets)
        keys = sample_key(own.dictionary_encode().indices.to_numpy(), hour) * len(targets) + target
        repeated = np.ones(len(keys), bool)
        repeated[np.unique(keys, return_index=True)[1]] = False
        self.refuse(repeated, "stay_id", "this stay and hour are listed twice", "Keep one row")
        return sample_key(pc.index_in(own, stay_ids).fill_null(-1).to_numpy(), hour)


def sample_key(stay: np.ndarray, hour: np.ndarray) -> np.ndarray:
    """One number that sorts by stay and then hour."""
    return stay.astype(np.int64) * _LAST_HOUR + hour


def stay_and_hour(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.divmod(keys, _LAST_HOUR)


def read_predictions(place: Path | Frame) -> PredictionFile:
    """A row with an empty probability is no score."""
    rows = SavedTable(place, _REQUIRED).whole([*_REQUIRED, *_OPTIONAL])
    if not len(rows):
        raise InputError(rows.table.path, "it has no rows", "Give a row for each stay and hour")
    columns = {name: ids(rows, name) for name in ("stay_id", "patient_id", "target")}
    columns |= {name: rows.parsed(name, yes_or_no, pa.bool_()) for name in ("label", "alert")}
    columns["hour"] = rows.parsed("hour", _hour, pa.int32())
    columns["probability"] = rows.parsed("probability", _probability, pa.float64())
    for name in ("stay_id", "hour"):
        rows.refuse(columns[name].is_null(), name, "it is empty", "Fill it, or delete the row")
    if columns["alert"].null_count < len(rows):
        unsaid = pc.and_(columns["alert"].is_null(), columns["probability"].is_valid())
        rows.refuse(unsaid, "alert", "it is empty", "Write 1 or 0, or delete the column")
    return PredictionFile(rows, pa.table(columns))


def _number(typed: str) -> float:
    try:
        return float(typed.replace(",", "."))
    except ValueError:
        return np.nan


def _hour(typed: str) -> int:
    if not ((hour := _number(typed)).is_integer() and 0 <= hour < _LAST_HOUR):
        raise CellError("this is no whole hour", "Give the hours since ICU admission")
    return int(hour)


def _probability(typed: str) -> float:
    if not 0 <= (probability := _number(typed)) <= 1:
        raise CellError("this is no probability", "Give a number from 0 to 1")
    return probability
