"""Models by name. Each is imported on first use, so that trees never wait for PyTorch."""

from pkgutil import resolve_name

from vitalnotes.errors import unknown_value
from vitalnotes.models.model import ModelKind

MODELS = {
    "ptsm+cnm": "vitalnotes.models.fusion:PTSM_CNM",
    "ptsm": "vitalnotes.models.fusion:PTSM",
    "cnm": "vitalnotes.models.fusion:CNM",
    "boosted": "vitalnotes.models.boosted:BOOSTED",
    "clock": "vitalnotes.models.boosted:CLOCK",
}


def check_model(name: str) -> None:
    if name not in MODELS:
        raise unknown_value("--model", name, MODELS)


def find_model(name: str) -> ModelKind:
    check_model(name)
    return resolve_name(MODELS[name])
