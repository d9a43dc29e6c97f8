"""Matrices, pairs and duplicates. The peers of `Index` start from a count matrix, as it does."""

from functools import partial

import numpy as np
import sklearn.cluster
import sklearn.metrics
from sklearn.feature_extraction.text import TfidfTransformer
from sparse_dot_topn import sp_matmul_topn

import textsim
from benchmarks.everywhere.timing import Inputs, Timing, best, race_each, race_whole
from benchmarks.everywhere.vectors import as_matrix, weighed
from benchmarks.harness import cores

_MOST_NEIGHBOURS = 100  # sparse_dot_topn needs a cap
_SAMPLE = 1000


def _close_pairs(rows, by_term):
    return sp_matmul_topn(rows, by_term, _MOST_NEIGHBOURS, 0.8, n_threads=cores())


def their_duplicates(trial):
    """Only the pairs, with no groups and no test for copies."""

    def find(counts=trial.their_counts[0]):
        rows = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
        return _close_pairs(rows, rows.T.tocsr())

    return () if trial.is_large else ("sparse_dot_topn", best(find)[0])


def _duplicates(trial):
    return Timing(best(trial.index.duplicates)[0], *trial.shared(their_duplicates))


def _matches(trial):
    def theirs(texts):
        return _close_pairs(as_matrix(trial, [weighed(trial, text) for text in texts]), trial.their_weights[1])

    warm_up, timed = trial.documents(60, 20)
    return race_each(Inputs([warm_up], [timed]), trial.index.matches, "sparse_dot_topn", theirs)


def _index_k_distances(trial):
    rows, by_term, _ = trial.their_weights

    def theirs():
        """As far as the graph: the distances in falling order, with their ids."""
        nearest = sp_matmul_topn(rows[:_SAMPLE], by_term, 2, sort=True, n_threads=cores())
        distances = np.where(np.diff(nearest.indptr) == 2, 1 - nearest.data[nearest.indptr[1:] - 1], 1)
        order = np.argsort(-distances)
        return distances[order], list(map(str, order.tolist()))

    return race_whole(partial(trial.index.k_distances, sample=_SAMPLE), "sparse_dot_topn", theirs)


def _export(method, trial):
    theirs = partial(TfidfTransformer().fit_transform, trial.their_counts[0])
    return race_whole(getattr(trial.index, method), "scikit-learn", theirs)


def _pairs(trial):
    rows = trial.matrix.astype(np.float32)
    theirs = not trial.is_large and (lambda: _close_pairs(rows, rows.T.tocsr()))
    return race_whole(partial(textsim.similar_pairs, trial.matrix), "sparse_dot_topn", theirs)


def _dbscan(trial):
    peer = sklearn.cluster.DBSCAN(0.2, min_samples=2, metric="cosine")
    theirs = not trial.is_large and partial(peer.fit, trial.matrix)
    return race_whole(partial(textsim.DBSCAN(0.2).fit, trial.matrix), "scikit-learn", theirs)


def _k_distances(trial):
    rows = trial.matrix.astype(np.float32)
    return race_whole(
        partial(textsim.k_distances, trial.matrix, sample=_SAMPLE),
        "sparse_dot_topn",
        lambda: sp_matmul_topn(rows[:_SAMPLE], rows.T.tocsr(), 5, n_threads=cores()),
    )


def _pairwise(trial):
    arguments = trial.matrix[: 10**7 // len(trial.texts)], trial.matrix, "cosine"
    theirs = partial(sklearn.metrics.pairwise_distances, *arguments)
    return race_whole(partial(textsim.pairwise_distances, *arguments), "scikit-learn", theirs)


JOBS = {
    "Index.duplicates": _duplicates,
    "Index.matches, 20 documents": _matches,
    "Index.k_distances": _index_k_distances,
    "Index.matrix": partial(_export, "matrix"),
    "Index.labelled_matrix": partial(_export, "labelled_matrix"),
    "similar_pairs": _pairs,
    "DBSCAN.fit": _dbscan,
    "k_distances": _k_distances,
    "pairwise_distances, up to 10 million": _pairwise,
}
