"""Raw texts as the peers' vectors. scikit-learn's `transform` would spend most of one text's time on its checks."""

from collections import Counter

import numpy as np
from scipy import sparse


def weighed(trial, text):
    """The columns of a text's known terms, and their tf-idf at unit length."""
    vocabulary, idf = trial.their_counts[1], trial.their_weights[2]
    counts = Counter(vocabulary[term] for term in trial.tokenise(text).split() if term in vocabulary)
    columns = np.fromiter(counts, np.int32, len(counts))
    weights = (1 + np.log(np.fromiter(counts.values(), np.float32, len(counts)))) * idf[columns]
    return columns, (weights / (np.sqrt(weights @ weights) or 1)).astype(np.float32)


def as_matrix(trial, rows):
    columns, weights = zip(*rows, strict=True)
    parts = np.concatenate(weights), np.concatenate(columns), np.cumsum([0, *map(len, columns)], dtype=np.int32)
    return sparse.csr_matrix(parts, (len(columns), len(trial.their_counts[1])))


def highest(scores, k=10):
    places = np.argpartition(scores, -k)[-k:] if len(scores) > k else np.arange(len(scores))
    return places[np.argsort(-scores[places])]
