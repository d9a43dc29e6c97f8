"""Every public name but `Index`. The models are fitted on a tenth of each corpus."""

from functools import partial
from itertools import cycle, islice

import numpy as np

import textsim
from benchmarks.timings.index import DIMENSIONS, settled
from benchmarks.timings.measure import best, each, once, pairs, prefixes, rows, texts, words


def _method(make, method, inputs):
    """A job that calls a method of `make(corpus)` for each of `inputs(corpus)`."""
    return lambda corpus: each(getattr(corpus.shared(make), method), inputs(corpus))


def _of_pairs(function, inputs=pairs, **options):
    return lambda corpus: each(lambda pair: function(*pair, **options), inputs(corpus))


def _vectors(corpus):
    return [np.random.default_rng(row).random((2, 100)) for row in rows(corpus)]


def _okt(_):
    return textsim.Okt()


def _analyzer(_):
    return textsim.Analyzer()


def _transform(corpus):
    vectorizer = textsim.Vectorizer().fit(corpus.texts)
    return each(lambda text: vectorizer.transform([text]), texts(corpus))


def _frequencies(corpus):
    return {match.term: match.frequency for match in corpus.shared(settled).complete("", None)}


def _lookup(corpus):
    lookup = textsim.TermLookup(corpus.shared(_frequencies))
    lookup.lookup("준비")
    return lookup


def _build_lookup(corpus):
    corpus.shared(_frequencies)
    return best(_lookup, corpus)


def _fuzzy_join(corpus):
    names = [text[:30] for text in corpus.texts]
    return best(textsim.fuzzy_join, [name[1:] for name in names[::10]], names)


def _matrix(corpus):
    return corpus.shared(settled).matrix(sublinear_tf=True)


def _on_matrix(function):
    return lambda corpus: best(function, corpus.shared(_matrix))


def _tenth(corpus):
    size = len(corpus.texts) // 10
    return corpus.shared(_matrix)[:size], corpus.labels[:size]


def _classifier(make, corpus):
    X, labels = corpus.shared(_tenth)
    return best(lambda: make().fit(X, labels).predict(X[:100]))


def _word_vectors(corpus):
    """The seconds of training, and the vectors."""
    sample, trained = corpus.texts[: len(corpus.texts) // 10], []
    return once(lambda: trained.append(textsim.WordVectors.train(sample, dimensions=DIMENSIONS, epochs=1))), trained[0]


def _nearest(corpus):
    vectors = corpus.shared(_word_vectors)[1]
    return each(vectors.nearest, list(islice(cycle(vectors.words), 40)))


def _load(corpus):
    known, path = list(corpus.shared(_frequencies)), corpus.new_path(".vec")
    lines = (f"{word} {' '.join(['0.125'] * DIMENSIONS)}\n" for word in known)
    path.write_text("".join([f"{len(known)} {DIMENSIONS}\n", *lines]), "utf-8")
    return best(textsim.WordVectors.load, path)


JOBS = {
    "read, JSON Lines": lambda corpus: best(lambda source: list(textsim.read(source)), corpus.source),
    **{f"Okt.{method}": _method(_okt, method, texts) for method in ("morphs", "pos", "nouns", "phrases", "normalize")},
    "Analyzer, one text": _method(_analyzer, "__call__", texts),
    "Analyzer.tokens": _method(_analyzer, "tokens", texts),
    "Analyzer.many": lambda corpus: best(textsim.Analyzer().many, corpus.texts),
    "Vectorizer.fit_transform": lambda corpus: best(textsim.Vectorizer().fit_transform, corpus.texts),
    "Vectorizer.transform, one text": _transform,
    "compare": _of_pairs(textsim.compare),
    "similarity, two texts": _of_pairs(textsim.similarity),
    "distance, Levenshtein": _of_pairs(textsim.distance, metric="levenshtein"),
    "distance, two vectors": _of_pairs(textsim.distance, _vectors),
    "TermLookup, building": _build_lookup,
    **{f"TermLookup.{method}": _method(_lookup, method, words) for method in ("lookup", "suggest", "frequency")},
    "TermLookup.lookup_many, 40 words": lambda corpus: best(corpus.shared(_lookup).lookup_many, words(corpus)),
    "TermLookup.complete": _method(_lookup, "complete", prefixes),
    "find_reuse": lambda corpus: best(textsim.find_reuse, corpus.texts),
    "fuzzy_join, a tenth against all, 30 characters each": _fuzzy_join,
    "similar_pairs": _on_matrix(textsim.similar_pairs),
    "DBSCAN.fit": _on_matrix(lambda X: textsim.DBSCAN(0.2).fit(X)),
    "k_distances, 1,000 documents": _on_matrix(partial(textsim.k_distances, sample=1000)),
    "pairwise_distances, 20 documents to all": _on_matrix(lambda X: textsim.pairwise_distances(X[:20], X, "cosine")),
    "KNNClassifier, fit a tenth and predict 100": partial(_classifier, textsim.KNNClassifier),
    "ID3Classifier, fit a tenth and predict 100": partial(_classifier, partial(textsim.ID3Classifier, 20)),
    "LSA.fit_transform, a tenth": lambda corpus: best(textsim.LSA(DIMENSIONS).fit_transform, corpus.shared(_tenth)[0]),
    "WordVectors.train, a tenth": lambda corpus: corpus.shared(_word_vectors)[0],
    "WordVectors.encode": lambda corpus: best(corpus.shared(_word_vectors)[1].encode, corpus.texts),
    "WordVectors.nearest": _nearest,
    "WordVectors.load": _load,
}
