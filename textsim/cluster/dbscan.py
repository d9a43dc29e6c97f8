"""`DBSCAN` (Ester, Kriegel, Sander and Xu, 1996)."""

import math
from typing import Any, Self

import numpy as np

from textsim.cluster.kdistance import DEFAULT_SAMPLE, graph_of
from textsim.cluster.points import as_points
from textsim.cluster.union_find import NOISE, Components
from textsim.estimator import Estimator
from textsim.runtime.compiler import Array
from textsim.validation import check_count, check_number


class DBSCAN(Estimator):
    """Clusters of points that have `min_samples` points, themselves included, within the distance `eps`.

    eps: a distance, which for a similarity is 1 - score; or "auto", the elbow of the k-distance graph.
    metric: any measure of `pairwise_distances`, with its `metric_params`; or "precomputed".

    After `fit`: `labels_` (-1 for noise), `core_sample_indices_`, `border_indices_`, `noise_indices_`, and `eps_`.
    Core points and their clusters are scikit-learn's. A border point joins its nearest core point.
    """

    def __init__(
        self,
        eps: float | str = 0.2,
        *,
        min_samples: int = 2,
        metric: str = "cosine",
        metric_params: dict[str, Any] | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params

    def fit(self, X: Any, y: Any = None) -> Self:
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

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        labels: Array = self.fit(X).labels_
        return labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "clusterer"
        tags.input_tags.sparse, tags.input_tags.pairwise = True, self.metric == "precomputed"
        tags.input_tags.positive_only = self.metric == "precomputed"
        return tags
