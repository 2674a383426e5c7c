"""The eICU Collaborative Research Database, and its demo. Its times are minutes from admission."""

from pathlib import Path

from vitalnotes.records.database import create_lookup
from vitalnotes.records.intake import Intake
from vitalnotes.sources import eicu_items, eicu_notes
from vitalnotes.sources.published import PublishedTables, find_tables
from vitalnotes.sources.source import Source

_REQUIRED = ("patient", "vitalPeriodic", "vitalAperiodic", "lab")
_CODES = ("diagnosis", "treatment")
_TABLES = (*_REQUIRED, *_CODES, "nurseCharting", "respiratoryCharting", *eicu_notes.FRAGMENTS)

_STAY = {"patientunitstayid": "TEXT"}
_PATIENT_WORDS = (
    "patienthealthsystemstayid uniquepid gender age hospitalid unitadmitsource admissionheight "
    "admissionweight unitdischargestatus hospitaldischargestatus"
)

# There is no time of death: it is the discharge of whichever stay ended in death. Where a unit
# says that the patient died and the hospital that they did not, the outcome is unknown.
_STAYS = """
SELECT patientunitstayid AS stay_id, uniquepid AS patient_id,
    patienthealthsystemstayid AS admission_id, hospitalid AS site,
    CASE WHEN starts_with(age, '>') THEN 300 ELSE try_cast(age AS DOUBLE) END AS age,
    CASE lower(gender) WHEN 'female' THEN 'F' WHEN 'male' THEN 'M' END AS sex,
    lower(unitadmitsource) IN ('emergency department', 'emergency room') AS from_ed,
    60 * unitdischargeoffset AS discharge, 60 * hospitaldischargeoffset AS left_hospital,
    60 * CASE 'expired'
        WHEN lower(unitdischargestatus) THEN unitdischargeoffset
        WHEN lower(hospitaldischargestatus) THEN hospitaldischargeoffset
    END AS death,
    CASE
        WHEN lower(hospitaldischargestatus) = 'alive' AND bool_or(
            lower(unitdischargestatus) = 'expired'
        ) OVER (PARTITION BY coalesce(patienthealthsystemstayid, patientunitstayid)) THEN NULL
        WHEN 'expired' IN (lower(unitdischargestatus), lower(hospitaldischargestatus)) THEN true
        WHEN lower(hospitaldischargestatus) = 'alive' THEN false
    END AS died,
    CASE WHEN unitdischargeoffset IS NULL THEN 'no discharge time' END AS dropped
FROM raw_stays
"""

# A cell lists ICD-9 codes and then their ICD-10 twins, which add nothing. A V code fits both
# systems, so it counts only in a stay that has a code which is surely ICD-9.
_DIAGNOSES = r"""
WITH listed AS (
    SELECT patientunitstayid AS stay_id,
        trim(unnest(string_split(coalesce(icd9code, ''), ','))) AS code
    FROM diagnoses
),
judged AS (SELECT *, regexp_full_match(code, '\d{3}(\.\d*)?') AS is_icd9 FROM listed)
SELECT stay_id, 'icd9' AS system, code, CASE
    WHEN code = '' OR is_icd9 THEN NULL
    WHEN code LIKE 'V%' AND stay_id IN (SELECT stay_id FROM judged WHERE is_icd9) THEN NULL
    ELSE 'not an ICD-9 diagnosis'
END AS dropped
FROM judged
"""

# There are no procedure codes, so invasive ventilation is written as the one that Angus reads.
_VENTILATION = """
SELECT patientunitstayid AS stay_id, 'icd9-procedure' AS system, '9670' AS code, CASE
    WHEN treatmentstring LIKE 'pulmonary|ventilation and oxygenation|mechanical ventilation%'
        AND NOT contains(treatmentstring, 'non-invasive') THEN NULL
    ELSE 'an item that is not used'
END AS dropped
FROM raw
"""

_LABS = """
SELECT patientunitstayid AS stay_id, variable, true AS revisable,
    60 * labresultoffset AS observed, 60 * labresultrevisedoffset AS entered,
    try_cast(labresult AS DOUBLE) * coalesce(factor, 1) AS value
FROM raw JOIN labs USING (labname)
LEFT JOIN lab_units ON name = variable
    AND unit = lower(coalesce(labmeasurenameinterface, labmeasurenamesystem))
"""

_NURSE_CHART = """
SELECT patientunitstayid AS stay_id, variable, try_cast(nursingchartvalue AS DOUBLE) AS value,
    60 * nursingchartoffset AS observed, 60 * nursingchartentryoffset AS entered,
    CASE WHEN variable IS NULL THEN 'an item that is not used' END AS dropped
FROM raw LEFT JOIN nurse_items
    ON label = nursingchartcelltypevallabel AND name = nursingchartcelltypevalname
"""

