"""Searching, in all its forms but by dense vectors. The peers that hold matrices take their texts from a list."""

from collections import Counter
from functools import partial

import numpy as np
from sparse_dot_topn import sp_matmul_topn

import textsim
from benchmarks import peers
from benchmarks.everywhere.timing import Inputs, race_each, race_whole
from benchmarks.everywhere.vectors import as_matrix, highest, weighed
from benchmarks.harness import cores
from benchmarks.rivals.engine import Engine

# From what a document shares with the query, and the size of each.
_SET_SCORES = {
    "jaccard": lambda shared, sizes, size: shared / (sizes + size - shared),
    "dice": lambda shared, sizes, size: 2 * shared / (sizes + size),
    "overlap": lambda shared, sizes, size: shared / np.minimum(sizes, size),
}
_JUDGED = 100


def _search(k, count, trial, **options):
    ours, theirs = partial(trial.index.search, k=k, **options), partial(trial.engine.search, k=k)
    return race_each(trial.new_queries(count), ours, "tantivy", theirs)


def _by_document(trial):
    return race_each(trial.documents(0, 30), trial.index.search, "tantivy", trial.engine.search)


def _similar(trial):
    return race_each(trial.rows(30, 30).map(str), trial.index.similar, "tantivy", trial.engine.similar)


def _filtered(trial):
    ours, theirs = partial(trial.index.search, where={"label": 1}), partial(trial.engine.filtered, label=1)
    return race_each(trial.new_queries(40), ours, "tantivy", theirs)


def _highlighted(trial):
    def ours(query):
        return [hit.highlights for hit in trial.index.search(query)]

    return race_each(trial.new_queries(25), ours, "tantivy + re", trial.engine.highlighted)


def _explained(trial):
    def ours(query):
        return [hit.explain() for hit in trial.index.search(query)]

    return race_each(trial.new_queries(25), ours, "tantivy", trial.engine.explained)


def _fuzzy(trial):
    return race_each(trial.new_queries(20), partial(trial.index.search, fuzzy=True))


def _required(trial):
    def ours(query):
        return trial.index.search(f"+{query}", syntax=True)

    return race_each(trial.new_queries(20), ours, "tantivy", trial.engine.with_first_word)


def _opened(trial):
    def ours(query, path=trial.path):
        with textsim.Index(path) as index:
            return index.search(query)

    def theirs(query, path=trial.their_path):
        return Engine(path, trial.tokenise).search(query)

    return race_each(trial.new_queries(5)._replace(warm_up=trial.queries[:1]), ours, "tantivy", theirs)


def _their_cosine(trial, query):
    found = sp_matmul_topn(as_matrix(trial, [weighed(trial, query)]), trial.their_weights[1], 10, sort=True)
    return [trial.texts[row] for row in found.indices]


def _their_sets(trial):
    rows, by_term, _ = trial.their_weights
    return by_term.sign(), np.diff(rows.indptr), np.asarray(rows.sum(axis=1)).ravel()


def _their_set_score(metric, trial, query):
    (present, sizes, totals), (columns, weights) = trial.shared(_their_sets), weighed(trial, query)
    if metric in _SET_SCORES:
        found = as_matrix(trial, [(columns, np.ones_like(weights))]) @ present
        rows, scores = found.indices, _SET_SCORES[metric](found.data, sizes[found.indices], len(columns))
    else:
        lists = trial.their_weights[1][columns]
        smaller = np.minimum(lists.data, weights.repeat(np.diff(lists.indptr)))
        shared = np.bincount(lists.indices, smaller)
        rows = shared.nonzero()[0]
        scores = _SET_SCORES["jaccard"](shared[rows], totals[rows], weights.sum())
    return [trial.texts[row] for row in rows[highest(scores)]]


def _by_metric(metric, trial):
    peer, theirs = (
        ("sparse_dot_topn", _their_cosine) if metric == "cosine" else ("SciPy", partial(_their_set_score, metric))
    )
    return race_each(trial.new_queries(25), partial(trial.index.search, metric=metric), peer, partial(theirs, trial))


def _bm25s(trial):
    return peers.bm25s_index(trial.their_terms)


def _retrieve(trial, term_lists, k):
    engine = trial.shared(_bm25s)
    # Its numba back end crashes on a query without a term that it knows.
    known = filter(None, ([term for term in terms if term in engine.vocab_dict] for terms in term_lists))
    return engine.retrieve(list(known), k=min(k, len(trial.texts)), n_threads=cores(), show_progress=False)


def _many(k, count, trial):
    def theirs(queries):
        return _retrieve(trial, (trial.tokenise(query).split() for query in queries), k)

    warm_up, timed = trial.new_queries(count)
    return race_each(Inputs([warm_up] * 2, [timed]), partial(trial.index.search_many, k=k), "bm25s", theirs)


def _classify(trial):
    return race_each(trial.new_queries(30), trial.index.classify, "tantivy", trial.engine.classify)


def _accuracy(trial):
    def theirs():
        found = _retrieve(trial, trial.their_terms[:_JUDGED], 16).documents[:, 1:].tolist()
        return [Counter(map(trial.labels.__getitem__, rows)).most_common(1) for rows in found]

    trial.shared(_bm25s)
    return race_whole(partial(trial.index.classification_accuracy, sample=_JUDGED), "bm25s", theirs)


JOBS = {
    "Index.search, k = 10": partial(_search, 10, 100),
    "Index.search, k = 10, fuzzy=False": partial(_search, 10, 100, fuzzy=False),
    "Index.search, k = 1,000": partial(_search, 1000, 20),
    "Index.search, a document as the query": _by_document,
    "Index.search, with a filter": _filtered,
    "Index.search, with highlights": _highlighted,
    "Index.search, with explanations": _explained,
    "Index.search, fuzzy=True": _fuzzy,
    "Index.search, with a required word": _required,
    **{
        f"Index.search, {metric}": partial(_by_metric, metric)
        for metric in ("cosine", *_SET_SCORES, "weighted_jaccard")
    },
    "Index.close, after opening and one search": _opened,
    "Index.similar": _similar,
    "Index.search_many, k = 10": partial(_many, 10, 200),
    "Index.search_many, k = 1,000": partial(_many, 1000, 100),
    "Index.classify": _classify,
    f"Index.classification_accuracy, {_JUDGED} documents": _accuracy,
}
