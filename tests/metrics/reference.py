"""Each distance as its definition reads, for two dense vectors."""

import math

import numpy as np


def _unlike(shared, whole):
    return 1 - shared / whole if whole else 1.0


def _cosine(a, b):
    return _unlike(a @ b, math.sqrt((a @ a) * (b @ b)))


def _sets(formula):
    return lambda a, b: formula(set(np.flatnonzero(a)), set(np.flatnonzero(b)))


def _haversine(a, b, radius):
    (north, east), (other_north, other_east) = np.radians(a), np.radians(b)
    across = math.cos(north) * math.cos(other_north) * math.sin((east - other_east) / 2) ** 2
    return 2 * radius * math.asin(math.sqrt(math.sin((north - other_north) / 2) ** 2 + across))


def _levenshtein(a, b):
    row = list(range(len(b) + 1))
    for place, item in enumerate(a, 1):
        above, row = row, [place]
        for column, other in enumerate(b):
            row.append(min(row[-1] + 1, above[column + 1] + 1, above[column] + (item != other)))
    return row[-1]


DISTANCES = {
    "euclidean": math.dist,
    "sqeuclidean": lambda a, b: sum((a - b) ** 2),
    "manhattan": lambda a, b: sum(abs(a - b)),
    "chebyshev": lambda a, b: max(abs(a - b)),
    "minkowski": lambda a, b, p: sum(abs(a - b) ** p) ** (1 / p),
    "canberra": lambda a, b: sum(abs(x - y) / (abs(x) + abs(y)) for x, y in zip(a, b, strict=True) if x or y),
    "mahalanobis": lambda a, b, covariance: math.sqrt((a - b) @ np.linalg.solve(covariance, a - b)),
    "cosine": _cosine,
    "pearson": lambda a, b: _cosine(a - a.mean(), b - b.mean()),
    "haversine": _haversine,
    "jaccard": _sets(lambda a, b: _unlike(len(a & b), len(a | b))),
    "dice": _sets(lambda a, b: _unlike(2 * len(a & b), len(a) + len(b))),
    "overlap": _sets(lambda a, b: _unlike(len(a & b), min(len(a), len(b)))),
    "weighted_jaccard": lambda a, b: _unlike(sum(np.minimum(a, b)), sum(np.maximum(a, b))),
    "tanimoto": lambda a, b: _unlike(a @ b, a @ a + b @ b - a @ b),
    "hamming": lambda a, b: sum(a != b),
    "levenshtein": _levenshtein,
}
