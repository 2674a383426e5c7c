import csv
import json
import shutil
from pathlib import Path

import pytest

import vitalnotes
from tests.hospitals import at, own, reading, stay, write_tables
from tests.tiny_encoder import write_tiny_encoder
from vitalnotes import InputError

QUICK = {"network": {"layers": 1, "width": 16, "epochs": 2}, "boosted": {"rounds": 20}}
PAIRS = [("sepsis", "ptsm+cnm"), ("decompensation", "boosted")]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    vitalnotes.simulate(root / "raw", stays=250, format="tables", seed=1)
    write_tiny_encoder(root / "encoder")
    return root


def train(site, task, model=None, out="run", **options):
    shared = {"encoder": str(site / "encoder"), "cache": site / "cache", **QUICK}
    return vitalnotes.train(site / "raw", task=task, model=model, out=out, **shared | options)


def by_sample(table):
    return {(r["stay_id"], r["hour"], r["target"]): r["probability"] for r in table.to_pylist()}


def rows_of(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("task", "model", "metric"),
    [
        ("mortality", None, "auprc"),
        ("phenotyping", "boosted", "micro_auroc"),
        ("phenotyping", "ptsm+cnm", "macro_auroc"),
        ("sepsis-onset", None, "utility"),
        ("sepsis-onset", "clock", "utility"),
        ("sepsis", "clock", "auroc"),
        ("custom", None, "brier"),
    ],
)
def test_each_task_trains_and_writes_a_whole_run(site, task, model, metric):
    run = train(site, task, model)
    written = {"config.toml", "metrics.json", "predictions.csv", "report.html", "model"}
    assert {path.name for path in run.folder.iterdir()} == written
    interval = json.loads(Path("run/metrics.json").read_text())["test"][metric]
    assert interval["low"] <= interval["value"] <= interval["high"]
    columns = "patient_id stay_id hour target label probability alert"
    assert " ".join(rows_of("run/predictions.csv")[0]) == columns


@pytest.mark.parametrize(("task", "model"), PAIRS)
def test_a_runs_config_gives_the_same_run_again(site, task, model):
    train(site, task, model, seed=4, alert_rate=0.1)
    vitalnotes.train(config="run/config.toml", out="again", cache=site / "cache")
    assert Path("again/predictions.csv").read_bytes() == Path("run/predictions.csv").read_bytes()


@pytest.mark.parametrize(("task", "model"), PAIRS)
def test_a_stay_scores_the_same_in_training_in_a_batch_and_alone(site, task, model):
    trained = by_sample(train(site, task, model).predictions)
    shutil.move("run", "moved")
    batch = by_sample(vitalnotes.predict("moved", site / "raw", cache=site / "cache"))
    assert {key: batch[key] for key in trained} == pytest.approx(trained, abs=1e-5)

    one = next(iter(trained))[0]
    tables = {
        name: rows_of(site / "raw" / f"{name}.csv") for name in ("stays", "measurements", "notes")
    }
    own_rows = {name: [r for r in rows if r["stay_id"] == one] for name, rows in tables.items()}
    alone = vitalnotes.predict(
        "moved", write_tables("one", **{n: r for n, r in own_rows.items() if r})
    )
    expected = {key: value for key, value in trained.items() if key[0] == one}
    assert by_sample(alone) == pytest.approx(expected, abs=1e-4)


def test_an_open_stay_waits_for_its_hour_and_an_ended_one_does_not(site):
    train(site, "sepsis", "boosted")
    stays = [stay("open", hours=None), stay("ended", hours=15)]
    data = own(stays, [reading(20, 80, stay_id="open")])
    waiting = vitalnotes.predict("run", data).to_pylist()
    assert [(row["stay_id"], row["hour"], row["label"]) for row in waiting] == [("ended", 24, None)]
    assert len(vitalnotes.predict("run", data, as_of=at(24))) == 2
    assert len(vitalnotes.predict("run", data, as_of=at(3), out="none.csv")) == 0
    assert Path("none.csv").read_text().startswith("patient_id,stay_id")


def test_a_model_refuses_another_encoder_a_damaged_file_and_a_newer_format(site):
    train(site, "sepsis", "ptsm+cnm")
    other = str(write_tiny_encoder("other", seed=1))
    with pytest.raises(InputError, match="not the encoder that this model was trained with"):
        vitalnotes.predict("run", site / "raw", encoder=other, cache=site / "cache")
    Path("run/model/fusion.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match=r"fusion\.safetensors: this file is missing or damaged"):
        vitalnotes.predict("run", site / "raw")
    Path("run/model/model.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="format 99"):
        vitalnotes.predict("run", site / "raw")


def test_a_window_model_refuses_an_hourly_task(site):
    with pytest.raises(InputError, match="scores many hours"):
        train(site, "decompensation", "ptsm")


def test_data_without_notes_loads_no_encoder(site):
    shutil.copytree(site / "raw", "raw", ignore=shutil.ignore_patterns("notes.*"))
    options = {"task": "sepsis", "model": "ptsm+cnm", "encoder": "./absent", **QUICK}
    run = vitalnotes.train("raw", out="run", **options)
    assert "Encoder" not in run.report.read_text(encoding="utf-8")


def test_a_run_is_replaced_only_on_request_and_keeps_the_users_files(site):
    train(site, "custom")
    Path("run/mine.txt").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        train(site, "custom", "clock")
    train(site, "custom", "clock", overwrite=True)
    assert json.loads(Path("run/metrics.json").read_text())["model"] == "clock"
    assert Path("run/mine.txt").read_text() == "mine"
