"""Help with choosing a threshold: the k-distance plot, and the gap in it."""

import numpy as np

from textsim.choices import Language, Similarity
from textsim.cluster.kdistance import DEFAULT_SAMPLE, KDistances, Mark, curve_svg
from textsim.index import Index, Where
from textsim.report.words import say

# Below this nearly every pair qualifies, and finding them all could take hours.
LOWEST_THRESHOLD = 0.3

_NARROWEST_GAP = 0.15
_POINTS_PER_OUTLIER = 50  # a gap may hold one point for every so many on its emptier side
_MOST_PAIRS, _SMALLEST_SAMPLE = 100_000_000, 1000


def sample_graph(index: Index, metric: Similarity, within: str | None, where: Where = None, k: int = 1) -> KDistances:
    """The k-distance graph of a sample of the index.

    A large index gets a smaller sample, since among near-identical texts each point is scored against every document.
    """
    sample = min(DEFAULT_SAMPLE, max(_SMALLEST_SAMPLE, _MOST_PAIRS // max(len(index), 1)))
    return index.k_distances(k, metric, where, within=within, sample=sample)


def suggest_threshold(graph: KDistances) -> float | None:
    """The middle of the widest range of thresholds that all group the same documents, or None if that is narrow."""
    scores = np.maximum(1 - graph.distances, LOWEST_THRESHOLD)  # rising
    if len(scores) < 2:
        return None
    lows = np.arange(len(scores) - 1)
    highs = lows + 1 + np.minimum(lows, lows[::-1]) // _POINTS_PER_OUTLIER
    widest = np.argmax(scores[highs] - scores[lows])
    low, high = float(scores[widest]), float(scores[highs[widest]])
    return round((low + high) / 2, 2) if high - low >= _NARROWEST_GAP else None


def plot_svg(graph: KDistances, threshold: float, language: Language) -> str:
    """The graph, with the threshold and any suggestion marked."""
    marks = [Mark("eps", 1 - threshold, f"{say(language, 'threshold')} {threshold:.2f}")]
    suggested = suggest_threshold(graph)
    if suggested is not None:
        marks.append(Mark("elbow", 1 - suggested, f"{say(language, 'suggested')} {suggested:.2f}"))
    title, axis = say(language, "plotTitle", count=graph.k), say(language, "plotAxis", count=len(graph.distances))
    return curve_svg(graph.distances, marks, title, axis)
