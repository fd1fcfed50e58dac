"""The edges of a graph with two sides, looked up from one of them."""

import numpy as np
from numpy.typing import NDArray

from guidegraph.kg.knowledge.subgraphs import Numbers

_FRONTIER = 200  # nodes that pass their weight on; the rest hold next to none

Weights = NDArray[np.float64]


class Links:
    def __init__(self, degrees: NDArray[np.integer], targets: Numbers) -> None:
        """`targets` has the first node's neighbours, then the second's, and so on."""
        self.degrees, self._targets = degrees.astype(np.int32), targets
        self._starts = np.concatenate([[0], np.cumsum(degrees)]).astype(np.int32)

    @classmethod
    def between(cls, sources: Numbers, targets: Numbers, count: int) -> "Links":
        """Each of the `count` nodes keeps its neighbours in the order given."""
        # NumPy sorts 16-bit numbers in linear time.
        order = np.argsort(sources.astype(np.uint16), kind="stable")
        if count > 1 << 16:
            order = order[np.argsort((sources >> 16).astype(np.uint16)[order], kind="stable")]
        return cls(np.bincount(sources, minlength=count), targets[order])

    def of(self, node: int) -> Numbers:
        return self._targets[self._starts[node] : self._starts[node + 1]]

    def spread(self, weights: Weights, count: int, appeal: Weights | None = None) -> Weights:
        """Shares each node's weight among its neighbours, evenly or by their appeal."""
        nodes = heaviest(weights, _FRONTIER)
        degrees = self.degrees[nodes]
        shifts = self._starts[nodes] - (np.cumsum(degrees) - degrees)
        targets = self._targets[np.arange(degrees.sum()) + np.repeat(shifts, degrees)]
        if appeal is None:
            shares = np.repeat(weights[nodes] / np.maximum(degrees, 1), degrees)
        else:
            source = np.repeat(np.arange(len(nodes)), degrees)
            totals = np.bincount(source, appeal[targets])
            shares = weights[nodes][source] * appeal[targets] / totals[source]
        return np.bincount(targets, shares, count).astype(np.float64, copy=False)


def heaviest(weights: Weights, limit: int) -> NDArray[np.intp]:
    """The nodes with most weight, in order; of equals, the first."""
    nodes = np.flatnonzero(weights > 0)
    if len(nodes) > limit:
        held = weights[nodes]
        nodes = nodes[held >= np.sort(held)[-limit]]
    return nodes[np.argsort(-weights[nodes], kind="stable")[:limit]]
