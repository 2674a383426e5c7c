"""Commands that train a model and use it."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from vitalnotes.api import demonstration, runs
from vitalnotes.cli import options as o
from vitalnotes.cli.app import app
from vitalnotes.cli.printing import interval, run_lines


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
def train(
    out: Annotated[Path, Option(help="The run folder.")],
    data: o.ConfiguredData = None,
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
