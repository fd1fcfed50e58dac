"""Exploring the knowledge graph, and rejecting what is wrong in it."""

from collections import Counter
from collections.abc import Callable

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from guidegraph.graph.agent import Agent
from guidegraph.kg.knowledge.curation import list_rejections
from guidegraph.kg.knowledge.evidence import fact_evidence
from guidegraph.kg.records import Box, Fact, Source
from guidegraph.kg.snapshot import Snapshot
from guidegraph.web import audit
from guidegraph.web.access import Reader, Writer
from guidegraph.web.routing import api_router

_ENTITIES_OFFERED = 12


class Lookup(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(default="", max_length=200)


class Exploration(BaseModel):
    model_config = ConfigDict(extra="forbid")

    entity: str = Field(min_length=1, max_length=1000)
    relation: str | None = None
    limit: int = Field(default=40, ge=1, le=5000)


class Entity(BaseModel):
    name: str
    type: str
    facts: int
    exact: bool  # the name certainly means it


class Edge(Source):
    fact: Fact
    boxes: list[Box]
    subject_entity: str
    subject_type: str
    object_entity: str  # empty for a clause or a figure
    object_type: str
    warning: bool


class Neighborhood(BaseModel):
    entities: list[str]  # those that the name means
    relations: dict[str, int]  # how many facts each has, shown or not
    edges: list[Edge]


class Rejection(BaseModel):
    id: str
    document: str
    sentence: str


def routes(agent: Callable[[], Agent]) -> APIRouter:
    router = api_router("facts")

    @router.post("/entities")
    def entities(lookup: Lookup, caller: Reader) -> list[Entity]:
        """Those with facts and the closest names; for no name, those with the most facts."""
        return _entities(agent().library.snapshot(), lookup.name.strip())[:_ENTITIES_OFFERED]

    @router.post("/facts")
    def facts(wanted: Exploration, caller: Reader) -> Neighborhood:
        """An entity's facts, taking each relation in turn up to the limit; older editions' last."""
        found = _neighborhood(agent().library.snapshot(), wanted)
        audit.record(caller, found.edges)
        return found

    @router.get("/rejections")
    def rejections(caller: Reader) -> list[Rejection]:
        with agent().library.store.reading() as connection:
            rows = list_rejections(connection)
        return [Rejection(id=id, document=name, sentence=text) for id, name, text in rows]

    @router.get("/rejections/{fact_id}")
    def rejected_with(fact_id: str, caller: Reader) -> list[Fact]:
        """All that rejecting this fact would hide: itself, wherever its document states it."""
        snapshot = agent().library.snapshot()
        fact = snapshot.knowledge.fact(fact_id)
        same = snapshot.knowledge.facts(None, fact.relation, None, {fact.key[0]})
        found = fact_evidence(snapshot, [each for each in same if each.claim == fact.claim])
        audit.record(caller, found)
        return list({item.fact.id: item.fact for item in found if item.fact}.values())

    @router.put("/rejections/{fact_id}", status_code=204)
    def reject(fact_id: str, caller: Writer) -> None:
        agent().library.reject_fact(fact_id)

    @router.delete("/rejections/{fact_id}", status_code=204)
    def restore(fact_id: str, caller: Writer) -> None:
        agent().library.restore_fact(fact_id)

    return router


def _entities(snapshot: Snapshot, name: str) -> list[Entity]:
    graph, current = snapshot.knowledge, snapshot.catalog.in_use
    if name:
        types = {c.entity: c.type for c in graph.candidates(name, limit=3 * _ENTITIES_OFFERED)}
    else:
        subjects = Counter(
            (f.subject_entity, f.subject_type) for f in graph.facts(documents=current)
        )
        types = dict(subject for subject, _ in subjects.most_common(_ENTITIES_OFFERED))
    meant = graph.link(name) if name else []
    return [
        Entity(name=entity, type=kind, facts=len(facts), exact=entity in meant)
        for entity, kind in types.items()
        if (facts := graph.neighbors(entity, documents=current))
    ]


def _neighborhood(snapshot: Snapshot, wanted: Exploration) -> Neighborhood:
    graph, current = snapshot.knowledge, snapshot.catalog.in_use
    relation = wanted.relation and graph.ontology.checked_relation(wanted.relation)
    every = graph.neighbors(wanted.entity, documents=current)
    older = {snapshot.catalog.by_name[name].id for name in snapshot.catalog.newer}
    every = list({(fact.key[0], fact.claim, fact.relation): fact for fact in every[::-1]}.values())[
        ::-1
    ]
    every.sort(key=lambda fact: fact.key[0] in older)
    chosen = [fact for fact in every if relation in (None, fact.relation)][: wanted.limit]
    by_id = {fact.id: fact for fact in chosen}
    passages = snapshot.passages(fact.key for fact in chosen)
    edges = []
    for found in fact_evidence(snapshot, chosen):
        if (fact := found.fact) and found.key in passages:
            ends = by_id[fact.id]
            edges.append(
                Edge(
                    **found.model_dump(include=set(Source.model_fields)),
                    fact=fact,
                    boxes=passages[found.key].boxes(fact.start, fact.end),
                    subject_entity=ends.subject_entity,
                    subject_type=ends.subject_type,
                    object_entity=ends.object_entity,
                    object_type=ends.object_type,
                    warning=graph.ontology.relations[fact.relation].warning,
                )
            )
    counts = Counter(fact.relation for fact in every)
    relations = {name: counts[name] for name in graph.ontology.relations if counts[name]}
    return Neighborhood(entities=graph.link(wanted.entity), relations=relations, edges=edges)
