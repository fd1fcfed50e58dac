"""Receives one file into a temporary folder, under a name that is safe on any system."""

import hashlib
import re
import unicodedata
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio
from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from guidegraph.kg.errors import InputError, LibraryError
from guidegraph.kg.reading.formats import SUPPORTED, is_supported
from guidegraph.web.access import Writer

_BINARY = {"schema": {"type": "string", "format": "binary"}}
FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": _BINARY}}}

_MAX_NAME_BYTES = 240
_RESERVED = re.compile(r'[<>:"|?*]')


@dataclass(frozen=True)
class Upload:
    path: Path
    digest: str


def safe_name(given: str) -> str:
    """Its base name, less control characters and those that reverse or hide text."""
    base = re.split(r"[/\\]", unicodedata.normalize("NFC", given))[-1]
    visible = "".join(c for c in " ".join(base.split()) if c.isprintable())
    name = _RESERVED.sub("_", visible).strip(". ")
    if not is_supported(name):
        raise HTTPException(
            415, f"This kind of file is not supported. Save it as one of: {SUPPORTED}."
        )
    if len(name.encode()) > _MAX_NAME_BYTES:
        raise InputError(f"The file's name is longer than {_MAX_NAME_BYTES} bytes. Shorten it.")
    return name


async def receive_upload(name: str, request: Request, caller: Writer) -> AsyncIterator[Upload]:
    """A dependency. Nothing is stored for a caller who may not write, or after the response."""
    name, digest = safe_name(name), hashlib.sha256()
    folder = await run_in_threadpool(TemporaryDirectory, prefix="guidegraph-upload-")
    try:
        path = Path(folder.name) / name
        try:
            async with await anyio.open_file(path, "wb") as file:
                async for chunk in request.stream():
                    digest.update(chunk)
                    await file.write(chunk)
        except OSError as error:
            raise LibraryError(
                f"The server cannot store the file ({error.strerror}). Check its temporary folder."
            ) from error
        yield Upload(path, digest.hexdigest())
    finally:
        with anyio.CancelScope(shield=True):
            await run_in_threadpool(folder.cleanup)
