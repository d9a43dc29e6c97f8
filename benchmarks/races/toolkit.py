"""Fuzzy lookup, classification and LSA, each on data of its own."""

import random
import re

import numpy as np
from sklearn.decomposition import TruncatedSVD
from symspellpy import Verbosity

import textsim
from benchmarks.classifiers import headlines, their_knn
from benchmarks.harness import cores, race, take_turns, timed, warm_seconds
from benchmarks.words import jamo, symspell, with_slip, word_list


def _lookup(data):
    words, chance = word_list(data), random.Random(0)
    meant = chance.sample([word for word in words if re.fullmatch("[가-힣]+", word)], 1100)
    typed = list(dict.fromkeys(with_slip(word, chance) for word in meant))
    speller = symspell(words)
    sides = textsim.TermLookup(words).lookup, lambda word: speller.lookup(jamo(word), Verbosity.ALL)
    take_turns(typed[:100], *sides)
    ours, theirs = take_turns(typed[100:], *sides)
    yield race("All within 2 jamo edits, a query", f"{len(words):,} words", ours, "symspellpy", theirs, 2)


def _knn(data):
    split = headlines(data)
    model = textsim.KNNClassifier().fit(split.train, split.known)
    ours = warm_seconds(lambda: model.predict(split.test))
    theirs = min(timed(their_knn(split, jobs).predict, split.test)[0] for jobs in {1, cores()})
    yield race("kNN, k = 15, predict", "headlines", ours, "scikit-learn", theirs, 10)


def _lsa(data):
    matrix = textsim.Vectorizer(sublinear_tf=True).fit_transform(data.texts("statutes"))
    sides = (textsim.LSA(100), matrix), (TruncatedSVD(100, random_state=0), matrix.astype(np.float32))
    (ours, our_vectors), (theirs, their_vectors) = (
        min((timed(model.fit_transform, rows) for _ in range(2)), key=lambda run: run[0]) for model, rows in sides
    )
    our_variance, their_variance = (each.var(axis=0, dtype=np.float64).sum() for each in (our_vectors, their_vectors))
    assert our_variance >= 0.99 * their_variance, "textsim's vectors explain less"
    yield race("LSA, 100 dimensions", "statutes", ours, "TruncatedSVD", theirs, 1)


PARTS = {"lookup": _lookup, "knn": _knn, "lsa": _lsa}
