import re

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

from vitalnotes.simulator.batch import draw_batch
from vitalnotes.simulator.catalogue import CONDITIONS
from vitalnotes.simulator.clock import DAY, HOUR
from vitalnotes.simulator.notes import DATE_ONLY

# One code for each of the benchmark's 25 CCS groups.
PHENOTYPES = """0389 25000 25060 2724 2761 4019 40390 41071 41401 4263 42731 4280 43491 486 496
    5119 51881 514 51919 5715 5789 5849 5859 9971 78552"""


@pytest.fixture(scope="module")
def batch():
    return draw_batch(seed=0, before=0, count=3000)


@pytest.fixture(scope="module")
def coded(batch):
    """Each admission's codes. Procedures start with P."""
    names = np.array([c.code if c.system == "icd9" else f"P{c.code}" for c in CONDITIONS])
    return [set(names[has]) for has in batch.admissions.conditions]


def test_the_case_mix_is_an_adult_icus(batch):
    a, stays = batch.admissions, batch.stays
    assert 0.10 < a.died.mean() < 0.14
    assert 0.24 < a.septic.mean() < 0.31
    assert 0.66 < a.from_ed.mean() < 0.74
    assert 1.7 < np.median(stays.end - stays.start) / DAY < 2.3
    assert 0 < (a.age < 18).mean() < 0.02
    assert 0.1 < (a.discharged > a.icu_end)[a.died].mean() < 0.4
    assert 0.6 < (a.onset > a.icu_start)[a.septic].mean() < 0.9


def test_nothing_happens_to_the_dead(batch):
    a = batch.admissions
    assert (a.last == np.arange(len(a.id)))[a.died].all()
    assert (batch.labs.time <= a.discharged[batch.labs.owner]).all()
    assert (batch.bedside.time <= batch.stays.end[batch.bedside.owner]).all()
    assert (batch.stays.end <= a.discharged[batch.stays.admission]).all()


def test_two_rounds_in_five_are_entered_in_a_later_hour(batch):
    bedside, start = batch.bedside, batch.stays.start[batch.bedside.owner]
    late = np.ceil((bedside.entered - start) / HOUR) > np.ceil((bedside.time - start) / HOUR)
    assert 0.37 < late.mean() < 0.43


@pytest.mark.parametrize(
    ("codes", "septic"),
    [
        ({"99592"}, True),
        ({"0389", "5849", "99591"}, True),
        ({"486", "P9671"}, True),
        ({"0389", "99591"}, False),
        ({"486", "9671"}, False),
        ({"486", "51881"}, False),
        ({"5070", "5849"}, False),
    ],
)
def test_each_angus_branch_and_near_miss_occurs(batch, coded, codes, septic):
    bearing = {c.code if c.system == "icd9" else f"P{c.code}" for c in CONDITIONS if c.angus}
    alike = [codes <= has and not (has - codes) & bearing for has in coded]
    assert set(batch.admissions.septic[alike]) == {septic}


def test_every_phenotype_is_common_enough_to_score(coded):
    assert min(np.mean([code in has for has in coded]) for code in PHENOTYPES.split()) >= 0.04


def test_patients_worsen_before_death_and_before_sepsis(batch):
    a, bedside = batch.admissions, batch.bedside
    who, pulse = batch.stays.admission[bedside.owner], bedside.of("heart_rate")

    def median_pulse(among, event, hours):
        before = (event[who] - bedside.time) / HOUR
        return np.nanmedian(pulse[among[who] & (hours <= before) & (before < hours + 4)])

    assert median_pulse(a.died, a.discharged, 0) > median_pulse(a.died, a.discharged, 36) + 4
    assert median_pulse(a.septic, a.onset, 0) > median_pulse(a.septic, a.onset, 12) + 2


def test_series_and_notes_together_beat_either_alone_for_sepsis_at_hour_24(batch):
    stays, cut = batch.stays, batch.stays.start + DAY
    columns = []
    for measured in (batch.bedside, batch.labs_by_stay()):
        row, variable, value = measured.cells()
        known = measured.entered[row] <= cut[measured.owner[row]]
        cell = measured.owner[row][known], variable[known]
        total, count = np.zeros((2, len(cut), measured.values.shape[1]))
        np.add.at(total, cell, np.minimum(value[known], 250))  # blunts the typing slips
        np.add.at(count, cell, 1)
        means = np.ma.masked_equal(count, 0) ** -1 * total
        columns.append(((means - means.mean(axis=0)) / means.std(axis=0)).filled(0))
    texts = [""] * len(cut)
    for note in batch.notes:
        if note.entered <= cut[note.stay] and note.category not in DATE_ONLY:
            texts[note.stay] += " " + re.sub(r"[^.\n]*sep[st][^.\n]*", "", note.text)
    septic = batch.admissions.septic[stays.admission]

    def scores(inputs, strength=1.0):
        model = LogisticRegression(C=strength)
        return cross_val_predict(model, inputs, septic, method="decision_function")

    series = scores(np.hstack(columns), strength=0.05)
    notes = scores(TfidfVectorizer().fit_transform(texts))
    both = scores(np.column_stack([series, notes]))
    aurocs = [roc_auc_score(septic, score) for score in (series, notes, both)]
    print("AUROC of series, notes and both:", np.round(aurocs, 3))
    assert all(0.77 < alone < 0.85 for alone in aurocs[:2])
    assert aurocs[2] > max(aurocs[:2]) + 0.04
