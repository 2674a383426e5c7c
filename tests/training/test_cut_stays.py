"""The central promise: the prediction at hour h is the same whatever happens after h."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vitalnotes
from tests.trained_runs import hospital, rows_of, trained
from vitalnotes.api.preparing import open_records
from vitalnotes.auditing.future import check_future
from vitalnotes.scoring.saved_model import load_model
from vitalnotes.sources.physionet2019 import _CONSTANT, _HOURLY
from vitalnotes.tasks import find_task
from vitalnotes.tasks.cohort import draw_samples


@pytest.fixture(scope="module", params=["ensemble", "boosted", "crossmodal", "lstm+notes"])
def run(request, tmp_path_factory):
    return trained(tmp_path_factory, "decompensation", request.param)


@pytest.fixture(scope="module", params=["mimic3", "mimic4", "eicu"])
def records(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("source")
    return open_records(vitalnotes.simulate(root / "raw", stays=8, format=request.param), root)


def risks(table):
    return {(row["stay_id"], row["hour"]): row["probability"] for row in table.to_pylist()}


def known_at(row):
    """A date alone counts from the end of its day."""
    times = filter(None, (row["time"], row.get("entered_time")))
    return max(datetime.fromisoformat(t) + timedelta(days=len(t) == 10) for t in times)


@settings(max_examples=5)
@given(data=st.data())
def test_an_extract_made_at_an_hour_scores_as_the_whole_stay_does(run, tmp_path_factory, data):
    whole = risks(run.predictions)
    name, hour = data.draw(st.sampled_from(sorted(whole)))
    rows = rows_of(hospital(tmp_path_factory), {name})
    [stay] = rows.pop("stays")
    moment = datetime.fromisoformat(stay["admit_time"]) + timedelta(hours=hour)
    cut = {table: [row for row in own if known_at(row) <= moment] for table, own in rows.items()}
    cut["stays"] = [stay | dict.fromkeys(("discharge_time", "death_time", "sepsis_time"), "")]
    frames = {table: pa.Table.from_pylist(own) for table, own in cut.items()}
    expected = {key: risk for key, risk in whole.items() if key[0] == name and key[1] <= hour}
    got = vitalnotes.predict(run.folder, frames, as_of=moment)
    assert risks(got) == pytest.approx(expected, abs=1e-5)


def test_no_sources_future_changes_a_prediction(run, records):
    saved = load_model(run.folder, None)
    samples = draw_samples(find_task("decompensation"), records, saved.settings, labelled=False)
    verdict = check_future(saved, records, samples, most_stays=8)
    assert verdict.result == "passed", verdict.evidence
    assert " 0 predictions" not in verdict.evidence


def test_a_challenge_file_cut_at_any_hour_scores_as_the_whole_one_does(run):
    random = np.random.default_rng(0)
    blank = dict.fromkeys([*_HOURLY, "Age", "Gender", *_CONSTANT, "ICULOS", "SepsisLabel"], "NaN")
    lines = []
    for hour in range(1, 41):
        pulse, pressure = random.normal((90, 120), 10).round()
        row = blank | {"HR": pulse, "SBP": pressure, "Age": 60, "ICULOS": hour, "SepsisLabel": 0}
        lines.append("|".join(map(str, row.values())))
    Path("set").mkdir()
    for hours in (5, 6, 13, 24, 25, 39, 40):
        text = "\n".join(["|".join(blank), *lines[:hours], ""])
        Path(f"set/p{hours:06}.psv").write_text(text)
    got = risks(vitalnotes.predict(run.folder, "set"))
    assert len({name for name, _ in got}) == 7
    assert got == pytest.approx({key: got["p000040", key[1]] for key in got}, abs=1e-5)
