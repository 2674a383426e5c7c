"""Fits a network of the notes paper to the halves that the training patients have."""

import torch

from vitalnotes.charts import Charts
from vitalnotes.models.encoder_use import EncoderUsed, named_encoder
from vitalnotes.models.hourly.model import Family, HourlyModel, Shape
from vitalnotes.models.model import Context, Examples
from vitalnotes.models.network_halves import (
    check_halves,
    refuse_tuning,
    series_scaling,
    standardise,
)
from vitalnotes.models.words import notes_in_time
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
    refuse_tuning(settings)
    scaling = series_scaling(charts, train, settings) if series else None
    has_notes = len(notes_in_time(charts, train.rows).stay)
    encoder = named_encoder(context) if notes and has_notes else None
    lacking = "notes" if notes and not encoder else None
    check_halves(settings, any_left=bool(scaling or encoder), lacking=lacking)
    used = EncoderUsed.of(encoder) if encoder else None
    shape = Shape(family=family, scaling=scaling, encoder=used, targets=train.labels.shape[1])
    with torch.random.fork_rng():
        torch.manual_seed(settings.seed)
        model = HourlyModel(shape, context, encoder)
        keys = [model.keys(charts, examples.rows) for examples in (train, validation)]
        if model.network.notes and keys[0]:
            standardise(model.network.notes.pooling, keys[0].bags)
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
