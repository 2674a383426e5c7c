"""Starting and stopping."""

import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import uvicorn

from vitalnotes.errors import InputError
from vitalnotes.scoring.saved_model import load_model
from vitalnotes.server.access import checked_token, is_loopback
from vitalnotes.server.answer import warm_up
from vitalnotes.server.routes import make_app


@contextmanager
def serving(
    run: Path, host: str, port: int, token: str | None, encoder: str | None, device: str | None
) -> Iterator[str]:
    """Answer on another thread, which leaves a notebook's event loop alone. Yields the address."""
    token = checked_token(host, token)
    saved = load_model(run, None, encoder=encoder, device=device)
    if saved.settings.protocol == "paper":
        cause = "it was trained under --protocol paper, which reads facts before they are known"
        raise InputError(run, cause, "Train it again with --protocol safe")
    with ThreadPoolExecutor(1) as scorer, ThreadPoolExecutor(1) as web:
        scorer.submit(warm_up, saved).result()
        app = make_app(saved, scorer, token=token, loopback=is_loopback(host))
        # The access log would hold whatever a caller puts in a path or a query.
        server = uvicorn.Server(uvicorn.Config(app, access_log=False, ws="none", lifespan="off"))
        with _listen(host, port) as listener:
            name = f"[{host}]" if ":" in host else host
            address = f"http://{name}:{listener.getsockname()[1]}"
            running = web.submit(server.run, [listener])
            try:
                yield address
            finally:
                server.should_exit = True
                running.result()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        cause = f"the server cannot listen there ({error})"
        raise InputError(f"--host {host} --port {port}", cause, "Choose another") from None
    # Otherwise each answer's body waits 40 ms for the caller to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
