"""Finds the files to ingest, and gives each its document name."""

import hashlib
import os
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from guidegraph.kg.errors import InputError, ReadError
from guidegraph.kg.reading.formats import SUPPORTED, is_supported
from guidegraph.kg.reading.limits import MAX_FILE_BYTES
from guidegraph.kg.records import Failure

_SYSTEM_NAMES = {
    "$recycle.bin",
    "@eadir",
    "__macosx",
    "desktop.ini",
    "ehthumbs.db",
    "icon\r",
    "lost+found",
    "system volume information",
    "thumbs.db",
}


@dataclass(frozen=True)
class File:
    name: str
    path: Path

    @cached_property
    def origin(self) -> str:
        return self.path.as_uri()

    @property
    def holds_rows(self) -> bool:
        return self.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))

    def size(self) -> int:
        try:
            return self.path.stat().st_size
        except OSError:
            return 0  # reading it gives the cause

    def read(self) -> bytes:
        if not is_supported(self.name):
            raise ReadError(
                f"This kind of file is not supported. Convert it to one of {SUPPORTED}."
            )
        try:
            if self.path.stat().st_size > MAX_FILE_BYTES:
                raise ReadError(
                    f"It is larger than the limit of {MAX_FILE_BYTES // 1024**2} MB. Split it."
                )
            if not self.path.is_file():
                raise ReadError("It is not an ordinary file. Save its content as one.")
            return self.path.read_bytes()
        except OSError as error:
            raise ReadError(_unreadable(error)) from error


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def path_of(origin: str) -> Path:
    from urllib.parse import unquote_to_bytes

    return Path(os.fsdecode(unquote_to_bytes(origin.removeprefix("file://"))))


def find_files(
    paths: Sequence[Path], skip: Collection[Path], failed: list[Failure]
) -> Iterator[File]:
    for given in paths:
        if given.is_dir():
            folder = given.resolve()
            before, found = len(failed), False
            for path in _walk(folder, skip, set(), failed):
                found = True
                yield File(_printable(path.relative_to(folder).as_posix()), path)
            if not found and len(failed) == before:
                reason = f"This folder holds no documents. Put {SUPPORTED} files in it."
                failed.append(Failure(document=_printable(str(given)), reason=reason))
        elif given.exists():
            yield File(_printable(given.name), given.parent.resolve() / given.name)
        else:
            reason = "There is no such file or folder. Check the path."
            failed.append(Failure(document=_printable(str(given)), reason=reason))


def require_filled_folders(paths: Sequence[Path], skip: Collection[Path]) -> None:
    """An unmounted drive looks like a folder whose files have all vanished."""
    for path in paths:
        if not path.is_dir():
            raise InputError(f"Cannot prune {path}: there is no such folder. Check the path.")
        if not any(is_supported(file.name) for file in _walk(path.resolve(), skip, set(), [])):
            raise InputError(
                f"Cannot prune {path}: it holds no documents. "
                "To drop its documents all the same, use `guidegraph remove`."
            )


def _walk(
    folder: Path, skip: Collection[Path], seen: set[Path], failed: list[Failure]
) -> Iterator[Path]:
    seen.add(folder.resolve())  # links may form a loop
    try:
        children = sorted(folder.iterdir())
    except OSError as error:
        failed.append(Failure(document=_printable(str(folder)), reason=_unreadable(error)))
        return
    for child in children:
        if _is_hidden(child.name) or Path(os.path.realpath(child)) in skip:
            continue
        if not child.is_dir():
            yield child
        elif child.resolve() not in seen:
            yield from _walk(child, skip, seen, failed)


def _is_hidden(name: str) -> bool:
    return (
        name.startswith((".", "~$"))
        or name.endswith(("~", ":Zone.Identifier"))
        or name.lower() in _SYSTEM_NAMES
    )


def _printable(name: str) -> str:
    """The same on every system: macOS decomposes accents, and Linux allows any bytes."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def _unreadable(error: OSError) -> str:
    return f"It cannot be opened ({error.strerror}). Check that it exists and that you may read it."
