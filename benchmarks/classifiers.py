"""How often the classifiers are right. kNN's defaults were chosen on a split of the training part."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import textsim
from benchmarks.harness import Row

TRAINING = 40_000


class Split(NamedTuple):
    records: list  # the training part comes first
    train: sparse.csr_matrix
    known: np.ndarray
    test: sparse.csr_matrix
    truth: np.ndarray


def headlines(data):
    records, vectorizer = list(data.records("headlines")), textsim.Vectorizer(sublinear_tf=True)
    texts, labels = [each["text"] for each in records], np.array([each["label"] for each in records])
    cut = min(TRAINING, len(records) * 9 // 10)
    train = vectorizer.fit_transform(texts[:cut])
    return Split(records, train, labels[:cut], vectorizer.transform(texts[cut:]), labels[cut:])


def their_knn(split, jobs=1):
    return KNeighborsClassifier(15, metric="cosine", n_jobs=jobs).fit(split.train, split.known)


def run(data):
    records, train, known, test, truth = split = headlines(data)

    def accuracy(job, predicted, theirs, target, lowest):
        ours, theirs = np.mean(predicted == truth), np.mean(theirs == truth)
        cells = f"{ours:.4f}", f"scikit-learn {theirs:.4f}", f"{ours - theirs:+.4f}"
        return Row(job, "headlines", *cells, target, ours >= lowest(theirs))

    theirs, ours = their_knn(split).predict(test), textsim.KNNClassifier().fit(train, known).predict(test)
    yield accuracy("kNN accuracy, same matrix", ours, theirs, "0.82", lambda _: 0.82)
    index = textsim.Index()
    index.add(records[: len(known)])
    ours = np.array([index.classify(record["text"]).label for record in records[len(known) :]])
    yield accuracy("`Index.classify` accuracy", ours, theirs, "0.82", lambda _: 0.82)
    train, test = (train > 0).astype(np.float32), (test > 0).astype(np.float32)
    for depth in (20, 100, None):
        ours = textsim.ID3Classifier(depth).fit(train, known).predict(test)
        tree = DecisionTreeClassifier(criterion="entropy", max_depth=depth, random_state=0).fit(train.tocsc(), known)
        job = f"ID3, depth {depth or 'unlimited'}, accuracy"
        yield accuracy(job, ours, tree.predict(test), "within 0.01", lambda peer: peer - 0.01)
