"""Two texts side by side: their scores, and the terms behind them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from textsim.analysis.default import as_analyzer
from textsim.errors import InputError
from textsim.metrics.catalog import CATALOG, STRINGS
from textsim.metrics.edits import composed
from textsim.metrics.pairwise import bag_distance, distance, similarity_from
from textsim.validation import check_choice, check_text

_USUAL = ("cosine", "jaccard", "dice", "overlap", "weighted_jaccard", "levenshtein")
_FOR_TEXTS = [name for name, measure in CATALOG.items() if STRINGS in measure.inputs]
_MOST_CELLS = 10**10  # Levenshtein's time grows with the product of the lengths


@dataclass(frozen=True)
class Comparison:
    """Scores are by measure. Terms come with their counts, the most frequent first and then as they appear."""

    similarities: dict[str, float]
    distances: dict[str, float]
    shared: dict[str, tuple[int, int]]
    only_first: dict[str, int]
    only_second: dict[str, int]


def compare(first: str, second: str, metrics: str | Iterable[str] | None = None, analyzer: Any = None) -> Comparison:
    """Score two texts as `similarity` and `distance` do, and list the terms that they share and those that differ.

    By default the measures are cosine, jaccard, dice, overlap, weighted_jaccard and, unless the texts have over
    about 100,000 characters each, levenshtein.
    """
    texts = [composed(check_text(first, "The first text")), composed(check_text(second, "The second text"))]
    if metrics is None:
        metrics = _USUAL if len(first) * len(second) <= _MOST_CELLS else _USUAL[:-1]
    if not isinstance(metrics, Iterable):
        raise InputError(f"metrics is {metrics!r}; it must be a measure's name, or a list of names.")
    one, other = map(Counter[str], map(as_analyzer(analyzer), texts))
    similarities, distances = {}, {}
    for name in [metrics] if isinstance(metrics, str) else metrics:
        check_choice(name, "metric", _FOR_TEXTS)
        if CATALOG[name].is_edit:
            distances[name] = distance(texts[0], texts[1], name)
        else:
            distances[name] = bag_distance(one, other, "euclidean" if name == "minkowski" else name)  # as p is 2
        similarities[name] = similarity_from(CATALOG[name], distances[name], max(map(len, texts)))
    return Comparison(
        similarities,
        distances,
        shared={term: (one[term], other[term]) for term, _ in (one & other).most_common()},
        only_first={term: count for term, count in one.most_common() if term not in other},
        only_second={term: count for term, count in other.most_common() if term not in one},
    )
