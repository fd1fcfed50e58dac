"""Cited answers to medical questions from your own library of guidelines."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from guidegraph.graph.agent import Agent
    from guidegraph.graph.answer import Answer, Step
    from guidegraph.graph.claims.check import check_claim
    from guidegraph.graph.context import AgentSettings
    from guidegraph.graph.extraction import Extractor
    from guidegraph.kg.clinical.patient import Patient
    from guidegraph.kg.errors import GuidegraphError
    from guidegraph.kg.library import Library
    from guidegraph.kg.settings import LibrarySettings

# Both report their use by default, and read these once, as they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

__all__ = [
    "Agent",
    "AgentSettings",
    "Answer",
    "Extractor",
    "GuidegraphError",
    "Library",
    "LibrarySettings",
    "Patient",
    "Step",
    "check_claim",
]

_HOMES = {
    "Agent": "graph.agent",
    "AgentSettings": "graph.context",
    "Answer": "graph.answer",
    "Extractor": "graph.extraction",
    "GuidegraphError": "kg.errors",
    "Library": "kg.library",
    "LibrarySettings": "kg.settings",
    "Patient": "kg.clinical.patient",
    "Step": "graph.answer",
    "check_claim": "graph.claims.check",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'guidegraph' has no attribute {name!r}")
    return getattr(import_module(f"guidegraph.{_HOMES[name]}"), name)
