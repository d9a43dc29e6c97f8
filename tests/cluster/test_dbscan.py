import contextlib
import pickle
import tracemalloc
import unittest
from xml.etree import ElementTree

import numpy as np
import pytest
import sklearn.cluster
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import textsim
from tests.cluster.reference import METRICS, edited_rows, scores
from textsim.cluster import points as neighbourhoods
from textsim.join import kernels
from textsim.join import pairs as join


def assert_is_dbscan(model, distances, slack=0.0):
    """Core points and their labels are scikit-learn's, and a border point is with its nearest core point."""
    distances = distances.clip(0) * (1 - np.eye(len(distances)))
    theirs = sklearn.cluster.DBSCAN(model.eps_ + slack, min_samples=model.min_samples, metric="precomputed").fit(
        distances
    )
    cores = theirs.core_sample_indices_
    assert model.core_sample_indices_.tolist() == cores.tolist()
    assert model.labels_[cores].tolist() == theirs.labels_[cores].tolist()
    assert model.noise_indices_.tolist() == np.flatnonzero(theirs.labels_ == -1).tolist()
    assert sorted([*cores, *model.border_indices_, *model.noise_indices_]) == list(range(len(distances)))
    for border in model.border_indices_:
        nearest = cores[distances[border, cores] <= distances[border, cores].min() + 1e-12]
        assert model.labels_[border] in model.labels_[nearest]


