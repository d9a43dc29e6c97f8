"""The sorted k-distance graph, whose elbow suggests DBSCAN's eps, and its plot as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal, NamedTuple, Unpack

import numpy as np

from textsim.choices import ClusterMetric
from textsim.cluster.points import Points, as_points
from textsim.metrics.inputs import MeasureParams, PointsLike
from textsim.runtime.compiler import Array
from textsim.validation import check_count

DEFAULT_SAMPLE = 5000

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 560, 280, 48, 544, 28, 240
_COLOURS = {"elbow": "#b45309", "eps": "#15803d"}
_INDENTS = {"elbow": 60, "eps": 220}  # so that the labels of two close lines stay apart


@dataclass(frozen=True)
class KDistances:
    """The k-distance graph: each point's distance to its k-th nearest other point, in falling order.

    Attributes:
        k: Which neighbour the distances are to.
        distances: The distances. One is infinite if the point has no k-th neighbour.
        points: The point that each distance is from: its row number or, for an index, its id.
        neighbours: For an index, the id of each k-th neighbour, or None where too few documents share a term.
    """

    k: int
    distances: Array
    points: Array
    neighbours: Array | None = None

    @classmethod
    def sorted(cls, k: int, distances: Array, points: Array, neighbours: Array | None = None) -> "KDistances":
        """Make a graph from distances in any order.

        Args:
            k: Which neighbour the distances are to.
            distances: A distance for each point.
            points: The points.
            neighbours: The k-th neighbour of each, if known.

        Returns:
            The graph, farthest point first.
        """
        order = np.argsort(-distances, kind="stable")
        return cls(k, distances[order], points[order], None if neighbours is None else neighbours[order])

    @property
    def elbow(self) -> float:
        """The suggested eps: where the graph is farthest from the line between its ends. 0 for an empty graph."""
        finite = self.distances[np.isfinite(self.distances)]
        if len(finite) == 0:
            return 0.0
        gaps = finite - np.linspace(finite[0], finite[-1], len(finite))
        # A graph above the line means that most points are far from all others, as texts are. Take the first distance
        # after those. That also suits a graph that bends both ways: its upper bend would chain nearly all together.
        if gaps.max() > 0 and gaps.max() >= -gaps.min() / 2:
            return float(finite[min(int(np.argmax(gaps)) + 1, len(finite) - 1)])
        return float(finite[np.argmin(gaps)])

    def svg(self, eps: float | None = None) -> str:
        """Plot the graph, with a line at its elbow.

        Args:
            eps: A distance to mark with a second line.

        Returns:
            A self-contained SVG image, as text.
        """
        finite = self.distances[np.isfinite(self.distances)]
        marks = [Mark("elbow", self.elbow, f"elbow {self.elbow:.3g}")]
        if eps is not None:
            marks.append(Mark("eps", eps, f"eps {eps:.3g}"))
        return curve_svg(finite, marks, f"Distance to neighbour {self.k}", f"{len(finite):,} points, farthest first")

    def _repr_svg_(self) -> str:
        return self.svg()


def k_distances(
    X: PointsLike,
    k: int = 4,
    metric: ClusterMetric = "cosine",
    *,
    sample: int | None = None,
    **params: Unpack[MeasureParams],
) -> KDistances:
    """Compute the k-distance graph, whose elbow suggests an eps for `DBSCAN` with `min_samples` = k + 1.

    Args:
        X: The points, in any form that `DBSCAN.fit` takes.
        k: Which neighbour to measure to. 1 is the nearest other point.
        metric: Any measure of `pairwise_distances`, or "precomputed".
        sample: Measure from only this many points, the same ones each time. Their neighbours are sought among all.
        **params: The measure's parameters, as for `pairwise_distances`.

    Returns:
        The graph, with its `elbow` and its plot.

    Raises:
        InputError: If `k` or `sample` is below 1, or the measure does not take X or these parameters.

    Example:
        >>> k_distances(["떡볶이", "떡복이", "김밥"], k=1, metric="levenshtein").distances.tolist()
        [3.0, 1.0, 1.0]
    """
    return graph_of(as_points(X, metric, params), check_count(k, "k", 1), sample)


def graph_of(points: Points, k: int, sample: int | None) -> KDistances:
    """The k-distance graph of checked points."""
    chosen = sample_of(points.count, sample)
    distances = points.kth_distances(k, chosen) if k < points.count else np.full(len(chosen), np.inf)
    return KDistances.sorted(k, distances, chosen)


def sample_of(count: int, sample: int | None) -> Array:
    """Choose `sample` of `count` rows, in rising order and the same each time. None chooses all."""
    if sample is None or count <= check_count(sample, "sample", 1):
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, sample, replace=False))


class Mark(NamedTuple):
    """A horizontal line in the plot: the distance that the graph suggests ("elbow"), or the chosen one ("eps")."""

    kind: Literal["elbow", "eps"]
    value: float
    label: str


def curve_svg(values: Array, marks: Sequence[Mark], title: str, axis: str) -> str:
    """Plot sorted values as an SVG image. `axis` labels the horizontal axis."""
    highest = max([float(values.max(initial=0)), *(mark.value for mark in marks)]) or 1.0
    unit = 10.0 ** math.floor(math.log10(highest / 4))
    step = next(unit * times for times in (1, 2, 2.5, 5, 10) if highest / (unit * times) <= 5.001)
    top = math.ceil(highest / step - 1e-9) * step

    def height(value: float) -> str:
        return f"{_BOTTOM - (_BOTTOM - _TOP) * value / top:.1f}"

    def line(value: float, style: str) -> str:
        return f'<path d="M{_LEFT} {height(value)}H{_RIGHT}" {style}/>'

    def text(x: float, y: object, words: str, style: str) -> str:
        return f'<text x="{x:g}" y="{y}" {style}>{escape(words)}</text>'

    parts = [text(_LEFT, 16, title, 'class="title" font-weight="600"')]
    for tick in np.arange(round(top / step) + 1) * step:
        parts += [line(tick, 'stroke="currentColor" opacity=".15"')]
        parts += [text(_LEFT - 6, height(tick), f"{tick:.4g}", 'dy="4" text-anchor="end"')]
    for share in (0, 25, 50, 75, 100):
        parts += [text(_LEFT + (_RIGHT - _LEFT) * share / 100, _BOTTOM + 16, f"{share}%", 'text-anchor="middle"')]
    parts += [text((_LEFT + _RIGHT) / 2, _HEIGHT - 6, axis, 'class="axis" text-anchor="middle"')]
    shown = values[np.linspace(0, len(values) - 1, min(len(values), 1000)).round().astype(int)]
    points = " ".join(
        f"{x:.1f},{height(y)}" for x, y in zip(np.linspace(_LEFT, _RIGHT, len(shown)), shown, strict=True)
    )
    parts += [f'<polyline points="{points}" fill="none" stroke="#3b82f6" stroke-width="2"/>']
    for kind, value, label in marks:
        parts += [line(value, f'stroke="{_COLOURS[kind]}" stroke-dasharray="5 4"')]
        parts += [text(_LEFT + _INDENTS[kind], height(value), label, f'class="{kind}" dy="-5" fill="{_COLOURS[kind]}"')]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" width="{_WIDTH}" role="img" '
        f'aria-label="{escape(title)}" font-family="sans-serif" font-size="12" fill="currentColor">'
        f"{''.join(parts)}</svg>"
    )
