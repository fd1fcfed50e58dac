"""One document as the extractor sees it, and which relations each of its passages may hold."""

from collections.abc import Sequence

from guidegraph.kg.knowledge.labels import announced
from guidegraph.kg.knowledge.ontology import ALIAS, load_ontology
from guidegraph.kg.knowledge.recognition import Recognizer, Text
from guidegraph.kg.knowledge.sources import load_vocabulary
from guidegraph.kg.knowledge.wording import BACK_MATTER
from guidegraph.kg.model_facts.prompts import passage_digest
from guidegraph.kg.passages import Passage
from guidegraph.kg.settings import LibrarySettings

# The vocabulary knows nearly every name of these types, so a passage without one has none.
_WELL_KNOWN = frozenset({"drug", "disease"})


class Source:
    def __init__(self, title: str, passages: Sequence[Passage], settings: LibrarySettings) -> None:
        self.title, self.passages = title, passages
        self.ontology = load_ontology(settings)
        texts = [title, *(part for p in passages for part in (*p.heading, p.text, *p.notes))]
        vocabulary = load_vocabulary(settings.models_dir)
        self.recognizer = Recognizer(vocabulary, self.ontology, dict.fromkeys(texts))
        self.ordinals: dict[str, int] = {}  # by digest; a repeated passage is read once
        for ordinal, passage in enumerate(passages):
            self.ordinals.setdefault(passage_digest(passage), ordinal)

    def headings(self, passage: Passage) -> list[str]:
        """Its caption and headings, the nearest first, without the title."""
        return [h for h in (passage.caption, *passage.heading[::-1]) if h and h != self.title]

    def labels(self, passage: Passage) -> list[Text]:
        return [self.recognizer.label(label) for label in (*self.headings(passage), self.title)]

    def likely_relations(self, passage: Passage) -> list[str]:
        """Those that its wording or headings hint at, and for whose ends it has candidates."""
        headings, ontology = self.headings(passage), self.ontology
        if any(BACK_MATTER.search(heading.lower()) for heading in headings[:3]):
            return []
        text = self.recognizer.read(passage.text)
        hinted = {
            name
            for cues in (ontology.cues, ontology.questions)
            for _, name, _ in cues.search(text.lowered)
        }
        for label in (*(headings[:2] or [self.title]), *(cell.header for cell in passage.cells)):
            hinted.update(announced(ontology, label))
        hinted.discard(ALIAS)  # a wrong one would merge two entities in every document

        here = {mention.type for mention in text.mentions}
        near = here | {mention.type for label in self.labels(passage) for mention in label.mentions}
        likely = []
        for name, relation in ontology.relations.items():
            if name not in hinted:
                continue
            if relation.subject[0] in _WELL_KNOWN and near.isdisjoint(relation.subject):
                continue
            if relation.form == "figure" and not any(map(str.isdigit, passage.text)):
                continue
            # "Offer X" hints at a drug, a procedure and a test; what X is known as decides.
            unnamed = relation.form == "name" and near.isdisjoint(relation.object)
            of_a_drug = "drug" in here and "drug" not in relation.subject
            if unnamed and (relation.object[0] in _WELL_KNOWN or of_a_drug):
                continue
            likely.append(name)
        return likely
