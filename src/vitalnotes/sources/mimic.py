"""What MIMIC-III and MIMIC-IV share: admissions, death in hospital, and items."""

from collections.abc import Mapping

from vitalnotes.records.database import create_lookup
from vitalnotes.sources.mimic_items import ITEMS
from vitalnotes.sources.published import PublishedTables

SHIFTED_DATES = (
    "MIMIC's dates are shifted for each patient, so a split by date is not a split in time."
)

ADMISSION_COLUMNS = {
    "hadm_id": "TEXT",
    "admittime": "TIMESTAMP",
    "dischtime": "TIMESTAMP",
    "deathtime": "TIMESTAMP",
    "admission_location": "TEXT",
}

UNIT_COLUMNS = {
    "subject_id": "TEXT",
    "hadm_id": "TEXT",
    "first_careunit": "TEXT",
    "last_careunit": "TEXT",
    "intime": "TIMESTAMP",
    "outtime": "TIMESTAMP",
}

EVENT_COLUMNS = {
    "hadm_id": "TEXT",
    "itemid": "TEXT",
    "charttime": "TIMESTAMP",
    "value": "TEXT",
    "valuenum": "TEXT",
}

# Death in hospital is the benchmark's: a time or date of death within the admission. A time outside
# it leaves a `death` without `died`, which the safe protocol does not label.
_STAYS = """
SELECT
    {stay_id} AS stay_id, subject_id AS patient_id, hadm_id AS admission_id,
    epoch(intime)::BIGINT AS admit, epoch(outtime)::BIGINT AS discharge,
    epoch(dischtime)::BIGINT AS left_hospital, epoch(deathtime)::BIGINT AS death,
    CASE
        WHEN deathtime BETWEEN admittime AND dischtime OR dod BETWEEN admittime AND dischtime
            THEN true
        WHEN dischtime IS NOT NULL THEN false
        WHEN deathtime IS NOT NULL THEN true
    END AS died,
    {age} AS age, upper(trim(gender)) AS sex, {transferred} AS transferred,
    upper(trim(admission_location)) = '{emergency_room}'
        AND 1 = row_number() OVER (PARTITION BY hadm_id ORDER BY intime, {stay_id}) AS from_ed,
    CASE
        WHEN intime IS NULL THEN 'no admission time'
        WHEN admissions.hadm_id IS NULL OR patients.subject_id IS NULL
            THEN 'its patient or admission is not listed'
    END AS dropped
FROM raw_stays LEFT JOIN admissions USING (hadm_id) LEFT JOIN patients USING (subject_id)
"""

_EVENTS = """
SELECT {particular}, epoch(charttime)::BIGINT AS observed, variable, benchmark_only,
    number * factor AS value, CASE WHEN number IS NULL THEN trim(raw.value) END AS words
FROM (SELECT *, try_cast(valuenum AS DOUBLE) AS number FROM raw) AS raw
JOIN items USING (itemid) {joins}
"""


def add_stays(tables: PublishedTables, name: str, **expressions: str) -> None:
    """Join `raw_stays`, `admissions` and `patients`, with one version's SQL for what differs."""
    tables.intake.add_stays(name, _STAYS.format(**expressions))
    tables.intake.holds.add("shifted_dates")
    create_lookup(
        tables.intake.db, "items", ("itemid", "variable", "factor", "benchmark_only"), ITEMS
    )


def add_events(
    tables: PublishedTables, name: str, columns: Mapping[str, str], particular: str, joins: str = ""
) -> None:
    """Read chart or lab events. `particular` selects whose they are and when they were entered."""
    used = "itemid", [item for item, *_ in ITEMS]
    for table in tables.batches(name, {**EVENT_COLUMNS, **columns}, used):
        tables.intake.add_measurements(table, _EVENTS.format(particular=particular, joins=joins))
