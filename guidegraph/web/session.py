"""What a client needs to know before it starts."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from guidegraph.graph.agent import Agent
from guidegraph.kg.library import MAX_QUERY_CHARACTERS
from guidegraph.kg.reading.formats import SUPPORTED
from guidegraph.web.access import Reader
from guidegraph.web.routing import api_router
from guidegraph.web.server_settings import ServerSettings
from guidegraph.web.spreadsheets import SHEET_LIMITS


class Session(BaseModel):
    name: str
    can_write: bool
    model: str | None  # none: answers are the guidelines' own sentences
    formats: str
    max_upload_mb: int
    max_question_characters: int
    max_sheet_mb: int
    max_sheet_rows: int


def routes(agent: Callable[[], Agent], schema: Callable[[], dict[str, Any]]) -> APIRouter:
    router = api_router("session")

    @router.get("/session")
    def session(caller: Reader) -> Session:
        chat = agent().resources.chat
        return Session(
            name=caller.name,
            can_write=caller.can_write,
            model=chat.name if chat else None,
            formats=SUPPORTED,
            max_upload_mb=ServerSettings().max_upload_mb,
            max_question_characters=MAX_QUERY_CHARACTERS,
            max_sheet_mb=SHEET_LIMITS.megabytes,
            max_sheet_rows=SHEET_LIMITS.rows,
        )

    @router.get("/openapi.json", include_in_schema=False)
    def openapi(caller: Reader) -> dict[str, Any]:
        return schema()

    return router
