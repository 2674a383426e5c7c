"""Predict ICU outcomes from vital signs, labs and clinical notes.

Each command of `vitalnotes` is a function here, with the same names for its options.
"""

from vitalnotes.api.data import cohort, download, embed, features, ingest, simulate
from vitalnotes.api.runs import demo, predict, train
from vitalnotes.errors import InputError
from vitalnotes.version import __version__

__all__ = [
    "InputError",
    "__version__",
    "cohort",
    "demo",
    "download",
    "embed",
    "features",
    "ingest",
    "predict",
    "simulate",
    "train",
]
