"""Commands that train a model and use it."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from vitalnotes.api import runs
from vitalnotes.cli import options as o
from vitalnotes.cli.app import app
from vitalnotes.cli.printing import interval, run_lines


@app.command()
def demo(
    out: Annotated[Path, Option(help="The run folder.")] = Path(runs.DEMO_FOLDER),
    overwrite: o.Overwrite = False,
    stays: Annotated[int, Option(help="How many stays to simulate.")] = runs.DEMO_STAYS,
    encoder: o.Encoder = runs.DEMO_ENCODER,
    seed: int = 0,
    device: o.Device = None,
    cache: o.CacheFolder = o.CACHE,
) -> None:
    """Simulate a small hospital and train on it."""
    trained = runs.demo(**locals())
    echo("Test AUROC for sepsis, on simulated patients:")
    for model, reads in (("ptsm", "series"), ("cnm", "notes"), ("ptsm+cnm", "both")):
        echo(f"  {reads:<7} {model:<9} {interval(trained[model].metrics['test']['auroc'])}")
    echo(f"Report: {trained['ptsm+cnm'].report}")


@app.command()
def train(
    out: Annotated[Path, Option(help="The run folder.")],
    data: Annotated[
        Path | None, Argument(metavar="DATA", help="A folder of raw files, or a store.")
    ] = None,
    task: o.Task = None,
    hours: o.Hours = None,
    model: o.Model = None,
    effort: o.Effort = None,
    preset: o.Preset = None,
    encoder: o.Encoder = None,
    split: o.Split = None,
    alert_rate: o.AlertRate = None,
    seed: Annotated[int | None, Option(help="Default: 0.")] = None,
    device: o.Device = None,
    protocol: o.Protocol = None,
    variables: o.Variables = None,
    lab_delay: o.LabDelay = None,
    radiology_delay: o.RadiologyDelay = None,
    approximate_icd10: o.ApproximateIcd10 = None,
    config: o.Config = None,
    overwrite: o.Overwrite = False,
    cache: o.CacheFolder = o.CACHE,
) -> None:
    """Fit, calibrate and test a model, and write its report."""
    run = runs.train(**locals())
    if os.environ.get("RANK", "0") == "0":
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
