"""Passages as rows."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, and_, or_

from guidegraph.kg.passages import Cell, Passage, Span
from guidegraph.kg.records import Key
from guidegraph.kg.store.schema import passages

_SPAN = np.dtype([("start", "<u4"), ("end", "<u4"), ("page", "<u2"), ("box", "<u2", 4)])
_BOX_STEPS = 65535  # a box is in fractions of its page, each kept in 16 bits
_PAGES_RUN_ON = 2  # how far past its first page a passage is looked for
_KEYS_PER_QUERY = 200


def write_passages(connection: Connection, document_id: int, items: Sequence[Passage]) -> None:
    rows = [
        {
            "document_id": document_id,
            "ordinal": ordinal,
            "page": passage.page,
            "kind": passage.kind,
            "text": passage.text,
            "ocr": passage.ocr,
            "structure": [passage.heading, passage.caption, passage.cells, passage.notes],
            "spans": _pack(passage.spans),
        }
        for ordinal, passage in enumerate(items)
    ]
    connection.execute(passages.insert(), rows)


def load_passages(connection: Connection, keys: Iterable[Key]) -> dict[Key, Passage]:
    """Those that still exist."""
    wanted = sorted(set(keys))
    found = {}
    for first in range(0, len(wanted), _KEYS_PER_QUERY):
        ordinals: dict[int, list[int]] = {}
        for document_id, ordinal in wanted[first : first + _KEYS_PER_QUERY]:
            ordinals.setdefault(document_id, []).append(ordinal)
        matches = (
            and_(passages.c.document_id == document_id, passages.c.ordinal.in_(numbers))
            for document_id, numbers in ordinals.items()
        )
        for row in connection.execute(passages.select().where(or_(*matches))):
            found[row.document_id, row.ordinal] = _passage(row)
    return found


def passages_of(
    connection: Connection, document_id: int, page: int | None = None
) -> dict[Key, Passage]:
    """A document's passages in order, or those that are printed on one of its pages."""
    query = passages.select().where(passages.c.document_id == document_id)
    if page is not None:
        query = query.where(passages.c.page.between(page - _PAGES_RUN_ON, page))
    rows = connection.execute(query.order_by(passages.c.ordinal))
    found = {(document_id, row.ordinal): _passage(row) for row in rows}
    return {
        key: passage
        for key, passage in found.items()
        if page in (None, passage.page) or any(span.page == page for span in passage.spans)
    }


def _passage(row: Row[Any]) -> Passage:
    heading, caption, cells, notes = row.structure
    return Passage(
        row.kind,
        row.text,
        tuple(heading),
        row.page,
        _unpack(row.spans),
        row.ocr,
        caption,
        [Cell(*cell) for cell in cells],
        notes,
    )


def _pack(spans: Sequence[Span]) -> bytes:
    values = np.array(spans, dtype=np.float64).reshape(-1, len(Span._fields))
    packed = np.zeros(len(spans), _SPAN)
    packed["start"], packed["end"], packed["page"] = values[:, :3].T
    packed["box"] = np.rint(values[:, 3:].clip(0, 1) * _BOX_STEPS)
    return packed.tobytes()


def _unpack(data: bytes) -> list[Span]:
    packed = np.frombuffer(data, _SPAN)
    places = (packed[name].tolist() for name in ("start", "end", "page"))
    return list(map(Span, *places, *(packed["box"].T / _BOX_STEPS).tolist()))
