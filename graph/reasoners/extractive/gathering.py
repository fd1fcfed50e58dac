"""Writes the answers that are gathered from many places: a review, a set, possible diseases."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.state import Draft, Finding, Quote, Sentence
from guidegraph.kg.clinical.assertion import without_denial
from guidegraph.kg.clinical.comparison import compare
from guidegraph.kg.clinical.groups import SPECIAL
from guidegraph.kg.clinical.patient import Patient
from guidegraph.kg.clinical.statement import read_statement
from guidegraph.kg.clinical.warnings import TOGETHER, severity_of
from guidegraph.kg.excerpts import joined, lead_ins, overlaps, units
from guidegraph.kg.knowledge.diagnosis import rank_diseases
from guidegraph.kg.knowledge.recommendations.finding import is_aside
from guidegraph.kg.knowledge.review.reading import read_case
from guidegraph.kg.knowledge.review.records import NOT_ALL
from guidegraph.kg.knowledge.review.reviewer import unchecked
from guidegraph.kg.knowledge.rules.cautions import cautions_in, section_role
from guidegraph.kg.records import Key
from guidegraph.kg.search.query import Query, parse_query
from guidegraph.kg.text import terms, word_count

_NOT_EVERY_MEMBER = "This lists what was found in this library, and may not be complete."
_NO_DIAGNOSIS = (
    "These are possibilities that this library describes, and not a diagnosis. "
    "It may be something else: please see a clinician."
)
_OFFERS = re.compile(r"(?i)[\d. ]*(?:for [^.:]*?, )?(?:offer|consider) ")
_MOST_WORDS = 350  # of a whole answer, less its notes
_FEWER_WORDS = 210  # unless the question is about the whole library
_FOR_SEARCH = 50
_SOURCE_WORDS = 6  # for a source's name and marks
_LONGEST_EXCERPT = 60
_SHORT_LIST = 35
_POSSIBILITIES = 4
_HITS_READ, _HITS_FOR_REVIEW = 5, 8


def write_review(node: NodeContext, findings: Sequence[Finding]) -> Draft:
    """Every alert is named. Their other places follow while there is room."""
    case = read_case(node.snapshot, node.question.text)
    left_out = unchecked(node.snapshot, case, node.scope.document_ids(node.snapshot))
    unlabelled = [line.partition(":")[0] for line in left_out if "prescribing information" in line]
    missing = [line for line in left_out if "prescribing information" not in line]
    missing += [f"No prescribing information on {', '.join(unlabelled)}."] * bool(unlabelled)
    room = _MOST_WORDS - word_count(" ".join(missing))
    sentences = _labelled(node, _from_graph(findings), room, names_all=True)
    room -= sum(_words(node, s.quotes[:1]) * (not s.brief) + word_count(s.label) for s in sentences)
    cited = {quote.key for sentence in sentences for quote in sentence.quotes}
    for quote in _advice_on(node, case.patient, findings):
        if quote.key not in cited and (cost := _words(node, [quote]) + _SOURCE_WORDS) <= room:
            sentences.append(Sentence(quotes=[quote]))
            cited, room = cited | {quote.key}, room - cost
    return Draft(sentences=sentences, missing=missing, note=NOT_ALL, patient=case.patient)


def _advice_on(node: NodeContext, patient: Patient, findings: Sequence[Finding]) -> Iterator[Quote]:
    """What search found on a medicine and one more thing about the patient. Guidelines warn in
    more ways than a review knows."""
    knowledge, query = node.snapshot.knowledge, parse_query(node.snapshot, node.question.text)
    drugs = [{drug, *knowledge.known_classes_of(drug)} for drug in patient.medicines]
    for hit in _hits(node, query, findings)[:_HITS_FOR_REVIEW]:
        quote, passage = _best_part(node, query, hit.key), node.passages([hit.key])[hit.key]
        statement = read_statement(joined(passage, quote.ranges))
        text = f"{''.join(passage.path[-1:])}. {statement.text}"
        named = {found.entity for found in knowledge.mentions_in(text, hit.key[0])}
        count = sum(bool(names & named) for names in drugs)
        is_theirs = named & set(patient.conditions) or statement.groups & patient.groups & SPECIAL
        is_caution = severity_of(text.lower()) or TOGETHER.search(text.lower())
        applies = "outside" not in compare(patient, statement).values() and not is_aside(passage)
        if (count > 1 or (count and is_theirs)) and is_caution and applies:
            yield quote


def write_set(
    node: NodeContext, query: Query, findings: Sequence[Finding], *, is_short: bool
) -> Draft:
    """The graph's members first. What search found fills the room that is left."""
    most = _FEWER_WORDS if is_short else _MOST_WORDS
    members = _from_graph(findings)
    for quote in (quote for quote in members if quote.fact and not quote.label):
        assert quote.fact
        asked = {aspect.entity for aspect in query.drugs}
        is_subject_asked = asked & set(node.snapshot.knowledge.link(quote.fact.subject))
        quote.label = (quote.fact.object if is_subject_asked else quote.fact.subject).lower()
    best = next((f.quotes[:1] for f in findings if f.support and f.support.is_sure), [])
    others = list(_spread(node, query, findings))
    if any("list_warnings" in (f.query.call or ()) for f in findings):
        for quote in members:
            passage = node.passages([quote.key])[quote.key]
            if passage.kind == "list" and word_count(passage.text) <= _SHORT_LIST:
                quote.ranges = units(passage)  # the other items are barred as well
        # What is to be avoided is not answered by what is recommended.
        others = [] if is_short and members else others
        best, others = ([q for q in some if _warns(node, q)] for some in (best, others))
    sentences = _labelled(node, members, most - _FOR_SEARCH - _words(node, best), names_all=False)
    cited = {quote.key for sentence in sentences for quote in sentence.quotes}
    room = most - sum(_words(node, s.quotes[:1]) + word_count(s.label) for s in sentences)
    for quote in [*best, *others]:
        if quote.key not in cited and (cost := _words(node, [quote]) + _SOURCE_WORDS) <= room:
            sentences.append(Sentence(quotes=[quote]))
            cited, room = cited | {quote.key}, room - cost
    return Draft(sentences=sentences, note=_NOT_EVERY_MEMBER)


