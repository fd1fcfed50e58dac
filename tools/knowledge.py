"""The probes that read the knowledge graph."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Annotated

from pydantic import Field

from guidegraph.kg.errors import InputError, NotFoundError
from guidegraph.kg.knowledge.diagnosis import rank_diseases
from guidegraph.kg.knowledge.evidence import fact_evidence
from guidegraph.kg.knowledge.graph import KnowledgeGraph
from guidegraph.kg.knowledge.ontology import load_ontology
from guidegraph.kg.knowledge.records import GraphFact
from guidegraph.kg.library import checked_query
from guidegraph.kg.records import Evidence
from guidegraph.kg.snapshot import Snapshot
from guidegraph.tools.probe import MAX_OUTPUT_CHARACTERS, Output, Probe, Scope, page_of, quoted

_MENTIONS = 12
_TEXT_BUDGET = MAX_OUTPUT_CHARACTERS - 400  # leaves room to say what was left out
_SILENCE = "That means only that the graph holds no such fact. Try search_passages."

Name = Annotated[str, Field(min_length=1, max_length=300)]
Names = Name | Annotated[list[Name], Field(min_length=1, max_length=50)]


class LinkEntities(Probe):
    """Find the diseases, drugs, findings and tests that a text names, and what the library
    calls each. Use it before the other graph probes when a name may be a lay word or brand."""

    name = "link_entities"

    text: str = Field(description="A question or phrase; lay words, brands and typos are fine")
    limit: int = Field(default=5, ge=1, le=30, description="Closest entities for each mention")

    def run(self, scope: Scope) -> Output:
        graph = scope.snapshot.knowledge
        mentions = graph.mentions_in(checked_query(self.text))
        lines = []
        for mention in mentions[:_MENTIONS]:
            near = graph.candidates(mention.entity, mention.type, self.limit)
            others = [quoted(c.entity) for c in near if c.entity != mention.entity]
            lines.append(
                f"- {quoted(mention.text)} is the {mention.type} {quoted(mention.entity)}"
                + ("." if mention.in_library else ", which the library never mentions.")
                + (f" Similar names, not the same thing: {', '.join(others)}." if others else "")
            )
        if len(mentions) > _MENTIONS:
            lines.append(f"[The first {_MENTIONS} of {len(mentions)}. Give a shorter text.]")
        return "\n".join(lines) or graph.unknown(self.text), []


class ExpandNeighbors(Probe):
    """List what the guidelines state about one entity, as sentences, across all relations."""

    name = "expand_neighbors"

    entity: Name = Field(description="A disease, drug, finding or test")
    hops: int = Field(default=1, ge=1, le=2, description="2 adds the facts of its neighbours")
    relation: Names = Field(default="?", description='Only these relations; "?" for all')
    limit: int = Field(default=25, ge=1, le=200, description="How many facts to return")

    def run(self, scope: Scope) -> Output:
        snapshot = scope.snapshot
        graph = snapshot.knowledge
        _require(graph, [self.entity])
        facts = graph.neighbors(self.entity, self.hops, self.relation, scope.document_ids(snapshot))
        return _listing(scope, snapshot, facts, self.limit)


class MatchTriples(Probe):
    """List the facts that match (subject, predicate, object), each with its conditions. Use
    it for complete lists, and to check several drugs at once. What holds for a drug's class
    is listed too."""

    name = "match_triples"

    subject: Names = Field(default="?", description='A name, a list of names, or "?" for any')
    predicate: Names = Field(default="?", description='A relation, a list of them, or "?"')
    object: Names = Field(default="?", description='A name, a list of names, or "?" for any')
    limit: int = Field(default=25, ge=1, le=200, description="How many facts to return")

    @classmethod
    def description(cls, scope: Scope) -> str:
        relations = load_ontology(scope.library.settings).relations
        shapes = (f"{name} ({r.subject[0]} → {r.object[0]})" for name, r in relations.items())
        return f"{super().description(scope)} Predicates: {'; '.join(shapes)}"

    def run(self, scope: Scope) -> Output:
        subjects, objects = _given(self.subject), _given(self.object)
        if not (subjects or objects or _given(self.predicate)):
            raise InputError("Give a subject, a predicate or an object.")
        snapshot = scope.snapshot
        graph = snapshot.knowledge
        pattern = self.predicate, self.object, scope.document_ids(snapshot)
        own = {name: graph.facts(name, *pattern) for name in subjects or ["?"]}
        inherited = {name: graph.inherited_facts(name, *pattern) for name in subjects}
        # Taking each subject in turn, so that a cap leaves none of them out.
        rounds = zip_longest(*([*own[name], *inherited.get(name, ())] for name in own))
        facts = [fact for facts in rounds for fact in facts if fact]
        for names in (subjects, objects):
            if not facts and len(names) == 1:
                _require(graph, names)
        text, evidence = _listing(scope, snapshot, facts, self.limit)
        notes = [
            f"{quoted(name)} belongs to {quoted(group)}."
            for name, found in inherited.items()
            for group in dict.fromkeys(fact.subject_entity for fact in found)
        ]
        if facts and (silent := [name for name in subjects if not own[name] + inherited[name]]):
            notes.append(f"Nothing on {', '.join(map(quoted, silent))}. {_SILENCE}")
        return "\n".join([*notes, text]), evidence


class FindPaths(Probe):
    """Show how two entities are connected, by chains of up to three facts."""

    name = "find_paths"

    source: Name = Field(description="One entity")
    target: Name = Field(description="Another entity")
    limit: int = Field(default=3, ge=1, le=10, description="How many paths to return")

    def run(self, scope: Scope) -> Output:
        snapshot = scope.snapshot
        graph = snapshot.knowledge
        _require(graph, [self.source, self.target])
        lines, evidence = [], []
        paths = graph.paths(self.source, self.target, self.limit, scope.document_ids(snapshot))
        for number, path in enumerate(paths, 1):
            steps = fact_evidence(snapshot, path)
            lines += [f"Path {number}:", *map(_line, steps)]
            evidence += steps
        return "\n".join(lines) or f"No chain of up to three facts joins them. {_SILENCE}", evidence


class RankDiseases(Probe):
    """Rank the library's diseases by how well they fit a set of symptoms and signs. This is
    no diagnosis: diseases that the library does not describe cannot appear."""

    name = "rank_diseases"

    findings: list[Name] = Field(
        min_length=1, max_length=30, description='One each, such as ["cough", "no fever"]'
    )
    limit: int = Field(default=5, ge=1, le=10, description="How many diseases to return")

    def run(self, scope: Scope) -> Output:
        snapshot = scope.snapshot
        documents = scope.document_ids(snapshot)
        ranked = rank_diseases(snapshot.knowledge, self.findings, documents)[: self.limit]
        lines = []
        facts: list[GraphFact] = []
        for number, diagnosis in enumerate(ranked, 1):
            line = f"{number}. {quoted(diagnosis.disease)} (score {diagnosis.score})"
            for label, side in (("For", diagnosis.supporting), ("Against", diagnosis.opposing)):
                line += f". {label}: {', '.join(map(quoted, side))}" if side else ""
                facts += side.values()
            lines.append(line)
        used = {f for diagnosis in ranked for f in (*diagnosis.supporting, *diagnosis.opposing)}
        if unused := [finding for finding in self.findings if finding not in used]:
            lines.append(f"No disease listed has: {', '.join(map(quoted, unused))}.")
        return "\n".join(lines), fact_evidence(snapshot, list(dict.fromkeys(facts)))


def _given(names: Names) -> list[str]:
    listed = [names] if isinstance(names, str) else names
    return [] if "?" in map(str.strip, listed) else listed


def _require(graph: KnowledgeGraph, names: Sequence[str]) -> None:
    for name in names:
        if not graph.link(name):
            raise NotFoundError(graph.unknown(name))


def _listing(scope: Scope, snapshot: Snapshot, facts: Sequence[GraphFact], limit: int) -> Output:
    """Each distinct statement comes once before any is repeated from a second place."""
    unique = list({fact.id: fact for fact in facts}.values())
    first: dict[tuple[str, ...], GraphFact] = {}
    for fact in unique:
        first.setdefault(
            (fact.subject_entity, fact.relation, fact.object_entity or fact.object), fact
        )
    evidence = fact_evidence(snapshot, list(dict.fromkeys([*first.values(), *unique]))[:limit])
    lines: list[str] = []
    room = _TEXT_BUDGET
    for line in map(_line, evidence) if scope.lists_evidence else ():
        if (room := room - len(line) - 1) < 0:
            break
        lines.append(line)
    shown = len(lines if scope.lists_evidence else evidence)
    if shown < len(unique):
        lines.append(f"[Showing {shown} of {len(unique)} facts. Ask more narrowly for the rest.]")
    return "\n".join(lines) if unique else f"No fact matches. {_SILENCE}", evidence


def _line(item: Evidence) -> str:
    sentence = item.fact.sentence if item.fact else item.text
    return f"- {quoted(sentence)} ({quoted(item.document)}{page_of(item)})"
