"""The chart and lab rows that MIMIC-III and MIMIC-IV spell alike."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.simulator.batch import Batch
from vitalnotes.simulator.catalogue import NAMES, VARIABLES
from vitalnotes.simulator.clock import DAY, HOUR, stamp
from vitalnotes.simulator.files import Columns, lookup, only

# Items that a careless reader takes for a variable: MetaVision id, CareVue id, label and value.
LOOK_ALIKES = (
    (226253, 5820, "SpO2 Desat Limit", 85),
    (220046, 8549, "Heart rate Alarm - High", 130),
    (224688, 619, "Respiratory Rate (Set)", 14),
)
URINE_PH = 51491

# Pairs are (MetaVision, CareVue). Levels run from the variable's lowest value.
_UNITS = {
    "heart_rate": ("bpm", "BPM"),
    "resp_rate": ("insp/min", "BPM"),
    "temperature": ("?F", "Deg. F"),
    "height": ("Inch", "inches"),
    "fio2": ("", "torr"),
    "gcs_total": ("", "points"),
}
_LEVELS = {
    "gcs_eye": (
        "None|To Pain|To Speech|Spontaneously",
        "1 No Response|2 To pain|3 To speech|4 Spontaneously",
    ),
    "gcs_motor": (
        "No response|Abnormal extension|Abnormal Flexion|Flex-withdraws|Localizes Pain"
        "|Obeys Commands",
        "1 No Response|2 Abnorm extensn|3 Abnorm flexion|4 Flex-withdraws|5 Localizes Pain"
        "|6 Obeys Commands",
    ),
    "gcs_verbal": (
        "No Response-ETT|Incomprehensible sounds|Inappropriate Words|Confused|Oriented",
        "1.0 ET/Trach|2 Incomp sounds|3 Inapprop words|4 Confused|5 Oriented",
    ),
    "capillary_refill": (
        "Normal <3 Seconds|Abnormal >3 Seconds",
        "Normal <3 secs|Abnormal >3 secs",
    ),
}


def chart_events(
    batch: Batch, wanted: np.ndarray, *, carevue: bool, stay_id: str
) -> Iterator[Columns]:
    """The `wanted` rows of the bedside chart in one system's ids and units, an item at a time."""
    bedside, stays = batch.bedside, batch.stays

    def events(rows: np.ndarray) -> Columns:
        stay = bedside.owner[rows]
        return {
            "subject_id": batch.admissions.patient_id[stays.admission[stay]],
            "hadm_id": batch.admissions.id[stays.admission[stay]],
            stay_id: stays.id[stay],
            "charttime": stamp(bedside.time[rows]),
            "storetime": stamp(bedside.entered[rows]),
        }

    for v in VARIABLES:
        items = [int(item) for item in (v.carevue if carevue else v.metavision).split()]
        rows = np.flatnonzero(wanted & ~np.isnan(bedside.of(v.name)))
        if not items or not len(rows):
            continue
        number = _as_charted(v.name, bedside.of(v.name)[rows], carevue)
        text = pa.array(number).cast(pa.string())
        if v.name in _LEVELS:
            text = lookup(_LEVELS[v.name][carevue].split("|"), (number - v.low).astype(int))
        columns = events(rows) | {
            "itemid": np.where(stays.arterial_line[bedside.owner[rows]], items[-1], items[0]),
            "value": text,
        }
        if v.name != "capillary_refill":
            columns["valuenum"] = number
        if unit := _UNITS[v.name][carevue] if v.name in _UNITS else v.unit:
            columns["valueuom"] = unit
        yield columns
    shift_start = np.flatnonzero(wanted & (bedside.time % (12 * HOUR) == 8 * HOUR))
    for *items, _, value in LOOK_ALIKES:
        yield events(shift_start) | {
            "itemid": items[carevue],
            "value": str(value),
            "valuenum": value,
        }


def _as_charted(name: str, values: np.ndarray, carevue: bool) -> np.ndarray:
    if name == "temperature":
        return np.round(values * 1.8 + 32, 2)
    if name == "height":
        return np.round(values / 2.54)
    return np.round(values * 100) if name == "fio2" and not carevue else values


def lab_events(batch: Batch, *, with_entry: bool) -> Iterator[Columns]:
    """Labs in hospital, labs from clinics, which have no admission, and urine pH."""
    a = batch.admissions
    items = [int(v.metavision.split()[0]) if v.metavision else None for v in VARIABLES]
    for labs in (batch.labs, batch.outpatient_labs):
        row, variable, value = labs.cells()
        # Each morning's blood count comes with a urine sample, whose pH is no blood pH.
        urine = np.flatnonzero(~np.isnan(labs.of("wbc")) & (labs.time % DAY < 8 * HOUR))
        row = np.concatenate([row, urine])
        variable = np.concatenate([variable, np.full(len(urine), len(NAMES))])
        value = np.concatenate([value, 6.5 + 0.5 * (labs.time[urine] % 4)])
        columns = {
            "subject_id": a.patient_id[labs.owner[row]],
            "hadm_id": only(a.id[labs.owner[row]], np.full(len(row), labs is batch.labs)),
            "itemid": lookup([*items, URINE_PH], variable),
            "charttime": stamp(labs.time[row]),
            "value": pc.cast(value, pa.string()),
            "valuenum": value,
            "valueuom": lookup([*(v.unit or "units" for v in VARIABLES), "units"], variable),
        }
        yield columns | ({"storetime": stamp(labs.entered[row])} if with_entry else {})


def admission_columns(batch: Batch) -> Columns:
    """What the two `admissions` tables have in common."""
    a = batch.admissions
    return {
        "subject_id": a.patient_id,
        "hadm_id": a.id,
        "admittime": stamp(a.admitted),
        "dischtime": stamp(a.discharged),
        "deathtime": stamp(a.discharged, a.died),
        "insurance": a.insurance,
        "edregtime": stamp(a.admitted - 3 * HOUR, a.from_ed),
        "edouttime": stamp(a.icu_start, a.from_ed),
        "hospital_expire_flag": a.died.astype(int),
    }


def stay_columns(batch: Batch, units: list[str]) -> Columns:
    """What the two `icustays` tables have in common."""
    a, stays = batch.admissions, batch.stays
    return {
        "subject_id": a.patient_id[stays.admission],
        "hadm_id": a.id[stays.admission],
        "first_careunit": lookup(units, stays.first_unit),
        "last_careunit": lookup(units, stays.last_unit),
        "intime": stamp(stays.start),
        "outtime": stamp(stays.end),
        "los": (stays.end - stays.start) / DAY,
    }


def deaths(batch: Batch, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For patients, by first admission: when and whether they died. The frail do so at home."""
    a = batch.admissions
    last = a.last[first]
    return a.discharged[last] + 200 * DAY * ~a.died[last], a.died[last] | (a.frailty[last] > 1)
