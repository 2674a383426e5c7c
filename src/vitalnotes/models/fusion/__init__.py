"""The sepsis paper's model, its two halves alone, and its six baselines."""

from functools import partial

from vitalnotes.models.fusion.fitting import fit_fusion
from vitalnotes.models.fusion.model import load_fusion
from vitalnotes.models.model import ModelKind


def _fusion(series: str = "", notes: str = "") -> ModelKind:
    fit = partial(fit_fusion, series, notes)
    return ModelKind(hourly=False, fit=fit, load=load_fusion, encodes=notes == "cnm")


PTSM_CNM = _fusion("ptsm", "cnm")
PTSM = _fusion(series="ptsm")
CNM = _fusion(notes="cnm")
LSTM_CNM = _fusion("lstm", "cnm")
BILSTM_CNM = _fusion("bilstm", "cnm")
GRU_CNM = _fusion("gru", "cnm")
PTSM_WORD2VEC = _fusion("ptsm", "word2vec")
PTSM_FASTTEXT = _fusion("ptsm", "fasttext")
PTSM_ELMO = _fusion("ptsm", "elmo")
