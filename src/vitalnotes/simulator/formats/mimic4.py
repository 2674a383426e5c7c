"""MIMIC-IV 2.2 with MIMIC-IV-Note, which has only radiology reports and discharge summaries."""

import re
from collections import Counter

import numpy as np

from vitalnotes.simulator.batch import Batch
from vitalnotes.simulator.clock import HOUR, date, stamp, year
from vitalnotes.simulator.files import Columns, Layout, Rows
from vitalnotes.simulator.formats import mimic_events

_NOTE_HEADER = "note_id subject_id hadm_id note_type note_seq charttime storetime text"
LAYOUT = Layout(
    {
        "hosp/patients": "subject_id gender anchor_age anchor_year anchor_year_group dod",
        "hosp/admissions": "subject_id hadm_id admittime dischtime deathtime admission_type"
        " admit_provider_id admission_location discharge_location insurance language"
        " marital_status race edregtime edouttime hospital_expire_flag",
        "hosp/labevents": "#labevent_id subject_id hadm_id specimen_id itemid order_provider_id"
        " charttime storetime value valuenum valueuom ref_range_lower ref_range_upper flag"
        " priority comments",
        "hosp/diagnoses_icd": "subject_id hadm_id seq_num icd_code icd_version",
        "hosp/procedures_icd": "subject_id hadm_id seq_num chartdate icd_code icd_version",
        "icu/icustays": "subject_id hadm_id stay_id first_careunit last_careunit intime outtime"
        " los",
        "icu/chartevents": "subject_id hadm_id stay_id caregiver_id charttime storetime itemid"
        " value valuenum valueuom warning",
        "note/radiology": _NOTE_HEADER,
        "note/discharge": _NOTE_HEADER,
    },
    suffix=".csv.gz",
)
_UNITS = [
    "Medical Intensive Care Unit (MICU)",
    "Surgical Intensive Care Unit (SICU)",
    "Coronary Care Unit (CCU)",
    "Cardiac Vascular Intensive Care Unit (CVICU)",
    "Trauma SICU (TSICU)",
]


def rows(batch: Batch) -> Rows:
    """A batch as rows of MIMIC-IV's tables."""
    a = batch.admissions
    yield "hosp/patients", _patients(batch)
    admissions = {
        "admission_type": np.where(a.from_ed, "EW EMER.", "URGENT"),
        "admission_location": np.where(a.from_ed, "EMERGENCY ROOM", "TRANSFER FROM HOSPITAL"),
        "discharge_location": np.where(a.died, "DIED", "HOME"),
        "race": "UNKNOWN",
    }
    yield "hosp/admissions", mimic_events.admission_columns(batch) | admissions
    yield "icu/icustays", mimic_events.stay_columns(batch, _UNITS) | {"stay_id": batch.stays.id}
    everyone = np.ones(len(batch.bedside.time), bool)
    for columns in mimic_events.chart_events(batch, everyone, carevue=False, stay_id="stay_id"):
        yield "icu/chartevents", columns | {"warning": 0}
    for columns in mimic_events.lab_events(batch, with_entry=True):
        yield "hosp/labevents", columns
    for table, system in (("diagnoses", "icd9"), ("procedures", "icd9-procedure")):
        who, rank, code = batch.codes(system)
        columns = {"subject_id": a.patient_id[who], "hadm_id": a.id[who], "seq_num": rank}
        if table == "procedures":
            columns["chartdate"] = date(a.icu_start[who])
        yield f"hosp/{table}_icd", columns | {"icd_code": code, "icd_version": 9}
    yield "note/radiology", _notes(batch, "Radiology", "RR")
    yield "note/discharge", _notes(batch, "Discharge summary", "DS")


def _patients(batch: Batch) -> Columns:
    a = batch.admissions
    first = np.unique(a.first)
    return {
        "subject_id": a.patient_id[first],
        "gender": np.where(a.male[first], "M", "F"),
        "anchor_age": np.minimum(a.age[first], 91),
        "anchor_year": year(a.admitted[first]),
        "anchor_year_group": "2011 - 2013",
        "dod": date(*mimic_events.deaths(batch, first)),
    }


def _notes(batch: Batch, category: str, kind: str) -> Columns:
    a = batch.admissions
    notes = [note for note in batch.notes if note.category == category]
    who = batch.stays.admission[[note.stay for note in notes]]
    patients = a.patient_id[who].tolist()
    written: Counter[int] = Counter()
    numbers = []
    for patient in patients:
        written[patient] += 1
        numbers.append(written[patient])
    entered = np.array([note.entered for note in notes], np.int64)
    return {
        "note_id": [f"{p}-{kind}-{n}" for p, n in zip(patients, numbers, strict=True)],
        "subject_id": patients,
        "hadm_id": a.id[who],
        "note_type": kind,
        "note_seq": numbers,
        "charttime": stamp(np.array([note.time for note in notes], np.int64)),
        "storetime": stamp(a.discharged[who] + 3 * HOUR if kind == "DS" else entered),
        "text": [re.sub(r"\[\*\*.*?\*\*\]", "___", note.text) for note in notes],
    }
