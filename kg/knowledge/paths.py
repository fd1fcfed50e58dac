"""Short chains of facts between two entities."""

import math
from collections.abc import Sequence, Set
from itertools import pairwise, product

from guidegraph.kg.knowledge.triples import Triples


def shortest_paths(
    triples: Triples,
    sources: Sequence[str],
    targets: Sequence[str],
    limit: int,
    documents: Set[int] | None,
) -> list[list[int]]:
    """Facts are given by their place among the triples."""
    near, chains = triples.neighbours, []
    for source, target in product(sources, targets):
        if source == target:
            continue
        chains += [[source, target]] if target in near(source) else []
        last = near(target).keys() - {source}
        for first in near(source).keys() - {target}:
            chains += [[source, first, target]] if first in last else []
            chains += [[source, first, second, target] for second in near(first).keys() & last]
    chains.sort(key=lambda chain: (sum(math.log2(2 * len(near(n))) for n in chain[1:-1]), chain))
    paths: list[list[int]] = []
    for chain in chains:
        steps = [triples.within(near(a)[b], documents) for a, b in pairwise(chain)]
        if len(steps) == 1:  # each way in which the two are directly related
            ways = {triples.rows.at(place).relation: place for place in reversed(steps[0])}
            paths += [[place] for place in ways.values()]
        elif all(steps):
            paths.append([step[0] for step in steps])
        if len(paths) >= limit:
            break
    return paths[:limit]
