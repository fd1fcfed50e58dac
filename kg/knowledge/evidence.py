"""Facts with the passages that state them."""

from collections.abc import Sequence

from guidegraph.kg.knowledge.records import GraphFact
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Evidence, Fact
from guidegraph.kg.snapshot import Snapshot


def fact_evidence(snapshot: Snapshot, facts: Sequence[GraphFact]) -> list[Evidence]:
    """One for each fact whose document is still there, in the same order."""
    passages = snapshot.passages(fact.key for fact in facts)
    found = []
    for fact in facts:
        if passage := passages.get(fact.key):
            evidence = snapshot.evidence(fact.key, passage, _page(fact, passage))
            evidence.fact = Fact(
                **{name: getattr(fact, name) for name in Fact.model_fields.keys() & fact._fields},
                document=evidence.document,
                page=evidence.page,
                quote=passage.text[fact.start : fact.end],
                heading=evidence.heading,
            )
            found.append(evidence)
    return found


def _page(fact: GraphFact, passage: Passage) -> int | None:
    """A list may run over a page break, and the item in question is the quote's last line."""
    return passage.page_at(max(fact.start, passage.text.rfind("\n", 0, fact.end) + 1))
