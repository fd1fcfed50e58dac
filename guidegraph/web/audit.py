"""The opt-in log of who was shown which sources. It never holds a question."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Protocol

from guidegraph.kg.errors import LibraryError
from guidegraph.web.access import Caller
from guidegraph.web.server_settings import ServerSettings


class Shown(Protocol):
    @property
    def document(self) -> str: ...

    @property
    def page(self) -> int | None: ...


def record(caller: Caller, sources: Iterable[Shown]) -> None:
    """Call it before showing them: if the log cannot be written, nothing is shown."""
    file = ServerSettings().audit_log
    places = dict.fromkeys((source.document, source.page) for source in sources)
    if file is None or not places:
        return
    entry = {
        "at": datetime.now(UTC).isoformat(timespec="seconds"),
        "caller": caller.name,
        "sources": [{"document": document, "page": page} for document, page in places],
    }
    try:
        # One unbuffered append, so that the lines of several processes do not mix.
        with file.open("ab", buffering=0) as log:
            log.write(json.dumps(entry).encode() + b"\n")
    except OSError as error:
        raise LibraryError(
            f"The server cannot write its audit log ({error.strerror}). Check GUIDEGRAPH_AUDIT_LOG."
        ) from error
