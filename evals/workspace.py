"""The work folder: libraries built from the data sets, and results that are slow to compute."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TypeVar

from platformdirs import user_cache_path
from rich.console import Console
from rich.progress import track

from guidegraph.kg.errors import EncoderError, GuidegraphError, InputError, first_line
from guidegraph.kg.library import Library

T = TypeVar("T")
log = logging.getLogger(__name__)

CORPORA = {
    "guidelines": "guidelines",
    "heart": "heart/guidelines",
    "infection": "infection/guidelines",
    "liveqa": "liveqa/corpus.jsonl",
    "musique": "musique/corpus.jsonl",
    "medquad": "medquad/corpus.jsonl.gz",
    "graphrag_medical": "graphrag_medical/corpus.jsonl",
}


class MissingExtra(GuidegraphError):
    """A package of the `eval` extra is not installed."""


class MissingData(InputError):
    """The data folder lacks one of the sets."""


class Workspace:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = (folder or user_cache_path("guidegraph") / "eval").expanduser().resolve()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it quotes the library

    def location(self, name: str) -> Path:
        return self.folder / f"{name}.library"

    def library(self, data: Path, corpus: str) -> Library:
        """Brought up to date with the corpus, which is quick if nothing has changed."""
        source = data_file(data, CORPORA[corpus])
        log.info("Ingesting %s", source)
        library = Library.open(self.location(corpus))
        report = library.ingest(source, replace=True, prune=source.is_dir())
        for failure in report.failed[:5]:
            log.warning("%s: %s", failure.document, failure.reason)
        return library

    def cached(self, key: Sequence[object], compute: Callable[[], T], *, again: bool = False) -> T:
        """Key and value are plain JSON. An interrupted run leaves whole entries only."""
        path = self.folder / "cache" / f"{digest(key)}.json"
        if not again:
            try:
                kept: T = json.loads(path.read_bytes())
                return kept
            except (FileNotFoundError, ValueError):
                pass
        value = compute()
        path.parent.mkdir(exist_ok=True)
        with NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
            json.dump(value, draft)
        Path(draft.name).replace(path)
        return value


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def data_file(data: Path, name: str) -> Path:
    if not data.is_dir():
        raise InputError(f"There is no folder {data}. Give the folder that holds the data sets.")
    if not (data / name).exists():
        raise MissingData(f"{data / name} is absent. docs/evaluation.md says where it comes from.")
    return data / name


def require(purpose: str, *modules: str) -> None:
    if absent := [module for module in modules if not find_spec(module)]:
        raise MissingExtra(
            f"{purpose} needs {' and '.join(absent)}. Install guidegraph with its [eval] extra."
        )


@contextmanager
def downloading(what: str) -> Iterator[None]:
    from transformers.utils import logging as chatter

    chatter.disable_progress_bar()
    chatter.set_verbosity_error()
    try:
        yield
    except OSError as error:
        raise EncoderError(
            f"Cannot download {what} ({first_line(error)}). "
            "Check your connection to huggingface.co."
        ) from error


def progress(items: Sequence[T], doing: str) -> Iterable[T]:
    console = Console(stderr=True)
    return track(items, doing, console=console, transient=True, disable=not console.is_terminal)
