"""A spreadsheet of questions. The server keeps nothing of it.

The page asks one row at a time, so that each waits its turn like any other question, and a
lost connection costs one row.
"""

import uuid
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field

from guidegraph.graph.agent import Agent
from guidegraph.graph.context import Mode
from guidegraph.kg.errors import InputError
from guidegraph.reports.answering import (
    Outcome,
    answered_rows,
    ask_alone,
    outcome_of,
    outcomes_unasked,
)
from guidegraph.reports.files import SheetFormat
from guidegraph.reports.questions import Limits, read_questions
from guidegraph.reports.sheets import write_sheet
from guidegraph.web import audit
from guidegraph.web.access import Reader
from guidegraph.web.downloads import FILE, attachment
from guidegraph.web.routing import api_router
from guidegraph.web.uploads import FILE_BODY

SHEET_LIMITS = Limits(megabytes=1, rows=500)
_MAX_NAME = 255


class SheetRow(BaseModel):
    question: str
    outcome: Outcome  # empty if it is to be asked


class RowQuestion(BaseModel):
    model_config = ConfigDict(extra="forbid")

    question: str
    mode: Mode | None = None
    documents: Annotated[list[str], Field(max_length=1000)] | None = None


class AnsweredSheet(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(max_length=_MAX_NAME)
    file: Base64Bytes
    column: str | None = None
    outcomes: list[Outcome] = Field(max_length=SHEET_LIMITS.rows)


async def _body(request: Request, caller: Reader) -> bytes:
    return await request.body()


def routes(agent: Callable[[], Agent]) -> APIRouter:
    router = api_router("spreadsheets")

    @router.post("/sheet", openapi_extra=FILE_BODY)
    def rows(
        file: Annotated[bytes, Depends(_body)],
        name: Annotated[str, Query(max_length=_MAX_NAME)],
        column: str | None = None,
    ) -> list[SheetRow]:
        """The body is the file."""
        sheet = read_questions(file, name, column, SHEET_LIMITS)
        pairs = zip(sheet.questions, outcomes_unasked(sheet), strict=True)
        return [SheetRow(question=question, outcome=outcome) for question, outcome in pairs]

    @router.post("/sheet/row")
    def answer_row(asked: RowQuestion, caller: Reader) -> Outcome:
        thread = f"{caller.thread_prefix}row-{uuid.uuid4().hex[:16]}"
        answer = ask_alone(agent(), thread=thread, **asked.model_dump(exclude_none=True))
        audit.record(caller, answer.citations or answer.closest)
        return outcome_of(answer, asked.question)

    @router.post("/sheet/file", **FILE)
    def answers(given: AnsweredSheet, caller: Reader, format: SheetFormat = "xlsx") -> Response:
        """The file again, each row with its outcome."""
        sheet = read_questions(given.file, given.name, given.column, SHEET_LIMITS)
        if len(given.outcomes) != len(sheet.rows):
            raise InputError(f"The file has {len(sheet.rows)} rows. Give an outcome for each.")
        data = write_sheet(answered_rows(sheet, given.outcomes), format)
        return attachment(data, "answers", format)

    return router
