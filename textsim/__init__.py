"""Korean-first text similarity and search."""

import importlib
from typing import TYPE_CHECKING

from textsim.document import Document, Source
from textsim.errors import (
    ClaimedIdError,
    DamagedIndexError,
    InputError,
    NotFittedError,
    StorageError,
    TextsimError,
    UnknownIdError,
)

if TYPE_CHECKING:
    from textsim.analysis.analyzer import Analyzer, Token
    from textsim.analysis.okt.tagger import Okt
    from textsim.classify.id3 import ID3Classifier
    from textsim.classify.knn import KNNClassifier, Neighbour, Prediction
    from textsim.cluster.dbscan import DBSCAN
    from textsim.cluster.kdistance import KDistances, k_distances
    from textsim.dedup.results import Dropped, Duplicates, Group, MatchHit, Tally
    from textsim.dense.encoder import Encoder
    from textsim.dense.lsa import LSA
    from textsim.dense.model import Frozen
    from textsim.dense.word_vectors import SimilarWord, WordVectors
    from textsim.engine.query.classify import Accuracy, Classification
    from textsim.engine.query.facets import Facet
    from textsim.engine.query.keywords import Keyword
    from textsim.engine.read.matrix import LabelledMatrix
    from textsim.engine.sync.run import SyncReport
    from textsim.fuzzy.lookup import TermLookup
    from textsim.fuzzy.matches import Match
    from textsim.index import Index
    from textsim.io import read
    from textsim.join.pairs import similar_pairs
    from textsim.linkage.join import fuzzy_join
    from textsim.linkage.results import Link, Links
    from textsim.metrics.comparison import Comparison, compare
    from textsim.metrics.pairwise import distance, pairwise_distances, similarity
    from textsim.reuse.find import Reuse, find_reuse
    from textsim.search.neighbours import Nearest
    from textsim.search.results import Expansion, Hit, Hits, Passage, Passages, Rankings, TermScore
    from textsim.vectors.vectorizer import Vectorizer
    from textsim.where.facets import Range

__all__ = [
    "DBSCAN",
    "LSA",
    "Accuracy",
    "Analyzer",
    "ClaimedIdError",
    "Classification",
    "Comparison",
    "DamagedIndexError",
    "Document",
    "Dropped",
    "Duplicates",
    "Encoder",
    "Expansion",
    "Facet",
    "Frozen",
    "Group",
    "Hit",
    "Hits",
    "ID3Classifier",
    "Index",
    "InputError",
    "KDistances",
    "KNNClassifier",
    "Keyword",
    "LabelledMatrix",
    "Link",
    "Links",
    "Match",
    "MatchHit",
    "Nearest",
    "Neighbour",
    "NotFittedError",
    "Okt",
    "Passage",
    "Passages",
    "Prediction",
    "Range",
    "Rankings",
    "Reuse",
    "SimilarWord",
    "Source",
    "StorageError",
    "SyncReport",
    "Tally",
    "TermLookup",
    "TermScore",
    "TextsimError",
    "Token",
    "UnknownIdError",
    "Vectorizer",
    "WordVectors",
    "compare",
    "distance",
    "find_reuse",
    "fuzzy_join",
    "k_distances",
    "pairwise_distances",
    "read",
    "similar_pairs",
    "similarity",
]

# The module of each name. It is imported on first use, so that `import textsim` loads neither numba nor SciPy.
_HOMES = {
    "Accuracy": "engine.query.classify",
    "Analyzer": "analysis.analyzer",
    "Classification": "engine.query.classify",
    "Comparison": "metrics.comparison",
    "DBSCAN": "cluster.dbscan",
    "Dropped": "dedup.results",
    "Duplicates": "dedup.results",
    "Encoder": "dense.encoder",
    "Expansion": "search.results",
    "Facet": "engine.query.facets",
    "Frozen": "dense.model",
    "Group": "dedup.results",
    "Hit": "search.results",
    "Hits": "search.results",
    "ID3Classifier": "classify.id3",
    "Index": "index",
    "KDistances": "cluster.kdistance",
    "KNNClassifier": "classify.knn",
    "LSA": "dense.lsa",
    "Keyword": "engine.query.keywords",
    "LabelledMatrix": "engine.read.matrix",
    "Link": "linkage.results",
    "Links": "linkage.results",
    "Match": "fuzzy.matches",
    "MatchHit": "dedup.results",
    "Nearest": "search.neighbours",
    "Neighbour": "classify.knn",
    "Okt": "analysis.okt.tagger",
    "Passage": "search.results",
    "Passages": "search.results",
    "Prediction": "classify.knn",
    "Range": "where.facets",
    "Rankings": "search.results",
    "Reuse": "reuse.find",
    "SimilarWord": "dense.word_vectors",
    "SyncReport": "engine.sync.run",
    "Tally": "dedup.results",
    "TermLookup": "fuzzy.lookup",
    "TermScore": "search.results",
    "Token": "analysis.analyzer",
    "Vectorizer": "vectors.vectorizer",
    "WordVectors": "dense.word_vectors",
    "compare": "metrics.comparison",
    "distance": "metrics.pairwise",
    "find_reuse": "reuse.find",
    "fuzzy_join": "linkage.join",
    "k_distances": "cluster.kdistance",
    "pairwise_distances": "metrics.pairwise",
    "read": "io",
    "similar_pairs": "join.pairs",
    "similarity": "metrics.pairwise",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'textsim' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"textsim.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
