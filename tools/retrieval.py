"""The library's search as a LangChain retriever."""

from collections.abc import Sequence

from langchain_core.callbacks import (
    AsyncCallbackManagerForRetrieverRun,
    CallbackManagerForRetrieverRun,
)
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import run_in_executor
from pydantic import Field

from guidegraph.kg.library import Library
from guidegraph.kg.records import Hit, Source


class LibraryRetriever(BaseRetriever):
    library: Library
    k: int = Field(default=5, ge=1)
    documents: Sequence[str] = ()
    publishers: Sequence[str] = ()

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, k: int | None = None
    ) -> list[Document]:
        return self._search(query, k)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, k: int | None = None
    ) -> list[Document]:
        return await run_in_executor(None, self._search, query, k)

    def _search(self, query: str, k: int | None) -> list[Document]:
        scope = {"documents": self.documents, "publishers": self.publishers}
        hits = self.library.search(query, self.k if k is None else k, year=None, **scope)
        return list(map(_document, hits))


def retriever(
    library: Library, *, k: int = 5, documents: Sequence[str] = (), publishers: Sequence[str] = ()
) -> BaseRetriever:
    """Over the whole library, or only those sources. `invoke` takes a `k` of its own too."""
    return LibraryRetriever(library=library, k=k, documents=documents, publishers=publishers)


def _document(hit: Hit) -> Document:
    """A chain may show only the content, and a dose is unsafe without its heading and notes."""
    content = "\n".join(filter(None, [hit.heading, hit.text, *hit.notes]))
    metadata = hit.model_dump(include={*Source.model_fields, "kind", "score"})
    return Document(content, metadata=metadata | {"source": hit.document, "quote": hit.text})
