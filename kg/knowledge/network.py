"""Paths between entities, in a NetworkX graph of the facts."""

import math
from collections.abc import Sequence, Set
from itertools import pairwise, product

import networkx as nx

from guidegraph.kg.knowledge.triples import Edge, Triples


class Network:
    """Facts are given by their place among the triples."""

    def __init__(self, triples: Triples) -> None:
        self._triples = triples
        self._graph = nx.MultiGraph()
        for place, row in enumerate(triples.rows):
            (subject, _), (target, _) = triples.ends(Edge(place, row.relation, False))
            if target and target != subject:
                self._graph.add_edge(subject, target, key=place)

    def paths(
        self, sources: Sequence[str], targets: Sequence[str], limit: int, documents: Set[int] | None
    ) -> list[list[int]]:
        graph = self._graph
        found = []
        for source, target in product(sources, targets):
            if source == target or source not in graph or target not in graph:
                continue
            chains = [[source, target]] if graph.has_edge(source, target) else []
            last = graph[target].keys() - {source}
            for first in graph[source].keys() - {target}:
                chains += [[source, first, target]] if first in last else []
                chains += [[source, first, second, target] for second in graph[first].keys() & last]
            found += chains
        found.sort(
            key=lambda chain: (sum(math.log2(2 * len(graph[n])) for n in chain[1:-1]), chain)
        )
        paths: list[list[int]] = []
        for chain in found:
            steps = [self._triples.within(graph[a][b], documents) for a, b in pairwise(chain)]
            if len(steps) == 1:  # each way in which the two are directly related
                rows = self._triples.rows
                paths += [[p] for p in {rows[p].relation: p for p in reversed(steps[0])}.values()]
            elif all(steps):
                paths.append([step[0] for step in steps])
            if len(paths) >= limit:
                break
        return paths[:limit]
