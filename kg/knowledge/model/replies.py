"""Stores replies, and derives the facts of a passage from all that models said of it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from guidegraph.kg.knowledge.model.checks import check
from guidegraph.kg.knowledge.model.prompts import Triples
from guidegraph.kg.knowledge.model.source import Source
from guidegraph.kg.knowledge.storage import RULES, add_facts, mark_revised
from guidegraph.kg.passages import Passage
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.store.schema import documents, facts, replies

Row = dict[str, Any]


def replies_of(connection: Connection, document: str) -> list[Row]:
    query = replies.select().join(documents).where(documents.c.name == document)
    return [dict(row) for row in connection.execute(query).mappings()]


def save_reply(connection: Connection, source: Source, row: Row) -> Counter[str]:
    """Counts its triples: "kept", "known", and each kind of fault."""
    key = {column.name: row[column.name] for column in replies.primary_key}
    connection.execute(replies.delete().filter_by(**key))
    connection.execute(replies.insert(), row)
    outcomes = _derive(connection, source, row["document_id"], row["passage"])
    mark_revised(connection, row["document_id"])
    return outcomes[row["model"], row["relation"]]


def carry_over(
    connection: Connection,
    rows: Sequence[Row],
    document_id: int,
    title: str,
    passages: Sequence[Passage],
    settings: LibrarySettings,
) -> None:
    """Gives a document's new version the replies on the passages that it still has."""
    source = Source(title, passages, settings)
    kept = [row | {"document_id": document_id} for row in rows if row["passage"] in source.ordinals]
    if kept:
        connection.execute(replies.insert(), kept)
    for digest in sorted({str(row["passage"]) for row in kept}):
        _derive(connection, source, document_id, digest)


def _derive(
    connection: Connection, source: Source, document_id: int, digest: str
) -> dict[tuple[str, str], Counter[str]]:
    """Always from all its replies, so that the order in which they came leaves no trace."""
    ordinal, relations = source.ordinals[digest], source.ontology.relations
    here = (facts.c.document_id == document_id) & (facts.c.ordinal == ordinal)
    connection.execute(facts.delete().where(here & (facts.c.origin != RULES)))
    known = {
        _claim(row.subject_key, row.relation, row.object_key, row.object)
        for row in connection.execute(facts.select().where(here))
    }
    rows = connection.execute(replies.select().filter_by(document_id=document_id, passage=digest))
    outcomes: dict[tuple[str, str], Counter[str]] = {}
    for row in sorted(rows, key=lambda row: (row.model, row.relation)):
        if row.relation not in relations:
            continue
        counts = outcomes[row.model, row.relation] = Counter()
        new = []
        for triple in Triples.model_validate_json(row.reply).facts:
            fact = check(source, ordinal, row.relation, triple)
            if isinstance(fact, str):
                counts[fact] += 1
                continue
            subject, target = fact.subject, fact.object
            claim = _claim(subject.key, fact.relation, target.key, target.wording)
            turned = [(target.key, name, subject.key) for name in relations[fact.relation].inverse]
            if known.isdisjoint([claim, *turned]):
                new.append(fact)
                known.add(claim)
            else:
                counts["known"] += 1
        counts["kept"] = len(new)
        add_facts(connection, document_id, new, row.model)
    return outcomes


def _claim(subject_key: str, relation: str, object_key: str, wording: str) -> tuple[str, str, str]:
    return subject_key, relation, object_key or wording.lower()
