"""The account of an ingest: what was read, what was kept, and why the rest was dropped."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from vitalnotes.clinical.variables import VARIABLES

# The median of fewer stays may be a few very ill patients', so only a gross one is doubted.
_ENOUGH_STAYS = 20


class TableCount(BaseModel, frozen=True):
    """`kept` and `dropped` count rows, or values where a row holds several: see `unit`."""

    rows_read: int
    kept: int
    dropped: dict[str, int]

    @property
    def unit(self) -> str:
        return "rows" if self.kept + sum(self.dropped.values()) == self.rows_read else "values"


class Coverage(BaseModel, frozen=True):
    """`unit` is None for a variable outside the catalogue, which is used as it is.

    `values` were kept, and `clipped` of them moved to the valid range. `out_of_range` were not.
    `odd_median` says that the median lies outside what is usual in an ICU.
    """

    values: int
    stays: int
    clipped: int
    out_of_range: int
    odd_median: bool
    unit: str | None


class Summary(BaseModel, frozen=True):
    """The counts for each raw table and each variable. `unread` names other files and columns.

    `padded` counts each table's times that look like dates with 00:00 added.
    """

    stays: int
    patients: int
    tables: dict[str, TableCount]
    variables: dict[str, Coverage]
    unread: list[str]
    padded: dict[str, int] = {}

    @property
    def doubts(self) -> tuple[str, ...]:
        """Tables of which nothing was kept, and values and times that are probably misread."""
        tables = (
            f"No row of {name} was kept. The commonest reason is '{next(iter(count.dropped))}'."
            for name, count in self.tables.items()
            if count.dropped and not count.kept
        )
        units = (
            f"Most values of {name} are implausible in {cover.unit}. If they are in other units, "
            "state those."
            for name, cover in self.variables.items()
            if cover.odd_median
            or cover.clipped + cover.out_of_range > max(1, cover.values - cover.clipped)
        )
        dates = (
            f"{count:,} times in {name} are at 00:00, far more than at other hours. If they were "
            "dates, they now count a day early, which leaks the future: give them as text, with "
            "no time of day."
            for name, count in self.padded.items()
        )
        return (*tables, *units, *dates)

    def unread_lines(self) -> list[str]:
        return [f"Not read: {what}." for what in self.unread]


class Tally:
    """Counts that grow as batches pass."""

    def __init__(self) -> None:
        self._read: Counter[str] = Counter()
        self._fates: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
        self._values: Counter[str] = Counter()
        self._implausible: Counter[tuple[str, str | None]] = Counter()
        self._sides: Counter[tuple[str, int]] = Counter()
        self.unread: list[str] = []
        self.padded: Counter[str] = Counter()
        self._stays: defaultdict[str, set[int]] = defaultdict(set)

    def read(self, table: str, rows: int) -> None:
        self._read[table] += rows

    def settle(self, table: str, fates: Mapping[str | None, int]) -> None:
        """Count facts by the reason that they were dropped; None is the fate of those kept."""
        self._fates[table].update(fates)

    def cover(self, measurements: pa.Table, implausible: pa.Table) -> None:
        """Count the measurements that were kept, and the implausible ones, kept or not.

        A measurement's `side` is 1 above the usual medians, -1 below them and -2 far below.
        """
        unusual = measurements.select(["variable", "side"]).drop_null()
        for row in (
            unusual.group_by(["variable", "side"]).aggregate([([], "count_all")]).to_pylist()
        ):
            self._sides[row["variable"], row["side"]] += row["count_all"]
        fates = implausible.group_by(["variable", "dropped"]).aggregate([([], "count_all")])
        for row in fates.to_pylist():
            self._implausible[row["variable"], row["dropped"]] += row["count_all"]
            self._values[row["variable"]] += 0
        by_variable = measurements.group_by("variable").aggregate([("stay", "list")])
        for name, stays in zip(by_variable["variable"], by_variable["stay_list"], strict=True):
            self._values[name.as_py()] += len(stays)
            self._stays[name.as_py()].update(np.unique(stays.values).tolist())

    def _has_odd_median(self, name: str) -> bool:
        far_below, below, above = (self._sides[name, side] for side in (-2, -1, 1))
        is_population = len(self._stays[name]) >= _ENOUGH_STAYS
        odd = max(far_below + below, above) if is_population else far_below
        return 2 * odd > self._values[name]

    def summary(self, stays: pa.Table) -> Summary:
        return Summary(
            stays=len(stays),
            patients=len(stays["patient_id"].unique()),
            unread=self.unread,
            padded=+self.padded,
            tables={
                table: TableCount(
                    rows_read=rows,
                    kept=self._fates[table][None],
                    dropped={why: n for why, n in self._fates[table].most_common() if why and n},
                )
                for table, rows in self._read.items()
            },
            variables={
                name: Coverage(
                    values=values,
                    stays=len(self._stays[name]),
                    clipped=self._implausible[name, None],
                    out_of_range=self._implausible[name, "out of range"],
                    odd_median=self._has_odd_median(name),
                    unit=VARIABLES[name].unit if name in VARIABLES else None,
                )
                for name, values in sorted(self._values.items())
            },
        )
