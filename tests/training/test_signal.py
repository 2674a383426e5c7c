"""Signal that comes in time is learnt, and signal that comes too late is not."""

import random

import pytest

import vitalnotes
from tests.hospitals import at, event, mimic3
from tests.tiny_encoder import write_tiny_encoder

STAYS = 300
FILLER = ["Lungs clear.", "Skin warm.", "Family care plan unchanged.", "Resting.", "Urine clear."]
QUICK = {"network": {"layers": 1, "width": 32, "epochs": 15, "learning_rate": 2e-3}}


def hospital(signal, stays=STAYS):
    """Every second stay is a second admission. `signal` gives rows whose content is the label."""
    chance = random.Random(0)
    tables = {name: [] for name in ("CHARTEVENTS", "LABEVENTS", "NOTEEVENTS", "DIAGNOSES_ICD")}
    for number in range(1, stays + 1):
        septic = chance.random() < 0.4
        filler = " ".join(chance.choices(FILLER, k=200 if signal is last_sentence else 3))
        rows = [("CHARTEVENTS", event(211, hour, chance.gauss(85, 5))) for hour in (1, 9, 20)]
        rows += [("LABEVENTS", event(50813, 2, chance.uniform(1, 2)))]
        rows += [("NOTEEVENTS", nursing(filler, 2))]
        rows += [("DIAGNOSES_ICD", {"icd9_code": "99592" if septic else "4019"})]
        for table, row in rows + signal(septic, filler):
            tables[table].append(row | {"hadm_id": number, "icustay_id": number})
    earlier = {"admittime": at(-900), "intime": at(-800), "outtime": at(-799)}
    visits = [{} for _ in range(stays)]
    visits += [earlier | {"subject_id": number} for number in range(1, stays + 1, 2)]
    return mimic3(visits, **tables)


def nursing(text, hour, **more):
    return {"charttime": at(hour), "category": "Nursing", "text": text, **more}


def too_late(septic, filler):
    text = "Purulent wound." if septic else "Alert."
    pulse, lactate = (150, 9) if septic else (60, 0.5)
    notes = [
        nursing(text, 24.01),
        nursing(text, 20, storetime=at(24.01)),
        nursing(text, None, chartdate="2120-01-02"),
        nursing(text, 5, category="Discharge summary"),
        nursing(text, 5, iserror=1),
        nursing(text, 22.5, category="Radiology"),
    ]
    if septic:
        notes.append(nursing("Rigors, likely urosepsis.", 5))
    chart = [event(211, 24.01, pulse), event(211, 20, pulse, 24.01), event(211, 5, pulse, error=1)]
    return [
        *(("NOTEEVENTS", row) for row in notes),
        *(("CHARTEVENTS", row) for row in chart),
        ("LABEVENTS", event(50813, 23.5, lactate)),
    ]


def last_sentence(septic, filler):
    return [("NOTEEVENTS", nursing(f"{filler} {'Purulent wound.' if septic else 'Alert.'}", 23))]


def last_hour(septic, filler):
    return [("CHARTEVENTS", event(211, 24, 150 if septic else 60))]


def train(data, model, out="run", **options):
    encoder = str(write_tiny_encoder("encoder"))
    return vitalnotes.train(
        data, task="sepsis", model=model, encoder=encoder, out=out, **QUICK, **options
    )


@pytest.mark.parametrize("model", ["ptsm+cnm", "boosted"])
def test_signal_that_comes_too_late_changes_no_prediction(model):
    late = train(hospital(too_late), model)
    none = train(hospital(lambda *_: []), model, out="other")
    assert late.predictions["probability"].to_pylist() == pytest.approx(
        none.predictions["probability"].to_pylist(), abs=1e-6
    )
    assert "positive stays and 0 from the others" in late.report.read_text(encoding="utf-8")
    assert late.metrics["test"]["auroc"]["low"] <= 0.5 <= late.metrics["test"]["auroc"]["high"]


def test_the_paper_protocol_lets_that_signal_in_and_says_so():
    run = train(hospital(too_late), "boosted", protocol="paper")
    assert run.metrics["test"]["auroc"]["value"] > 0.95
    assert "paper protocol" in run.report.read_text(encoding="utf-8")


@pytest.mark.parametrize("model", ["ptsm+cnm", "cnm", "boosted"])
def test_the_last_sentence_of_a_long_note_is_read(model):
    assert train(hospital(last_sentence), model).metrics["test"]["auroc"]["value"] >= 0.9


@pytest.mark.parametrize("model", ["ptsm", "boosted"])
def test_a_value_at_the_very_hour_is_read(model):
    assert train(hospital(last_hour), model).metrics["test"]["auroc"]["value"] >= 0.9
