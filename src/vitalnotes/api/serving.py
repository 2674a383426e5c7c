"""Scoring over HTTP."""

import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from vitalnotes.api.options import Place
from vitalnotes.errors import require

HOST, PORT = "127.0.0.1", 8000


def serving(
    run: Place,
    *,
    host: str = HOST,
    port: int = PORT,
    token: str | None = None,
    encoder: str | None = None,
    device: str | None = None,
) -> AbstractContextManager[str]:
    """Serve for as long as a `with` block lasts, which gets the address. Port 0 is any free one."""
    require("serve", "serve", "fastapi", "fastapi_offline", "uvicorn")
    from vitalnotes.server import running

    return running.serving(Path(run), host, port, token, encoder, device)


def serve(
    run: Place,
    *,
    host: str = HOST,
    port: int = PORT,
    token: str | None = None,
    encoder: str | None = None,
    device: str | None = None,
) -> None:
    """Serve until interrupted. A `host` other than loopback needs a `token`."""
    server = serving(**locals())
    from vitalnotes.progress import say

    with server as address, suppress(KeyboardInterrupt):
        say(f"Serving {run} at {address}, with its manual at {address}/docs")
        while True:
            time.sleep(1)
