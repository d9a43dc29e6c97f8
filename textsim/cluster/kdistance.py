"""The sorted k-distance graph, whose elbow suggests DBSCAN's eps, and its plot as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Literal, NamedTuple

import numpy as np

from textsim.cluster.points import Points, as_points
from textsim.runtime.compiler import Array
from textsim.validation import check_count

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 560, 280, 48, 544, 28, 240
_COLOURS = {"elbow": "#b45309", "eps": "#15803d"}
_INDENTS = {"elbow": 60, "eps": 220}  # so that the labels of two close lines stay apart
DEFAULT_SAMPLE = 5000


class Mark(NamedTuple):
    """A level line: the distance that the graph suggests ("elbow"), or the one that is chosen ("eps")."""

    kind: Literal["elbow", "eps"]
    value: float
    label: str


def curve_svg(values: Array, marks: Sequence[Mark], title: str, axis: str) -> str:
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
