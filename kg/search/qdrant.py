"""Nearest passages from Qdrant, which holds a copy of the store's vectors and no text."""

import hashlib
import logging
import threading
import time
import uuid
import weakref
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sqlalchemy as sql
from langchain_qdrant import QdrantVectorStore
from pydantic import SecretStr
from qdrant_client import QdrantClient, models

from guidegraph.kg.encoders.models import Floats
from guidegraph.kg.errors import LibraryError, first_line
from guidegraph.kg.metadata.catalog import Entry
from guidegraph.kg.records import Key
from guidegraph.kg.search.index import PassageIndex
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.store import schema
from guidegraph.kg.store.database import Store
from guidegraph.kg.store.segments import VECTOR

log = logging.getLogger(__name__)

_TAG = "metadata.segment"
_DISTANCE = models.Distance.DOT  # the vectors have unit length
_POINTS_PER_CALL = 256
_TIMEOUT_SECONDS = 5
_USUAL_PORT = 6333
_BEHIND = "Qdrant is behind the library and is catching up. The library's own vectors were used."


class _Share(NamedTuple):
    """One document's points."""

    tag: str  # its id and a digest, since a restored library gives old ids to new documents
    size: int


class _Unavailable(Exception):
    pass


class QdrantSearch:
    """Every search names the documents it may see, and checks that all their points are there.

    Only the store says what to add and delete, so replicas at different generations agree.
    """

    def __init__(
        self, store: Store, location: str, api_key: SecretStr | None, *, retry_seconds: float = 5
    ) -> None:
        self._store, self._location, self._api_key = store, location, api_key
        self._is_server = "://" in location
        self._prefix = f"guidegraph_{store.identity}_"
        self._retry_seconds, self._retry_at, self._failure = retry_seconds, 0.0, ""
        self._client: QdrantClient | None = None
        self._shares: weakref.WeakKeyDictionary[PassageIndex, dict[int, _Share]]
        self._shares = weakref.WeakKeyDictionary()
        self._copied: weakref.WeakSet[PassageIndex] = weakref.WeakSet()
        self._worker: threading.Thread | None = None
        self._state, self._local_calls, self._copying = (threading.Lock() for _ in range(3))

    def nearest(
        self,
        index: PassageIndex,
        vector: Floats,
        document_ids: Collection[int],
        limit: int,
        warnings: list[str],
    ) -> dict[Key, float]:
        shares = self._shares_of(index)
        wanted = [shares[document_id] for document_id in document_ids if document_id in shares]
        if not any(share.size for share in wanted):
            return {}
        try:
            found = self._search(wanted, vector, limit)
        except _Unavailable as error:
            found, warning = None, f"{error} The library's own vectors were used."
        else:
            warning = _BEHIND
            if found is None or index not in self._copied:
                self._copy_in_background(index)
        if found is not None:
            return dict(sorted(found.items(), key=lambda hit: (-hit[1], index.row(hit[0]))))
        if warning not in warnings:
            warnings.append(warning)
        return index.best(index.cosines(vector, keep=False), index.mask(document_ids), limit)

    def catch_up(self, snapshot: Snapshot) -> None:
        self._copy(snapshot.index)

    def close(self) -> None:
        """Lets a copy finish, or a short-lived command would leave Qdrant behind for good."""
        if self._worker:
            self._worker.join()
        with self._state:
            if self._client:
                self._client.close()
                self._client = None

    def _search(self, wanted: list[_Share], vector: Floats, limit: int) -> dict[Key, float] | None:
        name, among = f"{self._prefix}{len(vector)}", _tagged([share.tag for share in wanted])
        with self._connected() as client:
            if not client.collection_exists(name):
                return None
            if client.count(name, among, exact=True).count != sum(s.size for s in wanted):
                return None
            hits = QdrantVectorStore(
                client,
                name,
                distance=_DISTANCE,
                validate_embeddings=False,  # it is given vectors, never text
                validate_collection_config=False,
            ).similarity_search_with_score_by_vector(vector.tolist(), limit, among)
        return {(_owner(h.metadata["segment"]), h.metadata["ordinal"]): s for h, s in hits}

    def _copy_in_background(self, index: PassageIndex) -> None:
        with self._state:
            if not (self._worker and self._worker.is_alive()):
                self._worker = threading.Thread(target=self._copy, args=[index], name="qdrant")
                self._worker.start()

    def _copy(self, index: PassageIndex) -> None:
        shares = self._shares_of(index)
        try:
            with self._copying:
                held = self._held()
                sizes = {tag: size for tags in held.values() for tag, size in tags.items()}
                for document_id, share in shares.items():
                    if sizes.get(share.tag) != share.size and (data := self._stored(document_id)):
                        vectors = np.frombuffer(data, VECTOR).reshape(share.size, -1)
                        name = f"{self._prefix}{vectors.shape[1]}"
                        if name not in held:
                            self._create(name, vectors.shape[1])
                            held = self._held()
                        self._upload(name, share.tag, vectors.astype(np.float32))
                self._delete_removed(shares)
        except (_Unavailable, LibraryError) as error:
            log.warning("%s Qdrant will catch up at a later search.", error)
        else:
            self._copied.add(index)

    def _delete_removed(self, shares: dict[int, _Share]) -> None:
        # In this order: a point is written after its document, so if the store lacks the
        # document later, it was removed, and is not one that this replica has yet to see.
        held, stored = self._held(), self._stored_ids()
        for name, tags in held.items():
            gone = [
                tag
                for tag in tags
                if (owner := _owner(tag)) not in stored
                or (owner in shares and shares[owner].tag != tag)
            ]
            if gone:
                with self._connected() as client:
                    client.delete(name, _tagged(gone))

    def _held(self) -> dict[str, dict[str, int]]:
        """Points by tag, in each of this library's collections: one for each width of vector."""
        held = {}
        with self._connected() as client:
            for name in (collection.name for collection in client.get_collections().collections):
                if name.startswith(self._prefix):
                    # A server counts by tag only with an index. Local mode has no indexes.
                    if self._is_server and _TAG not in client.get_collection(name).payload_schema:
                        client.create_payload_index(name, _TAG, models.PayloadSchemaType.KEYWORD)
                    most = client.count(name).count + 1
                    tags = client.facet(name, _TAG, limit=most, exact=True).hits
                    held[name] = {str(tag.value): tag.count for tag in tags if tag.count}
        return held

    def _create(self, name: str, width: int) -> None:
        with self._connected() as client:
            try:
                client.create_collection(name, models.VectorParams(size=width, distance=_DISTANCE))
            except Exception:
                if not client.collection_exists(name):  # or another replica was first
                    raise

    def _upload(self, name: str, tag: str, vectors: Floats) -> None:
        for first in range(0, len(vectors), _POINTS_PER_CALL):
            points = [
                models.PointStruct(
                    id=str(uuid.uuid5(uuid.NAMESPACE_OID, f"{tag}/{ordinal}")),
                    vector=vector.tolist(),
                    payload={"metadata": {"segment": tag, "ordinal": ordinal}},
                )
                for ordinal, vector in enumerate(vectors[first : first + _POINTS_PER_CALL], first)
            ]
            with self._connected() as client:
                client.upsert(name, points)

    def _stored(self, document_id: int) -> bytes | None:
        query = sql.select(schema.segments.c.vectors).filter_by(document_id=document_id)
        with self._store.reading() as connection:
            return connection.execute(query).scalar_one_or_none()

    def _stored_ids(self) -> set[int]:
        with self._store.reading() as connection:
            return set(connection.scalars(sql.select(schema.documents.c.id)))

    def _shares_of(self, index: PassageIndex) -> dict[int, _Share]:
        with self._state:
            if index not in self._shares:
                self._shares[index] = {
                    owner: _Share(self._tag(entry), index.size_of(owner))
                    for owner, entry in index.documents.items()
                }
            return self._shares[index]

    def _tag(self, entry: Entry) -> str:
        """From all that its vectors depend on, so that they need not be read."""
        reader = entry.recipe.partition(",")[0]
        made_from = "\0".join([entry.digest, entry.indexed_title, reader, self._store.embedder])
        return f"{entry.id}:{hashlib.sha256(made_from.encode()).hexdigest()[:16]}"

    @contextmanager
    def _connected(self) -> Iterator[QdrantClient]:
        """After a failure it is left alone for a while, so that each search does not wait on it."""
        if time.monotonic() < self._retry_at:
            raise _Unavailable(self._failure)
        try:
            with self._state:
                client = self._client = self._client or self._connect()
            with nullcontext() if self._is_server else self._local_calls:
                yield client
        except Exception as error:  # the client has no one base class for its failures
            self._failure = f"Qdrant cannot be used ({first_line(error)})."
            self._retry_at = time.monotonic() + self._retry_seconds
            raise _Unavailable(self._failure) from error

    def _connect(self) -> QdrantClient:
        if not self._is_server:
            folder = Path(self._location).expanduser()
            return QdrantClient(path=str(folder), force_disable_check_same_thread=True)
        return QdrantClient(
            url=self._location,
            port=None
            if self._location.startswith("https://")
            else _USUAL_PORT,  # unless it has one
            api_key=self._api_key.get_secret_value() if self._api_key else None,
            timeout=_TIMEOUT_SECONDS,
            check_compatibility=False,
        )


def _tagged(tags: list[str]) -> models.Filter:
    return models.Filter(must=models.FieldCondition(key=_TAG, match=models.MatchAny(any=tags)))


def _owner(tag: str) -> int:
    return int(tag.partition(":")[0])
