import gzip

import duckdb
import pytest

from vitalnotes.errors import InputError
from vitalnotes.simulator import FORMATS, write_hospital

STAYS = 520  # more than one batch
SEED_WITHOUT_NOTES = 22
DEMOS = {"mimic3": "mimic3-demo", "mimic4": "mimic4-demo", "eicu": "eicu-demo"}


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hospital")
    for name in FORMATS:
        write_hospital(folder / name, stays=STAYS, format=name, seed=1)
    return folder


@pytest.fixture(scope="module")
def ask(hospital):
    """Run SQL over the raw files, which are tables named like `mimic3.icustays`."""
    with duckdb.connect(config={"threads": 1}) as database:
        for name in FORMATS:
            database.execute(f"CREATE SCHEMA {name}")
            for path in (hospital / name).rglob("*.csv*"):
                table = f"{name}.{path.name.partition('.')[0]}"
                read = """read_csv(?, header = true, delim = ',', quote = '"', escape = '"',
                                   sample_size = -1, auto_type_candidates = ?)"""
                types = ["BIGINT", "DOUBLE", "TIMESTAMP", "VARCHAR"]
                database.execute(f"CREATE TABLE {table} AS FROM {read}", [str(path), types])
        yield lambda sql: sorted(database.execute(sql).fetchall(), key=str)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.csv*")}


def header(path):
    with gzip.open(path, "rt") as file:
        return file.readline().replace('"', "").lower()


@pytest.mark.parametrize("name", FORMATS)
def test_a_seed_fixes_every_byte(tmp_path, name):
    for folder, seed in (("a", 3), ("b", 3), ("c", 4)):
        write_hospital(tmp_path / folder, stays=5, format=name, seed=seed)
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != contents(tmp_path / "c")


@pytest.mark.parametrize("name", FORMATS)
def test_one_stay_is_enough_even_without_notes(tmp_path, hospital, name):
    write_hospital(tmp_path / "one", stays=1, format=name, seed=SEED_WITHOUT_NOTES)
    assert contents(tmp_path / "one").keys() == contents(hospital / name).keys()


@pytest.mark.parametrize(
    ("options", "option"),
    [({"stays": 0}, "--stays"), ({"format": "omop"}, "--format"), ({"seed": -1}, "--seed")],
)
def test_a_bad_value_names_its_option_and_writes_nothing(tmp_path, options, option):
    with pytest.raises(InputError, match=option):
        write_hospital(tmp_path / "out", **{"stays": 1, **options})
    assert not list(tmp_path.iterdir())


def test_a_folder_with_files_is_left_alone(tmp_path):
    (tmp_path / "stays.csv").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        write_hospital(tmp_path, stays=1, format="tables")
    assert (tmp_path / "stays.csv").read_text() == "mine"


@pytest.mark.parametrize("name", DEMOS)
def test_headers_are_the_publishers(hospital, open_data, name):
    not_in_the_demos = {"nurseCharting.csv.gz", "radiology.csv.gz", "discharge.csv.gz"}
    for path in contents(hospital / name):
        if path.name not in not_in_the_demos:
            assert header(hospital / name / path) == header(open_data / DEMOS[name] / path)


def test_formats_agree_on_each_stay(ask):
    mimic = """
        SELECT {stay}, subject_id, date_diff('minute', intime, outtime),
               date_diff('minute', intime, deathtime), least({age}, 90),
               admission_location LIKE 'EMERGENCY%'
                   AND intime = min(intime) OVER (PARTITION BY hadm_id)
        FROM {name}.icustays JOIN {name}.admissions USING (subject_id, hadm_id)
        JOIN {name}.patients USING (subject_id)"""
    plain = ask("""
        SELECT stay_id, patient_id, date_diff('minute', admit_time, discharge_time),
               date_diff('minute', admit_time, death_time), least(age, 90), from_ed = 'true'
        FROM tables.stays""")
    assert len({row[0] for row in plain}) == len(plain) == STAYS
    years = "date_diff('minute', dob, intime) / 1440 / 365.25"
    assert plain == ask(mimic.format(name="mimic3", stay="icustay_id", age=f"floor({years})"))
    assert not ask(f"""FROM mimic3.icustays JOIN mimic3.patients USING (subject_id)
                       WHERE {years} < 90 AND {years} % 1 > 0.01""")
    age = "anchor_age + year(admittime) - anchor_year"
    assert plain == ask(mimic.format(name="mimic4", stay="stay_id", age=age))
    assert plain == ask("""
        SELECT patientunitstayid, uniquepid, unitdischargeoffset,
               CASE WHEN unitdischargestatus = 'Expired' THEN unitdischargeoffset
                    WHEN hospitaldischargestatus = 'Expired' THEN hospitaldischargeoffset END,
               replace(age, '> 89', '90')::INT, unitadmitsource = 'Emergency Department'
        FROM eicu.patient""")


def plain_values(ask, variable):
    return ask(f"""
        SELECT stay_id, date_diff('minute', admit_time, time),
               date_diff('minute', admit_time, entered_time), value
        FROM tables.measurements JOIN tables.stays USING (stay_id)
        WHERE variable = '{variable}'""")


