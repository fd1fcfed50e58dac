"""The knowledge graph of one generation of the library."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from sqlalchemy import Connection

from guidegraph.kg.clinical.tokens import ROUTES
from guidegraph.kg.errors import NotFoundError
from guidegraph.kg.knowledge.caching import method_cache
from guidegraph.kg.knowledge.curation import list_synonyms
from guidegraph.kg.knowledge.entities import Entities
from guidegraph.kg.knowledge.fact_rows import FactRows
from guidegraph.kg.knowledge.linking import Linker
from guidegraph.kg.knowledge.matching import Matcher
from guidegraph.kg.knowledge.names import name_key
from guidegraph.kg.knowledge.ontology import ALIAS, IS_A, Ontology, load_ontology
from guidegraph.kg.knowledge.paths import shortest_paths
from guidegraph.kg.knowledge.records import Candidate, GraphFact, Mention
from guidegraph.kg.knowledge.subgraphs import Subgraphs
from guidegraph.kg.knowledge.triples import Triples
from guidegraph.kg.knowledge.vocabulary import Vocabulary, pack
from guidegraph.kg.knowledge.walk import Mentions
from guidegraph.kg.metadata.catalog import Catalog
from guidegraph.kg.records import Key
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.store import schema

# Classes whose sub-classes all act alike, so that a warning on one member is not on it alone.
_ALIKE = (
    "anticoagulant",
    "NSAID",
    "calcium channel blocker",
    "thiazide diuretic",
    "insulin secretagogue",
)

Names = str | Sequence[str] | None
Documents = Set[int] | None  # the ids of those to use; by default, all


@dataclass(frozen=True)
class KnowledgeGraph:
    """Any name of an entity serves as an argument. An unknown one finds nothing."""

    ontology: Ontology
    _entities: Entities
    _mentions: Mentions
    _triples: Triples
    _linker: Linker

    @classmethod
    def load(
        cls,
        connection: Connection,
        catalog: Catalog,
        known: Subgraphs,
        settings: LibrarySettings,
        is_word: Callable[[str], bool],
    ) -> Self:
        """`is_word` tells whether a document uses a word, which is then never taken for a typo."""
        ontology, subgraphs = (
            load_ontology(settings),
            known.of(connection, [*catalog.by_id.values()]),
        )
        names = {document_id: entry.name for document_id, entry in catalog.by_id.items()}
        synonyms = list_synonyms(connection)
        rejected = {(r.document, r.claim) for r in connection.execute(schema.rejections.select())}
        facts = FactRows(subgraphs, known, names, ontology, rejected)
        entities = Entities(
            subgraphs,
            known.entities.values,
            known.vocabulary(connection) if subgraphs else Vocabulary(pack({}, {}, set(), {})),
            [(alias, key) for key, alias in facts.key_pairs(ALIAS) if alias],
            [(name_key(alias), name_key(name)) for alias, name in synonyms.items()],
        )
        triples, linker = Triples(facts, entities, ontology), Linker(entities, synonyms, is_word)
        return cls(ontology, entities, Mentions(subgraphs, entities), triples, linker)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self._entities, self._mentions, self._triples, self._linker)

    def mentions_in(self, text: str, document_id: int | None = None) -> list[Mention]:
        """For a passage, give its document, which then decides what an abbreviation means."""
        return self._linker.mentions(text, document_id)

    def link(self, name: str) -> list[str]:
        """The library's entities that this name certainly means: one, unless a brand has two."""
        return [self._triples.name(key) for key in self._matcher.keys(name)]

    def candidates(self, text: str, type: str | None = None, limit: int = 5) -> list[Candidate]:
        """The library's entities with the closest names. Only a score of 1 is a link."""
        return self._matcher.candidates(text, type, limit)

    def unknown(self, name: str) -> str:
        """What to tell someone who asked for a name that links to nothing."""
        near = ", ".join(repr(candidate.entity) for candidate in self.candidates(name))
        advice = (
            f"The closest names, which may mean other things: {near}."
            if near
            else "Search the passages instead."
        )
        return f"The graph has no entity {name[:60]!r}. {advice}"

    def widen(self, query: str) -> list[tuple[str, str]]:
        """Pairs of the query's words and what a guideline would write for them."""
        return self._linker.widen(query)

    def relations_asked(self, question: str) -> list[str]:
        found = self.ontology.questions.search(question.lower())
        return list(dict.fromkeys(name for _, name, _ in found))

    def entities(self) -> dict[str, str]:
        """The type of every entity that a passage mentions, by name."""
        return dict(sorted(self._entities.concepts[key] for key in self._entities.keys))

    def aliases(self, entity: str) -> list[str]:
        """What the documents call it, the most usual first."""
        counts = (self._entities.wordings(key) for key in self._matcher.keys(entity))
        return [wording for count in counts for wording, _ in count.most_common()]

    def passages_of(self, entity: str) -> list[Key]:
        return [key for n in self._numbers([entity]) for key in self._mentions.passages_of(n)]

    def entities_in(self, key: Key) -> dict[str, str]:
        """The type of each entity that a passage or its nearest heading names."""
        keys = (self._entities.keys[number] for number in self._mentions.entities_in(key))
        return dict(self._entities.concepts[key] for key in keys)

    def completion(self, opening: str) -> str:
        """The library's one name that a clipped word such as "amiod" can mean, or ""."""
        return self._linker.completion(opening)

    def classes_of(self, entity: str) -> list[str]:
        """The library's broader entities, by its `is_a` facts and by the vocabulary."""
        keys = self._matcher.keys(entity, anywhere=True)
        return self._kin(
            keys, [k for key in keys for k in self._entities.broader(key)], upward=True
        )

    def known_classes_of(self, entity: str) -> list[str]:
        """By the vocabulary alone, whether the library mentions them or not."""
        keys = self._matcher.keys(entity, anywhere=True)
        classes = (self._entities.concept(k) for key in keys for k in self._entities.broader(key))
        return list(dict.fromkeys(concept.name for concept in classes if concept))

    def members_of(self, entity: str) -> list[str]:
        keys = self._matcher.keys(entity, anywhere=True)
        known = [k for key in keys for k in self._entities.narrower.get(key, ())]
        return self._kin(keys, known, upward=False)

    @cached_property
    def is_class(self) -> Callable[[str], bool]:
        """Whether an entity has members in the library."""
        return method_cache(self._has_members, 4096)

    def _has_members(self, entity: str) -> bool:
        return bool(self.members_of(entity))

    def is_broad(self, entity: str) -> bool:
        """Whether it is a class of classes, as "antibiotic" is."""
        narrower, keys = self._entities.narrower, self._matcher.keys(entity, anywhere=True)
        members = (member for key in keys for member in narrower.get(key, ()))
        return entity not in _ALIKE and any(member in narrower for member in members)

    def walk(
        self, entities: Iterable[str], passages: Mapping[Key, float], limit: int
    ) -> list[tuple[Key, float]]:
        """Personalised PageRank from these entities and weighted passages, which it includes."""
        return self._mentions.walk(self._numbers(entities), passages, limit)

    def facts(
        self,
        subject: Names = None,
        relation: Names = None,
        object: Names = None,
        documents: Documents = None,
    ) -> list[GraphFact]:
        """Those about the entities named come first, then those about kinds of them."""
        relations = _listed(relation)
        checked = None if relations is None else set(map(self.ontology.checked_relation, relations))
        edges = self._matcher.edges(_listed(subject), checked, _listed(object))
        usable = set(self._triples.within((edge.place for edge in edges), documents))
        return [self._triples.fact(edge) for edge in edges if edge.place in usable]

    def stated_of(
        self, subjects: Iterable[str], relations: Sequence[str], documents: Documents
    ) -> list[GraphFact]:
        """Those whose subject, as the document put it, is exactly one of these."""
        triples = self._triples
        keys = {key for name in subjects for key in self._matcher.keys(name)}
        places = sorted({place for key in keys for place in triples.places_of(key)})
        edges = triples.edges(triples.within(places, documents), set(relations))
        return [triples.fact(e) for e in edges if not e.turned and triples.ends(e)[0][0] in keys]

    def inherited_facts(
        self, drug: str, relation: Names = None, object: Names = None, documents: Documents = None
    ) -> list[GraphFact]:
        """The warnings on a drug's classes. A class's uses and doses do not pass to a member."""
        drugs = [m for m in self.mentions_in(drug) if m.type == "drug"]
        route = next((f"{word} " for word in drug.lower().split() if word in ROUTES), "")
        classes = [route + name for name in self.classes_of(drug)] if drugs else []
        facts = self.facts(classes, relation, object, documents)
        return [fact for fact in facts if self.ontology.relations[fact.relation].warning]

    def fact(self, fact_id: str) -> GraphFact:
        for fact in map(self._triples.stated, range(len(self._triples.rows))):
            if fact.id == fact_id:
                return fact
        raise NotFoundError(f"No fact has the id {fact_id[:60]!r}. List the facts again for ids.")

    def neighbors(
        self, entity: str, hops: int = 1, relation: Names = None, documents: Documents = None
    ) -> list[GraphFact]:
        """Its own facts, taking each relation in turn; then those of its neighbours, hubs aside."""
        wanted = {self.ontology.checked_relation(name) for name in _listed(relation) or ()}
        places = self._triples.around(self._matcher.keys(entity), hops, wanted, documents)
        return list(map(self._triples.stated, places))

    def paths(
        self, source: str, target: str, limit: int = 3, documents: Documents = None
    ) -> list[list[GraphFact]]:
        """The shortest chains of up to three facts between them, a hub counting as a detour."""
        ends = self._matcher.keys(source), self._matcher.keys(target)
        paths = shortest_paths(self._triples, *ends, limit, documents)
        return [list(map(self._triples.stated, path)) for path in paths]

    def _numbers(self, entities: Iterable[str]) -> list[int]:
        number = self._entities.number
        return [number[k] for name in entities for k in self._matcher.keys(name) if k in number]

    def _kin(self, keys: list[str], known: list[str], *, upward: bool) -> list[str]:
        """What `is_a` facts give, then those of the vocabulary's that the library mentions."""
        triples = self._triples
        places = (place for key in keys for place in triples.places_of(key))
        pairs = (triples.ends(e)[:: 1 if upward else -1] for e in triples.edges(places, {IS_A}))
        stated = [other for (own, _), (other, _) in pairs if own in keys]
        present = [key for key in known if key in self._entities.number]
        return [triples.name(key) for key in dict.fromkeys([*stated, *present])]


def _listed(names: Names) -> list[str] | None:
    """None stands for anything, as does "?"."""
    listed = [names] if isinstance(names, str) else names
    return None if listed is None or "?" in map(str.strip, listed) else list(listed)
