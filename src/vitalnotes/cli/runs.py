"""Commands that train a model and use it."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Option, echo

from vitalnotes.api import demonstration, runs
from vitalnotes.cli import options as o
from vitalnotes.cli.app import app
from vitalnotes.cli.printing import interval, run_lines
from vitalnotes.cli.settings import TRAINING, with_settings


@app.command()
def demo(
    out: Annotated[Path, Option(help="The run folder.")] = Path(demonstration.DEMO_FOLDER),
    overwrite: o.Overwrite = False,
    stays: Annotated[int, Option(help="How many stays to simulate.")] = demonstration.DEMO_STAYS,
    encoder: o.Encoder = demonstration.DEMO_ENCODER,
    seed: int = 0,
    device: o.Device = None,
    cache: o.CacheFolder = o.CACHE,
) -> None:
    """Simulate a small hospital and train on it."""
    run, notes_alone, page = demonstration.demo(**locals())
    echo("Test AUROC for sepsis, on simulated patients:")
    for reads, metrics in (
        ("series", run.metrics["gain"]["series_alone"]["baseline"]),
        ("notes", notes_alone.metrics["test"]),
        ("both", run.metrics["test"]),
    ):
        echo(f"  {reads:<7} {interval(metrics['auroc'])}")
    echo(f"Report: {run.report}")
    echo(f"One stay, explained: {page}")


@app.command()
@with_settings(TRAINING)
def train(
    out: Annotated[Path, Option(help="The run folder.")],
    data: o.ConfiguredData = None,
    *,
    overwrite: o.Overwrite = False,
    cache: o.CacheFolder = o.CACHE,
    **settings: Any,
) -> None:
    """Fit, calibrate and test a model, and write its report."""
    run = runs.train(data, out=out, overwrite=overwrite, cache=cache, **settings)
    if os.environ.get("RANK", "0") == "0":  # of a launch's processes, only the first prints
        echo("\n".join(run_lines(run)))


@app.command()
def predict(
    run: o.Run,
    data: o.Data,
    out: o.Table,
    as_of: o.AsOf = None,
    encoder: o.MovedEncoder = None,
    device: o.Device = None,
    cache: o.CacheFolder = o.CACHE,
) -> None:
    """Score stays, which need no labels and need not have ended."""
    echo(f"Wrote {len(runs.predict(**locals())):,} predictions to {out}.")