_RESPIRATORY_CHART = """
SELECT patientunitstayid AS stay_id, 'fio2' AS variable,
    try_cast(rtrim(respchartvalue, '% ') AS DOUBLE) AS value,
    60 * respchartoffset AS observed, 60 * respchartentryoffset AS entered
FROM raw
"""


def _files(folder: Path) -> list[Path]:
    paths = find_tables(folder, _TABLES)
    is_ours = paths.keys() & {"patient", "vitalPeriodic", "vitalAperiodic"}
    return list(paths.values()) if is_ours else []


def _read(folder: Path, intake: Intake) -> None:
    tables = PublishedTables(folder, find_tables(folder, _TABLES), intake)
    tables.require(*_REQUIRED)
    if "diagnosis" in tables.paths:
        tables.require("treatment")  # without ventilation the Angus labels would be wrong
    offsets = {"unitdischargeoffset": "BIGINT", "hospitaldischargeoffset": "BIGINT"}
    words = dict.fromkeys(_PATIENT_WORDS.split(), "TEXT")
    tables.load("patient", _STAY | words | offsets, "raw_stays")
    intake.add_stays("patient", _STAYS)
    sizes = {"admissionweight": "weight", "admissionheight": "height"}
    intake.tally.read("patient: weight and height", len(intake.db.table("raw_stays")))
    intake.add_measurements("patient: weight and height", _unpivoted("raw_stays", "0", sizes))
    tables.load("diagnosis", _STAY | {"icd9code": "TEXT"}, "diagnoses")
    intake.add_codes("diagnosis", _DIAGNOSES)
    for table in tables.batches("treatment", _STAY | {"treatmentstring": "TEXT"}):
        intake.add_codes(table, _VENTILATION)
    _read_measurements(tables)
    eicu_notes.read_notes(tables)


def _unpivoted(table: str, minute: str, variables: dict[str, str]) -> str:
    """A query with one row for each filled cell of a table that has a column a variable."""
    return " UNION ALL ".join(
        f"""SELECT patientunitstayid AS stay_id, 60 * {minute} AS observed, '{name}' AS variable,
        try_cast({column} AS DOUBLE) AS value FROM {table} WHERE {column} IS NOT NULL"""
        for column, name in variables.items()
    )


def _columns(minutes: str, words: str) -> dict[str, str]:
    return _STAY | dict.fromkeys(minutes.split(), "BIGINT") | dict.fromkeys(words.split(), "TEXT")


def _read_measurements(tables: PublishedTables) -> None:
    intake = tables.intake
    for name, variables in eicu_items.MONITORS.items():
        for table in tables.batches(name, _columns("observationoffset", " ".join(variables))):
            intake.add_measurements(table, _unpivoted("raw", "observationoffset", variables))

    create_lookup(intake.db, "labs", ("labname", "variable"), eicu_items.LABS.items())
    create_lookup(intake.db, "lab_units", ("name", "unit", "factor"), eicu_items.LAB_UNITS)
    columns = _columns(
        "labresultoffset labresultrevisedoffset",
        "labname labresult labmeasurenamesystem labmeasurenameinterface",
    )
    for table in tables.batches("lab", columns, ("labname", eicu_items.LABS)):
        intake.add_measurements(table, _LABS)

    create_lookup(intake.db, "nurse_items", ("label", "name", "variable"), eicu_items.NURSE_CHART)
    columns = _columns(
        "nursingchartoffset nursingchartentryoffset",
        "nursingchartcelltypevallabel nursingchartcelltypevalname nursingchartvalue",
    )
    names = "nursingchartcelltypevalname", [name for _, name, _ in eicu_items.NURSE_CHART]
    for table in tables.batches("nurseCharting", columns, names):
        intake.add_measurements(table, _NURSE_CHART)

    columns = _columns("respchartoffset respchartentryoffset", "respchartvaluelabel respchartvalue")
    for table in tables.batches("respiratoryCharting", columns, ("respchartvaluelabel", ["FiO2"])):
        intake.add_measurements(table, _RESPIRATORY_CHART)


EICU = Source(
    title="eICU",
    looks_for="patient and vitalPeriodic",
    files=_files,
    read=_read,
    cautions=(
        "eICU has no narrative: its notes are pick-list entries, grouped by table and time.",
        "eICU's diagnoses are the clinicians' problem lists, not billing codes.",
    ),
)
