"""Slow and obvious versions of the join and of DBSCAN."""

import math

import numpy as np
from scipy import sparse

METRICS = ("cosine", "jaccard", "dice", "weighted_jaccard", "overlap")


def score(metric, a, b):
    shared = np.count_nonzero(a * b)
    if not shared:
        return 0.0
    sizes = np.count_nonzero(a), np.count_nonzero(b)
    return {
        "cosine": lambda: math.fsum(a * b) / math.sqrt(math.fsum(a * a) * math.fsum(b * b)),
        "jaccard": lambda: shared / (sum(sizes) - shared),
        "dice": lambda: 2 * shared / sum(sizes),
        "overlap": lambda: shared / min(sizes),
        "weighted_jaccard": lambda: math.fsum(np.minimum(a, b)) / math.fsum(np.maximum(a, b)),
    }[metric]()


def scores(metric, X, Y):
    return np.array([[score(metric, a, b) for b in Y] for a in X]).reshape(len(X), len(Y))


def edited_rows(seed, count, width):
    """Rows of very unequal sizes over skewed terms, many of them copies or small edits of earlier ones."""
    random = np.random.default_rng(seed)
    X, odds = np.zeros((count, width)), 1 / np.arange(1, width + 1)
    for row in range(count):
        if row and random.random() < 0.6:
            X[row] = X[random.integers(row)]
            edits = random.integers(width, size=random.integers(4))
            X[row, edits] = random.integers(3, size=len(edits))
        else:
            np.add.at(X[row], random.choice(width, int(random.random() ** 2 * width), p=odds / odds.sum()), 1)
    return X


def as_dict(matrix):
    entries = sparse.coo_matrix(matrix)
    return dict(zip(zip(entries.row.tolist(), entries.col.tolist(), strict=True), entries.data.tolist(), strict=True))
