"""Korean-first text similarity and search."""

import importlib
from typing import TYPE_CHECKING, Any

from textsim.document import Document
from textsim.errors import TextsimError

if TYPE_CHECKING:
    from textsim.analysis.analyzer import Analyzer
    from textsim.analysis.okt.tagger import Okt
    from textsim.classify.id3 import ID3Classifier
    from textsim.classify.knn import KNNClassifier
    from textsim.cluster.dbscan import DBSCAN
    from textsim.cluster.kdistance import k_distances
    from textsim.dense.lsa import LSA
    from textsim.dense.word_vectors import WordVectors
    from textsim.fuzzy.lookup import TermLookup
    from textsim.fuzzy.matches import Match
    from textsim.index import Index
    from textsim.io import read
    from textsim.join.pairs import similar_pairs
    from textsim.metrics.comparison import compare
    from textsim.metrics.pairwise import distance, pairwise_distances, similarity
    from textsim.search.results import Hit
    from textsim.vectors.vectorizer import Vectorizer

__all__ = [
    "DBSCAN",
    "LSA",
    "Analyzer",
    "Document",
    "Hit",
    "ID3Classifier",
    "Index",
    "KNNClassifier",
    "Match",
    "Okt",
    "TermLookup",
    "TextsimError",
    "Vectorizer",
    "WordVectors",
    "compare",
    "distance",
    "k_distances",
    "pairwise_distances",
    "read",
    "similar_pairs",
    "similarity",
]

# Imported on first use, so that `import textsim` loads neither numba nor SciPy.
_HOMES = {
    "Analyzer": "analysis.analyzer",
    "DBSCAN": "cluster.dbscan",
    "Hit": "search.results",
    "ID3Classifier": "classify.id3",
    "Index": "index",
    "KNNClassifier": "classify.knn",
    "LSA": "dense.lsa",
    "Match": "fuzzy.matches",
    "Okt": "analysis.okt.tagger",
    "TermLookup": "fuzzy.lookup",
    "Vectorizer": "vectors.vectorizer",
    "WordVectors": "dense.word_vectors",
    "compare": "metrics.comparison",
    "distance": "metrics.pairwise",
    "k_distances": "cluster.kdistance",
    "pairwise_distances": "metrics.pairwise",
    "read": "io",
    "similar_pairs": "join.pairs",
    "similarity": "metrics.pairwise",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'textsim' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"textsim.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
