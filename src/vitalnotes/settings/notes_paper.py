"""The settings of the notes paper's models, and that paper's method."""

from typing import Any, Literal

from pydantic import Field

from vitalnotes.settings.checked import Checked

MODELS = ("crossmodal", "crossmodal-series", "crossmodal-notes", "lstm", "lstm-notes", "lstm+notes")


class NotesPaperSettings(Checked):
    attend_to_chunks: bool = False  # its appendix C.1
    kernel_hours: int = Field(default=1, gt=0, le=48)  # that the series' convolution spans
    note_pooling: Literal["learnt", "mean"] = "learnt"
    clean_text: bool = True  # as the sepsis paper does; this one reads notes as they were written
    input_dropout: float = Field(default=0.2, ge=0, lt=1)  # of the series, for a whole stay


def defaults(model: str, task: str) -> dict[str, Any]:
    """What trains best."""
    return {"network": {"layers": 1, "learning_rate": 2e-3, "batch_size": 48, "patience": 4}}


def preset(model: str, task: str) -> dict[str, Any]:
    """The paper's own method, from its section 3. It does not say when training stops."""
    network = {
        "width": 64,
        "layers": 1,
        "kernel_hours": 1,
        "dropout": 0.2,
        "input_dropout": 0,
        "clean_text": False,
        "note_pooling": "mean",
        "chunk_tokens": 126,  # 128 with [CLS] and [SEP]
        "batch_size": 16,
        "learning_rate": 1e-5,
        "weight_decay": 0,
        "positive_weight": 1,
        "average_weights": False,
        "epochs": 200,
        "patience": 10,
    }
    return {"variables": "benchmark", "network": network}
