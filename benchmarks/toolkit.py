"""Classifiers, pairwise distances and LSA, beside scikit-learn and SciPy."""

import timeit

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.spatial.distance import cdist, cosine, euclidean
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import textsim
from benchmarks.harness import Row, cores, race, timed
from benchmarks.peers import mecab_content_words

TRAINING = 40_000
SPARSE_METRICS = ("cosine", "euclidean", "manhattan")  # all that scikit-learn computes on sparse input
DENSE_METRICS = {
    "euclidean": "euclidean",
    "sqeuclidean": "sqeuclidean",
    "manhattan": "cityblock",
    "chebyshev": "chebyshev",
    "minkowski": "minkowski",
    "canberra": "canberra",
    "mahalanobis": "mahalanobis",
    "cosine": "cosine",
    "pearson": "correlation",
    "jaccard": "jaccard",
    "dice": "dice",
    "hamming": "hamming",
}


def best(function, *arguments, repeats=3, **options):
    """The least seconds of a few calls, which leaves out warming up, and the last result."""
    times = []
    for _ in range(repeats):
        seconds, result = timed(function, *arguments, **options)
        times.append(seconds)
    return min(times), result


def classifiers(data):
    texts, labels = data.texts("headlines"), np.array([record["label"] for record in data.records("headlines")])
    known, truth = labels[:TRAINING], labels[TRAINING:]
    vectorizer = textsim.Vectorizer(sublinear_tf=True)
    train, test = vectorizer.fit_transform(texts[:TRAINING]), vectorizer.transform(texts[TRAINING:])

    def accuracy(job, predicted, theirs, target, lowest):
        ours, theirs = np.mean(predicted == truth), np.mean(theirs == truth)
        cells = f"{ours:.4f}", f"scikit-learn {theirs:.4f}", f"{ours - theirs:+.4f}"
        return Row(job, "headlines", *cells, target, ours >= lowest(theirs))

    ours, predicted = best(textsim.KNNClassifier().fit(train, known).predict, test)
    peers = [KNeighborsClassifier(15, metric="cosine", n_jobs=jobs).fit(train, known) for jobs in {1, cores()}]
    peer, theirs = min((timed(each.predict, test) for each in peers), key=lambda run: run[0])
    yield race("kNN, k = 15, predict", "headlines", ours, "scikit-learn", peer, 10)
    yield accuracy("kNN accuracy, same matrix", predicted, theirs, "0.82", lambda _: 0.82)
    predicted = textsim.KNNClassifier().fit(texts[:TRAINING], known).predict(texts[TRAINING:])
    yield accuracy("kNN accuracy, ours from texts", predicted, theirs, "0.82", lambda _: 0.82)

    train, test = (train > 0).astype(np.float32), (test > 0).astype(np.float32)
    for depth in (20, 100, None):
        ours, tree = best(textsim.ID3Classifier(depth).fit, train, known, repeats=2)
        other = DecisionTreeClassifier(criterion="entropy", max_depth=depth, random_state=0)
        peer, job = timed(other.fit, train.tocsc(), known)[0], f"ID3, depth {depth or 'unlimited'}"
        yield race(f"{job}, fit", "headlines", ours, "scikit-learn", peer, 2)
        yield accuracy(f"{job}, accuracy", tree.predict(test), other.predict(test), "within 0.01", lambda x: x - 0.01)


def sparse_distances(data):
    for corpus in ("headlines", "statutes"):
        matrix = textsim.Vectorizer().fit_transform(data.texts(corpus)[:22_000])
        x, y = matrix[:2000], matrix[2000:]
        for metric in SPARSE_METRICS:
            ours, found = best(textsim.pairwise_distances, x, y, metric)
            peer = np.inf
            for jobs in {cores()} if metric == "manhattan" else {1, cores()}:  # its Manhattan takes many seconds
                seconds, theirs = best(pairwise_distances, x, y, metric, n_jobs=jobs, repeats=1 + (jobs == 1))
                peer = min(peer, seconds)
            np.testing.assert_allclose(found[::20], theirs[::20], atol=1e-6)
            yield race(f"Sparse {metric}, 2,000 x 20,000", corpus, ours, "scikit-learn", peer, 2)


