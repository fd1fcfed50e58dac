"""Writes a comparison, a list of changes or a list of recommendations."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

from guidegraph.graph.advice_questions import ANY_SOURCE
from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.state import Draft, Finding, Quote, Sentence, Support
from guidegraph.kg.excerpts import joined
from guidegraph.kg.knowledge.recommendations.differences import words_of
from guidegraph.kg.knowledge.recommendations.finding import is_aside
from guidegraph.kg.text import word_count

_MOST_WORDS, _WORDS_FOR_TWO = 370, 235
_ROW_WORDS = 7  # for a source's name and marks
_LONGEST_QUOTE = 110
_MOST_SOURCES = 5
_CHANGES_WORDS = 190  # which leaves room for what each edition says
_COMPARED = "These are the closest statements of each source, and may not be for the same patients."
_CHANGED = "These are the closest changes found. The changes command lists them all."
_UNCHANGED = "Nothing changed on this topic, as far as I can find."
_UNCLEAR = "I could not tell whether this changed. These are the closest statements found."
_LISTED = "Only the first are shown. The recommendations command lists them all."


def write_comparison(node: NodeContext, findings: Sequence[Finding]) -> Draft:
    columns = _columns(node, findings)
    spoken = [quotes for quotes in columns.values() if quotes][:_MOST_SOURCES]
    rows = _in_turn(node, spoken, _MOST_WORDS if spoken[2:] else _WORDS_FOR_TWO)
    silent = [f"Nothing on this was found in {name}." for name in columns if not columns[name]]
    return Draft(sentences=rows, columns=["Source", "What it says"], missing=silent, note=_COMPARED)


def _columns(node: NodeContext, findings: Sequence[Finding]) -> dict[str, list[Quote]]:
    """For each source, its recommendations in turn with what a search of it found."""
    columns: dict[str, list[Quote]] = defaultdict(list)
    searches = {f.query.document: f for f in findings if f.query.document and f.support}
    for finding in findings:
        asked = finding.query.call.get("compare_sources")
        if asked and finding.query.text == ANY_SOURCE:
            for quote in finding.quotes:
                columns[quote.label].append(quote)
        elif asked and not finding.limit:
            search = next((searches[name] for name in asked["documents"] if name in searches), None)
            support = (search and search.support) or Support()
            found = [q for q in search.quotes if _is_current(node, q)] if search else []
            found = found if support.is_near else []
            turns = zip_longest(*(found, finding.quotes)[:: 1 if support.is_sure else -1])
            own = columns[finding.query.text]
            for quote in (quote for turn in turns for quote in turn if quote):
                own += [] if any(_repeats(node, quote, other) for other in own) else [quote]
    return columns


def _is_current(node: NodeContext, quote: Quote) -> bool:
    """A rationale tells what was advised before."""
    return not any(map(is_aside, node.passages([quote.key]).values()))


def write_changes(node: NodeContext, findings: Sequence[Finding]) -> Draft:
    """What changed, and then what else each edition says on the topic."""
    listed = [q for f in findings if "list_changes" in f.query.call for q in f.quotes]
    editions = list(_columns(node, findings).values())
    room, rows = _CHANGES_WORDS if editions else _MOST_WORDS, list[Sentence]()
    changes: list[list[Quote]] = []
    for quote in listed:
        changes += [] if quote.label.startswith("After") and changes else [[]]
        changes[-1].append(quote)
    for change in changes:
        if (cost := sum(_cost(node, quote) for quote in change)) <= room:
            rows += [Sentence(quotes=[quote], label=quote.label) for quote in change]
            room -= cost
    shown = [row.quotes[0] for row in rows]
    others = [
        [quote for quote in each if not any(_repeats(node, quote, s) for s in shown)]
        for each in editions
    ]
    rows += _in_turn(node, others, _MOST_WORDS - sum(_cost(node, quote) for quote in shown))
    firsts = [[tuple(w.key for w in words_of(_text(node, q))) for q in each] for each in editions]
    is_unchanged = not editions or not set(firsts[0][:2]).isdisjoint(firsts[-1][:2])
    note = _CHANGED if listed else _UNCHANGED if is_unchanged else _UNCLEAR
    return Draft(sentences=rows, columns=["Edition", "What it says"], note=note)


def write_recommendations(node: NodeContext, findings: Sequence[Finding]) -> Draft:
    listed = [quote for finding in findings if finding.query.call for quote in finding.quotes]
    catalog = node.snapshot.catalog
    entries = {quote.key[0]: catalog.by_id[quote.key[0]] for quote in listed}
    meant = {n for n, entry in entries.items() if str(entry.year) in node.question.text} or {
        n for n, entry in entries.items() if catalog.edition(entry) == "current"
    }
    listed = [quote for quote in listed if quote.key[0] in meant or not meant]
    room, sentences = _MOST_WORDS - word_count(_LISTED), list[Sentence]()
    is_one = any(f.query.call.get("list_recommendations", {}).get("number") for f in findings)
    for quote in listed:
        room -= _cost(node, quote)
        if room < 0 and sentences:
            return Draft(sentences=sentences, note=_LISTED)
        sentences.append(Sentence(quotes=[quote.model_copy(update={"label": ""})]))
    names = {quote.key[0] for quote in listed}
    note = "Several documents have this number." if is_one and len(names) > 1 else ""
    return Draft(sentences=sentences, note=note if is_one else "Some may have been missed.")


def _in_turn(node: NodeContext, columns: Sequence[Sequence[Quote]], room: int) -> list[Sentence]:
    """Each source's best, then each one's next; and shown source by source."""
    chosen: list[tuple[int, Quote]] = []
    for turn in zip_longest(*columns):
        for number, quote in enumerate(turn):
            if quote and (cost := _cost(node, quote)) <= min(room, _LONGEST_QUOTE):
                chosen.append((number, quote))
                room -= cost
    ordered = sorted(chosen, key=lambda pair: pair[0])
    return [Sentence(quotes=[quote], label=quote.label) for _, quote in ordered]


def _cost(node: NodeContext, quote: Quote) -> int:
    return _ROW_WORDS + word_count(_text(node, quote))


def _repeats(node: NodeContext, quote: Quote, other: Quote) -> bool:
    one, two = _text(node, quote), _text(node, other)
    return quote.key[0] == other.key[0] and (one in two or two in one)


def _text(node: NodeContext, quote: Quote) -> str:
    return "".join(joined(passage, quote.ranges) for passage in node.passages([quote.key]).values())
