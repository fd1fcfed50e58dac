"""Runs blocking work in one thread, and sends what it reports as lines of JSON."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any, Literal

import anyio
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from guidegraph.web.routing import Problem, explain

# Sends an event from any thread, and tells whether the caller is still listening.
Emit = Callable[[BaseModel], bool]

_HEARTBEAT_SECONDS = 10  # a blank line, so that a proxy keeps a slow model's stream open


class ErrorEvent(Problem):
    type: Literal["error"] = "error"
    status: int


class EventStream(StreamingResponse):
    """It ends only when its work has, so hanging up never frees a place in the server's line."""

    media_type = "application/x-ndjson"

    def __init__(self, work: Callable[[Emit], None], status_code: int = 200) -> None:
        self._work = work
        self._waiting: asyncio.Queue[str | None] = asyncio.Queue()
        self._listening = True
        super().__init__(self._lines(), status_code, {"X-Accel-Buffering": "no"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        job = asyncio.create_task(run_in_threadpool(self._run, asyncio.get_running_loop()))
        try:
            with suppress(ClientDisconnect):
                await super().__call__(scope, receive, send)
        finally:
            self._listening = False
            with anyio.CancelScope(shield=True):
                await job

    def _run(self, loop: asyncio.AbstractEventLoop) -> None:
        def emit(event: BaseModel) -> bool:
            loop.call_soon_threadsafe(self._waiting.put_nowait, event.model_dump_json() + "\n")
            return self._listening

        try:
            self._work(emit)
        except Exception as error:
            refusal = explain(error)
            emit(ErrorEvent(status=refusal.status_code, detail=refusal.detail))
        finally:
            loop.call_soon_threadsafe(self._waiting.put_nowait, None)

    async def _lines(self) -> AsyncIterator[str]:
        while True:
            try:
                async with asyncio.timeout(_HEARTBEAT_SECONDS):
                    line = await self._waiting.get()
            except TimeoutError:
                line = "\n"
            if line is None:
                return
            yield line


def streamed(events: Any) -> dict[str, Any]:
    """The options that describe, in the OpenAPI schema, a route that streams these events."""
    described = {
        "description": "An event on each line",
        "model": events | ErrorEvent,
        "content": {EventStream.media_type: {"schema": {"type": "object"}}},
    }
    return {"response_class": EventStream, "responses": {200: described}}
