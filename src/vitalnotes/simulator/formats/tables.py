"""A hospital's own extract, in the plain tables that vitalnotes defines."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.simulator.batch import Batch
from vitalnotes.simulator.catalogue import CONDITIONS, NAMES, VARIABLES, condition_index
from vitalnotes.simulator.clock import date, stamp
from vitalnotes.simulator.files import Columns, Layout, Rows, lookup
from vitalnotes.simulator.measurements import Measurements
from vitalnotes.simulator.notes import DATE_ONLY

LAYOUT = Layout(
    {
        "stays": "stay_id patient_id admit_time discharge_time death_time age sex site from_ed"
        " sepsis_time insurance",
        "measurements": "stay_id time variable value unit entered_time",
        "notes": "stay_id time text category entered_time",
        "codes": "stay_id code system",
        "labels": "stay_id label",
    },
    suffix=".csv",
)


def rows(batch: Batch) -> Rows:
    """A batch as rows of the plain tables. The custom label is acute kidney failure."""
    a, stays = batch.admissions, batch.stays
    yield "stays", _stays(batch)
    yield "measurements", _measurements(batch, batch.bedside)
    yield "measurements", _measurements(batch, batch.labs_by_stay())
    yield "notes", _notes(batch)
    has = a.conditions[stays.admission]
    stay, condition = np.nonzero(has)
    codes = {
        "stay_id": stays.id[stay],
        "code": lookup([c.code for c in CONDITIONS], condition),
        "system": lookup([c.system for c in CONDITIONS], condition),
    }
    yield "codes", codes
    yield "labels", {"stay_id": stays.id, "label": has[:, condition_index("5849")].astype(int)}


def _stays(batch: Batch) -> Columns:
    a, stays, who = batch.admissions, batch.stays, batch.stays.admission
    return {
        "stay_id": stays.id,
        "patient_id": a.patient_id[who],
        "admit_time": stamp(stays.start),
        "discharge_time": stamp(stays.end),
        "death_time": stamp(a.discharged[who], a.died[who]),
        "age": a.age[who],
        "sex": np.where(a.male[who], "M", "F"),
        "site": lookup(["North", "South", "East", "West"], a.site[who] - 1),
        "from_ed": a.from_ed[who] & ~stays.second,
        "sepsis_time": stamp(a.onset[who], a.septic[who]),
        "insurance": a.insurance[who],
    }


def _measurements(batch: Batch, measured: Measurements) -> Columns:
    row, variable, value = measured.cells()
    return {
        "stay_id": batch.stays.id[measured.owner[row]],
        "time": stamp(measured.time[row]),
        "variable": lookup(list(NAMES), variable),
        "value": value,
        "unit": lookup([v.unit or None for v in VARIABLES], variable),
        "entered_time": stamp(measured.entered[row]),
    }


def _notes(batch: Batch) -> Columns:
    time = np.array([note.time for note in batch.notes], np.int64)
    row, stay = batch.under_stays(batch.stays.admission[[n.stay for n in batch.notes]], time)
    notes = [batch.notes[i] for i in row]
    timed = np.array([note.category not in DATE_ONLY for note in notes], bool)
    spellings = stamp(time[row], timed), date(time[row])
    return {
        "stay_id": batch.stays.id[stay],
        "time": pc.coalesce(*(column.cast(pa.string()) for column in spellings)),
        "text": [note.text for note in notes],
        "category": [note.category for note in notes],
        "entered_time": stamp(np.array([note.entered for note in notes], np.int64), timed),
    }
