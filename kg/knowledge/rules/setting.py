"""The setting in which the rules read one passage, and the wording of what they find."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from guidegraph.kg.knowledge.names import name_key
from guidegraph.kg.knowledge.ontology import ALIAS, IS_A, Ontology, Relation
from guidegraph.kg.knowledge.recognition import Found, Recognizer, Text, uncapitalized
from guidegraph.kg.knowledge.records import StatedFact, Term
from guidegraph.kg.knowledge.rules.clauses import Span, distinct, tidy, unsentenced
from guidegraph.kg.knowledge.rules.phrases import Item
from guidegraph.kg.knowledge.word_classes import REMEDIES

_ABBREVIATION = re.compile(r"(?<![\w-])([A-Za-z]*[A-Z][A-Z0-9-]*?[A-Z0-9])s?(?![\w/-])")
_LONGEST_EXPANDED = 10


@dataclass
class Setting:
    """A passage, with what its title and headings say that it is about."""

    ontology: Ontology
    recognizer: Recognizer
    ordinal: int
    text: Text
    topics: Sequence[Term]  # the nearest heading's first
    conditions: Sequence[str]  # from its headings
    section: Sequence[str]  # the relations that its headings announce
    context: str  # its headings and caption, or else its title, in lower case
    about_a_drug: bool  # its document is, as a label or leaflet
    quote_from: int | None = None  # the start of the lead-in that the text hangs from
    facts: list[StatedFact] = field(default_factory=list)

    def topic(self, types: Collection[str], relation: Relation) -> list[Term]:
        """In a drug's label, a disease in a heading is as likely a harm as a use."""
        with_remedy = not set(REMEDIES).isdisjoint((relation.subject[0], relation.object[0]))
        if self.about_a_drug and with_remedy and "disease" in types:
            return []
        return [term for term in self.topics if term.type in types][:1]

    def term(self, text: Text, item: Item, types: Sequence[str]) -> Term:
        wording = spelled_out(self.recognizer, f"{text.wording(item.start, item.end)} {item.noun}")
        if item.head:
            name = self.recognizer.concept(item.head.key).name
            if (name.lower() == wording.lower() and not name.islower()) or (
                wording.isalpha() and item.head.type == "population"
            ):
                wording = name
            return Term(wording, item.head.key, item.head.type)
        key = self.recognizer.entity(wording, types[0])
        return Term(wording, key, self.recognizer.concept(key).type)

    def state(
        self,
        subject: Term,
        relation: str,
        target: Term,
        conditions: Iterable[str],
        span: Span,
    ) -> None:
        about = self.ontology.relations[relation]
        if about.otherwise and target.type in self.ontology.relations[about.otherwise].object:
            relation = about.otherwise
        if about.form == "kind":
            related = f" {target.key}".endswith(f" {subject.key}") or subject.key in target.wording
        else:
            related = subject.key != target.key or relation == ALIAS
        if not related or subject.wording.lower() == target.wording.lower():
            return
        limits = () if relation in (ALIAS, IS_A) else (*conditions, *self.conditions)
        whole = tuple(map(unsentenced, distinct(limits)))
        start = span[0] if self.quote_from is None else self.quote_from
        self.facts.append(
            StatedFact(subject, relation, target, whole, self.ordinal, start, span[1])
        )

    def state_if_known(
        self, subject: Term, relation: str, target: Term, conditions: Iterable[str], span: Span
    ) -> None:
        """For a rule that names a relation itself: a user's ontology may lack it."""
        if relation in self.ontology.relations:
            self.state(subject, relation, target, conditions, span)


def is_kin(key: str, other: str) -> bool:
    """Whether one name ends in the other, as a kind of a disease tends to."""
    return f" {key}".endswith(f" {other}") or f" {other}".endswith(f" {key}")


def mention_term(recognizer: Recognizer, text: Text, mention: Found) -> Term:
    wording = spelled_out(recognizer, text.wording(mention.start, mention.end))
    return Term(wording, mention.key, mention.type)


def spelled_out(recognizer: Recognizer, wording: str) -> str:
    """With the document's abbreviations in full, so that it reads away from the document."""
    wording = tidy(wording)

    def in_full(match: re.Match[str]) -> str:
        key = recognizer.abbreviations.get(name_key(match[1]))
        if match[1] not in recognizer.long_forms or (
            key and match[1] in recognizer.concept(key).name
        ):
            return match[0]  # "HIV" is better known than its long form
        return uncapitalized(recognizer.long_forms[match[1]])

    full = _ABBREVIATION.sub(in_full, wording)
    return full if full.count(" ") < _LONGEST_EXPANDED else wording
