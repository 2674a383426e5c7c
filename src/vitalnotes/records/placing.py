"""Giving each fact to its stay, and its times to that stay's clock."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.charts import ranges
from vitalnotes.records.columns import coded, column, flags, numbers, texts
from vitalnotes.records.schema import DAY
from vitalnotes.records.sieve import Sieve

_NO_STAY = -1


class Placed(NamedTuple):
    """Facts, with a row for each stay that one belongs to."""

    rows: pa.Table
    stay: np.ndarray
    sieve: Sieve


class Holders:
    """A fact is held by a stay, or else by an admission, and then goes to each of its stays.

    It is counted once, at the stay that ends last: it is kept there if it is kept anywhere.
    """

    def __init__(self, stays: pa.Table, admit: np.ndarray) -> None:
        """`admit` is each stay's admission, on the source's clock."""
        discharge = numbers(stays, "discharge")
        admission, admission_ids = coded(stays["admission_id"])
        self._ids = stays["stay_id"], pa.array(admission_ids[:-1], pa.string())
        ends_last = np.lexsort((-np.nan_to_num(admit + discharge, nan=np.inf), admission))
        # The holders are each stay, then each admission, then nobody.
        self._stays = np.concatenate([np.arange(len(stays)), ends_last, [_NO_STAY]])
        self._sizes = np.concatenate([np.ones(len(stays), int), np.bincount(admission), [1]])
        self._starts = self._sizes.cumsum() - self._sizes
        self._admit, self._discharge = np.append(admit, np.nan), np.append(discharge, np.nan)

    def place(self, rows: pa.Table) -> Placed:
        holder = self._holders(rows)
        entry, sizes = self._starts[holder], self._sizes[holder]
        weights = column(rows, "raw_rows", pa.int64()).fill_null(1).to_numpy()
        if (sizes > 1).any():
            row, first = np.repeat(np.arange(len(rows)), sizes), entry
            rows, entry = rows.take(row), ranges(first, sizes)
            weights = weights[row] * (entry == first[row])
        placed = Placed(rows, self._stays[entry], Sieve(rows, weights))
        placed.sieve.drop("belongs to no ICU stay", placed.stay == _NO_STAY)
        return placed

    def times(self, facts: Placed) -> dict[str, np.ndarray]:
        """`observed` and `entered`, from admission. Drops the facts that are not in time."""
        admit = self._admit[facts.stay]
        observed, entered = (numbers(facts.rows, name) - admit for name in ("observed", "entered"))
        facts.sieve.drop("no time", np.isnan(observed))
        facts.sieve.drop("after the ICU stay", observed > self._discharge[facts.stay])
        observed[flags(column(facts.rows, "date_only", pa.bool_()))] += DAY
        return {"observed": observed, "entered": entered}

    def _holders(self, rows: pa.Table) -> np.ndarray:
        stay_id, (stay_ids, admission_ids) = texts(rows, "stay_id"), self._ids
        holder = pc.index_in(stay_id, stay_ids)
        if stay_id.null_count:
            admission = pc.index_in(texts(rows, "admission_id"), admission_ids)
            holder = pc.if_else(stay_id.is_valid(), holder, pc.add(admission, len(stay_ids)))
        return holder.fill_null(len(self._sizes) - 1).to_numpy()
