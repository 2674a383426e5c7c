"""Judging a model on other data, and beside other models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from vitalnotes.api.options import DEFAULT_CACHE, Data, Frame, Place, TrainOptions
from vitalnotes.errors import InputError

if TYPE_CHECKING:
    from vitalnotes.evaluation.prediction_files import PredictionFile
    from vitalnotes.training.own_model import Split
    from vitalnotes.training.results import Run


def evaluate(
    run: Place,
    data: Data,
    *,
    out: Place,
    by: str | Sequence[str] | None = None,
    predictions: Place | Frame | None = None,
    as_of: str | datetime | None = None,
    encoder: str | None = None,
    device: str | None = None,
    overwrite: bool = False,
    cache: Place = DEFAULT_CACHE,
) -> Run:
    """Test a saved model on labelled data, without the patients that it was trained on.

    `by` adds columns of `stays` to group by. `predictions` are logged scores to judge instead.
    """
    from vitalnotes.api.preparing import like_data, prepare
    from vitalnotes.scoring.saved_model import RUN_MARKER, load_model
    from vitalnotes.storage.atomic import check_replaceable
    from vitalnotes.storage.cache import Cache
    from vitalnotes.storage.scratch import recover_missing
    from vitalnotes.tasks.custom import without_hours
    from vitalnotes.training.new_data import write_evaluation
    from vitalnotes.training.results import METRICS, PREDICTIONS, is_result

    out = Path(out)
    recover_missing(out)
    if (out / RUN_MARKER).exists():
        raise InputError(out, "it holds a trained run", "Name another folder for the evaluation")
    check_replaceable(out, marker=METRICS if is_result(out) else None, overwrite=overwrite)
    log = None if predictions is None else _predictions(predictions, "predictions")
    if log and log.rows.table.path.resolve() == (out / PREDICTIONS).resolve():
        raise InputError(out, "it holds the --predictions file", "Name another folder")
    saved = load_model(Path(run), Cache(Path(cache)), encoder=encoder, device=device)
    records, samples, settings = prepare(data, saved.settings, cache, as_of, labelled=True)
    if settings.hours != saved.settings.hours:
        raise without_hours(records)
    by = [by] if isinstance(by, str) else by or []
    tested = write_evaluation(out, saved, records, samples, by=by, log=log, overwrite=overwrite)
    return replace(tested, predictions=like_data(tested.predictions, data))


def compare(*predictions: Place | Frame, out: Place | None = None, seed: int = 0) -> dict[str, Any]:
    """Paired differences of each later run folder, file or frame from the first.

    Frames are named by their place, as in `predictions 2`.
    """
    from vitalnotes.api.outputs import check_output, write_json
    from vitalnotes.evaluation.comparison import compare_files

    if len(predictions) < 2:
        raise InputError("compare", "there is nothing to compare with", "Name at least two")
    if seed < 0:
        raise InputError("--seed", f"{seed} is not allowed", "Give 0 or more")
    check_output(out, None, ".json")
    named: dict[str, PredictionFile] = {}
    for place, given in enumerate(predictions, 1):
        name = str(given) if isinstance(given, str | PathLike) else f"predictions {place}"
        named[f"{name} ({place})" if name in named else name] = _predictions(given, name)
    comparison = compare_files(named, seed=seed)
    if out:
        write_json(comparison, out)
    return comparison


def splits(
    data: Data | None = None,
    *,
    config: Place | None = None,
    cache: Place = DEFAULT_CACHE,
    **options: Unpack[TrainOptions],
) -> Mapping[str, Split]:
    """The `train`, `validation` and `test` charts and labels that `train` would use.

    A run's `config.toml` gives that run's. `ensemble` learns from `validation` too.
    """
    from vitalnotes.api.checking import checked_settings, configured_data

    settings = checked_settings(options, config)
    data = configured_data(data, config)

    from vitalnotes.api.preparing import prepare
    from vitalnotes.training.own_model import chart_splits

    return chart_splits(*prepare(data, settings, cache, labelled=True))


def _predictions(given: Place | Frame, name: str) -> PredictionFile:
    from vitalnotes.evaluation.prediction_files import read_predictions
    from vitalnotes.sources.frames import own_frame
    from vitalnotes.training.results import PREDICTIONS

    if not isinstance(given, str | PathLike):
        return read_predictions(own_frame(name, given))
    return read_predictions(Path(given, PREDICTIONS) if Path(given).is_dir() else Path(given))
