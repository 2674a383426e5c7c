import csv
from functools import cache

import pytest

import vitalnotes
from tests.tiny_encoder import write_tiny_encoder


@pytest.fixture(scope="session")
def hospital(tmp_path_factory):
    return vitalnotes.simulate(
        tmp_path_factory.mktemp("served") / "data", stays=150, format="tables"
    )


@pytest.fixture(scope="session")
def trained(hospital):
    """The run of a task and a model, trained once."""
    encoder = str(write_tiny_encoder(hospital.parent / "encoder"))
    quick = {"network": {"epochs": 1, "width": 8}, "boosted": {"rounds": 8, "learning_rate": 0.3}}

    @cache
    def run(task, model, protocol):
        out = hospital.parent / f"{task}-{model}-{protocol}"
        options = {"task": task, "model": model, "protocol": protocol, "encoder": encoder}
        return vitalnotes.train(hospital, out=out, cache=out.parent / "cache", **options, **quick)

    return lambda task, model="boosted", protocol="safe": run(task, model, protocol)


@pytest.fixture(scope="session")
def rows_of(hospital):
    """Some stays' rows of the files, as a request's lists."""
    tables = {}
    for name in ("stays", "measurements", "notes"):
        with (hospital / f"{name}.csv").open(newline="", encoding="utf-8") as file:
            tables[name] = list(csv.DictReader(file))
    return lambda ids: {
        name: [row for row in rows if row["stay_id"] in ids] for name, rows in tables.items()
    }
