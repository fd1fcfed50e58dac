"""What the library hands to its callers."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

PassageKind = Literal["paragraph", "list", "table_row", "figure_text"]
Edition = Literal["current", "older", "superseded"]

# A passage's address: its document's row in the store, and its place in that document.
# A replaced document gets a new row, so a key never comes to mean other text.
Key = tuple[int, int]


class Document(BaseModel):
    document: str
    title: str
    publisher: str = ""
    year: int | None = None
    language: str = "en"
    edition: Edition = "current"
    newer_edition: str | None = None
    version: str  # the SHA-256 of what was read
    pages: int = 0  # none in a format without pages
    passages: int = 0
    table_rows: int = 0
    ocr_pages: list[int] = []
    empty_pages: list[int] = []
    failed_steps: list[str] = []
    warnings: list[str] = []  # its stamps, and what could not be read faithfully


class Page(BaseModel):
    document: str
    page: int | None
    label: str = ""
    text: str
    tables: list[str] = []  # each one its caption, then a line per row, then its footnotes


class Box(BaseModel):
    """Fractions of the page as displayed, from its top left corner."""

    page: int
    left: float
    top: float
    right: float
    bottom: float


class Fact(BaseModel):
    id: str
    subject: str
    relation: str
    object: str
    conditions: list[str] = []
    sentence: str  # the fact in words
    document: str
    page: int | None
    quote: str
    heading: str = ""
    key: Key
    start: int  # the quote is passage text[start:end]
    end: int


class Source(BaseModel):
    """Where some text is printed."""

    document: str
    title: str
    publisher: str = ""
    year: int | None = None
    edition: Edition = "current"
    version: str
    page: int | None
    page_label: str = ""
    heading: str = ""
    ocr: bool = False
    warnings: list[str] = []  # those of its document that concern this text

    @property
    def origin(self) -> str:
        """Publisher and year, as far as they are known: "NICE 2021, older edition"."""
        name = " ".join(str(part) for part in (self.publisher or self.title, self.year) if part)
        return name if self.edition == "current" else f"{name}, {self.edition} edition"

    @property
    def reference(self) -> str:
        """Title, publisher, year and page, on one line."""
        issued = ", ".join(str(part) for part in (self.publisher, self.year) if part)
        parts = [f"{self.title} ({issued})" if issued else self.title]
        if self.page is not None:
            printed = self.page_label not in ("", str(self.page))
            parts.append(f"page {self.page}" + (f" (printed {self.page_label})" if printed else ""))
        if self.edition != "current":
            parts.append(f"{self.edition} edition")
        if self.ocr:
            parts.append("read by OCR")
        return ", ".join(parts) + "".join(f" [{warning}]" for warning in self.warnings)


class Evidence(Source):
    """A passage in the document's own words."""

    key: Key
    kind: PassageKind
    text: str
    notes: list[str] = []
    score: float = 0.0
    fact: Fact | None = None  # set when the passage was reached through the graph
    ranges: list[tuple[int, int]] = []  # the parts of the text that it was found for
    label: str = ""  # why, such as "warfarin with aspirin: caution"


Hit = Evidence


class PageEvidence(Evidence):
    """A passage of a page that was read whole, with that page's picture."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    image: bytes  # a PNG


class Failure(BaseModel):
    document: str
    reason: str


class IngestReport(BaseModel):
    added: list[str] = []
    updated: list[str] = []
    unchanged: list[str] = []
    failed: list[Failure] = []
    removed: list[str] = []
    duplicates: dict[str, str] = {}  # a file, and the document that it is a copy of
    documents: list[Document] = []  # what was read from each added or updated one
    changes: dict[str, str] = {}  # for a new edition or a replaced file, what changed, in a line
    warnings: list[str] = []
