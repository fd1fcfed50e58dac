"""One generation of the library, with the indexes derived from it."""

import threading
import weakref
from collections.abc import Callable, Iterable
from functools import lru_cache, partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from guidegraph.kg.knowledge.graph import KnowledgeGraph
from guidegraph.kg.knowledge.subgraphs import Subgraphs
from guidegraph.kg.metadata.catalog import Catalog
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Evidence, Key
from guidegraph.kg.search.index import PassageIndex
from guidegraph.kg.search.layers import Layers
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.store.database import Store
from guidegraph.kg.store.passages import load_passages, passages_of

_RECENT_PASSAGES = 400

P = ParamSpec("P")
T = TypeVar("T")


class Loaded:
    """What a process has read of a library's indexes. Each snapshot reads only what is new."""

    def __init__(self, store: Store) -> None:
        self.layers, self.subgraphs = Layers(store), Subgraphs()


class Snapshot:
    """Its indexes are built on first use. A document removed since may yield no passages."""

    def __init__(
        self,
        store: Store,
        settings: LibrarySettings,
        generation: int,
        catalog: Catalog,
        loaded: Loaded,
    ) -> None:
        self.store, self.settings = store, settings
        self.generation, self.catalog = generation, catalog
        self.caches: dict[object, Callable[..., Any]] = {}  # see `per_snapshot`
        self._loaded = loaded
        self._index: PassageIndex | None = None
        self._knowledge: KnowledgeGraph | None = None
        self._recent: dict[Key, Passage] = {}
        self._indexing, self._linking = threading.Lock(), threading.Lock()

    @property
    def index(self) -> PassageIndex:
        with self._indexing:
            if self._index is None:
                self._index = PassageIndex(self.catalog, self._loaded.layers)
            return self._index

    @property
    def knowledge(self) -> KnowledgeGraph:
        with self._linking:
            if self._knowledge is None:
                subgraphs, is_word = self._loaded.subgraphs, self.index.has_word
                with self.store.reading() as connection:
                    self._knowledge = KnowledgeGraph.load(
                        connection, self.catalog, subgraphs, self.settings, is_word
                    )
            return self._knowledge

    def passages(self, keys: Iterable[Key]) -> dict[Key, Passage]:
        """In the order given. The steps of one answer share them, so they must not be changed."""
        wanted, known = [key for key in keys if key[0] in self.catalog.by_id], self._recent
        if unread := [key for key in wanted if key not in known]:
            with self.store.reading() as connection:
                known = known | load_passages(connection, unread)
            self._recent = dict(list(known.items())[-_RECENT_PASSAGES:])
        return {key: known[key] for key in wanted if key in known}

    def evidence(self, key: Key, passage: Passage, page: int | None, score: float = 0) -> Evidence:
        entry = self.catalog.by_id[key[0]]
        return Evidence(
            document=entry.name,
            title=entry.title,
            publisher=entry.publisher,
            year=entry.year,
            edition=self.catalog.edition(entry),
            version=entry.digest,
            page=page,
            page_label=entry.page_label(page),
            heading=passage.context,
            ocr=passage.ocr,
            warnings=[c.text for c in entry.caveats if c.concerns(passage.text, page)],
            key=key,
            kind=passage.kind,
            text=passage.text,
            notes=passage.notes,
            score=score,
        )


def per_snapshot(
    size: int,
) -> Callable[[Callable[Concatenate[Snapshot, P], T]], Callable[Concatenate[Snapshot, P], T]]:
    """Keeps a function's latest results. Callers share them, so they must not be changed."""

    def decorate(
        function: Callable[Concatenate[Snapshot, P], T],
    ) -> Callable[Concatenate[Snapshot, P], T]:
        def compute(held: weakref.ref[Snapshot], *args: Any, **kwargs: Any) -> T:
            snapshot = held()
            assert snapshot
            return function(snapshot, *args, **kwargs)

        @wraps(function)
        def call(snapshot: Snapshot, /, *args: Any, **kwargs: Any) -> T:
            if function not in snapshot.caches:
                held = weakref.ref(snapshot)  # a cycle would keep an old snapshot in memory
                snapshot.caches[function] = lru_cache(size)(partial(compute, held))
            result: T = snapshot.caches[function](*args, **kwargs)
            return result

        return call

    return decorate


@per_snapshot(8)
def document_passages(snapshot: Snapshot, document: int) -> dict[Key, Passage]:
    with snapshot.store.reading() as connection:
        return passages_of(connection, document)
