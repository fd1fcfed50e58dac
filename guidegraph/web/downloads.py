"""Spreadsheets and records, as files for the browser to save."""

from fastapi import Response

from guidegraph.kg.library import Library
from guidegraph.reports.files import Format
from guidegraph.reports.record import as_file
from guidegraph.reports.report import Report
from guidegraph.web import audit
from guidegraph.web.access import Caller
from guidegraph.web.routing import gives_file

_MEDIA_TYPES: dict[Format, str] = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "html": "text/html",
}
FILE = gives_file(*_MEDIA_TYPES.values())


def download(library: Library, report: Report, chosen: Format, caller: Caller) -> Response:
    audit.record(caller, report.sources)
    return attachment(as_file(library, report, chosen), report.kind, chosen)


def attachment(data: bytes, name: str, chosen: Format) -> Response:
    """`name` is ours, never a user's or a document's."""
    disposition = f'attachment; filename="{name}.{chosen}"'
    return Response(
        data, media_type=_MEDIA_TYPES[chosen], headers={"Content-Disposition": disposition}
    )
