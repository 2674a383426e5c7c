"""Who may ask."""

import hmac
import ipaddress
import os
import re
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from vitalnotes.errors import InputError

TOKEN_VARIABLE = "VITALNOTES_TOKEN"

_SHORTEST_TOKEN = 16
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def checked_token(host: str, token: str | None) -> str | None:
    """The token that callers must show. Only a server on loopback may have none."""
    token = os.environ.get(TOKEN_VARIABLE) if token is None else token
    mend = f"Set {TOKEN_VARIABLE} or --token to a secret, such as `openssl rand -hex 32` prints"
    if token is None and not is_loopback(host):
        raise InputError(
            f"--host {host}", "other machines could call it, so it needs a token", mend
        )
    if token is not None and not re.fullmatch(rf"[!-~]{{{_SHORTEST_TOKEN},}}", token):
        cause = f"it needs {_SHORTEST_TOKEN} or more ASCII characters, and no space"
        raise InputError("--token", cause, mend)
    return token


async def check_token(request: Request, shown: _Bearer) -> None:
    token = request.app.state.token
    if not (shown and hmac.compare_digest(shown.credentials.encode(), token.encode())):
        detail = "Authorization: the token is missing or wrong. Send it as `Bearer TOKEN`."
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


async def check_host(request: Request) -> None:
    """A web page can point its own name at loopback, but its requests still carry that name."""
    if not is_loopback(re.sub(r":\d+$", "", request.headers.get("host", "")).strip("[]")):
        raise HTTPException(421, "Host: it is not this machine. Use localhost or 127.0.0.1.")
