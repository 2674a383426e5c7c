"""The command that explains one stay."""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

from vitalnotes.api import explaining
from vitalnotes.cli import options as o
from vitalnotes.cli.app import app


@app.command()
def explain(
    run: o.Run,
    data: o.Data,
    stay: Annotated[str, Option(help="The stay's id.")],
    out: Annotated[Path, Option(help="The file to write: .html to read, .json to process.")],
    hour: Annotated[int | None, Option(help="The hour to explain. Default: the last.")] = None,
    target: Annotated[
        str | None, Option(help="For phenotyping, a CCS id. Default: the likeliest.")
    ] = None,
    full: Annotated[
        bool, Option("--full", help="Measure every note and word of a long stay. Slower.")
    ] = False,
    as_of: o.AsOf = None,
    encoder: o.MovedEncoder = None,
    device: o.Device = None,
    cache: o.CacheFolder = o.CACHE,
) -> None:
    """Show what one stay's prediction rests on."""
    explaining.explain(**locals())
    echo(f"Wrote {out}. It holds this patient's data: keep it as you keep the records.")
