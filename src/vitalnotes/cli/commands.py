"""One function a command. Each passes its parameters, by name, to the API's function."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer, echo

from vitalnotes.api import data as data_api
from vitalnotes.api import runs
from vitalnotes.api.options import DEFAULT_CACHE
from vitalnotes.cli import options as o
from vitalnotes.cli.printing import interval, run_lines, summary_lines
from vitalnotes.version import __version__

_CACHE = Path(DEFAULT_CACHE)

# A pretty traceback would print local variables, which can hold patient data.
app = Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(asked: bool) -> None:
    if asked:
        echo(f"vitalnotes {__version__}")
        raise Exit


@app.callback()
def vitalnotes(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Predict ICU outcomes from vital signs, labs and clinical notes."""


@app.command()
def demo(
    out: Annotated[Path, Option(help="The run folder.")] = Path(runs.DEMO_FOLDER),
    overwrite: o.Overwrite = False,
    stays: Annotated[int, Option(help="How many stays to simulate.")] = runs.DEMO_STAYS,
    encoder: o.Encoder = runs.DEMO_ENCODER,
    seed: int = 0,
    device: o.Device = None,
    cache: o.CacheFolder = _CACHE,
) -> None:
    """Simulate a small hospital and train on it."""
    trained = runs.demo(**locals())
    echo("Test AUROC for sepsis, on simulated patients:")
    for model, reads in (("ptsm", "series"), ("cnm", "notes"), ("ptsm+cnm", "both")):
        echo(f"  {reads:<7} {model:<9} {interval(trained[model].metrics['test']['auroc'])}")
    echo(f"Report: {trained['ptsm+cnm'].report}")


@app.command()
def simulate(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    stays: Annotated[int, Option(help="How many ICU stays.")],
    format: Annotated[str, Option(help="mimic3, mimic4, eicu or tables.")] = "mimic3",
    seed: int = 0,
) -> None:
    """Write a simulated hospital's raw files."""
    data_api.simulate(**locals())
    echo(f"Wrote {stays:,} simulated stays to {folder}.")


@app.command()
def download(
    name: Annotated[
        str,
        Argument(help="mimic3-demo, mimic4-demo, eicu-demo, physionet2012 or physionet2019."),
    ],
    folder: Annotated[Path, Argument(metavar="DIR")],
    mirror: Annotated[str | None, Option(help="The address of a copy of its files.")] = None,
) -> None:
    """Get an open data set from PhysioNet."""
    echo(f"The data is in {data_api.download(**locals())}.")


@app.command()
def ingest(
    data: Annotated[Path, Argument(metavar="DATA", help="A folder of raw files.")],
    out: Annotated[Path, Option(help="The store to write.")],
    overwrite: o.Overwrite = False,
) -> None:
    """Turn raw files into a store, and account for every row."""
    echo("\n".join(summary_lines(data_api.ingest(**locals()))))


def _table_command(name: str, about: str) -> None:
    @app.command(name, help=about)
    def command(
        data: o.Data,
        out: o.Table,
        task: o.Task = None,
        hours: o.Hours = None,
        protocol: o.Protocol = None,
        variables: o.Variables = None,
        lab_delay: o.LabDelay = None,
        radiology_delay: o.RadiologyDelay = None,
        approximate_icd10: o.ApproximateIcd10 = None,
        as_of: o.AsOf = None,
        config: o.Config = None,
        cache: o.CacheFolder = _CACHE,
    ) -> None:
        options = {key: value for key, value in locals().items() if key != "name"}
        echo(f"Wrote {len(getattr(data_api, name)(**options)):,} rows to {out}.")


_table_command("cohort", "Write a task's samples and labels, with the count after each rule.")
_table_command("features", "Write the observed hourly values, before filling and scaling.")


@app.command()
def embed(
    data: o.Data,
    out: Annotated[Path | None, Option(help="A .npy file, with a vector for each row.")] = None,
    encoder: o.Encoder = None,
    device: o.Device = None,
    config: o.Config = None,
    cache: o.CacheFolder = _CACHE,
) -> None:
    """Encode the notes into the cache."""
    data_api.embed(**locals())


@app.command()
def train(
    out: Annotated[Path, Option(help="The run folder.")],
    data: Annotated[
        Path | None, Argument(metavar="DATA", help="A folder of raw files, or a store.")
    ] = None,
    task: o.Task = None,
    hours: o.Hours = None,
    model: Annotated[str | None, Option(help="ptsm+cnm, ptsm, cnm, boosted or clock.")] = None,
    encoder: o.Encoder = None,
    split: Annotated[
        str | None, Option(help="benchmark, a date from which patients are tested, or a file.")
    ] = None,
    alert_rate: Annotated[
        float | None, Option(help="The share of samples to alert on, such as 0.05.")
    ] = None,
    seed: Annotated[int | None, Option(help="Default: 0.")] = None,
    device: o.Device = None,
    protocol: o.Protocol = None,
    variables: o.Variables = None,
    lab_delay: o.LabDelay = None,
    radiology_delay: o.RadiologyDelay = None,
    approximate_icd10: o.ApproximateIcd10 = None,
    config: o.Config = None,
    overwrite: o.Overwrite = False,
    cache: o.CacheFolder = _CACHE,
) -> None:
    """Fit, calibrate and test a model, and write its report."""
    echo("\n".join(run_lines(runs.train(**locals()))))


@app.command()
def predict(
    run: Annotated[Path, Argument(metavar="RUN", help="A folder that train wrote.")],
    data: o.Data,
    out: o.Table,
    as_of: o.AsOf = None,
    encoder: Annotated[str | None, Option(help="Where the run's encoder is now.")] = None,
    device: o.Device = None,
    cache: o.CacheFolder = _CACHE,
) -> None:
    """Score stays, which need no labels and need not have ended."""
    echo(f"Wrote {len(runs.predict(**locals())):,} predictions to {out}.")
