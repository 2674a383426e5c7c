import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def open_data():
    """The folder of open data sets; the right answers lie in `../reference` beside it."""
    if "VITALNOTES_TEST_DATA" not in os.environ:
        pytest.skip("VITALNOTES_TEST_DATA is not set")
    return Path(os.environ["VITALNOTES_TEST_DATA"]).resolve()


@pytest.fixture(autouse=True)
def _work_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
