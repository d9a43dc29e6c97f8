import pickle

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from tests.metrics.test_properties import CASES, sample
from textsim import KNNClassifier, TextsimError, pairwise_distances
from textsim.classify.vote import count_votes
from textsim.metrics.catalog import CATALOG

TEXTS = ["금리가 오르고 물가도 올랐다", "물가 상승과 환율", "야구 경기에서 이겼다", "축구 경기 결승전", "농구 결승전"]
LABELS = ["경제", "경제", "스포츠", "스포츠", "스포츠"]


@pytest.mark.parametrize(("name", "params", "kind"), [case for case in CASES if case[::2] != ("cosine", "strings")])
def test_takes_every_measure(name, params, kind):
    points, _ = sample(CATALOG[name], kind)
    model = KNNClassifier(3, name, metric_params=params, analyzer="whitespace").fit(points[10:], np.arange(30) % 2)
    expected = pairwise_distances(points[:10], points[10:], name, analyzer="whitespace", **params)
    np.testing.assert_allclose(model.kneighbors(points[:10]).distances, np.sort(expected)[:, :3], atol=1e-12)


@pytest.mark.parametrize(("vote", "weights"), [("majority", "uniform"), ("weighted", lambda d: (1 + d) ** -1.5)])
def test_votes_as_scikit_learn_does(vote, weights):
    random = np.random.default_rng(0)
    points, labels, new = random.normal(size=(80, 3)), random.integers(3, size=80), random.normal(size=(40, 3))
    model = KNNClassifier(6, "mahalanobis", vote=vote).fit(points, labels)
    peer = KNeighborsClassifier(6, weights=weights, metric="mahalanobis", metric_params={"V": np.cov(points.T)})
    np.testing.assert_allclose(model.predict_proba(new), peer.fit(points, labels).predict_proba(new))
    assert (model.predict_proba(new).argmax(axis=1) == model.predict(new)).all()


def test_a_tie_goes_to_the_nearest():
    assert count_votes(list("cbaab"), [0.9, 0.8, 0.7, 0.6, 0.1], 0).label == "b"
    assert count_votes(list("baa"), [0.3, 0.2, 0.1], 1).label == "b"
    assert count_votes(list("baa"), [-0.1, -0.2, -0.3]).label == "a"
    assert count_votes([], []) == (None, {})


def test_explains_texts():
    model = pickle.loads(pickle.dumps(KNNClassifier(vote="majority").fit(TEXTS, LABELS)))
    known, unknown = model.explain(["물가 걱정", "xyz"])
    assert (known.label, known.probabilities) == ("경제", {"경제": 1})
    assert [neighbour.row for neighbour in known.neighbours] == [1, 0]
    assert unknown == ("스포츠", pytest.approx({"스포츠": 0.6, "경제": 0.4}), [])
    assert model.predict([]).shape == (0,)


@pytest.mark.parametrize(("metric", "expected"), [("jaccard", 2 / 3), ("manhattan", 2)])
def test_an_unseen_term_is_a_difference(metric, expected):
    model = KNNClassifier(1, metric).fit([{"a"}, {"b"}], [0, 1])
    assert model.kneighbors([{"a", "x", "y"}]).distances[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize("labels", [LABELS[1:], [*LABELS[1:], None], [*LABELS[1:], 1], [0.5] * 5])
def test_refuses_bad_labels(labels):
    with pytest.raises(TextsimError, match=r"[lL]abel"):
        KNNClassifier().fit(TEXTS, labels)
