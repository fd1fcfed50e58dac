"""What a message needs before the library is searched."""

from guidegraph.graph.triage.courtesies import is_courtesy
from guidegraph.graph.triage.emergency import GENERAL_ADVICE, Emergency, advice_for, find_emergency
from guidegraph.graph.triage.photos import asks_about_photo

__all__ = [
    "GENERAL_ADVICE",
    "Emergency",
    "advice_for",
    "asks_about_photo",
    "find_emergency",
    "is_courtesy",
]
