"""The setting in which the rules read one passage, and the wording of what they find."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from guidegraph.kg.knowledge.ontology import Ontology
from guidegraph.kg.knowledge.phrases import Item
from guidegraph.kg.knowledge.recognition import Found, Recognizer, Text, uncapitalized
from guidegraph.kg.knowledge.records import StatedFact, Term

_ABBREVIATION = re.compile(r"(?<![\w-])([A-Za-z]*[A-Z][A-Z0-9-]*?[A-Z0-9])s?(?![\w-])")
_CITATION = re.compile(
    r" ?\[[\d, –-]+\]| ?\[\d{4}[^\]]*\]| ?\((?:see|table|figure) [^)]*\)|[*†‡]", re.I
)
_CONDITION = re.compile(
    r"[(\[]?(?:if|when|unless|while|where|only|except|in|for|during|after|before|until|at|as|with"
    r"|without|who|whose|to|aged|alone|among|within|that|despite|followed|once|twice|on|from"
    r"|due|caused|but|rather|instead)\b|[(\[][^)\]]*(?:[<>≤≥]|below|above|less|more|under|over|only|if )|\d",
    re.IGNORECASE,
)
_LONGEST_CONDITION = 400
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
    facts: list[StatedFact] = field(default_factory=list)

    def topic(self, types: Collection[str]) -> list[Term]:
        return [term for term in self.topics if term.type in types][:1]

    def term(self, text: Text, item: Item, types: Sequence[str]) -> Term:
        wording = spelled_out(self.recognizer, text.text[item.start : item.end])
        if item.head:
            return Term(wording, item.head.key, item.head.type)
        key = self.recognizer.entity(wording, types[0])
        return Term(wording, key, self.recognizer.concept(key).type)

    def state(
        self,
        subject: Term,
        relation: str,
        target: Term,
        conditions: Iterable[str],
        span: tuple[int, int],
    ) -> None:
        about = self.ontology.relations[relation]
        if about.otherwise and target.type in self.ontology.relations[about.otherwise].object:
            relation = about.otherwise
        if subject.key == target.key and about.form != "grade" and relation not in about.inverse:
            return
        if subject.wording.lower() == target.wording.lower():
            return
        kept = [c for c in dict.fromkeys([*conditions, *self.conditions]) if c]
        whole = tuple(c for c in kept if not any(c in other for other in kept if other != c))
        self.facts.append(StatedFact(subject, relation, target, whole, self.ordinal, *span))


def mention_term(recognizer: Recognizer, text: Text, mention: Found) -> Term:
    wording = spelled_out(recognizer, text.text[mention.start : mention.end])
    return Term(wording, mention.key, mention.type)


def spelled_out(recognizer: Recognizer, wording: str) -> str:
    """With the document's abbreviations in full, so that it reads away from the document."""
    wording = uncapitalized(tidy(wording))
    full = _ABBREVIATION.sub(
        lambda match: uncapitalized(recognizer.long_forms.get(match[1], match[0])), wording
    )
    return full if full.count(" ") < _LONGEST_EXPANDED else wording


def tidy(words: str) -> str:
    return " ".join(_CITATION.sub("", words).split()).strip(" ,;:.•")


def condition(words: str) -> str:
    """The words, if they limit a statement rather than go on to something else."""
    words = tidy(words)
    if (
        not _CONDITION.match(words)
        or not re.search(r"[A-Za-z%]", words)
        or " " not in words
        and words.lower() not in ("alone", "only")
    ):
        return ""
    if words[0] == "(" and words.find(")") == len(words) - 1:
        words = words[1:-1]
    if len(words) > _LONGEST_CONDITION:
        words = words[:_LONGEST_CONDITION].rpartition(" ")[0] + " …"
    return words
