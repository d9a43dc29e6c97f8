"""`DBSCAN` (Ester, Kriegel, Sander and Xu, 1996)."""

import math
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from textsim.choices import ClusterMetric
from textsim.cluster.kdistance import DEFAULT_SAMPLE, graph_of
from textsim.cluster.points import Points, as_points
from textsim.cluster.union_find import NOISE, Clusters, Components
from textsim.errors import InputError
from textsim.estimator import Estimator
from textsim.join.rows import Classes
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
        n_jobs: Ignored. All cores are used, or as many as TEXTSIM_THREADS says.

    Attributes:
        labels_: After `fit`, each point's cluster, numbered from 0. Noise is -1.
        core_sample_indices_: The rows of the core points.
        components_: A copy of the core points. Texts are given as the vectors that were compared.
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
        n_jobs: int | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: PointsLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters.

        Args:
            X: The points, in any form that `pairwise_distances` takes, or their distances if `metric` is "precomputed".
            y: Ignored. scikit-learn passes it.
            sample_weight: How much each point counts towards `min_samples`. By default, 1.

        Returns:
            This estimator, with `labels_` and the other results set.

        Raises:
            InputError: If an option is invalid, or the measure does not take X.
        """
        min_samples = check_count(self.min_samples, "min_samples", 1)
        points = as_points(X, self.metric, self.metric_params or {})
        weights = None if sample_weight is None else _check_weights(sample_weight, points.count)
        if isinstance(self.eps, str) and self.eps == "auto":
            eps = graph_of(points, max(min_samples - 1, 1), DEFAULT_SAMPLE).elbow
        else:
            eps = check_number(self.eps, "eps", 0, math.inf)
        classes = points.classes(eps)
        if weights is None or not points.count:
            components = Components(classes.sizes, min_samples)
            clusters = components.cluster(points.pairs_within(eps, classes, components.forest) if points.count else ())
        else:
            clusters = _weighted_clusters(points, eps, classes, weights, min_samples)
        labels, is_core = (array[classes.of_row] for array in clusters)
        self.eps_, self.labels_ = eps, labels
        self.core_sample_indices_ = np.flatnonzero(is_core)
        self.components_ = points.select(self.core_sample_indices_)
        self.border_indices_ = np.flatnonzero(~is_core & (labels != NOISE))
        self.noise_indices_ = np.flatnonzero(labels == NOISE)
        vars(self).pop("n_features_in_", None)  # of an earlier fit
        if getattr(points.values, "ndim", 0) == 2:
            self.n_features_in_ = points.values.shape[1]
        return self

    def fit_predict(self, X: PointsLike, y: object = None, sample_weight: ArrayLike | None = None) -> Array:
        """Find the clusters, and give each point's label.

        Args:
            X: The points, in any form that `pairwise_distances` takes, or their distances if `metric` is "precomputed".
            y: Ignored. scikit-learn passes it.
            sample_weight: How much each point counts towards `min_samples`. By default, 1.

        Returns:
            Each point's cluster, numbered from 0. Noise is -1.

        Raises:
            InputError: If an option is invalid, or the measure does not take X.
        """
        labels: Array = self.fit(X, sample_weight=sample_weight).labels_
        return labels

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.estimator_type = "clusterer"
        tags.input_tags.sparse, tags.input_tags.pairwise = True, self.metric == "precomputed"
        tags.input_tags.positive_only = self.metric == "precomputed"
        return tags


def _check_weights(sample_weight: ArrayLike, count: int) -> Array:
    try:
        weights = np.asarray(sample_weight)
    except ValueError:  # rows of unequal length
        weights = np.asarray(None)
    if weights.dtype.kind not in "fiub" or weights.shape not in ((), (count,)) or not np.isfinite(weights).all():
        raise InputError(f"sample_weight must have a finite number for each of the {count:,} points.")
    if count and not weights.any():
        raise InputError("Every sample_weight is zero. Give some point a weight.")
    return np.broadcast_to(weights, count).astype(np.float64)


def _weighted_clusters(points: Points, eps: float, classes: Classes, weights: Array, min_samples: int) -> Clusters:
    """Weights may be small or negative, so the core points are known only after a pass over all pairs."""
    weights = np.bincount(classes.of_row, weights)
    components = Components(classes.sizes, points.count + 2)  # the join never reaches so many, and so skips no pair
    near = weights.copy()
    for firsts, seconds, _ in points.pairs_within(eps, classes, components.forest):
        np.add.at(near, firsts, weights[seconds])
        np.add.at(near, seconds, weights[firsts])
    return components.cluster_around(near >= min_samples, points.pairs_within(eps, classes, components.forest))
