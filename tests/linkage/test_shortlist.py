"""The shortlist against all cosines."""

import numpy as np
import pytest
from scipy import sparse

from textsim.linkage import shortlist as module


def unit_rows(values):
    return sparse.csr_matrix(values / np.linalg.norm(values, axis=1, keepdims=True).clip(1e-9), dtype=np.float32)


def rows_and_queries(seed):
    """Families of similar rows over common and rare terms, with an empty row and an empty query."""
    random = np.random.default_rng(seed)
    families = random.random((20, 60)) < np.linspace(0.6, 0.02, 60)
    values = families[random.integers(20, size=400)] ^ (random.random((400, 60)) < random.random((400, 1)) * 0.15)
    values[[0, -1]] = False
    matrix = unit_rows(values * np.linspace(1, 4, 60))
    return matrix[:300], matrix[300:], (matrix[300:] @ matrix[:300].T).toarray()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("margin", [0.1, 1.0])
def test_no_sure_row_is_missed(seed, margin, monkeypatch):
    monkeypatch.setattr(module, "_QUERIES_A_TASK", 30)
    rows, queries, cosines = rows_and_queries(seed)
    for found, expected in zip(module.shortlist(rows, queries, 2, np.full(100, margin)), cosines, strict=True):
        best = np.sort(expected)[::-1][:2]
        sure = best[best > max(module.SURE, best[0] - margin) + 1e-6]
        assert (found[: len(sure)] >= 0).all()
        assert expected[found[: len(sure)]] == pytest.approx(sure, abs=1e-6)


def test_within_the_budget_it_is_the_exact_top():
    rows, queries, cosines = rows_and_queries(0)
    found = module.shortlist(rows, queries, 30, np.ones(100))
    assert (found[-1] == -1).all()
    listed = np.where(found >= 0, np.take_along_axis(cosines, found, axis=1), 0)
    assert listed == pytest.approx(np.sort(cosines)[:, ::-1][:, :30], abs=1e-6)
