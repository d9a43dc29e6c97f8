"""`LSA`: latent semantic analysis."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse

from textsim.analysis.analyzer import Analyzer
from textsim.arguments import check_count, check_number
from textsim.dense.frozen import Frozen, freeze, unit_rows, weighted_sums
from textsim.dense.svd import truncated_svd
from textsim.errors import InputError
from textsim.estimator import Estimator
from textsim.metrics.catalog import DENSE, SPARSE
from textsim.metrics.inputs import as_analyzer, as_matrix, as_rows
from textsim.runtime.compiler import Array
from textsim.vectors.matrices import SparseRows, columns_of, map_terms, move_columns
from textsim.vectors.vectorizer import Vectorizer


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
