"""The kinds of file that can be given, and writing one without losing another."""

import os
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Literal, TypeVar, get_args

from guidegraph.kg.errors import InputError, UsageError

SheetFormat = Literal["csv", "xlsx"]
Format = Literal[SheetFormat, "html"]
SHEET_FORMATS: tuple[SheetFormat, ...] = get_args(SheetFormat)
RECORD_FORMATS: tuple[Format, ...] = ("html",)
FORMATS: tuple[Format, ...] = get_args(Format)

_F = TypeVar("_F", bound=Format)


def output_format(path: Path, allowed: Sequence[_F]) -> _F:
    """Call it before the work, so that a wrong path costs nothing."""
    chosen = next((name for name in allowed if path.suffix.lower() == f".{name}"), None)
    if chosen is None:
        endings = " or ".join(f".{name}" for name in allowed)
        raise UsageError(f"{path} cannot be written in that format. End its name with {endings}.")
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Give the name of a file.")
    if not path.parent.is_dir():
        raise UsageError(f"{path} cannot be written: there is no folder {path.parent}. Create it.")
    return chosen


def write_whole(path: Path, data: bytes) -> None:
    """A kill or a full disk leaves the file as it was."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.part")
    try:
        if path.is_fifo() or path.is_char_device():  # such as /dev/stdout, which is not replaced
            path.write_bytes(data)
            return
        with draft.open("wb") as file:
            if target.exists():
                shutil.copymode(target, draft)  # it may hold patient details
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written ({error.strerror}). "
            "Close it if it is open, and check its permissions and the free space."
        ) from error
    finally:
        if draft.exists():
            draft.unlink()


def keep_copy(path: Path) -> Path:
    """Beside it, under the first name that is free."""
    names = (path.with_stem(f"{path.stem}.earlier-{number}") for number in count(1))
    return Path(shutil.copy2(path, next(name for name in names if not name.exists())))
