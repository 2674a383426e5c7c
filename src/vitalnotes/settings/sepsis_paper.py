"""The settings of the sepsis paper's models, and that paper's method."""

from typing import Any

from pydantic import Field

from vitalnotes.settings.checked import Checked

MODELS = (
    *("ptsm+cnm", "ptsm", "cnm", "lstm+cnm", "bilstm+cnm", "gru+cnm"),
    *("ptsm+word2vec", "ptsm+fasttext", "ptsm+elmo"),
)


class SepsisPaperSettings(Checked):
    """With the settings that all networks share, these cover its Tables 2 and 3."""

    interpolation: int = Field(default=4, gt=0, le=512)  # I
    series_hours: int | None = Field(default=None, gt=0)  # read only the first hours' series
    values_only: bool = False  # no sizes, and no marks for what was measured
    class_weight: float | None = Field(default=None, ge=1e-6)  # of a negative; a positive has 1

    recurrent_layers: int = Field(default=1, gt=0, le=16)
    hidden_units: int = Field(default=64, gt=0, le=4096)

    sequence_length: int | None = Field(default=None, ge=8)  # join the notes, and cut them here
    fine_tune: bool = False
    encoder_rate_share: float = Field(default=0.05, gt=0, le=1)  # of the learning rate

    word_width: int = Field(default=64, gt=0, le=1024)
    word_epochs: int | None = Field(default=None, gt=0)  # by default, more for less text
    word_window: int = Field(default=5, gt=0, le=1000)
    negative_samples: int = Field(default=10, gt=0, le=10_000)
    ngram_length: int = Field(default=5, ge=2, le=32)
    buckets: int = Field(default=20_000, gt=0, le=2_000_000)
    elmo_bidirectional: bool = True


def defaults(model: str, task: str) -> dict[str, Any]:
    """What trains best."""
    return {}


def preset(model: str, task: str) -> dict[str, Any]:
    """The paper's own method. Each hyperparameter is our pick from its Tables 2 and 3."""
    table_2 = {
        "learning_rate": 5e-5,
        "dropout": 0.1,
        "batch_size": 8,
        "activation": "relu",
        "epochs": 5,
        "sequence_length": 512,
        "layers": 4,
        "interpolation": 12,
        "width": 128,
        "class_weight": 0.6,
    }
    table_3 = {
        "recurrent_layers": 2,
        "hidden_units": 150,
        "word_window": 5,
        "negative_samples": 10,
        "ngram_length": 5,
        "buckets": 2000,
        "elmo_bidirectional": True,
    }
    plain_adam = {"weight_decay": 0, "average_weights": False, "encoder_rate_share": 1}
    inputs = {"values_only": True, "fine_tune": model.endswith("cnm")}
    return {"variables": "sepsis", "network": table_2 | table_3 | plain_adam | inputs}
