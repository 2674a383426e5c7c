"""Tiny hospitals written by hand. Times are hours from ICU admission, at noon on 1 January."""

import csv
from datetime import datetime, timedelta
from pathlib import Path

import vitalnotes

ADMIT = datetime(2120, 1, 1, 12)


def at(hours):
    return "" if hours is None else str(ADMIT + timedelta(seconds=round(hours * 3600)))


def write_tables(folder, **tables):
    """Each table is a list of rows, or a string of column names if it has no row."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        names = rows.split() if isinstance(rows, str) else list({k: 0 for r in rows for k in r})
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, names)
            writer.writeheader()
            writer.writerows([] if isinstance(rows, str) else rows)
    return folder


def stay(stay_id="1", hours=48, **more):
    ids = {"stay_id": stay_id, "patient_id": f"p{stay_id}"}
    return {**ids, "admit_time": at(0), "discharge_time": at(hours), **more}


def reading(hour, value, variable="heart_rate", entered=None, stay_id="1"):
    times = {"time": at(hour), "entered_time": at(entered)}
    return {"stay_id": stay_id, **times, "variable": variable, "value": value}


def note(hour, text, category="Nursing", entered=None, stay_id="1"):
    time = hour if isinstance(hour, str) else at(hour)
    times = {"time": time, "entered_time": at(entered)}
    return {"stay_id": stay_id, **times, "category": category, "text": text}


def own(stays=None, measurements=None, folder="data", **others):
    stays = stays or [stay()]
    measurements = measurements or [reading(0.5, 80, stay_id=stays[0]["stay_id"])]
    return write_tables(folder, stays=stays, measurements=measurements, **others)


def mimic3(stays=({},), folder="mimic", **events):
    """Stay `n` is admission `n` of subject `n`, unless it says otherwise. Events are stay 1's."""
    rows = []
    for number, given in enumerate(stays, 1):
        ids = dict.fromkeys(("row_id", "subject_id", "hadm_id", "icustay_id"), number)
        person = {"gender": "F", "dob": "2060-01-01 00:00:00", "dod": ""}
        visit = {"admittime": at(-6), "dischtime": at(200), "deathtime": ""}
        unit = {"intime": at(0), "outtime": at(48), "admission_location": "EMERGENCY ROOM ADMIT"}
        wards = dict.fromkeys(("first_careunit", "last_careunit", "first_wardid", "last_wardid"), 1)
        rows.append(ids | person | visit | unit | wards | given)
    columns = {
        "CHARTEVENTS": "hadm_id icustay_id itemid charttime storetime value valuenum error",
        "LABEVENTS": "hadm_id itemid charttime value valuenum",
        "NOTEEVENTS": "hadm_id chartdate charttime storetime category iserror text",
        "DIAGNOSES_ICD": "hadm_id icd9_code",
        "PROCEDURES_ICD": "hadm_id icd9_code",
    }
    events.setdefault(
        "DIAGNOSES_ICD", [{"hadm_id": r["hadm_id"], "icd9_code": "4019"} for r in rows]
    )
    tables = dict(columns)
    for name, given in events.items():
        blank = dict.fromkeys(columns.get(name, "").split(), "") | {"hadm_id": 1, "icustay_id": 1}
        tables[name] = [blank | row for row in given]
    return write_tables(
        folder,
        PATIENTS=list({row["subject_id"]: row for row in rows}.values()),
        ADMISSIONS=list({row["hadm_id"]: row for row in rows}.values()),
        ICUSTAYS=rows,
        **tables,
    )


def event(item, hour, value, entered=None, **more):
    times = {"charttime": at(hour), "storetime": at(entered)}
    number = "" if isinstance(value, str) else value
    return {"itemid": item, **times, "value": value, "valuenum": number, **more}


def values(data, variable="heart_rate", task="sepsis", stay_id="1", **options):
    """One stay's features of one variable, by hour."""
    rows = vitalnotes.features(data, task=task, **options).to_pylist()
    return {
        r["hour"]: r["value"] for r in rows if (r["stay_id"], r["variable"]) == (stay_id, variable)
    }


def labels(data, task, **options):
    """A task's labels, by stay and hour."""
    rows = vitalnotes.cohort(data, task=task, **options).to_pylist()
    return {(row["stay_id"], row["hour"]): row["label"] for row in rows}
