"""The one door into the records: a source says what its rows mean, and the rest happens here.

A source hands over SQL queries, whose times are seconds on any one clock: Unix time where the data
has dates. Any query may have a `dropped` column with the reason to leave a row out, and may omit
the columns that it cannot fill. Units by size, ranges, the stay's end and the counts are common
to all sources.
"""

from collections.abc import Callable
from dataclasses import astuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.clinical.code_shapes import CODE_SHAPES
from vitalnotes.clinical.scores import SCORE_WORDS
from vitalnotes.clinical.variables import OLDEST_AGE, OTHER_SCALES, USUAL_MEDIANS, VARIABLES
from vitalnotes.errors import InputError
from vitalnotes.records.database import lookup
from vitalnotes.records.schema import CODES, DAY, GROUP_PREFIX, MEASUREMENTS, SCHEMAS, STAYS
from vitalnotes.records.summary import Tally

# Stays over this are dropped. Notes and variables over theirs are refused.
LONGEST_STAY = 2 * 365 * DAY
LONGEST_NOTE = 2_000_000  # characters
MOST_VARIABLES = 5_000
TOO_LONG = f"a note has over {LONGEST_NOTE:,} characters", "Split it into several notes"

_SCORE_WORDS = lookup(("variable", "spelling", "score"), SCORE_WORDS)
_LIMITS = "unit", "outlier_low", "valid_low", "valid_high", "outlier_high", "can_be_zero"
_CATALOGUE = lookup(
    ("variable", *_LIMITS, "other_low", "other_high", "factor", "shift", "low", "high"),
    (
        (
            name,
            *astuple(variable),
            *OTHER_SCALES.get(name, [None] * 4),
            *USUAL_MEDIANS.get(name, [None] * 2),
        )
        for name, variable in VARIABLES.items()
    ),
)

_BLANKS = """
CREATE TABLE blank_stays (
    stay_id TEXT, patient_id TEXT, admission_id TEXT, admit BIGINT, first_hour INT, age DOUBLE,
    sex TEXT, site TEXT, from_ed BOOL, discharge BIGINT, left_hospital BIGINT, transferred BOOL,
    died BOOL, death BIGINT, sepsis_onset BIGINT, death_is_date BOOL, onset_is_date BOOL,
    dropped TEXT);
CREATE TABLE blank_facts (
    stay_id TEXT, admission_id TEXT, observed BIGINT, date_only BOOL, entered BIGINT, delay TEXT,
    variable TEXT, value DOUBLE, words TEXT, revisable BOOL, benchmark_only BOOL,
    category TEXT, text TEXT, system TEXT, code TEXT, hour INT, obsolete BOOL, raw_rows INT,
    dropped TEXT)
"""

_STAYS = f"""
SELECT * REPLACE (
    coalesce(admission_id, stay_id) AS admission_id,
    CASE WHEN age > {OLDEST_AGE} THEN {OLDEST_AGE} WHEN age >= 0 THEN age END AS age,
    discharge - coalesce(admit, 0) AS discharge,
    left_hospital - coalesce(admit, 0) AS left_hospital,
    death - coalesce(admit, 0) AS death,
    sepsis_onset - coalesce(admit, 0) AS sepsis_onset,
    CASE
        WHEN dropped IS NOT NULL THEN dropped
        WHEN stay_id IS NULL OR patient_id IS NULL THEN 'no stay or patient id'
        WHEN discharge < coalesce(admit, 0) THEN 'discharge before admission'
        WHEN discharge - coalesce(admit, 0) > {LONGEST_STAY} THEN 'longer than two years'
    END AS dropped),
    make_timestamp(admit * 1000000) AS admit_time
FROM (FROM blank_stays UNION ALL BY NAME FROM ({{query}}))
"""

