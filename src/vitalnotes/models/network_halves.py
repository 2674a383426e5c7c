"""What both papers' models do alike with their series half and their notes half."""

import torch
from torch import nn

from vitalnotes.charts import Charts
from vitalnotes.errors import InputError
from vitalnotes.models.chunk_bags import ChunkBags
from vitalnotes.models.model import Examples
from vitalnotes.models.windows import Scaling, fit_scaling
from vitalnotes.progress import say
from vitalnotes.settings import Settings


def series_scaling(charts: Charts, train: Examples, settings: Settings) -> Scaling | None:
    """None if the training patients give the series half nothing to read."""
    scaling = fit_scaling(charts, train, as_benchmark=settings.variables == "benchmark")
    return scaling if scaling.columns else None


def standardise(pooling: nn.Module, bags: ChunkBags) -> None:
    """Set the `centre` and `spread` of the layers that pool these chunks."""
    if len(bags.chunks):
        centre, spread = map(torch.from_numpy, bags.scaling())
        pooling.load_state_dict({"centre": centre, "spread": spread}, strict=False)


def check_halves(settings: Settings, *, any_left: bool, lacking: str | None) -> None:
    """`lacking` is what the notes half would have needed, if it was left out.

    The words must also hold for a run's second fit, from which the notes are kept on purpose.
    """
    if not any_left:
        cause = "the training patients have nothing that this model reads"
        raise InputError(f"--model {settings.model}", cause, "Choose another model")
    if lacking:
        say(f"Training the series half alone, as this fit has no {lacking}.")


def refuse_tuning(settings: Settings) -> None:
    if settings.network.fine_tune:
        cause = f"the model {settings.model} tunes no encoder"
        raise InputError("network.fine_tune", cause, "Leave it out, or choose a model with cnm")


def variables_read(scaling: Scaling | None, *, notes: bool) -> frozenset[str]:
    names = {column.variable for column in scaling.columns} if scaling else set()
    return frozenset(names | {"notes"} if notes else names)
