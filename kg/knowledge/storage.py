"""Stores what was extracted. A document owns its mentions and facts; the graph is derived."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import sqlalchemy as sql
from sqlalchemy import Connection

from guidegraph.kg.knowledge.records import Extraction, StatedFact
from guidegraph.kg.knowledge.vocabulary import Vocabulary
from guidegraph.kg.store.schema import documents, facts, mentions, vocabulary

RULES = "rules"
RULES_VERSION = 3  # raise it when the rules change, and a library reads its facts again on opening
CONDITION_SEPARATOR = "\n"


def write_extraction(
    connection: Connection, document_id: int, extraction: Extraction, models_dir: Path
) -> None:
    """In the place of any that the rules made before."""
    from guidegraph.kg.knowledge.sources import load_vocabulary, vocabulary_version

    if connection.scalar(sql.select(vocabulary.c.version)) != vocabulary_version():
        current, older = (
            load_vocabulary(models_dir),
            connection.scalar(sql.select(vocabulary.c.data)),
        )
        packed = current.with_names_of(Vocabulary(older)) if older else current.packed
        connection.execute(vocabulary.delete())
        connection.execute(vocabulary.insert(), {"version": vocabulary_version(), "data": packed})

    named = extraction.entities
    number = {entity.key: position for position, entity in enumerate(named)}
    pairs = [(n, number[key]) for n, keys in enumerate(extraction.mentions) for key in keys]
    columns = [[e.key for e in named], [e.name for e in named], [e.type for e in named]]
    row = {
        "document_id": document_id,
        "entities": json.dumps([*columns, extraction.aliases, extraction.abbreviations]),
        "wordings": "\n".join(json.dumps(entity.wordings) for entity in named),
        "pairs": np.array(pairs, dtype="<u4").tobytes(),
    }
    connection.execute(mentions.delete().filter_by(document_id=document_id))
    connection.execute(facts.delete().filter_by(document_id=document_id, origin=RULES))
    connection.execute(mentions.insert(), row)
    add_facts(connection, document_id, extraction.facts, RULES)


def mark_revised(connection: Connection, document_id: int) -> None:
    """Has every process read its facts again. A new document needs no such word."""
    this = documents.update().filter_by(id=document_id)
    connection.execute(this.values(revision=documents.c.revision + 1))


def add_facts(
    connection: Connection, document_id: int, stated: Iterable[StatedFact], origin: str
) -> None:
    """A term's key may be `name_key` of any name of its entity; the graph resolves it."""
    mine = (facts.c.document_id == document_id) & (facts.c.origin == origin)
    first = connection.scalar(sql.select(sql.func.max(facts.c.number) + 1).where(mine)) or 0
    joined = CONDITION_SEPARATOR.join
    rows = [
        (document_id, origin, number, *subject, relation, *target, joined(conditions), *quote)
        for number, (subject, relation, target, conditions, *quote) in enumerate(stated, first)
    ]
    if rows:
        names = facts.columns.keys()
        connection.execute(facts.insert(), [dict(zip(names, row, strict=True)) for row in rows])