def write_possibilities(node: NodeContext, query: Query, findings: Sequence[Finding]) -> Draft:
    """A disease counts for each finding that the graph gives it, and for being found by search."""
    knowledge, documents = node.snapshot.knowledge, node.scope.document_ids(node.snapshot)
    asked: list[str] = next(
        (f.query.call["rank_diseases"]["findings"] for f in findings if f.query.call), []
    )
    ranked = rank_diseases(knowledge, asked, documents)[:50] if node.options.facts else []
    by_name = {diagnosis.disease: diagnosis for diagnosis in ranked}
    quotes: dict[str, Quote] = {}
    for item in node.evidence(_hits(node, query, findings)[:_HITS_READ]):
        stated = (
            d.disease for d in ranked if any(f.key == item.key for f in d.supporting.values())
        )
        headings = [*item.heading.split(" › ")[::-1], item.title]
        named = (
            m.entity for h in headings for m in knowledge.mentions_in(h) if m.type == "disease"
        )
        if disease := next(stated, None) or next(named, None):
            quotes.setdefault(disease, _best_part(node, query, item.key))
    for quote in _from_graph(findings):
        assert quote.fact
        disease = next(iter(knowledge.link(quote.fact.subject)), "")
        if disease in by_name and len(by_name[disease].supporting) > 1:
            quotes.setdefault(disease, quote)
    sentences: list[Sentence] = []
    for disease in sorted(
        quotes, key=lambda name: -len(by_name[name].supporting) if name in by_name else 0
    )[:_POSSIBILITIES]:
        found, label = by_name.get(disease), disease
        if found:
            against = f"; against: {', '.join(found.opposing)}" * bool(found.opposing)
            label += f" (for: {', '.join(map(without_denial, found.supporting))}{against})"
        if (
            not sentences
            or _words(node, [s.quotes[0] for s in sentences] + [quotes[disease]]) < 190
        ):
            sentences.append(Sentence(quotes=[quotes[disease]], label=label))
    return Draft(sentences=sentences, note=_NO_DIAGNOSIS)


def _warns(node: NodeContext, quote: Quote) -> bool:
    passage = node.passages([quote.key])[quote.key]
    spans = (c.span for c in cautions_in(passage, section_role(passage)))
    if _OFFERS.match(passage.text, quote.ranges[0][0]) or is_aside(passage):
        return False
    return any(overlaps(span, quote.ranges) for span in spans)


