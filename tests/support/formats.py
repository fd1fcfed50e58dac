"""Reads a small file as ingest does, and shows the result in a form that is easy to compare."""

from guidegraph.kg.reading.content import Content
from guidegraph.kg.reading.formats import BadRow, read


def read_all(name: str, data: bytes | str) -> list[Content | BadRow]:
    return list(read(name, data.encode() if isinstance(data, str) else data, lambda *_: None))


def content_of(name: str, data: bytes | str) -> Content:
    (content,) = read_all(name, data)
    assert isinstance(content, Content)
    return content


def outline(content: Content) -> list[str]:
    """Headings as "## text", items as "-- text" by their level, furniture as "~ text"."""
    marks = {"heading": "#", "list_item": "-"}
    return [
        f"~ {block.text}"
        if block.kind == "furniture"
        else f"{marks.get(block.kind, '') * min(block.level, 6)} {block.text}".strip()
        for block in content.blocks
    ]


def outline_of(name: str, data: bytes | str) -> list[str]:
    return outline(content_of(name, data))


def rows_of(name: str, data: bytes | str) -> list[tuple[str, str]]:
    """Each table row's caption and text."""
    return [(b.caption, b.text) for b in content_of(name, data).blocks if b.kind == "table_row"]
