"""Hopping without a model, for a question whose grammar gives no steps.

Start from the passages that name what the question names. Follow their rare entities that it does
not name, and prefer what those reach by the question's words that were left uncovered.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from guidegraph.graph.reasoners.extractive.decomposition import is_nested
from guidegraph.graph.reasoners.protocol import Selection
from guidegraph.graph.state import Finding, Quote
from guidegraph.graph.work import Work
from guidegraph.kg.encoders.models import Embedder, Floats
from guidegraph.kg.records import Evidence, Key
from guidegraph.kg.search.hybrid import coverage
from guidegraph.kg.search.query import Query
from guidegraph.kg.search.wording import everyday_rarity
from guidegraph.kg.text import sentence_ranges, terms

_NAME = re.compile(r"[A-ZÀ-Þ][\w-]+(?: (?:of |de |the |von |van )?[A-ZÀ-Þ][\w-]+)*")
_STARTS, _MOST_PASSAGES = 3, 150
_PLACES_KEPT = 5  # of a direct search, when hopping is only a long shot

# What each signal adds to the score of a starting passage, and of a link.
_HAS_NAMES, _TITLE_ASKED = 3.0, 4.0
_START, _FURTHER, _NEAR, _LEFT, _COMMON, _TITLE, _COSINE = 0.5, -1.0, 2.0, 3.0, -0.7, 2.0, 6.0


class _Link(NamedTuple):
    score: float
    source: Key
    bridge: str
    target: Key


class Hops:
    def __init__(self, work: Work, query: Query, finding: Finding) -> None:
        self._work, self._query, self._finding = work, query, finding
        self._index = index = work.snapshot.index
        self._asked = set(terms(query.text))
        total = sum(concept.weight for concept in query.concepts)
        # A row per concept, and a column per passage.
        self._shares = np.array([coverage(index, [c]) * c.weight / total for c in query.concepts])
        self._taken = [q for q in finding.quotes if q.source and q.key[0] in index.segments]
        self._starts = self._rank_starts()
        self._is_likely = is_nested(query.text) or any(c.is_name for c in query.concepts)

    def onward(self) -> tuple[list[str], str | None]:
        """The best link, as "bridge: the words that are left", and the document that it leads to.

        In the whole library, a common bridge would lead elsewhere.
        """
        if self._taken and not self._is_likely:
            return [], None
        snapshot = self._work.snapshot
        link = self._best_link(self._index.mask(self._work.scope.document_ids(snapshot)))
        if link is None:
            return [], None
        shares = zip(self._query.concepts, self._sources()[link.source][1], strict=True)
        left = " ".join(
            concept.words for concept, share in shares if not share and concept.is_known
        )
        return [f"{link.bridge}: {left}".strip()], snapshot.catalog.by_id[link.target[0]].name

    def follow(self, candidates: Sequence[Evidence]) -> Selection:
        """What a bridge reaches is evidence, but it is never quoted as the answer."""
        found = {item.key: item for item in candidates}
        allowed = np.zeros(len(self._index), np.bool_)
        allowed[[self._index.row(key) for key in found if key[0] in self._index.segments]] = True
        quotes = list(self._finding.quotes)
        if best := self._best_link(allowed):
            whole = [(0, len(found[best.target].text))]
            quotes.append(
                Quote(key=best.target, ranges=whole, bridge=best.bridge, source=best.source)
            )
        first, others = list(self._starts)[:1], list(self._starts)[1:]
        path = [key for quote in quotes if quote.source for key in (quote.source, quote.key)]
        if self._is_likely:
            return Selection(quotes, [*first, *path[:2], *others[:1], *path[2:], *others])
        earlier = [candidate.key for candidate in self._finding.ranked]
        return Selection(quotes, [*earlier[:_PLACES_KEPT], *path, *earlier])

    def _rank_starts(self) -> dict[Key, float]:
        names = self._shares[[concept.is_name for concept in self._query.concepts]]
        most = float(names.max(axis=1).sum()) or 1
        scores = {}
        for candidate in self._finding.ranked:
            if candidate.is_direct and candidate.key[0] in self._index.segments:
                named = float(names[:, self._index.row(candidate.key)].sum()) / most
                is_asked = named > 0 and self._title(candidate.key) <= self._asked
                scores[candidate.key] = (
                    candidate.score + _HAS_NAMES * named + _TITLE_ASKED * is_asked
                )
        return dict(sorted(scores.items(), key=lambda item: -item[1]))

    def _sources(self) -> dict[Key, tuple[float, Floats]]:
        """Where a next hop may start: how good a start each is, and what its path has covered."""
        best, row = max(self._starts.values(), default=0), self._index.row
        sources = {
            key: (_START * (score - best), self._shares[:, row(key)])
            for key, score in list(self._starts.items())[:_STARTS]
        }
        for quote in self._taken:
            if quote.source in sources:
                score, covered = sources[quote.source]
                sources[quote.key] = score + _FURTHER, covered.clip(self._shares[:, row(quote.key)])
        return sources

    def _best_link(self, allowed: NDArray[np.bool_]) -> _Link | None:
        return max(self._links(allowed), default=None)

    def _links(self, allowed: NDArray[np.bool_]) -> Iterator[_Link]:
        index, settings = self._index, self._work.library.settings
        vector = Embedder.load(settings.embedder, settings.models_dir).embed([self._query.text])[0]
        visited = {*list(self._starts)[:1], *(k for q in self._taken for k in (q.key, q.source))}
        for source, (start, covered) in self._sources().items():
            left = (self._shares - covered[:, None]).clip(0).sum(axis=0) / max(
                1 - covered.sum(), 0.2
            )
            for bridge, nearness in self._bridges(source).items():
                own = terms(bridge)
                rows = reduce(np.intersect1d, map(index.lexical.rows_with, own))
                if not 1 < len(rows) <= _MOST_PASSAGES:
                    continue
                base = start + _NEAR * nearness + _COMMON * math.log(len(rows))
                for row in rows[allowed[rows]]:
                    if (target := index.key(row)) != source and target not in visited:
                        score = base + _LEFT * left[row] + _COSINE * (index.vector(target) @ vector)
                        score += _TITLE * (self._title(target) == set(own))
                        yield _Link(float(score), source, bridge, target)

    def _bridges(self, key: Key) -> dict[str, float]:
        """Its entities and proper names, each by how much of the question its sentence holds."""
        snapshot, bridges = self._work.snapshot, dict[str, float]()
        for passage in self._work.passages([key]).values():
            sentences = [passage.text[start:end] for start, end in sentence_ranges(passage.text)]
            matched = {text: len(self._asked.intersection(terms(text))) for text in sentences}
            most = max(*matched.values(), 1)
            for text in sorted(
                [snapshot.catalog.by_id[key[0]].title, *sentences], key=lambda s: matched.get(s, 0)
            ):
                mentions = snapshot.knowledge.mentions_in(text, key[0])
                names = [mention.text for mention in mentions if mention.type != "term"]
                names += [m[0] for m in _NAME.finditer(text) if m.start() or _is_proper(m[0])]
                fresh = (name for name in names if not self._asked.issuperset(terms(name)))
                bridges |= dict.fromkeys(fresh, matched.get(text, 0) / most)
        return bridges

    def _title(self, key: Key) -> frozenset[str]:
        return _main_terms(self._work.snapshot.catalog.by_id[key[0]].title)


@lru_cache(maxsize=4096)
def _main_terms(title: str) -> frozenset[str]:
    return frozenset(terms(re.split(r"[(,]", title)[0]))


def _is_proper(opening: str) -> bool:
    """A sentence's first word has a capital whether it is a name or not."""
    return " " in opening or everyday_rarity(opening) > 9
