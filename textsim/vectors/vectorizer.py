"""`Vectorizer`: texts to sparse matrices."""

import dataclasses
import numbers
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse

from textsim.analysis.default import AnalyzerLike, as_analyzer
from textsim.analysis.terms import Terms
from textsim.choices import IDFS, NORMS, WEIGHTINGS, Idf, Norm, Weighting
from textsim.errors import InputError, NotFittedError
from textsim.estimator import Estimator
from textsim.runtime.compiler import Array
from textsim.validation import check_choice, check_count, check_number
from textsim.vectors import weights as formulas
from textsim.vectors.matrices import SparseRows, columns_of, count_matrix, count_rows, map_terms, no_rows, to_csr
from textsim.vectors.sklearn_options import refuse_sklearn_options, refusing_sklearn_options
from textsim.vectors.weights import column_totals, normalise_rows, row_sums

TextOrTokens = str | Sequence[str]

_NESTED = "analyzer__"
_IDFS = {"smooth": formulas.smooth_idf, "classic": formulas.classic_idf}
# The options that only some weightings use, each with its default and those weightings.
_PARTIAL_OPTIONS = {
    "idf": ("smooth", ("tfidf",)),
    "sublinear_tf": (False, ("tfidf", "count")),
    "k1": (formulas.DEFAULT_K1, ("bm25",)),
    "b": (formulas.DEFAULT_B, ("bm25",)),
}


