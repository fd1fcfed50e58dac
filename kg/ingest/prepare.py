"""The slow work on a document, all done before its short transaction."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any

from guidegraph.kg.encoders.models import Embedder
from guidegraph.kg.errors import ReadError
from guidegraph.kg.knowledge.extraction import extract, extractor_version
from guidegraph.kg.knowledge.records import Extraction
from guidegraph.kg.metadata.detection import describe
from guidegraph.kg.metadata.editions import fingerprint
from guidegraph.kg.passages import BULLET, Passage
from guidegraph.kg.reading.content import Block, Content
from guidegraph.kg.reading.cutting import cut_passages
from guidegraph.kg.search.index import build_segment
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.store.segments import Segment

# Raise it when a change to reading or indexing should make the next ingest read files again.
READER_VERSION = 2

# PostgreSQL cannot store some of these, and a terminal would obey others.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass
class Prepared:
    columns: dict[str, Any]  # of its row in `documents`
    original: bytes
    pages: dict[int, str]
    passages: list[Passage]
    segment: Segment
    extraction: Extraction
    printed: bytes | None = None


def recipe(settings: LibrarySettings) -> str:
    return f"reader {READER_VERSION}, extractor {extractor_version(settings)}"


def prepare(
    name: str,
    content: Content,
    original: bytes,
    corrected_title: str | None,
    settings: LibrarySettings,
) -> Prepared:
    _make_printable(content)
    passages = cut_passages(content.blocks)
    if not passages:
        cause = "; ".join(content.failed_steps[:1]) or "it is blank, or too faint to read"
        raise ReadError(f"No text was found in it ({cause}). Check that it opens and shows text.")
    detected = describe(name, content)
    title = corrected_title or detected.title
    prepared = index_passages(title, passages, _page_texts(content.blocks), original, settings)
    prepared.printed = content.printed
    prepared.columns.update(
        asdict(detected),
        recipe=recipe(settings),
        fingerprint=fingerprint(content.blocks),
        summary=_summary(content, passages),
    )
    return prepared


def index_passages(
    title: str,
    passages: list[Passage],
    pages: dict[int, str],
    original: bytes,
    settings: LibrarySettings,
) -> Prepared:
    segment = build_segment(title, passages, Embedder.load(settings.embedder, settings.models_dir))
    extraction = extract(title, passages, settings)
    columns = {"indexed_title": title}
    return Prepared(columns, original, pages, passages, segment, extraction)


def _make_printable(content: Content) -> None:
    def clean(text: str) -> str:
        return _UNPRINTABLE.sub(" ", text)  # one for one, so spans still hold

    content.title, content.publisher = clean(content.title), clean(content.publisher)
    for block in content.blocks:
        block.text, block.caption = clean(block.text), clean(block.caption)
        block.notes = [clean(note) for note in block.notes]


def _summary(content: Content, passages: Sequence[Passage]) -> dict[str, Any]:
    def pages_of(block: Block) -> set[int]:
        return {span.page for span in block.spans} | ({block.page} if block.page else set())

    read = {page for block in content.blocks for page in pages_of(block)}
    return {
        "page_labels": content.page_labels,
        "passages": len(passages),
        "table_rows": sum(passage.kind == "table_row" for passage in passages),
        "ocr_pages": sorted({page for b in content.blocks if b.ocr for page in pages_of(b)}),
        "empty_pages": [n for n in range(1, len(content.page_labels) + 1) if n not in read],
        "failed_steps": content.failed_steps,
        "caveats": content.caveats,
    }


def _page_texts(blocks: Sequence[Block]) -> dict[int, str]:
    lines: dict[int, list[str]] = defaultdict(list)
    for (caption, _), group in groupby(blocks, lambda b: (b.caption, b.kind == "table_row")):
        run = list(group)
        if caption:
            lines[run[0].page or 0].append(caption)
        for block in run:
            bullet = "  " * (block.level - 1) + BULLET if block.kind == "list_item" else ""
            for page, text in _by_page(block):
                lines[page].append(bullet + text)
                bullet = ""
        lines[run[-1].page or 0] += dict.fromkeys(note for block in run for note in block.notes)
    return {page: "\n".join(texts) for page, texts in lines.items()}


def _by_page(block: Block) -> Iterator[tuple[int, str]]:
    page, start = block.page or 0, 0
    if block.kind != "table_row":  # a row's cells only make sense together
        for span in block.spans:
            if span.page > page:
                yield page, block.text[start : span.start].strip()
                page, start = span.page, span.start
    yield page, block.text[start:]
