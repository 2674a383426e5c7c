from dataclasses import replace

import numpy as np
import pytest

import vitalnotes
from tests.auditing.wards import HOURS, Ward, audited, having
from vitalnotes.charting import reading
from vitalnotes.explaining.aggregates import CohortExplanation
from vitalnotes.tasks import benchmark
from vitalnotes.tasks.splits import SPLITS
from vitalnotes.training import fitting


@pytest.fixture(autouse=True)
def _train_only_what_an_audit_reads(monkeypatch):
    nothing = CohortExplanation(0, (), (), (), "", "")
    monkeypatch.setattr("vitalnotes.training.baselines.fit_baselines", lambda *_: {})
    monkeypatch.setattr("vitalnotes.training.run.explain_cohort", lambda *_: nothing)
    monkeypatch.setattr("vitalnotes.training.results.write_run_report", lambda *_: None)


def late_lactates(ward):
    for name, died in ward.died.items():
        ward.chart(name, 4, ward.random.normal(3 + died, 0.7), "lactate", entered=19)
    return ward


@pytest.mark.parametrize("task", ["mortality", "decompensation"])
def test_a_safe_run_passes_whatever_is_entered_late(task):
    ward = late_lactates(Ward())
    for name in ward.some(1, 0):
        ward.write(name, 2, "The patient died.", category="Discharge summary")
    verdicts = ward.audit(task)
    assert having("passed", verdicts) == set(verdicts)
    assert verdicts["future"].evidence.count("0 changed (largest change 0)") == 2


@pytest.mark.parametrize("task", ["mortality", "decompensation"])
def test_a_paper_run_reads_late_entries(task):
    future = late_lactates(Ward()).audit(task, protocol="paper")["future"]
    assert future.result == "finding"
    assert "scrambled, 0 changed" not in future.evidence


def test_a_cohort_rule_that_looks_ahead_is_caught_though_no_value_changes(monkeypatch):
    task = benchmark.MORTALITY

    def long_stays_only(cohort):
        cohort.keep("Long stays", "reached >= 24")
        task.hours(cohort)

    monkeypatch.setattr(benchmark, "MORTALITY", replace(task, hours=long_stays_only))
    future = Ward().audit()["future"]
    assert future.result == "finding"
    assert future.evidence.count(", 0 changed") == 2


def test_a_safe_pipeline_that_ignored_entry_times_would_be_caught(monkeypatch):
    monkeypatch.setattr(reading, "available_at", lambda facts, _: facts["observed"].to_numpy())
    assert having("finding", late_lactates(Ward()).audit()) == {"future"}


def test_stays_copied_under_other_patient_ids_are_caught():
    ward = Ward()
    ward.copy(set(map(str, range(10))))
    verdicts = ward.audit()
    assert having("finding", verdicts) == {"splits"}
    assert "0 are in two splits" in verdicts["splits"].evidence
    split_of = {
        stay: name
        for name, part in vitalnotes.splits(config="run/config.toml").items()
        for stay in part.charts.stay_ids
    }
    apart = sum(split_of[str(number)] != split_of[f"c{number}"] for number in range(10))
    assert f"310 stays, {2 * apart} have an identical chart" in verdicts["splits"].evidence


def test_a_split_by_stay_is_caught(monkeypatch):
    def by_stay(samples, *_):
        return np.resize(np.array(["train", "validation", "test"], object), len(samples.stays))

    monkeypatch.setattr(fitting, "split_stays", by_stay)
    monkeypatch.setattr("vitalnotes.auditing.provenance.split_stays", by_stay)
    ward = Ward()
    for row in ward.stays[10:13]:
        row["patient_id"] = "p10"
    splits = ward.audit()["splits"]
    assert splits.result == "finding"
    assert "Of 298 patients, 1 are in two splits" in splits.evidence


