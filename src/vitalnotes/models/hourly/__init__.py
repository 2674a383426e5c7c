"""The notes paper's model, its two halves alone, and the LSTM rows of its Table 1."""

from functools import partial

from vitalnotes.models.hourly.fitting import fit
from vitalnotes.models.hourly.model import Family, load
from vitalnotes.models.model import ModelKind


def _kind(family: Family, *, series: bool, notes: bool) -> ModelKind:
    own = partial(fit, family=family, series=series, notes=notes)
    return ModelKind(hourly=True, fit=own, load=load, encodes=notes)


CROSSMODAL = _kind("transformer", series=True, notes=True)
CROSSMODAL_SERIES = _kind("transformer", series=True, notes=False)
CROSSMODAL_NOTES = _kind("transformer", series=False, notes=True)
LSTM = _kind("LSTM", series=True, notes=False)
LSTM_NOTES_ONLY = _kind("LSTM", series=False, notes=True)
LSTM_WITH_NOTES = _kind("LSTM", series=True, notes=True)
