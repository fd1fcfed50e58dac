"""The probes that read text: search_passages, search_pages and read_page."""

from langchain_core.tools import BaseTool
from pydantic import BaseModel, Field

from guidegraph.kg.errors import InputError
from guidegraph.kg.library import checked_query
from guidegraph.kg.records import Evidence, PageEvidence
from guidegraph.kg.search.hybrid import search
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.store.passages import passages_of
from guidegraph.tools.output import MAX_OUTPUT_CHARACTERS, Output, Scope, listing, probe, quoted

_PASSAGES_PER_PAGE = 60
_PASSAGES_FOR_PAGES = 25


class SearchPassages(BaseModel):
    query: str = Field(description="One question, in the words a guideline would use")
    k: int = Field(default=10, ge=1, le=30, description="How many passages to return")
    document: str | None = Field(default=None, description="Only this document, by file name")
    publisher: str | None = Field(default=None, description="Only this publisher, such as NICE")
    year: int | None = Field(default=None, description="Only documents of this year")


class SearchPages(BaseModel):
    query: str = Field(description="What the page shows or says")
    k: int = Field(default=5, ge=1, le=10, description="How many pages to return")


class ReadPage(BaseModel):
    document: str = Field(description="The document's name, as another probe gave it")
    page: int | None = Field(default=None, description="The physical page, counted from 1")


def passage_probes(scope: Scope) -> list[BaseTool]:
    library = scope.library

    def find(snapshot: Snapshot, query: str, k: int, allowed: set[int]) -> list[Evidence]:
        text = checked_query(query)
        return search(snapshot, library.vectors, text, k, allowed, scope.options, scope.warnings)

    def printed_on(snapshot: Snapshot, document: str, page: int | None) -> list[Evidence]:
        with library.store.reading() as connection:
            passages = passages_of(connection, snapshot.catalog.named(document).id, page)
        return [snapshot.evidence(key, p, page) for key, p in passages.items()][:_PASSAGES_PER_PAGE]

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
        hits = find(snapshot, query, k, allowed)
        return listing(hits, MAX_OUTPUT_CHARACTERS // (k + 5)) or "No passage matches.", hits

    def search_pages(query: str, k: int = 5) -> Output:
        """Find whole pages by their text and their picture. For flowcharts, charts and scans."""
        snapshot = library.snapshot()
        allowed = scope.document_ids(snapshot)
        hits = find(snapshot, query, _PASSAGES_FOR_PAGES, allowed)
        pages = library.pages.search(snapshot, query, hits, k, allowed, scope.warnings)
        lines, evidence = [], []
        for page in pages:
            found = (page.evidence or printed_on(snapshot, page.document, page.page))[:3]
            lines.append(listing(found[:1], 300) or f"- {quoted(page.document)}, page {page.page}")
            evidence += found
        return "\n".join([*lines, *scope.warnings]) if lines else "No page matches.", evidence

    def read_page(document: str, page: int | None = None) -> Output:
        """Read one whole page with its tables, to see what surrounds a passage."""
        from guidegraph.kg.pages.render import has_page_images

        snapshot = library.snapshot()
        if snapshot.catalog.named(document).id not in scope.document_ids(snapshot):
            raise InputError(f"{document} is not among the sources to use. Choose another.")
        found = library.page(document, page)
        evidence = printed_on(snapshot, document, found.page)
        if scope.images and found.page and has_page_images(document):
            image = library.page_image(document, found.page)
            evidence = [PageEvidence(**dict(item), image=image) for item in evidence]
        return quoted(found.text) if found.text else "Nothing was read on this page.", evidence

    return [
        probe(search_passages, SearchPassages),
        probe(search_pages, SearchPages),
        probe(read_page, ReadPage),
    ]
