"""DBSCAN's clusters from a stream of edges. Memory grows with the number of points, not of pairs."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textsim.join.kernels import Edges, Forest
from textsim.join.pairs import all_edges
from textsim.runtime.compiler import Array, inline, kernel

NOISE = -1


class Clusters(NamedTuple):
    labels: Array  # numbered in the order of their first core points
    is_core: Array


@inline
def _root(parents: Array, point: int) -> int:
    root = point
    while parents[root] != root:
        root = parents[root]
    while parents[point] != root:
        parents[point], point = root, parents[point]
    return root


@kernel
def _absorb(edges: Edges, weights: Array, counts: Array, parents: Array, min_samples: int, is_new: bool) -> Array:
    """Count new edges, and unite the ends of those between core points. Returns which edges are left over.

    A cluster's root is its first point.
    """
    if is_new:
        for edge in range(len(edges.firsts)):
            counts[edges.firsts[edge]] += weights[edges.seconds[edge]]
            counts[edges.seconds[edge]] += weights[edges.firsts[edge]]
    left = np.empty(len(edges.firsts), np.bool_)
    for edge in range(len(left)):
        point, other = edges.firsts[edge], edges.seconds[edge]
        left[edge] = min(counts[point], counts[other]) < min_samples
        if not left[edge]:
            root, other_root = _root(parents, point), _root(parents, other)
            parents[point] = parents[other] = parents[max(root, other_root)] = min(root, other_root)
    return left


@kernel
def _flatten(parents: Array) -> None:
    for point in range(len(parents)):
        _root(parents, point)


def _where(edges: Edges, chosen: Array) -> Edges:
    return Edges(*(array[chosen] for array in edges))


class Components:
    """A union-find of core points. Point i stands for `weights[i]` identical points.

    Two points have equal `parents` only if they are connected core points.
    """

    def __init__(self, weights: Array, min_samples: int) -> None:
        self._weights, self._min_samples = weights.astype(np.int64), min(min_samples, np.iinfo(np.int64).max)
        self.parents = np.arange(len(weights), dtype=np.int32)
        self.forest = Forest(self.parents, self._min_samples)

    def cluster(self, stream: Iterable[Edges]) -> Clusters:
        """Cluster the points, given each pair once. A border point joins its highest-scoring core point."""
        return self.label(*self.gather(stream))

    def cluster_around(self, is_core: Array, stream: Iterable[Edges]) -> Clusters:
        """`cluster`, where the core points are known already."""
        counts = np.where(is_core, self._min_samples, 0)
        unused = (self._unite(counts, edges, False) for edges in stream)
        touching = (_where(edges, is_core[edges.firsts] | is_core[edges.seconds]) for edges in unused)
        return self.label(counts, all_edges(touching))

    def _unite(self, counts: Array, edges: Edges, is_new: bool) -> Edges:
        return _where(edges, _absorb(edges, self._weights, counts, self.parents, self._min_samples, is_new))

    def gather(self, stream: Iterable[Edges]) -> tuple[Array, Edges]:
        """Read the edges, and connect the points that are known to be core points by then.

        Returns the weight near each point, exact up to min_samples, and the edges that have not been used.
        """
        counts = self._weights.copy()
        # An edge waits only while one of its ends has fewer than min_samples, so few can wait.
        return counts, all_edges(self._unite(counts, edges, True) for edges in stream)

    def label(self, counts: Array, waiting: Edges) -> Clusters:
        """Finish the clusters from the result of `gather`. `counts` must include the waiting edges already."""
        firsts, seconds, scores = self._unite(counts, waiting, False)
        _flatten(self.parents)
        is_core = counts >= self._min_samples
        numbers = np.cumsum(is_core & (self.parents == np.arange(len(counts)))) - 1
        labels = np.where(is_core, numbers[self.parents], NOISE)
        touching = is_core[firsts] | is_core[seconds]
        cores, borders = (np.where(is_core[firsts], *ends)[touching] for ends in ((firsts, seconds), (seconds, firsts)))
        order = np.lexsort((cores, -scores[touching], borders))
        best = order[np.unique(borders[order], return_index=True)[1]]
        labels[borders[best]] = labels[cores[best]]
        return Clusters(labels, is_core)
