"""Errors whose message is one line for a person: the cause, then the remedy."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class GuidegraphError(RuntimeError):
    """Base of every error raised on purpose. A LangGraph server shows a RuntimeError's message."""


class LibraryError(GuidegraphError):
    """The library cannot be opened or changed."""


class NotFoundError(LibraryError, LookupError):
    """No such document, page, entity or thread."""


class InputError(GuidegraphError, ValueError):
    """An argument, a question or a settings file cannot be used."""


class UsageError(InputError):
    """The call itself is wrong, whatever the files and the library hold."""


class ReadError(GuidegraphError):
    """One file cannot be read. The ingest report adds the file's name."""


class EncoderError(GuidegraphError):
    """A local model cannot be downloaded or loaded."""


def first_line(error: BaseException) -> str:
    """Another library's error, short enough to quote inside one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:200] if lines else type(error).__name__


def invalid(error: "ValidationError") -> UsageError:
    """Pydantic's report on a setting or an option, as one line."""
    problem = error.errors()[0]
    name = ".".join(map(str, problem["loc"]))
    return UsageError(f"The value of {name} cannot be used: {problem['msg']}. Correct or unset it.")
