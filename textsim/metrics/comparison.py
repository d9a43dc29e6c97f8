"""Two texts side by side: their scores, and the terms behind them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from textsim.analysis.default import AnalyzerLike, as_analyzer
from textsim.choices import MeasureName
from textsim.errors import InputError
from textsim.metrics.catalog import CATALOG, STRINGS
from textsim.metrics.edits import composed
from textsim.metrics.pairwise import bag_distance, distance, similarity_from
from textsim.validation import check_choice, check_text

_DEFAULT_MEASURES: tuple[MeasureName, ...] = ("cosine", "jaccard", "dice", "overlap", "weighted_jaccard", "levenshtein")
_FOR_TEXTS = [name for name, measure in CATALOG.items() if STRINGS in measure.inputs]
_MOST_CELLS = 10**10  # Levenshtein's time grows with the product of the lengths


@dataclass(frozen=True)
class Comparison:
    """The scores of two texts, and their terms. Terms are listed most frequent first, and then as they appear.

    Attributes:
        similarities: The similarity under each measure, by its name.
        distances: The distance under each measure.
        shared: The terms of both texts, with their counts in the first and the second. The lower count orders them.
        only_first: The terms that only the first text has, with their counts.
        only_second: The terms that only the second text has, with their counts.
    """

    similarities: dict[str, float]
    distances: dict[str, float]
    shared: dict[str, tuple[int, int]]
    only_first: dict[str, int]
    only_second: dict[str, int]


def compare(
    first: str, second: str, metrics: MeasureName | Iterable[MeasureName] | None = None, analyzer: AnalyzerLike = None
) -> Comparison:
    """Score two texts under several measures, and list the terms that they share and those that differ.

    Args:
        first: A text.
        second: The other text.
        metrics: One measure or several. By default cosine, jaccard, dice, overlap, weighted_jaccard and, unless the
            texts have over about 100,000 characters each, levenshtein.
        analyzer: How texts become terms: an `Analyzer`, or a tokenizer for one. By default, `Analyzer()`.

    Returns:
        The scores, which are those of `similarity` and `distance`, and the terms.

    Raises:
        InputError: If a text is not a string, or a measure is unknown or not for texts.

    Example:
        >>> result = compare("먹고 싶은 사과", "먹고 싶은 바나나")
        >>> result.similarities["jaccard"], result.only_first
        (0.5, {'사과': 1})
    """
    texts = [composed(check_text(first, "The first text")), composed(check_text(second, "The second text"))]
    if metrics is None:
        metrics = _DEFAULT_MEASURES if len(first) * len(second) <= _MOST_CELLS else _DEFAULT_MEASURES[:-1]
    if not isinstance(metrics, Iterable):
        raise InputError(f"metrics is {metrics!r}; it must be a measure's name, or a list of names.")
    one, other = map(Counter[str], map(as_analyzer(analyzer), texts))
    similarities: dict[str, float] = {}
    distances: dict[str, float] = {}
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
