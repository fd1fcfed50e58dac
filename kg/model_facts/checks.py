"""Turns a model's triple into a fact in the document's own words, or says why it cannot."""

import re
from typing import NamedTuple

from guidegraph.kg.knowledge.clauses import condition, opening_adverbial, tidy
from guidegraph.kg.knowledge.labels import label_condition
from guidegraph.kg.knowledge.names import name_key
from guidegraph.kg.knowledge.recognition import UNTYPED, Text, uncapitalized
from guidegraph.kg.knowledge.records import StatedFact, Term
from guidegraph.kg.knowledge.setting import spelled_out
from guidegraph.kg.knowledge.wording import FORMS, FUNCTION_WORDS, QUALIFIERS, REMEDIES, ROUTES
from guidegraph.kg.model_facts.prompts import Triple
from guidegraph.kg.model_facts.quotes import Span, locate, statement
from guidegraph.kg.model_facts.records import Fault
from guidegraph.kg.model_facts.source import Source
from guidegraph.kg.model_facts.stance import bears_out
from guidegraph.kg.passages import Passage
from guidegraph.kg.text import sentence_ranges

_WORDED = ("clause", "figure", "grade")  # such an object names no entity
_AILMENTS = frozenset({"disease", "symptom", "sign"})
_LONGEST_NAME = 10  # words
_NO_CONDITION = frozenset({"", "none", "n/a", "null", "not specified"})
# Without these a name would say more than the document does.
_NARROWING = re.compile(
    rf"(?:\b(?:mild|moderate|severe|acute|advanced|{'|'.join(ROUTES)})(?:[ -](?:to|or))?[ -])+$"
)
_GOES_ON = re.compile(r"(?:however|but|it|this|they|these)\b", re.IGNORECASE)


class _End(NamedTuple):
    term: Term
    span: Span | None  # in the passage, unless a heading or the title names it


def check(source: Source, ordinal: int, name: str, triple: Triple) -> StatedFact | Fault:
    passage, relation = source.passages[ordinal], source.ontology.relations[name]
    quoted = locate(triple.quote, passage.text)
    if not quoted:
        return "quote"
    fits = triple.subject_type in relation.subject and triple.object_type in relation.object
    if triple.relation != name or not fits:
        return "types"

    text = source.recognizer.read(passage.text)
    around = statement(passage, quoted)
    worded = relation.form in _WORDED
    subject = _end(source, passage, text, around, triple.subject, triple.subject_type, False)
    target = _end(source, passage, text, around, triple.object, triple.object_type, worded)
    if not subject or not target or not (placed := [e.span for e in (subject, target) if e.span]):
        return "names"
    if subject.term.key == target.term.key and relation.form != "kind":
        return "names"
    if not (_fits(subject.term, relation.subject) and _fits(target.term, relation.object)):
        return "types"

    # A long quote must not lend one sentence's subject, or its "offer", to another's object.
    sentences = statement(passage, max(placed))
    if not all(_inside(span, sentences) for span in placed):
        subject = _end(source, passage, text, sentences, triple.subject, triple.subject_type, False)
        target = _end(source, passage, text, sentences, triple.object, triple.object_type, worded)
        if not subject or not target:
            return "names"
    if not subject.span and _names_a_rival(text, sentences, subject.term, target.term):
        return "names"
    ends = [text.text[slice(*end.span)] if end.span else "" for end in (subject, target)]
    said = "\n".join(text.text[a:b] for a, b in (*sentences, *_afterthought(text, sentences)))
    if not bears_out(name, relation, said, source.headings(passage)[:2], ends):
        return "stance"

    limits = _conditions(source, passage, text, sentences, triple, max(placed)[1])
    if limits is None:
        return "conditions"
    own = {subject.term.wording.lower(), target.term.wording.lower()}
    limits = [limit for limit in limits if limit.lower() not in own]
    if (
        relation.otherwise
        and target.term.type in source.ontology.relations[relation.otherwise].object
    ):
        name = relation.otherwise
    quote = sentences[0][0], sentences[-1][1]
    return StatedFact(subject.term, name, target.term, tuple(limits), ordinal, *quote)


