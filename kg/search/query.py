"""A query as the things that it asks about, each with the wordings that would match it."""

import math
import re
import weakref
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from functools import lru_cache

from guidegraph.kg.knowledge.records import Mention
from guidegraph.kg.languages import language_of
from guidegraph.kg.publishers import publishers_named
from guidegraph.kg.search.lexical import LexicalIndex
from guidegraph.kg.search.wording import WORD, Terms, everyday_rarity, is_framing, same_as, slips
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.text import is_latin, terms

_YOUNG = (
    r"1[0-7]|\d(?:\.\d)?|(?<!ty[ -])(?:one|two|three|four|five|six|seven|eight|nine)"
    r"|ten|eleven|twelve|(?:thir|four|fif|six|seven)teen"
)
_YEARS_OLD = r"[ -]?(?:(?:year|yr)s?[ -]old|yo|y[/.]o)"
_AGE = re.compile(
    rf"\b(?:(?P<young>(?:{_YOUNG}){_YEARS_OLD}|(?:\d\d|{_YOUNG})[ -]?(?:month|week|day)s?[ -]old"
    rf"|aged? (?:{_YOUNG})\b(?: (?:year|month)s?)?+(?! ?[+–-]| (?:to|or|and)\b))"
    rf"|\d\d{_YEARS_OLD})\b",
    re.IGNORECASE,
)
# No guideline names the patient, and that must not count against a passage.
_PERSON = re.compile(
    r"\b(?:Mrs?|Ms|Miss|Dr)\.?(?: [A-Z][\w'’-]+){1,2}"
    r"|\b(?:[Cc]an|[Ss]hould|[Mm]ay)(?: [A-Z][a-z'’-]+){1,2}(?= (?:take|have|use)\b)"
)
_DOSAGE_FORMS = frozenset(terms("eye drops tablets capsules cream gel ointment lotion injection"))
_LONGEST_PHRASE = 3
_MOST_KIN = 25
_RARE_NAME = 6.5  # inverse document frequency in ordinary English
_BRIEF = 170  # characters from each end

# How much a word counts, beside one that the library's subjects turn on.
_FRAMING, _EVERYDAY, _FIGURE = 0.15, 0.4, 0.5
# How far another wording, and a drug's class or a class's drug, stand in for the query's own.
_ALTERNATIVE, _KIN = 0.7, 0.7
# In inverse document frequency, where 1 is "nearly three times as often".
_CLEARER_BY, _TECHNICAL_BY = 1.0, 0.7


@dataclass
class Concept:
    words: str  # as the query has them
    wordings: list[Terms]  # their terms, then those of whatever means the same
    entity: str = ""
    type: str = ""
    kin: list[Terms] = field(default_factory=list)
    weight: float = 1.0  # from how rare it is in the library
    is_framing: bool = False
    is_name: bool = False  # it has a capital in mid-sentence
    is_everyday: bool = False
    is_known: bool = True  # whether any passage has one of its wordings

    def forms(self) -> Iterator[tuple[Terms, float]]:
        """Each way to mention it, with the share of a full mention that it earns."""
        yield from ((wording, 1.0) for wording in self.wordings)
        yield from ((wording, _KIN) for wording in self.kin)

    def share_in(self, present: Set[str]) -> float:
        return max(
            worth * (sum(term in present for term in form) / len(form)) ** 2
            for form, worth in self.forms()
        )


@dataclass
class Query:
    text: str
    widened: str  # with a guideline's wording for each lay word, brand or typo
    concepts: list[Concept] = field(default_factory=list)
    term_weights: dict[str, float] = field(default_factory=dict)
    publishers: list[str] = field(default_factory=list)
    sources: set[int] = field(default_factory=set)  # the documents of those, and files it names
    is_english: bool = True

    @property
    def brief(self) -> str:
        """For the cross-encoders, which must have room left for the passage."""
        text = self.widened
        return text if len(text) <= 2 * _BRIEF else f"{text[:_BRIEF]} … {text[-_BRIEF:]}"

    @property
    def entities(self) -> list[str]:
        return [concept.entity for concept in self.concepts if concept.entity]

    @property
    def terms(self) -> set[str]:
        """Those of its own words, and of whatever means the same."""
        return {term for c in self.concepts for wording in c.wordings for term in wording}

    @property
    def chattiness(self) -> float:
        """The share of its words that are not a guideline's kind of word."""
        loose = sum(c.is_framing or c.is_everyday or not c.is_known for c in self.concepts)
        return loose / len(self.concepts) if self.concepts and self.is_english else 0

    def coverage(self, present: Set[str]) -> float:
        """The share of what is asked about that a text with these terms mentions."""
        total = sum(concept.weight for concept in self.concepts)
        return sum(c.weight * c.share_in(present) for c in self.concepts) / total if total else 0


