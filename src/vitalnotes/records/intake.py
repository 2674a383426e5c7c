"""The one door into the records: a source says what its rows mean, and the rest happens here.

A source hands over Arrow tables or SQL queries, whose times are seconds on any one clock: Unix time
where the data has dates. Any may have a `dropped` column with the reason to leave a row out, and
may omit the columns that it cannot fill. Units by size, ranges, the stay's end and the counts are
common to all sources.
"""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.clinical.code_shapes import CODE_SHAPES
from vitalnotes.clinical.variables import OLDEST_AGE
from vitalnotes.errors import InputError
from vitalnotes.records.columns import column, flags, in_schema, is_blank, numbers, texts
from vitalnotes.records.database import connect
from vitalnotes.records.placing import Holders, Placed
from vitalnotes.records.plausibility import judge_values
from vitalnotes.records.schema import DAY, ENDINGS, GROUP_PREFIX, SCHEMAS, STAYS
from vitalnotes.records.sieve import Sieve
from vitalnotes.records.summary import Tally

# Stays over this are dropped. Notes and variables over theirs are refused.
LONGEST_STAY = 2 * 365 * DAY
LONGEST_NOTE = 2_000_000  # characters
MOST_VARIABLES = 5_000
TOO_LONG = f"a note has over {LONGEST_NOTE:,} characters", "Split it into several notes"