def _end(
    source: Source,
    passage: Passage,
    text: Text,
    sentences: list[Span],
    words: str,
    kind: str,
    worded: bool,
) -> _End | None:
    """Looks in the statement, the nearest sentence first, then in the headings and the title."""
    places = [(text, span) for span in reversed(sentences)]
    places += [] if worded else [(label, (0, len(label.text))) for label in source.labels(passage)]
    known = source.recognizer.read(words.strip()).mentions
    same = {m.key for m in known if m.end - m.start == len(words.strip()) and not worded}
    for piece, (start, end) in places:
        synonyms = ((m.start, m.end) for m in piece.within(start, end) if m.key in same)
        if span := locate(words, piece.text, start, end) or next(synonyms, None):
            if worded:
                return _End(Term(uncapitalized(tidy(piece.text[slice(*span)])), "", kind), span)
            term = _term(source, piece, span, kind)
            return _End(term, span if piece is text else None) if term else None
    return None


def _term(source: Source, text: Text, span: Span, kind: str) -> Term | None:
    """Never part of a name: "hypertension" in "ocular hypertension" is taken whole."""
    named = [m for m in text.mentions if m.start < span[1] and m.end > span[0]]
    start = min([span[0], *(m.start for m in named)])
    end = max([span[1], *(m.end for m in named)])
    core = text.lowered[start:end].split()
    if len(core) > _LONGEST_NAME or set(core) <= FUNCTION_WORDS | QUALIFIERS | FORMS:
        return None
    key = name_key(text.text[start:end])
    if len(named) == 1:
        before, after = text.lowered[start : named[0].start], text.lowered[named[0].end : end]
        is_head = FUNCTION_WORDS.isdisjoint(before.split()) and FORMS.issuperset(after.split())
        if is_head or (named[0].type == "drug" and not before):
            key, kind = named[0].key, kind if named[0].type == UNTYPED else named[0].type
    if narrowing := _NARROWING.search(text.lowered, max(0, start - 60), start):
        start = narrowing.start()
    return Term(spelled_out(source.recognizer, text.text[start:end]), key, kind) if key else None


def _fits(term: Term, types: list[str]) -> bool:
    """By what the vocabulary knows it to be, whatever the model called it."""
    return term.type in types or (term.type in _AILMENTS and not _AILMENTS.isdisjoint(types))


def _inside(span: Span, sentences: list[Span]) -> bool:
    return any(start <= span[0] < end for start, end in sentences)


def _names_a_rival(text: Text, sentences: list[Span], subject: Term, target: Term) -> bool:
    """Whether what is said of one drug is being filed under the drug of the heading."""
    return subject.type in REMEDIES and any(
        mention.key not in (subject.key, target.key)
        for span in sentences
        for mention in text.within(*span, [subject.type])
    )


def _afterthought(text: Text, sentences: list[Span]) -> list[Span]:
    """The next sentence, if it may take this one back."""
    later = [span for span in sentence_ranges(text.text) if span[0] >= sentences[-1][1]]
    return [span for span in later[:1] if _GOES_ON.match(text.text, span[0])]


def _conditions(
    source: Source, passage: Passage, text: Text, sentences: list[Span], triple: Triple, last: int
) -> list[str] | None:
    """The model's, with any that it overlooked. None if it made one up."""
    headings = source.headings(passage)
    found = []
    for words in triple.conditions:
        if words.strip().lower() in _NO_CONDITION:
            continue
        pieces = [passage.text[start:end] for start, end in sentences]
        pieces += [*passage.notes, *headings, source.title]
        copies = (piece[slice(*span)] for piece in pieces if (span := locate(words, piece)))
        if not (copy := next(copies, None)):
            return None
        found.append(tidy(copy))
    found += [condition(opening_adverbial(text, *span)) for span in sentences]
    found += [condition(text.text[last : sentences[-1][1]]), *map(label_condition, headings[:3])]
    kept = {words.lower(): uncapitalized(words) for words in found if words}
    return [kept[c] for c in kept if not any(c in other for other in kept if other != c)]
