"""eICU-CRD 2.0, whose times are minutes from the start of the unit stay."""

import numpy as np
import pyarrow as pa

from vitalnotes.simulator.batch import Batch
from vitalnotes.simulator.catalogue import CONDITIONS, VARIABLES
from vitalnotes.simulator.clock import DAY
from vitalnotes.simulator.files import Columns, Layout, Rows, lookup

LAYOUT = Layout(
    {
        "patient": "patientunitstayid patienthealthsystemstayid gender age ethnicity hospitalid"
        " wardid apacheadmissiondx admissionheight hospitaladmittime24 hospitaladmitoffset"
        " hospitaladmitsource hospitaldischargeyear hospitaldischargetime24"
        " hospitaldischargeoffset hospitaldischargelocation hospitaldischargestatus unittype"
        " unitadmittime24 unitadmitsource unitvisitnumber unitstaytype admissionweight"
        " dischargeweight unitdischargetime24 unitdischargeoffset unitdischargelocation"
        " unitdischargestatus uniquepid",
        "vitalPeriodic": "#vitalperiodicid patientunitstayid observationoffset temperature sao2"
        " heartrate respiration cvp etco2 systemicsystolic systemicdiastolic systemicmean"
        " pasystolic padiastolic pamean st1 st2 st3 icp",
        "vitalAperiodic": "#vitalaperiodicid patientunitstayid observationoffset"
        " noninvasivesystolic noninvasivediastolic noninvasivemean paop cardiacoutput"
        " cardiacinput svr svri pvr pvri",
        "nurseCharting": "#nursingchartid patientunitstayid nursingchartoffset"
        " nursingchartentryoffset nursingchartcelltypecat nursingchartcelltypevallabel"
        " nursingchartcelltypevalname nursingchartvalue",
        "respiratoryCharting": "#respchartid patientunitstayid respchartoffset"
        " respchartentryoffset respcharttypecat respchartvaluelabel respchartvalue",
        "lab": "#labid patientunitstayid labresultoffset labtypeid labname labresult"
        " labresulttext labmeasurenamesystem labmeasurenameinterface labresultrevisedoffset",
        "diagnosis": "#diagnosisid patientunitstayid activeupondischarge diagnosisoffset"
        " diagnosisstring icd9code diagnosispriority",
        "treatment": "#treatmentid patientunitstayid treatmentoffset treatmentstring"
        " activeupondischarge",
        "pastHistory": "#pasthistoryid patientunitstayid pasthistoryoffset"
        " pasthistoryenteredoffset pasthistorynotetype pasthistorypath pasthistoryvalue"
        " pasthistoryvaluetext",
        "physicalExam": "#physicalexamid patientunitstayid physicalexamoffset physicalexampath"
        " physicalexamvalue physicalexamtext",
        "nurseAssessment": "#nurseassessid patientunitstayid nurseassessoffset"
        " nurseassessentryoffset cellattributepath celllabel cellattribute cellattributevalue",
        "carePlanGeneral": "#cplgeneralid patientunitstayid activeupondischarge cplitemoffset"
        " cplgroup cplitemvalue",
    },
    suffix=".csv.gz",
)
_UNIT_TYPES = ["MICU", "SICU", "Cardiac ICU", "CSICU", "Med-Surg ICU"]
_PERIODIC = {"heart_rate": "heartrate", "resp_rate": "respiration", "spo2": "sao2"}
_CUFF = {"sbp": "noninvasivesystolic", "dbp": "noninvasivediastolic", "map": "noninvasivemean"}
_NURSE_LABELS = {"temperature": "Temperature", "gcs_total": "Glasgow coma score"}
_LAB_TYPES = {"chemistry": 1, "liver": 1, "count": 3, "coagulation": 3, "gas": 7}
_TREATMENTS = {
    "9671": "pulmonary|ventilation and oxygenation|mechanical ventilation",
    "9672": "pulmonary|ventilation and oxygenation|mechanical ventilation|assist controlled",
    "9390": "pulmonary|ventilation and oxygenation|non-invasive ventilation",
    "3893": "cardiovascular|vascular disorders|central venous catheter placement",
}