@pytest.mark.parametrize(
    ("variable", "items", "value"),
    [
        ("heart_rate", "211, 220045", "valuenum"),
        ("sbp", "51, 455, 220050, 220179", "valuenum"),
        ("temperature", "678, 223761", "(valuenum - 32) / 1.8"),
        ("height", "920, 1394, 226707", "valuenum * 2.54"),
        ("fio2", "190, 223835", "if(itemid = 190, valuenum, valuenum / 100)"),
        ("gcs_eye", "184, 220739", "valuenum"),
    ],
)
def test_mimic_charts_hold_the_same_values_in_their_own_units(ask, variable, items, value):
    charted = f"""
        SELECT {{stay}}, date_diff('minute', intime, charttime),
               date_diff('minute', intime, storetime), round({value}, 2)
        FROM {{name}}.chartevents JOIN {{name}}.icustays USING ({{stay}}) WHERE itemid IN ({items})
    """
    plain = plain_values(ask, variable)
    assert len({row[:2] for row in plain}) == len(plain) >= STAYS
    assert plain == ask(charted.format(name="mimic4", stay="stay_id"))
    unflagged = charted + "AND error IS DISTINCT FROM 1"
    assert plain == ask(unflagged.format(name="mimic3", stay="icustay_id"))


def test_eicu_splits_heart_rates_between_the_monitor_and_the_nurse(ask):
    assert plain_values(ask, "heart_rate") == ask("""
        SELECT patientunitstayid, observationoffset, observationoffset, heartrate::DOUBLE
        FROM eicu.vitalPeriodic
        UNION ALL
        SELECT patientunitstayid, nursingchartoffset, nursingchartentryoffset, nursingchartvalue
        FROM eicu.nurseCharting WHERE nursingchartcelltypevalname = 'Heart Rate'""")


def test_a_stay_has_its_admissions_labs_an_hour_after_each_draw(ask):
    plain = plain_values(ask, "lactate")
    assert min(row[1] for row in plain) < 0
    assert plain == ask("""
        SELECT icustay_id, date_diff('minute', intime, charttime) AS drawn, drawn + 60, valuenum
        FROM mimic3.labevents JOIN mimic3.icustays USING (hadm_id)
        WHERE itemid = 50813 AND charttime <= outtime""")
    assert plain == ask("""
        SELECT stay_id, date_diff('minute', intime, charttime),
               date_diff('minute', intime, storetime), valuenum
        FROM mimic4.labevents JOIN mimic4.icustays USING (hadm_id)
        WHERE itemid = 50813 AND charttime <= outtime""")
    assert plain == ask("""
        SELECT patientunitstayid, labresultoffset, labresultrevisedoffset, labresult
        FROM eicu.lab WHERE labname = 'lactate'""")


def test_a_stay_has_its_admissions_notes(ask):
    assert ask("SELECT stay_id, time, category, text FROM tables.notes") == ask("""
        SELECT icustay_id, coalesce(charttime, chartdate) AS time, trim(category), text
        FROM mimic3.noteevents JOIN mimic3.icustays USING (hadm_id)
        WHERE iserror IS NULL AND time <= outtime""")


def test_formats_agree_on_diagnoses(ask):
    plain = ask("SELECT stay_id, code FROM tables.codes WHERE system = 'icd9'")
    assert len({stay for stay, _ in plain}) == STAYS
    assert "0389" in {code for _, code in plain}
    assert plain == ask("""
        SELECT icustay_id, icd9_code FROM mimic3.diagnoses_icd
        JOIN mimic3.icustays USING (hadm_id)""")
    assert plain == ask("""
        SELECT stay_id, icd_code FROM mimic4.diagnoses_icd JOIN mimic4.icustays USING (hadm_id)""")
    assert plain == ask("""
        SELECT patientunitstayid, replace(code, '.', '')
        FROM eicu.diagnosis, unnest(split(icd9code, ', ')) AS listed(code) WHERE code < 'A'""")


@pytest.mark.parametrize(
    "mess",
    [
        "chartevents WHERE error = 1",
        "chartevents WHERE value = 'None' AND valuenum = 1",
        "chartevents WHERE itemid = 211 AND valuenum > 390",
        "chartevents WHERE itemid = 226253",
        "labevents WHERE itemid = 51491",
        "labevents WHERE hadm_id IS NULL",
        "noteevents WHERE iserror = 1",
        "noteevents WHERE category = 'Physician '",
        "noteevents WHERE category = 'Echo' AND charttime IS NULL",
        "noteevents WHERE category = 'Radiology' AND storetime IS NULL",
        "noteevents WHERE contains(text, '\"') AND contains(text, chr(10) || 'No ')",
        "admissions ANTI JOIN mimic3.noteevents USING (hadm_id)",
        "admissions GROUP BY subject_id HAVING count(*) > 1",
        "icustays GROUP BY hadm_id HAVING count(*) > 1",
        "icustays WHERE first_careunit <> last_careunit",
        "icustays WHERE los < 0.5",
        "patients WHERE year(dob) < 1900",
        "patients WHERE expire_flag = 1 AND dod_hosp IS NULL",
    ],
)
def test_mimic3_has_the_real_mess(ask, mess):
    assert ask(f"SELECT 1 FROM mimic3.{mess} LIMIT 1")
