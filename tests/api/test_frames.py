import tomllib
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest

import vitalnotes
from tests.hospitals import ADMIT, at, reading, stay
from tests.tiny_encoder import WIDTH, write_tiny_encoder
from vitalnotes.sources.frames import frame_records

READERS = {
    pd.DataFrame: pd.read_csv,
    pl.DataFrame: lambda path: pl.read_csv(path, infer_schema_length=None, try_parse_dates=True),
    # Some notes have only a date, which Arrow would pad to midnight.
    pa.Table: lambda path: read_arrow(path, {"time": pa.string()} if path.stem == "notes" else {}),
}
QUICK = {"task": "mortality", "hours": 12, "effort": "quick"}


def read_arrow(path, types):
    return pyarrow.csv.read_csv(
        path,
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(column_types=types),
    )


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    return vitalnotes.simulate(tmp_path_factory.mktemp("frames"), stays=120, format="tables")


@pytest.fixture(scope="module")
def from_files(hospital, tmp_path_factory):
    root = tmp_path_factory.mktemp("from-files")
    return results(hospital, root / "run", cache=root / "cache")


def results(data, out, **cache):
    tested = vitalnotes.train(data, out=out, **QUICK, **cache).predictions
    scores = vitalnotes.predict(out, data, **cache)
    return tested, scores, vitalnotes.features(data, task="sepsis", **cache)


@pytest.mark.parametrize("kind", READERS)
def test_frames_give_what_their_files_give_and_come_back_in_kind(hospital, from_files, kind):
    frames = {n: READERS[kind](hospital / f"{n}.csv") for n in ("stays", "measurements", "notes")}
    for frame, table in zip(results(frames, "run"), from_files, strict=True):
        assert type(frame) is kind
        assert pa.table(frame).to_pylist() == table.to_pylist()
    assert [path.name for path in Path().iterdir()] == ["run"]
    assert "data" not in tomllib.loads(Path("run/config.toml").read_text())


def test_dates_that_a_library_padded_to_midnight_bring_a_caution(hospital):
    def doubts(reader):
        names = "stays", "measurements", "notes"
        return frame_records({n: reader(hospital / f"{n}.csv") for n in names})[1].doubts

    assert doubts(READERS[pa.Table]) == ()
    [doubt] = doubts(lambda path: read_arrow(path, {}))
    assert "are read as dates" in doubt


def test_an_index_categories_and_mixed_values_are_read(capsys):
    stays = pd.DataFrame([stay(7, admit_time=ADMIT)]).set_index("stay_id")
    readings = [reading(1, 80), reading(2, "Sinus", "rhythm"), reading(3, None), reading(3, "90")]
    measurements = pd.DataFrame(readings).assign(stay_id=7.0)
    measurements = measurements.astype({"variable": "category", "stay_id": "category"})
    got = vitalnotes.features({"stays": stays, "measurements": measurements}, task="sepsis")
    expected = [["7", 1, "heart_rate", 80], ["7", 2, "rhythm=sinus", 1], ["7", 3, "heart_rate", 90]]
    assert got.to_numpy().tolist() == expected
    assert "measurements: 1 of 4 rows are dropped: no value" in capsys.readouterr().err


def test_frames_can_be_ingested_and_embedded():
    measurements = pl.DataFrame([reading(1, 80)]).cast({"variable": pl.Categorical})
    summary = vitalnotes.ingest(
        {"stays": pl.DataFrame([stay()]), "measurements": measurements}, out="store"
    )
    assert summary.variables["heart_rate"].values == 1
    assert vitalnotes.features("store", task="sepsis")["value"].to_pylist() == [80]
    notes = {"notes": pd.DataFrame({"text": ["Fever.", "No pain.", "Fever."]})}
    vectors = vitalnotes.embed(notes, encoder=str(write_tiny_encoder("encoder")))
    assert vectors.shape == (3, WIDTH)
    assert (vectors[0] == vectors[2]).all()


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ({}, "stays: it is absent"),
        ({"stays": [stay()]}, "stays: it is a list"),
        ({"stays": pd.DataFrame([stay()]), "vitals": None}, "'vitals' is no table's name"),
        ({"stays": pd.DataFrame([stay(), stay(2, admit_time=f"x{at(0)}")])}, "row 2, column admit"),
    ],
)
def test_a_mistake_names_the_table(frames, message):
    with pytest.raises(vitalnotes.InputError, match=message):
        vitalnotes.cohort(frames, task="mortality")
