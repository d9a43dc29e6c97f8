import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse

import textsim
from tests.cluster.reference import METRICS, as_dict, edited_rows, scores
from textsim.join import pairs as join
from textsim.join import rows


@pytest.fixture(params=["probing", "products"])
def kernel(request, monkeypatch):
    """Force each kernel, in many small pieces."""
    monkeypatch.setattr(join, "_WORTH_COMPARING", 0)
    monkeypatch.setattr(join, "_PROBING_STEP_COST", 0 if request.param == "probing" else 1e18)
    monkeypatch.setattr(join, "_SMALLEST_PIECE", 20)
    monkeypatch.setattr(rows, "_BLOCK_ENTRIES", 50)


def expected(table, threshold):
    return pytest.approx(as_dict(np.where((table >= threshold - 1e-12) & (table > 0), table, 0)), abs=1e-12)


@pytest.mark.parametrize("metric", METRICS)
@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 10**6), width=st.sampled_from([3, 12, 90, 400]), weighted=st.booleans(), data=st.data())
def test_pairs_equal_brute_force_also_exactly_at_the_threshold(kernel, metric, seed, width, weighted, data):
    X = edited_rows(seed, 30, width) * (np.random.default_rng(seed).uniform(0.1, 5, width) if weighted else 1)
    table, split = scores(metric, X, X), data.draw(st.integers(1, 29))
    threshold = data.draw(st.sampled_from([0.0, 0.3, 0.55, 0.8, 1.0, *np.unique(table.clip(0, 1)).tolist()]))
    within = textsim.similar_pairs(sparse.csr_matrix(X), threshold=threshold, metric=metric)
    assert as_dict(within) == expected(np.triu(table, 1), threshold)
    assert within.data.max(initial=0) <= 1
    between = textsim.similar_pairs(sparse.csr_matrix(X[:split]), X[split:], threshold=threshold, metric=metric)
    assert between.shape == (split, 30 - split)
    assert as_dict(between) == expected(table[:split, split:], threshold)


def test_cosine_stays_right_with_negative_weights(kernel):
    X = edited_rows(1, 60, 20) * np.random.default_rng(1).normal(size=(60, 20))
    assert as_dict(textsim.similar_pairs(X, threshold=0.3)) == expected(np.triu(scores("cosine", X, X), 1), 0.3)


@pytest.mark.parametrize("metric", METRICS)
def test_neither_kernel_nor_thread_count_changes_a_bit(metric, monkeypatch):
    X = sparse.csr_matrix(edited_rows(2, 1500, 60) * np.random.default_rng(2).uniform(0.1, 5, 60))
    monkeypatch.setattr(join, "_WORTH_COMPARING", 0)
    results = []
    for cost, threads in ((0, "1"), (0, "3"), (1e18, "2")):
        monkeypatch.setattr(join, "_PROBING_STEP_COST", cost)
        monkeypatch.setenv("TEXTSIM_THREADS", threads)
        results.append(textsim.similar_pairs(X, threshold=0.7, metric=metric))
    assert results[0].nnz > 1000
    assert all((result != results[0]).nnz == 0 for result in results)


@pytest.mark.parametrize(("shared", "union", "threshold"), [(7, 10, 0.7), (7, 10, 1 - 0.3), (55, 100, 0.55)])
def test_a_score_at_the_threshold_is_included(shared, union, threshold):
    pairs = textsim.similar_pairs([set(range(shared)), set(range(union))], threshold=threshold, metric="jaccard")
    assert as_dict(pairs) == {(0, 1): shared / union}


@pytest.mark.parametrize("metric", METRICS)
def test_identical_rows_score_exactly_one(metric):
    X = np.tile(np.random.default_rng(3).uniform(0, 1, (1, 70)).astype(np.float32), (3, 1))
    assert as_dict(textsim.similar_pairs(X, threshold=1, metric=metric)) == {(0, 1): 1, (0, 2): 1, (1, 2): 1}


@pytest.mark.parametrize("shape", [(0, 5), (1, 5), (4, 5), (4, 0)])
def test_matrices_with_nothing_in_them(shape):
    pairs = textsim.similar_pairs(sparse.csr_matrix(shape))
    assert (pairs.shape, pairs.nnz) == ((shape[0], shape[0]), 0)


def test_the_input_is_left_as_it_was():
    X = sparse.csr_matrix(([1.0, 0.0, 2.0, 1.0, 3.0], [2, 1, 0, 0, 2], [0, 3, 5]), (2, 3))
    assert textsim.similar_pairs(X, threshold=1, metric="jaccard").nnz == 1
    assert X.indices.tolist() == [2, 1, 0, 0, 2]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([[[1.0, np.nan]]], {}, "NaN"),
        ([[[1.0, -1.0]]], {"metric": "weighted_jaccard"}, "Negative"),
        ([[[1.0]], [[1.0, 2.0]]], {}, "columns"),
        ([[[1.0]], 0.5], {}, "threshold=0.5"),
        ([[[1.0]]], {"threshold": 80}, "threshold"),
        ([[[1.0]]], {"metric": "bm25"}, "metric"),
        ([[[1e-200]]], {}, "Scale"),
    ],
)
def test_bad_input_is_named(arguments, options, message):
    with pytest.raises(textsim.TextsimError, match=message):
        textsim.similar_pairs(*arguments, **options)
