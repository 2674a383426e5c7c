"""A task's samples, as arrays and as the table that users get."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from vitalnotes.charts import Rows

UNKNOWN = -1


class Step(NamedTuple):
    """What was left after one rule, and how many samples it took, once stays have their hours."""

    rule: str
    stays: int
    patients: int
    samples_dropped: int = 0


@dataclass(frozen=True)
class Samples:
    """`rows.stay` is a place in `stays`. `labels` is `[rows, targets]`: 0, 1 or UNKNOWN.

    `conditions` is the same for each of the task's conditions, of which most tasks have none.
    """

    stays: pa.Table
    rows: Rows
    targets: tuple[str, ...]
    labels: np.ndarray
    conditions: np.ndarray
    steps: tuple[Step, ...]

    def of_stays(self, kept: np.ndarray, rule: str) -> "Samples":
        """The samples of the stays that a mask keeps, with the rule counted as a step."""
        stays, in_kept = self.stays.filter(kept), kept[self.rows.stay]
        rows = self.rows.take(in_kept)
        step = Step(rule, len(stays), len(stays["patient_id"].unique()), int((~in_kept).sum()))
        return replace(
            self,
            stays=stays,
            rows=rows._replace(stay=(np.cumsum(kept, dtype=np.int32) - 1)[rows.stay]),
            labels=self.labels[in_kept],
            conditions=self.conditions[in_kept],
            steps=(*self.steps, step),
        )

    def table(self) -> pa.Table:
        """`patient_id, stay_id, hour, target, label`, with a line for each row and target."""
        each = len(self.targets)
        ids = self.stays.select(["patient_id", "stay_id"]).take(np.repeat(self.rows.stay, each))
        labels = self.labels.ravel()
        return pa.table(
            {
                **{name: ids[name] for name in ids.column_names},
                "hour": np.repeat(self.rows.hour, each),
                "target": pa.array(self.targets).take(np.arange(len(labels)) % each),
                "label": pa.array(labels, mask=labels == UNKNOWN),
            }
        )
