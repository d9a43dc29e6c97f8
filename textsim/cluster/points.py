"""Neighbour queries for DBSCAN, by the fastest exact method for the points and the measure."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, cast

import numpy as np
from scipy import sparse

from textsim.choices import ClusterMetric, MeasureName
from textsim.errors import InputError
from textsim.join.kernels import Edges, Forest
from textsim.join.pairs import sparse_rows, stream_pairs
from textsim.join.rows import Classes, collapse_rows, lowest_passing, prepare_rows
from textsim.metrics.catalog import DENSE, find_measure
from textsim.metrics.formulas import MEASURES
from textsim.metrics.inputs import MeasureParams, PointsLike, as_matrix, as_rows
from textsim.metrics.pairwise import distance_blocks
from textsim.runtime.compiler import Array
from textsim.runtime.threads import share_out, stream_threads, thread_count
from textsim.search.neighbours import nearest_rows

_MOST_TREE_DIMENSIONS = 16  # beyond this, a tree looks at nearly every point anyway
_CELLS_A_BLOCK = 2_000_000


def _edges(firsts: Array, seconds: Array, distances: Array) -> Edges:
    upper = firsts < seconds
    return Edges(firsts[upper].astype(np.int32), seconds[upper].astype(np.int32), -distances[upper].astype(np.float64))


class Points:
    """Points under any measure. This base class computes every distance, a block at a time."""

    def __init__(self, values: Any, metric: ClusterMetric, params: MeasureParams) -> None:
        self.values, self.metric, self.params = values, metric, params
        self.count: int = len(values) if isinstance(values, list) else values.shape[0]

    @property
    def _measure_name(self) -> MeasureName:
        return cast(MeasureName, self.metric)  # the subclasses for "precomputed" compute no distances

    def select(self, rows: Array) -> Any:
        """A copy of some of the points."""
        if isinstance(self.values, list):
            return [self.values[row] for row in rows.tolist()]
        return (self.values.tocsr() if sparse.issparse(self.values) else self.values)[rows]

    def classes(self, eps: float) -> Classes:
        """Group identical points, which `pairs_within` then treats as one. Here, each point is its own class."""
        return Classes(np.arange(self.count), np.arange(self.count), np.ones(self.count, np.int64))

    def _blocks(self) -> Iterator[tuple[int, Array]]:
        return distance_blocks(self.values, None, self._measure_name, **self.params)

    def pairs_within(self, eps: float, classes: Classes, forest: Forest) -> Iterator[Edges]:
        """Stream the pairs of classes within `eps`. A nearer pair has a higher score."""
        if self.metric != "precomputed" and find_measure(self.metric).is_similarity:
            eps = 1 - lowest_passing(1 - eps)
        for first, block in self._blocks():
            rows, columns = np.nonzero(block[:, first:] <= eps)
            yield _edges(rows + first, columns + first, block[rows, columns + first])

    def kth_distances(self, k: int, chosen: Array) -> Array:
        """The distance from each chosen point to its k-th nearest other point. `chosen` is in rising order."""
        found = []
        for first, block in self._blocks():
            rows = chosen[slice(*np.searchsorted(chosen, [first, first + len(block)]))]
            distances = block[rows - first].astype(np.float64)
            distances[np.arange(len(rows)), rows] = -np.inf
            found.append(np.partition(distances, k, axis=1)[:, k])
        return np.concatenate(found)


class _SparsePoints(Points):
    """Sparse rows under a similarity that the join supports."""

    def classes(self, eps: float) -> Classes:
        return collapse_rows(self.values, MEASURES[self.metric]) if _suits_join(eps) else super().classes(eps)

    def pairs_within(self, eps: float, classes: Classes, forest: Forest) -> Iterator[Edges]:
        if not _suits_join(eps):
            return super().pairs_within(eps, classes, forest)
        return stream_pairs(prepare_rows(self.values, MEASURES[self.metric], classes.firsts), 1 - eps, forest=forest)

    def kth_distances(self, k: int, chosen: Array) -> Array:
        return nearest_rows(self.values[chosen], self.values, k + 1, self._measure_name)[0][:, k]


def _suits_join(eps: float) -> bool:
    """Whether eps is below 1. From 1 on, rows that share nothing are neighbours too, and the join misses those."""
    return bool(lowest_passing(1 - eps) > 0)


class _TreePoints(Points):
    """Dense points in few dimensions under a Minkowski distance, searched with a KD-tree."""

    @cached_property
    def _order(self) -> float:
        return float(find_measure(self.metric, **self.params).p or 0)

    def classes(self, eps: float) -> Classes:
        _, firsts, of_row, sizes = np.unique(self.values + 0.0, True, True, True, axis=0)  # adding turns -0.0 into 0.0
        order = np.argsort(firsts)
        return Classes(np.argsort(order)[of_row.ravel()], firsts[order], sizes[order])

    def pairs_within(self, eps: float, classes: Classes, forest: Forest) -> Iterator[Edges]:
        from scipy.spatial import cKDTree

        tree = cKDTree(self.values[classes.firsts])
        # In the tree's order, neighbouring points share a block, and have about as many neighbours as each other.
        sizes = tree.query_ball_point(tree.data[tree.indices[::16]], eps, self._order, return_length=True)
        bounds = np.concatenate([[0], np.cumsum(np.repeat(sizes, 16)[: tree.n])])

        def block_edges(block: tuple[int, int]) -> Edges:
            rows = tree.indices[slice(*block)]
            found = cKDTree(tree.data[rows]).sparse_distance_matrix(tree, eps, self._order, output_type="ndarray")
            return _edges(rows[found["i"]], found["j"], found["v"])

        return stream_threads(block_edges, share_out(bounds, _CELLS_A_BLOCK // 8, 1 << 30), thread_count())

    def kth_distances(self, k: int, chosen: Array) -> Array:
        from scipy.spatial import cKDTree

        tree = cKDTree(self.values)
        found: Array = tree.query(self.values[chosen], [k + 1], p=self._order, workers=thread_count())[0]
        return found[:, 0]


class _GivenDistances(Points):
    """A square matrix of distances. In a sparse one, a pair that is not stored is infinitely far apart."""

    def __init__(self, values: Any) -> None:
        values = sparse.csr_matrix(values, dtype=np.float64) if sparse.issparse(values) else np.asarray(values)
        stored = values.data if sparse.issparse(values) else values
        if values.ndim != 2 or values.shape[0] != values.shape[1] or stored.dtype.kind not in "fiub":
            raise InputError(
                f"Precomputed distances are a square matrix of numbers, and X has the shape {values.shape}."
            )
        if not stored.min(initial=0) >= 0:
            raise InputError("Negative values in data, or NaN: precomputed distances are 0 or more.")
        super().__init__(values, "precomputed", {})

    def _blocks(self) -> Iterator[tuple[int, Array]]:
        step = max(_CELLS_A_BLOCK // max(self.count, 1), 1)
        for first in range(0, self.count, step):  # a pair is as near as the nearer of its two entries
            yield first, np.minimum(self.values[first : first + step], self.values[:, first : first + step].T)


class _GivenSparseDistances(_GivenDistances):
    @cached_property
    def _pairs(self) -> Edges:
        entries = self.values.tocoo()
        edges = _edges(np.minimum(entries.row, entries.col), np.maximum(entries.row, entries.col), entries.data)
        order = np.argsort(-edges.scores, kind="stable")
        nearer = order[np.unique((edges.firsts.astype(np.int64) << 32 | edges.seconds)[order], return_index=True)[1]]
        return Edges(*(array[nearer] for array in edges))

    def pairs_within(self, eps: float, classes: Classes, forest: Forest) -> Iterator[Edges]:
        yield Edges(*(array[-self._pairs.scores <= eps] for array in self._pairs))

    def kth_distances(self, k: int, chosen: Array) -> Array:
        points, distances = np.concatenate(self._pairs[:2]), -np.tile(self._pairs.scores, 2)
        order = np.lexsort((distances, points))
        starts, ends = (np.searchsorted(points[order], chosen, side) for side in ("left", "right"))
        found: Array = np.append(distances[order], np.inf)[np.where(ends - starts >= k, starts + k - 1, -1)]
        return found


def as_points(X: PointsLike, metric: ClusterMetric, params: MeasureParams) -> Points:
    """Check the points, and choose how to search them."""
    if metric == "precomputed":
        return _GivenSparseDistances(X) if sparse.issparse(X) else _GivenDistances(X)
    measure, (kind, values) = find_measure(metric, **params), as_rows(X, "X")
    if kind != DENSE and metric in MEASURES:
        return _SparsePoints(sparse_rows({"X": values}, metric, params.get("analyzer"))[0], metric, {})
    if kind == DENSE and len(values) and not measure.is_edit:
        values = as_matrix(values, "X")
        if measure.p and values.shape[1] <= _MOST_TREE_DIMENSIONS:
            return _TreePoints(values, metric, params)
    return Points(values, metric, params)
