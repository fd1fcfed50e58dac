"""Derives a document's vectors and facts again from its stored passages, without its file."""

import logging
import re

import sqlalchemy as sql

from guidegraph.kg.ingest.prepare import index_passages
from guidegraph.kg.ingest.write import write_document
from guidegraph.kg.knowledge.extraction import extract, extractor_version
from guidegraph.kg.knowledge.ontology import ontology_version
from guidegraph.kg.knowledge.storage import RULES_VERSION, mark_revised, write_extraction
from guidegraph.kg.metadata.catalog import Entry
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.store import schema
from guidegraph.kg.store.database import Store
from guidegraph.kg.store.documents import original_of, printed_of
from guidegraph.kg.store.passages import passages_of

log = logging.getLogger(__name__)

_EXTRACTOR = re.compile(r"extractor (?P<rules>\d+)\.\w+\.(?P<ontology>\w+)")
_EARLIER_DEFAULT_ONTOLOGIES = {"1269c0db6715"}


def renew_facts(store: Store, settings: LibrarySettings, entries: list[Entry]) -> None:
    """Of the documents that older rules read. Those read under another ontology are left alone."""
    ontologies = {
        ontology_version(settings),
        *(() if settings.ontology else _EARLIER_DEFAULT_ONTOLOGIES),
    }
    read = ((entry, _EXTRACTOR.search(entry.recipe)) for entry in entries)
    stale = [
        e
        for e, by in read
        if by and int(by["rules"]) < RULES_VERSION and by["ontology"] in ontologies
    ]
    if stale:
        log.info(
            "Reading the facts of %d documents again, for this version (once only)", len(stale)
        )
    for entry in stale:
        with store.reading() as connection:
            passages = list(passages_of(connection, entry.id).values())
        extraction = extract(entry.indexed_title, passages, settings)
        recipe = _EXTRACTOR.sub(f"extractor {extractor_version(settings)}", entry.recipe)
        this = schema.documents.update().filter_by(id=entry.id, recipe=entry.recipe)
        with store.writing() as connection:
            if connection.execute(this.values(recipe=recipe)).rowcount:  # unless another was first
                write_extraction(connection, entry.id, extraction, settings.models_dir)
                mark_revised(connection, entry.id)


def reindex(store: Store, settings: LibrarySettings, entry: Entry) -> None:
    """Does nothing if the document is replaced or removed meanwhile."""
    this = schema.documents.select().where(schema.documents.c.id == entry.id)
    texts = sql.select(schema.pages).where(schema.pages.c.document_id == entry.id)
    with store.reading() as connection:
        original, printed = original_of(connection, entry.id), printed_of(connection, entry.id)
        pages = {row.number: row.text for row in connection.execute(texts)}
        passages = list(passages_of(connection, entry.id).values())
    if original is None:
        return
    prepared = index_passages(entry.title, passages, pages, original, settings)
    prepared.printed = printed
    with store.writing() as connection:
        if row := connection.execute(this).mappings().first():
            prepared.columns = {k: v for k, v in row.items() if k != "id"} | prepared.columns
            write_document(connection, prepared, settings)
