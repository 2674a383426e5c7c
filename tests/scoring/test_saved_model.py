import shutil
from pathlib import Path

import pytest

import vitalnotes
from tests.tiny_encoder import write_tiny_encoder


def test_a_run_finds_an_encoder_that_was_a_relative_folder(tmp_path, monkeypatch):
    data = vitalnotes.simulate(tmp_path / "data", stays=120, format="tables")
    write_tiny_encoder("project/models/bert")
    monkeypatch.chdir("project")
    options = {"task": "sepsis", "model": "cnm", "network": {"epochs": 1}}
    vitalnotes.train(data, out="runs/one", encoder="models/bert", **options)
    monkeypatch.chdir(tmp_path)
    scores = vitalnotes.predict("project/runs/one", data)

    Path("project").rename("copied")
    assert vitalnotes.predict("copied/runs/one", data) == scores

    shutil.move("copied/models/bert", "elsewhere")
    with pytest.raises(vitalnotes.InputError, match=r"--encoder .*no such folder"):
        vitalnotes.predict("copied/runs/one", data)
    assert vitalnotes.predict("copied/runs/one", data, encoder="elsewhere") == scores
