"""The calls that are still to be made, and what they will cost."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sql

from guidegraph.kg.errors import UsageError
from guidegraph.kg.knowledge.model.prompts import Prompt, passage_data, prompt_for
from guidegraph.kg.knowledge.model.records import Estimate
from guidegraph.kg.knowledge.model.source import Source
from guidegraph.kg.knowledge.ontology import load_ontology
from guidegraph.kg.metadata.catalog import Entry
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.store.passages import passages_of
from guidegraph.kg.store.schema import replies

_BYTES_PER_TOKEN = 4
_SCHEMA_TOKENS = 100
_TRIPLE_TOKENS = 80  # its field names, its values and a quote
_USUAL_TRIPLES = 2


class Call(NamedTuple):
    entry: Entry
    source: Source
    passage: str  # its digest
    relation: str
    prompt: Prompt
    data: str


def plan_calls(
    snapshot: Snapshot, model: str, documents: Sequence[str], max_passages: int | None
) -> tuple[list[Call], Estimate]:
    """In order of document and passage. `max_passages` counts those that still need a call."""
    if max_passages is not None and max_passages < 1:
        raise UsageError("The limit on passages must be at least 1.")
    ontology = load_ontology(snapshot.settings)
    prompts = {name: prompt_for(ontology, name) for name in ontology.relations}
    chosen = snapshot.catalog.select(documents, (), None)
    calls: list[Call] = []
    passages = cached = postponed = 0
    for entry in snapshot.catalog.by_name.values():
        if entry.id not in chosen:
            continue
        source, answered = _read(snapshot, entry, model)
        for digest, ordinal in source.ordinals.items():
            passage = source.passages[ordinal]
            likely = source.likely_relations(passage)
            due = [name for name in likely if answered.get((digest, name)) != prompts[name].digest]
            cached += len(likely) - len(due)
            if passages == max_passages:
                postponed += len(due)
            elif due:
                passages += 1
                data = passage_data(source.title, passage)
                calls += [Call(entry, source, digest, name, prompts[name], data) for name in due]
    sent = sum(len((call.prompt.instructions + call.data).encode()) for call in calls)
    return calls, Estimate(
        model=model,
        passages=passages,
        calls=len(calls),
        input_tokens=sent // _BYTES_PER_TOKEN + _SCHEMA_TOKENS * len(calls),
        output_tokens=_USUAL_TRIPLES * _TRIPLE_TOKENS * len(calls),
        cached_calls=cached,
        postponed_calls=postponed,
    )


def _read(
    snapshot: Snapshot, entry: Entry, model: str
) -> tuple[Source, Mapping[tuple[str, str], str]]:
    """The document, and the prompt that was last answered for each passage and relation."""
    columns = sql.select(replies.c.passage, replies.c.relation, replies.c.prompt)
    with snapshot.store.reading() as connection:
        passages = list(passages_of(connection, entry.id).values())
        rows = connection.execute(columns.filter_by(document_id=entry.id, model=model)).all()
    answered = {(row.passage, row.relation): row.prompt for row in rows}
    return Source(entry.indexed_title, passages, snapshot.settings), answered