def rows(batch: Batch) -> Rows:
    """A batch as rows of eICU's tables."""
    yield "patient", _patients(batch)
    yield from _bedside(batch)
    yield "lab", _labs(batch)
    yield from _codes(batch)
    yield from _pick_lists(batch)


def _time_of_day(time: np.ndarray) -> pa.Array:
    return pa.array((time % DAY * 60).astype(np.int32), pa.time32("s"))


def _patients(batch: Batch) -> Columns:
    a, stays, who = batch.admissions, batch.stays, batch.stays.admission
    arrival = ~np.isnan(batch.bedside.of("weight"))
    died, died_here = a.died[who], a.died[who] & (a.discharged[who] == stays.end)
    source = np.where(a.from_ed[who], "Emergency Department", "Other Hospital")
    return {
        "patientunitstayid": stays.id,
        "patienthealthsystemstayid": a.id[who],
        "gender": np.where(a.male[who], "Male", "Female"),
        "age": np.where(a.age[who] > 89, "> 89", a.age[who].astype(str)),
        "ethnicity": "Other/Unknown",
        "hospitalid": a.site[who],
        "wardid": 10 * a.site[who] + stays.first_unit,
        "admissionheight": batch.bedside.of("height")[arrival],
        "hospitaladmittime24": _time_of_day(a.admitted[who]),
        "hospitaladmitoffset": a.admitted[who] - stays.start,
        "hospitaladmitsource": source,
        "hospitaldischargeyear": 2015,
        "hospitaldischargetime24": _time_of_day(a.discharged[who]),
        "hospitaldischargeoffset": a.discharged[who] - stays.start,
        "hospitaldischargelocation": np.where(died, "Death", "Home"),
        "hospitaldischargestatus": np.where(died, "Expired", "Alive"),
        "unittype": lookup(_UNIT_TYPES, stays.first_unit),
        "unitadmittime24": _time_of_day(stays.start),
        "unitadmitsource": np.where(stays.second, "Floor", source),
        "unitvisitnumber": 1 + stays.second,
        "unitstaytype": np.where(stays.second, "readmit", "admit"),
        "admissionweight": batch.bedside.of("weight")[arrival],
        "unitdischargetime24": _time_of_day(stays.end),
        "unitdischargeoffset": stays.end - stays.start,
        "unitdischargelocation": np.where(died_here, "Death", "Floor"),
        "unitdischargestatus": np.where(died_here, "Expired", "Alive"),
        "uniquepid": a.patient_id[who],
    }


def _bedside(batch: Batch) -> Rows:
    """The monitors' tables have no entry time, so they hold only what was entered at once."""
    bedside, stays = batch.bedside, batch.stays
    stay_id, line = stays.id[bedside.owner], stays.arterial_line[bedside.owner]
    offset = bedside.time - stays.start[bedside.owner]
    entered = bedside.entered - stays.start[bedside.owner]
    at_once = (entered == offset) & ~np.isnan(bedside.of("heart_rate"))
    left = {v.name: ~np.isnan(bedside.of(v.name)) for v in VARIABLES}
    for table, names, taken in (
        ("vitalPeriodic", _PERIODIC, at_once),
        ("vitalAperiodic", _CUFF, at_once & ~line),
    ):
        values = {column: bedside.of(name)[taken] for name, column in names.items()}
        keys = {"patientunitstayid": stay_id[taken], "observationoffset": offset[taken]}
        yield table, keys | values
        left |= {name: left[name] & ~taken for name in names}
    for v in VARIABLES:
        if not v.eicu or v.panel in _LAB_TYPES:
            continue
        at = left[v.name]
        if v.name == "fio2":
            settings = {
                "patientunitstayid": stay_id[at],
                "respchartoffset": offset[at],
                "respchartentryoffset": entered[at],
                "respcharttypecat": "respFlowSettings",
                "respchartvaluelabel": v.eicu,
                "respchartvalue": np.round(100 * bedside.of(v.name)[at]),
            }
            yield "respiratoryCharting", settings
            continue
        labels, names_charted = [_NURSE_LABELS.get(v.name, v.eicu)] * 2, [v.eicu] * 2
        if v.name in _CUFF:
            labels = ["Non-Invasive BP", "Invasive BP"]
            names_charted = [f"{label} {v.eicu}" for label in labels]
        charted = {
            "patientunitstayid": stay_id[at],
            "nursingchartoffset": offset[at],
            "nursingchartentryoffset": entered[at],
            "nursingchartcelltypecat": "Scores" if v.panel == "neuro" else "Vital Signs",
            "nursingchartcelltypevallabel": lookup(labels, line[at].astype(int)),
            "nursingchartcelltypevalname": lookup(names_charted, line[at].astype(int)),
            "nursingchartvalue": bedside.of(v.name)[at],
        }
        yield "nurseCharting", charted


