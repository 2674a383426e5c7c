"""A first result, with no data of the user's."""

from __future__ import annotations

from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vitalnotes.api.explaining import explain
from vitalnotes.api.options import DEFAULT_CACHE, Place, TrainOptions
from vitalnotes.api.runs import train

if TYPE_CHECKING:
    from vitalnotes.training.results import Run

DEMO_FOLDER = "runs/demo"
DEMO_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEMO_STAYS = 3000

_NOTES_ALONE, _PAGE = "notes-alone", "stay.html"


class Demo(NamedTuple):
    """The series alone are in `run`'s metrics, under `gain`. `page` explains one stay."""

    run: Run
    notes_alone: Run
    page: Path


def demo(
    *,
    out: Place = DEMO_FOLDER,
    overwrite: bool = False,
    stays: int = DEMO_STAYS,
    encoder: str = DEMO_ENCODER,
    seed: int = 0,
    device: str | None = None,
    cache: Place = DEFAULT_CACHE,
) -> Demo:
    """Train the sepsis paper's model on a simulated hospital, and explain one stay."""
    from vitalnotes.scoring.saved_model import RUN_MARKER
    from vitalnotes.simulator import write_hospital
    from vitalnotes.storage.atomic import atomic_folder
    from vitalnotes.storage.cache import Cache, cache_key

    out = Path(out)
    shared = TrainOptions(task="sepsis", encoder=encoder, seed=seed, device=device)
    with atomic_folder(out, marker=RUN_MARKER, overwrite=overwrite) as folder:
        data = Cache(Path(cache)).entry(
            "demo",
            cache_key(stays, seed),
            lambda entry: write_hospital(entry, stays=stays, seed=seed),
            is_whole=lambda entry: any(entry.iterdir()),
        )
        run, notes_alone = (
            train(data, out=place, cache=cache, **shared | {"model": model})
            for model, place in (("ptsm+cnm", folder), ("cnm", folder / _NOTES_ALONE))
        )
        surest = max(run.predictions.to_pylist(), key=itemgetter("label", "probability"))
        explain(
            folder, data, stay=surest["stay_id"], out=folder / _PAGE, device=device, cache=cache
        )
    return Demo(
        replace(run, folder=out), replace(notes_alone, folder=out / _NOTES_ALONE), out / _PAGE
    )