# A fact of a whole admission goes to each of its stays. It is counted once, at the stay that
# ends last: it is kept there if it is kept anywhere.
_HOLDERS = """
CREATE TABLE holders AS
SELECT 's' || stay_id AS holder, stay, coalesce(admit, 0) AS admit, discharge, true AS counted
FROM stays
UNION ALL
SELECT 'a' || admission_id, stay, coalesce(admit, 0), discharge, 1 = row_number() OVER (
    PARTITION BY admission_id ORDER BY admit + discharge DESC NULLS FIRST, stay)
FROM stays
"""

_PLACED = """
WITH given AS (FROM blank_facts UNION ALL BY NAME FROM ({query})),
placed AS (
    SELECT given.*, stay, admit, discharge,
        CASE WHEN NOT counted THEN 0 ELSE coalesce(raw_rows, 1) END AS counted
    FROM given LEFT JOIN holders ON holder = coalesce('s' || stay_id, 'a' || admission_id)
)
"""

_TIMES = f"""
    stay, counted, delay, greatest(observed, entered) AS latest, entered - admit AS entered,
    observed - admit + CASE WHEN date_only THEN {DAY} ELSE 0 END AS observed
"""

_UNPLACED = """
    WHEN dropped IS NOT NULL THEN dropped
    WHEN stay IS NULL THEN 'belongs to no ICU stay'
"""

_UNTIMED = f"""
    {_UNPLACED}
    WHEN placed.observed IS NULL THEN 'no time'
    WHEN placed.observed - admit > discharge THEN 'after the ICU stay'
"""

_MEASUREMENTS = f"""
, scaled AS (
    SELECT placed.*, catalogue.* EXCLUDE (variable), CASE
        WHEN value BETWEEN other_low AND other_high THEN value * factor + shift
        WHEN isfinite(value::DOUBLE) AND abs(value) < 1e30 THEN value
        ELSE score
    END AS number
    FROM placed
    LEFT JOIN catalogue USING (variable)
    LEFT JOIN score_words ON score_words.variable = placed.variable AND spelling = lower(words)
)
SELECT {_TIMES}, variable, revisable, benchmark_only,
    if(number IS NULL, 1, least(greatest(number, valid_low), valid_high)) AS value,
    CASE WHEN number IS NULL THEN words END AS level,
    number != 0 AND number NOT BETWEEN valid_low AND valid_high AS implausible,
    CASE WHEN number < low / 3 THEN -2 WHEN number < low THEN -1 WHEN number > high THEN 1 END
        AS side,
    CASE {_UNTIMED}
        WHEN variable IS NULL THEN 'no variable name'
        WHEN number IS NULL AND words IS NULL THEN 'no value'
        WHEN number IS NULL AND unit IS NOT NULL THEN 'not a number'
        WHEN number NOT BETWEEN outlier_low AND outlier_high THEN 'out of range'
        WHEN number = 0 AND NOT can_be_zero THEN 'out of range'
    END AS dropped
FROM scaled AS placed
"""

_NOTES = f"""
SELECT {_TIMES}, coalesce(trim(category), '') AS category, text,
    CASE {_UNTIMED}
        WHEN text IS NULL OR NOT regexp_matches(text, '\\S') THEN 'no text'
    END AS dropped
FROM placed
"""

_FITS = " ".join(
    f"WHEN '{system}' THEN regexp_full_match(upper(trim(placed.code)), '{shape}')"
    for system, shape in CODE_SHAPES.items()
)

_CODES = f"""
SELECT stay, counted, system, hour, obsolete, upper(replace(trim(code), '.', '')) AS code,
    CASE {_UNPLACED}
        WHEN coalesce(trim(placed.code), '') = '' THEN 'no code'
        WHEN system != 'label' AND NOT CASE system {_FITS} ELSE false END
            THEN 'not a code of its system'
    END AS dropped
FROM placed
"""


