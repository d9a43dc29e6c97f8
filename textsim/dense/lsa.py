"""`LSA`: latent semantic analysis, by SciPy's ARPACK on the Gram matrix."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from textsim.analysis.analyzer import Analyzer
from textsim.dense.model import Frozen, freeze, unit_rows, weighted_sums
from textsim.errors import InputError
from textsim.estimator import Estimator
from textsim.metrics.catalog import DENSE, SPARSE
from textsim.metrics.inputs import as_analyzer, as_matrix, as_rows
from textsim.metrics.kernels import CsrArrays, rows_of
from textsim.runtime.compiler import Array, kernel
from textsim.runtime.threads import single_threaded_blas, thread_count
from textsim.validation import check_count, check_number
from textsim.vectors.matrices import SparseRows, columns_of, map_terms, move_columns
from textsim.vectors.vectorizer import Vectorizer

_SMALL = 500  # up to this size, the Gram matrix is decomposed whole
_PART_ENTRIES, _MOST_PARTS = 500_000, 8
_NOTHING, _SINGLE_REACH = 1e-12, 1e-4  # of the largest eigenvalue


def truncated_svd(matrix: Any, count: int, tolerance: float) -> tuple[Array, Array]:
    """The largest singular values, falling, and their right vectors as columns. Both are zero beyond the rank."""
    is_wide = matrix.shape[0] < matrix.shape[1]
    tall = matrix.T.tocsr() if is_wide else matrix
    if tall.shape[1] <= max(_SMALL, 2 * count + 1):
        squares, found = linalg.eigh((tall.T @ tall).toarray())
    else:
        # Single precision is twice as quick, and enough unless the values span too many digits.
        for dtype in (np.float32, np.float64) if tolerance >= _SINGLE_REACH else (np.float64,):
            squares, found = _leading_eigenvectors(tall, count, tolerance, dtype)
            if squares.min() >= _SINGLE_REACH * squares.max():
                break
    order = np.argsort(-squares)[: min(count, int((squares > _NOTHING * squares.max()).sum()))]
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


def _leading_eigenvectors(matrix: Any, count: int, tolerance: float, dtype: type[np.floating[Any]]) -> Any:
    size, peak = matrix.shape[1], max(matrix.data.max(), -matrix.data.min())
    rows = rows_of(matrix)._replace(values=np.divide(matrix.data, peak, out=np.empty(matrix.nnz, dtype)))
    # The parts do not depend on the number of threads, so neither does their sum.
    shares = np.linspace(0, matrix.nnz, min(matrix.nnz // _PART_ENTRIES + 1, _MOST_PARTS) + 1)
    parts = list(pairwise(np.searchsorted(rows.bounds, shares).tolist()))
    # One pool serves hundreds of products. Between them, idle BLAS threads would spin on its cores.
    with ThreadPoolExecutor(thread_count()) as pool, single_threaded_blas():

        def multiply(vector: Array) -> Any:
            return sum(pool.map(lambda part: _gram_product(rows, part[0], part[1], vector), parts))

        gram = LinearOperator((size, size), multiply, dtype=dtype)
        squares, vectors = eigsh(
            gram, count, tol=tolerance, v0=np.random.default_rng(0).normal(size=size).astype(dtype)
        )
    return squares.astype(np.float64) * peak**2, vectors


class LSA(Estimator):
    """Projects texts, or the rows of a matrix, on the leading right singular vectors of the training data.

    Texts become unit rows of (1 + ln tf) x smooth idf first. Dimensions beyond the rank of the data are zero.
    tolerance: ARPACK's, relative to each squared singular value. 0 asks for full precision.
    """

    def __init__(self, dimensions: int = 100, *, analyzer: Any = None, tolerance: float = 0.1) -> None:
        self.dimensions = dimensions
        self.analyzer = analyzer
        self.tolerance = tolerance

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        return self._project(self._fit(X))

    def transform(self, X: Any) -> Array:
        """The projections, as float32. X is of the kind that `fit` was given."""
        self._require_fit()
        if vectorizer := self._vectorizer:
            if sparse.issparse(X):
                raise InputError("This LSA was fitted on texts, and X is a matrix. Pass texts.")
            parts = map_terms(vectorizer._analyzer(), lambda terms: self._project(vectorizer._weigh_terms(terms)), X)
            return parts[0] if len(parts) == 1 else np.concatenate([self.components_.T[:0], *parts])
        matrix = as_matrix(X, "X")
        self._check_width(matrix.shape[1])
        return self._project(sparse.csr_matrix(matrix))

    def encode(self, texts: Iterable[Any]) -> Array:
        """A float32 row of unit length for each text, or of zeros for one without a known term."""
        self._text_vectorizer()
        return unit_rows(self.transform(texts))

    def _counts_encoder(self, terms: Sequence[str]) -> Callable[[SparseRows], Array]:
        """`encode`, for texts that are already counted in columns for these sorted terms."""
        vectorizer = self._text_vectorizer()
        columns = columns_of(terms, vectorizer.vocabulary_)
        return lambda counts: unit_rows(self._project(vectorizer._weigh_rows(move_columns(counts, columns))))

    def to_arrays(self) -> Frozen:
        """JSON settings and plain arrays, for `textsim.dense.from_arrays`."""
        vectorizer = self._text_vectorizer()
        arrays = {"components": self.components_, "singular_values": self.singular_values_, "idf": vectorizer.idf_}
        return freeze("lsa", as_analyzer(vectorizer.analyzer), {"terms": list(vectorizer.vocabulary_)}, arrays)

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, Array], analyzer: Analyzer) -> Self:
        terms, components, idf = settings["terms"], arrays["components"], arrays["idf"]
        if not components.shape[1:] == idf.shape == (len(terms),):
            raise InputError("The stored model's arrays do not match its terms. Fit it again.")
        model, vectorizer = cls(len(components), analyzer=analyzer), Vectorizer(analyzer, sublinear_tf=True)
        vectorizer.vocabulary_, vectorizer.idf_ = {term: column for column, term in enumerate(terms)}, idf
        model._vectorizer, model.singular_values_ = vectorizer, arrays["singular_values"]
        model.components_ = np.asfortranarray(components, np.float32)
        return model

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags, tags.input_tags.sparse = TransformerTags(preserves_dtype=["float32"]), True
        return tags

    def _fit(self, X: Any, terms: Sequence[str] | None = None) -> Any:
        """With `terms`, X holds the counts of texts."""
        dimensions = check_count(self.dimensions, "dimensions", 1)
        tolerance = check_number(self.tolerance, "tolerance", 0, 1)
        kind, rows = as_rows(X, "X")
        if terms is None and kind in (DENSE, SPARSE):
            vectorizer, matrix = None, sparse.csr_matrix(as_matrix(rows, "X"))
        else:
            vectorizer = Vectorizer(as_analyzer(self.analyzer), sublinear_tf=True)
            matrix = vectorizer.fit_transform(rows) if terms is None else vectorizer.fit_transform_counts(rows, terms)
        if matrix.nnz == 0 and (vectorizer or matrix.shape[1]):
            raise InputError("X holds no term, or only zeros, so there is nothing to learn. Fit on more data.")
        self._fit_width(None if vectorizer else matrix.shape)
        self.singular_values_, vectors = truncated_svd(matrix, dimensions, tolerance)
        self.components_, self._vectorizer = vectors.astype(np.float32).T, vectorizer
        return matrix

    def _project(self, matrix: Any) -> Array:
        return weighted_sums(matrix.data, matrix.indices, matrix.indptr, self.components_.T)

    def _text_vectorizer(self) -> Vectorizer:
        self._require_fit()
        if self._vectorizer is None:
            raise InputError(
                "This LSA was fitted on a matrix, so it knows no terms. Fit it on texts, or use transform."
            )
        return self._vectorizer
