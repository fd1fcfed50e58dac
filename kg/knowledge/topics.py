"""Which disease and which treatment a passage is about when it does not say."""

import re
from collections import Counter
from collections.abc import Sequence

from guidegraph.kg.knowledge.recognition import Found, Recognizer, Text
from guidegraph.kg.knowledge.records import Term
from guidegraph.kg.knowledge.setting import mention_term
from guidegraph.kg.knowledge.wording import REMEDIES
from guidegraph.kg.passages import Passage

_SIDE_ISSUE = re.compile(
    r"\b(?:with|without|and|in|versus|vs|or|risk of|during|after) (?:[\w-]+ ){0,2}$"
)
_MAIN_SHARE = 0.2  # of its passages must name an entity for an untitled document to be about it
_MEDICAL_MENTIONS_PER_1000_CHARACTERS = 3


class Topics:
    """Call `of` on each passage in order: a title with two diseases means the one last named."""

    def __init__(self, recognizer: Recognizer, title: str, texts: Sequence[Text]) -> None:
        self._recognizer, self._title = recognizer, title
        heading = recognizer.label(title)
        named = heading.within(0, len(title), ("disease", "symptom", "sign", *REMEDIES))
        self._main = [_topic(recognizer, heading, mention) for mention in named]
        if diseases := [term for term in self._main if term.type == "disease"]:
            self._main = diseases
        if not self._main:
            self._main = self._most_named(texts)
        self.about_a_drug = bool(self._main) and self._main[0].type in REMEDIES
        mentions = sum(m.type not in ("term", "population") for t in texts for m in t.mentions)
        length = sum(len(text.text) for text in texts)
        dense = 1000 * mentions >= _MEDICAL_MENTIONS_PER_1000_CHARACTERS * length
        self.is_medical = bool(named) or (dense and mentions > 3)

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
        labels = [self._recognizer.label(h) for h in reversed(passage.heading) if h != self._title]
        if len(self._main) > 1:
            named = [m.key for piece in (*reversed(labels), text) for m in piece.mentions]
            votes = {t: sum(f" {key}".endswith(f" {t.key}") for key in named) for t in self._main}
            self._main.sort(key=lambda term: -votes[term])
        # A paragraph that opens with a drug's name goes on about that drug.
        opening = [m for m in text.mentions[:1] if m.start == 0 and m.type == "drug"]
        found = [
            mention_term(self._recognizer, text, m)
            for m in opening
            if not self.about_a_drug and passage.kind == "paragraph"
        ]
        for label in labels:
            subjects = [
                mention
                for mention in label.within(0, len(label.text), ("disease", *REMEDIES))
                if not _SIDE_ISSUE.search(label.lowered, 0, mention.start)
            ]
            if self.about_a_drug:
                subjects = [mention for mention in subjects if mention.type == "disease"]
            if len(label.text) < 120:
                found += [
                    mention_term(self._recognizer, label, mention) for mention in subjects[:2]
                ]
        return [*found, *self._main[:1]]


def _topic(recognizer: Recognizer, title: Text, mention: Found) -> Term:
    """A document on a complaint, such as back pain, treats it as its disease."""
    term = mention_term(recognizer, title, mention)
    return term._replace(type="disease") if term.type in ("symptom", "sign") else term
