"""The tool that says what the library holds."""

from pydantic import Field

from guidegraph.kg.records import Document
from guidegraph.tools.probe import Output, Probe, Scope, quoted

_MOST_LISTED = 30


class ListDocuments(Probe):
    """List the library's documents: file name, title, publisher, year and pages. Other tools take
    a document by its file name. A US drug label's publisher is FDA, whoever makes the drug: its
    first page names the maker. Titles and publishers were detected, and can be wrong."""

    name = "list_documents"

    containing: str = Field(default="", description="Words of the name, title, publisher or year")
    skip: int = Field(default=0, ge=0, description="How many to pass over, to see the rest")

    def run(self, scope: Scope) -> Output:
        snapshot = scope.snapshot
        catalog, words = snapshot.catalog, self.containing.casefold().split()
        allowed = scope.document_ids(snapshot)
        found = [
            entry
            for entry in catalog.by_name.values()
            if entry.id in allowed
            and all(
                w in f"{entry.name} {entry.title} {entry.publisher} {entry.year}".casefold()
                for w in words
            )
        ]
        shown = found[self.skip : self.skip + _MOST_LISTED]
        count = f"{len(found)} documents." + f" These are {len(shown)} of them." * (shown != found)
        return "\n".join([count, *(_line(catalog.describe(entry)) for entry in shown)]), []


def _line(document: Document) -> str:
    about = [
        document.publisher and quoted(document.publisher),
        document.year,
        document.pages and f"{document.pages} pages",
        document.newer_edition and f"replaced by {quoted(document.newer_edition)}",
    ]
    listed = ", ".join(map(str, filter(None, about)))
    return f"- {quoted(document.document)}: {quoted(document.title[:160])}" + f" ({listed})" * bool(
        listed
    )
