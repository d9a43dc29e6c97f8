"""The similarity measures for sparse vectors.

Each is a function of what two vectors share and of the size of each:

| Measure                | Shared           | Size           |
|------------------------|------------------|----------------|
| cosine                 | dot product      | L2 norm        |
| jaccard, dice, overlap | terms in common  | terms          |
| weighted_jaccard       | sum of minima    | sum of weights |
"""

from textsim.runtime.compiler import inline

COSINE, JACCARD, DICE, OVERLAP, WEIGHTED_JACCARD = range(5)
MEASURES = {
    "cosine": COSINE,
    "jaccard": JACCARD,
    "dice": DICE,
    "weighted_jaccard": WEIGHTED_JACCARD,
    "overlap": OVERLAP,
}


@inline
def similarity(measure: int, shared: float, size: float, other_size: float) -> float:
    """The score of two vectors that are not empty. Rounding never takes it above 1."""
    if measure == COSINE:
        score = shared / (size * other_size)
    elif measure == DICE:
        score = 2.0 * shared / (size + other_size)
    elif measure == OVERLAP:
        score = shared / min(size, other_size)
    else:
        score = shared / (size + other_size - shared)
    return min(score, 1.0)


@inline
def shared_needed(measure: int, score: float, size: float, other_size: float) -> float:
    """The inverse of `similarity`: what two vectors must share to reach `score`. It grows with both sizes."""
    if measure == COSINE:
        return score * size * other_size
    if measure == DICE:
        return score / 2.0 * (size + other_size)
    if measure == OVERLAP:
        return score * min(size, other_size)
    return score / (1.0 + score) * (size + other_size)
