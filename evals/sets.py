"""Reads a set of test cases, and chooses from it."""

import difflib
import json
import random
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from guidegraph.evals.questions import ExamQuestion
from guidegraph.kg.errors import InputError, UsageError

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")

_REMEDY = "docs/evaluation.md gives the format."


def read_rows(path: Path, model: type[M]) -> list[M]:
    """One JSON object a line. A row without an id is named after its line."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    rows = []
    for number, line in enumerate(path.read_bytes().split(b"\n"), 1):
        try:
            if text := line.decode("utf-8-sig").strip():
                rows.append(_row(text, model, f"line {number}"))
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {_problem(error)}. {_REMEDY}") from None
    if not rows:
        raise InputError(f"{path} is empty. {_REMEDY}")
    return rows


def read_questions(
    path: Path, kinds: Collection[str] = (), limit: int | None = None
) -> list[ExamQuestion]:
    questions = read_rows(path, ExamQuestion)
    known = {question.kind for question in questions}
    if unknown := sorted(set(kinds) - known):
        has = ", ".join(sorted(known - {""})) or "none"
        raise UsageError(f"{path} has no question of kind {unknown[0]!r}. Its kinds: {has}.")
    return sample([each for each in questions if not kinds or each.kind in kinds], limit)


def sample(rows: Sequence[T], limit: int | None) -> list[T]:
    """The same rows every time, in their order. A larger limit only adds to them."""
    order = random.Random(0).sample(range(len(rows)), len(rows))
    return [rows[index] for index in sorted(order[:limit])]


def chosen(names: Sequence[str], known: Collection[str], what: str) -> list[str]:
    """In the order of `known`; all of them if none is named."""
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f"There is no {what} {unknown[0]!r}. Choose from: {', '.join(known)}.")
    return [name for name in known if not names or name in names]


def _row(text: str, model: type[M], default_id: str) -> M:
    try:
        fields = json.loads(text)
        json.dumps(fields, ensure_ascii=False).encode()  # JSON can spell half a character
    except (json.JSONDecodeError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise ValueError("it is not one whole JSON object")
    # A user's own notes are welcome, but a misspelt key would silently weaken the test.
    absent = [name for name in model.model_fields if name not in fields]
    for key in fields.keys() - model.model_fields.keys():
        if meant := difflib.get_close_matches(key.lower(), absent, 1, 0.85):
            raise ValueError(f"{key!r} should be {meant[0]!r}")
    return model.model_validate({"id": default_id, **fields})


def _problem(error: ValueError) -> str:
    if isinstance(error, UnicodeError):
        return "it is not UTF-8 text"
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"]))
    cause = first["msg"].removeprefix("Value error, ").split(". ")[0]
    return f"{where}: {cause}" if where else cause
