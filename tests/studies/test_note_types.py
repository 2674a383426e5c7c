import random
from pathlib import Path

import numpy as np
import pytest

from tests.hospitals import note, own, reading, stay
from vitalnotes import InputError
from vitalnotes.evaluation import Scored
from vitalnotes.studies.paired import difference, ranking_draws

FILLER = ["Lungs clear.", "Skin warm.", "Family care plan unchanged.", "Resting.", "Urine clear."]


def hospital(telling, idle):
    """Only the `telling` type knows the label. Two rare types come to Other."""
    chance, ids = random.Random(0), [str(number) for number in range(300)]
    labels = {one: int(chance.random() < 0.4) for one in ids}
    notes = [note(3, "Resting.", rare, stay_id="1") for rare in ("=Pharmacy", "Consult")]
    for one, label in labels.items():
        notes.append(note(2, "Purulent wound." if label else "Alert.", telling, stay_id=one))
        notes.append(note(3, chance.choice(FILLER), idle, stay_id=one))
    return own(
        [stay(one) for one in ids],
        [reading(1, chance.gauss(85, 5), stay_id=one) for one in ids],
        notes=notes,
        labels=[{"stay_id": one, "label": label} for one, label in labels.items()],
    )


@pytest.mark.parametrize(
    ("telling", "idle"), [("Nursing/other", "Physician"), ("Physician", "Nursing")]
)
def test_the_type_with_the_signal_is_credited_and_no_other(study, telling, idle):
    variants = "none,all,+Nursing,+Physician,-Nursing,-Physician,rising:Other"
    options = {"task": "custom", "hours": 4, "seeds": 1, "network": {"width": 16, "epochs": 3}}
    study("note-types", data=hospital(telling, idle), variants=variants, **options)
    lines = [line.split(",") for line in Path("study/differences.csv").read_text().splitlines()]
    name = telling.removesuffix("/other")
    assert {tuple(line[:2]) for line in lines if line[-1] == "1"} == {
        ("all", "none"),
        (f"+{name}", "none"),
        ("all", f"-{name}"),
    }
    assert "\n+Nursing,4,0," in Path("study/results.csv").read_text()


def test_types_go_by_frequency_and_equal_variants_share_a_run(study):
    data = hospital("Nursing", "Physician ")
    estimate = study("note-types", data=data, task="custom", seeds=1, dry_run=True)
    assert (estimate.runs, estimate.to_do) == (2 + 4 * 3, 2**3)
    order = "rising:Other, rising:Physician, rising:Nursing, falling:Nursing"
    with pytest.raises(InputError, match=order):
        study("note-types", data=data, task="custom", variants="+Pharmacy")


def test_seeds_that_test_the_same_patients_do_not_narrow_the_interval():
    chance, patients = np.random.default_rng(0), np.arange(200)
    labels = chance.integers(2, size=(200, 1))

    def draws(signal):
        risks = (signal * labels + chance.random((200, 1))) / (1 + signal)
        scored = Scored(patients, ("sepsis",), labels, risks, risks > 0.5)
        return ranking_draws(scored, patients, 200, 200)

    better, worse = draws(0.4), draws(0)
    once = difference({0: better}, {0: worse}, "auroc")
    assert once[0] == pytest.approx(better["auroc"][0] - worse["auroc"][0])
    thrice = difference(dict.fromkeys(range(3), better), dict.fromkeys(range(3), worse), "auroc")
    assert thrice == pytest.approx(once)
    assert not difference({0: better}, {0: better}, "auroc").any()
    by_luck = difference({0: better, 1: worse}, {0: worse, 1: worse}, "auroc")
    assert np.percentile(by_luck[1:], 2.5) < 0 < np.percentile(once[1:], 2.5)
