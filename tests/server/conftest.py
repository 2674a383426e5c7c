from functools import partial

import pytest

from tests import trained_runs


@pytest.fixture(scope="session")
def hospital(tmp_path_factory):
    return trained_runs.hospital(tmp_path_factory)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    return partial(trained_runs.trained, tmp_path_factory)


@pytest.fixture(scope="session")
def rows_of(hospital):
    return partial(trained_runs.rows_of, hospital)