def dense_distances():
    points = np.random.default_rng(0).standard_normal((3000, 50))
    for metric, their_name in DENSE_METRICS.items():
        values = points > 0 if metric in ("jaccard", "dice", "hamming") else points
        x, y, params = values[:1000], values[1000:], {"p": 3} if metric == "minkowski" else {}
        ours, found = best(textsim.pairwise_distances, x, y, metric, repeats=2, **params)
        peer, theirs = best(cdist, x, y, their_name, repeats=2, **params)
        np.testing.assert_allclose(found, theirs * (x.shape[1] if metric == "hamming" else 1), atol=1e-9)
        yield race(f"Dense {metric}, 1,000 x 2,000 x 50", "random", ours, "SciPy", peer, 1)


def small_inputs(data):
    texts, (u, v) = data.texts("reviews")[:100], np.random.default_rng(0).random((2, 100))
    a, b = [text for text in texts if len(text) > 20][:2]

    def terms(text):
        return mecab_content_words(text).split()

    def their_cosine():
        return cosine_similarity(CountVectorizer(analyzer=terms).fit_transform([a, b]))

    index, tokens = textsim.Index(), list(map(terms, texts))
    index.add(texts)
    both = "mecab-ko + scikit-learn"
    for job, ours, peer, theirs in (
        ("`distance`, cosine", lambda: textsim.distance(u, v), "SciPy", lambda: cosine(u, v)),
        ("`distance`, Euclidean", lambda: textsim.distance(u, v, "euclidean"), "SciPy", lambda: euclidean(u, v)),
        (
            "`distance`, Levenshtein",
            lambda: textsim.distance(a, b, "levenshtein"),
            "rapidfuzz",
            lambda: Levenshtein.distance(a, b),
        ),
        ("`similarity` of two texts", lambda: textsim.similarity(a, b), both, their_cosine),
        ("`compare`, six measures to one", lambda: textsim.compare(a, b), both, their_cosine),
        (
            "`Vectorizer.fit_transform`, 100 texts",
            lambda: textsim.Vectorizer().fit_transform(texts),
            both,
            lambda: TfidfVectorizer(analyzer=terms).fit_transform(texts),
        ),
        (
            "`Index.matrix`, 100 texts",
            index.matrix,
            "scikit-learn, from tokens,",
            lambda: TfidfVectorizer(analyzer=list).fit_transform(tokens),
        ),
    ):
        seconds = [min(timeit.repeat(call, number=50)) / 50 for call in (ours, theirs)]
        yield race(job, "one small call", seconds[0], peer, seconds[1], 2)


def lsa(data):
    matrix = textsim.Vectorizer(sublinear_tf=True).fit_transform(data.texts("statutes"))
    total = matrix.power(2).mean(axis=0).sum() - np.square(matrix.mean(axis=0)).sum()
    ours, found = best(textsim.LSA(100).fit_transform, matrix, repeats=2)
    peer, theirs = best(TruncatedSVD(100, random_state=0).fit_transform, matrix.astype(np.float32), repeats=2)
    yield race("LSA, 100 dimensions", "statutes", ours, "TruncatedSVD, float32", peer, 1)
    ours, peer = (each.var(axis=0, dtype=np.float64).sum() / total for each in (found, theirs))
    cells = f"{ours:.4f}", f"TruncatedSVD {peer:.4f}", f"{ours - peer:+.4f}"
    yield Row("LSA, explained variance", "statutes", *cells, "no less", ours >= peer)


def run(data):
    yield from classifiers(data)
    yield from sparse_distances(data)
    yield from dense_distances()
    yield from small_inputs(data)
    yield from lsa(data)
