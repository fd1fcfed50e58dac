"""Puts the selected quotes in order, and says which steps found nothing."""

from collections.abc import Sequence

from guidegraph.graph.reasoners.extractive.lists import listing
from guidegraph.graph.state import Draft, Finding, Quote, Sentence, unreferenced
from guidegraph.graph.work import Work

_QUOTES_PER_STEP = 2


def write(work: Work, findings: Sequence[Finding]) -> Draft:
    searched = {f.query.text: f for f in findings if f.channel != "relational"}
    whole = searched.pop(work.question.text, None)
    steps = list(searched.values())
    direct = [q for q in whole.quotes if not q.bridge] if whole and whole.enough else []
    subject = ", ".join(whole.answers) if whole and whole.enough else ""
    if listed := listing(work, findings):
        return listed
    if not steps:
        return Draft(sentences=_sentences(direct), subject=subject)

    # The step that answers the question comes before the one that led to it.
    is_chain = any(step.bridges or "#" in step.query.text for step in steps)
    ordered = steps[::-1] if is_chain else steps
    found = [step for step in ordered if step.enough or (is_chain and step.answers)]
    quotes = [quote for step in found for quote in step.quotes[:_QUOTES_PER_STEP]]
    unanswered = [step for step in steps if step not in found and not step.limit]
    if is_chain and ordered[0] not in found and direct:
        return Draft(sentences=_sentences([*direct[:_QUOTES_PER_STEP], *quotes[:1]]))
    return Draft(
        sentences=_sentences(quotes),
        missing=[unreferenced(step.query.text) for step in unanswered],
        subject=", ".join(ordered[0].bridges),
    )


def _sentences(quotes: Sequence[Quote]) -> list[Sentence]:
    """A passage that serves two steps is quoted once."""
    merged: dict[object, Quote] = {}
    for quote in quotes:
        kept = merged.setdefault(quote.key, quote.model_copy())
        kept.ranges = sorted({*kept.ranges, *quote.ranges})
    return [Sentence(quotes=[quote]) for quote in merged.values()]
