"""Training a model, and using it."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from vitalnotes.api.options import DEFAULT_CACHE, Data, Frame, Place, TrainOptions

if TYPE_CHECKING:
    from vitalnotes.training.results import Run


def train(
    data: Data | None = None,
    *,
    out: Place,
    overwrite: bool = False,
    config: Place | None = None,
    cache: Place = DEFAULT_CACHE,
    **options: Unpack[TrainOptions],
) -> Run:
    """Fit, calibrate and test a model, and write the run. `config` may name the data."""
    from vitalnotes.api.checking import checked_settings, configured_data

    settings = checked_settings(options, config)
    data = configured_data(data, config)

    from vitalnotes.api.preparing import like_data, prepare
    from vitalnotes.processes import launched, once
    from vitalnotes.progress import console
    from vitalnotes.scoring.saved_model import RUN_MARKER
    from vitalnotes.storage.atomic import check_replaceable
    from vitalnotes.storage.cache import Cache

    check_replaceable(Path(out), marker=RUN_MARKER, overwrite=overwrite)
    launch = launched(settings.device)
    if launch and not launch.is_main_process:
        console.quiet = True
    records, samples, settings = prepare(data, settings, cache, labelled=True)

    from vitalnotes.training.baselines import fit_baselines
    from vitalnotes.training.fitting import fit_and_test
    from vitalnotes.training.resuming import checkpoint_folder
    from vitalnotes.training.run import write_run

    derived = Cache(Path(cache))
    with checkpoint_folder(records, settings, derived) as checkpoints:
        fitted = fit_and_test(records, samples, settings, derived, checkpoints)
        baselines = fit_baselines(fitted, derived, checkpoints)
        write = partial(write_run, Path(out), fitted, records, baselines, overwrite=overwrite)
        run = once(launch, write)
    return replace(run, predictions=like_data(run.predictions, data))


def predict(
    run: Place,
    data: Data,
    *,
    out: Place | None = None,
    as_of: str | datetime | None = None,
    encoder: str | None = None,
    device: str | None = None,
    cache: Place = DEFAULT_CACHE,
) -> Frame:
    """Score stays, which need no labels and need not have ended.

    `encoder` is for a model whose own encoder now has another name or folder.
    """
    from vitalnotes.api.outputs import check_output
    from vitalnotes.api.preparing import counted_samples, like_data, open_records
    from vitalnotes.records.export import TABLE_SUFFIXES, write_table
    from vitalnotes.scoring.predictions import predict_samples
    from vitalnotes.scoring.saved_model import load_model
    from vitalnotes.storage.cache import Cache

    check_output(out, data, *TABLE_SUFFIXES)
    saved = load_model(Path(run), Cache(Path(cache)), encoder=encoder, device=device)
    records = open_records(data, cache, as_of)
    table = predict_samples(
        saved, records, counted_samples(records, saved.settings, labelled=False)
    )
    if out:
        write_table(table, Path(out))
    return like_data(table, data)
