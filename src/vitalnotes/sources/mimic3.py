"""MIMIC-III, and its demo."""

from pathlib import Path

from vitalnotes.records.intake import Intake
from vitalnotes.sources import mimic
from vitalnotes.sources.published import PublishedTables, find_tables
from vitalnotes.sources.published_csv import header, texts
from vitalnotes.sources.source import Source

_REQUIRED = ("PATIENTS", "ADMISSIONS", "ICUSTAYS", "CHARTEVENTS", "LABEVENTS")
_CODES = {"DIAGNOSES_ICD": "icd9", "PROCEDURES_ICD": "icd9-procedure"}
_TABLES = (*_REQUIRED, *_CODES, "NOTEEVENTS", "D_ICD_DIAGNOSES")

_MARKED = "CASE WHEN try_cast({} AS DOUBLE) = 1 THEN 'marked as an error' END AS dropped"

_NOTES = f"""
SELECT hadm_id AS admission_id, category, text, {_MARKED.format("iserror")},
    epoch(coalesce(charttime, date_trunc('day', chartdate)))::BIGINT AS observed,
    charttime IS NULL AS date_only, epoch(storetime)::BIGINT AS entered,
    CASE WHEN lower(trim(category)) = 'radiology' THEN 'radiology' END AS delay
FROM raw
"""


def _files(folder: Path) -> list[Path]:
    paths = find_tables(folder, _TABLES)
    known = [paths[name] for name in _REQUIRED if name in paths]
    is_ours = any({"row_id", "icustay_id", "dob"} & set(header(path)) for path in known[:3])
    return list(paths.values()) if is_ours else []


def _read(folder: Path, intake: Intake) -> None:
    tables = PublishedTables(folder, find_tables(folder, _TABLES), intake)
    tables.require(*_REQUIRED)
    tables.require_together(*_CODES)  # one without the other would give wrong Angus labels
    _read_stays(tables)
    _read_codes(tables)
    mimic.add_events(
        tables,
        "CHARTEVENTS",
        {"icustay_id": "TEXT", "storetime": "TIMESTAMP", "error": "TEXT"},
        f"""icustay_id AS stay_id, hadm_id AS admission_id, epoch(storetime)::BIGINT AS entered,
        {_MARKED.format("error")}""",
    )
    mimic.add_events(tables, "LABEVENTS", {}, "hadm_id AS admission_id, 'lab' AS delay")
    times = dict.fromkeys(("chartdate", "charttime", "storetime"), "TIMESTAMP")
    words = dict.fromkeys(("hadm_id", "category", "iserror", "text"), "TEXT")
    for table in tables.batches("NOTEEVENTS", times | words):
        intake.add_notes(table, _NOTES)
    intake.holds.add("benchmark_split")


def _read_stays(tables: PublishedTables) -> None:
    patients = {"subject_id": "TEXT", "gender": "TEXT", "dob": "TIMESTAMP", "dod": "TIMESTAMP"}
    wards = dict.fromkeys(("icustay_id", "first_wardid", "last_wardid"), "TEXT")
    tables.load_lookup("PATIENTS", patients, "patients", "subject_id")
    tables.load_lookup("ADMISSIONS", mimic.ADMISSION_COLUMNS, "admissions", "hadm_id")
    tables.load("ICUSTAYS", mimic.UNIT_COLUMNS | wards, "raw_stays")
    mimic.add_stays(
        tables,
        "ICUSTAYS",
        stay_id="icustay_id",
        age="(epoch(intime) - epoch(dob)) / (365.25 * 86400)",
        transferred="first_wardid != last_wardid OR first_careunit != last_careunit",
        emergency_room="EMERGENCY ROOM ADMIT",
    )


def _read_codes(tables: PublishedTables) -> None:
    tables.load_lookup("D_ICD_DIAGNOSES", {"icd9_code": "TEXT"}, "dictionary")
    for name, system in _CODES.items():
        for table in tables.batches(name, {"hadm_id": "TEXT", "icd9_code": "TEXT"}):
            if system == "icd9":
                tables.refuse_lost_zeros(name, "SELECT icd9_code AS code FROM raw")
            tables.intake.add_codes(
                table,
                f"""SELECT hadm_id AS admission_id, '{system}' AS system, icd9_code AS code,
                    '{system}' = 'icd9' AND EXISTS (FROM dictionary)
                        AND icd9_code NOT IN (FROM dictionary) AS obsolete
                FROM raw""",
            )


MIMIC3 = Source(
    title="MIMIC-III",
    looks_for="ICUSTAYS, ADMISSIONS and PATIENTS with ROW_ID",
    files=_files,
    read=_read,
    cautions=(mimic.SHIFTED_DATES,),
    note_texts=lambda folder: texts(find_tables(folder, ["NOTEEVENTS"]).values()),
)
