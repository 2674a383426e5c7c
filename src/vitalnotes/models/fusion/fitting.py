"""Fits a fusion network: first what reads the charts, and then the layers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from vitalnotes.charts import Charts
from vitalnotes.models.fusion.encoded import Encoded
from vitalnotes.models.fusion.halves import NOTES
from vitalnotes.models.fusion.model import FusionModel, Shape, series_rows
from vitalnotes.models.model import FEWEST_PATIENTS, Context, Examples
from vitalnotes.models.network_halves import (
    check_halves,
    refuse_tuning,
    series_scaling,
    standardise,
)
from vitalnotes.models.windows import Scaling
from vitalnotes.models.words import notes_in_time
from vitalnotes.networks.cnm import TunedCnm
from vitalnotes.networks.loop import Batches, train_network
from vitalnotes.text.tuning import TunableEncoder

# BERT-base needs about half a gigabyte for each stay of 512 word pieces.
_TUNING_BATCH = 8


def fit_fusion(
    series: str, notes: str, charts: Charts, train: Examples, validation: Examples, context: Context
) -> FusionModel:
    settings, splits = context.settings, (train, validation)
    if notes != "cnm":
        refuse_tuning(settings)
    scaling = _fit_scaling(charts, train, context) if series else None
    has_notes = len(notes_in_time(charts, train.rows).stay)
    with torch.random.fork_rng():
        torch.manual_seed(settings.seed)
        reader = NOTES[notes].fit(charts, train, context) if notes and has_notes else None
        lacking = f"word that {FEWEST_PATIENTS} patients share" if has_notes else "notes"
        check_halves(
            settings,
            any_left=bool(scaling or reader),
            lacking=lacking if notes and not reader else None,
        )
        shape = Shape(
            series=series if scaling else "",
            notes=notes if reader else "",
            scaling=scaling,
            targets=train.labels.shape[1],
        )
        model = FusionModel(shape, reader, context)
        if isinstance(reader, Encoded) and settings.network.fine_tune:
            _fit_with_encoder(model, reader, charts, splits)
        else:
            _fit_layers(model, charts, splits)
    return model


def _fit_scaling(charts: Charts, train: Examples, context: Context) -> Scaling | None:
    settings, train = context.settings, train._replace(rows=series_rows(train.rows, context))
    scaling = series_scaling(charts, train, settings)
    return scaling and scaling.model_copy(update={"values_only": settings.network.values_only})


def _fit_layers(model: FusionModel, charts: Charts, splits: Sequence[Examples]) -> None:
    reader = model.reader
    if isinstance(reader, Encoded) and reader.used.length:
        bags = [reader.joined_bags(one) for one in reader.join_splits(charts, splits)]
    else:
        bags = [reader.bags(charts, one.rows) for one in splits] if reader else []
    if bags:
        standardise(model.network.halves[model.shape.notes], bags[0])
    batches = [
        model.batches(charts, one.rows, bags[number].packed if bags else None)
        for number, one in enumerate(splits)
    ]
    _train(model, batches, splits)


def _fit_with_encoder(
    model: FusionModel, reader: Encoded, charts: Charts, splits: Sequence[Examples]
) -> None:
    batches = []
    for one, text in zip(splits, reader.join_splits(charts, splits), strict=True):
        own = model.batches(charts, one.rows, text.padded)
        batches.append(replace(own, lengths=np.maximum(own.lengths, text.lengths)))
    halves, encoder = model.network.halves, TunableEncoder(reader.encoder).to(model.device)
    cnm = halves["cnm"]
    halves["cnm"] = TunedCnm(encoder, cnm)
    _train(model, batches, splits, _TUNING_BATCH)
    halves["cnm"], model.reader = cnm, reader.after_tuning(encoder)


def _train(
    model: FusionModel,
    batches: Sequence[Batches],
    splits: Sequence[Examples],
    usual_batch: int | None = None,
) -> None:
    context = model.context
    settings = context.settings.network
    weight = settings.positive_weight or (settings.class_weight and 1 / settings.class_weight)
    settings = settings.model_copy(
        update={"positive_weight": weight, "batch_size": settings.batch_size or usual_batch}
    )
    train, validation = (
        (own, torch.tensor(one.labels).float()) for own, one in zip(batches, splits, strict=True)
    )
    seed, checkpoint = context.settings.seed, context.checkpoint("fusion")
    epochs = train_network(model.network, train, validation, settings, seed, checkpoint)
    model.shape = model.shape.model_copy(update={"epochs": epochs})
