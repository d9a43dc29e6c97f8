"""The k nearest rows of a matrix: on the top-k kernel where it applies, and otherwise block by block."""

import math
from typing import Any, NamedTuple, Unpack

import numpy as np
from scipy import sparse

from textsim.choices import MeasureName
from textsim.errors import InputError
from textsim.metrics.catalog import Measure, find_measure
from textsim.metrics.dispatch import sized
from textsim.metrics.formulas import JACCARD, MEASURES
from textsim.metrics.inputs import MeasureParams, PointsLike, as_matrix
from textsim.metrics.kernels import ROUNDING
from textsim.metrics.pairwise import distance_blocks
from textsim.runtime.bits import LANES
from textsim.runtime.compiler import Array
from textsim.search.impacts import Collection, Statistics, bound_postings
from textsim.search.topk import rank
from textsim.search.weights import WeightedQueries
from textsim.validation import check_count
from textsim.vectors.counts import Postings

_FORMULAS = {**MEASURES, "tanimoto": JACCARD}
_SMALLEST = 1e-200  # the kernel divides by weights
_SMALLEST_SCALED = 1e-40


class Nearest(NamedTuple):
    """The nearest points of each query. Both arrays have a row for each query, with the nearest point first.

    Attributes:
        distances: The distances to those points.
        rows: Their row numbers.
    """

    distances: Array
    rows: Array


def nearest_rows(
    X: PointsLike, Y: Any, k: int, metric: MeasureName = "cosine", **params: Unpack[MeasureParams]
) -> Nearest:
    """Find the k nearest points of Y for each point of X, exactly. Of equally near points, the earlier comes first.

    Args:
        X: The queries, in any form that `pairwise_distances` takes. Non-negative sparse matrices are fastest.
        Y: The points to search, in the same form.
        k: How many to find for each query. If Y has fewer, all are given.
        metric: The measure.
        **params: Its parameters, as for `pairwise_distances`.

    Returns:
        The distances and the row numbers in Y, nearest first.

    Raises:
        InputError: If `k` is below 1, or as `pairwise_distances` does.

    Example:
        >>> distances, rows = nearest_rows(["떡복이"], ["김밥", "떡볶이"], k=1, metric="levenshtein")
        >>> distances.tolist(), rows.tolist()
        ([[1.0]], [[1]])
    """
    measure, k = find_measure(metric, **params), check_count(k, "k", 1)
    if sparse.issparse(X) and sparse.issparse(Y):
        X, Y = as_matrix(X, "X"), as_matrix(Y, "Y")
        if X.shape[1] != Y.shape[1]:
            raise InputError(f"X has {X.shape[1]} columns and Y has {Y.shape[1]}. Make both with one Vectorizer.")
        if suits_kernel(X, measure) and suits_kernel(Y, measure):
            return RowIndex(Y, measure).nearest(X, k)
    k = min(k, Y.shape[0] if sparse.issparse(Y) else len(Y))
    parts = [_smallest(block, k) for _, block in distance_blocks(X, Y, metric, **params)]
    return Nearest(
        *map(np.concatenate, zip(Nearest(np.zeros((0, k)), np.zeros((0, k), np.int64)), *parts, strict=True))
    )


def _smallest(block: Array, k: int) -> Nearest:
    rows = np.empty((len(block), k), np.int64)
    for place, distances in enumerate(block if k else ()):
        near = np.flatnonzero(distances <= np.partition(distances, k - 1)[k - 1])
        rows[place] = near[np.argsort(distances[near], kind="stable")[:k]]
    return Nearest(np.take_along_axis(block, rows, axis=1), rows)


def suits_kernel(matrix: Any, measure: Measure) -> bool:
    """Whether the top-k kernel can take this checked matrix: sparse, with values that the measure sees as positive."""
    if not sparse.issparse(matrix) or measure.name not in _FORMULAS or matrix.nnz == 0:
        return False
    return measure.is_binary or bool(matrix.data.min() > (0 if measure.name == "cosine" else _SMALLEST_SCALED))


class RowIndex:
    """An inverted index over the rows of a checked matrix that `suits_kernel`."""

    def __init__(self, matrix: sparse.csr_matrix, measure: Measure) -> None:
        self._measure = measure
        # The kernel sums in fixed point, so the smallest weight is scaled to about 1, by a power of two.
        self._scale = 2.0 ** -math.frexp(max(matrix.data.min(), 1e-30 * matrix.data.max(), _SMALLEST_SCALED))[1]
        weighted, sizes = self._weigh(matrix)
        columns, (height, width) = weighted.tocsc(), matrix.shape
        keys, bounds = np.zeros(width, np.int64), columns.indptr.astype(np.int64)
        postings = Postings(keys, bounds, columns.indices.astype(np.uint32), columns.data)
        # The kernel breaks ties by id, so each row's id is its number, in five digits that are never zero.
        ids = np.zeros((height, 6), np.uint8)
        ids[:, :5] = (np.arange(height)[:, None] >> np.arange(28, -1, -7) & 127) + 1
        collection = Collection(np.zeros((1, height), np.int32), ids.ravel(), np.arange(height + 1) * 6)
        formula, statistics = _FORMULAS[measure.name], Statistics(height, np.ones(1), np.zeros((1, 2)))
        self._index = bound_postings(
            postings, collection, formula, statistics, np.ones(width), 1.0, np.ones(height), sizes
        )

    def nearest(self, matrix: sparse.csr_matrix, k: int) -> Nearest:
        """The k nearest rows for each row of `matrix`, which suits the kernel too. It may have more columns."""
        height = self._index.slots
        k, everything = min(k, height), np.full(-(-height // LANES), -1, np.int64)
        everything[-1] = (1 << height % LANES) - 1 if height % LANES else -1
        ranking = rank(self._index, self._queries(matrix), k, everything)
        found = np.arange(k) < ranking.sizes[:, None]
        distances, rows = np.ones(found.shape), np.empty(found.shape, np.int64)
        distances[found], rows[found] = 1 - ranking.scores, ranking.documents
        distances[distances < ROUNDING] = 0
        for query in np.flatnonzero(ranking.sizes < k):  # the rest share nothing, and are all equally far
            size = ranking.sizes[query]
            rows[query, size:] = sorted(set(range(k)).difference(rows[query, :size].tolist()))[: k - size]
        return Nearest(distances, rows)

    def _weigh(self, matrix: sparse.csr_matrix) -> tuple[sparse.csr_matrix, Array]:
        is_cosine = self._measure.name == "cosine"
        weighted, (sizes, _) = sized(self._measure, matrix * (1.0 if is_cosine else self._scale))
        if is_cosine:
            weighted.data /= np.repeat(sizes, np.diff(weighted.indptr))
            sizes = np.ones(len(sizes))
        np.maximum(weighted.data, _SMALLEST, out=weighted.data)
        return weighted, sizes

    def _queries(self, matrix: sparse.csr_matrix) -> WeightedQueries:
        weighted, sizes = self._weigh(matrix)
        weighted.resize(len(sizes), len(self._index.steps))
        values, terms = weighted.data, weighted.indices.astype(np.int64)
        if self._measure.name == "weighted_jaccard":  # a cap of exactly 1 would mean a set
            weights, caps = np.ones(len(values)), np.where(values == 1, np.nextafter(1, 0), values)
        else:
            weights, caps = values, np.full(len(values), 1.0 if self._measure.is_binary else np.inf)
        formula, bounds = _FORMULAS[self._measure.name], weighted.indptr.astype(np.int64)
        return WeightedQueries(formula, bounds, sizes, terms, weights, caps, terms, terms * 0, terms * 0)
