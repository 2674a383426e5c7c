import csv
import tomllib
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pytest

import vitalnotes
from tests.browser import PHONE, opened, scrolls_sideways
from vitalnotes.records.store import open_store
from vitalnotes.settings import Settings
from vitalnotes.studies import published
from vitalnotes.studies.published import published_value
from vitalnotes.text.encoder import Encoder


def lines_of(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_ablation_encodes_once_and_lists_the_joint_models_stays(study, monkeypatch):
    chunks, encode = [], Encoder.encode
    monkeypatch.setattr(
        Encoder, "encode", lambda self, some: chunks.extend(map(tuple, some)) or encode(self, some)
    )
    result = study("sepsis-ablation", seeds=1, hours=12)
    assert [line["variant"] for line in result.results] == ["ptsm", "cnm", "hour1+cnm", "ptsm+cnm"]
    assert len({line["brier"] for line in result.results}) == 4
    assert len(chunks) == len(set(chunks)) > 0

    cases, counts = lines_of("study/cases.csv"), result.sections[1].table
    assert {case["ptsm+cnm right"] for case in cases} == {"1"}
    only = sum(case["ptsm right"] == case["cnm right"] == "0" for case in cases)
    assert float(counts.rows[0][counts.columns.index("Only the joint right")].text) == only
    with opened(result.report, PHONE) as page:
        assert not scrolls_sideways(page)
        assert page.locator("figure svg").count() == 1
        assert not any(case["stay_id"] in page.inner_text("body").split() for case in cases)


def test_modalities_names_each_lines_task(study):
    result = study("modalities", seeds=1, variants="lstm", hours=24)
    assert [(line["task"], line["hours"]) for line in result.results] == [
        ("decompensation", None),
        ("mortality", 24),
        ("phenotyping", None),
    ]
    assert result.sections[0].table.columns[-2:] == ["Macro AUROC", "Micro AUROC"]


def test_a_search_is_judged_on_validation_patients_and_keeps_its_split(study, monkeypatch):
    from vitalnotes.studies import work

    splits, fit = set(), work.fit_on_charts
    monkeypatch.setattr(work, "fit_on_charts", lambda *a: splits.add(tuple(a[1].split)) or fit(*a))
    fixed = {"epochs": 1, "batch_size": 64, "sequence_length": 16, "recurrent_layers": 1}
    result = study("sepsis-search", model="gru+cnm", trials=3, seeds=2, hours=12, network=fixed)
    trials = lines_of("study/trials.csv")
    assert len(trials) == 3
    assert "epochs" not in trials[0]
    best = max(trials, key=lambda trial: float(trial["validation_auroc"]))
    chosen = tomllib.loads(Path("study/best-gru+cnm-12.toml").read_text())["network"]
    assert all(str(chosen[name]) == best[name] for name in list(best)[3:])
    assert [line["seed"] for line in result.results] == [0, 1]
    assert len(splits) == 1


def test_the_full_grid_is_the_product_of_table_2(study):
    estimate = study(
        "sepsis-search", model="ptsm+cnm", trials="all", seeds=1, network={}, dry_run=True
    )
    assert estimate.runs == 4 * 3 * 3 * 3 * 3 * 2 * 4 * 3 * 2 * 4


def test_cohorts_counts_what_the_cohort_command_writes(study, site):
    counts = {line["variant"]: line for line in study("cohorts").results}
    for task in ("sepsis", "decompensation"):
        labels = vitalnotes.cohort(site / "store", task=task)["label"].to_pylist()
        assert counts[task]["positives"] == labels.count(1)
        assert counts[task]["negatives"] == labels.count(0)
        parts = [counts[f"{task} {split}"] for split in ("train", "validation", "test")]
        assert sum(part["notes"] for part in parts) == counts[task]["notes"] > 0


@pytest.mark.parametrize(
    ("title", "stays", "changes", "expected"),
    [
        ("MIMIC-III", 61532, {}, "0.917 ± 0.005"),
        ("eICU", 200859, {"hours": 12}, "0.845 ± 0.006"),
        ("MIMIC-III", 61532, {"task": "mortality", "hours": 48}, "87.1 ± 0.6"),
        ("MIMIC-III", 61532, {"task": "mortality", "hours": 24}, ""),
        ("eICU", 200859, {"task": "mortality", "hours": 48}, ""),
        ("MIMIC-III", 61532, {"hours": 13}, ""),
        ("MIMIC-III", 61532, {"preset": None}, ""),
        ("MIMIC-III", 61532, {"protocol": "safe"}, ""),
        ("eICU", 2520, {}, ""),
        ("simulated patients, in the layout of MIMIC-III", 61532, {}, ""),
    ],
)
def test_a_published_value_needs_the_papers_method_and_whole_data(
    site, title, stays, changes, expected
):
    records = open_store(site / "store", site)
    records = replace(records, title=title, stays=pa.table({"stay": range(stays)}))
    values = {"task": "sepsis", "hours": 24, "preset": "paper", "protocol": "paper"} | changes
    variant = "ptsm+cnm" if values["task"] == "sepsis" else "crossmodal"
    assert published_value(records, Settings(**values), variant, "auroc") == expected


def test_published_values_stand_beside_ours_only_where_they_apply(study, site, monkeypatch):
    options = {"seeds": 1, "variants": "lstm", "task": "mortality", "preset": "paper"}
    page = study("modalities", **options).report.read_text()
    assert "paper protocol" in page
    assert "86.2 ± 2.2" not in page
    assert "published ensemble" not in page

    monkeypatch.setattr(published, "published_counts", lambda *_: True)
    monkeypatch.setattr(published, "_NOTES_PAPER_DATA", open_store(site / "store", site).title)
    page = study("modalities", "real", **options).report.read_text()
    assert "published 86.2 ± 2.2" in page
    assert "published 88.6" in page