def test_a_copied_note_is_caught_and_not_quoted():
    ward = Ward()
    for pair in range(8):
        text = " ".join(f"word{n}" for n in ward.random.integers(500, size=40))
        ward.write(str(pair), 5, text)
        ward.write(str(pair + 100), 6, text.upper().replace(" ", "\n", 3))
    verdicts = ward.audit()
    assert having("finding", verdicts) == {"splits"}
    assert "word" not in verdicts["splits"].evidence


@pytest.mark.parametrize(
    ("sentence", "findings"),
    [("Family chose comfort care.", {"outcome_sentences"}), ("Family chose a wheelchair.", set())],
)
def test_a_telling_sentence_is_a_finding_only_if_it_states_the_outcome(sentence, findings):
    ward = Ward(400)
    for name in ward.died:
        ward.write(name, 6, "Seen on rounds.")
    for name in ward.some(0.7, 0):
        ward.write(name, 8, sentence)
    for name in ward.some(0.3, 0.3):
        ward.write(name, 9, "Family came to visit today and will call.")
    assert having("finding", ward.audit()) == findings


@pytest.mark.parametrize("kind", ["dose", "name", "flag", "value"])
def test_one_variable_that_gives_the_outcome_away_is_named(kind):
    ward = Ward()
    given = set(ward.some(0.95, 0.05))
    for name in ward.died:
        value = {
            "dose": ward.random.uniform(1, 5),
            "name": ward.random.choice(["secret one", "secret two", "secret three"]),
            "flag": int(name in given),
            "value": ward.random.normal(5 * ward.died[name]),
        }[kind]
        if name in given or kind in ("flag", "value"):
            ward.chart(name, 5, value, "morphine")
    verdict = ward.audit()["one_variable"]
    assert verdict.result == "finding"
    assert "morphine" in verdict.evidence
    assert "secret" not in verdict.evidence


def test_a_marker_that_only_some_of_the_dead_have_is_caught():
    ward = Ward(700)
    for name in ward.some(0.5, 0):
        ward.chart(name, 5, 1, "last rites")
    verdict = ward.audit()["one_variable"]
    assert verdict.result == "finding"
    assert "of positive samples and 0.0% of the others" in verdict.evidence


def test_the_amount_of_data_is_caught_though_no_one_variable_tells():
    ward = Ward()
    for name in ward.some(0, 1):
        for hour in range(HOURS):
            ward.chart(name, hour + 0.2, 80, ward.random.choice([f"lab {n}" for n in range(60)]))
    verdict = ward.audit()["one_variable"]
    assert verdict.result == "finding"
    assert "the number of values" in verdict.evidence


def test_an_honest_strong_predictor_passes():
    ward = Ward(600)
    for name, died in ward.died.items():  # 1.6 deviations apart: AUROC 0.87
        ward.chart(name, 5, ward.random.normal(80 - 16 * died, 10), "map")
    verdict = ward.audit()["one_variable"]
    assert verdict.result == "passed"
    assert "the value of map, AUROC 0.8" in verdict.evidence


def test_a_handful_of_stays_that_separate_perfectly_pass():
    ward = Ward()
    for name in list(ward.died)[:25]:
        ward.chart(name, 5, ward.random.normal(10 * ward.died[name]), "rare test")
    assert ward.audit()["one_variable"].result == "passed"


def test_shuffled_labels_are_learnt_from_copies_of_the_test_patients():
    ward = Ward(200)
    for prefix in "abc":
        ward.copy(set(ward.died), prefix)
    assert ward.audit()["shuffled_labels"].result == "finding"


def test_shuffled_labels_expose_training_on_the_test_patients(monkeypatch):
    split_examples = fitting.split_examples

    def faulty(*given):
        division = split_examples(*given)
        return division._replace(examples=dict.fromkeys(SPLITS, division.examples["test"]))

    ward = Ward()
    ward.train()
    monkeypatch.setattr(fitting, "split_examples", faulty)
    assert having("finding", audited()) == {"shuffled_labels"}
