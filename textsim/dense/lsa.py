"""`LSA`: latent semantic analysis."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.default import AnalyzerLike, as_analyzer
from textsim.analysis.terms import Terms
from textsim.dense.model import Frozen, freeze, unit_rows, weighted_sums
from textsim.dense.svd import truncated_svd
from textsim.errors import InputError
from textsim.estimator import Estimator
from textsim.metrics.catalog import DENSE, SPARSE
from textsim.metrics.inputs import as_matrix, as_rows
from textsim.runtime.compiler import Array
from textsim.validation import check_count, check_number
from textsim.vectors.matrices import SparseRows, columns_of, count_rows, map_terms, move_columns
from textsim.vectors.vectorizer import TextOrTokens, Vectorizer

Data: TypeAlias = Iterable[TextOrTokens] | ArrayLike | sparse.spmatrix


class LSA(Estimator):
    """Projects texts, or the rows of a matrix, on the leading right singular vectors of the training data.

    Texts become unit rows of (1 + ln tf) x smooth idf first.

    Args:
        dimensions: The length of a vector. Dimensions beyond the rank of the data are zero.
        analyzer: An `Analyzer`, or a tokenizer's name or function. The default is `Analyzer()`.
        tolerance: ARPACK's, relative to each squared singular value. 0 asks for full precision.

    Attributes:
        components_: The singular vectors, one to a row.
        singular_values_: Their values, largest first.

    Example:
        >>> lsa = LSA(2).fit(["강아지 산책 사료", "개 산책 사료", "금리 물가 환율", "금리 주식 환율"])
        >>> puppy, dog = lsa.encode(["강아지", "개"])
        >>> round(float(puppy @ dog), 2)
        1.0
    """

    def __init__(self, dimensions: int = 100, *, analyzer: AnalyzerLike = None, tolerance: float = 0.1) -> None:
        self.dimensions = dimensions
        self.analyzer = analyzer
        self.tolerance = tolerance

    def fit(self, X: Data, y: object = None) -> Self:
        """Learn the singular vectors.

        Args:
            X: Texts (strings, or lists of tokens), or a matrix with a row for each.
            y: Ignored; scikit-learn passes it.

        Returns:
            This model.

        Raises:
            InputError: If an option is wrong, or X holds no term or only zeros.
        """
        self._fit(X)
        return self

    def fit_transform(self, X: Data, y: object = None) -> Array:
        """Do `fit` and `transform`, analysing the texts only once.

        Args:
            X: Texts (strings, or lists of tokens), or a matrix with a row for each.
            y: Ignored; scikit-learn passes it.

        Returns:
            A float32 row of projections for each row of X.

        Raises:
            InputError: If an option is wrong, or X holds no term or only zeros.
        """
        return self._project(self._fit(X))

    def fit_counts(self, counts: sparse.csr_matrix, terms: Sequence[str]) -> Self:
        """Do `fit` for texts that are already counted. The model then takes texts.

        Args:
            counts: How often each term (a column) occurs in each text (a row).
            terms: The term of each column, as the model's analyzer gives it.

        Returns:
            This model.

        Raises:
            InputError: If the terms do not match the columns, or all counts are zero.

        Example:
            >>> LSA(2).fit_counts(sparse.csr_matrix([[2, 0], [0, 1]]), ["배", "사과"]).encode(["사과를"]).shape
            (1, 2)
        """
        self._fit(counts, terms)
        return self

    def transform(self, X: Data) -> Array:
        """Project rows, without scaling them to unit length.

        Args:
            X: Texts or a matrix, whichever `fit` was given.

        Returns:
            A float32 row for each row of X.

        Raises:
            InputError: If X is of the other kind, or has other columns.
            NotFittedError: If it has not been fitted.
        """
        self._require_fit()
        vectorizer = self._vectorizer
        if vectorizer:
            if sparse.issparse(X):
                raise InputError("This LSA was fitted on texts, and X is a matrix. Pass texts.")

            def project(terms: Terms) -> Array:
                return self._project(vectorizer.weigh_rows(count_rows(terms, vectorizer.vocabulary_)))

            parts = map_terms(as_analyzer(vectorizer.analyzer), project, cast(Iterable[TextOrTokens], X))
            return parts[0] if len(parts) == 1 else np.concatenate([self.components_.T[:0], *parts])
        matrix = as_matrix(X, "X")
        self._check_width(matrix.shape[1])
        return self._project(sparse.csr_matrix(matrix))

    def encode(self, texts: Iterable[TextOrTokens]) -> Array:
        """Turn texts into vectors whose dot products are cosines.

        Args:
            texts: Strings, or lists of ready-made tokens.

        Returns:
            A float32 row of unit length for each text, or of zeros for one without a known term.

        Raises:
            InputError: If it was fitted on a matrix, and so knows no terms.
            NotFittedError: If it has not been fitted.
        """
        self._text_vectorizer()
        return unit_rows(self.transform(texts))

    def counts_encoder(self, terms: Sequence[str]) -> Callable[[SparseRows], Array]:
        """Make a function like `encode` for texts that are already counted.

        Args:
            terms: The term of each column of the counts, sorted.

        Returns:
            A function from the counts, as a CSR matrix or its arrays, to their vectors.

        Raises:
            InputError: If it was fitted on a matrix, and so knows no terms.
            NotFittedError: If it has not been fitted.
        """
        vectorizer = self._text_vectorizer()
        columns = columns_of(terms, vectorizer.vocabulary_)
        return lambda counts: unit_rows(self._project(vectorizer.weigh_rows(move_columns(counts, columns))))

    def to_arrays(self) -> Frozen:
        """Describe the model without pickle, for `textsim.dense.from_arrays`.

        Returns:
            `settings` of JSON values, and `arrays` of numbers.

        Raises:
            InputError: If it was fitted on a matrix, and so knows no terms.
            NotFittedError: If it has not been fitted.
        """
        vectorizer = self._text_vectorizer()
        arrays = {"components": self.components_, "singular_values": self.singular_values_, "idf": vectorizer.idf_}
        return freeze("lsa", as_analyzer(vectorizer.analyzer), {"terms": list(vectorizer.vocabulary_)}, arrays)

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, Array], analyzer: Analyzer) -> Self:
        """Rebuild a model. `textsim.dense.from_arrays` picks the class and the analyzer, and calls this.

        Args:
            settings: The JSON values of `to_arrays`.
            arrays: Its arrays.
            analyzer: The analyzer that the model was made with.

        Returns:
            The model.

        Raises:
            InputError: If the arrays do not match the settings.
        """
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

    def _fit(self, X: Data, terms: Sequence[str] | None = None) -> sparse.csr_matrix:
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

    def _project(self, matrix: sparse.csr_matrix | SparseRows) -> Array:
        return weighted_sums(matrix.data, matrix.indices, matrix.indptr, self.components_.T)

    def _text_vectorizer(self) -> Vectorizer:
        self._require_fit()
        if self._vectorizer is None:
            raise InputError(
                "This LSA was fitted on a matrix, so it knows no terms. Fit it on texts, or use transform."
            )
        return self._vectorizer
