"""A document's share of the search indexes: a vector for each passage, and its terms' postings."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import sqlalchemy as sql
from sqlalchemy import Connection

from guidegraph.kg.records import Key
from guidegraph.kg.store import schema

VECTOR = np.dtype("<f2")
POSTING = np.dtype([("term", "<u8"), ("ordinal", "<u4"), ("count", "<u2")])
# In the `postings` table, where the term is the row's key.
OCCURRENCE = np.dtype([("ordinal", "<u4"), ("count", "<u2")])
ANY_TERM = 0  # its counts are the lengths of the passages


class Segment(NamedTuple):
    vectors: bytes
    postings: bytes


def write_segment(connection: Connection, document_id: int, segment: Segment) -> None:
    connection.execute(schema.segments.insert(), {"document_id": document_id, **segment._asdict()})
    if connection.dialect.name == "postgresql":
        write_postings(connection, document_id, segment.postings)


def write_postings(connection: Connection, document_id: int, packed: bytes) -> None:
    """A row for each term, so that PostgreSQL's own index finds a term's passages."""
    postings = np.frombuffer(packed, POSTING)
    lengths = np.bincount(postings["ordinal"], postings["count"]).clip(0, 0xFFFF).astype(int)
    totals = np.array([(ANY_TERM, *pair) for pair in enumerate(lengths.tolist())], POSTING)
    postings = np.concatenate([totals, postings[np.argsort(postings["term"], kind="stable")]])
    terms, starts = np.unique(postings["term"], return_index=True)
    occurrences = postings[["ordinal", "count"]].astype(OCCURRENCE)
    data = [occurrences[a:b].tobytes() for a, b in pairwise([*starts.tolist(), len(postings)])]
    statement = sql.text(
        "INSERT INTO postings (document_id, term, data) "
        "SELECT :owner, * FROM unnest(CAST(:terms AS bigint[]), CAST(:data AS bytea[]))"
    )
    values = {"owner": document_id, "terms": terms.view("<i8").tolist(), "data": data}
    connection.execute(statement, values)


def postings_of(connection: Connection, term: int) -> tuple[list[int], list[int], bytes]:
    """From PostgreSQL: the documents that have it, the bytes of each, and their occurrences."""
    statement = sql.text(
        "SELECT array_agg(document_id), array_agg(length(data)), string_agg(data, ''::bytea) "
        "FROM postings WHERE term = CAST(:term AS bigint)"
    )
    signed = int(np.uint64(term).view(np.int64))
    owners, sizes, data = connection.execute(statement, {"term": signed}).one()
    return owners or [], sizes or [], data or b""


def read_vectors(
    connection: Connection, keys: Sequence[Key], sizes: Mapping[int, int]
) -> dict[Key, bytes]:
    """Those that still exist. `sizes` has the number of passages of each document."""
    wanted = ", ".join(f"({owner:d}, {ordinal:d}, {sizes[owner]:d})" for owner, ordinal in keys)
    rows = connection.exec_driver_sql(
        f"WITH wanted (id, ordinal, size) AS (VALUES {wanted}) SELECT id, ordinal, "
        "substr(vectors, length(vectors) / size * ordinal + 1, length(vectors) / size) "
        "FROM wanted JOIN segments ON document_id = id"
    )
    return {(owner, ordinal): data for owner, ordinal, data in rows}
