"""The web application."""

import asyncio
import logging
import time
import traceback
from concurrent.futures import Executor

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from starlette.requests import ClientDisconnect

from vitalnotes.errors import InputError
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.server.access import check_host, check_token
from vitalnotes.server.answer import Answer, answer
from vitalnotes.server.description import Description, describe
from vitalnotes.server.request import EXAMPLE, LIMITS, Body, TooLargeError, check_size, read_request
from vitalnotes.version import __version__

_SECONDS_FOR_A_BODY = 60
_JSON = "application/json"

_log = logging.getLogger("uvicorn.vitalnotes")


def make_app(saved: SavedModel, scorer: Executor, *, token: str | None, loopback: bool) -> FastAPI:
    """`scorer` has one thread: requests take turns, so memory does not grow with the callers."""
    description = describe(saved)
    limits = ", ".join(f"{name} {limit:,}" for name, limit in LIMITS)
    app = FastAPIOffline(
        title="vitalnotes",
        summary=description.question,
        description=f"Limits of one request: {limits}.",
        version=__version__,
        redoc_url=None,
        telemetry=dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False),
        swagger_ui_parameters={"validatorUrl": None},
        dependencies=[Depends(check_host)] if loopback else [],
    )
    app.state.token = token
    guarded = APIRouter(dependencies=[Depends(check_token)] if token else [])

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is ready. It needs no token."""
        return {"status": "ok"}

    @guarded.get("/model")
    async def model() -> Description:
        """What the model predicts, and from what."""
        return description

    # The body is read by hand, so that its size is checked first and no refusal quotes it.
    content = {_JSON: {"schema": Body.model_json_schema(), "example": EXAMPLE}}

    @guarded.post(
        "/predict",
        response_model=Answer,
        openapi_extra={"requestBody": {"required": True, "content": content}},
        responses={
            413: {"description": "Over a limit: `field` says where, and `detail` which"},
            422: {"description": "A mistake: `field` says where, and `detail` how to mend it"},
        },
    )
    async def predict(request: Request) -> Response:
        """Score one or more stays. Send each one's whole record every time."""
        start = time.monotonic()
        response = await _respond(request, saved, scorer)
        _log.info("POST /predict %d in %.3f s", response.status_code, time.monotonic() - start)
        return response

    app.include_router(guarded)
    return app


async def _respond(request: Request, saved: SavedModel, scorer: Executor) -> Response:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != _JSON:
        return _refusal(415, InputError("Content-Type", "it is not JSON", f"Send {_JSON}"))
    try:
        asked = read_request(await _body(request))
        answered = await asyncio.wrap_future(scorer.submit(answer, saved, asked))
    except InputError as error:
        return _refusal(413 if isinstance(error, TooLargeError) else 422, error)
    except (ClientDisconnect, TimeoutError):
        return _refusal(408, InputError("body", "it did not arrive whole", "Send it again"))
    except Exception as error:
        # A library's message may quote a value, so only the kind and the place are logged.
        places = "".join(traceback.format_tb(error.__traceback__))
        _log.error("%s at\n%s", type(error).__name__, places)
        raise HTTPException(500, "The server failed. Its log says where.") from None
    return Response(answered.model_dump_json(), media_type=_JSON)


async def _body(request: Request) -> bytearray:
    check_size("body", int(request.headers.get("content-length", 0)), LIMITS.body_bytes, "bytes")
    body = bytearray()
    async with asyncio.timeout(_SECONDS_FOR_A_BODY):
        async for part in request.stream():
            body += part
            check_size("body", len(body), LIMITS.body_bytes, "bytes")
    return body


def _refusal(status: int, error: InputError) -> Response:
    return JSONResponse({"field": str(error.args[0]), "detail": str(error)}, status)
