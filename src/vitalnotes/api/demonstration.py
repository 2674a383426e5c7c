"""A first result, with no data of the user's."""

from __future__ import annotations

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
    from vitalnotes.storage.atomic import check_replaceable
    from vitalnotes.storage.cache import Cache, cache_key

    check_replaceable(Path(out), marker=RUN_MARKER, overwrite=overwrite)
    data = Cache(Path(cache)).entry(
        "demo",
        cache_key(stays, seed),
        lambda folder: write_hospital(folder, stays=stays, seed=seed),
        is_whole=lambda folder: any(folder.iterdir()),
    )
    shared = TrainOptions(task="sepsis", encoder=encoder, seed=seed, device=device)
    run, notes_alone = (
        train(data, out=folder, overwrite=overwrite, cache=cache, **shared | {"model": model})
        for model, folder in (("ptsm+cnm", Path(out)), ("cnm", Path(out, "notes-alone")))
    )
    surest = max(run.predictions.to_pylist(), key=lambda row: (row["label"], row["probability"]))
    page = Path(out, "stay.html")
    explain(out, data, stay=surest["stay_id"], out=page, device=device, cache=cache)
    return Demo(run, notes_alone, page)
