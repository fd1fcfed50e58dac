"""Reviewing a patient's medicines. Nothing of the patient is stored."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from guidegraph.graph.agent import Agent
from guidegraph.kg.clinical.patient import Patient
from guidegraph.kg.knowledge.review.records import Review
from guidegraph.reports.report import of_review
from guidegraph.web import audit
from guidegraph.web.access import Reader
from guidegraph.web.downloads import FILE, download
from guidegraph.web.routing import api_router


class Case(BaseModel):
    model_config = ConfigDict(extra="forbid")

    patient: str | Patient
    documents: Annotated[list[str], Field(max_length=1000)] = []


def routes(agent: Callable[[], Agent]) -> APIRouter:
    router = api_router("reviews")

    @router.post("/review")
    def review(case: Case, caller: Reader) -> Review:
        found = agent().library.review(case.patient, documents=case.documents)
        audit.record(caller, [each for alert in found.alerts for each in (alert, *alert.also)])
        return found

    @router.post("/review/file", **FILE)
    def review_record(case: Case, caller: Reader) -> Response:
        library = agent().library
        found = library.review(case.patient, documents=case.documents)
        given = case.patient if isinstance(case.patient, str) else ""
        return download(library, of_review(found, given, case.documents), "html", caller)

    return router
