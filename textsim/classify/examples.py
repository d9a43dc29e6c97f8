"""The labelled points of a kNN classifier, and how new points are brought into their form."""

from typing import Any

from scipy import sparse

from textsim.analysis.analyzer import Analyzer
from textsim.errors import InputError
from textsim.metrics.catalog import DENSE, SETS, SPARSE, STRINGS, Measure
from textsim.metrics.geometry import sample_covariance
from textsim.metrics.inputs import as_analyzer, as_matrix, check_suits, term_matrix
from textsim.metrics.pairwise import pairwise_distances
from textsim.search.neighbours import Nearest, RowLists, nearest_rows, suits_kernel
from textsim.vectors.vectorizer import Vectorizer


class Examples:
    """`kind` and `rows` are as `as_rows` gives them."""

    def __init__(self, kind: str, rows: Any, measure: Measure, params: dict[str, Any], analyzer: Any) -> None:
        check_suits(measure, kind)
        self._measure, self._params, self._analyzer = measure, params, analyzer
        self.is_numeric = kind in (DENSE, SPARSE)
        self._is_spelt = kind == STRINGS and measure.is_edit
        self._vectorizers = _tfidf_vectorizers(rows, analyzer) if kind == STRINGS and measure.name == "cosine" else []
        self._columns: dict[Any, int] = {}
        if self._vectorizers:
            self.points = sparse.hstack([each.fit_transform(rows) for each in self._vectorizers], format="csr")
        else:
            self.points = self._encode(rows, self._columns).copy()
        if measure.name == "mahalanobis" and params.get("covariance") is None:
            self._params = params | {"covariance": sample_covariance(self.points)}
        self._lists = RowLists(self.points, measure) if suits_kernel(self.points, measure) else None
        if self._lists is None:  # so that fit, and not predict, refuses what the measure cannot take
            pairwise_distances(self.points[:1], self.points, measure.name, **self._params)

    def encode(self, kind: str, rows: Any) -> Any:
        if (kind in (DENSE, SPARSE)) != self.is_numeric or (kind == SETS and (self._vectorizers or self._is_spelt)):
            raise InputError("X is of another kind than the points that fit was given. Give both in one form.")
        if self._vectorizers:
            return sparse.hstack([each.transform(rows) for each in self._vectorizers], format="csr")
        points = self._encode(rows, dict(self._columns))  # a new term gets a new column, and counts as a difference
        return sparse.csr_matrix(points) if sparse.issparse(self.points) else points

    def nearest(self, points: Any, k: int) -> Nearest:
        if self._lists and suits_kernel(points, self._measure):
            return self._lists.nearest(points, k)
        known = self.points
        if sparse.issparse(known):
            known = sparse.csr_matrix((known.data, known.indices, known.indptr), (known.shape[0], points.shape[1]))
        return nearest_rows(points, known, k, self._measure.name, **self._params)

    def _encode(self, rows: Any, columns: dict[Any, int]) -> Any:
        if self._is_spelt:
            return rows
        return as_matrix(rows if self.is_numeric else term_matrix(rows, self._analyzer, columns), "X")


def _tfidf_vectorizers(texts: list[Any], analyzer: Any) -> list[Vectorizer]:
    """Terms and, where the analyzer asks for them, pairs of characters, at equal weight."""
    analyzers = [as_analyzer(analyzer)]
    if analyzers[0].bigrams and all(isinstance(text, str) for text in texts):
        analyzers.append(Analyzer("char", ngram_range=(2, 2)))
    return [Vectorizer(each, sublinear_tf=True) for each in analyzers]
