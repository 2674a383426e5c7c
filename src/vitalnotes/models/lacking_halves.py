"""A half of a network that the training patients give nothing to read is left out."""

from vitalnotes.errors import InputError
from vitalnotes.progress import say
from vitalnotes.settings import Settings


def check_halves(settings: Settings, *, any_left: bool, lacking: str | None) -> None:
    """`lacking` is what the notes half would have needed, if it was left out.

    The words must also hold for a run's second fit, from which the notes are kept on purpose.
    """
    if not any_left:
        cause = "the training patients have nothing that this model reads"
        raise InputError(f"--model {settings.model}", cause, "Choose another model")
    if lacking:
        say(f"Training the series half alone, as this fit has no {lacking}.")
