"""`Vectorizer`: texts to sparse matrices."""

import dataclasses
import functools
import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.terms import Terms
from textsim.errors import InputError
from textsim.estimator import Estimator
from textsim.runtime.compiler import Array
from textsim.validation import check_choice, check_count, check_number
from textsim.vectors import weights as formulas
from textsim.vectors.matrices import SparseRows, columns_of, count_matrix, count_rows, map_terms, no_rows, to_csr
from textsim.vectors.weights import column_totals, normalise_rows, row_sums

WEIGHTINGS = ("count", "binary", "tfidf", "bm25")
_NESTED = "analyzer__"
_IDFS = {"smooth": formulas.smooth_idf, "classic": formulas.classic_idf}
# The options that only some weightings use, each with its default and those weightings.
_PARTIAL_OPTIONS = {
    "idf": ("smooth", ("tfidf",)),
    "sublinear_tf": (False, ("tfidf", "count")),
    "k1": (formulas.DEFAULT_K1, ("bm25",)),
    "b": (formulas.DEFAULT_B, ("bm25",)),
}
_named_analyzer = functools.cache(Analyzer)


class Vectorizer(Estimator):
    """Turns texts, or lists of tokens, into a SciPy CSR matrix with a column for each term in sorted order.

    weighting: "count" (bag of words), "binary", "tfidf" or "bm25".
    idf: for TF-IDF, "smooth", ln((1 + n) / (1 + df)) + 1, or "classic", ln(n / (1 + df)).
    sublinear_tf: "tfidf" and "count" use 1 + ln(tf).
    norm: "l1", "l2" or None. "auto" is "l2" for TF-IDF and None for the others.
    min_df, max_df: keep terms within this many documents (int) or this share of them (float).
    max_features: of those, keep so many that occur most often. A tie goes to the term that sorts first.
    k1, b: BM25 weighs idf x tf / (tf + k1 (1 - b + b x length / mean length)).

    Fitting raises InputError if an option is set that the weighting does not use.
    """

    def __init__(
        self,
        analyzer: Analyzer | Callable[[str], Sequence[str]] | None = None,
        *,
        weighting: str = "tfidf",
        idf: str = "smooth",
        sublinear_tf: bool = False,
        norm: str | None = "auto",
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

    def fit(self, texts: Iterable[Any], y: Any = None) -> Self:
        self._fit_texts(texts)
        return self

    def fit_transform(self, texts: Iterable[Any], y: Any = None) -> sparse.csr_matrix:
        return self._weigh(self._fit_texts(texts))

    def transform(self, texts: Iterable[Any]) -> sparse.csr_matrix:
        """Terms that `fit` did not keep are left out."""
        self._require_fit()
        parts = map_terms(self._analyzer(), self._weigh_terms, texts) or [self._weigh_rows(no_rows())]
        return self._without_zeros(to_csr(parts, len(self.vocabulary_)))

    def fit_transform_counts(self, counts: sparse.csr_matrix, terms: Sequence[str]) -> sparse.csr_matrix:
        """Like `fit_transform`, from a count matrix whose columns are `terms`."""
        if counts.shape[1] != len(terms):
            raise InputError(f"There are {len(terms)} terms for {counts.shape[1]} columns. Give one for each.")
        return self._weigh(self._fit_terms(counts.tocsr(), terms))

    def one_hot(self, text: str | Sequence[str]) -> sparse.csr_matrix:
        """A row for each token of one text, with a 1 in its term's column. An unknown term's row is empty."""
        self._require_fit()
        terms = self._terms([text])[0]
        columns = columns_of(terms.vocabulary, self.vocabulary_).take(terms.numbers)
        rows = np.flatnonzero(columns >= 0)
        shape = len(columns), len(self.vocabulary_)
        return sparse.csr_matrix((np.ones(len(rows), np.int64), (rows, columns[rows])), shape=shape)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        self._require_fit()
        return np.array(list(self.vocabulary_), dtype=object)

    def set_params(self, **params: Any) -> Self:
        """Also takes the analyzer's options, as in `analyzer__ngram_range`. That replaces the analyzer."""
        options = {name.removeprefix(_NESTED): params.pop(name) for name in list(params) if name.startswith(_NESTED)}
        super().set_params(**params)
        if options:
            known = self._analyzer().settings()
            if unknown := options.keys() - known:
                raise InputError(f"Analyzer has no option {min(unknown)!r}. It has {', '.join(known)}.")
            self.analyzer = dataclasses.replace(self._analyzer(), **options)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=[])
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _analyzer(self) -> Analyzer:
        given = self.analyzer or "okt"
        return given if isinstance(given, Analyzer) else (_named_analyzer if type(given) is str else Analyzer)(given)

    def _terms(self, texts: Iterable[Any]) -> list[Terms]:
        return self._analyzer().map(lambda analysis: analysis.terms, texts)

    def _fit_texts(self, texts: Iterable[Any]) -> sparse.csr_matrix:
        self._check_options()
        batches = self._terms(texts)
        terms = sorted(set().union(*(batch.vocabulary for batch in batches)))
        vocabulary = dict(zip(terms, range(len(terms)), strict=True))
        return self._fit_terms(count_matrix(batches, vocabulary), terms, vocabulary)

    def _fit_terms(
        self, counts: sparse.csr_matrix, terms: Sequence[str], vocabulary: dict[str, int] | None = None
    ) -> sparse.csr_matrix:
        counts, kept = self._fit_counts(counts)
        if vocabulary is None or len(kept) < len(terms):
            vocabulary = dict(zip(map(list(terms).__getitem__, kept.tolist()), range(len(kept)), strict=True))
        self.vocabulary_ = vocabulary
        return counts

    def _fit_counts(self, counts: sparse.csr_matrix) -> tuple[sparse.csr_matrix, Array]:
        """Set the weights, and give the columns to keep with their places."""
        self._check_options()
        kept = self._fit_totals(counts.shape[0], *column_totals(counts.data, counts.indices, counts.shape[1]))
        return counts[:, kept] if len(kept) < counts.shape[1] else counts, kept

    def _fit_totals(self, documents: int, frequencies: Array, occurrences: Array) -> Array:
        """Set the weights from each term's documents and occurrences, and give the places of the terms to keep."""
        fewest, most = (_document_count(getattr(self, name), name, documents) for name in ("min_df", "max_df"))
        kept = np.flatnonzero((frequencies >= fewest) & (frequencies <= most))
        if len(frequencies) and not len(kept):
            raise InputError("min_df and max_df leave no term. Lower min_df or raise max_df.")
        if self.max_features is not None:
            totals = (frequencies if self.weighting == "binary" else occurrences)[kept].astype(np.int64)
            kept = np.sort(kept[np.argsort(-totals, kind="stable")[: self.max_features]])
        self.idf_ = (formulas.bm25_idf if self.weighting == "bm25" else _IDFS[self.idf])(documents, frequencies[kept])
        self.mean_length_ = float(occurrences[kept].sum() / max(documents, 1))
        return kept

    def _check_options(self) -> None:
        check_choice(self.weighting, "weighting", WEIGHTINGS)
        check_choice(self.idf, "idf", _IDFS)
        check_choice(self.norm, "norm", ("auto", "l1", "l2", None))
        formulas.check_bm25(self.k1, self.b)
        if self.max_features is not None:
            check_count(self.max_features, "max_features", 1)
        for name, (default, weightings) in _PARTIAL_OPTIONS.items():
            if self.weighting not in weightings and getattr(self, name) != default:
                raise InputError(
                    f"{name} has no effect with the weighting {self.weighting!r}. "
                    f"Leave it out, or use the weighting {' or '.join(map(repr, weightings))}."
                )

    def _weigh(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        rows = self._weigh_rows(SparseRows(counts.data, counts.indices, counts.indptr))
        return self._without_zeros(to_csr([rows], counts.shape[1]))

    def _weigh_terms(self, terms: Terms) -> SparseRows:
        return self._weigh_rows(count_rows(terms, self.vocabulary_))

    def _weigh_rows(self, counts: SparseRows) -> SparseRows:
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
        if norm := self.norm if self.norm != "auto" else "l2" if self.weighting == "tfidf" else None:
            values = values.astype(np.float64, copy=False)
            normalise_rows(values, bounds, norm == "l2")
        return SparseRows(values, columns, bounds)

    def _without_zeros(self, matrix: sparse.csr_matrix) -> sparse.csr_matrix:
        if self.idf == "classic":
            matrix = matrix.copy()  # it may share its structure with the caller's counts
            matrix.eliminate_zeros()
        return matrix


def _document_count(limit: Any, name: str, documents: int) -> float:
    if isinstance(limit, numbers.Integral):
        return check_count(limit, name)
    return check_number(limit, name, 0, 1) * documents
