"""What is exported: the entities and facts of the documents in force, in a fixed order."""

import hashlib
import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from guidegraph.kg.knowledge.evidence import fact_evidence
from guidegraph.kg.snapshot import Snapshot

WORDED = "text"  # the type of a node that stands for a clause or a figure

# XML or UTF-8 cannot hold some of these, and others end a line. A file's name may have any.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_Text = Annotated[str, BeforeValidator(lambda text: _UNPRINTABLE.sub(" ", text))]


class Node(BaseModel):
    id: str
    name: _Text
    type: _Text
    aliases: list[_Text] = []


class Edge(BaseModel):
    """`subject` and `object` are the document's words; `source` and `target` are nodes' ids."""

    id: str
    source: str
    target: str
    subject: _Text
    relation: _Text
    object: _Text
    conditions: list[_Text]
    sentence: _Text
    document: _Text
    title: _Text
    publisher: _Text
    year: int | None
    edition: str
    page: int | None
    heading: _Text
    quote: _Text
    origin: _Text


class Graph(BaseModel):
    library: str  # its identity, which its copies and backups share
    entities: list[Node]
    facts: list[Edge]


def read_graph(snapshot: Snapshot) -> Graph:
    knowledge = snapshot.knowledge
    current = snapshot.catalog.in_use
    types = knowledge.entities()
    nodes: dict[tuple[str, bool], Node] = {}

    def node(name: str, kind: str, *, is_entity: bool = True) -> str:
        if (key := (name, is_entity)) not in nodes:
            digest = hashlib.sha256(ascii(key).encode()).hexdigest()[:16]
            aliases = sorted(set(knowledge.aliases(name)) - {name}) if is_entity else []
            nodes[key] = Node(id=digest, name=name, type=kind, aliases=aliases)
        return nodes[key].id

    for name, kind in types.items():
        if any(document in current for document, _ in knowledge.passages_of(name)):
            node(name, kind)

    # Reversed, so that of a fact and its inverse, which share an id, the stated one remains.
    listed = knowledge.facts(documents=current)
    stated = {fact.id: fact for fact in reversed(listed)}
    edges = []
    for evidence in fact_evidence(snapshot, list(stated.values())):
        assert evidence.fact
        fact = stated[evidence.fact.id]
        subject, target = fact.subject_entity, fact.object_entity
        edge = Edge(
            source=node(subject, types.get(subject, fact.subject_type)),
            target=node(target, types.get(target, fact.object_type))
            if target
            else node(fact.object, WORDED, is_entity=False),
            **{
                **evidence.model_dump(include={"title", "publisher", "year", "edition"}),
                **evidence.fact.model_dump(include=set(Edge.model_fields)),
                "origin": fact.origin,
            },
        )
        edges.append(((edge.document, fact.key[1], fact.end, edge.relation, edge.id), edge))
    return Graph(
        library=snapshot.store.identity,
        entities=[nodes[key] for key in sorted(nodes)],
        facts=[edge for _, edge in sorted(edges, key=lambda pair: pair[0])],
    )