def parse_query(snapshot: Snapshot, text: str, *, widen: bool = True) -> Query:
    """Every step asks again, so the result is shared: do not change it."""
    return _parse(weakref.ref(snapshot), text, widen)


@lru_cache(maxsize=128)
def _parse(held: weakref.ref[Snapshot], text: str, widen: bool) -> Query:
    snapshot = held()  # weakly, or the cache would keep the indexes of old generations
    assert snapshot
    lexical = snapshot.index.lexical
    query = Query(text, text, publishers=publishers_named(text))
    query.is_english = is_latin(text) and language_of(text) == "en"
    if query.publishers:
        entries = snapshot.catalog.by_id.values()
        query.sources = {entry.id for entry in entries if entry.publisher in query.publishers}
    if query.is_english:
        mentions = snapshot.knowledge.mentions_in(text)
        pairs = snapshot.knowledge.widen(text) if widen else []
        added = [(words, wording) for words, wording in pairs if not publishers_named(words)]
        concepts = list(_concepts(snapshot, text, mentions, added, widen))
        query.widened = _reworded(lexical, text, added, mentions)
    else:
        # Most pairs of Chinese characters are no word, so one that no passage has means nothing.
        found = (t for t in dict.fromkeys(terms(text)) if len(t) != 2 or lexical.has((t,)))
        concepts = [Concept(term, [(term,)]) for term in found]
    for concept in (concept for concept in concepts if not publishers_named(concept.words)):
        if files := _files_named(snapshot, text, concept):
            query.sources |= files
        else:
            query.concepts.append(concept)
            _weigh(query, concept, lexical)
    return query


def _files_named(snapshot: Snapshot, text: str, concept: Concept) -> set[int]:
    """In "the Kenyan manual", a name says where to look, and the passage will not repeat it."""
    name = concept.words
    if concept.type or not (name.istitle() and re.search(rf"\w {re.escape(name)}\b", text)):
        return set()
    if everyday_rarity(name) < _RARE_NAME or len(name) < 5:
        return set()
    opening = re.compile(rf"(?<![a-z]){re.escape(name.lower().removesuffix('n'))}n?(?![a-z])")
    files = (entry for entry in snapshot.catalog.by_id.values() if not entry.is_row)
    return {entry.id for entry in files if opening.search(entry.name.lower())}


def _weigh(query: Query, concept: Concept, lexical: LexicalIndex) -> None:
    own = concept.wordings[0]
    is_plain = query.is_english and not concept.type and len(concept.wordings) == 1
    ordinary = everyday_rarity(concept.words) if is_plain else math.inf
    if is_plain and ordinary == math.inf and not lexical.has(own):
        # A slip in an ordinary word. Names of drugs and diseases are the graph's to correct.
        meant = min(sorted(slips(concept.words)), key=everyday_rarity, default="")
        if (ordinary := everyday_rarity(meant)) < math.inf:
            concept.wordings = [own := tuple(terms(meant)) or own]
    known = [wording for wording in concept.wordings if lexical.has(wording)]
    rarity = min(map(lexical.rarity, known or [own]))
    factor = 1.0
    concept.is_name = bool(known and re.search(rf"[\w,] {re.escape(concept.words)}\b", query.text))
    concept.is_name &= concept.words[0].isupper() and concept.words[1:2].islower()
    if not (concept.type or concept.is_name) and len(concept.wordings) == 1:
        if is_framing(own[0]):
            concept.is_framing, factor = True, _FRAMING
        elif own[0][0].isdigit():
            factor = _FIGURE  # a patient's own figure seldom stands in the rule that covers it
        elif ordinary < math.inf and (not known or ordinary < rarity + _TECHNICAL_BY):
            concept.is_everyday = True  # no commoner in guidelines than anywhere else
            factor = _EVERYDAY if known else _FRAMING
    concept.is_known, concept.weight = bool(known), factor * rarity
    for wording, worth in concept.forms():
        # BM25 would favour the rarest wording, and that is seldom the one in the right passage.
        share = worth * min(rarity / lexical.rarity(wording), 1) / len(wording) ** 0.5
        share *= 1 if wording == own or own not in known else _ALTERNATIVE
        for term in wording:
            query.term_weights[term] = max(query.term_weights.get(term, 0), factor * share)