def blobs(seed, dimensions=2):
    random = np.random.default_rng(seed)
    points = random.normal(size=(150, dimensions)) + random.integers(3, size=(150, 1)) * 3
    return np.concatenate([points, points[:20]])


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("seed", "piece"), [(0, 20), (1, 20), (2, 500), (3, 10**6)])
def test_sparse_measures(metric, seed, piece, monkeypatch):
    monkeypatch.setattr(join, "_SMALLEST_PIECE", piece)
    X = edited_rows(seed, 90, 25)
    distances = 1 - scores(metric, X, X)
    for eps, min_samples in [(0, 2), (0.1, 1), (0.2, 2), (0.2, 4), (0.3, 3), (0.4, 9), (1, 2)]:
        model = textsim.DBSCAN(eps, min_samples=min_samples, metric=metric).fit(sparse.csr_matrix(X))
        assert_is_dbscan(model, distances, slack=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_crowds_with_strays_between_them(seed, monkeypatch):
    for name, value in {"_WORTH_COMPARING": 0, "_CROWDED": 3, "_PAIRS_A_PIECE": 50 * 10**seed}.items():
        monkeypatch.setattr(join, name, value)
    monkeypatch.setenv("TEXTSIM_THREADS", "3")
    random = np.random.default_rng(seed)
    models = random.random((4, 40)) < 0.5
    X = (models[random.integers(4, size=400)] ^ (random.random((400, 40)) < random.uniform(0, 0.2, (400, 1)))) * 1.0
    distances = cdist(X, X, "jaccard")
    for eps, min_samples in [(0.15, 2), (0.3, 2), (0.3, 1), (0.2, 3), (0.35, 20)]:
        model = textsim.DBSCAN(eps, min_samples=min_samples, metric="jaccard").fit(sparse.csr_matrix(X))
        assert_is_dbscan(model, distances, slack=1e-12)


@pytest.mark.parametrize("min_samples", [2, 5])
def test_where_every_pair_passes_few_are_scored(min_samples, monkeypatch):
    count, edges = 6000, []
    points = [{*range(30), -1 - row} for row in range(count)]
    monkeypatch.setattr(join, "_PAIRS_A_PIECE", 20_000)
    monkeypatch.setattr(join, "probe", lambda *given: edges.append(found := kernels.probe(*given)) or found)
    assert not textsim.DBSCAN(0.2, min_samples=min_samples, metric="jaccard").fit_predict(points).any()
    assert count <= sum(len(found[0].scores) for found in edges) < count * 50


@pytest.mark.parametrize(
    ("metric", "params", "scipy_name", "dimensions"),
    [
        ("euclidean", {}, "euclidean", 2),
        ("euclidean", {}, "euclidean", 20),
        ("manhattan", {}, "cityblock", 3),
        ("chebyshev", {}, "chebyshev", 2),
        ("minkowski", {"p": 3}, "minkowski", 2),
        ("canberra", {}, "canberra", 3),
        ("cosine", {}, "cosine", 4),
        ("pearson", {}, "correlation", 5),
    ],
)
def test_dense_points(metric, params, scipy_name, dimensions, monkeypatch):
    monkeypatch.setattr(neighbourhoods, "_CELLS_A_BLOCK", 800)
    X = blobs(dimensions, dimensions)
    distances = cdist(X, X, scipy_name, **params)
    eps = float(np.quantile(distances, 0.03)) * 1.0001
    model = textsim.DBSCAN(eps, min_samples=5, metric=metric, metric_params=params).fit(X)
    assert len(model.border_indices_) > 0
    assert_is_dbscan(model, distances)
    graph = textsim.k_distances(X, 4, metric, **params)
    assert graph.distances == pytest.approx(np.sort(distances, axis=1)[graph.points, 4], abs=1e-7)


@pytest.mark.parametrize("form", ["dense", "sparse", "upper triangle"])
def test_precomputed_distances(form):
    distances = cdist(blobs(1), blobs(1))
    rows, columns = np.nonzero((np.triu if form == "upper triangle" else np.array)(distances < 3))
    given = (
        distances
        if form == "dense"
        else sparse.csr_matrix((distances[rows, columns], (rows, columns)), distances.shape)
    )
    assert_is_dbscan(textsim.DBSCAN(0.45, min_samples=5, metric="precomputed").fit(given), distances)
    assert textsim.k_distances(given, 3, "precomputed").distances == pytest.approx(
        np.sort(np.sort(distances)[:, 3])[::-1]
    )


def test_strings_under_an_edit_distance():
    model = textsim.DBSCAN(1, metric="levenshtein")
    assert model.fit_predict(["김치찌개", "자동차", "김치찌게", "김치찌게요"]).tolist() == [0, -1, 0, 0]


def test_jaccard_of_seven_tenths_is_within_eps_three_tenths():
    assert textsim.DBSCAN(0.3, metric="jaccard").fit_predict([set(range(7)), set(range(10))]).tolist() == [0, 0]


def test_memory_follows_the_points_and_not_the_pairs():
    count = 6000  # all different and all near each other: 18 million pairs, which would take 288 MB
    X = sparse.hstack([np.ones((count, 30)), sparse.identity(count)]).tocsr()
    textsim.DBSCAN().fit(X[:2500])
    tracemalloc.start()
    labels = textsim.DBSCAN(min_samples=5).fit_predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(labels) == {0}
    assert peak < 200e6


@pytest.mark.parametrize("X", [sparse.csr_matrix(np.ones((50_000, 3))), np.ones((50_000, 2))], ids=["sparse", "dense"])
def test_identical_rows_are_collapsed(X):
    assert set(textsim.DBSCAN(metric="cosine" if sparse.issparse(X) else "euclidean").fit_predict(X)) == {0}


@pytest.mark.parametrize("count", [0, 1])
@pytest.mark.parametrize("eps", [0.2, "auto"])
def test_too_few_points_for_a_cluster(count, eps):
    assert textsim.DBSCAN(eps).fit_predict(sparse.csr_matrix(np.ones((count, 2)))).tolist() == [-1] * count
    assert textsim.DBSCAN(eps, metric="euclidean").fit_predict(np.ones((count, 2))).tolist() == [-1] * count


@pytest.mark.parametrize("metric", METRICS)
def test_k_distances_of_sparse_rows(metric):
    X = edited_rows(5, 60, 25)
    distances = (1 - scores(metric, X, X)) * (1 - np.eye(60))
    graph = textsim.k_distances(sparse.csr_matrix(X), 2, metric, sample=40)
    assert len(set(graph.points)) == 40
    assert graph.distances == pytest.approx(np.sort(distances, axis=1)[graph.points, 2], abs=1e-9)
    assert graph.distances.tolist() == sorted(graph.distances, reverse=True)


def test_auto_eps_separates_rings_from_noise():
    random = np.random.default_rng(0)
    angles, radii = np.linspace(0, 2 * np.pi, 600), np.resize([1, 3], 600)
    rings = np.c_[np.cos(angles), np.sin(angles)] * radii[:, None] + random.normal(0, 0.03, (600, 2))
    X = np.concatenate([rings, random.uniform(5, 12, (12, 2))])
    model = textsim.DBSCAN("auto", min_samples=5, metric="euclidean").fit(X)
    assert model.labels_.tolist() == [0, 1] * 300 + [-1] * 12
    graph = textsim.k_distances(X, 4, "euclidean")
    assert model.eps_ == graph.elbow
    assert f"elbow {graph.elbow:.3g}" in "".join(ElementTree.fromstring(graph.svg()).itertext())


def test_auto_eps_among_mostly_unrelated_rows_groups_only_the_near_ones():
    X = sparse.random(200, 300, 0.05, random_state=0).tolil()
    X[100:110] = X[:10] + sparse.random(10, 300, 0.003, random_state=1)
    labels = textsim.DBSCAN("auto").fit_predict(X.tocsr())
    assert labels[:10].tolist() == labels[100:110].tolist()
    assert labels[:10].min() >= 0
    assert (labels >= 0).sum() <= 40


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_passes_the_scikit_learn_checks(metric):
    """All but one, which wants an error for no points or no terms. Those simply have no clusters."""
    model = textsim.DBSCAN(0.5, min_samples=5, metric=metric)
    checks = [each for each in estimator_checks.estimator_checks_generator(model) if "empty_data" not in repr(each[1])]
    assert len(checks) > 35
    for instance, check in checks:
        with contextlib.suppress(unittest.SkipTest):  # such as the array API's, which needs a setting
            check(instance)
    if metric == "euclidean":  # scikit-learn picks this one only for its own subclasses
        estimator_checks.check_clustering("DBSCAN", model)


def test_precomputed_distances_are_declared_positive():
    estimator_checks.check_positive_only_tag_during_fit("DBSCAN", textsim.DBSCAN(metric="precomputed"))


def test_a_fit_on_strings_forgets_the_earlier_width():
    assert not hasattr(textsim.DBSCAN(metric="hamming").fit([[1, 2]]).fit(["가", "나"]), "n_features_in_")


def test_in_a_pipeline_and_a_pickle():
    pipeline = pickle.loads(pickle.dumps(make_pipeline(textsim.Vectorizer(), textsim.DBSCAN())))
    assert pipeline.fit_predict(["택배가 늦게 왔어요", "김치가 맵다", "택배 늦게 왔다"]).tolist() == [0, -1, 0]


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"eps": -1}, [[1.0]], "eps"),
        ({"min_samples": 0}, [[1.0]], "min_samples"),
        ({"metric": "nope"}, [[1.0]], "metric"),
        ({"metric": "euclidean"}, [[np.nan]], "NaN"),
        ({"metric": "precomputed"}, [[0.0, 1.0]], "square"),
        ({"metric": "precomputed"}, [[np.nan]], "NaN"),
    ],
)
def test_bad_input_is_named(options, X, message):
    with pytest.raises(textsim.TextsimError, match=message):
        textsim.DBSCAN(**options).fit(X)


