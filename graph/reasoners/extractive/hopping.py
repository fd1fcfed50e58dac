"""Hopping without a model, for a question whose grammar gives no steps.

Start from the passages that name what the question names. Follow their rare entities that it does
not name, and prefer what those reach by the question's words that were left uncovered.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.reasoners.extractive.decomposition import is_nested
from guidegraph.graph.reasoners.protocol import Selection
from guidegraph.graph.state import Finding, Quote
from guidegraph.kg.encoders.models import Embedder
from guidegraph.kg.records import Evidence, Key
from guidegraph.kg.search.english import everyday_rarity
from guidegraph.kg.search.query import Query
from guidegraph.kg.search.signals import Coverage
from guidegraph.kg.text import sentence_ranges, terms
from guidegraph.kg.weights import Features, fitted

_NAME = re.compile(r"[A-ZÀ-Þ][\w-]+(?: (?:of |de |the |von |van )?[A-ZÀ-Þ][\w-]+)*")
_STARTS, _MOST_PASSAGES = 3, 150


class Link(NamedTuple):
    source: Key
    bridge: str
    target: Key


def may_need_hops(query: Query) -> bool:
    """A question that names its drug or disease is about that, and not about where it leads."""
    has_name = any(aspect.is_name for aspect in query.aspects)
    is_medical = query.drugs or query.diseases
    return (
        query.is_english
        and bool(query.aspects)
        and (is_nested(query.text) or (has_name and not is_medical))
    )


class Hops:
    def __init__(self, node: NodeContext, query: Query, finding: Finding) -> None:
        self._node, self._query, self._finding = node, query, finding
        self._index = index = node.snapshot.index
        self._asked = set(terms(query.text))
        coverage = Coverage(index, query.aspects)
        # A row per aspect, and a column per passage.
        self._shares = coverage.shares * coverage.weights[:, None]
        self._taken = [q for q in finding.quotes if q.source and q.key[0] in index.documents]
        model = fitted(node.library.settings, "start")
        scores = {key: model.score(features) for key, features in self.starts().items()}
        self._starts = dict(sorted(scores.items(), key=lambda item: -item[1]))

    def onward(self) -> tuple[list[str], str | None]:
        """The best link, as "bridge: the words that are left", and the document that it leads to.

        In the whole library, a common bridge would lead elsewhere.
        """
        snapshot = self._node.snapshot
        link = self._best_link(self._index.mask(self._node.scope.document_ids(snapshot)))
        if link is None:
            return [], None
        shares = zip(self._query.aspects, self._sources()[link.source][1], strict=True)
        left = " ".join(aspect.words for aspect, share in shares if not share and aspect.is_known)
        return [f"{link.bridge}: {left}".strip()], snapshot.catalog.by_id[link.target[0]].name

    def follow(self, candidates: Sequence[Evidence]) -> Selection:
        """What a bridge reaches is evidence, but it is never quoted as the answer."""
        found = {item.key: item for item in candidates}
        allowed = np.zeros(len(self._index), np.bool_)
        allowed[[self._index.row(key) for key in found if key[0] in self._index.documents]] = True
        quotes = list(self._finding.quotes)
        if best := self._best_link(allowed):
            whole = [(0, len(found[best.target].text))]
            quotes.append(
                Quote(key=best.target, ranges=whole, bridge=best.bridge, source=best.source)
            )
        first, others = list(self._starts)[:1], list(self._starts)[1:]
        path = [key for quote in quotes if quote.source for key in (quote.source, quote.key)]
        order = [*first, *path[:2], *others[:1], *path[2:], *others]
        return Selection(quotes, order, self._finding.support, self._finding.answers)

    def starts(self) -> dict[Key, Features]:
        """The passages that the question itself found."""
        names = self._shares[[aspect.is_name for aspect in self._query.aspects]]
        most = float(names.max(axis=1).sum()) or 1
        found: dict[Key, Features] = {}
        for ranked in self._finding.ranked:
            if ranked.is_direct and ranked.key[0] in self._index.documents:
                named = float(names[:, self._index.row(ranked.key)].sum()) / most
                is_asked = named > 0 and self._title(ranked.key) <= self._asked
                found[ranked.key] = {
                    "search": ranked.score,
                    "names": named,
                    "title asked": is_asked,
                }
        return found

    def _sources(self) -> dict[Key, tuple[Features, NDArray[np.floating]]]:
        """Where a next hop may start: how good a start each is, and what its path has covered."""
        best, row = max(self._starts.values(), default=0), self._index.row
        sources = {
            key: ({"start": score - best}, self._shares[:, row(key)])
            for key, score in list(self._starts.items())[:_STARTS]
        }
        for quote in self._taken:
            if quote.source in sources:
                start, covered = sources[quote.source]
                further = start | {"hops": start.get("hops", 0) + 1}
                sources[quote.key] = further, covered.clip(self._shares[:, row(quote.key)])
        return sources

    def _best_link(self, allowed: NDArray[np.bool_]) -> Link | None:
        model, links = fitted(self._node.library.settings, "link"), dict(self.links(allowed))
        return max(links, key=lambda link: model.score(links[link]), default=None)

    def links(self, allowed: NDArray[np.bool_]) -> Iterator[tuple[Link, Features]]:
        index, settings = self._index, self._node.library.settings
        vector = Embedder.load(settings.embedder, settings.models_dir).embed([self._query.text])[0]
        visited = {*list(self._starts)[:1], *(k for q in self._taken for k in (q.key, q.source))}
        for source, (start, covered) in self._sources().items():
            left = (self._shares - covered[:, None]).clip(0).sum(axis=0) / max(
                1 - covered.sum(), 0.2
            )
            for bridge, nearness in self._bridges(source).items():
                own = terms(bridge)
                rows = index.lexical.rows_with_all(own)
                if not 1 < len(rows) <= _MOST_PASSAGES:
                    continue
                base = start | {"near the question": nearness, "passages": math.log(len(rows))}
                rows = rows[allowed[rows]]
                cosines = index.vectors([*map(index.key, rows)], len(vector)) * vector
                for row, cosine in zip(rows, cosines.sum(axis=1), strict=True):
                    if (target := index.key(row)) != source and target not in visited:
                        yield (
                            Link(source, bridge, target),
                            base
                            | {
                                "covers what is left": float(left[row]),
                                "cosine": float(cosine),
                                "is its title": self._title(target) == set(own),
                            },
                        )

    def _bridges(self, key: Key) -> dict[str, float]:
        """Its entities and proper names, each by how much of the question its sentence holds."""
        snapshot, bridges = self._node.snapshot, dict[str, float]()
        for passage in self._node.passages([key]).values():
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
        return _main_terms(self._node.snapshot.catalog.by_id[key[0]].title)


@lru_cache(maxsize=4096)
def _main_terms(title: str) -> frozenset[str]:
    return frozenset(terms(re.split(r"[(,]", title)[0]))


def _is_proper(opening: str) -> bool:
    """A sentence's first word has a capital whether it is a name or not."""
    return " " in opening or everyday_rarity(opening) > 9
