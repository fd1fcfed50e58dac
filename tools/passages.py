"""The probes that read text: search_passages, search_pages and read_page."""

from collections.abc import Mapping, Sequence, Set

from pydantic import Field

from guidegraph.kg.errors import InputError, NotFoundError
from guidegraph.kg.library import checked_query
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Evidence, Key, PageEvidence
from guidegraph.kg.search.hybrid import search
from guidegraph.kg.search.phrases import holding_phrase
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.store.passages import passages_of
from guidegraph.tools.probe import MAX_OUTPUT_CHARACTERS, Output, Probe, Scope, page_of, quoted

_PASSAGES_PER_PAGE = 60
_PASSAGES_FOR_PAGES = 25


class SearchPassages(Probe):
    """Search the guidelines for the recommendations, paragraphs and table rows that answer
    a question. The best first step for most questions."""

    name = "search_passages"

    query: str = Field(default="", description="One question, in the words a guideline would use")
    k: int = Field(default=10, ge=1, le=30, description="How many passages to return")
    document: str | None = Field(default=None, description="Only this document, by file name")
    publisher: str | None = Field(default=None, description="Only this publisher, such as NICE")
    year: int | None = Field(default=None, description="Only documents of this year")
    phrase: str | None = Field(
        default=None,
        description="Only passages with exactly these words, such as a name or a recommendation's "
        "number. The query, which may then be left out, orders them",
    )

    def run(self, scope: Scope) -> Output:
        snapshot = scope.snapshot
        allowed = scope.document_ids(snapshot)
        if self.document or self.publisher or self.year is not None:
            documents = [self.document] if self.document else scope.documents
            publishers = [self.publisher] if self.publisher else []
            allowed = allowed & snapshot.catalog.select(documents, publishers, self.year)
        if self.phrase:
            hits = holding_phrase(snapshot, checked_query(self.phrase), self.query, allowed)
        else:
            hits = _search(scope, snapshot, self.query, self.k, allowed)
        if not hits:
            return "No passage matches.", []
        lines = [
            _listing(hits[: self.k], MAX_OUTPUT_CHARACTERS // (self.k + 5))
        ] * scope.lists_evidence
        lines += [f"[Showing {self.k} of at least {len(hits)}.]"] * (len(hits) > self.k)
        return "\n".join(lines), hits[: self.k]


class SearchPages(Probe):
    """Find whole pages by their text and their picture. For flowcharts, charts and scans."""

    name = "search_pages"

    query: str = Field(description="What the page shows or says")
    k: int = Field(default=5, ge=1, le=10, description="Pages; each has up to three passages")

    def run(self, scope: Scope) -> Output:
        snapshot = scope.snapshot
        allowed = scope.document_ids(snapshot)
        hits = _search(scope, snapshot, self.query, _PASSAGES_FOR_PAGES, allowed)
        pages = scope.library.pages.search(
            snapshot, self.query, hits, self.k, allowed, scope.warnings
        )
        lines, evidence = [], []
        for page in pages:
            found = (page.evidence or _printed_on(snapshot, page.document, page.page))[:3]
            lines.append(_listing(found[:1], 300) or f"- {quoted(page.document)}, page {page.page}")
            evidence += found
        return "\n".join([*lines, *scope.warnings]) if lines else "No page matches.", evidence


class ReadPage(Probe):
    """Read one whole page with its tables, to see what surrounds a passage. Or read a document's
    outline, or a whole section of it."""

    name = "read_page"

    document: str = Field(description="The document's name, as another probe gave it")
    page: int | None = Field(default=None, description="The physical page, counted from 1")
    outline: bool = Field(default=False, description="List its headings and their pages instead")
    section: str | None = Field(
        default=None, description="Read all that is under this heading, from `page` if one is given"
    )

    def run(self, scope: Scope) -> Output:
        from guidegraph.kg.search.pages.render import has_page_images

        library, document = scope.library, self.document
        snapshot = scope.snapshot
        if snapshot.catalog.named(document).id not in scope.document_ids(snapshot):
            raise InputError(f"{document} is not among the sources to use. Choose another.")
        if self.outline or self.section:
            with snapshot.store.reading() as connection:
                passages = passages_of(connection, snapshot.catalog.named(document).id)
            return (
                self._read_section(scope, snapshot, passages)
                if self.section
                else (_outline(passages), [])
            )
        found = library.page(document, self.page)
        evidence = _printed_on(snapshot, document, found.page)
        if scope.images and found.page and has_page_images(document):
            image = library.page_image(document, found.page)
            evidence = [PageEvidence(**dict(item), image=image) for item in evidence]
        if not found.text:
            return "Nothing was read on this page.", evidence
        return quoted(found.text) if scope.lists_evidence else "", evidence

    def _read_section(
        self, scope: Scope, snapshot: Snapshot, passages: Mapping[Key, Passage]
    ) -> Output:
        """A heading of exactly that name, or else every one that holds those words."""
        wanted = " ".join((self.section or "").rpartition(" › ")[2].casefold().split())
        headings = {part for passage in passages.values() for part in passage.path}
        near = {heading for heading in headings if wanted in heading.casefold()}
        if not (named := {heading for heading in near if heading.casefold() == wanted} or near):
            raise NotFoundError(f"{self.document} has no such heading. Ask for its outline.")
        found = [
            snapshot.evidence(key, passage, passage.page)
            for key, passage in passages.items()
            if named.intersection(passage.path) and (passage.page or 1) >= (self.page or 1)
        ]
        lines, room = list[str](), MAX_OUTPUT_CHARACTERS - 100
        for item in found[:_PASSAGES_PER_PAGE]:
            line = f"- {quoted(item.text)}{page_of(item)}"
            if (room := room - (len(line) + 1) * scope.lists_evidence) < 0 and lines:
                break
            lines.append(line)
        rest = [f"[It goes on{page_of(item)}.]" for item in found[len(lines) :][:1]]
        return "\n".join([*lines * scope.lists_evidence, *rest]), found[: len(lines)]


def _outline(passages: Mapping[Key, Passage]) -> str:
    """Down to the deepest level of heading that fits."""
    pages: dict[tuple[str, ...], int | None] = {}
    for passage in passages.values():
        for depth in range(1, len(passage.path) + 1):
            pages.setdefault(passage.path[:depth], passage.page)
    text = "It has no headings."
    for depth in range(max(map(len, pages), default=0), 0, -1):
        text = "\n".join(
            " " * (len(path) - 1) + quoted(path[-1][:80]) + f" {page}" * bool(page)
            for path, page in pages.items()
            if len(path) <= depth
        )
        if len(text) <= MAX_OUTPUT_CHARACTERS:
            break
    return text


def _search(
    scope: Scope, snapshot: Snapshot, query: str, k: int, allowed: Set[int]
) -> list[Evidence]:
    text, vectors = checked_query(query), scope.library.vectors
    return search(snapshot, vectors, text, k, allowed, scope.options, scope.warnings)


def _printed_on(snapshot: Snapshot, document: str, page: int | None) -> list[Evidence]:
    with snapshot.store.reading() as connection:
        passages = passages_of(connection, snapshot.catalog.named(document).id, page)
    return [snapshot.evidence(key, p, page) for key, p in passages.items()][:_PASSAGES_PER_PAGE]


def _listing(evidence: Sequence[Evidence], characters: int) -> str:
    lines = []
    for item in evidence:
        text = item.text if len(item.text) <= characters else f"{item.text[:characters]}…"
        place = f"{quoted(item.document)}{page_of(item)} ({quoted(item.origin)})"
        lines.append(f"- {place}: {quoted(text)}")
    return "\n".join(lines)
