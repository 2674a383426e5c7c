"""Which of the `[network]` settings a paper's model reads, and how they make it read notes."""

from collections.abc import Sequence
from typing import Literal

from vitalnotes.settings import NetworkSettings, Settings, notes_paper, sepsis_paper
from vitalnotes.settings.layers import beneath

# A chunk is a sentence, several of them, a run of the uncleaned text, or all of a stay's notes.
Chunking = Literal["sentences", "packed", "written", "joined"]

_SHARED = {
    *("width", "activation", "dropout", "learning_rate", "weight_decay", "batch_size"),
    *("epochs", "patience", "positive_weight", "average_weights"),
}
_WINDOW = {"series_hours", "values_only"}
_RECURRENT = _WINDOW | {"recurrent_layers", "hidden_units"}
_WORDS = {"sequence_length", "word_width", "word_epochs", "negative_samples"}
_OF_FUSED_HALVES = {
    "ptsm": _WINDOW | {"layers", "interpolation"},
    **dict.fromkeys(("lstm", "bilstm", "gru"), _RECURRENT),
    "cnm": {"fine_tune", "sequence_length", "encoder_rate_share", "chunk_tokens"},
    "word2vec": _WORDS | {"word_window"},
    "fasttext": _WORDS | {"word_window", "ngram_length", "buckets"},
    "elmo": _WORDS | {"elmo_bidirectional"},
}
_NOTES = {"chunk_tokens", "clean_text", "note_pooling"}
_OF_HOURLY_MODELS = {
    "crossmodal": _NOTES | {"attend_to_chunks", "input_dropout", "kernel_hours"},
    "crossmodal-series": {"input_dropout", "kernel_hours"},
    "crossmodal-notes": _NOTES | {"attend_to_chunks"},
    "lstm": {"input_dropout"},
    "lstm-notes": _NOTES,
    "lstm+notes": _NOTES | {"input_dropout"},
}


def names_read(settings: Settings) -> set[str]:
    """A model from neither paper is taken to read them all."""
    model, network = str(settings.model), settings.network
    if model in notes_paper.MODELS:
        return _SHARED | {"layers"} | _OF_HOURLY_MODELS[model]
    if model not in sepsis_paper.MODELS:
        return set(NetworkSettings.model_fields)
    read = _SHARED.union({"class_weight"}, *(_OF_FUSED_HALVES[half] for half in model.split("+")))
    overruled = {
        "class_weight": network.positive_weight,
        "encoder_rate_share": not network.fine_tune,
        "chunk_tokens": network.fine_tune or network.sequence_length,
    }
    return {name for name in read if not overruled.get(name)}


def set_in_vain(runs: Sequence[Settings]) -> list[str]:
    """A caution, if the user changed from a model's defaults what none of these runs reads."""
    unread = NetworkSettings.model_fields.keys() - set().union(*map(names_read, runs))
    changed: set[str] = set()
    for run in runs if unread else ():
        own = beneath(str(run.model), run.task, run.preset).get("network", {})
        usual = NetworkSettings(**own)
        changed |= {name for name in unread if getattr(run.network, name) != getattr(usual, name)}
    if not changed:
        return []
    models = ", ".join(dict.fromkeys(str(run.model) for run in runs))
    return [f"These `network` settings had no effect on {models}: {', '.join(sorted(changed))}."]


def chunking(settings: Settings) -> Chunking:
    network, read = settings.network, names_read(settings)
    if "sequence_length" in read and (network.fine_tune or network.sequence_length):
        return "joined"
    if "clean_text" in read and not network.clean_text:
        return "written"
    return "packed" if "chunk_tokens" in read and network.chunk_tokens else "sentences"
