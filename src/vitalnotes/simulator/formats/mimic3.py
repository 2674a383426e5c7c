"""MIMIC-III 1.4."""

import numpy as np

from vitalnotes.simulator.batch import Batch
from vitalnotes.simulator.catalogue import CONDITIONS, VARIABLES
from vitalnotes.simulator.clock import DAY, date, midnight, stamp
from vitalnotes.simulator.files import Columns, Layout, Rows, only
from vitalnotes.simulator.formats import mimic_events
from vitalnotes.simulator.notes import DATE_ONLY
from vitalnotes.simulator.patients import UNITS

LAYOUT = Layout(
    {
        "PATIENTS": "#ROW_ID SUBJECT_ID GENDER DOB DOD DOD_HOSP DOD_SSN EXPIRE_FLAG",
        "ADMISSIONS": "#ROW_ID SUBJECT_ID HADM_ID ADMITTIME DISCHTIME DEATHTIME ADMISSION_TYPE"
        " ADMISSION_LOCATION DISCHARGE_LOCATION INSURANCE LANGUAGE RELIGION MARITAL_STATUS"
        " ETHNICITY EDREGTIME EDOUTTIME DIAGNOSIS HOSPITAL_EXPIRE_FLAG HAS_CHARTEVENTS_DATA",
        "ICUSTAYS": "#ROW_ID SUBJECT_ID HADM_ID ICUSTAY_ID DBSOURCE FIRST_CAREUNIT LAST_CAREUNIT"
        " FIRST_WARDID LAST_WARDID INTIME OUTTIME LOS",
        "CHARTEVENTS": "#ROW_ID SUBJECT_ID HADM_ID ICUSTAY_ID ITEMID CHARTTIME STORETIME CGID"
        " VALUE VALUENUM VALUEUOM WARNING ERROR RESULTSTATUS STOPPED",
        "LABEVENTS": "#ROW_ID SUBJECT_ID HADM_ID ITEMID CHARTTIME VALUE VALUENUM VALUEUOM FLAG",
        "NOTEEVENTS": "#ROW_ID SUBJECT_ID HADM_ID CHARTDATE CHARTTIME STORETIME CATEGORY"
        " DESCRIPTION CGID ISERROR TEXT",
        "DIAGNOSES_ICD": "#ROW_ID SUBJECT_ID HADM_ID SEQ_NUM ICD9_CODE",
        "PROCEDURES_ICD": "#ROW_ID SUBJECT_ID HADM_ID SEQ_NUM ICD9_CODE",
        "D_ICD_DIAGNOSES": "#ROW_ID ICD9_CODE SHORT_TITLE LONG_TITLE",
        "D_ITEMS": "#ROW_ID ITEMID LABEL ABBREVIATION DBSOURCE LINKSTO CATEGORY UNITNAME"
        " PARAM_TYPE CONCEPTID",
        "D_LABITEMS": "#ROW_ID ITEMID LABEL FLUID CATEGORY LOINC_CODE",
    },
    suffix=".csv.gz",
    quote_all_text=True,
)
_PADDED = {"Physician": "Physician ", "Respiratory": "Respiratory "}
_THREE_CENTURIES = 109_573 * DAY


def rows(batch: Batch) -> Rows:
    """A batch as rows of MIMIC-III's tables."""
    a, stays = batch.admissions, batch.stays
    if batch.before == 0:
        yield from _dictionaries()
    yield "PATIENTS", _patients(batch)
    admissions = {
        "admission_type": "EMERGENCY",
        "admission_location": np.where(
            a.from_ed, "EMERGENCY ROOM ADMIT", "TRANSFER FROM HOSP/EXTRAM"
        ),
        "discharge_location": np.where(a.died, "DEAD/EXPIRED", "HOME"),
        "ethnicity": "UNKNOWN/NOT SPECIFIED",
        "has_chartevents_data": 1,
    }
    yield "ADMISSIONS", mimic_events.admission_columns(batch) | admissions
    icustays = {
        "icustay_id": stays.id,
        "dbsource": np.where(a.carevue[stays.admission], "carevue", "metavision"),
        "first_wardid": 10 + stays.first_unit,
        "last_wardid": 10 + stays.last_unit,
    }
    yield "ICUSTAYS", mimic_events.stay_columns(batch, list(UNITS)) | icustays
    yield from _chart_events(batch)
    for columns in mimic_events.lab_events(batch, with_entry=False):
        yield "LABEVENTS", columns
    if batch.notes:
        yield "NOTEEVENTS", _notes(batch)
    for table, system in (("DIAGNOSES_ICD", "icd9"), ("PROCEDURES_ICD", "icd9-procedure")):
        who, rank, code = batch.codes(system)
        ids = {"subject_id": a.patient_id[who], "hadm_id": a.id[who]}
        yield table, ids | {"seq_num": rank, "icd9_code": code}


