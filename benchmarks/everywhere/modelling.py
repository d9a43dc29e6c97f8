"""Classifiers and dense vectors. The toolkit suite fits the models on large data."""

import os
from collections import defaultdict
from functools import partial

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import textsim
from benchmarks.everywhere.timing import Inputs, Timing, best, once, race_each, race_whole
from benchmarks.everywhere.vectors import highest, weighed

DIMENSIONS = 50
_FITTED = 10_000  # an index's vectors come from a model of this many documents
_MOST_FOR_WORD2VEC = 2000


def _unless_large(job):
    return lambda trial: None if trial.is_large else job(trial)


def _knn(trial):
    known, labels, asked = trial.matrix[20:], trial.labels[20:], trial.matrix[:1000]
    return race_whole(
        lambda: textsim.KNNClassifier().fit(known, labels).predict(asked),
        "scikit-learn",
        lambda: KNeighborsClassifier(15, metric="cosine", weights="distance").fit(known, labels).predict(asked),
    )


def _trees(trial):
    present = (trial.matrix > 0).astype(np.float32)
    return present, textsim.ID3Classifier(20), DecisionTreeClassifier(criterion="entropy", max_depth=20, random_state=0)


def _tree_fit(trial):
    present, ours, theirs = trial.shared(_trees)
    return race_whole(
        partial(ours.fit, present, trial.labels), "scikit-learn", partial(theirs.fit, present.tocsc(), trial.labels)
    )


def _tree_predict(trial):
    present, ours, theirs = trial.shared(_trees)
    return race_whole(partial(ours.predict, present), "scikit-learn", partial(theirs.predict, present))


def _lsa(trial):
    theirs = partial(TruncatedSVD(DIMENSIONS, random_state=0).fit_transform, trial.matrix.astype(np.float32))
    return race_whole(partial(textsim.LSA(DIMENSIONS).fit_transform, trial.matrix), "scikit-learn", theirs)


def _embedding(trial):
    index = trial.enter_context(textsim.Index(trial.copy(trial.path)))
    return best(partial(index.embed, textsim.LSA(DIMENSIONS).fit(trial.texts[:_FITTED])))[0], trial.settled(index)


def _their_embedding(trial):
    """Like ours, it starts from saved counts, and ends with the model and the vectors safely on disk."""
    (counts, vocabulary), (rows, _, idf) = trial.their_counts, trial.their_weights
    by_term = np.ascontiguousarray(TruncatedSVD(DIMENSIONS, random_state=0).fit(rows[:_FITTED]).components_.T)
    sparse.save_npz(saved := trial.new_path(".npz"), counts, compressed=False)

    def embed():
        weighted = sparse.load_npz(saved)
        weighted.data = (1 + np.log(weighted.data)) * idf[weighted.indices]
        vectors = weighted @ by_term
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
        with trial.new_path(".npz").open("wb") as file:
            np.savez(file, vectors=vectors, by_term=by_term, idf=idf, terms="\n".join(vocabulary).encode())
            file.flush()
            os.fsync(file.fileno())
        return vectors

    return *best(embed), by_term


def _embed(trial):
    return Timing(trial.shared(_embedding)[0], "SciPy", trial.shared(_their_embedding)[0])


def _their_cosines(trial, query):
    (_, vectors, by_term), (columns, weights) = trial.shared(_their_embedding), weighed(trial, query)
    return vectors @ (weights @ by_term[columns])


def _their_dense(trial, query):
    return [trial.texts[row] for row in highest(_their_cosines(trial, query))]


def _their_hybrid(trial, query):
    """The usual fusion of two short lists, which unlike ours is not exact."""
    scores = defaultdict(float)
    for texts in (_their_dense(trial, query), [text for _, text in trial.engine.search(query)]):
        for rank, text in enumerate(texts):
            scores[text] += 1 / (60 + rank)
    return sorted(scores, key=scores.get, reverse=True)[:10]


def _by_vectors(metric, peer, theirs, trial):
    ours = partial(trial.shared(_embedding)[1].search, metric=metric)
    return race_each(trial.new_queries(25), ours, peer, partial(theirs, trial))


def _training(trial):
    ours, words = once(lambda: textsim.WordVectors.train(trial.texts, dimensions=DIMENSIONS, epochs=2))
    terms = trial.their_terms
    theirs, model = once(lambda: Word2Vec(terms, vector_size=DIMENSIONS, min_count=2, epochs=2, sg=1, workers=1))
    return Timing(ours, "gensim", trial.their_tokenising[0] + theirs), words, model.wv


def _with_word_vectors(job):
    return lambda trial: job(trial, *trial.shared(_training)) if len(trial.texts) <= _MOST_FOR_WORD2VEC else None


def _encode(trial, _, words, keyed):
    def theirs():
        return [keyed.get_mean_vector(trial.tokenise(text).split() or [""]) for text in trial.texts]

    return race_whole(partial(words.encode, trial.texts), "gensim", theirs)


def _nearest(trial, _, words, keyed):
    common = [word for word in words.words if word in keyed]
    return race_each(Inputs(common[:10], common[10:60]), words.nearest, "gensim", keyed.most_similar)


def _load(trial, _, words, keyed):
    keyed.save_word2vec_format(path := trial.new_path(".vec"))
    return race_whole(
        partial(textsim.WordVectors.load, path), "gensim", partial(KeyedVectors.load_word2vec_format, path)
    )


JOBS = {
    "KNNClassifier, fit and predict": _unless_large(_knn),
    "ID3Classifier.fit": _unless_large(_tree_fit),
    "ID3Classifier.predict": _unless_large(_tree_predict),
    "LSA.fit_transform": _unless_large(_lsa),
    "Index.embed, a fitted LSA": _embed,
    "Index.search, dense": partial(_by_vectors, "dense", "numpy", _their_dense),
    "Index.search, hybrid": partial(_by_vectors, "hybrid", "numpy + tantivy", _their_hybrid),
    "WordVectors.train": _with_word_vectors(lambda trial, timing, *_: timing),
    "WordVectors.encode": _with_word_vectors(_encode),
    "WordVectors.nearest": _with_word_vectors(_nearest),
    "WordVectors.load": _with_word_vectors(_load),
}
