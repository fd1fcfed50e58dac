"""The probes, together."""

from collections.abc import Sequence

from langchain_core.tools import BaseTool

from guidegraph.kg.library import Library
from guidegraph.tools.advice import CompareSources, ListChanges, ListRecommendations
from guidegraph.tools.documents import ListDocuments
from guidegraph.tools.knowledge import (
    ExpandNeighbors,
    FindPaths,
    LinkEntities,
    MatchTriples,
    RankDiseases,
)
from guidegraph.tools.passages import ReadPage, SearchPages, SearchPassages
from guidegraph.tools.probe import Probe, Scope
from guidegraph.tools.review import ListWarnings, ReviewMedicines

GRAPH_PROBES = (LinkEntities, ExpandNeighbors, MatchTriples, FindPaths, RankDiseases)
TEXT_PROBES = (SearchPassages, SearchPages, ReadPage)
PROBES: dict[str, type[Probe]] = {probe.name: probe for probe in (*GRAPH_PROBES, *TEXT_PROBES)}
GATHERERS = (ReviewMedicines, ListWarnings)
ADVICE_TOOLS = (ListRecommendations, CompareSources, ListChanges)
TOOLS = PROBES | {tool.name: tool for tool in (*GATHERERS, *ADVICE_TOOLS)}
TOOLKIT: tuple[type[Probe], ...] = (*PROBES.values(), ListDocuments, ReviewMedicines, *ADVICE_TOOLS)


def probes(
    library: Library, *, documents: Sequence[str] = (), publishers: Sequence[str] = ()
) -> list[BaseTool]:
    """The eight probes, for any LangChain agent; over the whole library, or only those sources."""
    scope = Scope(library, documents, publishers)
    return [probe.tool(scope) for probe in PROBES.values()]


def toolkit(
    library: Library, *, documents: Sequence[str] = (), publishers: Sequence[str] = ()
) -> list[BaseTool]:
    """The probes, the list of documents, the review, recommendations, comparison and changes."""
    scope = Scope(library, documents, publishers)
    return [tool.tool(scope) for tool in TOOLKIT]


def review_tool(library: Library, *, documents: Sequence[str] = ()) -> BaseTool:
    """`Library.review`, for any LangChain agent."""
    return ReviewMedicines.tool(Scope(library, documents))


def recommendation_tools(library: Library, *, documents: Sequence[str] = ()) -> list[BaseTool]:
    """`Library.recommendations`, `compare` and `changes`, for any LangChain agent."""
    return [tool.tool(Scope(library, documents)) for tool in ADVICE_TOOLS]
