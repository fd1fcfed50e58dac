"""What a question needs before the library is searched, and what an answer needs after."""

from guidegraph.graph.triage.context import missing_context
from guidegraph.graph.triage.emergency import find_emergency
from guidegraph.graph.triage.photos import asks_about_photo

__all__ = ["asks_about_photo", "find_emergency", "missing_context"]
