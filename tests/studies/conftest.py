import pytest

import vitalnotes
from tests.tiny_encoder import write_tiny_encoder

QUICK = {"network": {"layers": 1, "width": 16, "epochs": 1}, "boosted": {"rounds": 10}}


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("studies")
    vitalnotes.simulate(root / "raw", stays=160, format="tables", seed=1)
    vitalnotes.ingest(root / "raw", out=root / "store")
    write_tiny_encoder(root / "encoder")
    return root


@pytest.fixture
def shared(site):
    return {"encoder": str(site / "encoder"), **QUICK}


@pytest.fixture
def study(site, shared):
    """In this process, with a cache of the test's own."""

    def run(name, out="study", data=site / "store", **options):
        where = {} if "scheduler" in options else {"workers": 1}
        return vitalnotes.study(name, data, out=out, **where | shared | options)

    return run
