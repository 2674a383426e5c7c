"""Predict ICU outcomes from vital signs, labs and clinical notes.

Each command of `vitalnotes` is a function here, with the same names for its options.
"""

from vitalnotes.api.auditing import audit
from vitalnotes.api.data import cohort, download, embed, features, ingest, simulate
from vitalnotes.api.demonstration import demo
from vitalnotes.api.explaining import explain
from vitalnotes.api.judging import compare, evaluate, splits
from vitalnotes.api.runs import predict, train
from vitalnotes.api.serving import serve, serving
from vitalnotes.api.studying import study
from vitalnotes.errors import InputError
from vitalnotes.version import __version__

__all__ = [
    "InputError",
    "__version__",
    "audit",
    "cohort",
    "compare",
    "demo",
    "download",
    "embed",
    "evaluate",
    "explain",
    "features",
    "ingest",
    "predict",
    "serve",
    "serving",
    "simulate",
    "splits",
    "study",
    "train",
]
