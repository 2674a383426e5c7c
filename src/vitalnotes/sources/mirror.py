"""Files on a web server, fetched with retries and from where a transfer stopped."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import Event
from typing import TypeVar
from urllib.parse import quote

import httpx2

from vitalnotes.errors import InputError

TRY_AGAIN = "Check the connection and the mirror, then run this again: it goes on where it stopped"

_PAUSES_BEFORE_RETRIES = (0.5, 2.0, 5.0)  # seconds

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Mirror:
    """One set's files on a mirror. Setting `stopped` ends the transfers under way."""

    client: httpx2.Client
    root: str
    stopped: Event = field(default_factory=Event)

    def url(self, name: str) -> str:
        return f"{self.root}/{quote(name)}"

    def text(self, name: str) -> str:
        """A list or an index page; empty if the mirror has none."""

        def get(url: str) -> str:
            response = self.client.get(url)
            return "" if response.status_code == 404 else response.raise_for_status().text

        return self._retrying(name, get)

    def finish(self, name: str, part: Path) -> None:
        """Add to `part` whatever it lacks of the file."""
        self._retrying(name, partial(self._transfer, part))

    def _transfer(self, part: Path, url: str) -> None:
        have = part.stat().st_size if part.exists() else 0
        headers = {"Range": f"bytes={have}-"} if have else {}
        with self.client.stream("GET", url, headers=headers) as response:
            resumed = response.headers.get("Content-Range", "").startswith(f"bytes {have}-")
            if not (have and response.status_code in (206, 416) and not resumed):
                response.raise_for_status()
                with part.open("ab" if resumed else "wb") as file:
                    for block in response.iter_raw():
                        if self.stopped.is_set():
                            raise CancelledError
                        file.write(block)
                return
        # The server has no such range, so what we hold cannot be trusted to be the file's start.
        part.unlink()
        self._transfer(part, url)

    def _retrying(self, name: str, request: Callable[[str], _Result]) -> _Result:
        url, pauses = self.url(name), iter(_PAUSES_BEFORE_RETRIES)
        while True:
            try:
                return request(url)
            except httpx2.HTTPStatusError as error:
                status = error.response.status_code
                cause, passing = f"the server answered {status}", status == 429 or status >= 500
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                cause = f"the transfer failed ({error})"
                passing = not isinstance(error, httpx2.InvalidURL | httpx2.UnsupportedProtocol)
            pause = next(pauses, None)
            if not passing or pause is None or self.stopped.wait(pause):
                raise InputError(url, cause, TRY_AGAIN)
