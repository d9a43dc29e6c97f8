"""`KNNClassifier`: a point takes the label of its nearest labelled points."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.default import as_analyzer
from textsim.classify.base import Classifier
from textsim.classify.vote import DEFAULT_POWER, Verdict, check_vote, count_votes
from textsim.errors import InputError
from textsim.metrics.catalog import CATALOG, DENSE, SETS, SPARSE, STRINGS, Measure, find_measure
from textsim.metrics.geometry import sample_covariance
from textsim.metrics.inputs import as_matrix, as_rows, check_suits, term_matrix
from textsim.metrics.pairwise import pairwise_distances, similarity_from
from textsim.runtime.compiler import Array
from textsim.search.neighbours import Nearest, RowIndex, nearest_rows, suits_kernel
from textsim.validation import check_count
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
        self._lists = RowIndex(self.points, measure) if suits_kernel(self.points, measure) else None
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


class Neighbour(NamedTuple):
    row: int  # in the training data
    label: Any
    distance: float


class Prediction(NamedTuple):
    label: Any
    probabilities: dict[Any, float]  # the winner first
    neighbours: list[Neighbour]  # those that voted, nearest first


class KNNClassifier(Classifier):
    """k nearest neighbours, exactly, on vectors, sets or texts, under any measure that suits them.

    vote: "majority", or "weighted", in which a neighbour weighs similarity ** power. For a measure that is not a
        similarity, that is 1 / (1 + distance).
    metric_params: such as {"p": 3}. Mahalanobis's covariance is by default that of the training points.
    analyzer: for texts. Under cosine they are weighed by TF-IDF, and otherwise taken as `distance` takes them.

    Of equally near points, the earlier is nearer. A tied vote goes to the tied label with the nearest neighbour.
    A neighbour with a similarity of 0 does not vote; if none is left, all training points vote alike.
    """

    def __init__(
        self,
        k: int = 15,
        metric: str = "cosine",
        *,
        vote: str = "weighted",
        power: float = DEFAULT_POWER,
        metric_params: dict[str, Any] | None = None,
        analyzer: Any = None,
    ) -> None:
        self.k = k
        self.metric = metric
        self.vote = vote
        self.power = power
        self.metric_params = metric_params
        self.analyzer = analyzer

    def fit(self, X: Any, y: Any) -> Self:
        check_count(self.k, "k", 1)
        check_vote(self.vote, self.power)
        if not isinstance(self.metric_params, Mapping | None):
            raise InputError(f"metric_params is {self.metric_params!r}; it must be a mapping such as {{'p': 3}}.")
        params = dict(self.metric_params or {})
        measure = find_measure(self.metric, **params)
        examples = Examples(*as_rows(X, "X"), measure, params, params.pop("analyzer", self.analyzer))
        shape = getattr(examples.points, "shape", None) or (len(examples.points),)
        self._fit_width(shape if examples.is_numeric else None)
        self._labels, self._examples, self._measure = self._fit_labels(y, shape[0]), examples, measure
        return self

    def kneighbors(self, X: Any, k: int | None = None) -> Nearest:
        """The distances to each point's k nearest training points, and their rows, nearest first."""
        self._require_fit()
        k = min(check_count(self.k if k is None else k, "k", 1), len(self._labels))
        kind, rows = as_rows(X, "X")
        if isinstance(rows, list) and not rows:
            return Nearest(np.zeros((0, k)), np.zeros((0, k), np.int64))
        points = self._examples.encode(kind, rows)
        if self._examples.is_numeric:
            self._check_width(points.shape[1])
        return self._examples.nearest(points, k)

    def predict(self, X: Any) -> Array:
        winners = [verdict.label for verdict in self._verdicts(self.kneighbors(X))]
        return self.classes_.take(np.array(winners, np.int64))

    def predict_proba(self, X: Any) -> Array:
        """Each label's share of the vote, in the order of `classes_`."""
        verdicts = self._verdicts(self.kneighbors(X))
        shares = np.zeros((len(verdicts), len(self.classes_)))
        for row, (winner, probabilities) in zip(shares, verdicts, strict=True):
            row[list(probabilities)] = list(probabilities.values())
            if row.argmax() != winner:  # a tie: the least nudge lets argmax agree with `predict`
                row[winner] = np.nextafter(row.max(), 1)
        return shares

    def explain(self, X: Any) -> list[Prediction]:
        """Each point's label, with the shares of the vote and the neighbours behind it."""
        nearest, names = self.kneighbors(X), self.classes_.tolist()
        found = zip(self._verdicts(nearest), nearest.rows, nearest.distances, self._voters(nearest), strict=True)
        return [
            Prediction(
                names[verdict.label],
                {names[label]: share for label, share in verdict.probabilities.items()},
                [
                    Neighbour(row, names[self._labels[row]], distance)
                    for row, distance in zip(rows[voters].tolist(), distances[voters].tolist(), strict=True)
                ],
            )
            for verdict, rows, distances, voters in found
        ]

    def __sklearn_tags__(self) -> Any:
        tags, measure = super().__sklearn_tags__(), CATALOG.get(self.metric, CATALOG["cosine"])
        tags.input_tags.sparse, tags.input_tags.positive_only = SPARSE in measure.inputs, measure.needs_non_negative
        return tags

    def _voters(self, nearest: Nearest) -> Any:
        return (nearest.distances != 1) | (not self._measure.is_similarity)

    def _verdicts(self, nearest: Nearest) -> list[Verdict]:
        power, voters = check_vote(self.vote, self.power), self._voters(nearest)
        labels = self._labels[nearest.rows][voters].tolist()
        scores = similarity_from(self._measure, nearest.distances[voters]).tolist()
        everyone = count_votes(range(len(self.classes_)), np.bincount(self._labels).tolist(), 1)
        ends = np.cumsum(voters.sum(axis=1)).tolist()
        return [
            count_votes(labels[start:end], scores[start:end], power) if end > start else everyone
            for start, end in zip([0, *ends], ends, strict=False)
        ]