class Intake:
    """Takes a source's stays, then its facts, and passes the clean rows to `sink`.

    Queries run on `db`. `table` is always the raw table's name, for the counts.
    """

    def __init__(self, db: duckdb.DuckDBPyConnection, sink: Callable[[str, pa.Table], None]):
        self.db, self._sink = db, sink
        self.tally = Tally()
        self.holds: set[str] = set()
        self.stays = STAYS.empty_table()
        self.latest_time: int | None = None
        self._variables: set[str] = set()
        db.execute(_BLANKS)
        db.register("score_words", _SCORE_WORDS)
        db.register("catalogue", _CATALOGUE)

    def add_stays(self, table: str, query: str) -> None:
        """Columns as in the schema, but with `admit` for `admit_time` and none for `stay`.

        The columns that the query has are those that the source `holds`. Afterwards queries can
        read `stays`.
        """
        given = self.db.sql(query).columns
        self.holds |= {"admit_time" if name == "admit" else name for name in given} - {"dropped"}
        listed = self.db.sql(_STAYS.format(query=query)).to_arrow_table()
        fates = pc.value_counts(listed["dropped"]).to_pylist()
        self.tally.settle(table, {fate["values"]: fate["counts"] for fate in fates})
        stays = listed.filter(listed["dropped"].is_null()).sort_by("stay_id")
        stays = stays.append_column("stay", pa.array(np.arange(len(stays), dtype=np.int32)))
        if not len(stays):
            raise InputError(table, "it has no usable stay", "Check its ids and times")
        if len(stays["stay_id"].unique()) < len(stays):
            raise InputError(table, "a stay is listed twice", "Keep one row for each stay")
        groups = [pa.field(name, pa.string()) for name in given if name.startswith(GROUP_PREFIX)]
        schema = pa.schema([*STAYS, *groups])
        self.stays = stays.select(schema.names).cast(schema)
        self.db.register("stays", stays)
        self.db.execute(_HOLDERS)
        lasted = pc.max_element_wise(0, stays["discharge"], stays["death"])
        self.latest_time = pc.max(pc.add(stays["admit"], lasted)).as_py()

    def add_measurements(self, table: str, query: str) -> None:
        """Columns: `stay_id` or `admission_id`, `observed`, `variable` and `value`.

        Optional: `date_only` (with `observed` at the day's start), `entered`, `delay`,
        `revisable`, `benchmark_only`, and `words` for a value that is text.
        """
        self._add("measurements", table, query, _MEASUREMENTS)

    def add_notes(self, table: str, query: str) -> None:
        """Columns: the ids and times of a measurement, and `text`.

        Optional: `category`, and `raw_rows` for a note that was put together from several.
        """
        if len(texts := self._add("notes", table, query, _NOTES)["text"]):
            self.holds.add("notes")
            if pc.max(pc.utf8_length(texts)).as_py() > LONGEST_NOTE:
                raise InputError(table, *TOO_LONG)

    def add_codes(self, table: str, query: str) -> None:
        """Columns: `stay_id` or `admission_id`, `system`, `code`; optional `hour`, `obsolete`."""
        systems = self._add("codes", table, query, _CODES)["system"].unique().to_pylist()
        self.holds |= {"labels" if system == "label" else "codes" for system in systems}

    def _add(self, into: str, table: str, query: str, checks: str) -> pa.Table:
        rows = self.db.sql(_PLACED.format(query=query) + checks).to_arrow_table()
        fates = rows.group_by("dropped").aggregate([("counted", "sum")]).to_pylist()
        self.tally.settle(table, {fate["dropped"]: fate["counted_sum"] for fate in fates})
        kept = rows.filter(pc.is_null(rows["dropped"]))
        schema = SCHEMAS[into]
        if schema is MEASUREMENTS:
            self._variables.update(kept["variable"].unique().to_pylist())
            if len(self._variables) > MOST_VARIABLES:
                mend = "Keep those that matter, and check that the column holds names, not values"
                raise InputError(table, f"it has over {MOST_VARIABLES:,} variables", mend)
            self.tally.cover(kept, rows.filter(rows["implausible"]))
        if schema is not CODES and self.latest_time is not None and len(kept):
            self.latest_time = max(self.latest_time, pc.max(kept["latest"]).as_py())
        kept = kept.select(schema.names).cast(schema, safe=False)
        self._sink(into, kept)
        return kept
