"""The library as a prompt shows it."""

import base64
from collections.abc import Iterable, Sequence
from typing import Any

from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.state import Quote
from guidegraph.kg.errors import GuidegraphError
from guidegraph.kg.records import Evidence, Key

_DOCUMENTS_LISTED = 80
_MOST_IMAGES = 3
_IMAGE_WIDTH = 1100


def passage_id(key: Key) -> str:
    """What a model cites it by. It is the same in every step."""
    return f"p{key[0]}-{key[1]}"


def documents(node: NodeContext) -> list[str]:
    """Those in scope. Of a large library, only how many there are and whose."""
    catalog, allowed = node.snapshot.catalog, node.scope.document_ids(node.snapshot)
    entries = [entry for entry in catalog.by_id.values() if entry.id in allowed]
    if len(entries) > _DOCUMENTS_LISTED:
        publishers = sorted({entry.publisher for entry in entries} - {""})[:_DOCUMENTS_LISTED]
        return [f"{len(entries)} documents, too many to list. Publishers: {', '.join(publishers)}"]
    lines = []
    for entry in entries:
        edition = catalog.edition(entry)
        about = [entry.publisher, entry.year, edition != "current" and f"{edition} edition"]
        about += [entry.language != "en" and f"language {entry.language}"]
        lines.append(
            f"{entry.name}: {entry.title[:120]} ({', '.join(map(str, filter(None, about)))})"
        )
    return lines


def passage(item: Evidence) -> dict[str, Any]:
    return {
        "id": passage_id(item.key),
        "source": f"{item.document}, page {item.page}" if item.page else item.document,
        "edition": "" if item.edition == "current" else item.edition,
        "heading": item.heading[-200:],
        "text": item.text,
        "footnotes": item.notes,
    }


def passages(node: NodeContext, quotes: Iterable[Quote]) -> list[Evidence]:
    """Each once, however many facts led to it."""
    return list({item.key: item for item in node.evidence(quotes)}.values())


def sources(evidence: Iterable[Evidence]) -> dict[str, str]:
    return {item.document: f"{item.title[:120]} ({item.origin})" for item in evidence}


def needs_picture(item: Evidence) -> bool:
    return item.ocr or item.kind in ("table_row", "figure_text")


def page_images(node: NodeContext, evidence: Sequence[Evidence]) -> dict[Key, list[dict[str, Any]]]:
    """The content blocks of the first few pages, each under the first passage that is on it."""
    from guidegraph.kg.search.pages.render import has_page_images

    pages: dict[tuple[str, int], Evidence] = {}
    for item in evidence if node.chat and node.chat.sees and node.options.page_images else ():
        if item.page and has_page_images(item.document) and len(pages) < _MOST_IMAGES:
            pages.setdefault((item.document, item.page), item)
    images = {}
    for (document, page), item in pages.items():
        try:
            png = node.library.page_image(document, page, width=_IMAGE_WIDTH, version=item.version)
        except GuidegraphError as error:
            node.step.warnings.append(f"A page was not shown to the model. {error}")
            continue
        images[item.key] = [
            {"type": "text", "text": f"The page of passage {passage_id(item.key)}:"},
            {"type": "image", "mime_type": "image/png", "base64": base64.b64encode(png).decode()},
        ]
    return images
