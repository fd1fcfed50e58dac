"""The probes: thin LangChain tools over a library."""

from guidegraph.tools.registry import probes

__all__ = ["probes"]
