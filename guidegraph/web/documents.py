"""Listing, adding, correcting and removing documents."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException
from pydantic import BaseModel

from guidegraph.graph.agent import Agent
from guidegraph.kg.errors import GuidegraphError
from guidegraph.kg.metadata.manifest import Correction
from guidegraph.kg.records import Document, IngestReport
from guidegraph.web.access import Reader, Writer
from guidegraph.web.routing import api_router
from guidegraph.web.streaming import Emit, EventStream, streamed
from guidegraph.web.uploads import FILE_BODY, Upload, receive_upload


class ProgressEvent(BaseModel):
    type: Literal["progress"] = "progress"
    done: float  # from 0 to 1


class ReportEvent(BaseModel):
    type: Literal["report"] = "report"
    report: IngestReport


def routes(agent: Callable[[], Agent]) -> APIRouter:
    router = api_router("documents")

    @router.get("/documents")
    def documents(caller: Reader) -> list[Document]:
        return agent().library.documents()

    @router.post("/documents", openapi_extra=FILE_BODY, **streamed(ProgressEvent | ReportEvent))
    def add(
        caller: Writer,
        upload: Annotated[Upload, Depends(receive_upload)],
        replace: bool = False,
        cancellable: bool = False,
    ) -> EventStream:
        """The body is the file. A name that another document has gets 409, unless `replace`.

        A replaced document's corrections stay. If `cancellable`, hanging up stops the reading.
        """
        library, name = agent().library, upload.path.name
        versions = {e.name: e.digest for e in library.snapshot().catalog.by_name.values()}
        if versions.get(name, upload.digest) != upload.digest and not replace:
            raise HTTPException(
                409, "A different document already has this name. Replace it, or rename this one."
            )
        twin = next((known for known in versions if versions[known] == upload.digest), None)

        def work(emit: Emit) -> None:
            def progress(_: str, done: float) -> None:
                if not emit(ProgressEvent(done=round(done, 3))) and cancellable and done < 1:
                    raise GuidegraphError("The upload was cancelled.")

            if twin and name not in versions:
                # An earlier upload's file is gone, so an ingest would take this for a renaming.
                report = IngestReport(duplicates={name: twin})
            else:
                report = library.ingest(
                    upload.path, replace=replace, keep_corrections=True, on_progress=progress
                )
            emit(ReportEvent(report=report))

        return EventStream(work)

    @router.patch("/documents")
    def correct(document: str, correction: Correction, caller: Writer) -> Document:
        return agent().library.correct(document, **correction.model_dump())

    @router.delete("/documents", status_code=204)
    def remove(document: str, caller: Writer) -> None:
        agent().library.remove(document)

    return router
