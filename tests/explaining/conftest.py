from functools import cache
from types import SimpleNamespace

import pytest

import vitalnotes
from tests.explaining.planted import planted_hospital
from tests.tiny_encoder import write_tiny_encoder


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Trains each model once on each planted hospital."""
    home = tmp_path_factory.mktemp("explaining")
    encoder = str(write_tiny_encoder(home / "encoder"))
    hospital = cache(lambda where: planted_hospital(home / where, where))

    @cache
    def train(model, where="sentence"):
        data, out = hospital(where), home / f"{model}-{where}"
        network = {"epochs": 15, "learning_rate": 5e-3, "width": 16, "layers": 1}
        options = {"task": "custom", "hours": 8, "encoder": encoder, "network": network}
        run = vitalnotes.train(data, out=out, model=model, cache=home / "cache", **options)
        return SimpleNamespace(
            run=run,
            data=data,
            positives=[r["stay_id"] for r in run.predictions.to_pylist() if r["label"]][:10],
            explain=lambda stay, **more: vitalnotes.explain(
                out, data, stay=stay, cache=home / "cache", **more
            ),
        )

    return train