def _from_graph(findings: Sequence[Finding]) -> list[Quote]:
    return [quote.model_copy() for f in findings if f.query.call for quote in f.quotes]


def _labelled(
    node: NodeContext, quotes: Sequence[Quote], room: int, *, names_all: bool
) -> list[Sentence]:
    """Each label with its first quote. Labels that share one stand together."""
    by_label: dict[str, list[Quote]] = defaultdict(list)
    for quote in quotes:
        by_label[quote.label].append(quote)
    shared: dict[object, list[str]] = defaultdict(list)
    for label, (first, *_) in by_label.items():
        shared[first.key, *first.ranges].append(label)
    items = [
        [Sentence(quotes=by_label[labels[0]][:1], label=_joined(labels))]
        for labels in shared.values()
    ]
    # Past the room, a member is named and cited, and its words are a click away.
    room -= sum(word_count(item[0].label) + 2 for item in items) * names_all
    for number, (sentence,) in enumerate(list(items)):
        named = (word_count(sentence.label) + 2) * (not names_all)
        waiting = sum(word_count(item[0].label) + 2 for item in items[number + 1 :][:12]) * (
            not names_all
        )
        cost = _words(node, sentence.quotes)
        sentence.brief = number > 0 and cost + named > room - waiting
        room -= named + cost * (not sentence.brief)
        if room < 0 and not names_all:
            del items[number:]
            break
    others = zip_longest(
        *(by_label[labels[0]][1:] for labels in list(shared.values())[: len(items)])
    )
    for turn in others:
        for item, other in zip(items, turn, strict=True):
            if other and not item[0].brief and (cost := _words(node, [other])) <= room:
                item.append(Sentence(quotes=[other], label=item[0].label))
                room -= cost
    return [sentence for item in items for sentence in item]


def _joined(labels: Sequence[str]) -> str:
    """ "A with B: avoid" and "A with C: avoid" become "A with B, C: avoid"."""
    words = [label.split() for label in labels]
    if len(labels) == 1:
        return labels[0]
    start = next(
        (n for n, column in enumerate(zip(*words, strict=False)) if len(set(column)) > 1), 0
    )
    backwards = zip(*(each[start + 1 :][::-1] for each in words), strict=False)
    end = next((n for n, column in enumerate([*backwards, (0, 1)]) if len(set(column)) > 1), 0)
    middles = ", ".join(" ".join(each[start : len(each) - end]).rstrip(":") for each in words)
    return " ".join([*words[0][:start], middles, *words[0][len(words[0]) - end :]])


def _words(node: NodeContext, quotes: Iterable[Quote]) -> int:
    total = 0
    for quote in quotes:
        for passage in node.passages([quote.key]).values():
            total += _SOURCE_WORDS + sum(word_count(passage.text[slice(*r)]) for r in quote.ranges)
    return total


def _hits(node: NodeContext, query: Query, findings: Sequence[Finding]) -> list[Quote]:
    searched = (f for f in findings if f.channel != "relational")
    keys = node.passages(ranked.key for finding in searched for ranked in finding.ranked)
    return [Quote(key=key, ranges=[(0, len(passage.text))]) for key, passage in keys.items()]


def _spread(node: NodeContext, query: Query, findings: Sequence[Finding]) -> Iterator[Quote]:
    """Each document's best passage, then each one's second best."""
    by_document: dict[int, list[Key]] = defaultdict(list)
    for quote in _hits(node, query, findings):
        by_document[quote.key[0]].append(quote.key)
    for turn in zip_longest(*by_document.values()):
        yield from (_best_part(node, query, key) for key in turn if key)


def _best_part(node: NodeContext, query: Query, key: Key) -> Quote:
    """A short passage whole; of a long one, the unit with most of the question."""
    passage = node.passages([key])[key]
    parts = units(passage)
    if word_count(passage.text) > _LONGEST_EXCERPT:
        best = max(parts, key=lambda unit: query.coverage(set(terms(passage.text[slice(*unit)]))))
        parts = sorted([*lead_ins(passage, parts, best), best])
    return Quote(key=key, ranges=parts)