class Intake:
    """Takes a source's stays, then its facts, and passes the clean rows to `sink`, sorted by stay.

    `table` is always the raw table's name, for the counts. What does not fit in memory may go to
    the `scratch` folder, if there is one.
    """

    def __init__(self, sink: Callable[[str, pa.Table], None], scratch: Path | None = None):
        self._sink, self.scratch = sink, scratch
        self.tally = Tally()
        self.holds: set[str] = set()
        self.stays: pa.Table
        self.latest_time: int | None = None

    @cached_property
    def db(self) -> duckdb.DuckDBPyConnection:
        """Where queries run. Starting it costs more than scoring a stay, so it waits for one."""
        return connect(self.scratch)

    def add_stays(self, table: str, rows: pa.Table | str) -> None:
        """Columns as in the schema, but with `admit` for `admit_time` and none for `stay`.

        The columns that are given are those that the source `holds`.
        """
        rows = self._table(rows)
        given = rows.schema.names
        self.holds |= {"admit_time" if name == "admit" else name for name in given} - {"dropped"}
        rows = self._usable_stays(table, rows)
        admit, age = numbers(rows, "admit"), numbers(rows, "age")
        start = np.nan_to_num(admit)
        ends = {name: numbers(rows, name) - start for name in ENDINGS}
        groups = [pa.field(name, pa.string()) for name in given if name.startswith(GROUP_PREFIX)]
        self.stays = in_schema(
            pa.schema([*STAYS, *groups]),
            rows,
            stay=np.arange(len(rows)),
            admission_id=pc.coalesce(texts(rows, "admission_id"), texts(rows, "stay_id")),
            admit_time=column(rows, "admit", pa.int64()),
            age=np.where(age >= 0, np.minimum(age, OLDEST_AGE), np.nan),
            **ends,
        )
        self._holders = Holders(self.stays, start)
        if not np.isnan(admit).all():
            lasted = np.fmax(0, np.fmax(ends["discharge"], ends["death"]))
            self.latest_time = int(np.nanmax(admit + lasted))

    def add_measurements(self, table: str, rows: pa.Table | str) -> None:
        """Columns: `stay_id` or `admission_id`, `observed`, `variable` and `value`.

        Optional: `date_only` (with `observed` at the day's start), `entered`, `delay`,
        `revisable`, `benchmark_only`, and `words` for a value that is text.
        """
        facts = self._holders.place(self._table(rows))
        times = self._holders.times(facts)
        judged = judge_values(facts.rows, facts.sieve)
        self.tally.cover(judged, facts.stay, len(self.stays))
        if self.tally.variables > MOST_VARIABLES:
            mend = "Keep those that matter, and check that the column holds names, not values"
            raise InputError(table, f"it has over {MOST_VARIABLES:,} variables", mend)
        self._keep("measurements", table, facts, **times, value=judged.value, level=judged.level)

    def add_notes(self, table: str, rows: pa.Table | str) -> None:
        """Columns: the ids and times of a measurement, and `text`.

        Optional: `category`, and `raw_rows` for a note that was put together from several.
        """
        facts = self._holders.place(self._table(rows))
        times = self._holders.times(facts)
        text = column(facts.rows, "text", pa.large_string())
        facts.sieve.drop("no text", ~flags(pc.match_substring_regex(text, r"\S")))
        if (pc.utf8_length(text).to_numpy()[facts.sieve.kept] > LONGEST_NOTE).any():
            raise InputError(table, *TOO_LONG)
        category = pc.utf8_trim_whitespace(texts(facts.rows, "category")).fill_null("")
        if len(self._keep("notes", table, facts, **times, category=category, text=text)):
            self.holds.add("notes")

    def add_codes(self, table: str, rows: pa.Table | str) -> None:
        """Columns: `stay_id` or `admission_id`, `system`, `code`; optional `hour`, `obsolete`."""
        facts = self._holders.place(self._table(rows))
        code = pc.utf8_upper(pc.utf8_trim_whitespace(texts(facts.rows, "code")))
        facts.sieve.drop("no code", is_blank(code))
        fits = fits_system(code, texts(facts.rows, "system"))
        facts.sieve.drop("not a code of its system", ~flags(fits))
        kept = self._keep("codes", table, facts, code=pc.replace_substring(code, ".", ""))
        systems = kept["system"].unique().to_pylist()
        self.holds |= {"labels" if system == "label" else "codes" for system in systems}

    def _table(self, rows: pa.Table | str) -> pa.Table:
        return self.db.sql(rows).to_arrow_table() if isinstance(rows, str) else rows

    def _usable_stays(self, table: str, rows: pa.Table) -> pa.Table:
        sieve, stay_id = Sieve(rows, np.ones(len(rows), int)), texts(rows, "stay_id")
        lasted = numbers(rows, "discharge") - np.nan_to_num(numbers(rows, "admit"))
        is_unnamed = pc.or_(stay_id.is_null(), texts(rows, "patient_id").is_null())
        sieve.drop("no stay or patient id", flags(is_unnamed))
        sieve.drop("discharge before admission", lasted < 0)
        sieve.drop("longer than two years", lasted > LONGEST_STAY)
        self.tally.settle(table, sieve.fates)
        stay_id = stay_id.filter(sieve.kept)
        if not len(stay_id):
            raise InputError(table, "it has no usable stay", "Check its ids and times")
        if len(stay_id.unique()) < len(stay_id):
            raise InputError(table, "a stay is listed twice", "Keep one row for each stay")
        return rows.take(np.flatnonzero(sieve.kept)[pc.sort_indices(stay_id)])

    def _keep(
        self, into: str, table: str, facts: Placed, **own: pa.ChunkedArray | np.ndarray
    ) -> pa.Table:
        kept = facts.sieve.kept
        self.tally.settle(table, facts.sieve.fates)
        if self.latest_time is not None:
            times = np.fmax(numbers(facts.rows, "observed"), numbers(facts.rows, "entered"))
            self.latest_time = int(np.fmax.reduce(times, initial=self.latest_time, where=kept))
        order = np.flatnonzero(kept)[np.argsort(facts.stay[kept], kind="stable")]
        rows = in_schema(SCHEMAS[into], facts.rows, stay=facts.stay, **own).take(order)
        self._sink(into, rows)
        return rows


def fits_system(code: pa.ChunkedArray, system: pa.ChunkedArray) -> pa.ChunkedArray:
    """Whether each code, in upper case, has the shape of its system's. Any label has."""
    fits = pc.equal(system, "label")
    for name, shape in CODE_SHAPES.items():
        has_shape = pc.match_substring_regex(code, f"^({shape})$")
        fits = pc.or_(fits, pc.and_(pc.equal(system, name), has_shape))
    return fits
