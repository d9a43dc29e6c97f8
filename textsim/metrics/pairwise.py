"""Distances and similarities under every measure, for every kind of input that the measure suits."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from itertools import repeat
from typing import Any, NamedTuple, TypeVar, Unpack

import numpy as np
from scipy import sparse

from textsim.analysis.default import AnalyzerLike, as_analyzer
from textsim.choices import MeasureName
from textsim.errors import InputError
from textsim.metrics.catalog import CATALOG, DENSE, SETS, SPARSE, STRINGS, InputKind, Measure, find_measure
from textsim.metrics.dispatch import FORMULAS, GAP_RULES, Fill, shared_rule, vector_distances
from textsim.metrics.edits import SCORERS, composed, edit_distances
from textsim.metrics.inputs import (
    MeasureParams,
    PointLike,
    PointsLike,
    as_matrix,
    as_rows,
    check_suits,
    check_weights,
    term_matrix,
)
from textsim.metrics.kernels import measure_pair
from textsim.runtime.compiler import Array
from textsim.runtime.threads import map_threads, single_threaded_blas, stream_threads, thread_count

Distances = TypeVar("Distances", float, Array)

_BAGS = (str, set, frozenset)
_KERNEL_ARGUMENTS = {
    name: (GAP_RULES.get(name, shared_rule(name)), FORMULAS.get(name, -1), measure.is_binary, measure.range[1])
    for name, measure in CATALOG.items()
    if SETS in measure.inputs and not measure.parameters
}
_BLOCK_CELLS = 1 << 20
_BLOCK_ROWS = 256


def pairwise_distances(
    X: PointsLike, Y: PointsLike | None = None, metric: MeasureName = "cosine", **params: Unpack[MeasureParams]
) -> Array:
    """Compute the distance from each point of X to each point of Y.

    Args:
        X: An array or a sparse matrix with a row for each point, or a list of vectors, texts, token lists, sets, or
            mappings from terms to weights. A text is the counts of its terms or, for an edit distance, its characters.
        Y: The other points, in the same form. By default X again, and then the diagonal is 0.
        metric: The measure. The distance of a similarity, such as cosine, is 1 - similarity.
        **params: `p` for minkowski, by default 2. `covariance` for mahalanobis, by default that of X and Y together.
            `radius` for haversine, by default the Earth's in kilometres. `analyzer` for texts.

    Returns:
        An array with a row for each point of X and a column for each point of Y.

    Raises:
        InputError: If the measure is unknown or does not take these points or parameters, the vectors differ in
            length, or a value is NaN or infinite. Hamming and Levenshtein allow different lengths.

    Example:
        >>> pairwise_distances(["떡볶이", "떡복이"], ["떡볶이", "김밥"], "levenshtein").tolist()
        [[0.0, 3.0], [1.0, 3.0]]
    """
    job = _prepare(X, Y, find_measure(metric, **params), params)
    distances = np.empty((job.height, job.width))
    blocks = job.blocks()
    with single_threaded_blas(len(blocks) > 1):
        map_threads(lambda rows: job.write(rows[0], distances[slice(*rows)]), blocks)
    return distances


def distance_blocks(
    X: PointsLike, Y: PointsLike | None = None, metric: MeasureName = "cosine", **params: Unpack[MeasureParams]
) -> Iterator[tuple[int, Array]]:
    """Compute `pairwise_distances` a few megabytes at a time, for a result too large for memory.

    Args:
        X: The points, in any form that `pairwise_distances` takes.
        Y: The other points. By default X again.
        metric: The measure.
        **params: Its parameters, as for `pairwise_distances`.

    Returns:
        An iterator over the blocks of rows. Each item is the number of a block's first row, and its distances.

    Raises:
        InputError: As `pairwise_distances` does, before the first block.

    Example:
        >>> for first_row, block in distance_blocks(["사과", "사고"], metric="hamming"):
        ...     print(first_row, block.tolist())
        0 [[0.0, 1.0], [1.0, 0.0]]
    """
    job = _prepare(X, Y, find_measure(metric, **params), params)
    blocks = job.blocks()
    threads = min(thread_count(), len(blocks))
    return stream_threads(lambda rows: job.write(rows[0], np.empty((rows[1] - rows[0], job.width))), blocks, threads)


def distance(a: PointLike, b: PointLike, metric: MeasureName = "cosine", **params: Unpack[MeasureParams]) -> float:
    """Compute the distance between two points.

    Args:
        a: A vector, a text, a list of tokens, a set, or a mapping from terms to weights.
        b: The other point, in the same form.
        metric: The measure.
        **params: Its parameters, as for `pairwise_distances`. Mahalanobis needs `covariance`.

    Returns:
        The distance. For a similarity, such as cosine, it is 1 - similarity.

    Raises:
        InputError: If the measure is unknown or does not take these points or parameters, or a value is not finite.

    Example:
        >>> distance("떡볶이", "떡복이", "levenshtein")
        1.0
        >>> distance((3, 4), (0, 0), "euclidean")
        5.0
    """
    find_measure(metric, **params)
    quick = _quick_distance(a, b, metric, params.get("analyzer"))
    if not math.isnan(quick):
        return quick
    if metric == "mahalanobis" and params.get("covariance") is None:
        raise InputError("Two points tell nothing of a covariance. Pass covariance=numpy.cov(X, rowvar=False).")
    return float(pairwise_distances(_one_row(a, "a"), _one_row(b, "b"), metric, **params)[0, 0])


def similarity(a: PointLike, b: PointLike, metric: MeasureName = "cosine", **params: Unpack[MeasureParams]) -> float:
    """Compute how alike two points are.

    Args:
        a: A vector, a text, a list of tokens, a set, or a mapping from terms to weights.
        b: The other point, in the same form.
        metric: The measure.
        **params: Its parameters, as for `pairwise_distances`. Mahalanobis needs `covariance`.

    Returns:
        At most 1. For a similarity, such as cosine, its own value. For Hamming and Levenshtein, 1 - edits / the longer
        length. For any other distance, 1 / (1 + distance).

    Raises:
        InputError: If the measure is unknown or does not take these points or parameters, or a value is not finite.

    Example:
        >>> similarity("먹고 싶은 사과", "먹고 싶은 바나나", "jaccard")
        0.5
    """
    measure, apart = find_measure(metric, **params), distance(a, b, metric, **params)
    return float(similarity_from(measure, apart, _longer_length(a, b) if measure.is_edit else None))


def similarity_from(measure: Measure, distances: Distances, longer_length: int | None = None) -> Distances:
    """Convert distances to similarities, as `similarity` describes."""
    if measure.is_edit and longer_length:
        return 1 - distances / longer_length
    return 1 - distances if measure.is_similarity else 1 / (1 + distances)


def _quick_distance(a: Any, b: Any, name: str, analyzer: AnalyzerLike) -> float:
    """The distance of two strings, sets or float vectors. NaN where `pairwise_distances` must compute or refuse it."""
    if name in SCORERS and (type(a) is str or type(b) is str):
        return float(SCORERS[name](composed(a), composed(b))) if type(a) is type(b) else math.nan
    if name not in _KERNEL_ARGUMENTS:
        return math.nan
    if type(a) in _BAGS and type(b) in _BAGS:
        one, other = (Counter(as_analyzer(analyzer)(point) if type(point) is str else point) for point in (a, b))
        return bag_distance(one, other, name)
    if type(a) is type(b) is np.ndarray and a.ndim == 1 and a.shape == b.shape and a.dtype.kind == b.dtype.kind == "f":
        return _vector_distance(a.astype(float), b.astype(float), name)  # copies, of the one type that is compiled
    return math.nan


def bag_distance(one: Mapping[str, int], other: Mapping[str, int], name: str) -> float:
    """The distance between two bags of terms, each a mapping from a term to its count."""
    terms = {**one, **other}
    a, b = (np.fromiter(map(bag.get, terms, repeat(0)), float, len(terms)) for bag in (one, other))
    return _vector_distance(a, b, name)


def _vector_distance(a: Array, b: Array, name: str) -> float:
    distance = measure_pair(a, b, *_KERNEL_ARGUMENTS[name])
    return math.sqrt(distance) if name == "euclidean" else distance


def _longer_length(a: Any, b: Any) -> int:
    if isinstance(a, Set | Mapping) or isinstance(b, Set | Mapping):
        return len({*a, *b})
    return max(int(point.shape[-1]) if hasattr(point, "shape") else len(composed(point)) for point in (a, b))


def _one_row(point: Any, name: str) -> PointsLike:
    """One point as a collection of one."""
    if not sparse.issparse(point) and not hasattr(point, "__array__"):
        return [point]
    point = point if sparse.issparse(point) else np.asarray(point)
    if point.ndim != 1 and (point.ndim != 2 or point.shape[0] != 1):
        raise InputError(f"{name} has the shape {point.shape}, where one vector belongs. Use pairwise_distances.")
    return point.reshape(1, point.shape[-1])


class _Job(NamedTuple):
    """A distance matrix that is ready to be computed, a block of rows at a time."""

    fill: Fill
    height: int
    width: int
    is_square: bool

    def blocks(self) -> list[tuple[int, int]]:
        """The first and the end row of each block. They do not depend on the thread count, so rounding does not."""
        step = min(max(_BLOCK_CELLS // max(self.width, 1), 1), _BLOCK_ROWS)
        return [(first, min(first + step, self.height)) for first in range(0, self.height, step)]

    def write(self, first: int, out: Array) -> tuple[int, Array]:
        if out.size:
            self.fill(first, out)
        if self.is_square:
            np.fill_diagonal(out[:, first:], 0)
        return first, out


def _prepare(X: PointsLike, Y: PointsLike | None, measure: Measure, params: MeasureParams) -> _Job:
    kind, x = as_rows(X, "X")
    other_kind, y = (kind, x) if Y is None else as_rows(Y, "Y")
    height, width = (len(rows) if isinstance(rows, list) else (*rows.shape, 0)[0] for rows in (x, y))
    if any(isinstance(rows, list) and not rows for rows in (x, y)):
        return _Job(lambda first, out: None, height, width, False)
    return _Job(_choose_fill(measure, {kind, other_kind}, x, y, params), height, width, Y is None)


def _choose_fill(measure: Measure, kinds: set[InputKind], x: Any, y: Any, params: MeasureParams) -> Fill:
    """Check that the measure takes these points, convert them, and choose the code that compares them."""
    for kind in sorted(kinds):
        check_suits(measure, kind)
    if measure.is_edit and kinds <= {DENSE, STRINGS}:
        lengths = {getattr(rows, "shape", ())[1:] for rows in (x, y)}
        if measure.name != "hamming" or len(lengths) > 1 or () in lengths:
            return edit_distances(measure.name, *(rows if isinstance(rows, list) else rows.tolist() for rows in (x, y)))
    if kinds <= {SETS, STRINGS}:
        both = term_matrix(x if y is x else x + y, params.get("analyzer"), {})
        x, y = (both, both) if y is x else (both[: len(x)], both[len(x) :])
    elif not kinds <= {DENSE, SPARSE}:
        raise InputError("One side holds vectors and the other texts or sets. Give both in one form.")
    x, y = (as_matrix(x, "X"),) * 2 if y is x else (as_matrix(x, "X"), as_matrix(y, "Y"))
    if x.shape[1] != y.shape[1]:
        raise InputError(
            f"The vectors have {x.shape[1]} and {y.shape[1]} values. Make both with the same columns, as one fitted "
            "Vectorizer does."
        )
    if len(kinds) > 1:
        x, y = sparse.csr_matrix(x), sparse.csr_matrix(y)
    check_weights(measure, x)
    check_weights(measure, y)
    return vector_distances(measure, x, y, params)
