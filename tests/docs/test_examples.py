"""The manual's examples run. All start from the folder that the first model's page leaves."""

import csv
import json
import runpy
import shutil
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest

import vitalnotes
from tests.docs.pages import ROOT, blocks, page
from tests.docs.reader import OTHER_HOSPITAL, Reader, own_registries

OWN_TESTS = {"first-model.md", "python.md", "extending.md"}
# These need a network, or the open data sets at their full size.
ONLY_PARSED = {"install.md", "results.md", "performance.md"}
OTHER_PAGES = [
    path.name
    for path in sorted(ROOT.glob("docs/*.md"))
    if path.name not in OWN_TESTS | ONLY_PARSED
    and any(block.language in ("sh", "python") for block in blocks(path))
]


def write_other_hospital():
    """What `DATA` stands for. Its notes are few and short, since networks are trained on it."""
    raw = vitalnotes.simulate("other-raw", stays=80, format="tables", seed=2)
    data = {path.stem: pd.read_csv(path, dtype=str) for path in raw.glob("*.csv")}
    notes = data["notes"].groupby("stay_id").head(3)
    data["notes"] = notes.assign(text=notes.text.str[:30])
    data["measurements"] = data["measurements"].query("variable in ('heart_rate', 'lactate')")
    vitalnotes.ingest(data, out=OTHER_HOSPITAL)


@pytest.fixture(scope="module")
def first_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first-model")
    with chdir(folder):
        write_other_hospital()
        return folder, Reader().follow(page("first-model.md"))


@pytest.fixture
def follow(first_model):
    shutil.copytree(first_model[0], Path.cwd(), dirs_exist_ok=True)
    return lambda name: Reader().follow(page(name))


def rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8").splitlines()))


def test_the_first_model_goes_from_an_extract_to_a_served_prediction(first_model):
    folder, reader = first_model
    assert (folder / "run/report.html").exists()
    assert (folder / "stay.html").exists()
    assert {row["hour"] for row in rows(folder / "scores.csv")} == {"24"}
    [answer] = map(json.loads, reader.answers)
    assert [0 < one["probability"] < 1 for one in answer["predictions"]] == [True]
    assert answer["cautions"]


def test_frames_are_scored_as_their_files_are():
    names = Reader().follow(page("python.md")).names
    from_files = vitalnotes.predict("runs/trees", "hospital")
    assert names["scores"]["probability"].tolist() == from_files["probability"].to_pylist()
    assert from_files["label"] == names["samples"]["label"]


def test_a_source_a_task_and_a_model_are_added_in_under_60_lines_each(follow):
    follow("extending.md")
    for module in ("ward_source.py", "long_stay.py", "logistic.py"):
        assert len(Path(module).read_text("utf-8").splitlines()) < 60

    with own_registries():
        runpy.run_path("mine.py")
        values = vitalnotes.features("ward", task="long-stay").to_pylist()
    # The second pulse was taken in hour 2, and saved in hour 3.
    assert {(row["variable"], row["hour"]): row["value"] for row in values} == {
        ("age", 1): 71,
        ("heart_rate", 1): 112,
        ("sbp", 1): 95,
        ("heart_rate", 3): 104,
    }
    [score] = rows("ward-scores.csv")
    assert (score["patient_id"], score["hour"], score["label"]) == ("0042", "24", "1")
    checks = json.loads(Path("runs/long-stay/metrics.json").read_text("utf-8"))["checks"]
    assert {check["check"]: check["result"] for check in checks}["future"] == "passed"


@pytest.mark.parametrize("name", OTHER_PAGES)
def test_a_pages_commands_succeed_and_its_code_runs(follow, name):
    follow(name)
