"""Tokenising, counting and comparing texts."""

import multiprocessing
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.spatial import distance
from sklearn.feature_extraction.text import CountVectorizer

import textsim
from benchmarks import peers
from benchmarks.everywhere.timing import Timing, best, race_each, race_whole, seconds_each
from benchmarks.everywhere.vectors import as_matrix, weighed
from benchmarks.rivals.engine import compare, cosine


def tokeniser_name(trial):
    return "mecab-ko" if trial.is_korean else "re"


def _pairs(trial, first):
    return trial.rows(first, 40).map(lambda row: (trial.texts[row], trial.texts[row - 1]))


def _okt(method, theirs, trial):
    if trial.is_korean:
        return race_each(trial.documents(0, 80), getattr(textsim.Okt(), method), "mecab-ko", theirs)


def _their_nouns(text):
    return [morph for morph, tag in peers.mecab_tagged(text) if tag.startswith("N")]


@cache
def _java_process():
    """A process with a JVM cannot fork, as mecab-ko's pool must."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _konlpy_normalizing(inputs):
    return seconds_each(peers.konlpy_okt().normalize, inputs)


def _normalize(trial):
    if trial.is_korean:
        inputs = trial.documents(0, 80)._replace(warm_up=trial.queries)  # the JVM compiles only after many calls
        theirs = _java_process().submit(_konlpy_normalizing, inputs).result()
        return Timing(seconds_each(textsim.Okt().normalize, inputs), "konlpy", theirs)


def _one_text(trial):
    inputs = trial.documents(0, 80)
    return race_each(inputs, textsim.Analyzer(), tokeniser_name(trial), lambda text: trial.tokenise(text).split())


def _tokens(trial):
    theirs = trial.is_korean and peers.mecab_tagged
    return race_each(trial.documents(0, 80), textsim.Analyzer().tokens, "mecab-ko", theirs)


def _many_texts(trial):
    seconds, terms = trial.their_tokenising
    theirs = seconds + best(lambda: [each.split() for each in terms])[0]
    return Timing(best(lambda: textsim.Analyzer().many(trial.texts))[0], tokeniser_name(trial), theirs)


def _count(trial):
    ours = partial(textsim.Vectorizer(weighting="count").fit_transform, trial.texts)
    if trial.is_korean:
        return Timing(best(ours)[0], "mecab-ko, only tokenising", trial.their_quickest_tokenising[0])
    return race_whole(ours, "scikit-learn", partial(CountVectorizer().fit_transform, trial.texts))


def _transform(trial):
    if not trial.is_large:
        fitted = textsim.Vectorizer(sublinear_tf=True).fit(trial.texts)
        return race_each(
            trial.documents(0, 40),
            lambda text: fitted.transform([text]),
            "SciPy",
            lambda text: as_matrix(trial, [weighed(trial, text)]),
        )


def _compare(trial):
    return race_each(
        _pairs(trial, 0), lambda pair: textsim.compare(*pair), "rapidfuzz", lambda pair: compare(trial.tokenise, *pair)
    )


def _similarity(trial):
    def theirs(pair):
        return cosine(*(Counter(trial.tokenise(text).split()) for text in pair))

    return race_each(_pairs(trial, 40), lambda pair: textsim.similarity(*pair), "Counter", theirs)


def _edit_distance(trial):
    def ours(pair):
        return textsim.distance(*pair, "levenshtein")

    return race_each(_pairs(trial, 0), ours, "rapidfuzz", lambda pair: Levenshtein.distance(*pair))


def _vector_distance(trial):
    inputs = trial.rows(0, 80).map(lambda row: tuple(np.random.default_rng(row).random((2, 100))))
    return race_each(inputs, lambda pair: textsim.distance(*pair), "SciPy", lambda pair: distance.cosine(*pair))


JOBS = {
    "Okt.morphs": partial(_okt, "morphs", lambda text: peers.mecab_morphs(text).split()),
    "Okt.pos": partial(_okt, "pos", peers.mecab_tagged),
    "Okt.nouns": partial(_okt, "nouns", _their_nouns),
    "Okt.normalize": _normalize,
    "Analyzer, one text": _one_text,
    "Analyzer.tokens": _tokens,
    "Analyzer.many": _many_texts,
    "Vectorizer.fit_transform, counts": _count,
    "Vectorizer.transform, one text": _transform,
    "compare": _compare,
    "similarity, cosine of two texts": _similarity,
    "distance, Levenshtein": _edit_distance,
    "distance, cosine of two vectors": _vector_distance,
}
