import numpy as np
import pytest
from scipy import sparse

from textsim import pairwise_distances
from textsim.search.neighbours import nearest_rows

KERNEL = ["cosine", "jaccard", "dice", "overlap", "weighted_jaccard", "tanimoto"]


def rows(count, seed, spread):
    """Some terms are frequent and some rows empty. Whole weights make ties; `spread` scales rows by powers of ten."""
    random = np.random.default_rng(seed)
    present = random.random((count, 60)) < 0.5 / np.arange(1, 61)
    scales = 10.0 ** random.integers(-spread, spread + 1, (count, 1))
    return sparse.csr_matrix(present * random.integers(1, 4, (count, 60)) * scales)


@pytest.mark.parametrize("metric", [*KERNEL, "manhattan"])
@pytest.mark.parametrize(("count", "spread"), [(5, 0), (64, 0), (127, 4), (17_000, 0), (17_000, 4)])
def test_finds_the_nearest(metric, count, spread):
    x, y = rows(60, 0, spread), rows(count, 1, spread)
    found, everything = nearest_rows(x, y, 9, metric), pairwise_distances(x, y, metric)
    np.testing.assert_allclose(found.distances, np.sort(everything)[:, :9], atol=1e-10)
    np.testing.assert_allclose(found.distances, np.take_along_axis(everything, found.rows, axis=1), atol=1e-10)
    assert all(len(set(each)) == min(9, count) for each in found.rows)
    if not spread and metric != "cosine":  # no rounding blurs these ties
        assert (found.rows == np.argsort(everything, kind="stable")[:, :9]).all()


def test_negative_values_rank_below_nothing_shared():
    found = nearest_rows(sparse.csr_matrix([[1, 0]]), sparse.csr_matrix([[-1, 0], [0, 1], [2, 0]]), 3)
    assert (found.rows.tolist(), found.distances.tolist()) == ([[2, 1, 0]], [[0, 1, 2]])


@pytest.mark.parametrize("metric", ["cosine", "tanimoto", "weighted_jaccard"])
def test_tiny_values_rank_as_larger_ones_do(metric):
    rows = sparse.csr_matrix(np.array([[1, 0.0], [1, 2], [3, 1]]))
    tiny, plain = (nearest_rows(each, each, 3, metric) for each in (rows * 1e-60, rows))
    np.testing.assert_allclose(tiny.distances, plain.distances, atol=1e-12)
