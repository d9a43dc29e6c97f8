"""Every measure, on every input that it declares, against its definition and its declared properties."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import minkowski_distance

import textsim
from tests.metrics.reference import DISTANCES
from textsim.metrics.catalog import CATALOG, DENSE, SETS, SPARSE, STRINGS, find_measure

WIDTH = 6
PARAMS = {"minkowski": {"p": 3}, "mahalanobis": {"covariance": np.eye(WIDTH) + 0.5}, "haversine": {"radius": 2}}
VARIANTS = [(name, PARAMS.get(name, {})) for name in CATALOG] + [("minkowski", {"p": 0.5})]
CASES = [(name, params, kind) for name, params in VARIANTS for kind in CATALOG[name].inputs]


def sample(measure, kind):
    """Points of a kind, and the vectors that they stand for. Some are empty, constant, equal or nearly equal."""
    random = np.random.default_rng(1)
    if measure.name == "haversine":
        return (random.uniform(-1, 1, (40, 2)) * [90, 180],) * 2
    vectors = random.integers(0, 4, (40, WIDTH)) * (random.random((40, WIDTH)) < 0.6) * 1.0
    vectors[0], vectors[1], vectors[2] = 0, 2, vectors[3]
    if kind == SETS:
        return [set(np.flatnonzero(row).tolist()) for row in vectors], np.sign(vectors)
    if kind == STRINGS and measure.is_edit:
        return ["".join("가나다라"[int(value)] for value in row) for row in vectors], vectors
    if kind == STRINGS:
        return [" ".join(np.repeat(list("abcdef"), row.astype(int))) for row in vectors], vectors
    vectors[20:] *= random.uniform(0 if measure.needs_non_negative else -1, 1, (20, WIDTH))
    vectors[-1] = vectors[-2] * (1 + 1e-9)
    return sparse.csr_matrix(vectors) if kind == SPARSE else vectors, vectors


def measured(name, params, kind):
    points, vectors = sample(CATALOG[name], kind)
    return textsim.pairwise_distances(points, points, name, analyzer="whitespace", **params), vectors


@pytest.mark.parametrize(("name", "params", "kind"), CASES)
def test_follows_its_definition(name, params, kind):
    found, vectors = measured(name, params, kind)
    expected = [[DISTANCES[name](a, b, **params) for b in vectors] for a in vectors]
    loose = CATALOG[name].is_similarity or name == "mahalanobis"
    np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-13 if loose else 0)


@pytest.mark.parametrize(("name", "params", "kind"), CASES)
def test_keeps_its_declaration(name, params, kind):
    measure = find_measure(name, **params)
    found, vectors = measured(name, params, kind)
    assert measure.range[0] <= found.min() <= found.max() <= measure.range[1]
    assert np.allclose(found, found.T, rtol=1e-12, atol=1e-14)
    assert not np.diag(found)[np.ptp(vectors, axis=1) > 0].any()
    detours = (found[:, :, None] + found[None]).min(axis=1)
    if measure.is_metric or kind == DENSE:  # on sets, some others happen to be metrics too
        assert (found <= detours + 1e-12).all() == measure.is_metric
    if measure.p:
        np.testing.assert_allclose(found, minkowski_distance(vectors[:, None], vectors[None], measure.p))
    if measure.is_similarity:
        assert (found[0] == 1).all()


@pytest.mark.parametrize(
    ("name", "kind"),
    [(name, kind) for name in CATALOG for kind in (DENSE, SPARSE, SETS, STRINGS) if kind not in CATALOG[name].inputs],
)
def test_refuses_what_it_does_not_suit(name, kind):
    with pytest.raises(textsim.TextsimError, match=f"{name} is for"):
        textsim.pairwise_distances(sample(CATALOG["cosine"], kind)[0], metric=name)


@pytest.mark.parametrize("name", CATALOG)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_refuses_values_that_are_not_finite(name, bad):
    for form in (np.array, list, sparse.csr_matrix)[: 2 + (SPARSE in CATALOG[name].inputs)]:
        with pytest.raises(textsim.TextsimError, match="NaN"):
            textsim.pairwise_distances(form([[1, 2]]), form([[1, bad]]), name)


@pytest.mark.parametrize(("name", "params", "kind"), [case for case in CASES if case[2] != SPARSE])
def test_one_pair_is_a_cell_of_the_table(name, params, kind):
    points, table = sample(CATALOG[name], kind)[0], measured(name, params, kind)[0]
    rows = [0, 1, 2, 3, 4, 21, 22, 38, 39]
    found = [
        [textsim.distance(points[a], points[b], name, analyzer="whitespace", **params) for b in rows] for a in rows
    ]
    np.testing.assert_allclose(found, table[np.ix_(rows, rows)], rtol=1e-10, atol=1e-14)


@pytest.mark.parametrize("name", [name for name in CATALOG if STRINGS in CATALOG[name].inputs])
def test_compare_gives_the_distance(name):
    texts = "사과 사과 배 포도", "사과 배 배 배 귤"
    assert textsim.compare(*texts, name).distances == {
        name: pytest.approx(textsim.pairwise_distances(texts, None, name)[0, 1])
    }


def test_one_pair_of_extreme_or_bad_values():
    assert textsim.distance(np.array([1e-200, 0]), np.array([1e-200, 1e-200])) == pytest.approx(1 - 0.5**0.5)
    for name, bad in (("cosine", np.nan), ("jaccard", np.inf), ("euclidean", 1e200), ("weighted_jaccard", -1.0)):
        with pytest.raises(textsim.TextsimError, match=r"NaN|Negative"):
            textsim.distance(np.ones(2), np.array([1, bad]), name)
