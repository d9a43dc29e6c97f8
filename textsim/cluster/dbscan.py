"""`DBSCAN` (Ester, Kriegel, Sander and Xu, 1996)."""

import math
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from textsim.choices import ClusterMetric
from textsim.cluster.kdistance import DEFAULT_SAMPLE, graph_of
from textsim.cluster.points import as_points
from textsim.cluster.union_find import NOISE, Components
from textsim.estimator import Estimator
from textsim.metrics.inputs import MeasureParams, PointsLike
from textsim.runtime.compiler import Array
from textsim.validation import check_count, check_number

if TYPE_CHECKING:
    from sklearn.utils import Tags


class DBSCAN(Estimator):
    """Groups points that lie densely together, and marks the rest as noise.

    A core point has at least `min_samples` points, itself included, within the distance `eps`. Core points and their
    clusters are the same as in scikit-learn. A border point joins the cluster of its nearest core point.

    Args:
        eps: The distance, which for a similarity is 1 - score. "auto" takes the elbow of the k-distance graph.
        min_samples: How many points within `eps` make a core point.
        metric: Any measure of `pairwise_distances`, or "precomputed" if X is a square matrix of distances.
        metric_params: The measure's parameters, such as {"p": 3}.

    Attributes:
        labels_: After `fit`, each point's cluster, numbered from 0. Noise is -1.
        core_sample_indices_: The rows of the core points.
        border_indices_: The rows of the other points that are in a cluster.
        noise_indices_: The rows that are in no cluster.
        eps_: The distance that was used.

    Example:
        >>> DBSCAN(eps=0.2).fit_predict(["택배가 늦게 왔어요", "김치가 맵다", "택배가 늦게 왔어요!"]).tolist()
        [0, -1, 0]
    """

    def __init__(
        self,
        eps: float | Literal["auto"] = 0.2,
        *,
        min_samples: int = 2,
        metric: ClusterMetric = "cosine",
        metric_params: MeasureParams | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params

    def fit(self, X: PointsLike, y: object = None) -> Self:
        """Find the clusters.

        Args:
            X: The points, in any form that `pairwise_distances` takes, or their distances if `metric` is "precomputed".
            y: Ignored. scikit-learn passes it.

        Returns:
            This estimator, with `labels_` and the other results set.

        Raises:
            InputError: If an option is invalid, or the measure does not take X.
        """
        min_samples = check_count(self.min_samples, "min_samples", 1)
        points = as_points(X, self.metric, self.metric_params or {})
        if isinstance(self.eps, str) and self.eps == "auto":
            eps = graph_of(points, max(min_samples - 1, 1), DEFAULT_SAMPLE).elbow
        else:
            eps = check_number(self.eps, "eps", 0, math.inf)
        classes = points.classes(eps)
        components = Components(classes.sizes, min_samples)
        clusters = components.cluster(points.pairs_within(eps, classes, components.forest) if points.count else ())
        labels, is_core = (array[classes.of_row] for array in clusters)
        self.eps_, self.labels_ = eps, labels
        self.core_sample_indices_ = np.flatnonzero(is_core)
        self.border_indices_ = np.flatnonzero(~is_core & (labels != NOISE))
        self.noise_indices_ = np.flatnonzero(labels == NOISE)
        vars(self).pop("n_features_in_", None)  # of an earlier fit
        if getattr(points.values, "ndim", 0) == 2:
            self.n_features_in_ = points.values.shape[1]
        return self

    def fit_predict(self, X: PointsLike, y: object = None) -> Array:
        """Find the clusters, and give each point's label.

        Args:
            X: The points, in any form that `pairwise_distances` takes, or their distances if `metric` is "precomputed".
            y: Ignored. scikit-learn passes it.

        Returns:
            Each point's cluster, numbered from 0. Noise is -1.

        Raises:
            InputError: If an option is invalid, or the measure does not take X.
        """
        labels: Array = self.fit(X).labels_
        return labels

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.estimator_type = "clusterer"
        tags.input_tags.sparse, tags.input_tags.pairwise = True, self.metric == "precomputed"
        tags.input_tags.positive_only = self.metric == "precomputed"
        return tags
