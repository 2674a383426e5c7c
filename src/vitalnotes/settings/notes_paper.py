"""The settings of the notes paper's models, and that paper's method."""

from typing import Any

from vitalnotes.settings.checked import Checked

MODELS = ("crossmodal", "crossmodal-series", "crossmodal-notes", "lstm", "lstm-notes", "lstm+notes")


class NotesPaperSettings(Checked):
    attend_to_chunks: bool = False  # its appendix C.1


def defaults(model: str, task: str) -> dict[str, Any]:
    """What trains best."""
    return {"network": {"layers": 1}}


def preset(model: str, task: str) -> dict[str, Any]:
    """The paper's own method."""
    return {"variables": "benchmark"}
