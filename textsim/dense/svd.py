"""The truncated SVD of a sparse matrix, by SciPy's ARPACK on its Gram matrix."""

import functools
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from textsim.metrics.kernels import CsrArrays, rows_of
from textsim.runtime.compiler import Array, kernel
from textsim.runtime.threads import single_threaded_blas, thread_count

_SMALL = 500  # up to this size, the Gram matrix is decomposed whole
_PART_ENTRIES, _MOST_PARTS = 500_000, 8
# As shares of the largest eigenvalue: what counts as zero, and the least that float32 finds well.
_ZERO, _FLOAT32_LIMIT = 1e-12, 1e-4


def truncated_svd(matrix: sparse.csr_matrix, count: int, tolerance: float) -> tuple[Array, Array]:
    """The largest singular values, falling, and their right vectors as columns. Both are zero beyond the rank."""
    is_wide = matrix.shape[0] < matrix.shape[1]
    tall = matrix.T.tocsr() if is_wide else matrix
    if tall.shape[1] <= max(_SMALL, 2 * count + 1):
        squares, found = linalg.eigh((tall.T @ tall).toarray())
    else:
        # Single precision is twice as quick, and enough unless the values span too many digits.
        for dtype in (np.float32, np.float64) if tolerance >= _FLOAT32_LIMIT else (np.float64,):
            squares, found = _leading_eigenvectors(tall, count, tolerance, dtype)
            if squares.min() >= _FLOAT32_LIMIT * squares.max():
                break
    order = np.argsort(-squares)[: min(count, int((squares > _ZERO * squares.max()).sum()))]
    values, vectors = np.zeros(count), np.zeros((matrix.shape[1], count))
    kept = np.sqrt(squares[order])
    found = tall @ (found[:, order] / kept) if is_wide else found[:, order]
    signs = np.where(found.max(axis=0) >= -found.min(axis=0), 1, -1)  # a singular vector's sign is arbitrary
    values[: len(kept)], vectors[:, : len(kept)] = kept, found * signs
    return values, vectors


@kernel
def _gram_product(rows: CsrArrays, first: int, last: int, vector: Array) -> Array:
    """Xᵀ(Xv) for some rows, each of which is read from memory once for both products."""
    product, zero = np.zeros_like(vector), vector[0] - vector[0]
    for row in range(first, last):
        start, end = rows.bounds[row], rows.bounds[row + 1]
        columns, values = rows.members[start:end], rows.values[start:end]
        even = odd = zero  # two sums, so that neither waits for the other
        for pair in range(len(columns) >> 1):
            even += values[2 * pair] * vector[columns[2 * pair]]
            odd += values[2 * pair + 1] * vector[columns[2 * pair + 1]]
        dot = even + odd + (values[-1] * vector[columns[-1]] if len(columns) & 1 else zero)
        for place in range(len(columns)):
            product[columns[place]] += dot * values[place]
    return product


def _leading_eigenvectors(
    matrix: sparse.csr_matrix, count: int, tolerance: float, dtype: type[np.float32 | np.float64]
) -> tuple[Array, Array]:
    size, peak = matrix.shape[1], max(matrix.data.max(), -matrix.data.min())
    rows = rows_of(matrix)._replace(values=np.divide(matrix.data, peak, out=np.empty(matrix.nnz, dtype)))
    # The parts do not depend on the number of threads, so neither does their sum.
    shares = np.linspace(0, matrix.nnz, min(matrix.nnz // _PART_ENTRIES + 1, _MOST_PARTS) + 1)
    parts = list(pairwise(np.searchsorted(rows.bounds, shares).tolist()))
    # One pool serves hundreds of products. Between them, idle BLAS threads would spin on its cores.
    with ThreadPoolExecutor(thread_count()) as pool, single_threaded_blas():

        def multiply(vector: Array) -> Array:
            return functools.reduce(np.add, pool.map(lambda part: _gram_product(rows, part[0], part[1], vector), parts))

        gram = LinearOperator((size, size), multiply, dtype=dtype)
        squares, vectors = eigsh(
            gram, count, tol=tolerance, v0=np.random.default_rng(0).normal(size=size).astype(dtype)
        )
    return squares.astype(np.float64) * peak**2, vectors
