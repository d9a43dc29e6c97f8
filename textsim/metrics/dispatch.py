"""Choose how to compute each measure on two checked matrices, both dense or both sparse."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from textsim.metrics import kernels
from textsim.metrics.catalog import Measure
from textsim.metrics.formulas import COSINE, JACCARD, MEASURES
from textsim.metrics.geometry import great_circles, whitened
from textsim.metrics.inputs import Matrix, MeasureParams, stored_values
from textsim.metrics.kernels import Sizes, rows_of
from textsim.runtime.compiler import Array

# `fill(first, out)` writes into `out` the distances of the rows from `first` on.
Fill = Callable[[int, Array], None]

_TINY = 1e-200
_FREQUENT_SHARE = 0.03  # a column that this share of all pairs of rows have in common is multiplied by BLAS
_MAX_FREQUENT, _MIN_BLAS_ROWS = 64, 128
FORMULAS = {**MEASURES, "pearson": COSINE, "tanimoto": JACCARD}
_MINKOWSKI = {1.0: "manhattan", 2.0: "euclidean", math.inf: "chebyshev"}
GAP_RULES = {
    "euclidean": kernels.SQUARES,
    "sqeuclidean": kernels.SQUARES,
    "manhattan": kernels.ABSOLUTE,
    "chebyshev": kernels.LARGEST,
    "minkowski": kernels.POWER,
    "canberra": kernels.RELATIVE,
    "hamming": kernels.UNEQUAL,
}


def vector_distances(measure: Measure, x: Matrix, y: Matrix, params: MeasureParams) -> Fill:
    """Prepare the distances from the rows of x to those of y."""
    name, p = _MINKOWSKI.get(measure.p or 0, measure.name), float(params.get("p", 2))
    if name == "haversine":
        return great_circles(x, y, params.get("radius"))
    if name == "mahalanobis":
        return _dense_gaps("euclidean", p, *whitened(x, y, params.get("covariance")))
    if measure.is_similarity:
        return _similarities(measure, x, y)
    return _sparse_gaps(name, p, x, y) if sparse.issparse(x) else _dense_gaps(name, p, x, y)


def _sparse_gaps(name: str, p: float, x: sparse.csr_matrix, y: sparse.csr_matrix) -> Fill:
    rule, rows, others = GAP_RULES[name], rows_of(x), rows_of(y)
    columns, begin = _shared_columns(rule, x, y)
    sizes, other_sizes = kernels.gap_sizes(rule, p, rows), kernels.gap_sizes(rule, p, others)
    return lambda first, out: kernels.fill_gaps(
        rule, p, name == "euclidean", rows, sizes, others, columns, other_sizes, first, begin(first, out)
    )


def _shared_columns(
    rule: int, x: sparse.csr_matrix, y: sparse.csr_matrix
) -> tuple[kernels.CsrArrays, Callable[[int, Array], Array]]:
    """Divide the columns between BLAS, which multiplies the few frequent ones, and a kernel, which walks the rest.

    Returns the kernel's columns of y, and a function that starts a block of sums with BLAS's products.
    """
    by_column = y.tocsc()
    pairs = np.bincount(x.indices, minlength=x.shape[1]) * np.diff(by_column.indptr)
    worthwhile = rule in (kernels.PRODUCT, kernels.SQUARES) and min(x.shape[0], y.shape[0]) >= _MIN_BLAS_ROWS
    frequent = np.flatnonzero(worthwhile & (pairs > x.shape[0] * y.shape[0] * _FREQUENT_SHARE))
    frequent = frequent[np.argsort(-pairs[frequent], kind="stable")[:_MAX_FREQUENT]]
    left, right = x[:, frequent].toarray() * (1 + (rule == kernels.SQUARES)), by_column[:, frequent].T.toarray()
    sizes = np.diff(by_column.indptr)
    walked = np.ones(len(sizes), bool)
    walked[frequent] = False
    columns, kept = rows_of(by_column), np.repeat(walked, sizes)
    columns = kernels.CsrArrays(
        np.concatenate([[0], np.cumsum(sizes * walked)]), columns.members[kept], columns.values[kept]
    )

    def begin(first: int, out: Array) -> Array:
        if len(frequent):
            np.matmul(left[first : first + len(out)], right, out=out)
        else:
            out.fill(0)
        return out

    return columns, begin


def _dense_gaps(name: str, p: float, x: Array, y: Array) -> Fill:
    from scipy.spatial.distance import cdist

    def fill(first: int, out: Array) -> None:
        rows = x[first : first + len(out)]
        if x.shape[1] == 0:
            out[:] = 0
        elif name == "minkowski":
            cdist(rows, y, name, out=out, p=p)
            _redo_extreme_powers(rows, y, p, out)
        else:
            cdist(rows, y, "cityblock" if name == "manhattan" else name, out=out)
            if name == "hamming":  # SciPy gives the share
                np.rint(out * x.shape[1], out=out)

    return fill


def _redo_extreme_powers(x: Array, y: Array, p: float, out: Array) -> None:
    """Where SciPy's powers overflowed or vanished, measure again in units of the largest difference."""
    doubtful = (out <= 1e-280 ** (1 / p)) | (out == np.inf)
    for row in np.flatnonzero(doubtful.any(axis=1)):
        gaps = np.abs(y[doubtful[row]] - x[row])
        scales = gaps.max(axis=1, keepdims=True)
        out[row, doubtful[row]] = scales[:, 0] * ((gaps / np.where(scales, scales, 1)) ** p).sum(axis=1) ** (1 / p)


