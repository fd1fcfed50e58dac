"""Turns selected ranges into numbered citations, read afresh from the library."""

from collections.abc import Iterator, Sequence

from guidegraph.graph.answer import Citation
from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.state import Quote
from guidegraph.kg.excerpts import Range
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Source


class Citations:
    def __init__(self, node: NodeContext) -> None:
        self._node = node
        self._by_place: dict[object, Citation] = {}

    @property
    def numbered(self) -> list[Citation]:
        return list(self._by_place.values())

    def cite(self, quote: Quote, passage: Passage) -> list[Citation]:
        """One per page that the quote is printed on. It takes in what an excerpt left out."""
        cited = []
        for page, start, end in _by_page(passage, quote.ranges):
            place = (quote.key, start, end, quote.fact and quote.fact.id)
            if place not in self._by_place:
                source = self._node.snapshot.evidence(quote.key, passage, page)
                self._by_place[place] = Citation(
                    **source.model_dump(include=set(Source.model_fields)),
                    number=len(self._by_place) + 1,
                    quote=passage.text[start:end].strip(),
                    boxes=passage.boxes(start, end),
                    fact=quote.fact,
                    key=quote.key,
                    ranges=[(start, end)],
                )
            cited.append(self._by_place[place])
        return cited


def _by_page(passage: Passage, ranges: Sequence[Range]) -> Iterator[tuple[int | None, int, int]]:
    start, end = min(start for start, _ in ranges), max(end for _, end in ranges)
    page = passage.page_at(start)
    for span in passage.spans:
        if start < span.start < end and span.page != page:
            yield page, start, len(passage.text[: span.start].rstrip("•\n "))
            page, start = span.page, span.start
    yield page, start, end
