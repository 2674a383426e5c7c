import random
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom

from tests.hospitals import note, own, reading, stay
from vitalnotes import InputError
from vitalnotes.evaluation import Scored
from vitalnotes.studies.note_worth import verdict
from vitalnotes.studies.paired import Difference, difference, ranking_draws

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
    options = {"task": "custom", "hours": 4, "seeds": 3, "model": "boosted"}
    study("note-types", data=hospital(telling, idle), variants=variants, **options)
    lines = [line.split(",") for line in Path("study/differences.csv").read_text().splitlines()]
    name = telling.removesuffix("/other")
    assert {tuple(line[:2]) for line in lines if "help" in line[-1]} == {
        ("all", "none"),
        (f"+{name}", "none"),
        ("all", f"-{name}"),
    }
    assert ["all", "none", "helps"] in [[*line[:2], line[-1]] for line in lines]
    assert "\n+Nursing,4,0," in Path("study/results.csv").read_text()


def test_one_seed_gives_a_gain_with_no_interval_and_no_verdict(study):
    options = {"task": "custom", "hours": 4, "seeds": 1, "variants": "none,all"}
    result = study("note-types", data=hospital("Nursing", "Physician"), **options)
    [[*_, gain, _, judged]] = result.sections[0].table.rows
    assert re.fullmatch(r"AUROC [+-][\d.]+", gain.text)
    assert judged.text == "needs more seeds"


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
    gaps = better["auroc"] - worse["auroc"]
    thrice = difference(dict.fromkeys(range(3), better), dict.fromkeys(range(3), worse), "auroc")
    assert thrice.value == pytest.approx(gaps[0])
    assert thrice.margin(0.025) == pytest.approx(1.96 * gaps[1:].std(), rel=1e-3)
    by_luck = difference({0: better, 1: worse}, {0: worse, 1: worse}, "auroc")
    assert (verdict(thrice, 1), verdict(by_luck, 1)) == ("helps", "not shown")


def test_with_no_luck_of_patients_the_margin_is_students():
    # Gains of 1, 2 and 3 points: 4.303 standard errors.
    gain = Difference(0.02, 3, by_patients=0, between_seeds=0.01**2, explained=0)
    assert gain.margin(0.025) == pytest.approx(4.303 * 0.01 / 3**0.5, rel=1e-3)
    assert verdict(gain, 1) == "not shown"
    assert [verdict(gain._replace(value=0.03), count) for count in (1, 9)] == ["helps", "may help"]


@pytest.mark.parametrize("seeds", [2, 5])
@pytest.mark.parametrize("training", [0, 1, 5])
def test_an_idle_type_is_credited_at_most_once_in_40(seeds, training):
    """Each seed's test patients bring a luck of 1, a fifth of its variance shared by all seeds."""
    chance, studies, credited = np.random.default_rng(0), 1000, 0

    def patients(count):
        return 0.2**0.5 * chance.normal(size=count) + 0.8**0.5 * chance.normal(size=(seeds, count))

    resamples = np.c_[np.zeros(seeds), patients(1000)]
    zero = {seed: {"auroc": 0} for seed in range(seeds)}
    for gaps in (patients(studies) + training * chance.normal(size=(seeds, studies))).T:
        draws = {seed: {"auroc": gaps[seed] + resamples[seed]} for seed in range(seeds)}
        gain = difference(draws, zero, "auroc")
        credited += gain.value > gain.margin(0.025)
    assert credited <= binom.isf(0.01, studies, 1 / 40)