@pytest.mark.parametrize("metric", ["cosine", "euclidean", "precomputed"])
@pytest.mark.parametrize("lowest", [0, -1])
def test_weights_and_components_are_scikit_learn_s(metric, lowest):
    points, eps = (edited_rows(0, 90, 25), 0.31) if metric == "cosine" else (blobs(0), 0.5)
    X = {"cosine": sparse.csr_matrix, "euclidean": np.array, "precomputed": lambda X: cdist(X, X)}[metric](points)
    weights = np.random.default_rng(0).uniform(lowest, 2, len(points))
    ours, theirs = (
        library.DBSCAN(eps, min_samples=3, metric=metric, n_jobs=1).fit(X, sample_weight=weights)
        for library in (textsim, sklearn.cluster)
    )
    cores = theirs.core_sample_indices_
    assert 0 < len(cores) < len(points)
    assert ours.core_sample_indices_.tolist() == cores.tolist()
    assert ours.labels_[cores].tolist() == theirs.labels_[cores].tolist()
    assert ours.noise_indices_.tolist() == np.flatnonzero(theirs.labels_ == -1).tolist()
    assert abs(ours.components_ - theirs.components_).max() == 0


def test_weights_of_texts():
    model = textsim.DBSCAN(metric="levenshtein", eps=1)
    assert model.fit_predict(["사과", "포도나무"], sample_weight=[1, 2]).tolist() == [-1, 0]
    assert model.components_ == ["포도나무"]
    for wrong in ([1], [1, np.nan], ["a", "b"], [0, 0], [[1], [1, 2]]):
        with pytest.raises(textsim.InputError, match="sample_weight"):
            model.fit(["사과", "포도"], sample_weight=wrong)
