"""The PhysioNet/CinC Challenge 2012: the first 48 hours of each stay, a row for each value."""

from pathlib import Path

import pyarrow as pa

from vitalnotes.records.database import create_lookup
from vitalnotes.records.intake import Intake
from vitalnotes.records.schema import HOUR
from vitalnotes.sources.patient_files import find_files, listing, read_files
from vitalnotes.sources.source import Source

_VARIABLES = {
    "Albumin": "albumin",
    "ALP": "alkaline_phosphatase",
    "ALT": "alt",
    "AST": "ast",
    "Bilirubin": "bilirubin_total",
    "BUN": "bun",
    "Cholesterol": "cholesterol",
    "Creatinine": "creatinine",
    "DiasABP": "dbp",
    "FiO2": "fio2",
    "GCS": "gcs_total",
    "Glucose": "glucose",
    "HCO3": "bicarbonate",
    "HCT": "hematocrit",
    "Height": "height",
    "HR": "heart_rate",
    "ICUType": "icu_type",
    "K": "potassium",
    "Lactate": "lactate",
    "MAP": "map",
    "MechVent": "mech_vent",
    "Mg": "magnesium",
    "Na": "sodium",
    "NIDiasABP": "dbp",
    "NIMAP": "map",
    "NISysABP": "sbp",
    "PaCO2": "pco2",
    "PaO2": "po2",
    "pH": "ph",
    "Platelets": "platelets",
    "RespRate": "resp_rate",
    "SaO2": "sao2",
    "SysABP": "sbp",
    "Temp": "temperature",
    "TroponinI": "troponin_i",
    "TroponinT": "troponin_t",
    "Urine": "urine",
    "WBC": "wbc",
    "Weight": "weight",
}

_COLUMNS = {"Time": pa.string(), "Parameter": pa.string(), "Value": pa.float64()}

# An outcomes file's other columns were worked out afterwards, so they are never read.
_OUTCOME_COLUMNS = {"RecordID": pa.string(), "In-hospital_death": pa.float64()}

_DESCRIPTORS = """
SELECT file, max(Value) FILTER (Parameter = 'Age') AS age,
    max(Value) FILTER (Parameter = 'Gender') AS gender
FROM raw GROUP BY file
"""

_STAYS = f"""
SELECT stay_id, stay_id AS patient_id, site, age, {48 * HOUR} AS discharge,
    CASE gender WHEN 0 THEN 'F' WHEN 1 THEN 'M' END AS sex
FROM files LEFT JOIN descriptors USING (file)
"""

_OUTCOMES = """
SELECT DISTINCT RecordID AS stay_id, "In-hospital_death" = 1 AS died
FROM outcomes WHERE "In-hospital_death" IN (0, 1)
"""

_MEASUREMENTS = f"""
SELECT stay_id, variable,
    {HOUR} * try_cast(split_part(Time, ':', 1) AS INT)::BIGINT
        + 60 * try_cast(split_part(Time, ':', 2) AS INT)::BIGINT AS observed,
    CASE WHEN variable != 'icu_type' THEN nullif(raw.Value, -1) END AS value,
    CASE WHEN variable = 'icu_type' THEN CASE raw.Value
        WHEN 1 THEN 'coronary' WHEN 2 THEN 'cardiac surgery'
        WHEN 3 THEN 'medical' WHEN 4 THEN 'surgical'
    END END AS words,
    CASE
        WHEN Parameter IN ('RecordID', 'Age', 'Gender') THEN 'describes the stay'
        WHEN variable IS NULL THEN 'an item that is not used'
    END AS dropped
FROM raw JOIN files USING (file) LEFT JOIN parameters USING (Parameter)
"""


def _record_files(folder: Path) -> list[Path]:
    return find_files(folder, r"\d{6}\.txt")


def _outcome_files(folder: Path, records: list[Path]) -> list[Path]:
    """The publisher puts them beside the sets' folders, so a set's parent is searched too."""
    pattern = r"outcomes-.*\.txt"
    is_a_set = any(path.parent == folder for path in records)
    beside = find_files(folder.resolve().parent, pattern, depth=0) if is_a_set else []
    return find_files(folder, pattern) + beside


def _files(folder: Path) -> list[Path]:
    records = _record_files(folder)
    return records and records + _outcome_files(folder, records)


def _read(folder: Path, intake: Intake) -> None:
    paths, db = _record_files(folder), intake.db
    db.register("files", listing(paths))
    descriptors = [
        db.register("raw", rows).sql(_DESCRIPTORS).to_arrow_table()
        for rows in read_files(paths, ",", _COLUMNS)
    ]
    db.register("descriptors", pa.concat_tables(descriptors))
    stays = _STAYS
    if outcomes := _outcome_files(folder, paths):
        db.register("outcomes", pa.concat_tables(read_files(outcomes, ",", _OUTCOME_COLUMNS)))
        stays = f"FROM ({_STAYS}) LEFT JOIN ({_OUTCOMES}) USING (stay_id)"
    intake.tally.read("patient files", len(paths))
    intake.add_stays("patient files", stays)
    intake.holds.add("adults")
    create_lookup(db, "parameters", ("Parameter", "variable"), _VARIABLES.items())
    for rows in read_files(paths, ",", _COLUMNS):
        db.register("raw", rows)
        intake.tally.read("values", len(rows))
        intake.add_measurements("values", _MEASUREMENTS)


PHYSIONET2012 = Source(
    title="PhysioNet 2012",
    looks_for="files such as 132539.txt",
    files=_files,
    read=_read,
    cautions=("PhysioNet 2012 holds only the first 48 hours of stays that lasted that long.",),
)
