"""The sorted k-distance graph, whose elbow suggests DBSCAN's eps."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from textsim.arguments import check_count
from textsim.cluster.neighbourhoods import Points, as_points
from textsim.cluster.plot import Mark, curve_svg
from textsim.runtime.compiler import Array

DEFAULT_SAMPLE = 5000


@dataclass(frozen=True)
class KDistances:
    """`distances[i]` is from the point `points[i]` to its k-th nearest other point. They are in falling order.

    The graph of an index also names that point in `neighbours[i]`, which is None where no document shares a term.
    """

    k: int
    distances: Array
    points: Array
    neighbours: Array | None = None

    @classmethod
    def sorted(cls, k: int, distances: Array, points: Array, neighbours: Array | None = None) -> "KDistances":
        order = np.argsort(-distances, kind="stable")
        return cls(k, distances[order], points[order], None if neighbours is None else neighbours[order])

    @property
    def elbow(self) -> float:
        """The distance where the graph is farthest from the line between its ends; 0 for a graph with no points."""
        finite = self.distances[np.isfinite(self.distances)]
        if len(finite) == 0:
            return 0.0
        gaps = finite - np.linspace(finite[0], finite[-1], len(finite))
        # Above the line, most points are far from all others, as texts are, and the elbow is the last of those.
        # A graph with an elbow on each side gets this lower one: the upper would chain nearly everything together.
        if gaps.max() > 0 and gaps.max() >= -gaps.min() / 2:
            return float(finite[min(int(np.argmax(gaps)) + 1, len(finite) - 1)])
        return float(finite[np.argmin(gaps)])

    def svg(self, eps: float | None = None) -> str:
        """A plot of the graph, with its elbow and any `eps` marked, as one self-contained SVG."""
        finite, marks = (
            self.distances[np.isfinite(self.distances)],
            [Mark("elbow", self.elbow, f"elbow {self.elbow:.3g}")],
        )
        if eps is not None:
            marks.append(Mark("eps", eps, f"eps {eps:.3g}"))
        return curve_svg(finite, marks, f"Distance to neighbour {self.k}", f"{len(finite):,} points, farthest first")

    def _repr_svg_(self) -> str:
        return self.svg()


def sample_of(count: int, sample: int | None) -> Array:
    """The same points every time, in rising order."""
    if sample is None or count <= check_count(sample, "sample", 1):
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, sample, replace=False))


def graph_of(points: Points, k: int, sample: int | None) -> KDistances:
    chosen = sample_of(points.count, sample)
    distances = points.kth_distances(k, chosen) if k < points.count else np.full(len(chosen), np.inf)
    return KDistances.sorted(k, distances, chosen)


def k_distances(X: Any, k: int = 4, metric: str = "cosine", *, sample: int | None = None, **params: Any) -> KDistances:
    """Each point's distance to its k-th nearest other point. With `sample`, of only so many points, among all."""
    return graph_of(as_points(X, metric, params), check_count(k, "k", 1), sample)
