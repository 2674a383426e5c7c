import pytest

import vitalnotes
from tests.hospitals import own
from tests.knocks.site import tables
from tests.trained_runs import trained


def test_predict_says_when_the_model_has_learnt_the_labels(command):
    said = command("predict {site}/run {site}/store --out out.csv")[1]
    assert "learnt from about 76% of the labelled stays" in said  # 64 of 84
    given = tables()
    own(given["stays"], given["measurements"])
    assert "learnt from" not in command("predict {site}/run data --out out.csv")[1]


def test_predict_says_when_the_model_reads_the_future(site, tmp_path_factory, capsys):
    vitalnotes.predict(trained(tmp_path_factory, "sepsis", protocol="paper").folder, site / "store")
    assert "reads facts before they are known" in capsys.readouterr().err


def test_settings_without_effect_are_named(site):
    options = {"note_types": ["nursing"], "boosted": {"rounds": 3}, "effort": "quick"}
    run = vitalnotes.train(site / "store", task="custom", out="run", **options)
    first, second, *others = run.metrics["cautions"]
    assert "note_types: nursing" in first
    assert second == "The model ensemble does not use what was set for `boosted`."
    assert not [caution for caution in others if "what was set" in caution]


def test_a_stays_label_is_not_taken_for_that_of_each_of_its_hours(site):
    given = tables()
    data = own(**given | {"labels": [row | {"hour": 6} for row in given["labels"]]})
    vitalnotes.train(data, task="custom", model="clock", out="run")
    with pytest.raises(vitalnotes.InputError, match="these labels have no hour"):
        vitalnotes.evaluate("run", site / "store", out="out")
    assert vitalnotes.predict("run", site / "store")["label"].unique().to_pylist() == [None]
