"""A query as the things that it asks about, each with the wordings that would match it."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property

from guidegraph.kg.clinical.figures import asks_for_limit, figure_asked
from guidegraph.kg.clinical.groups import group_spans
from guidegraph.kg.clinical.measures import MEASURES
from guidegraph.kg.clinical.patient import Name, Patient, read_patient
from guidegraph.kg.clinical.sections import roles_of
from guidegraph.kg.clinical.statement import Statement
from guidegraph.kg.knowledge.records import Mention
from guidegraph.kg.knowledge.word_classes import FORMS
from guidegraph.kg.metadata.languages import language_of
from guidegraph.kg.metadata.publishers import publishers_named
from guidegraph.kg.search.english import WORD, Terms, everyday_rarity, is_framing, same_as
from guidegraph.kg.search.lexical import LexicalIndex
from guidegraph.kg.search.rewriting import long_form, spell_out
from guidegraph.kg.snapshot import Snapshot, per_snapshot
from guidegraph.kg.text import is_latin, sentence_ranges, terms
from guidegraph.kg.weights import Features, fitted

# No guideline names the patient, and that must not count against a passage.
_PERSON = re.compile(r"\b(?:Mrs?|Ms|Miss|Dr)\.?(?: [A-Z][\w'’-]+){1,2}")
_DOSAGE_FORMS = frozenset(terms(" ".join(["eye", *FORMS])))
_LONGEST_PHRASE = 3
_MOST_KIN = 25
_DRUGS_CLASSED = 4
_MOST_ASPECTS = 48
_BRIEF_CHARACTERS = 320
_RAREST = 12.0  # inverse document frequency of a word that ordinary English lacks
_KIN_SHARE = 0.7  # how far a drug's class, or a class's drug, stands in for it


@dataclass
class Aspect:
    words: str  # as the query has them
    wordings: list[Terms]  # their terms, then those of whatever means the same
    entity: str = ""
    type: str = ""
    kin: list[Terms] = field(default_factory=list)
    start: int = 0
    is_class: bool = False  # of drugs
    is_known: bool = True  # whether any passage has one of its wordings
    features: Features = field(default_factory=dict)
    necessity: float = 1.0  # the probability that a passage which answers has it
    weight: float = 1.0  # that, times how rare it is in the library

    @property
    def is_drug(self) -> bool:
        return self.type == "drug" and not self.is_class

    @property
    def is_name(self) -> bool:
        return bool(self.features.get("capitalised")) and self.is_known and not self.is_drug

    @property
    def is_technical(self) -> bool:
        return bool(self.type or self.features.get("not English"))

    def forms(self) -> Iterator[tuple[Terms, float]]:
        """Each way to mention it, with the share of a full mention that it earns."""
        yield from ((wording, 1.0) for wording in self.wordings)
        yield from ((wording, _KIN_SHARE) for wording in self.kin)

    def share_in(self, present: Set[str]) -> float:
        return max(
            worth * (sum(term in present for term in form) / len(form)) ** 2
            for form, worth in self.forms()
        )

    def is_in(self, present: Set[str]) -> bool:
        """In one of its own wordings, whole."""
        return any(present >= set(wording) for wording in self.wordings)


@dataclass
class Query:
    text: str  # with its shorthand and slips written out
    widened: str  # and with a guideline's wording beside each lay word, brand or abbreviation
    aspects: list[Aspect] = field(default_factory=list)
    term_weights: dict[str, float] = field(default_factory=dict)
    names: list[Name] = field(default_factory=list)
    publishers: list[str] = field(default_factory=list)
    sources: set[int] = field(default_factory=set)  # the documents of those
    is_english: bool = True

    @cached_property
    def statement(self) -> Statement:
        return Statement(self.text)

    @cached_property
    def patient(self) -> Patient:
        return read_patient(self.statement, self.names)

    @cached_property
    def figure(self) -> str:
        """The kind that it asks for, if any."""
        kind = figure_asked(self.widened)
        is_limit = kind == "level" and self.drugs and asks_for_limit(self.text)
        return "dose" if is_limit else kind

    @cached_property
    def asks_about_studies(self) -> bool:
        return self.statement.narrates or "studies" in roles_of(self.text)

    @cached_property
    def brief(self) -> str:
        """For the cross-encoders, which need room for the passage: what asks, then what names."""
        if len(self.widened) <= _BRIEF_CHARACTERS:
            return self.widened
        sentences = [self.widened[start:end] for start, end in sentence_ranges(self.widened)]
        named = [aspect.words for aspect in self.aspects if aspect.entity]

        def importance(place: int) -> tuple[bool, int, int]:
            asks = "?" in sentences[place]
            return asks, sum(words in sentences[place] for words in named), place

        kept, room = dict[int, str](), _BRIEF_CHARACTERS
        for place in sorted(range(len(sentences)), key=importance, reverse=True):
            if len(sentences[place]) <= room or not kept:
                kept[place] = sentences[place][-_BRIEF_CHARACTERS:]
                room -= len(kept[place])
        text = " ".join(kept[place] for place in sorted(kept))
        return " ".join([*(f"{words}." for words in named[:6] if words not in text), text])

    @property
    def entities(self) -> list[str]:
        return [aspect.entity for aspect in self.aspects if aspect.entity]

    @property
    def drugs(self) -> list[Aspect]:
        return [aspect for aspect in self.aspects if aspect.is_drug]

    @property
    def diseases(self) -> list[Aspect]:
        return [aspect for aspect in self.aspects if aspect.type == "disease"]

    @cached_property
    def looseness(self) -> float:
        """The share of its words that a passage which answers is expected to lack."""
        return 1 - sum(c.necessity for c in self.aspects) / max(len(self.aspects), 1)

    def coverage(self, present: Set[str]) -> float:
        """The share of what is asked about that a text with these terms mentions."""
        total = sum(aspect.weight for aspect in self.aspects)
        return sum(c.weight * c.share_in(present) for c in self.aspects) / total if total else 0


def parse_query(snapshot: Snapshot, text: str, *, widen: bool = True) -> Query:
    """Every step asks again, so the result is shared: do not change it."""
    return _parse(snapshot, text, widen)


@per_snapshot(128)
def _parse(snapshot: Snapshot, text: str, widen: bool) -> Query:
    lexical = snapshot.index.lexical
    query = Query(text, text, publishers=publishers_named(text))
    query.is_english = is_latin(text) and language_of(text) == "en"
    if query.publishers:
        entries = snapshot.catalog.by_id.values()
        query.sources = {entry.id for entry in entries if entry.publisher in query.publishers}
    if query.is_english:
        aspects = _read_english(snapshot, query, widen)
    else:
        # Most pairs of Chinese characters are no word, so one that no passage has means nothing.
        found = (t for t in dict.fromkeys(terms(text)) if len(t) != 2 or lexical.has((t,)))
        aspects = [Aspect(term, [(term,)]) for term in found]
    aspects = [aspect for aspect in aspects if not publishers_named(aspect.words)]
    _weigh(snapshot, query, aspects)
    heaviest = sorted(aspects, key=lambda aspect: -aspect.weight)[:_MOST_ASPECTS]
    query.aspects = sorted(heaviest, key=lambda aspect: aspect.start)
    query.term_weights = _term_weights(query.aspects, lexical)
    return query


def _read_english(snapshot: Snapshot, query: Query, widen: bool) -> list[Aspect]:
    knowledge, abbreviations = snapshot.knowledge, list[tuple[int, int, str]]()
    if widen:
        query.text, abbreviations = spell_out(snapshot, query.text)
    text = query.text
    general = {text[start:end] for start, end, _ in abbreviations}
    mentions = [mention for mention in knowledge.mentions_in(text) if mention.text not in general]
    pairs = knowledge.widen(text) if widen else []
    added = [pair for pair in pairs if not (pair[0] in general or publishers_named(pair[0]))]
    for start, end, meaning in abbreviations:
        added.append((text[start:end], meaning))
        mentions += [
            found._replace(start=start, end=end, text=text[start:end], via="alias")
            for found in knowledge.mentions_in(meaning)
            if found.text == meaning
        ]
    mentions.sort()
    query.names = [Name(m.start, m.end, m.entity, m.type) for m in mentions]
    query.widened = text
    if widen:
        query.widened = _reworded(snapshot, text, added, mentions) + _implied_groups(query)
    return list(_aspects(snapshot, query, mentions, added, widen))


def _implied_groups(query: Query) -> str:
    """The encoders do not know that a 9-year-old is a child, or what a low eGFR means."""
    patient = query.patient
    implied = {*patient.groups, *["children"] * (patient.is_young and not patient.age_group)}
    unsaid = sorted(implied - {group for *_, group in group_spans(query.text)})
    return f" ({', '.join(unsaid)})" if unsaid else ""


def _weigh(snapshot: Snapshot, query: Query, aspects: Sequence[Aspect]) -> None:
    lexical, model = snapshot.index.lexical, fitted(snapshot.settings, "necessity")
    sentences = sentence_ranges(query.text)
    asking = [(a, a + query.text[a:b].rfind("?")) for a, b in sentences if "?" in query.text[a:b]]
    asking = asking or sentences[-1:]
    for aspect in aspects:
        own = aspect.wordings[0]
        known = [wording for wording in aspect.wordings if lexical.has(wording)]
        rarity = min(map(lexical.rarity, known or [own]))
        is_plain = query.is_english and not aspect.type and len(aspect.wordings) == 1
        ordinary = everyday_rarity(aspect.words) if is_plain else _RAREST
        is_number = own[0][0].isdigit()
        in_sentence = aspect.start and query.text[max(0, aspect.start - 2)] not in ".?!:"
        aspect.is_known = bool(known)
        aspect.features = {
            "bias": 1,
            f"type: {'drug class' if aspect.is_class else aspect.type or 'none'}": 1,
            "has other wordings": len(aspect.wordings) > 1,
            "frames the question": is_framing(own[0]) and not aspect.type,
            "number": is_number,
            "capitalised": bool(in_sentence) and aspect.words[:2].istitle(),
            "not English": ordinary == math.inf and not is_number,
            "rarity in English": min(ordinary, _RAREST) / _RAREST if is_plain else 0,
            "plain word": is_plain,
            "rarity in the library": rarity / lexical.rarity([""]),
            "in the asking sentence": any(start <= aspect.start < end for start, end in asking),
            "length of the question": math.log(len(aspects)),
        }
        aspect.necessity = model.probability(aspect.features)
        aspect.weight = aspect.necessity * rarity


def _term_weights(aspects: Iterable[Aspect], lexical: LexicalIndex) -> dict[str, float]:
    weights: dict[str, float] = {}
    for aspect in aspects:
        for wording, worth in aspect.forms():
            # BM25 would favour the rarest wording, and that is seldom the one in the right passage.
            share = min(aspect.weight / lexical.rarity(wording), aspect.necessity)
            for term in wording:
                weights[term] = max(weights.get(term, 0), worth * share / len(wording) ** 0.5)
    return weights


def _aspects(
    snapshot: Snapshot,
    query: Query,
    mentions: Iterable[Mention],
    added: list[tuple[str, str]],
    widen: bool,
) -> Iterator[Aspect]:
    text = query.text
    spans = {name.start(): (name.end(), Aspect(name[0], [])) for name in _PERSON.finditer(text)}
    ages = [m for m in query.statement.measurements if m.measure == "age" and not m.is_range]
    for age in ages:
        groups = (
            g for g, (low, high) in MEASURES["age"]["groups"].items() if low <= age.low < high
        )
        wordings = [wording for group in groups for wording in same_as(group)]
        end = age.end + len("-old") * text.startswith("old", age.end + 1)
        spans[age.start] = end, Aspect(text[age.start : end], wordings, type="population")
    for mention in mentions:
        # The code name of some compound may run into an age, and would hide it.
        if not any(mention.start < age.start < mention.end for age in ages):
            found = _entity(snapshot, mention, widen)
            spans.setdefault(mention.start, (mention.end, found))
    for start, end, group in group_spans(text) if widen else ():
        words = text[start:end]
        _, aspect = spans.setdefault(start, (end, Aspect(words, _termed([words]))))
        aspect.wordings += same_as(group)
    for words, wording in added:
        if place := re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text):
            found = Aspect(words, _termed([words]))
            spans.setdefault(place.start(), (place.end(), found))[1].wordings += _termed([wording])

    tokens, seen, position = list(WORD.finditer(text)), set(), 0
    for number, token in enumerate(tokens):
        if token.start() < position:
            continue
        if token.start() in spans:
            position, aspect = spans[token.start()]
        else:
            ends = [later.end() for later in tokens[number : number + _LONGEST_PHRASE]]
            position = next((e for e in ends[::-1] if same_as(text[token.start() : e])), ends[0])
            words = text[token.start() : position]
            aspect = Aspect(words, _termed([words]))
        alternatives = same_as(aspect.words) if widen else []
        aspect.wordings = list(dict.fromkeys([*aspect.wordings, *alternatives]))
        if aspect.wordings and (identity := aspect.entity or aspect.wordings[0]) not in seen:
            seen.add(identity)
            aspect.start = token.start()
            yield aspect


def _entity(snapshot: Snapshot, mention: Mention, widen: bool) -> Aspect:
    knowledge, name = snapshot.knowledge, mention.entity
    aspect = Aspect(mention.text, _termed([mention.text]), name, mention.type)
    members = knowledge.members_of(name) if mention.type == "drug" else []
    aspect.is_class = mention.type == "drug" and knowledge.is_class(name)
    if widen:
        aspect.wordings += _termed([name, *knowledge.aliases(name)[:6]])
    if widen and mention.type == "drug" and aspect.wordings:
        bare = tuple(term for term in aspect.wordings[0] if term not in _DOSAGE_FORMS)
        aspect.wordings += [bare] if bare and knowledge.link(" ".join(bare)) else []
        classes = [] if members else knowledge.classes_of(name)
        names = (alias for kind in classes for alias in (kind, *knowledge.aliases(kind)[:3]))
        aspect.kin = _termed([*names, *(members if len(members) <= _MOST_KIN else [])])
    return aspect


def _termed(wordings: Iterable[str]) -> list[Terms]:
    return list(dict.fromkeys(found for wording in wordings if (found := tuple(terms(wording)))))


def _reworded(
    snapshot: Snapshot, text: str, added: list[tuple[str, str]], mentions: Sequence[Mention]
) -> str:
    """Where the library prefers another wording, or the encoders will not know an abbreviation."""
    lexical = snapshot.index.lexical
    short = (m for m in mentions if m.via == "abbreviation" and not publishers_named(m.text))
    better = {mention.text: long_form(snapshot, mention) for mention in short}
    proper = {mention.text for mention in mentions if mention.via == "name" and mention.in_library}
    for words, wording in added:
        is_commoner = lexical.rarity(terms(words)) > lexical.rarity(terms(wording))
        if words not in proper and (is_commoner or (words.isupper() and not wording.isupper())):
            better.setdefault(words, wording)
    better = {words: wording for words, wording in better.items() if words != wording}
    # A warning often names only the class, and the encoders do not know its members.
    drugs = [m for m in mentions if m.type == "drug" and not snapshot.knowledge.is_class(m.entity)]
    for drug in drugs[:_DRUGS_CLASSED]:
        for kind in snapshot.knowledge.classes_of(drug.entity)[:1]:
            if kind not in better.get(drug.text, ""):
                better[drug.text] = ", ".join(filter(None, [better.get(drug.text), kind]))
    if not better:
        return text
    pattern = "|".join(map(re.escape, sorted(better, key=len, reverse=True)))

    def beside(match: re.Match[str]) -> str:
        return f"{match[0]} ({better.pop(match[0])})" if match[0] in better else match[0]

    return re.sub(rf"(?<!\w)(?:{pattern})(?!\w)", beside, text)
