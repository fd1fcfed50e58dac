"""The web page's address for a document's page, or for a quote on it."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

from guidegraph.kg.records import Key, Source
from guidegraph.kg.store.database import Store

_SERVING_FILE = "serving.json"


def quote_link(
    base: str, source: Source, key: Key | None, ranges: Sequence[tuple[int, int]]
) -> str:
    """It holds no words, since browsers and chat programs keep addresses."""
    place = {
        "document": source.document,
        "page": source.page,
        "passage": key and f"{key[0]}.{key[1]}",
    }
    if ranges:
        place["span"] = f"{min(start for start, _ in ranges)}-{max(end for _, end in ranges)}"
    return f"{base.rstrip('/')}/#library?{urlencode({k: v for k, v in place.items() if v})}"


@contextmanager
def announcing(store: Store, url: str) -> Iterator[None]:
    """Meanwhile, other processes that open this library's folder can link to its page."""
    file = store.folder and store.folder / _SERVING_FILE
    if file:
        file.write_text(json.dumps({"url": url, "process": os.getpid()}))
    try:
        yield
    finally:
        if file and served_at(store) == url:
            file.unlink(missing_ok=True)


def served_at(store: Store) -> str | None:
    import psutil

    with suppress(OSError, ValueError):
        noted = store.folder and json.loads((store.folder / _SERVING_FILE).read_text())
        if noted and psutil.pid_exists(noted["process"]):  # a killed server leaves its note
            return str(noted["url"])
    return None
