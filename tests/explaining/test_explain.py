import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.explaining.planted import PLANTED
from vitalnotes.cli import app
from vitalnotes.errors import InputError


@pytest.mark.parametrize("model", ["ensemble", "ptsm+cnm", "crossmodal"])
def test_a_planted_sentence_puts_its_note_first_and_one_of_its_words_in_the_top_five(
    trained, model
):
    ward = trained(model)
    firsts = [ward.explain(stay)["notes"][0] for stay in ward.positives]
    found = [
        PLANTED in note["text"] and {"mottled", "rigors"} & {w["word"] for w in note["words"][:5]}
        for note in firsts
    ]
    assert sum(map(bool, found)) >= 0.9 * len(found) > 0


@pytest.mark.parametrize("model", ["ensemble", "ptsm"])
def test_a_planted_variable_ranks_first_in_each_stay_and_overall(trained, model):
    ward = trained(model, "sbp")
    assert {ward.explain(stay)["variables"][0]["variable"] for stay in ward.positives[:4]} == {
        "sbp"
    }
    overall = ward.run.metrics["explanations"]
    assert overall["variables"][0]["name"] == "sbp"
    assert overall["trials"][0]["passed"]


def test_the_report_holds_attention_to_the_same_test_and_no_note_text(trained):
    overall = trained("crossmodal").run.metrics["explanations"]
    trials = {(trial["removed"], trial["ranking"]): trial for trial in overall["trials"]}
    assert {("notes", "cross-attention"), ("words", "attention rollout")} < set(trials)
    assert trials["notes", "contribution"]["passed"]
    assert "rigors" not in json.dumps(overall)


def test_the_json_file_is_sorted_and_agrees_with_the_runs_prediction(trained):
    ward = trained("crossmodal")
    predicted = ward.run.predictions.to_pylist()[3]
    returned = ward.explain(predicted["stay_id"], out="stay.json")
    found = json.loads(Path("stay.json").read_text())
    assert found == returned
    assert [row["hour"] for row in found["hours"]] == [*range(1, 9)]
    assert found["hours"][-1]["probability"] == pytest.approx(predicted["probability"], abs=1e-5)
    for parts in found["variables"], found["notes"], found["notes"][0]["words"]:
        contributions = [part["contribution"] for part in parts]
        assert contributions == sorted(contributions, reverse=True)
    assert sum(note["attention"] for note in found["notes"]) == pytest.approx(1, abs=1e-5)
    assert found["cautions"] == []


def test_an_earlier_hour_sees_nothing_later_and_says_that_it_is_not_calibrated(trained):
    ward = trained("ensemble")
    whole, early = (ward.explain(ward.positives[0], hour=hour) for hour in (None, 3))
    assert early["hours"] == whole["hours"][:3]
    assert sorted(note["hour"] for note in early["notes"]) == [2, 3]
    assert "not trained or calibrated for hour 3" in early["cautions"][0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stay": "none"}, "has no such stay"),
        ({"hour": 9}, "scored up to hour 8"),
        ({"hour": 0}, "Give 1 to 8"),
        ({"target": "x"}, "Choose one of: custom"),
        ({"out": "stay.csv"}, ".html or .json"),
        ({"as_of": "2120-01-01 14:00"}, "fails 'Ended, or has reached the hour'"),
    ],
)
def test_a_mistake_is_named(trained, options, message):
    with pytest.raises(InputError, match=message):
        trained("ensemble").explain(**{"stay": "0"} | options)


def test_a_runs_report_is_never_replaced_by_a_page_of_notes(trained):
    ward = trained("ensemble")
    with pytest.raises(InputError, match="the run's own files"):
        ward.explain("0", out=ward.run.report)


def test_the_command_writes_the_file(trained):
    ward = trained("ensemble")
    words = [ward.run.folder, ward.data, "--stay", "0", "--hour", "4", "--out", "stay.json"]
    assert CliRunner().invoke(app, ["explain", *map(str, words)]).exit_code == 0
    assert json.loads(Path("stay.json").read_text())["hour"] == 4
