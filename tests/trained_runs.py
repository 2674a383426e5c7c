"""One simulated hospital and its runs, each made once for all the tests that only read them."""

import csv
from functools import cache

import vitalnotes
from tests.tiny_encoder import write_tiny_encoder

_QUICK = {
    "effort": "quick",
    "network": {"epochs": 1, "width": 8},
    "boosted": {"rounds": 8, "learning_rate": 0.3},
}


def hospital(tmp_path_factory):
    return _hospital(tmp_path_factory.getbasetemp() / "shared-hospital")


@cache
def _hospital(root):
    write_tiny_encoder(root / "encoder")
    return vitalnotes.simulate(root / "data", stays=150, format="tables")


def trained(tmp_path_factory, task, model="boosted", protocol="safe"):
    return _trained(hospital(tmp_path_factory), task, model, protocol)


@cache
def _trained(data, task, model, protocol):
    out, encoder = data.parent / f"{task}-{model}-{protocol}", str(data.parent / "encoder")
    options = {"task": task, "model": model, "protocol": protocol, "encoder": encoder}
    return vitalnotes.train(data, out=out, cache=data.parent / "cache", **options, **_QUICK)


def rows_of(data, ids):
    """Some stays' rows of the files, as a request's lists."""
    names = "stays", "measurements", "notes"
    return {name: [r for r in _rows(data / f"{name}.csv") if r["stay_id"] in ids] for name in names}


@cache
def _rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
