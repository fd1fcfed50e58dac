"""What every probe shares: its scope, and how it becomes a LangChain tool."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import BaseModel

from guidegraph.kg.errors import InputError, NotFoundError
from guidegraph.kg.library import Library
from guidegraph.kg.records import Evidence, Source
from guidegraph.kg.search.options import SearchOptions
from guidegraph.kg.snapshot import Snapshot

# Short text for a model, and the evidence behind it.
Output = tuple[str, list[Evidence]]

MAX_OUTPUT_CHARACTERS = 6000


@dataclass(frozen=True)
class Scope:
    """The part of a library that probes may see. No argument of a probe can widen it."""

    library: Library
    documents: Sequence[str] = ()
    publishers: Sequence[str] = ()
    options: SearchOptions = field(default_factory=SearchOptions)
    images: bool = True  # whether read_page renders the page too
    facts: bool = True  # false to measure what the graph adds
    lists_evidence: bool = True  # false if the caller shows the evidence to a model by itself
    warnings: list[str] = field(default_factory=list)  # probes add what the user should know
    pinned: Snapshot | None = None  # the one with which a question began

    @property
    def snapshot(self) -> Snapshot:
        return self.pinned or self.library.snapshot()

    def document_ids(self, snapshot: Snapshot) -> frozenset[int]:
        return snapshot.catalog.select(self.documents, self.publishers)


class Probe(BaseModel):
    """One call of a probe. A model reads a subclass's docstring, and fills in its fields."""

    name: ClassVar[str]

    @abstractmethod
    def run(self, scope: Scope) -> Output: ...

    @classmethod
    def description(cls, scope: Scope) -> str:
        return " ".join((cls.__doc__ or "").split())

    @classmethod
    def tool(cls, scope: Scope) -> BaseTool:
        """A caller's mistake comes back as text that it can act on."""

        def call(**arguments: Any) -> Output:
            try:
                text, evidence = cls(**arguments).run(scope)
            except (InputError, NotFoundError) as error:
                raise ToolException(str(error)) from error
            if len(text) > MAX_OUTPUT_CHARACTERS:
                text = (
                    f"{text[:MAX_OUTPUT_CHARACTERS]}\n[Cut here. Ask more narrowly for the rest.]"
                )
            return text, evidence

        return StructuredTool(
            name=cls.name,
            description=cls.description(scope),
            args_schema=cls,
            func=call,
            response_format="content_and_artifact",
            handle_tool_error=True,
        )


def quoted(text: str) -> str:
    """As a JSON string, so that nothing in a document can pass for the probe's own words."""
    return json.dumps(text, ensure_ascii=False)


def page_of(item: Source) -> str:
    return f", page {item.page}" if item.page else ""
