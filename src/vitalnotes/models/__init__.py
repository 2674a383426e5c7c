"""Models by name. Each is imported on first use, so that trees never wait for PyTorch."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from vitalnotes.errors import unknown_value

if TYPE_CHECKING:
    from vitalnotes.models.model import ModelKind

DEFAULT_MODEL = "ensemble"

MODELS = {
    "ptsm+cnm": "vitalnotes.models.fusion:PTSM_CNM",
    "ptsm": "vitalnotes.models.fusion:PTSM",
    "cnm": "vitalnotes.models.fusion:CNM",
    "lstm+cnm": "vitalnotes.models.fusion:LSTM_CNM",
    "bilstm+cnm": "vitalnotes.models.fusion:BILSTM_CNM",
    "gru+cnm": "vitalnotes.models.fusion:GRU_CNM",
    "ptsm+word2vec": "vitalnotes.models.fusion:PTSM_WORD2VEC",
    "ptsm+fasttext": "vitalnotes.models.fusion:PTSM_FASTTEXT",
    "ptsm+elmo": "vitalnotes.models.fusion:PTSM_ELMO",
    "crossmodal": "vitalnotes.models.hourly:CROSSMODAL",
    "crossmodal-series": "vitalnotes.models.hourly:CROSSMODAL_SERIES",
    "crossmodal-notes": "vitalnotes.models.hourly:CROSSMODAL_NOTES",
    "lstm": "vitalnotes.models.hourly:LSTM",
    "lstm-notes": "vitalnotes.models.hourly:LSTM_NOTES_ONLY",
    "lstm+notes": "vitalnotes.models.hourly:LSTM_WITH_NOTES",
    "ensemble": "vitalnotes.models.ensemble:ENSEMBLE",
    "boosted": "vitalnotes.models.boosted:BOOSTED",
    "clock": "vitalnotes.models.boosted:CLOCK",
}


def check_model(name: str) -> None:
    if name not in MODELS:
        raise unknown_value("--model", name, MODELS)


def find_model(name: str) -> "ModelKind":
    check_model(name)
    return resolve_name(MODELS[name])
