"""The probes that read text: search_passages and read_page."""

from langchain_core.tools import BaseTool
from pydantic import BaseModel, Field

from guidegraph.kg.errors import InputError
from guidegraph.kg.library import checked_query
from guidegraph.kg.search.hybrid import search
from guidegraph.kg.store.passages import passages_of
from guidegraph.tools.output import Output, Scope, listing, probe, quoted

_PASSAGES_PER_PAGE = 60


class SearchPassages(BaseModel):
    query: str = Field(description="One question, in the words a guideline would use")
    k: int = Field(default=10, ge=1, le=30, description="How many passages to return")
    document: str | None = Field(default=None, description="Only this document, by file name")
    publisher: str | None = Field(default=None, description="Only this publisher, such as NICE")
    year: int | None = Field(default=None, description="Only documents of this year")


class ReadPage(BaseModel):
    document: str = Field(description="The document's name, as another probe gave it")
    page: int | None = Field(default=None, description="The physical page, counted from 1")


def passage_probes(scope: Scope) -> list[BaseTool]:
    library = scope.library

    def search_passages(
        query: str,
        k: int = 10,
        document: str | None = None,
        publisher: str | None = None,
        year: int | None = None,
    ) -> Output:
        """Search the guidelines for the recommendations, paragraphs and table rows that answer
        a question. The best first step for most questions."""
        snapshot = library.snapshot()
        allowed = scope.document_ids(snapshot) & snapshot.catalog.select(
            [document] if document else scope.documents, [publisher] if publisher else [], year
        )
        hits = search(snapshot, library.vectors, checked_query(query), k, allowed, scope.warnings)
        return listing(hits, 400) or "No passage matches.", hits

    def read_page(document: str, page: int | None = None) -> Output:
        """Read one whole page with its tables, to see what surrounds a passage."""
        snapshot = library.snapshot()
        entry = snapshot.catalog.named(document)
        if entry.id not in scope.document_ids(snapshot):
            raise InputError(f"{document} is not among the sources to use. Choose another.")
        found = library.page(document, page)
        with library.store.reading() as connection:
            passages = passages_of(connection, entry.id, found.page)
        evidence = [snapshot.evidence(key, p, found.page) for key, p in passages.items()]
        return quoted(found.text), evidence[:_PASSAGES_PER_PAGE]

    return [probe(search_passages, SearchPassages), probe(read_page, ReadPage)]
