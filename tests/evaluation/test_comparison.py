import json
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from tests.evaluation.examples import calibrated
from vitalnotes import InputError, compare
from vitalnotes.cli import app

OURS = """patient_id,stay_id,hour,target,label,probability,alert
p,01,24,sepsis,1,0.9,1
q,02,24,sepsis,0,0.7,1
r,03,24,sepsis,1,0.6,1
r,04,24,sepsis,0,0.2,0
s,05,24,sepsis,0,0.2,0
t,06,24,sepsis,,0.2,0
"""
THEIRS = (
    "Stay ID;Hour;Probability\n04;24;0,1\n03;24.0;0,8\n02;24;0,3\n01;24;0,9\n06;24;0\n01;25;1\n"
)


def files(theirs=THEIRS, ours=OURS):
    Path("run").mkdir()
    Path("run/predictions.csv").write_text(ours)
    Path("theirs.csv").write_text(theirs)
    return "run", "theirs.csv"


def test_differences_are_of_the_shared_samples_with_labels_from_either():
    result = compare(*files(), out="out.json")
    assert (result["samples"], result["patients"], result["without_label"]) == (4, 3, 1)
    assert [model["not_shared"] for model in result["models"].values()] == [1, 1]
    differences = result["differences"]["theirs.csv"]
    assert differences["auroc"]["value"] == pytest.approx(1 - 3 / 4)
    assert differences["brier"]["value"] == pytest.approx((0.15 - 0.70) / 4)
    assert "f1" not in differences
    assert json.loads(Path("out.json").read_text()) == result
    assert compare("theirs.csv", "run")["differences"]["run"]["auroc"]["value"] == -1 / 4


def test_the_command_prints_a_table():
    output = CliRunner().invoke(app, ["compare", *files()]).stdout
    assert "4 shared samples from 3 patients" in output
    assert "auroc 0.750 1.000 +0.250" in " ".join(output.split())


def frame(labels, probabilities):
    stays = pd.DataFrame({"stay_id": range(len(labels)), "hour": 1})
    return stays.assign(label=labels.ravel(), probability=probabilities.ravel())


def test_pairing_shows_a_difference_that_separate_intervals_hide():
    labels, probabilities = calibrated(400)
    better = (probabilities + 0.02 * labels) / 1.02
    frame(labels, better).sample(frac=1, random_state=0).to_parquet("better.parquet")
    result = compare(frame(labels, probabilities), "better.parquet")
    first, second = (model["auroc"] for model in result["models"].values())
    difference = result["differences"]["better.parquet"]["auroc"]
    assert second["low"] < first["value"]
    assert difference["low"] > 0
    expected = roc_auc_score(labels, better) - roc_auc_score(labels, probabilities)
    assert difference["value"] == pytest.approx(expected)
    assert result["resampled"] == "stays"


def test_several_targets_are_averaged():
    labels, probabilities = calibrated(50, targets=2)
    long = pd.concat(frame(labels[:, t], probabilities[:, t]).assign(target=t) for t in (0, 1))
    result = compare(long, long.assign(probability=0.5))
    expected = 0.5 - roc_auc_score(labels, probabilities)
    assert result["differences"]["predictions 2"]["auroc"]["value"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        (
            "stay_id,hour,probability,label\n01,24,0.5,0",
            "line 2, column label: the label conflicts",
        ),
        ("stay_id,hour,probability,patient_id\n01,24,0.5,z", "patient_id conflicts"),
        ("stay_id,hour,probability\n01,24,0.5\n01,24,0.6", "line 3.*listed twice"),
        ("stay_id,hour,probability\n1,24,0.5", "share no sample"),
        ("stay_id,hour,probability\n06,24,0.5", "no shared sample has a label"),
        ("stay_id,hour,probability,target\n01,24,0.5,mortality", "targets are not those of run"),
        ("stay_id,hour,probability\n01,24,1.5", "no probability"),
        ("stay_id,hour,probability\n01,2.5,0.5", "no whole hour"),
        ("stay_id,hour,probability\n,24,0.5", "stay_id: it is empty"),
        ("stay_id,hour,score\n01,24,0.5", "no column probability"),
        ("stay_id,hour,probability\n", "no rows"),
    ],
)
def test_files_that_cannot_be_compared_are_refused(theirs, message):
    with pytest.raises(InputError, match=message):
        compare(*files(theirs), out="out.json")
    assert not Path("out.json").exists()


def test_utility_is_compared_only_where_the_labels_place_the_onset():
    hours = pd.DataFrame({"stay_id": "a", "hour": range(1, 25), "target": "sepsis-onset"})
    never = hours.assign(label=hours.hour >= 14, probability=0.5, alert=0)
    timely = never.assign(alert=(hours.hour > 8) & (hours.hour < 24))
    assert compare(never, timely)["differences"]["predictions 2"]["utility"]["value"] == 1
    assert "utility" not in compare(never[::4], timely[::4])["differences"]["predictions 2"]