class Vectorizer(Estimator):
    """Turns texts, or lists of tokens, into a SciPy CSR matrix with a column for each term in sorted order.

    Args:
        analyzer: An `Analyzer`, or a tokenizer's name or function. The default is `Analyzer()`.
        weighting: "count" (bag of words), "binary", "tfidf" or "bm25".
        idf: For TF-IDF, "smooth", ln((1 + n) / (1 + df)) + 1, or "classic", ln(n / (1 + df)).
        sublinear_tf: Whether "tfidf" and "count" use 1 + ln(tf).
        norm: "l1", "l2" or None. "auto" is "l2" for TF-IDF and None for the others.
        min_df: Keep terms in at least this many documents (int), or this share of them (float).
        max_df: Keep terms in at most this many documents (int), or this share of them (float).
        max_features: Of those, keep so many that occur most often. A tie goes to the term that sorts first.
        k1: BM25 weighs idf x tf / (tf + k1 (1 - b + b x length / mean length)).
        b: How much a text's length counts in that formula, from 0 to 1.

    Attributes:
        vocabulary_: Each term's column.
        idf_: Each column's inverse document frequency.
        mean_length_: The mean number of kept terms in a text.

    Raises:
        InputError: If it gets an argument that only scikit-learn's vectorizers have. The message shows our spelling.

    Example:
        >>> vectorizer = Vectorizer(weighting="count")
        >>> vectorizer.fit_transform(["사과와 배", "사과, 사과"]).toarray().tolist()
        [[1, 1], [0, 2]]
        >>> vectorizer.vocabulary_
        {'배': 0, '사과': 1}
    """

    @refusing_sklearn_options
    def __init__(
        self,
        analyzer: AnalyzerLike = None,
        *,
        weighting: Weighting = "tfidf",
        idf: Idf = "smooth",
        sublinear_tf: bool = False,
        norm: Norm | None = "auto",
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        k1: float = formulas.DEFAULT_K1,
        b: float = formulas.DEFAULT_B,
    ) -> None:
        self.analyzer = analyzer
        self.weighting = weighting
        self.idf = idf
        self.sublinear_tf = sublinear_tf
        self.norm = norm
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.k1 = k1
        self.b = b

    def fit(self, texts: Iterable[TextOrTokens], y: object = None) -> Self:
        """Learn the terms and their weights.

        Args:
            texts: Strings, or lists of ready-made tokens.
            y: Ignored; scikit-learn passes it.

        Returns:
            This vectorizer.

        Raises:
            InputError: If a text or an option is wrong, an option has no effect with the weighting, or no term is kept.
        """
        self._fit_texts(texts)
        return self

    def fit_transform(self, texts: Iterable[TextOrTokens], y: object = None) -> sparse.csr_matrix:
        """Do `fit` and `transform`, analysing the texts only once.

        Args:
            texts: Strings, or lists of ready-made tokens.
            y: Ignored; scikit-learn passes it.

        Returns:
            A row for each text and a column for each term.

        Raises:
            InputError: If a text or an option is wrong, an option has no effect with the weighting, or no term is kept.
        """
        return self._weigh(self._fit_texts(texts))

    def transform(self, texts: Iterable[TextOrTokens]) -> sparse.csr_matrix:
        """Turn texts into rows. Terms that `fit` did not keep are left out.

        Args:
            texts: Strings, or lists of ready-made tokens.

        Returns:
            A row for each text and a column for each term.

        Raises:
            InputError: If a text is neither a string nor a list of strings.
            NotFittedError: If it has not been fitted.

        Example:
            >>> Vectorizer().fit(["사과와 배"]).transform(["사과와 귤"]).toarray().tolist()
            [[0.0, 1.0]]
        """
        self._require_vocabulary()
        parts = map_terms(as_analyzer(self.analyzer), self._weigh_terms, texts) or [self.weigh_rows(no_rows())]
        return self._without_zeros(to_csr(parts, len(self.vocabulary_)))

    def fit_transform_counts(self, counts: sparse.csr_matrix, terms: Sequence[str]) -> sparse.csr_matrix:
        """Do `fit_transform` for texts that are already counted.

        Args:
            counts: How often each term (a column) occurs in each text (a row).
            terms: The term of each column.

        Returns:
            The weighted rows, with only the columns that are kept.

        Raises:
            InputError: If the terms do not match the columns, an option is wrong, or no term is kept.
        """
        if counts.shape[1] != len(terms):
            raise InputError(f"There are {len(terms)} terms for {counts.shape[1]} columns. Give one for each.")
        return self._weigh(self._fit_terms(counts.tocsr(), terms))

    def fit_totals(self, documents: int, frequencies: Array, occurrences: Array) -> Array:
        """Learn the weights from totals alone, for counts that are too large to hold or whose terms have no names.

        This sets no `vocabulary_`, so go on with `transform_counts`.

        Args:
            documents: The number of texts.
            frequencies: For each term, the number of texts that have it.
            occurrences: For each term, how often it occurs in all.

        Returns:
            The places of the terms that are kept, in rising order.

        Raises:
            InputError: If an option is wrong, or no term is kept.

        Example:
            >>> Vectorizer(min_df=2).fit_totals(3, np.array([1, 3, 2]), np.array([1, 5, 2])).tolist()
            [1, 2]
        """
        self.check_options()
        fewest, most = (_document_count(getattr(self, name), name, documents) for name in ("min_df", "max_df"))
        kept = np.flatnonzero((frequencies >= fewest) & (frequencies <= most))
        if len(frequencies) and not len(kept):
            raise InputError("min_df and max_df leave no term. Lower min_df or raise max_df.")
        if self.max_features is not None:
            totals = (frequencies if self.weighting == "binary" else occurrences)[kept].astype(np.int64)
            kept = np.sort(kept[np.argsort(-totals, kind="stable")[: self.max_features]])
        self.idf_ = (formulas.bm25_idf if self.weighting == "bm25" else _IDFS[self.idf])(documents, frequencies[kept])
        self.mean_length_ = float(occurrences[kept].sum() / max(documents, 1))
        vars(self).pop("vocabulary_", None)
        return kept

    def transform_counts(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        """Do `transform` for texts that are already counted.

        Args:
            counts: A row for each text, and a column for each term that fitting kept.

        Returns:
            The weighted rows.

        Raises:
            InputError: If the number of columns is wrong.
            NotFittedError: If it has not been fitted.
        """
        self._require_fit()
        if counts.shape[1] != len(self.idf_):
            raise InputError(f"There are {counts.shape[1]} columns for {len(self.idf_)} terms. Give one for each.")
        return self._weigh(counts.tocsr())

    def weigh_rows(self, counts: SparseRows) -> SparseRows:
        """Do `transform_counts` on the bare arrays of a CSR matrix, unchecked. That is quicker for a few rows.

        Args:
            counts: The `data`, `indices` and `indptr` of the counts.

        Returns:
            The same, with weights in place of the counts.
        """
        values, columns, bounds = counts
        if self.weighting == "tfidf":
            values = (formulas.sublinear(values) if self.sublinear_tf else values) * self.idf_.take(columns)
        elif self.weighting == "bm25":
            damping = formulas.bm25_damping(row_sums(values, bounds), self.mean_length_, self.k1, self.b)
            values = formulas.saturated(values, np.repeat(damping, np.diff(bounds))) * self.idf_.take(columns)
        elif self.sublinear_tf:
            values = formulas.sublinear(values)
        else:
            values = values.astype(np.int64) if self.weighting == "count" else np.ones(len(values), np.int64)
        norm = self.norm
        if norm == "auto":
            norm = "l2" if self.weighting == "tfidf" else None
        if norm:
            values = values.astype(np.float64, copy=False)
            normalise_rows(values, bounds, norm == "l2")
        return SparseRows(values, columns, bounds)

    def check_options(self) -> None:
        """Check the options without fitting.

        Raises:
            InputError: If an option is wrong, or has no effect with the weighting.
        """
        check_choice(self.weighting, "weighting", WEIGHTINGS)
        check_choice(self.idf, "idf", IDFS)
        check_choice(self.norm, "norm", (*NORMS, None))
        formulas.check_bm25(self.k1, self.b)
        if self.max_features is not None:
            check_count(self.max_features, "max_features", 1)
        for name, (default, weightings) in _PARTIAL_OPTIONS.items():
            if self.weighting not in weightings and getattr(self, name) != default:
                raise InputError(
                    f"{name} has no effect with the weighting {self.weighting!r}. "
                    f"Leave it out, or use the weighting {' or '.join(map(repr, weightings))}."
                )

    def one_hot(self, text: TextOrTokens) -> sparse.csr_matrix:
        """Encode one text token by token.

        Args:
            text: A string, or a list of ready-made tokens.

        Returns:
            A row for each token, with a 1 in its term's column. An unknown term's row is empty.

        Raises:
            NotFittedError: If it has not been fitted.

        Example:
            >>> Vectorizer().fit(["사과와 배"]).one_hot("사과, 귤, 배").toarray().tolist()
            [[0, 1], [0, 0], [1, 0]]
        """
        self._require_vocabulary()
        terms = self._terms([text])[0]
        columns = columns_of(terms.vocabulary, self.vocabulary_).take(terms.numbers)
        rows = np.flatnonzero(columns >= 0)
        shape = len(columns), len(self.vocabulary_)
        return sparse.csr_matrix((np.ones(len(rows), np.int64), (rows, columns[rows])), shape=shape)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """List the terms.

        Args:
            input_features: Ignored; scikit-learn passes it.

        Returns:
            The term of each column.

        Raises:
            NotFittedError: If it has not been fitted.
        """
        self._require_vocabulary()
        return np.array(list(self.vocabulary_), dtype=object)

    def set_params(self, **params: Any) -> Self:
        """Change options.

        Args:
            **params: New values by name. One such as `analyzer__ngram_range` replaces the analyzer by a changed copy.

        Returns:
            This vectorizer.

        Raises:
            InputError: If there is no such option.
        """
        options = {name.removeprefix(_NESTED): params.pop(name) for name in list(params) if name.startswith(_NESTED)}
        refuse_sklearn_options(params)
        super().set_params(**params)
        if options:
            known = [field.name for field in dataclasses.fields(as_analyzer(self.analyzer))]
            unknown = options.keys() - known
            if unknown:
                raise InputError(f"Analyzer has no option {min(unknown)!r}. It has {', '.join(known)}.")
            self.analyzer = dataclasses.replace(as_analyzer(self.analyzer), **options)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=[])
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _terms(self, texts: Iterable[TextOrTokens]) -> list[Terms]:
        return as_analyzer(self.analyzer).map(lambda analysis: analysis.terms, texts)

    def _fit_texts(self, texts: Iterable[TextOrTokens]) -> sparse.csr_matrix:
        self.check_options()
        batches = self._terms(texts)
        terms = sorted(set().union(*(batch.vocabulary for batch in batches)))
        vocabulary = dict(zip(terms, range(len(terms)), strict=True))
        return self._fit_terms(count_matrix(batches, vocabulary), terms, vocabulary)

    def _fit_terms(
        self, counts: sparse.csr_matrix, terms: Sequence[str], vocabulary: dict[str, int] | None = None
    ) -> sparse.csr_matrix:
        kept = self.fit_totals(counts.shape[0], *column_totals(counts.data, counts.indices, counts.shape[1]))
        if vocabulary is None or len(kept) < len(terms):
            vocabulary = dict(zip(map(list(terms).__getitem__, kept.tolist()), range(len(kept)), strict=True))
        self.vocabulary_ = vocabulary
        return counts[:, kept] if len(kept) < counts.shape[1] else counts

    def _require_vocabulary(self) -> None:
        if not hasattr(self, "vocabulary_"):
            raise NotFittedError("This Vectorizer is not fitted on texts or terms yet. Call fit first.")

    def _weigh(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        rows = self.weigh_rows(SparseRows(counts.data, counts.indices, counts.indptr))
        return self._without_zeros(to_csr([rows], counts.shape[1]))

    def _weigh_terms(self, terms: Terms) -> SparseRows:
        return self.weigh_rows(count_rows(terms, self.vocabulary_))

    def _without_zeros(self, matrix: sparse.csr_matrix) -> sparse.csr_matrix:
        if self.idf == "classic":
            matrix = matrix.copy()  # it may share its structure with the caller's counts
            matrix.eliminate_zeros()
        return matrix


def _document_count(limit: object, name: str, documents: int) -> float:
    if isinstance(limit, numbers.Integral):
        return check_count(limit, name)
    return check_number(limit, name, 0, 1) * documents
