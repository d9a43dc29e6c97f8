"""What one term adds to one document's score, under each ranking measure.

A term adds `weight x min(cap, value)` to what the query and the document share. Weight and cap belong to the query's
term, and the value to the posting:

| Measure                | Weight            | Cap  | Value               |
|------------------------|-------------------|------|---------------------|
| bm25                   | tf x idf          | none | tf / (tf + damping) |
| cosine                 | (1 + ln tf) idf²  | none | (1 + ln tf) / norm  |
| weighted_jaccard       | idf               | 1 + ln tf | 1 + ln tf      |
| jaccard, dice, overlap | 1                 | 1    | 1 + ln tf           |

Postings whose counts are floats hold their values ready-made. A cap of exactly 1 promises that no value is below 1.
"""

import numpy as np

from textsim.metrics.formulas import COSINE, MEASURES, shared_needed, similarity
from textsim.runtime.compiler import Array, inline
from textsim.vectors.weights import saturated, sublinear

BM25 = len(MEASURES)
RANKINGS = {"bm25": BM25, **MEASURES}

_SUBLINEAR = sublinear(np.arange(1, 257))


@inline
def log_count(count: int) -> float:
    return float(_SUBLINEAR[np.uint64(count - 1)] if count <= len(_SUBLINEAR) else sublinear(count))


@inline
def posting_value(measure: int, count: int, norm: float) -> float:
    """`norm` is the document's damping for BM25, and its norm for cosine."""
    if isinstance(count, float):  # a ready-made weight; the compiler settles this by type
        return count
    if measure == BM25:
        return float(saturated(count, norm))
    return log_count(count) / norm if measure == COSINE else log_count(count)


@inline
def size_of(measure: int, sizes: Array, document: int) -> float:
    """BM25 and cosine have the document's size in their values already, which spares a cache miss here."""
    return 1.0 if measure == BM25 or measure == COSINE else float(sizes[np.uint64(document)])  # noqa: SIM109


@inline
def score_of(measure: int, shared: float, query_size: float, size: float) -> float:
    # An upper bound on what two small vectors share can pass their sizes, and must not turn Jaccard negative.
    return shared if measure == BM25 else similarity(measure, min(shared, query_size + size), query_size, size)


@inline
def shared_for(measure: int, score: float, query_size: float, size: float) -> float:
    return score if measure == BM25 else shared_needed(measure, score, query_size, size)
