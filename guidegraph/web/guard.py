"""What every request passes before any route sees it, on both servers."""

import asyncio
import logging
import re
import time
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager, nullcontext

from fastapi import FastAPI
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from guidegraph.graph.agent import Agent
from guidegraph.kg.errors import GuidegraphError
from guidegraph.web.access import identify, require_write
from guidegraph.web.admission import STALL_SECONDS, Lane, limited, read_ahead
from guidegraph.web.origins import check_host, check_origin
from guidegraph.web.routing import refusal, unexpected
from guidegraph.web.server_settings import ServerSettings

log = logging.getLogger(__name__)

# Matched against "METHOD path". The page is public so that it can ask for a token.
_PUBLIC = re.compile(r"(GET|HEAD) /(|health|ok|favicon\.ico|static/.+)")
_UPLOAD = re.compile(r"POST /api/documents")
_QUESTION = re.compile(
    r"POST (/api/(ask|search|review|recommendations|compare|changes|sheet)(/\w+)?"
    r"|/mcp|.*/runs/(wait|stream))"
)
_ANSWERED_SHEET = "POST /api/sheet/file"

_REQUEST_MEGABYTES = 1
_ANSWERED_SHEET_MEGABYTES = 10  # a file of questions, with all its answers
_OTHER_REQUESTS_AT_ONCE = 6
_OTHER_REQUESTS_WAITING = 200


def protect(app: FastAPI, agent: Callable[[], Agent], *, origins: Collection[str] = ()) -> FastAPI:
    """Adds the guard and the health route. `origins` are other sites that may call."""

    @app.get("/health", include_in_schema=False)
    def health() -> JSONResponse:
        try:
            agent().library.snapshot()
        except GuidegraphError as error:
            log.warning("%s", error)
            return JSONResponse({"status": "unavailable"}, 503)
        return JSONResponse({"status": "ok"})

    app.add_middleware(Guard, settings=ServerSettings(), origins=origins)
    return app


class Guard:
    def __init__(self, app: ASGIApp, settings: ServerSettings, origins: Collection[str]) -> None:
        self._app, self._settings, self._origins = app, settings, origins
        waiting, seconds = settings.max_waiting, settings.max_wait_seconds
        self._questions = Lane(settings.max_questions, waiting, seconds)
        self._uploads = Lane(1, waiting, seconds)
        self._others = Lane(_OTHER_REQUESTS_AT_ONCE, _OTHER_REQUESTS_WAITING, seconds)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._answer(HTTPConnection(scope), receive, send)
        elif scope["type"] == "websocket":
            try:
                await self._check_caller(HTTPConnection(scope), "WEBSOCKET")
            except HTTPException:
                await send({"type": "websocket.close", "code": 1008})
            else:
                await self._app(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _answer(self, request: HTTPConnection, receive: Receive, send: Send) -> None:
        scope, started, status = request.scope, time.monotonic(), 0

        async def respond(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            async with asyncio.timeout(STALL_SECONDS):
                await send(message)

        try:
            await self._admit(request, receive, respond)
        except ClientDisconnect:
            return
        except Exception as error:
            refused = refusal(error if isinstance(error, HTTPException) else unexpected(error))
            if (origin := request.headers.get("origin", "")) in self._origins:
                refused.headers["Access-Control-Allow-Origin"] = origin
            if not status:
                await refused(scope, receive, respond)
        # The route's pattern, not the address: a thread's id or a query may name a patient.
        route = getattr(scope.get("route"), "path", "-")
        if route != "/health":
            log.info("%s %s %d %.2fs", scope["method"], route, status, time.monotonic() - started)

    async def _admit(self, request: HTTPConnection, receive: Receive, send: Send) -> None:
        action = f"{request.scope['method']} {request.scope['path']}"
        await self._check_caller(request, action)
        if _UPLOAD.fullmatch(action):
            receive = limited(request, receive, self._settings.max_upload_mb)
        else:
            most = _ANSWERED_SHEET_MEGABYTES if action == _ANSWERED_SHEET else _REQUEST_MEGABYTES
            _, receive = await read_ahead(limited(request, receive, most))
        async with self._turn(action):  # held until a stream's last byte
            await self._app(request.scope, receive, send)

    async def _check_caller(self, request: HTTPConnection, action: str) -> None:
        check_host(request, self._settings)
        if _PUBLIC.fullmatch(action):
            return
        check_origin(request, self._settings, self._origins)
        if (
            action.startswith("OPTIONS ")
            and "access-control-request-method" in request.headers
            and request.headers.get("origin") in self._origins
        ):
            return  # a browser's preflight carries no token, and reaches no route
        caller = await run_in_threadpool(identify, request.headers.get("authorization"))
        if _UPLOAD.fullmatch(action):
            require_write(caller)  # a route would check only after it has taken in the file

    def _turn(self, action: str) -> AbstractAsyncContextManager[None]:
        if _UPLOAD.fullmatch(action):
            return self._uploads.turn()
        if _QUESTION.fullmatch(action):
            return self._questions.turn()
        return self._others.turn() if " /api/" in action else nullcontext()
