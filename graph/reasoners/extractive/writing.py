"""Puts the selected quotes in order, and says which steps found nothing."""

from collections.abc import Sequence

from guidegraph.graph.excerpts import excerpt_lines, footnotes
from guidegraph.graph.reasoners.extractive.lists import listing
from guidegraph.graph.state import Draft, Finding, Quote, Sentence, unreferenced
from guidegraph.graph.work import Work
from guidegraph.kg.records import Key
from guidegraph.kg.text import word_count

_QUOTES_PER_STEP = 2
_MOST_WORDS = 220  # leaves room in 250 for cautions
_LABEL_WORDS = 16


def write(work: Work, findings: Sequence[Finding]) -> Draft:
    searched = {f.query.text: f for f in findings if f.channel != "relational"}
    whole = searched.pop(work.question.text, None)
    steps = list(searched.values())
    direct = [q for q in whole.quotes if not q.bridge] if whole and whole.enough else []
    named = whole.answers if whole and whole.enough else []
    subject = ", ".join(name for name in named if work.snapshot.knowledge.link(name))
    if listed := listing(work, findings):
        return listed
    if not steps:
        return Draft(sentences=_sentences(work, direct), subject=subject)

    # The step that answers the question comes before the one that led to it.
    is_chain = any(step.bridges or "#" in step.query.text for step in steps)
    ordered = steps[::-1] if is_chain else steps
    found = [step for step in ordered if step.enough or (is_chain and step.answers)]
    # Every step's best quote has a claim on the room before any step's second.
    quotes = [
        quote for n in range(_QUOTES_PER_STEP) for s in found for quote in s.quotes[n : n + 1]
    ]
    unanswered = [step for step in steps if step not in found and not step.limit]
    if is_chain and ordered[0] not in found and direct:
        return Draft(sentences=_sentences(work, [*direct[:_QUOTES_PER_STEP], *quotes[:1]]))
    return Draft(
        sentences=_sentences(work, quotes),
        missing=[unreferenced(step.query.text) for step in unanswered],
        subject=", ".join(ordered[0].bridges),
    )


def _sentences(work: Work, quotes: Sequence[Quote]) -> list[Sentence]:
    """As many as there is room for. A passage that serves two steps is quoted once."""
    merged: dict[Key, Quote] = {}
    for quote in quotes:
        kept = merged.setdefault(quote.key, quote.model_copy())
        kept.ranges = sorted({*kept.ranges, *quote.ranges})
    sentences: list[Sentence] = []
    room, table = _MOST_WORDS, None
    for key, passage in work.passages(merged).items():
        lines = [line for _, line in excerpt_lines(passage, merged[key].ranges)]
        words = word_count(" - ".join(lines))
        if not (
            sentences and sentences[-1].quotes[0].key[0] == key[0] and passage.caption == table
        ):
            words += word_count(" ".join(footnotes(passage))) + _LABEL_WORDS
        table = passage.caption if passage.cells else None
        if words <= room or not sentences:
            sentences.append(Sentence(quotes=[merged[key]]))
            room -= words
    return sentences
