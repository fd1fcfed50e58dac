"""Who is calling: the one token check, for `guidegraph serve` and the LangGraph server."""

import hashlib
import os
import re
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from guidegraph.kg.errors import InputError, UsageError
from guidegraph.web.server_settings import ServerSettings

# No colon, so that one name's thread prefix never starts another's.
_NAME = r"[A-Za-z0-9][A-Za-z0-9._@-]{0,63}"
_OWNED = re.compile(f"(?:{_NAME})?:")
_ENTRY = re.compile(rf"({_NAME})\s+(read|write)\s+([0-9a-f]{{64}})")


@dataclass(frozen=True)
class Caller:
    name: str
    can_write: bool
    thread_prefix: str

    def stored_id(self, thread: str) -> str:
        """Even with tokens turned off, no caller can name a thread that a token's user made."""
        needs_escape = not self.thread_prefix and _OWNED.match(thread)
        return (":" if needs_escape else self.thread_prefix) + thread

    def own_id(self, stored: str) -> str | None:
        """None for a thread that is another's."""
        thread = stored.removeprefix(self.thread_prefix or ":")
        return thread if self.stored_id(thread) == stored else None


LOCAL_USER = Caller(name="local", can_write=True, thread_prefix="")


def read_tokens(file: Path) -> dict[str, Caller]:
    """Callers by their token's digest. The file holds no token, so reading it lets nobody in."""
    try:
        lines = file.read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError as error:
        raise InputError(
            f"Cannot read the tokens file {file} ({error.strerror}). "
            "Check GUIDEGRAPH_TOKENS_FILE, or create the file with `guidegraph token NAME`."
        ) from error
    callers = {}
    for number, line in enumerate(lines, 1):
        if entry := _ENTRY.fullmatch(line.strip()):
            name, rights, digest = entry.groups()
            callers[digest] = Caller(name, rights == "write", f"{name}:")
        elif line.strip() and not line.lstrip().startswith("#"):
            raise InputError(
                f"Line {number} of {file} is not `NAME read|write DIGEST`. Correct or delete it."
            )
    return callers


def issue_token(file: Path, name: str, *, can_write: bool) -> str:
    if not re.fullmatch(_NAME, name):
        raise UsageError("A token's name is 1 to 64 letters, digits and . _ @ - signs. Rename it.")
    token = f"gg_{secrets.token_urlsafe(32)}"
    with file.open("a+b") as entries:
        entries.seek(max(0, entries.tell() - 1), os.SEEK_SET)
        unfinished = entries.read(1) not in (b"", b"\n")
        entry = f"{name} {'write' if can_write else 'read'} {_digest(token)}\n"
        entries.write(b"\n" * unfinished + entry.encode())
    return token


def identify(authorization: str | None) -> Caller:
    """The file is read for every request, so that deleting a line revokes its token at once."""
    file = ServerSettings().tokens_file
    if file is None:
        return LOCAL_USER
    try:
        callers = read_tokens(file)
    except InputError as error:
        raise HTTPException(
            503, "The server cannot read its tokens file. Tell its administrator."
        ) from error
    scheme, _, token = (authorization or "").partition(" ")
    if scheme.lower() == "bearer" and (caller := callers.get(_digest(token.strip()))):
        return caller
    raise HTTPException(
        401,
        "This server needs a valid token. Ask its administrator for one.",
        headers={"WWW-Authenticate": "Bearer"},
    )


def require_write(caller: Caller) -> None:
    if not caller.can_write:
        raise HTTPException(403, "This token is read-only. Ask for one that can write.")


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _reader(request: Request) -> Caller:
    return identify(request.headers.get("authorization"))


Reader = Annotated[Caller, Depends(_reader)]


def _writer(caller: Reader) -> Caller:
    require_write(caller)
    return caller


Writer = Annotated[Caller, Depends(_writer)]
