"""The command that scores over HTTP."""

import signal
from typing import Annotated

from typer import Option

from vitalnotes.api import serving
from vitalnotes.cli import options as o
from vitalnotes.cli.app import app


@app.command()
def serve(
    run: o.Run,
    host: Annotated[str, Option(help="Any but loopback needs a token.")] = serving.HOST,
    port: Annotated[int, Option(help="0 is any free port.")] = serving.PORT,
    token: Annotated[
        str | None, Option(help="What callers must show. VITALNOTES_TOKEN keeps it out of `ps`.")
    ] = None,
    encoder: o.MovedEncoder = None,
    device: o.Device = None,
) -> None:
    """Score stays over HTTP."""
    # A service manager's signal, like Ctrl-C, lets the requests in hand finish.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    serving.serve(**locals())
