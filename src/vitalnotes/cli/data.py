"""Commands that get data and look at it."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from vitalnotes.api import data as data_api
from vitalnotes.cli import options as o
from vitalnotes.cli.app import app
from vitalnotes.cli.printing import summary_lines
from vitalnotes.cli.settings import COHORT, with_settings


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
    summary = data_api.ingest(**locals())
    echo("\n".join([*summary_lines(summary), *summary.unread_lines()]))


def _table_command(write: Callable[..., Any], about: str) -> None:
    @app.command(write.__name__, help=about)
    @with_settings(COHORT)
    def command(
        data: o.Data,
        out: o.Table,
        *,
        as_of: o.AsOf = None,
        cache: o.CacheFolder = o.CACHE,
        **settings: Any,
    ) -> None:
        rows = write(data, out=out, as_of=as_of, cache=cache, **settings)
        echo(f"Wrote {len(rows):,} rows to {out}.")


_table_command(
    data_api.cohort, "Write a task's samples and labels, with the count after each rule."
)
_table_command(data_api.features, "Write the observed hourly values, before filling and scaling.")


@app.command()
def embed(
    data: o.Data,
    out: Annotated[Path | None, Option(help="A .npy file, with a vector for each row.")] = None,
    encoder: o.Encoder = None,
    device: o.Device = None,
    config: o.Config = None,
    cache: o.CacheFolder = o.CACHE,
) -> None:
    """Encode the notes into the cache."""
    data_api.embed(**locals())
