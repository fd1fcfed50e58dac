"""Checks a library and its models, and rebuilds what is derived."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

import sqlalchemy as sql
from pydantic import BaseModel

from guidegraph.kg.encoders.configured import Configured, configured
from guidegraph.kg.encoders.models import Embedder
from guidegraph.kg.errors import GuidegraphError, first_line
from guidegraph.kg.ingest.files import digest_of
from guidegraph.kg.ingest.plan import is_current
from guidegraph.kg.ingest.prepare import recipe
from guidegraph.kg.ingest.reindex import reindex
from guidegraph.kg.library import Library
from guidegraph.kg.metadata.catalog import Catalog
from guidegraph.kg.search.pages.weights import fetch_page_model
from guidegraph.kg.store import schema
from guidegraph.kg.store.documents import original_of
from guidegraph.kg.store.segments import VECTOR
from guidegraph.kg.store.versions import current_format

_REBUILD = "Run `guidegraph doctor --rebuild`."
_NAMES_SHOWN = 5


class Check(BaseModel):
    name: str
    result: Literal["ok", "warning", "failed"]
    detail: str


def examine(library: Library) -> list[Check]:
    return [
        _check("store", lambda: _store(library)),
        _check("documents", lambda: _documents(library)),
        _check("reading", lambda: _reading(library), "warning"),
        *_models(library),
        _check("indexes", lambda: _indexes(library)),
    ]


def rebuild(library: Library, on_progress: Callable[[str, float], None]) -> None:
    """Vectors, postings and facts, from the stored passages and with the present settings."""
    store, settings = library.store, library.settings
    Embedder.load(settings.embedder, settings.models_dir)  # before anything is changed
    with store.writing() as connection:
        if connection.scalar(sql.select(schema.library.c.embedder)) != settings.embedder:
            # Vectors of two embedders must never be searched together, even after a crash.
            connection.execute(schema.library.update().values(embedder="an unfinished rebuild"))
        entries = list(Catalog(connection).by_name.values())
    for done, entry in enumerate(entries):
        on_progress(entry.name, done / len(entries))
        reindex(store, settings, entry)
    with store.writing() as connection:
        connection.execute(schema.library.update().values(embedder=settings.embedder))
    library.vectors.catch_up(library.snapshot())


class _Fault(GuidegraphError):
    pass


def _check(
    name: str, run: Callable[[], str], otherwise: Literal["warning", "failed"] = "failed"
) -> Check:
    try:
        return Check(name=name, result="ok", detail=run())
    except GuidegraphError as error:
        return Check(name=name, result=otherwise, detail=str(error))
    except Exception as error:  # damaged data can fail in any way
        return Check(name=name, result=otherwise, detail=f"{first_line(error)}. {_REBUILD}")


def _require_none(names: list[str], fault: str, remedy: str) -> None:
    if names:
        more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
        raise _Fault(f"{fault}: {', '.join(names[:_NAMES_SHOWN])}{more}. {remedy}")


def _store(library: Library) -> str:
    with library.store.reading() as connection:
        if library.store.folder:
            faults = connection.exec_driver_sql("PRAGMA integrity_check").scalars().all()
            faults = [fault for fault in faults if fault != "ok"]
            faults += connection.exec_driver_sql("PRAGMA foreign_key_check").scalars().all()
            _require_none(faults, "The database is damaged", "Restore it from a backup.")
    return f"{library.store.name}, format {current_format()}"


def _documents(library: Library) -> str:
    owner = schema.passages.c.document_id
    with library.store.reading() as connection:
        entries = Catalog(connection).by_name.values()
        counts = dict(connection.execute(sql.select(owner, sql.func.count()).group_by(owner)).all())
        broken = [
            entry.name
            for entry in entries
            if counts.get(entry.id) != entry.summary["passages"]
            or digest_of(original_of(connection, entry.id) or b"") != entry.digest
        ]
    _require_none(broken, "Not whole", "Remove each, and ingest it again.")
    return f"{len(entries)} whole, with {sum(counts.values())} passages"


def _reading(library: Library) -> str:
    with library.store.reading() as connection:
        entries = Catalog(connection).by_name.values()
    current = recipe(library.settings)
    stale = [entry.name for entry in entries if not is_current(entry, current)]
    _require_none(stale, "Read in part, or by another version", "Ingest their folder again.")
    return "up to date"


def _models(library: Library) -> Iterator[Check]:
    settings = library.settings

    def load(model: Configured) -> str:
        model.load(settings.models_dir)
        return model.name + (", with its adapter" if model.adapter else "")

    def page_model() -> str:
        fetch_page_model(settings.page_model, settings.models_dir)
        return settings.page_model

    yield from (_check("model", partial(load, model)) for model in configured(settings))
    yield _check("page model", page_model, "warning")


def _indexes(library: Library) -> str:
    settings, snapshot = library.settings, library.snapshot()
    width = Embedder.load(settings.embedder, settings.models_dir).embed(["width"]).shape[1]
    size = sql.select(schema.segments.c.document_id, sql.func.length(schema.segments.c.vectors))
    with library.store.reading() as connection:
        entries = Catalog(connection).by_name.values()
        sizes = dict(connection.execute(size).all())
        extracted = set(connection.scalars(sql.select(schema.mentions.c.document_id)))
    broken = [
        entry.name
        for entry in entries
        if sizes.get(entry.id) != entry.summary["passages"] * width * VECTOR.itemsize
        or entry.id not in extracted
    ]
    _require_none(broken, "Missing from an index", _REBUILD)
    warnings: list[str] = []
    if len(snapshot.index):
        probe = snapshot.index.vectors([snapshot.index.key(0)], width)[0]
        library.vectors.nearest(snapshot.index, probe, snapshot.catalog.by_id, 1, warnings)
        snapshot.index.has_word("word")  # unpacks the postings
    _require_none(warnings, "Vector search", "")
    knowledge = snapshot.knowledge
    return f"{len(knowledge.entities())} entities and {len(knowledge.facts())} facts"
