"""Listing recommendations, comparing sources, and what changed between two documents."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from guidegraph.graph.agent import Agent
from guidegraph.kg.knowledge.recommendations.records import Change, Position, Recommendation
from guidegraph.kg.library import MAX_QUERY_CHARACTERS
from guidegraph.reports.files import Format
from guidegraph.reports.report import of_changes, of_comparison, of_recommendations
from guidegraph.web import audit
from guidegraph.web.access import Reader
from guidegraph.web.downloads import FILE, download
from guidegraph.web.routing import api_router

_Names = Annotated[list[str], Field(max_length=1000)]
_Topic = Annotated[str, Field(max_length=MAX_QUERY_CHARACTERS)]


class Listing(BaseModel):
    model_config = ConfigDict(extra="forbid")

    topic: _Topic | None = None
    documents: _Names = []
    number: str | None = Field(default=None, max_length=100)


class Comparing(BaseModel):
    model_config = ConfigDict(extra="forbid")

    topic: _Topic
    documents: _Names = []


class Editions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    older: str
    newer: str
    topic: _Topic | None = None


def routes(agent: Callable[[], Agent]) -> APIRouter:
    router = api_router("recommendations")

    @router.post("/recommendations")
    def recommendations(asked: Listing, caller: Reader) -> list[Recommendation]:
        found = agent().library.recommendations(**asked.model_dump())
        audit.record(caller, found)
        return found

    @router.post("/compare")
    def compare(asked: Comparing, caller: Reader) -> list[Position]:
        found = agent().library.compare(**asked.model_dump())
        audit.record(caller, [said for p in found for said in (*p.recommendations, *p.remarks)])
        return found

    @router.post("/changes")
    def changes(asked: Editions, caller: Reader) -> list[Change]:
        found = agent().library.changes(**asked.model_dump())
        audit.record(caller, [said for c in found for said in (c.before, c.after) if said])
        return found

    @router.post("/recommendations/file", **FILE)
    def recommendations_file(asked: Listing, caller: Reader, format: Format = "html") -> Response:
        library, given = agent().library, asked.model_dump()
        report = of_recommendations(library.recommendations(**given), **given)
        return download(library, report, format, caller)

    @router.post("/compare/file", **FILE)
    def comparison_file(asked: Comparing, caller: Reader, format: Format = "html") -> Response:
        library, given = agent().library, asked.model_dump()
        report = of_comparison(library, library.compare(**given), **given)
        return download(library, report, format, caller)

    @router.post("/changes/file", **FILE)
    def changes_file(asked: Editions, caller: Reader, format: Format = "html") -> Response:
        library, given = agent().library, asked.model_dump()
        report = of_changes(library, library.changes(**given), **given)
        return download(library, report, format, caller)

    return router
