"""The probes: thin LangChain tools over a library."""

from guidegraph.tools.registry import probes, review_tool

__all__ = ["probes", "review_tool"]
