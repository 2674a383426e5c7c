"""Fits a network of the notes paper to the halves that the training patients have."""

import torch

from vitalnotes.charts import Charts
from vitalnotes.errors import InputError
from vitalnotes.models.chunk_bags import notes_in_time
from vitalnotes.models.encoder_use import EncoderUsed, named_encoder
from vitalnotes.models.hourly.model import Family, HourlyModel, Shape
from vitalnotes.models.lacking_halves import check_halves
from vitalnotes.models.model import Context, Examples
from vitalnotes.models.windows import fit_scaling
from vitalnotes.networks.loop import train_network


def fit(
    charts: Charts,
    train: Examples,
    validation: Examples,
    context: Context,
    *,
    family: Family,
    series: bool,
    notes: bool,
) -> HourlyModel:
    settings = context.settings
    if settings.network.fine_tune:
        cause = f"the model {settings.model} tunes no encoder"
        raise InputError("network.fine_tune", cause, "Leave it out, or choose a model with cnm")
    shape = _shape(charts, train, context, family, series, notes)
    with torch.random.fork_rng():
        torch.manual_seed(settings.seed)
        model = HourlyModel(shape, context)
        keys = [model.keys(charts, examples.rows) for examples in (train, validation)]
        if model.network.notes and keys[0] and len(keys[0].note):
            centre, spread = map(torch.from_numpy, keys[0].bags.scaling())
            scaling = {"centre": centre, "spread": spread}
            model.network.notes.pooling.load_state_dict(scaling, strict=False)
        fitted, judged = (
            (model.batches(charts, examples.rows, own), torch.tensor(examples.labels).float())
            for examples, own in zip((train, validation), keys, strict=True)
        )
        checkpoint = context.checkpoint("hourly")
        epochs = train_network(
            model.network, fitted, judged, settings.network, settings.seed, checkpoint
        )
    model.shape = shape.model_copy(update={"epochs": epochs})
    return model


def _shape(
    charts: Charts, train: Examples, context: Context, family: Family, series: bool, notes: bool
) -> Shape:
    scaling = used = None
    if series:
        as_benchmark = context.settings.variables == "benchmark"
        scaling = fit_scaling(charts, train, as_benchmark=as_benchmark)
        scaling = scaling if scaling.columns else None
    if notes and len(notes_in_time(charts, train.rows).stay):
        used = EncoderUsed.of(named_encoder(context))
    lacking = "notes" if notes and not used else None
    check_halves(context.settings, any_left=bool(scaling or used), lacking=lacking)
    return Shape(family=family, scaling=scaling, encoder=used, targets=train.labels.shape[1])
