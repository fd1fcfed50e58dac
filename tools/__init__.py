"""The probes: thin LangChain tools over a library."""

from guidegraph.tools.registry import probes, recommendation_tools, review_tool

__all__ = ["probes", "recommendation_tools", "review_tool"]
