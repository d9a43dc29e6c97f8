"""`KNNClassifier`: a point takes the label of its nearest labelled points."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.default import AnalyzerLike, as_analyzer
from textsim.choices import MeasureName, Vote
from textsim.classify.base import Classifier
from textsim.classify.vote import DEFAULT_POWER, Verdict, check_vote, count_votes
from textsim.errors import InputError
from textsim.metrics.catalog import CATALOG, DENSE, SETS, SPARSE, STRINGS, InputKind, Measure, find_measure
from textsim.metrics.geometry import sample_covariance
from textsim.metrics.inputs import (
    MeasureParams,
    PointsLike,
    as_matrix,
    as_rows,
    check_suits,
    term_matrix,
)
from textsim.metrics.pairwise import pairwise_distances, similarity_from
from textsim.runtime.compiler import Array
from textsim.search.neighbours import Nearest, RowIndex, nearest_rows, suits_kernel
from textsim.validation import check_count
from textsim.vectors.vectorizer import Vectorizer

if TYPE_CHECKING:
    from sklearn.utils import Tags


Label = str | float  # a whole number, if it is a number


class Neighbour(NamedTuple):
    """A training point that voted.

    Attributes:
        row: Its place in the training data, from 0.
        label: Its label.
        distance: Its distance from the point that was classified.
    """

    row: int
    label: Label
    distance: float


class Prediction(NamedTuple):
    """A predicted label, with the vote behind it.

    Attributes:
        label: The label that won.
        probabilities: Each label's share of the vote, the winner first.
        neighbours: The neighbours that voted, nearest first.
    """

    label: Label
    probabilities: dict[Label, float]
    neighbours: list[Neighbour]


class KNNClassifier(Classifier):
    """Gives a point the label of its k nearest training points. It takes vectors, sets or texts, and is exact.

    Of equally near points, the earlier counts as nearer. A tied vote goes to the tied label with the nearest neighbour.
    A neighbour with a similarity of 0 does not vote. If no voter is left, all training points vote equally.

    Args:
        k: How many neighbours vote.
        metric: Any measure of `pairwise_distances` that suits the points.
        vote: "majority", or "weighted", in which a neighbour weighs similarity ** power. For a measure that is not a
            similarity, the similarity is 1 / (1 + distance).
        power: How strongly a weighted vote favours nearer neighbours, from 0 to 100.
        metric_params: The measure's parameters, such as {"p": 3}. Mahalanobis's covariance is by default that of the
            training points.
        analyzer: How texts become terms. Under cosine, terms are weighted by TF-IDF. Under other measures, texts are
            compared as by `distance`.

    Attributes:
        classes_: After `fit`, the distinct labels in sorted order.

    Example:
        >>> texts = ["택배가 늦게 왔어요", "택배 상자가 찢어졌어요", "김치가 맵다"]
        >>> model = KNNClassifier(k=1).fit(texts, ["배송", "배송", "맛"])
        >>> model.predict(["김치가 너무 맵네요"]).tolist()
        ['맛']
    """

    def __init__(
        self,
        k: int = 15,
        metric: MeasureName = "cosine",
        *,
        vote: Vote = "weighted",
        power: float = DEFAULT_POWER,
        metric_params: MeasureParams | None = None,
        analyzer: AnalyzerLike = None,
    ) -> None:
        self.k = k
        self.metric = metric
        self.vote = vote
        self.power = power
        self.metric_params = metric_params
        self.analyzer = analyzer

    def fit(self, X: PointsLike, y: ArrayLike) -> Self:
        """Store the training points and their labels.

        Args:
            X: The points: an array, a sparse matrix, or a list of vectors, texts, token lists or sets.
            y: A label for each point, all strings or all whole numbers.

        Returns:
            This classifier.

        Raises:
            InputError: If an option is invalid, the measure does not take X, or y lacks a valid label for a point.
        """
        check_count(self.k, "k", 1)
        check_vote(self.vote, self.power)
        if not isinstance(self.metric_params, Mapping | None):
            raise InputError(f"metric_params is {self.metric_params!r}; it must be a mapping such as {{'p': 3}}.")
        params: MeasureParams = {**(self.metric_params or {})}
        measure = find_measure(self.metric, **params)
        training = _TrainingSet(*as_rows(X, "X"), measure, params, params.pop("analyzer", self.analyzer))
        shape = getattr(training.points, "shape", None) or (len(training.points),)
        self._fit_width(shape if training.is_numeric else None)
        self._labels, self._training, self._measure = self._fit_labels(y, shape[0]), training, measure
        return self

    def kneighbors(self, X: PointsLike, k: int | None = None) -> Nearest:
        """Find each point's nearest training points.

        Args:
            X: The points, in the form that `fit` was given.
            k: How many to find, by default the classifier's `k`. With fewer training points, all are given.

        Returns:
            Their distances and their rows in the training data, nearest first.

        Raises:
            NotFittedError: If `fit` has not been called.
            InputError: If X differs from the training points in its form or its number of columns.
        """
        self._require_fit()
        k = min(check_count(self.k if k is None else k, "k", 1), len(self._labels))
        kind, rows = as_rows(X, "X")
        if isinstance(rows, list) and not rows:
            return Nearest(np.zeros((0, k)), np.zeros((0, k), np.int64))
        points = self._training.encode(kind, rows)
        if self._training.is_numeric:
            self._check_width(points.shape[1])
        return self._training.nearest(points, k)

    def predict(self, X: PointsLike) -> Array:
        """Predict the label of each point.

        Args:
            X: The points, in the form that `fit` was given.

        Returns:
            An array with a label for each point.

        Raises:
            NotFittedError: If `fit` has not been called.
            InputError: If X differs from the training points in its form or its number of columns.
        """
        winners = [verdict.label for verdict in self._verdicts(self.kneighbors(X))]
        return self.classes_.take(np.array(winners, np.int64))

    def predict_proba(self, X: PointsLike) -> Array:
        """Give each label's share of the vote.

        Args:
            X: The points, in the form that `fit` was given.

        Returns:
            An array with a row for each point and a column for each of `classes_`. Each row sums to 1.

        Raises:
            NotFittedError: If `fit` has not been called.
            InputError: If X differs from the training points in its form or its number of columns.
        """
        verdicts = self._verdicts(self.kneighbors(X))
        shares = np.zeros((len(verdicts), len(self.classes_)))
        for row, (winner, probabilities) in zip(shares, verdicts, strict=True):
            row[list(probabilities)] = list(probabilities.values())
            if row.argmax() != winner:  # a tie: the least nudge lets argmax agree with `predict`
                row[winner] = np.nextafter(row.max(), 1)
        return shares

    def explain(self, X: PointsLike) -> list[Prediction]:
        """Predict the label of each point, and show the vote behind it.

        Args:
            X: The points, in the form that `fit` was given.

        Returns:
            A `Prediction` for each point.

        Raises:
            NotFittedError: If `fit` has not been called.
            InputError: If X differs from the training points in its form or its number of columns.

        Example:
            >>> model = KNNClassifier(k=1).fit(["택배가 늦다", "김치가 맵다"], ["배송", "맛"])
            >>> model.explain(["김치가 맵다"])[0].neighbours
            [Neighbour(row=1, label='맛', distance=0.0)]
        """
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

    def __sklearn_tags__(self) -> "Tags":
        tags, measure = super().__sklearn_tags__(), CATALOG.get(self.metric, CATALOG["cosine"])
        tags.input_tags.sparse, tags.input_tags.positive_only = SPARSE in measure.inputs, measure.needs_non_negative
        return tags

    def _voters(self, nearest: Nearest) -> Array:
        """Which neighbours vote: all but those with a similarity of 0."""
        votes: Array = (nearest.distances != 1) | (not self._measure.is_similarity)
        return votes

    def _verdicts(self, nearest: Nearest) -> list[Verdict[int]]:
        power, voters = check_vote(self.vote, self.power), self._voters(nearest)
        labels = self._labels[nearest.rows][voters].tolist()
        scores = similarity_from(self._measure, nearest.distances[voters]).tolist()
        everyone = count_votes(range(len(self.classes_)), np.bincount(self._labels).tolist(), 1)
        ends = np.cumsum(voters.sum(axis=1)).tolist()
        return [
            count_votes(labels[start:end], scores[start:end], power) if end > start else everyone
            for start, end in zip([0, *ends], ends, strict=False)
        ]


class _TrainingSet:
    """The training points, encoded for the measure. `kind` and `rows` are as `as_rows` returns them."""

    def __init__(
        self, kind: InputKind, rows: Any, measure: Measure, params: MeasureParams, analyzer: AnalyzerLike
    ) -> None:
        check_suits(measure, kind)
        self._measure, self._params, self._analyzer = measure, params, analyzer
        self.is_numeric = kind in (DENSE, SPARSE)
        self._compares_characters = kind == STRINGS and measure.is_edit
        self._vectorizers = _tfidf_vectorizers(rows, analyzer) if kind == STRINGS and measure.name == "cosine" else []
        self._columns: dict[Hashable, int] = {}
        if self._vectorizers:
            self.points = sparse.hstack([each.fit_transform(rows) for each in self._vectorizers], format="csr")
        else:
            self.points = self._encode(rows, self._columns).copy()
        if measure.name == "mahalanobis" and params.get("covariance") is None:
            self._params = params | {"covariance": sample_covariance(self.points)}
        self._index = RowIndex(self.points, measure) if suits_kernel(self.points, measure) else None
        if self._index is None:  # so that fit, and not predict, refuses what the measure cannot take
            pairwise_distances(self.points[:1], self.points, measure.name, **self._params)

    def encode(self, kind: InputKind, rows: Any) -> Any:
        """Encode new points as the training points were."""
        if (kind in (DENSE, SPARSE)) != self.is_numeric or (
            kind == SETS and (self._vectorizers or self._compares_characters)
        ):
            raise InputError("X is of another kind than the points that fit was given. Give both in one form.")
        if self._vectorizers:
            return sparse.hstack([each.transform(rows) for each in self._vectorizers], format="csr")
        points = self._encode(rows, dict(self._columns))  # a new term gets a new column, and counts as a difference
        return sparse.csr_matrix(points) if sparse.issparse(self.points) else points

    def nearest(self, points: Any, k: int) -> Nearest:
        """The k nearest training points for each encoded point."""
        if self._index and suits_kernel(points, self._measure):
            return self._index.nearest(points, k)
        known = self.points
        if sparse.issparse(known):
            known = sparse.csr_matrix((known.data, known.indices, known.indptr), (known.shape[0], points.shape[1]))
        return nearest_rows(points, known, k, self._measure.name, **self._params)

    def _encode(self, rows: Any, columns: dict[Hashable, int]) -> Any:
        if self._compares_characters:
            return rows
        return as_matrix(rows if self.is_numeric else term_matrix(rows, self._analyzer, columns), "X")


def _tfidf_vectorizers(texts: list[str | list[str]], analyzer: AnalyzerLike) -> list[Vectorizer]:
    """A vectorizer for terms and, if the analyzer has `bigrams`, another for pairs of characters."""
    analyzers = [as_analyzer(analyzer)]
    if analyzers[0].bigrams and all(isinstance(text, str) for text in texts):
        analyzers.append(Analyzer("char", ngram_range=(2, 2)))
    return [Vectorizer(each, sublinear_tf=True) for each in analyzers]
