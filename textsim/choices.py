"""The choices that options offer, each defined once for the library, the commands and the API."""

from typing import Literal, get_args

Similarity = Literal["cosine", "jaccard", "dice", "weighted_jaccard", "overlap"]
ByVectors = Literal["dense", "hybrid"]
Metric = Literal["bm25", Similarity, ByVectors]
Vote = Literal["weighted", "majority"]
Weighting = Literal["tfidf", "count", "binary", "bm25"]

SIMILARITIES: tuple[Similarity, ...] = get_args(Similarity)
METRICS: tuple[Metric, ...] = get_args(Metric)
