"""Which disease and which treatment a passage is about when it does not say."""

import re
from collections import Counter
from collections.abc import Sequence

from guidegraph.kg.knowledge.recognition import Found, Recognizer, Text
from guidegraph.kg.knowledge.records import Term
from guidegraph.kg.knowledge.rules.cautions import is_prescribing
from guidegraph.kg.knowledge.rules.setting import mention_term
from guidegraph.kg.knowledge.word_classes import REMEDIES
from guidegraph.kg.passages import Passage
from guidegraph.kg.text import terms

_SIDE_ISSUE = re.compile(
    r"\b(?:with|without|and|in|versus|vs|or|risk of|during|after|while) (?:[\w-]+ ){0,2}$|– .*$"
)
_NUMBERED = re.compile(r"(?:table|box|fig(?:ure|\.)?) ?[\dIVX]", re.IGNORECASE)
_LONGEST_HEADING = 100
_MAIN_SHARE = 0.2  # of its passages must name an entity for an untitled document to be about it
_MEDICAL_MENTIONS_PER_1000_CHARACTERS = 3


class Topics:
    """Call `of` on each passage in order: a title with two diseases means the one last named."""

    def __init__(
        self, recognizer: Recognizer, title: str, passages: Sequence[Passage], texts: Sequence[Text]
    ) -> None:
        self._recognizer, self._title = recognizer, title
        heading = recognizer.label(title)
        named = heading.within(0, len(title), ("disease", "symptom", "sign", *REMEDIES))
        self._main = [_topic(recognizer, heading, mention) for mention in named]
        if diseases := [term for term in self._main if term.type == "disease"]:
            self._main = diseases
        if not self._main:
            self._main = self._most_named(texts)
        # A guideline on a class of drugs warns of one member at a time.
        self._main = [
            t for t in self._main if not (t.type == "drug" and recognizer.is_class(t.key))
        ]
        self.about_a_drug = bool(self._main) and self._main[0].type in REMEDIES
        is_label = self.about_a_drug and self._main[0].type == "drug" and is_prescribing(passages)
        # The drug whose prescribing information this is, by its generic name.
        self.drug = self._generic(self._main[0]) if is_label else None
        mentions = sum(m.type not in ("term", "population") for t in texts for m in t.mentions)
        length = sum(len(text.text) for text in texts)
        dense = 1000 * mentions >= _MEDICAL_MENTIONS_PER_1000_CHARACTERS * length
        self.is_medical = bool(named) or (dense and mentions > 3)

    def _generic(self, drug: Term) -> Term:
        return drug._replace(wording=self._recognizer.concept(drug.key).name)

    def _most_named(self, texts: Sequence[Text]) -> list[Term]:
        counts = Counter(
            key
            for text in texts
            for key in dict.fromkeys(m.key for m in text.mentions if m.type in ("disease", "drug"))
        )
        concepts = [(key, self._recognizer.concept(key), n) for key, n in counts.most_common(1)]
        return [
            Term(concept.name, key, concept.type)
            for key, concept, count in concepts
            if count >= max(2, _MAIN_SHARE * len(texts))
        ]

    def of(self, passage: Passage, text: Text) -> list[Term]:
        """The nearest first."""
        recognizer = self._recognizer
        labels = [recognizer.label(label) for label in reversed(self.headings(passage))]
        if len(self._main) > 1:
            named = [m.key for piece in (*labels, text) for m in piece.mentions]
            votes = {t: sum(f" {key}".endswith(f" {t.key}") for key in named) for t in self._main}
            self._main.sort(key=lambda term: -votes[term])
        types = ("disease",) if self.about_a_drug else ("disease", *REMEDIES)
        found = [
            mention_term(recognizer, text, mention)
            for mention in text.mentions[:1]  # a paragraph that opens with a drug goes on about it
            if mention.start == 0 and mention.type == "drug" and "drug" in types
        ]
        # With no main subject to hold to, only the nearest heading is trusted.
        for label in labels if self._main else labels[:1]:
            found += [
                mention_term(recognizer, label, mention)
                for mention in label.within(0, _LONGEST_HEADING, types)
                if not _SIDE_ISSUE.search(label.lowered, 0, mention.start)
            ]
        return [*found, *self._main[:1]]

    def headings(self, passage: Passage) -> list[str]:
        """Those that govern it, then its caption. A numbered table floats away from its section."""
        path = [heading for heading in passage.heading if heading != self._title]
        if _NUMBERED.match(passage.caption):
            own = set(terms(passage.caption))
            path = [
                h for n, h in enumerate(path) if n < len(path) - 2 or own.intersection(terms(h))
            ]
        return [*path, passage.caption] if passage.caption else path


def _topic(recognizer: Recognizer, title: Text, mention: Found) -> Term:
    """A document on a complaint, such as back pain, treats it as its disease."""
    term = mention_term(recognizer, title, mention)
    return term._replace(type="disease") if term.type in ("symptom", "sign") else term
