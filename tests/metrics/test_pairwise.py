import math
import tracemalloc
import unicodedata

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import textsim
from textsim import TextsimError, distance, pairwise_distances, similarity
from textsim.metrics.catalog import CATALOG, SPARSE
from textsim.metrics.pairwise import distance_blocks
from textsim.metrics.scaling import min_max_scale, standardize

APPLE, BANANA = "먹고 싶은 사과", "먹고 싶은 바나나"


@pytest.mark.parametrize(
    ("function", "a", "b", "metric", "params", "expected"),
    [
        (distance, (3, 4), (0, 0), "euclidean", {}, 5),
        (distance, (3, 4), (2, 2), "manhattan", {}, 3),
        (distance, (3, 4), (2, 2), "minkowski", {"p": math.inf}, 2),
        (distance, (3, 4), (2, 2), "minkowski", {"p": 3}, 2.080084),
        (distance, (3, 4), (2, 2), "canberra", {}, 0.533333),
        (distance, (3, 4), (0, 0), "mahalanobis", {"covariance": np.eye(2)}, 5),
        (distance, (0, 0), (0, 90), "haversine", {"radius": 2}, math.pi),
        (distance, "categorical", "cathedral", "hamming", {}, 7),
        (distance, np.array([1, 2, 3]), np.array([1, 5]), "hamming", {}, 2),
        (distance, "kitten", "sitting", "levenshtein", {}, 3),
        (distance, ["먹다", "사과"], ["사과"], "levenshtein", {}, 1),
        (distance, "한글", unicodedata.normalize("NFD", "한글"), "levenshtein", {}, 0),
        (distance, sparse.csr_array([[3, 4]]), [0, 0], "euclidean", {}, 5),
        (similarity, (3, 4), (2, 2), "cosine", {}, 0.989949),
        (similarity, (3, 4), (2, 2), "tanimoto", {}, 0.736842),
        (similarity, {"a": 3, "b": 4}, {"a": 2, "b": 2}, "weighted_jaccard", {}, 0.571429),
        (similarity, APPLE, BANANA, "jaccard", {}, 0.5),
        (similarity, APPLE, set(BANANA.split()), "dice", {"analyzer": "whitespace"}, 0.666667),
        (similarity, "사과를 먹었다", "사과 먹는다", "overlap", {}, 1),
        (similarity, "kitten", "sitting", "levenshtein", {}, 4 / 7),
        (similarity, "", "", "levenshtein", {}, 1),
        (similarity, "", "!", "cosine", {}, 0),
        (similarity, (3, 4), (0, 0), "euclidean", {}, 1 / 6),
    ],
)
def test_worked_values(function, a, b, metric, params, expected):
    assert function(a, b, metric, **params) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_extreme_values(form):
    rows = np.array([[1, 2, 4], [1e9 + 1, 1e9 + 2, 1e9 + 4], [0.1, 0.1, 0.1]])
    assert pairwise_distances(form(rows[:1]), form(rows), "pearson").tolist() == [[0, 0, 1]]
    for metric in ("cosine", "pearson"):
        assert pairwise_distances(form([[1e-200, 0], [0, 0]]), form([[5, 0]]), metric).tolist() == [[0], [1]]
    found = pairwise_distances(form([[3e3, 4e3], [3e-3, 4e-3]]), form([[0, 0]]), "minkowski", p=500)
    np.testing.assert_allclose(found, [[4e3], [4e-3]])


def test_blocks_share_one_covariance():
    x, y = np.split(np.random.default_rng(0).normal(size=(700, 3)) * [1e-8, 1, 1e8], [600])
    firsts, blocks = zip(*distance_blocks(x, y, "mahalanobis"), strict=True)
    assert len(blocks) > 1
    assert list(firsts) == np.cumsum([0, *map(len, blocks)])[:-1].tolist()
    np.testing.assert_allclose(np.vstack(blocks), cdist(x, y, "mahalanobis"))


def test_singular_covariance_ignores_what_never_varies():
    points = np.random.default_rng(0).normal(size=(30, 2))
    padded = np.column_stack([points, points.sum(axis=1), np.full(30, 0.1)])
    np.testing.assert_allclose(*(pairwise_distances(each, metric="mahalanobis") for each in (padded, points)))


def test_a_row_is_at_no_distance_from_itself():
    assert (pairwise_distances(np.zeros((300, 2))) == 1 - np.eye(300)).all()
    assert pairwise_distances([], [[1, 2]]).shape == (0, 1)


def test_sparse_input_stays_sparse_and_unchanged():
    parts = [1.0, 2.0, 0.0] * 300, [7, 7, 3] * 300, np.arange(301) * 3  # a repeated column and a stored zero
    matrix = sparse.csr_matrix(parts, shape=(300, 200_000))
    for name in (name for name, measure in CATALOG.items() if SPARSE in measure.inputs):
        assert not pairwise_distances(matrix[:1], matrix, name).any()
        tracemalloc.start()
        pairwise_distances(matrix, metric=name)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 20e6
    assert matrix.nnz == 900


@pytest.mark.parametrize(
    ("a", "b", "metric", "params", "message"),
    [
        ([1, 2], [1, 2, 3], "cosine", {}, "2 and 3 values"),
        ([1, -2], [1, 2], "weighted_jaccard", {}, "Negative"),
        ([1, 2], [1, 2], "cosin", {}, "must be one of"),
        ([1, 2], [1, 2], "cosine", {"p": 3}, "no parameter 'p'"),
        ([1, 2], [1, 2], "minkowski", {"p": 0}, "p is 0"),
        ([1, 2], [1, 2], "mahalanobis", {}, "covariance="),
        ([1, 2], [1, 2], "mahalanobis", {"covariance": [[1, 2], [2, 1]]}, "negative eigenvalue"),
        ([127, 37], [0, 0], "haversine", {}, "latitude"),
        ("사과", [1, 2], "cosine", {}, "one form"),
        (np.eye(2), [1, 2], "cosine", {}, "one vector"),
        (None, None, "cosine", {}, "shape"),
        (1, 2, "levenshtein", {}, "must be a string"),
    ],
)
def test_refusals(a, b, metric, params, message):
    with pytest.raises(TextsimError, match=message):
        distance(a, b, metric, **params)


def test_scaling():
    points = np.array([[1, 0.1], [2, 0.1], [6, 0.1]])
    np.testing.assert_allclose(standardize(points), np.array([[-2, 0], [-1, 0], [3, 0]]) / math.sqrt(14 / 3))
    np.testing.assert_allclose(min_max_scale(points), [[0, 0], [0.2, 0], [1, 0]])
    assert min_max_scale([[11, 0.1]], like=points).tolist() == [[2, 0]]
    with pytest.raises(TextsimError, match="dense"):
        standardize(sparse.eye(2))


def test_compare_agrees_with_similarity():
    first, second = "사과 사과를 먹고 싶은 날", BANANA
    result = textsim.compare(first, second)
    assert result.similarities == pytest.approx({name: similarity(first, second, name) for name in result.distances})
    assert result.shared == {"먹다": (1, 1), "싶다": (1, 1)}
    assert (result.only_first, result.only_second) == ({"사과": 2, "날": 1}, {"바나나": 1})