def _patients(batch: Batch) -> Columns:
    a = batch.admissions
    first = np.unique(a.first)
    death, dead = mimic_events.deaths(batch, first)
    hidden_birth = midnight(a.admitted[first]) - _THREE_CENTURIES
    return {
        "subject_id": a.patient_id[first],
        "gender": np.where(a.male[first], "M", "F"),
        "dob": stamp(np.where(a.age[first] > 89, hidden_birth, a.born[first])),
        "dod": stamp(midnight(death), dead),
        "dod_hosp": stamp(midnight(death), a.died[a.last[first]]),
        "dod_ssn": stamp(midnight(death), dead),
        "expire_flag": dead.astype(int),
    }


def _chart_events(batch: Batch) -> Rows:
    carevue = batch.admissions.carevue[batch.stays.admission[batch.bedside.owner]]
    for columns in mimic_events.chart_events(batch, carevue, carevue=True, stay_id="icustay_id"):
        yield "CHARTEVENTS", columns | {"stopped": "NotStopd"}
    for columns in mimic_events.chart_events(batch, ~carevue, carevue=False, stay_id="icustay_id"):
        yield "CHARTEVENTS", columns | {"warning": 0, "error": 0}
    # Struck-out heart rates: possible values, so that only the flag gives them away.
    struck = np.flatnonzero(~carevue)[::50]
    stay = batch.bedside.owner[struck]
    time = np.minimum(batch.bedside.time[struck] + 1, batch.stays.end[stay])
    errors = {
        "subject_id": batch.admissions.patient_id[batch.stays.admission[stay]],
        "hadm_id": batch.admissions.id[batch.stays.admission[stay]],
        "icustay_id": batch.stays.id[stay],
        "charttime": stamp(time),
        "storetime": stamp(time),
    }
    wrong = {"itemid": 220045, "value": "215", "valuenum": 215, "valueuom": "bpm"}
    yield "CHARTEVENTS", errors | wrong | {"warning": 0, "error": 1}


def _notes(batch: Batch) -> Columns:
    # A struck-out note is one filed under the wrong patient: it has a far-off note's text.
    nursing = [note for note in batch.notes if note.category.startswith("Nursing")]
    struck = nursing[::40]
    notes = batch.notes + struck
    who = batch.stays.admission[[note.stay for note in notes]]
    time = np.array([note.time for note in notes])
    category = np.array([note.category for note in notes])
    timed = ~np.isin(category, DATE_ONLY)
    return {
        "subject_id": batch.admissions.patient_id[who],
        "hadm_id": batch.admissions.id[who],
        "chartdate": date(time),
        "charttime": stamp(time, timed),
        "storetime": stamp(np.array([n.entered for n in notes]), timed & (category != "Radiology")),
        "category": [_PADDED.get(note.category, note.category) for note in notes],
        "description": "Report",
        "iserror": only(1, np.arange(len(notes)) >= len(batch.notes)),
        "text": [note.text for note in batch.notes + nursing[::-40]],
    }


def _dictionaries() -> Rows:
    diagnoses = [c for c in CONDITIONS if c.system == "icd9"]
    titles = {
        "short_title": [c.title[:24] for c in diagnoses],
        "long_title": [c.title for c in diagnoses],
    }
    yield "D_ICD_DIAGNOSES", {"icd9_code": [c.code for c in diagnoses]} | titles
    labels = {int(i): v.name for v in VARIABLES for i in f"{v.carevue} {v.metavision}".split()}
    for metavision, carevue, label, _ in mimic_events.LOOK_ALIKES:
        labels |= {metavision: label, carevue: label}
    for item, label in labels.items():
        if 50_000 < item < 60_000:
            yield "D_LABITEMS", {"itemid": [item], "label": label, "fluid": "Blood"}
        else:
            source = {"dbsource": "metavision" if item > 220_000 else "carevue"}
            yield "D_ITEMS", {"itemid": [item], "label": label, "linksto": "chartevents"} | source
    yield "D_LABITEMS", {"itemid": [mimic_events.URINE_PH], "label": "pH", "fluid": "Urine"}
