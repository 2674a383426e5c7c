import pytest

from tests.hospitals import labels, values, write_tables
from vitalnotes import InputError
from vitalnotes.sources import load_records
from vitalnotes.storage.cache import Cache

PERIODIC = "temperature sao2 heartrate respiration systemicsystolic systemicdiastolic systemicmean"
COLUMNS = {
    "vitalPeriodic": f"observationoffset {PERIODIC}",
    "vitalAperiodic": "observationoffset noninvasivesystolic noninvasivediastolic noninvasivemean",
    "lab": "labresultoffset labresultrevisedoffset labname labresult labmeasurenamesystem "
    "labmeasurenameinterface",
    "diagnosis": "icd9code",
    "treatment": "treatmentstring",
    "nurseCharting": "nursingchartoffset nursingchartentryoffset nursingchartcelltypevallabel "
    "nursingchartcelltypevalname nursingchartvalue",
    "respiratoryCharting": "respchartoffset respchartentryoffset respchartvaluelabel "
    "respchartvalue",
    "pastHistory": "pasthistoryoffset pasthistoryenteredoffset pasthistoryvalue",
    "admissionDx": "admitdxenteredoffset admitdxname",
}
VENTILATION = "pulmonary|ventilation and oxygenation|mechanical ventilation"


def eicu(patients=({},), **rows):
    """Each row is a stay's id and then its table's columns, in the order above."""
    blank = dict.fromkeys(("admissionheight", "admissionweight", "hospitalid", "gender"), "")
    usual = blank | {"age": "> 89", "unitadmitsource": "Emergency Department"}
    usual |= {"unitdischargeoffset": 3000, "hospitaldischargeoffset": 4000}
    usual |= {"unitdischargestatus": "Alive", "hospitaldischargestatus": "Alive"}
    ids = "patientunitstayid", "patienthealthsystemstayid", "uniquepid"
    tables = {name: f"patientunitstayid {columns}" for name, columns in COLUMNS.items()}
    for name, given in rows.items():
        tables[name] = [dict(zip(tables[name].split(), row, strict=True)) for row in given]
    people = [dict.fromkeys(ids, n) | usual | given for n, given in enumerate(patients, 1)]
    return write_tables("eicu", patient=people, **tables)


def test_code_lists_and_ventilation_make_the_angus_label():
    cells = ["486, J18.9", "486, J18.9", "038.9, 584.9, R65.20", "J18.9, V08", ""]
    treatments = [(1, VENTILATION), (2, f"{VENTILATION}|non-invasive ventilation")]
    data = eicu([{}] * 5, diagnosis=list(enumerate(cells, 1)), treatment=treatments)
    assert labels(data, "sepsis") == {("1", 24): 1, ("2", 24): 0, ("3", 24): 1}


def test_death_is_the_discharge_of_the_stay_that_ended_in_it():
    on_a_ward = {"hospitaldischargestatus": "Expired"}
    patients = [on_a_ward | {"unitdischargestatus": "Expired"}, on_a_ward]
    found = labels(eicu([*patients, {"hospitaldischargestatus": ""}]), "decompensation")
    first = {n: min(h for (stay_id, h), y in found.items() if y and stay_id == n) for n in "12"}
    assert first == {"1": 27, "2": 43}
    assert ("3", 5) not in found


def test_charts_count_from_their_entry_and_labs_from_each_revision():
    data = eicu(
        nurseCharting=[
            (1, 30, 130, "Glasgow coma score", "GCS Total", "14"),
            (1, 30, 30, "Pain Score", "Value", "7"),
        ],
        respiratoryCharting=[(1, 30, 70, "FiO2", "40%")],
        lab=[
            (1, 10, 70, "calcium", 2.5, "mg/dL", "mmol/L"),
            (1, 10, 250, "calcium", 9, "mg/dL", ""),
        ],
    )
    assert (values(data, "gcs_total"), values(data, "fio2")) == ({3: 14}, {2: pytest.approx(0.4)})
    assert values(data, "calcium") == {2: 10, 5: 9}
    assert values(data, "calcium", protocol="paper") == {1: 9}
    assert values(data, "age") == {1: 91.4}


def test_text_comes_from_the_listed_tables_grouped_by_entry(tmp_path):
    history = [(1, 0, 20, "CHF"), (1, 0, 20, "asthma"), (1, 0, 900, "COPD")]
    data = eicu(pastHistory=history, admissionDx=[(1, 5, "Sepsis, pulmonary")])
    notes = load_records(data, Cache(tmp_path / "cache")).notes.to_table().to_pylist()
    assert {note["entered"]: note["text"] for note in notes} == {
        1200: "History: CHF.\nHistory: asthma.",
        54000: "History: COPD.",
    }


@pytest.mark.parametrize("protocol", ["safe", "paper"])
def test_a_death_that_the_hospital_denies_labels_no_stay_of_the_admission(protocol):
    patients = [{"unitdischargestatus": "Expired"}, {"patienthealthsystemstayid": 1}, {}]
    pulses = [(n, 5, "", "", 80, "", "", "", "") for n in (1, 2, 3)]
    data = eicu(patients, vitalPeriodic=pulses)
    assert labels(data, "mortality", protocol=protocol) == {("3", 48): 0}


def test_an_absurd_offset_is_refused():
    with pytest.raises(InputError, match=r"lab\.csv: column labresultoffset"):
        values(eicu(lab=[(1, 10**18 - 1, 70, "calcium", 9, "", "")]))