def shared_rule(similarity: str) -> int:
    """The kernels' rule for summing what two rows share under this similarity."""
    return kernels.MINIMUM if similarity == "weighted_jaccard" else kernels.PRODUCT


def _similarities(measure: Measure, x: Matrix, y: Matrix) -> Fill:
    rule, formula, highest = shared_rule(measure.name), FORMULAS[measure.name], measure.range[1]
    if rule == kernels.MINIMUM:  # BLAS has no sum of minima
        x, y = sparse.csr_matrix(x), sparse.csr_matrix(y)
    (x, own), (y, others) = sized(measure, x), sized(measure, y)
    if sparse.issparse(x):
        rows, (columns, begin) = rows_of(x), _shared_columns(rule, x, y)
        return lambda first, out: kernels.fill_similar(
            rule, formula, highest, rows, own, columns, others, first, begin(first, out)
        )

    def fill(first: int, out: Array) -> None:
        np.matmul(x[first : first + len(out)], y.T, out=out)
        kernels.to_distances(formula, out, own.sizes[first:], others.sizes, highest)

    return fill


def sized(measure: Measure, matrix: Matrix) -> tuple[Any, Sizes]:
    """Prepare a matrix for a similarity. Returns it, made binary or centred as needed, and the sizes of its rows."""
    if measure.is_binary:
        matrix = (matrix != 0) * 1.0 if isinstance(matrix, np.ndarray) else with_values(matrix, np.ones(matrix.nnz))
    matrix, offsets, sizes = _with_sums(measure, matrix)
    if FORMULAS[measure.name] == COSINE and stored_values(matrix[sizes < _TINY]).any():
        scales = np.where(sizes < _TINY, 2.0**600, 1)[:, None]  # keeps the angle, and stops squares from underflowing
        scaled = matrix * scales if isinstance(matrix, np.ndarray) else matrix.multiply(scales).tocsr()
        matrix, offsets, sizes = _with_sums(measure, scaled)
    sizes[sizes == 0] = 1  # an empty row shares nothing, so any size gives it a similarity of 0
    return matrix, Sizes(np.sqrt(sizes) if FORMULAS[measure.name] == COSINE else sizes, offsets)


def _with_sums(measure: Measure, matrix: Matrix) -> tuple[Matrix, Array, Array]:
    """The matrix, its rows' offsets, and each row's sum of squares (for weighted Jaccard, its plain sum)."""
    if measure.name == "pearson":
        return _centred(matrix)
    if isinstance(matrix, np.ndarray):
        return matrix, np.zeros(0), np.einsum("ij,ij->i", matrix, matrix)
    return matrix, np.zeros(0), _row_sums(matrix, matrix.data if measure.name == "weighted_jaccard" else matrix.data**2)


def _centred(matrix: Matrix) -> tuple[Matrix, Array, Array]:
    """Prepare rows for Pearson. Returns them with their offsets (see `Sizes`) and their squared norms about the mean.

    A row's first value is subtracted before its mean, so that a constant row becomes exactly zero.
    """
    width = max(matrix.shape[1], 1)
    if isinstance(matrix, np.ndarray):
        matrix = matrix - matrix[:, :1]
        matrix -= matrix.sum(axis=1, keepdims=True) / width
        return matrix, np.zeros(0), np.einsum("ij,ij->i", matrix, matrix)
    # Only rows without zeros are shifted. That keeps the matrix sparse, and only their mean can dwarf their spread.
    lengths, shifts = np.diff(matrix.indptr), np.zeros(matrix.shape[0])
    shifts[lengths == width] = matrix.data[matrix.indptr[:-1][lengths == width]]
    values = matrix.data - np.repeat(shifts, lengths)
    means = _row_sums(matrix, values) / width
    squares = _row_sums(matrix, (values - np.repeat(means, lengths)) ** 2) + (width - lengths) * means**2
    return with_values(matrix, values), means * math.sqrt(width), squares


def with_values(matrix: sparse.csr_matrix, values: Array) -> sparse.csr_matrix:
    """A matrix with other values in the same places."""
    return sparse.csr_matrix((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def _row_sums(matrix: sparse.csr_matrix, values: Array) -> Array:
    sums: Array = with_values(matrix, values) @ np.ones(matrix.shape[1])
    return sums
