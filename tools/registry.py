"""The probes, together."""

from collections.abc import Sequence

from langchain_core.tools import BaseTool

from guidegraph.kg.library import Library
from guidegraph.tools.knowledge import knowledge_probes
from guidegraph.tools.output import Scope
from guidegraph.tools.passages import passage_probes

GRAPH_PROBES = ("link_entities", "expand_neighbors", "match_triples", "find_paths", "rank_diseases")


def probes(
    library: Library, *, documents: Sequence[str] = (), publishers: Sequence[str] = ()
) -> list[BaseTool]:
    """The eight probes, for any LangChain agent; over the whole library, or only those sources."""
    return scoped_probes(Scope(library, documents, publishers))


def scoped_probes(scope: Scope) -> list[BaseTool]:
    return [*knowledge_probes(scope), *passage_probes(scope)]
