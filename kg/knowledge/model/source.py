"""One document as the extractor sees it, and which relations each of its passages may hold."""

from collections.abc import Sequence

from guidegraph.kg.clinical.figures import first_amount
from guidegraph.kg.clinical.sections import is_background
from guidegraph.kg.knowledge.model.prompts import passage_digest
from guidegraph.kg.knowledge.ontology import ALIAS, Relation, load_ontology
from guidegraph.kg.knowledge.recognition import Recognizer, Text
from guidegraph.kg.knowledge.rules.clauses import is_hedged
from guidegraph.kg.knowledge.rules.labels import announced
from guidegraph.kg.knowledge.sources import load_vocabulary
from guidegraph.kg.passages import Passage
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.text import sentence_ranges

# The vocabulary knows nearly every name of these types, so a passage without one has none.
_WELL_KNOWN = frozenset({"drug", "disease"})


class Source:
    def __init__(self, title: str, passages: Sequence[Passage], settings: LibrarySettings) -> None:
        self.title, self.passages = title, passages
        self.ontology = load_ontology(settings)
        vocabulary = load_vocabulary(settings.models_dir)
        self.recognizer = Recognizer.for_document(vocabulary, self.ontology, title, passages)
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
        if any(map(is_background, headings[:3])):
            return []
        text = self.recognizer.read(passage.text)
        labels = (*(headings[:2] or [self.title]), *(cell.header for cell in passage.cells))
        labelled = {name for label in labels for name in announced(ontology, label)}
        sentences = (text.lowered[start:end] for start, end in sentence_ranges(passage.text))
        plain = "\n".join(sentence for sentence in sentences if not is_hedged(sentence))
        if not plain:
            return []
        stated = {name for line in plain.split("\n") for _, name, _ in ontology.cues.search(line)}
        stated |= labelled if passage.kind in ("list", "table_row") else set()
        touched = labelled | {name for _, name, _ in ontology.questions.search(plain)}

        here = {mention.type for mention in text.mentions}
        near = here | {mention.type for label in self.labels(passage) for mention in label.mentions}

        def is_likely(name: str, relation: Relation) -> bool:
            if relation.subject[0] in _WELL_KNOWN and near.isdisjoint(relation.subject):
                return False
            if relation.form == "figure":
                return first_amount(plain) is not None
            if name not in stated:
                return not here.isdisjoint(relation.object)
            if relation.form == "name" and near.isdisjoint(relation.object):
                # "Offer X" hints at a drug, a procedure and a test; what X is known as decides.
                of_a_drug = "drug" in here and "drug" not in relation.subject
                return not of_a_drug and relation.object[0] not in _WELL_KNOWN
            return True

        hinted = (stated | touched) - {ALIAS}  # a wrong alias would merge two entities everywhere
        return [n for n, r in ontology.relations.items() if n in hinted and is_likely(n, r)]
