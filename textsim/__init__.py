"""Korean-first text similarity and search."""

import importlib
from typing import TYPE_CHECKING, Any

from textsim.document import Document
from textsim.errors import TextsimError

if TYPE_CHECKING:
    from textsim.analysis.analyzer import Analyzer
    from textsim.analysis.okt.tagger import Okt
    from textsim.fuzzy.lookup import TermLookup
    from textsim.fuzzy.matches import Match
    from textsim.index import Index
    from textsim.metrics.pairwise import distance, pairwise_distances, similarity
    from textsim.reading import read
    from textsim.search.results import Hit
    from textsim.vectors.vectorizer import Vectorizer

__all__ = [
    "Analyzer",
    "Document",
    "Hit",
    "Index",
    "Match",
    "Okt",
    "TermLookup",
    "TextsimError",
    "Vectorizer",
    "distance",
    "pairwise_distances",
    "read",
    "similarity",
]

# Imported on first use, so that `import textsim` loads neither numba nor SciPy.
_HOMES = {
    "Analyzer": "analysis.analyzer",
    "Hit": "search.results",
    "Index": "index",
    "Match": "fuzzy.matches",
    "Okt": "analysis.okt.tagger",
    "TermLookup": "fuzzy.lookup",
    "Vectorizer": "vectors.vectorizer",
    "distance": "metrics.pairwise",
    "pairwise_distances": "metrics.pairwise",
    "read": "reading",
    "similarity": "metrics.pairwise",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'textsim' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"textsim.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