def _labs(batch: Batch) -> Columns:
    labs = batch.labs_by_stay()
    row, variable, value = labs.cells()
    start = batch.stays.start[labs.owner[row]]
    unit = lookup([v.unit or None for v in VARIABLES], variable)
    return {
        "patientunitstayid": batch.stays.id[labs.owner[row]],
        "labresultoffset": labs.time[row] - start,
        "labtypeid": lookup([_LAB_TYPES.get(v.panel) for v in VARIABLES], variable),
        "labname": lookup([v.eicu for v in VARIABLES], variable),
        "labresult": value,
        "labresulttext": value,
        "labmeasurenamesystem": unit,
        "labmeasurenameinterface": unit,
        "labresultrevisedoffset": labs.entered[row] - start,
    }


def _codes(batch: Batch) -> Rows:
    """A stay's infections share one cell, so some cells list several ICD-9 codes."""
    stays = batch.stays
    problems, treatments = [], []
    for stay_id, who, length in zip(
        stays.id, stays.admission, stays.end - stays.start, strict=True
    ):
        coded = [CONDITIONS[i] for i in np.flatnonzero(batch.admissions.conditions[who])]
        cells = [[c] for c in coded if c.system == "icd9" and c.angus != "infection"]
        for cell in filter(None, [[c for c in coded if c.angus == "infection"], *cells]):
            dotted = [f"{c.code[:3]}.{c.code[3:]}".rstrip(".") for c in cell]
            listed = ", ".join(dotted + [c.icd10 for c in cell])
            problems.append((stay_id, length // 2, "|".join(c.title.lower() for c in cell), listed))
        treatments += [(stay_id, 30, _TREATMENTS[c.code]) for c in coded if c.system != "icd9"]
    names = "patientunitstayid diagnosisoffset diagnosisstring icd9code"
    active = {"activeupondischarge": "True"}
    yield "diagnosis", _columns(names, problems) | active | {"diagnosispriority": "Major"}
    names = "patientunitstayid treatmentoffset treatmentstring"
    yield "treatment", _columns(names, treatments) | active


def _pick_lists(batch: Batch) -> Rows:
    """The nursing notes' facts. A table with one time has the time of entry."""
    history, exam, assessment, plan = [], [], [], []
    for note in batch.notes:
        stay_id, start = int(batch.stays.id[note.stay]), int(batch.stays.start[note.stay])
        offset, entered = note.time - start, note.entered - start
        for table, label, value in note.picks:
            if table == "pastHistory":
                path = f"notes/Progress Notes/Past History/{label}/{value}"
                history.append((stay_id, offset, entered, "Admission", path, value, value))
            elif table == "physicalExam":
                path = f"notes/Progress Notes/Physical Exam/Physical Exam/{label}/{value}"
                exam.append((stay_id, entered, path, value, value))
            elif table == "nurseAssessment":
                cell = label.partition("|")[2]
                path = f"flowsheet|Flowsheet Cell Labels|Nursing Assessment|{label}|{cell}"
                assessment.append((stay_id, offset, entered, path, cell, cell, value))
            else:
                plan.append((stay_id, "False", entered, label, value))
    for table, records in (
        ("pastHistory", history),
        ("physicalExam", exam),
        ("nurseAssessment", assessment),
        ("carePlanGeneral", plan),
    ):
        yield table, _columns(LAYOUT.headers[table].partition(" ")[2], records)


def _columns(names: str, records: list) -> Columns:
    return {name: [record[i] for record in records] for i, name in enumerate(names.split())}
