"""Limits on how much work the server takes on, and on how large a request may be."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.types import Message, Receive

MEGABYTE = 1_000_000
STALL_SECONDS = 60  # a client that neither sends nor reads for this long loses its place


class Lane:
    """A few requests run, a few more wait a short while, and the rest get 429."""

    def __init__(self, running: int, waiting: int, wait_seconds: float) -> None:
        self._slots = asyncio.Semaphore(running)
        self._room, self._wait_seconds = running + waiting, wait_seconds

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        if not self._room:
            raise _busy()
        self._room -= 1
        try:
            try:
                async with asyncio.timeout(self._wait_seconds):
                    await self._slots.acquire()
            except TimeoutError:
                raise _busy() from None
            try:
                yield
            finally:
                self._slots.release()
        finally:
            self._room += 1


def limited(request: HTTPConnection, receive: Receive, megabytes: int) -> Receive:
    """Counts the body as it comes, since a chunked one declares no length."""
    too_large = HTTPException(413, f"The request is larger than {megabytes} MB. Send less at once.")
    left, complete = megabytes * MEGABYTE, False
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > left:
        raise too_large

    async def counted() -> Message:
        nonlocal left, complete
        try:
            async with asyncio.timeout(None if complete else STALL_SECONDS):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, "The request stopped arriving. Send it again.") from None
        left -= len(message.get("body", b""))
        complete = not message.get("more_body")
        if left < 0:
            raise too_large
        return message

    return counted


async def read_ahead(receive: Receive) -> tuple[bytes, Receive]:
    """The whole body, and a channel that delivers it again."""
    body, more = bytearray(), True
    while more:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        body += message.get("body", b"")
        more = message.get("more_body", False)
    unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

    async def again() -> Message:
        return unread.pop() if unread else await receive()

    return bytes(body), again


def _busy() -> HTTPException:
    return HTTPException(
        429, "The server is busy. Try again in a few seconds.", headers={"Retry-After": "2"}
    )
