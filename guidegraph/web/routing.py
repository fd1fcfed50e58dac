"""What every route shares: its security headers, and errors as one line."""

import logging
import traceback
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from guidegraph.graph.errors import ModelError
from guidegraph.kg.errors import GuidegraphError, InputError, NotFoundError, ReadError

_log = logging.getLogger(__name__)

_FRAMES_LOGGED = 8
_HEADERS = {
    "Cache-Control": "no-store",
    # Whatever is not the page itself can load nothing and run nothing.
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_STATUSES: dict[type[GuidegraphError], int] = {
    NotFoundError: 404,
    InputError: 400,
    ReadError: 422,
    ModelError: 502,
    GuidegraphError: 503,
}


class Problem(BaseModel):
    detail: str  # the cause, then the remedy


def explain(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, RequestValidationError):  # its own report would echo the question
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        return HTTPException(422, f"The request's {name} cannot be used: {problem['msg']}.")
    if isinstance(error, ClientDisconnect):
        return HTTPException(400, "The request was cut short. Send it again.")
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return HTTPException(status, str(error))
    return unexpected(error)


def unexpected(error: BaseException) -> HTTPException:
    """Logs where it failed but not the message, which may quote a question or a key."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    frames = list(traceback.walk_tb(error.__traceback__))[-_FRAMES_LOGGED:]
    places = " < ".join(f"{frame.f_code.co_filename}:{line}" for frame, line in reversed(frames))
    _log.error("%s at %s", type(error).__name__, places)
    return HTTPException(500, "The server failed on this request. Its log says where.")


def refusal(error: HTTPException) -> JSONResponse:
    return JSONResponse({"detail": error.detail}, error.status_code, error.headers)


class Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_safely(request: Request) -> Response:
            try:
                response = await handle(request)
            except Exception as error:
                response = refusal(explain(error))
            for name, value in _HEADERS.items():
                response.headers.setdefault(name, value)
            return response

        return handle_safely


def api_router(tag: str) -> APIRouter:
    problem = {"application/json": {"schema": Problem.model_json_schema()}}
    return APIRouter(
        prefix="/api",
        tags=[tag],
        route_class=Route,
        # Only names the scheme in the OpenAPI schema. `Reader` and `Writer` do the checking.
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses={"default": {"description": "What went wrong", "content": problem}},
    )


def gives_file(*media_types: str) -> dict[str, Any]:
    """The options that describe, in the OpenAPI schema, a route that gives a file."""
    content: dict[str, Any] = {media_type: {} for media_type in media_types}
    return {"response_class": Response, "responses": {200: {"content": content}}}
