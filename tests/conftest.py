import os
import sys
from functools import partial
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

from vitalnotes.api import demonstration
from vitalnotes.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def open_data():
    """The folder of open data sets; the right answers lie in `../reference` beside it."""
    if "VITALNOTES_TEST_DATA" not in os.environ:
        pytest.skip("VITALNOTES_TEST_DATA is not set")
    return Path(os.environ["VITALNOTES_TEST_DATA"]).resolve()


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs a line in this process, and gives the exit code, the output and the errors."""

    def run(line):
        monkeypatch.setattr(sys, "argv", ["vitalnotes", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def quick_demo(monkeypatch):
    network = {"epochs": 1, "width": 8, "layers": 1}
    monkeypatch.setattr(demonstration, "train", partial(demonstration.train, network=network))


@pytest.fixture(autouse=True, scope="session")
def _wait_for_no_disk():
    """The tests of flushing bring back the real call."""
    with mock.patch.object(os, "fsync"):
        yield


@pytest.fixture(autouse=True)
def _work_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
