"""The settings of the sepsis paper's models, and that paper's method."""

from typing import Any

from pydantic import Field

from vitalnotes.settings.checked import Checked

MODELS = (
    *("ptsm+cnm", "ptsm", "cnm", "lstm+cnm", "bilstm+cnm", "gru+cnm"),
    *("ptsm+word2vec", "ptsm+fasttext", "ptsm+elmo"),
)


class SepsisPaperSettings(Checked):
    interpolation: int = Field(default=4, gt=0, le=512)  # I
    series_hours: int | None = Field(default=None, gt=0)  # read only the first hours' series


def defaults(model: str, task: str) -> dict[str, Any]:
    """What trains best."""
    return {}


def preset(model: str, task: str) -> dict[str, Any]:
    """The paper's own method."""
    return {"variables": "sepsis"}
