import json
from pathlib import Path

import pytest

import vitalnotes
from tests.hospitals import note, own, reading, stay
from tests.knocks.site import tables

YEAR = 365 * 24
ODD = Path('l\'hôpital "St Ö" [1] 100%')


def test_odd_stays_in_an_odd_folder_are_trained_on_scored_and_explained():
    given = tables()
    given["stays"] += [stay("year", YEAR), stay("wordy", 30), stay("blank", 30), stay("back", -1)]
    given["measurements"] += [reading(h, 80, stay_id="year") for h in range(1, YEAR, 40)]
    given["notes"] += [note(h, "Lungs clear.", stay_id="year") for h in range(1, YEAR, 400)]
    wordy = "Skin warm and dry, wound unchanged since the last dressing, lungs clear. " * 14_000
    given["notes"] += [note(2, wordy, stay_id="wordy"), note(2, "", stay_id="blank")]
    hours = {"year": YEAR, "wordy": 24, "blank": 24}
    given["labels"] = [row | {"hour": 24} for row in given["labels"]]
    given["labels"] += [{"stay_id": name, "hour": hour, "label": 0} for name, hour in hours.items()]
    data, shared = own(folder=ODD / "data", **given), {"cache": ODD / "cache"}
    run = vitalnotes.train(data, task="custom", effort="quick", out=ODD / "run", **shared)
    assert "temperature" in run.metrics["method"]["Variables"]

    rows = vitalnotes.predict(ODD / "run", data, out=ODD / "é.csv", **shared).to_pylist()
    risks = {row["stay_id"]: row["probability"] for row in rows}
    assert all(0 < risk < 1 for risk in risks.values())
    assert "back" not in risks
    for name, hour in hours.items():
        told = vitalnotes.explain(ODD / "run", data, stay=name, out=ODD / "é.html", **shared)
        last = told["hours"][-1]
        assert (last["hour"], last["probability"]) == (hour, pytest.approx(risks[name]))
        json.dumps(told, allow_nan=False)
    assert vitalnotes.splits(config=ODD / "run/config.toml", **shared)["test"].labels.size
    assert vitalnotes.compare(ODD / "run", ODD / "é.csv")["samples"] == len(run.predictions)
