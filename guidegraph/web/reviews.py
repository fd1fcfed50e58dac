"""Reviewing a patient's medicines. Nothing of the patient is stored."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from guidegraph.graph.agent import Agent
from guidegraph.kg.clinical.patient import Patient
from guidegraph.kg.review.records import Review
from guidegraph.web import audit
from guidegraph.web.access import Reader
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

    return router
