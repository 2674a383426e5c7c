"""MIMIC-IV, its demo, and MIMIC-IV-Note where that lies in a `note` folder beside `icu`."""

from pathlib import Path

from vitalnotes.records.intake import Intake
from vitalnotes.sources import mimic
from vitalnotes.sources.published import PublishedTables, find_tables
from vitalnotes.sources.published_csv import header, texts
from vitalnotes.sources.source import Source

_REQUIRED = ("patients", "admissions", "icustays", "chartevents", "labevents")
_CODES = {"diagnoses_icd": "", "procedures_icd": "-procedure"}
_NOTES = {"discharge": "Discharge summary", "radiology": "Radiology"}
_TABLES = (*_REQUIRED, *_CODES, *_NOTES)

# Labs and reports from the ED, and some from the wards, name no admission: find it by the time.
_VISITS = """
CREATE TABLE visits AS
SELECT subject_id, list(
    {hadm_id: hadm_id, arrived: least(admittime, edregtime), departed: dischtime}
    ORDER BY admittime DESC, hadm_id) AS visits
FROM admissions_of_patients GROUP BY subject_id
"""
_VISIT = """
CASE WHEN raw.hadm_id IS NOT NULL THEN raw.hadm_id ELSE list_filter(
    visits, lambda v: charttime >= v.arrived AND coalesce(charttime <= v.departed, true)
)[1].hadm_id END AS admission_id, epoch(storetime)::BIGINT AS entered
"""
_BY_PATIENT = "LEFT JOIN visits USING (subject_id)"


def _files(folder: Path) -> list[Path]:
    paths = find_tables(folder, _TABLES)
    marks = {"patients": "anchor_age", "icustays": "stay_id"}
    is_ours = any(name in paths and mark in header(paths[name]) for name, mark in marks.items())
    return list(paths.values()) if is_ours else []


def _read(folder: Path, intake: Intake) -> None:
    tables = PublishedTables(folder, find_tables(folder, _TABLES), intake)
    tables.require(*_REQUIRED)
    tables.require_together(*_CODES)  # one without the other would give wrong Angus labels
    _read_stays(tables)
    for name, kind in _CODES.items():
        for table in tables.batches(
            name, {"hadm_id": "TEXT", "icd_code": "TEXT", "icd_version": "BIGINT"}
        ):
            if not kind:
                tables.refuse_lost_zeros(
                    name, "SELECT icd_code AS code FROM raw WHERE icd_version = 9"
                )
            intake.add_codes(
                table,
                f"""SELECT hadm_id AS admission_id, 'icd' || icd_version || '{kind}' AS system,
                icd_code AS code FROM raw""",
            )
    mimic.add_events(
        tables,
        "chartevents",
        {"stay_id": "TEXT", "storetime": "TIMESTAMP"},
        "stay_id, epoch(storetime)::BIGINT AS entered",
    )
    of_patient = {"subject_id": "TEXT", "storetime": "TIMESTAMP"}
    mimic.add_events(tables, "labevents", of_patient, _VISIT, _BY_PATIENT)
    for name, category in _NOTES.items():
        columns = of_patient | {"hadm_id": "TEXT", "charttime": "TIMESTAMP", "text": "TEXT"}
        # A discharge note's chart time is the midnight that starts the day of discharge.
        date_only = name == "discharge"
        observed = "date_trunc('day', charttime)" if date_only else "charttime"
        for table in tables.batches(name, columns):
            intake.add_notes(
                table,
                f"""SELECT {_VISIT}, epoch({observed})::BIGINT AS observed, text,
                {date_only} AS date_only, '{category}' AS category FROM raw {_BY_PATIENT}""",
            )


def _read_stays(tables: PublishedTables) -> None:
    anchor = {"anchor_age": "BIGINT", "anchor_year": "BIGINT"}
    patients = {"subject_id": "TEXT", "gender": "TEXT", "dod": "TIMESTAMP", **anchor}
    arrival = {"subject_id": "TEXT", "edregtime": "TIMESTAMP"}
    tables.load_lookup("patients", patients, "patients", "subject_id")
    admissions = mimic.ADMISSION_COLUMNS | arrival
    tables.load_lookup("admissions", admissions, "admissions_of_patients", "hadm_id")
    tables.load("icustays", mimic.UNIT_COLUMNS | {"stay_id": "TEXT"}, "raw_stays")
    tables.intake.db.execute(_VISITS)
    tables.intake.db.execute(
        "CREATE VIEW admissions AS SELECT * EXCLUDE (subject_id) FROM admissions_of_patients"
    )
    mimic.add_stays(
        tables,
        "icustays",
        stay_id="stay_id",
        # An anchor age over 89 is written as 91; the intake caps what this makes of it.
        age="CASE WHEN anchor_age > 89 THEN 300 ELSE anchor_age + year(intime) - anchor_year END",
        transferred="first_careunit != last_careunit",
        emergency_room="EMERGENCY ROOM",
    )


MIMIC4 = Source(
    title="MIMIC-IV",
    looks_for="icu/icustays and hosp/patients",
    files=_files,
    read=_read,
    cautions=(
        mimic.SHIFTED_DATES,
        "MIMIC-IV shares patients with MIMIC-III under other ids, so neither is an external test "
        "of the other.",
    ),
    note_texts=lambda folder: texts(find_tables(folder, _NOTES).values()),
)
