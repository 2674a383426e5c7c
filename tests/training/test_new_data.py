import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import vitalnotes
from vitalnotes import InputError
from vitalnotes.cli import app


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A hospital with a run, and another hospital."""
    home = tmp_path_factory.mktemp("home")
    vitalnotes.simulate(home / "here", stays=200, format="tables")
    vitalnotes.simulate(home / "there", stays=120, format="tables", seed=1)
    stays = pd.read_csv(home / "there/stays.csv", dtype=str)
    stays["Care Team"] = ["<i>solo</i>", *["blue", "red"] * 60][: len(stays)]
    stays.to_csv(home / "there/stays.csv", index=False)
    options = {"task": "decompensation", "effort": "quick", "cache": home / "cache"}
    vitalnotes.train(home / "here", out=home / "run", **options)
    return home


def evaluate(home, data="there", out="out", **options):
    return vitalnotes.evaluate(home / "run", home / data, out=out, cache=home / "cache", **options)


def test_on_the_training_data_only_the_test_patients_are_left(home):
    trained = json.loads((home / "run/metrics.json").read_text())
    vitalnotes.ingest(home / "here", out="store")
    metrics = evaluate(home, Path("store").absolute()).metrics
    seen = sum(trained["splits"][name]["stays"] for name in ("train", "validation"))
    assert metrics["left_out"] == {"trained_on": seen, "same_patient": 0}
    assert metrics["test"] == trained["test"]
    assert Path("out/predictions.csv").read_text() == (home / "run/predictions.csv").read_text()


def test_another_hospital_is_tested_whole_and_by_group(home):
    run = evaluate(home, by="care team")
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "metrics.json",
        "predictions.csv",
        "report.html",
    ]
    assert run.metrics["left_out"] == {"trained_on": 0, "same_patient": 0}
    assert {"month", "sex", "age", "care_team"} <= run.metrics["groups"].keys()
    rows = pd.read_csv("out/predictions.csv").merge(pd.read_csv(home / "there/stays.csv"))
    for groups in run.metrics["groups"].values():
        assert sum(group["samples"] for group in groups.values()) == len(rows)
    teams, red = run.metrics["groups"]["care_team"], rows[rows["Care Team"] == "red"]
    assert teams["red"]["auroc"]["value"] == pytest.approx(
        roc_auc_score(red.label, red.probability)
    )
    assert teams["<i>solo</i>"].keys() == {"patients", "samples"}
    html = run.report.read_text()
    assert "fewer than 5 patients: &lt;i&gt;solo&lt;/i&gt;" in html
    assert "Lead time" in html
    assert not re.search(r"\b(nan|None)\b", html)


def test_shifted_dates_give_no_months(home):
    vitalnotes.simulate("mimic", stays=40, seed=2)
    assert "month" not in evaluate(home, Path("mimic").absolute()).metrics["groups"]


def test_logged_scores_are_judged_by_the_datas_labels_and_gaps_are_counted(home):
    samples = vitalnotes.cohort(home / "there", task="decompensation", cache=home / "cache")
    log = samples.to_pandas().iloc[7:]
    log = log.assign(probability=0.2 + 0.6 * log.label, alert=log.label, label=1 - log.label)
    strays = pd.DataFrame({"stay_id": ["x", log.stay_id.iloc[0]], "hour": [9, 9999]})
    pd.concat([log, strays.assign(probability=0.5, alert=0)]).to_csv("log.csv", index=False)
    run = evaluate(home, predictions="log.csv")
    assert run.metrics["test"]["auroc"]["value"] == run.metrics["test"]["f1"]["value"] == 1
    assert run.metrics["logged"]["samples_without_score"] == 7
    assert run.metrics["logged"]["scores_without_sample"] == 2
    assert len(run.predictions) == len(log)
    assert "Alerts were logged" in run.report.read_text()


def test_a_log_without_alerts_takes_the_models_threshold(home):
    scored = evaluate(home)
    log = scored.predictions.select(["stay_id", "hour", "probability"])
    assert evaluate(home, out="again", predictions=log).metrics["test"] == scored.metrics["test"]


def test_the_command_replaces_only_an_evaluation_and_only_when_told(home):
    command = ["evaluate", str(home / "run"), str(home / "there"), "--out", "out", "--by", "sex"]
    assert "Alerts a day" in CliRunner().invoke(app, command).stdout
    with pytest.raises(InputError, match="--overwrite"):
        evaluate(home)
    with pytest.raises(InputError, match="holds the --predictions file"):
        evaluate(home, predictions="out/predictions.csv", overwrite=True)
    with pytest.raises(InputError, match="holds a trained run"):
        evaluate(home, out=home / "run", overwrite=True)
    assert evaluate(home, overwrite=True).report.exists()


def test_mistakes_leave_no_folder(home):
    with pytest.raises(InputError, match=r"'ward' is unknown.*care_team"):
        evaluate(home, by="ward")
    Path("log.csv").write_text("stay_id,hour,probability\nx,5,0.1\n")
    with pytest.raises(InputError, match="scores none"):
        evaluate(home, predictions="log.csv")
    shutil.copytree(home / "here", "seen")
    stays = pd.read_csv("seen/stays.csv")
    tested = pd.read_csv(home / "run/predictions.csv").patient_id
    stays[~stays.patient_id.isin(tested)].to_csv("seen/stays.csv", index=False)
    with pytest.raises(InputError, match="the patient of every stay"):
        evaluate(home, Path("seen").absolute())
    assert not Path("out").exists()


def test_a_run_carries_the_quick_checks(home):
    checks = json.loads((home / "run/metrics.json").read_text())["checks"]
    assert {"future", "splits"} <= {check["check"] for check in checks}
    assert all(check["question"] in (home / "run/report.html").read_text() for check in checks)


def test_the_manuals_own_model_is_compared_on_the_runs_test_samples(home):
    manual = (Path(__file__).parents[2] / "docs/new-patients.md").read_text(encoding="utf-8")
    shutil.copytree(home / "run", "run")
    names = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    assert [model["not_shared"] for model in names["comparison"]["models"].values()] == [0, 0]
    test, train = names["test"], names["train"]
    assert names["comparison"]["samples"] == len(test.labels)
    assert not set(test.charts.stay_ids) & set(train.charts.stay_ids)

    ages = pd.read_csv(home / "here/stays.csv", dtype={"stay_id": str}).set_index("stay_id").age
    latest = test.latest()[:, [str(series) for series in test.charts.series].index("age")]
    expected = pd.to_numeric(ages[test.samples["stay_id"].to_pylist()]).clip(upper=91.4)
    assert latest == pytest.approx(expected.to_numpy())
