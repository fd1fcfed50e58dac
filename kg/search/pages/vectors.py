"""Page embeddings: computed on first need, and kept in the store with their document."""

import io
import logging
from collections.abc import Collection, Sequence

import numpy as np
import sqlalchemy as sql

from guidegraph.kg.errors import EncoderError, LibraryError, ReadError, first_line
from guidegraph.kg.metadata.catalog import Entry
from guidegraph.kg.search.pages.render import page_image
from guidegraph.kg.search.pages.retrievers import Embedding, PageRetriever
from guidegraph.kg.store import schema
from guidegraph.kg.store.database import Store
from guidegraph.kg.store.documents import pages_file_of

log = logging.getLogger(__name__)

_NOTHING_TO_SEE: Embedding = np.zeros((0, 0), np.float16)


class PageVectors:
    """One model's embeddings. A blank or undrawable page has an empty one."""

    def __init__(self, store: Store, retriever: PageRetriever) -> None:
        self.store, self.retriever = store, retriever
        self.known: dict[tuple[int, int], Embedding] = {}  # by document id and page

    def refresh(self, document_ids: Collection[int]) -> None:
        """Forgets removed documents, and takes up what other processes have embedded."""
        self.known = {key: value for key, value in self.known.items() if key[0] in document_ids}
        columns = schema.page_vectors.c
        ours = columns.model == self.retriever.identity
        with self.store.reading() as connection:
            stored = connection.execute(sql.select(columns.document_id, columns.page).where(ours))
            behind = {owner for owner, page in stored if (owner, page) not in self.known}
            for owner in behind.intersection(document_ids):
                query = schema.page_vectors.select().where(ours, columns.document_id == owner)
                for row in connection.execute(query):
                    self.known[owner, row.page] = np.load(io.BytesIO(row.data))

    def embed(self, entry: Entry, pages: Sequence[int]) -> None:
        with self.store.reading() as connection:
            data = pages_file_of(connection, entry.id)
        if data is None:  # removed meanwhile
            return
        fresh = {page: self._embed_page(data, entry.name, page) for page in pages}
        self.known.update({(entry.id, page): value for page, value in fresh.items()})
        try:
            self._save(entry.id, fresh)
        except LibraryError as error:  # a library that cannot be written can still be searched
            log.warning("Page vectors were not saved. %s", error)

    def _embed_page(self, data: bytes, name: str, page: int) -> Embedding:
        try:
            image = page_image(data, name, page, width=self.retriever.page_width)
        except ReadError as error:
            log.warning("%s", error)
            return _NOTHING_TO_SEE
        if image.getcolors(1):
            return _NOTHING_TO_SEE
        try:
            return self.retriever.embed_pages([image])[0]
        except (RuntimeError, ValueError) as error:  # such as a full GPU
            raise EncoderError(
                f"The page model failed on page {page} of {name} ({first_line(error)}). "
                "Free some memory, or set GUIDEGRAPH_PAGE_MODEL to a smaller model."
            ) from error

    def _save(self, document_id: int, embeddings: dict[int, Embedding]) -> None:
        table, ids = schema.page_vectors, schema.documents.c.id
        owner = {"document_id": document_id, "model": self.retriever.identity}
        with self.store.writing(derived=True) as connection:
            if connection.scalar(sql.select(ids).where(ids == document_id)) is None:
                return
            connection.execute(
                table.delete().filter_by(**owner).where(table.c.page.in_(embeddings))
            )
            for page, embedding in embeddings.items():
                packed = io.BytesIO()
                np.save(packed, embedding)
                connection.execute(
                    table.insert().values(**owner, page=page, data=packed.getvalue())
                )
