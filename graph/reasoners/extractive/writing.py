"""Puts the selected quotes in order, and says how far they answer."""

from collections.abc import Sequence
from math import prod

from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.reasoners.extractive.lists import listing
from guidegraph.graph.reasoners.extractive.quoting import LABEL_WORDS, LONG
from guidegraph.graph.state import Draft, Finding, Quote, Sentence, Support, unreferenced
from guidegraph.kg.excerpts import excerpt_lines, footnotes
from guidegraph.kg.records import Key
from guidegraph.kg.search.query import parse_query
from guidegraph.kg.text import word_count


def write(node: NodeContext, findings: Sequence[Finding]) -> Draft:
    searched = {f.query.text: f for f in findings if f.channel != "relational"}
    whole = searched.pop(node.question.text, None)
    steps = [step for step in searched.values() if not step.limit]
    support = (whole and whole.support) or Support()
    direct = [quote for quote in whole.quotes if not quote.bridge] if whole else []
    if listed := listing(node, findings):
        listed.support = Support(
            confidence=support.confidence, is_sure=support.is_sure, is_near=True
        )
        return listed
    is_chain = any(step.bridges or "#" in step.query.text for step in steps)
    found = [step for step in steps if step.support and step.support.is_near]
    # A passage that only names the bridge can look like an answer to the whole question.
    last = [quote.key for step in found[-1:] for quote in step.quotes[:1]]
    ends_alike = bool(direct) and last == [direct[0].key] and found[0].quotes[0].key != last[0]
    if not found or (is_chain and support.is_sure and ends_alike):
        # A follow-up would take a poor guess for granted.
        subject = ", ".join(whole.answers) if whole and support.confidence > 0.5 else ""
        sentences = [Sentence(quotes=[quote, *quote.echoes]) for quote in direct if support.is_near]
        return Draft(sentences=sentences, support=support, subject=subject)

    # The step that answers the question comes before the one that led to it.
    ordered = found[::-1] if is_chain else found
    supports = [step.support or Support() for step in steps]
    is_sure = len(steps) == len(searched) and all(each.is_sure for each in supports)
    # A step leaves out the disease and the patient of the others, and a dose turns on them.
    is_sure &= not (is_chain and parse_query(node.snapshot, node.question.text).figure == "dose")
    firsts = [step.quotes[0] for step in ordered]
    confidence = prod(each.confidence for each in supports)
    # Unless each step is sure, the question may have been split wrongly.
    others = [] if is_sure or not support.is_near else direct
    firsts = (
        [*others[:1], *firsts] if support.confidence > 2 * confidence else [*firsts, *others[:1]]
    )
    later = [quote for step in ordered for quote in step.quotes[1:]]
    return Draft(
        sentences=_within_length(node, [*firsts, *later, *others[1:]]),
        missing=[unreferenced(step.query.text) for step in steps if step not in found],
        subject=", ".join(ordered[0].bridges),
        support=Support(
            confidence=round(max(confidence, support.confidence), 3),
            is_sure=is_sure,
            is_near=True,
        ),
    )


def _within_length(node: NodeContext, quotes: Sequence[Quote]) -> list[Sentence]:
    """A passage that serves two steps is quoted once."""
    passages, room = node.passages(quote.key for quote in quotes), LONG.words
    kept: dict[Key, Quote] = {}
    spent: dict[Key, int] = {}
    for quote in (quote for quote in quotes if quote.key in passages):
        passage, earlier = passages[quote.key], kept.get(quote.key, quote)
        ranges = sorted({*earlier.ranges, *quote.ranges})
        lines = [line for _, line in excerpt_lines(passage, ranges)]
        words = LABEL_WORDS + word_count(" - ".join([*lines, *footnotes(passage)]))
        if not kept or sum((spent | {quote.key: words}).values()) <= room:
            kept[quote.key], spent[quote.key] = earlier.model_copy(update={"ranges": ranges}), words
    return [Sentence(quotes=[quote, *quote.echoes]) for quote in kept.values()]
