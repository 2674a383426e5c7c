"""The PhysioNet/CinC Challenge 2019: a row for each hour, which `ICULOS` numbers."""

from pathlib import Path

import pyarrow as pa

from vitalnotes.errors import InputError
from vitalnotes.records.intake import Intake
from vitalnotes.records.schema import HOUR
from vitalnotes.sources.patient_files import UNPACK_AGAIN, find_files, listing, read_files
from vitalnotes.sources.source import Source

# The values are in the catalogue's units, though the challenge lists others for lactate,
# magnesium and FiO2.
_HOURLY = {
    "HR": "heart_rate",
    "O2Sat": "spo2",
    "Temp": "temperature",
    "SBP": "sbp",
    "MAP": "map",
    "DBP": "dbp",
    "Resp": "resp_rate",
    "EtCO2": "etco2",
    "BaseExcess": "base_excess",
    "HCO3": "bicarbonate",
    "FiO2": "fio2",
    "pH": "ph",
    "PaCO2": "pco2",
    "SaO2": "sao2",
    "AST": "ast",
    "BUN": "bun",
    "Alkalinephos": "alkaline_phosphatase",
    "Calcium": "calcium",
    "Chloride": "chloride",
    "Creatinine": "creatinine",
    "Bilirubin_direct": "bilirubin_direct",
    "Glucose": "glucose",
    "Lactate": "lactate",
    "Magnesium": "magnesium",
    "Phosphate": "phosphate",
    "Potassium": "potassium",
    "Bilirubin_total": "bilirubin_total",
    "TroponinI": "troponin_i",
    "Hct": "hematocrit",
    "Hgb": "hemoglobin",
    "PTT": "ptt",
    "WBC": "wbc",
    "Fibrinogen": "fibrinogen",
    "Platelets": "platelets",
}

# Every row repeats these, so only the first is read.
_CONSTANT = {"Unit1": "unit1", "Unit2": "unit2", "HospAdmTime": "hosp_adm_time"}

# `SepsisLabel` turns 1 this many hours before the onset.
_LABEL_LEAD = 6

_FILE_SUMMARIES = """
SELECT file, min(ICULOS) AS first_hour, max(ICULOS) AS last_hour,
    arg_min(Age, ICULOS) AS age, arg_min(Gender, ICULOS) AS gender,
    min(ICULOS) FILTER (SepsisLabel = 1) AS first_septic_hour,
    count(SepsisLabel) > 0 AS has_labels,
    count(*) FILTER (SepsisLabel IN (0, 1)) = count(*) AS is_labelled,
    count(DISTINCT ICULOS) FILTER (ICULOS % 1 = 0 AND ICULOS BETWEEN 1 AND 1e6) = count(*)
        AS is_timed
FROM raw GROUP BY file
"""

_STAYS = f"""
SELECT stay_id, stay_id AS patient_id, site, age, first_hour::INT AS first_hour,
    CASE gender WHEN 0 THEN 'F' WHEN 1 THEN 'M' END AS sex,
    {HOUR} * last_hour::BIGINT AS discharge,
    {HOUR} * (first_septic_hour::BIGINT + {_LABEL_LEAD}) AS sepsis_onset,
    CASE WHEN first_hour IS NULL THEN 'no rows' END AS dropped
FROM files LEFT JOIN summaries USING (file)
"""

_MEASUREMENTS = f"""
WITH named AS (
    SELECT stay_id, {HOUR} * ICULOS::BIGINT AS observed,
        {", ".join(f"{theirs} AS {ours}" for theirs, ours in _HOURLY.items())},
        {", ".join(f"if(ICULOS = first_hour, {a}, NULL) AS {b}" for a, b in _CONSTANT.items())}
    FROM raw JOIN files USING (file) JOIN summaries USING (file)
)
UNPIVOT named ON COLUMNS(* EXCLUDE (stay_id, observed)) INTO NAME variable VALUE value
"""


def _files(folder: Path) -> list[Path]:
    return find_files(folder, r".+\.psv")


def _read(folder: Path, intake: Intake) -> None:
    paths, db = _files(folder), intake.db
    db.register("files", listing(paths))
    _read_stays(paths, intake)
    intake.holds.add("adults")
    columns = dict.fromkeys(["ICULOS", *_HOURLY, *_CONSTANT], pa.float64())
    for rows in read_files(paths, "|", columns):
        db.register("raw", rows)
        intake.tally.read("hourly rows", len(rows))
        intake.add_measurements("hourly rows", _MEASUREMENTS)


def _read_stays(paths: list[Path], intake: Intake) -> None:
    db, parts = intake.db, []
    columns = dict.fromkeys(["ICULOS", "Age", "Gender", "SepsisLabel"], pa.float64())
    for rows in read_files(paths, "|", columns, optional=["SepsisLabel"]):
        parts.append(db.register("raw", rows).sql(_FILE_SUMMARIES).to_arrow_table())
    db.register("summaries", pa.concat_tables(parts))
    [(untimed, labelled, unlabelled)] = db.sql(
        """SELECT min(file) FILTER (NOT is_timed), min(file) FILTER (has_labels),
        min(file) FILTER (NOT is_labelled) FROM summaries"""
    ).fetchall()
    if untimed is not None:
        raise InputError(paths[untimed], "ICULOS does not give each row its hour", UNPACK_AGAIN)
    if labelled is not None and unlabelled is not None:
        raise InputError(
            paths[unlabelled],
            f"a row has no SepsisLabel of 0 or 1, though {paths[labelled].name} has labels",
            "Keep labelled and unlabelled files in separate folders",
        )
    intake.tally.read("patient files", len(paths))
    without_labels = f"SELECT * EXCLUDE (sepsis_onset) FROM ({_STAYS})"
    intake.add_stays("patient files", without_labels if labelled is None else _STAYS)


PHYSIONET2019 = Source(
    title="PhysioNet 2019",
    looks_for="files such as p000001.psv",
    files=_files,
    read=_read,
    cautions=(
        "PhysioNet 2019's set A comes from MIMIC's hospital, so neither is an outside test of "
        "the other.",
    ),
)