def _concepts(
    snapshot: Snapshot,
    text: str,
    mentions: Iterable[Mention],
    added: list[tuple[str, str]],
    widen: bool,
) -> Iterator[Concept]:
    spans = {name.start(): (name.end(), Concept(name[0], [])) for name in _PERSON.finditer(text)}
    ages = list(_AGE.finditer(text))
    for age in ages:
        group = [*same_as("child"), *same_as("baby")] if age["young"] else _termed(["adult", "age"])
        spans[age.start()] = age.end(), Concept(age[0], group, type="population")
    for mention in mentions:
        # The code name of some compound may run into an age, and would hide it.
        if not any(mention.start < age.start() < mention.end for age in ages):
            spans.setdefault(mention.start, (mention.end, _entity(snapshot, mention, widen)))
    for words, wording in added:
        start = text.find(words)
        _, concept = spans.setdefault(start, (start + len(words), Concept(words, _termed([words]))))
        concept.wordings += _termed([wording])

    tokens, seen, position = list(WORD.finditer(text)), set(), 0
    for number, token in enumerate(tokens):
        if token.start() < position:
            continue
        if token.start() in spans:
            position, concept = spans[token.start()]
        else:
            ends = [later.end() for later in tokens[number : number + _LONGEST_PHRASE]]
            position = next((e for e in ends[::-1] if same_as(text[token.start() : e])), ends[0])
            words = text[token.start() : position]
            concept = Concept(words, _termed([words]))
        alternatives = same_as(concept.words) if widen else []
        concept.wordings = list(dict.fromkeys([*concept.wordings, *alternatives]))
        if concept.wordings and concept.wordings[0] not in seen:
            seen.add(concept.wordings[0])
            yield concept


def _entity(snapshot: Snapshot, mention: Mention, widen: bool) -> Concept:
    knowledge, name = snapshot.knowledge, mention.entity
    concept = Concept(mention.text, _termed([mention.text]), name, mention.type)
    if widen:
        concept.wordings += _termed([name, *knowledge.aliases(name)[:6]])
    if widen and mention.type == "drug" and concept.wordings:
        bare = tuple(term for term in concept.wordings[0] if term not in _DOSAGE_FORMS)
        concept.wordings += [bare] if bare and knowledge.link(" ".join(bare)) else []
        members = knowledge.members_of(name)
        classes = [] if members else knowledge.classes_of(name)
        names = (alias for kind in classes for alias in (kind, *knowledge.aliases(kind)[:3]))
        concept.kin = _termed([*names, *(members if len(members) <= _MOST_KIN else [])])
    return concept


def _termed(wordings: Iterable[str]) -> list[Terms]:
    return list(dict.fromkeys(found for wording in wordings if (found := tuple(terms(wording)))))


def _reworded(
    lexical: LexicalIndex, text: str, added: list[tuple[str, str]], mentions: Iterable[Mention]
) -> str:
    """Only where the library much prefers the other wording. A brand or a typo gives way to it."""
    exact = {m.text for m in mentions if m.via == "typo" or (m.via, m.type) == ("alias", "drug")}
    better: dict[str, str] = {}
    for words, wording in added:
        if lexical.rarity(terms(words)) > lexical.rarity(terms(wording)) + _CLEARER_BY:
            better.setdefault(words, wording if words in exact else f"{words} ({wording})")
    if not better:
        return text
    pattern = "|".join(map(re.escape, sorted(better, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{pattern})(?!\w)", lambda match: better[match[0]], text)
