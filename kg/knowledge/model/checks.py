"""Turns a model's triple into a fact in the document's own words, or says why it cannot."""

import re
from typing import NamedTuple

from guidegraph.kg.clinical.tokens import ROUTES
from guidegraph.kg.knowledge.model.polarity import bears_out
from guidegraph.kg.knowledge.model.prompts import Triple
from guidegraph.kg.knowledge.model.quotes import locate, statement
from guidegraph.kg.knowledge.model.records import Fault
from guidegraph.kg.knowledge.model.source import Source
from guidegraph.kg.knowledge.names import name_key
from guidegraph.kg.knowledge.ontology import Relation
from guidegraph.kg.knowledge.recognition import UNTYPED, Text, uncapitalized
from guidegraph.kg.knowledge.records import StatedFact, Term
from guidegraph.kg.knowledge.rules.clauses import Span, condition, distinct, opening_adverbial, tidy
from guidegraph.kg.knowledge.rules.labels import label_condition
from guidegraph.kg.knowledge.rules.setting import spelled_out
from guidegraph.kg.knowledge.word_classes import (
    AILMENTS,
    FORMS,
    FUNCTION_WORDS,
    QUALIFIERS,
    REMEDIES,
)
from guidegraph.kg.passages import Passage
from guidegraph.kg.text import sentence_ranges

_WORDED = ("clause", "figure", "grade")  # such an object names no entity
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
    passage, relations = source.passages[ordinal], source.ontology.relations
    relation = relations[name]
    quoted = locate(triple.quote, passage.text)
    if not quoted:
        return "quote"
    fits = triple.subject_type in relation.subject and triple.object_type in relation.object
    if triple.relation != name or not fits:
        return "types"

    text, worded = source.recognizer.read(passage.text), relation.form in _WORDED
    labels = [(label, (0, len(label.text))) for label in source.labels(passage)]

    def find(words: str, kind: str, sentences: list[Span], worded: bool = False) -> _End | None:
        places = [(text, span) for span in reversed(sentences)] + ([] if worded else labels)
        return _end(source, text, places, words, kind, worded)

    # A long quote must not lend one sentence's "offer" to another's drug.
    sentences = statement(passage, quoted)
    target = find(triple.object, triple.object_type, sentences, worded)
    if target and target.span:
        sentences = statement(passage, target.span)
    subject = find(triple.subject, triple.subject_type, sentences)
    if not target or not (anchor := target.span or (subject and subject.span)):
        return "names"
    sentences = statement(passage, anchor) if not target.span else sentences
    start, end = sentences[0][0], sentences[-1][1]
    if not subject and (subject := _antecedent(source, text, triple, start, target.term)):
        start = statement(passage, subject.span or anchor)[0][0]
        subject = subject._replace(span=None)
    if not subject or (subject.term.key == target.term.key and relation.form != "kind"):
        return "names"
    if not (_fits(subject.term, relation.subject) and _fits(target.term, relation.object)):
        return "types"
    if _is_anothers(text, sentences, subject, target, relation):
        return "names"

    ends = [text.text[slice(*side.span)] if side.span else "" for side in (subject, target)]
    said = "\n".join(text.text[a:b] for a, b in (*sentences, *_afterthought(text, sentences)))
    if not bears_out(name, relation, said, source.headings(passage)[:2], ends):
        return "stance"
    last = max(side.span[1] for side in (subject, target) if side.span)
    limits = _conditions(source, passage, text, sentences, triple, last)
    if limits is None:
        return "conditions"
    own = {subject.term.wording.lower(), target.term.wording.lower()}
    conditions = tuple(limit for limit in limits if limit.lower() not in own)
    if relation.otherwise and target.term.type in relations[relation.otherwise].object:
        name = relation.otherwise
    return StatedFact(subject.term, name, target.term, conditions, ordinal, start, end)


def _end(
    source: Source, text: Text, places: list[tuple[Text, Span]], words: str, kind: str, worded: bool
) -> _End | None:
    """In the first place that has these words, or another name of the same entity."""
    known = source.recognizer.read(words.strip()).mentions
    same = {m.key for m in known if m.end - m.start == len(words.strip()) and not worded}
    for piece, (start, end) in places:
        synonyms = ((m.start, m.end) for m in piece.within(start, end) if m.key in same)
        if span := locate(words, piece.text, start, end) or next(synonyms, None):
            if worded:
                return _End(Term(tidy(piece.wording(*span)), "", kind), span)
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
    return (
        Term(spelled_out(source.recognizer, text.wording(start, end)), key, kind) if key else None
    )


def _fits(term: Term, types: list[str]) -> bool:
    """By what the vocabulary knows it to be, whatever the model called it."""
    return term.type in types or (term.type in AILMENTS and any(t in AILMENTS for t in types))


def _antecedent(
    source: Source, text: Text, triple: Triple, before: int, target: Term
) -> _End | None:
    """The subject in an earlier sentence, if nothing else of its type is named until now."""
    found = _end(source, text, [(text, (0, before))], triple.subject, triple.subject_type, False)
    if not found:
        return None
    named = {mention.key for mention in text.within(0, before, [found.term.type])}
    return found if named <= {found.term.key, target.key} else None


def _is_anothers(
    text: Text, sentences: list[Span], subject: _End, target: _End, relation: Relation
) -> bool:
    """Whether a dose or a harm is being filed under one drug while the text gives it to another."""
    if subject.term.type not in REMEDIES:
        return False
    drugs = [m for span in sentences for m in text.within(*span, [subject.term.type])]
    others = [m for m in drugs if m.key not in (subject.term.key, target.term.key)]
    if not subject.span:
        return bool(others)
    if relation.form != "figure" or not target.span:
        return False
    first, last = sorted((subject.span[0], target.span[0]))
    leads_on = subject.span[0] > target.span[0] and any(m.start < first for m in others)
    return leads_on or any(first < m.start < max(last, target.span[1]) for m in others)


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
    return list(map(uncapitalized, distinct(found)))
