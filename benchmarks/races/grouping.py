"""Exact near-duplicates, beside quadratic and approximate tools."""

from itertools import chain

import numpy as np
import sklearn.cluster
from rensa import RMinHash, RMinHashLSH
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

import textsim
from benchmarks.duplicates import first_call
from benchmarks.harness import cores, race, timed, warm_seconds
from benchmarks.peers import mecab_seconds

_QUADRATIC = {"reviews": 100_000, "statutes": 30_000}  # as many as the quadratic peers finish in a minute


def _duplicates(corpus):
    ours, theirs = first_call(corpus.path)[0], corpus.shared(mecab_seconds)
    yield race("`Index.duplicates()`", corpus.name, ours, "mecab-ko, only tokenising,", theirs, 4)


def _matrix(corpus):
    texts = corpus.texts[: _QUADRATIC[corpus.name]]
    return f"{len(texts):,} {corpus.name}", textsim.Vectorizer(sublinear_tf=True).fit_transform(texts)


def _pairs(corpus):
    name, X = corpus.shared(_matrix)
    pairs, single = textsim.similar_pairs(X), X.astype(np.float32)
    # The peer needs a cap, and gets the smallest that loses nothing.
    most = int(np.diff((pairs + pairs.T).indptr).max()) + 1
    theirs, found = timed(sp_matmul_topn, single, single.T.tocsr(), most, 0.8, n_threads=cores())
    np.testing.assert_allclose(sparse.triu(found, 1).nnz, pairs.nnz, rtol=1e-3)
    ours = warm_seconds(lambda: textsim.similar_pairs(X))
    yield race("`similar_pairs`, cosine 0.8", name, ours, "sparse_dot_topn", theirs, 30)


def _dbscan(corpus):
    (name, X), model = corpus.shared(_matrix), textsim.DBSCAN(0.2)
    theirs, labels = timed(sklearn.cluster.DBSCAN(0.2, min_samples=2, metric="cosine", n_jobs=cores()).fit_predict, X)
    np.testing.assert_array_equal(model.fit_predict(X), labels)
    ours = warm_seconds(lambda: model.fit(X))
    yield race("DBSCAN, cosine, eps 0.2; same labels", name, ours, "scikit-learn", theirs, 30)


def _minhash_groups(terms):
    """Candidates are taken at their word: checking them would only cost the peer time."""
    hashes, index = RMinHash.from_token_sets(terms, 128, 0), RMinHashLSH(0.8, 128, 16)
    index.insert_many(hashes)
    found = index.query_all(hashes)
    bounds = np.concatenate([[0], np.cumsum(np.fromiter(map(len, found), np.int64))])
    columns = np.fromiter(chain.from_iterable(found), np.int32, bounds[-1])
    links = sparse.csr_matrix((np.ones(len(columns), bool), columns, bounds), (len(terms), len(terms)))
    return links, sparse.csgraph.connected_components(links, directed=False)[1]


def _minhash(corpus):
    terms = [each for each in textsim.Analyzer().many(corpus.texts) if each]
    vectorizer, model = textsim.Vectorizer(weighting="binary"), textsim.DBSCAN(0.2, metric="jaccard")
    ours = warm_seconds(lambda: model.fit(vectorizer.fit_transform(terms)))
    theirs, (links, _) = timed(_minhash_groups, terms)
    pairs = textsim.similar_pairs(vectorizer.transform(terms), metric="jaccard").tocoo()
    differ = pairs.data < 1  # any hash finds identical sets
    recall = np.asarray(links.sorted_indices()[pairs.row[differ], pairs.col[differ]]).mean()
    row = race("Jaccard 0.8 groups from lists of terms", corpus.name, ours, "rensa", theirs)
    yield row._replace(result=f"{row.result}; recall 100% to {recall:.1%}")


PARTS = {"duplicates": _duplicates, "pairs": _pairs, "dbscan": _dbscan, "minhash": _minhash}
