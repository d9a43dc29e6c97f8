"""The choices that options offer, each defined once for the library, the commands and the API."""

from typing import Literal, get_args

Similarity = Literal["cosine", "jaccard", "dice", "weighted_jaccard", "overlap"]
ByVectors = Literal["dense", "hybrid"]
Metric = Literal["bm25", Similarity, ByVectors]
PassageMetric = Literal["bm25", ByVectors]
MatchMode = Literal["any", "all"]
Vote = Literal["weighted", "majority"]
Weighting = Literal["count", "binary", "tfidf", "bm25"]
Idf = Literal["smooth", "classic"]
Norm = Literal["auto", "l1", "l2"]
WordModel = Literal["word2vec", "fasttext"]
Drop = Literal["identical", "copies", "contained", "similar"]  # each drops what those before it do, and more
Language = Literal["en", "ko"]
TokenizerName = Literal["okt", "whitespace", "char"]
TagSet = Literal["content", "all"]
MeasureName = Literal[
    "euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski", "canberra", "mahalanobis", "pearson",
    "haversine", "tanimoto", "hamming", "levenshtein", Similarity,
]  # fmt: skip
ClusterMetric = Literal[MeasureName, "precomputed"]
EditMetric = Literal["levenshtein", "damerau", "hamming"]
EditUnit = Literal["jamo", "char"]
Split = Literal["file", "line", "paragraph"]

DEFAULT_MODEL = "ibm-granite/granite-embedding-107m-multilingual"

SIMILARITIES: tuple[Similarity, ...] = get_args(Similarity)
METRICS: tuple[Metric, ...] = get_args(Metric)
PASSAGE_METRICS: tuple[PassageMetric, ...] = get_args(PassageMetric)
MATCH_MODES: tuple[MatchMode, ...] = get_args(MatchMode)
VOTES: tuple[Vote, ...] = get_args(Vote)
WEIGHTINGS: tuple[Weighting, ...] = get_args(Weighting)
IDFS: tuple[Idf, ...] = get_args(Idf)
NORMS: tuple[Norm, ...] = get_args(Norm)
WORD_MODELS: tuple[WordModel, ...] = get_args(WordModel)
LANGUAGES: tuple[Language, ...] = get_args(Language)
DROPS: tuple[Drop, ...] = get_args(Drop)
