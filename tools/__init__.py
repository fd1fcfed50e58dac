"""The probes: thin LangChain tools over a library."""
