"""The probes: thin LangChain tools over a library."""

from guidegraph.tools.registry import probes, recommendation_tools, review_tool, toolkit
from guidegraph.tools.retrieval import retriever

__all__ = ["probes", "recommendation_tools", "retriever", "review_tool", "toolkit"]
