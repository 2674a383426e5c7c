import json
import shutil
from pathlib import Path

import pytest

import vitalnotes
from tests.tiny_encoder import write_tiny_encoder


@pytest.mark.parametrize("name", ["format-1"])
def test_a_kept_store_and_its_models_open_and_score_as_they_did(name):
    shutil.unpack_archive(Path(__file__).with_name(f"{name}.zip"), "kept")
    write_tiny_encoder("encoder")
    for model, expected in json.loads(Path("kept/expected.json").read_text()).items():
        scores = vitalnotes.predict(f"kept/{model}", "kept/store")["probability"].to_pylist()
        # Processors differ in the precision at which they encode notes.
        assert scores == pytest.approx(expected, abs=0.01), model
        assert max(expected) - min(expected) > 0.1, model
    assert len(vitalnotes.cohort("kept/store", task="custom", hours=6)) == 80
