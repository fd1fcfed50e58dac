"""A document's pages, as text and as pictures, and its original file."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Annotated, NamedTuple
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from guidegraph.graph.agent import Agent
from guidegraph.graph.answer import Citation
from guidegraph.kg.errors import NotFoundError
from guidegraph.kg.records import Document, Page, Source
from guidegraph.web import audit
from guidegraph.web.access import Reader
from guidegraph.web.routing import api_router, gives_file

_MAX_WIDTH = 2400
_Version = Annotated[str | None, Query(description="A citation's, to refuse any later one")]


class ShownPage(Page):
    source: Document


class _Place(NamedTuple):
    document: str
    page: int | None


def routes(agent: Callable[[], Agent]) -> APIRouter:
    router = api_router("pages")

    def described(document: str, version: str | None) -> Document:
        catalog = agent().library.snapshot().catalog
        entry = catalog.by_name.get(document)
        if entry is None:
            raise NotFoundError(f"{document} is not in the library. It may have been removed.")
        if version not in (None, entry.digest):
            raise NotFoundError(f"{document} has changed since it was cited. Ask again.")
        return catalog.describe(entry)

    @router.get("/page")
    def page_text(
        caller: Reader, document: str, page: int | None = None, version: _Version = None
    ) -> ShownPage:
        """One physical page, counted from 1; or all of a document that has no pages."""
        source = described(document, version)
        found = agent().library.page(document, page)
        described(document, source.version)  # it may have been replaced in between
        audit.record(caller, [found])
        return ShownPage(**found.model_dump(), source=source)

    @router.get("/quote")
    def quoted(
        caller: Reader,
        document: str,
        passage: Annotated[str, Query(pattern=r"^[0-9]{1,9}\.[0-9]{1,9}$")],
        span: Annotated[str | None, Query(pattern=r"^[0-9]{1,9}-[0-9]{1,9}$")] = None,
    ) -> Citation:
        """The quote that an address names, to be marked on its page."""
        snapshot, (owner, ordinal) = agent().library.snapshot(), map(int, passage.split("."))
        found = snapshot.passages([key := (owner, ordinal)]).get(key)
        if found is None or snapshot.catalog.by_id[owner].name != document:
            raise NotFoundError("The document has changed since, so the quote cannot be marked.")
        start, end = map(int, span.split("-")) if span else (0, len(found.text))
        source = snapshot.evidence(key, found, found.page_at(start))
        audit.record(caller, [source])
        return Citation(
            **source.model_dump(include={*Source.model_fields, "key"}),
            number=1,
            quote=found.text[start:end].strip(),
            boxes=found.boxes(start, end),
            ranges=[(start, end)],
        )

    @router.get("/page/image", **gives_file("image/png"))
    def page_image(
        caller: Reader,
        document: str,
        page: int,
        version: _Version = None,
        width: Annotated[int, Query(ge=100, le=_MAX_WIDTH)] = 1200,
    ) -> Response:
        described(document, version)
        png = agent().library.page_image(document, page, width=width, version=version)
        audit.record(caller, [_Place(document, page)])
        return Response(png, media_type="image/png")

    @router.get("/original", **gives_file("application/octet-stream"))
    def original(caller: Reader, document: str, version: _Version = None) -> Response:
        """Always a download, and never of a type that a browser would run."""
        source = described(document, version)
        data = agent().library.original(document, version=source.version)
        audit.record(caller, [_Place(document, None)])
        is_pdf = source.pages > 0 and document.lower().endswith(".pdf")
        name = quote(PurePosixPath(document).name, safe="")
        return Response(
            data,
            media_type="application/pdf" if is_pdf else "application/octet-stream",
            headers={"Content-Disposition": f"attachment; filename*=UTF-8''{name}"},
        )

    return router
