import numpy as np
import pytest
from scipy import sparse

from textsim import LSA, TextsimError

TEXTS = ["강아지 산책 사료", "개 산책 사료", "금리 물가 환율", "금리 주식 환율"]


@pytest.mark.parametrize("shape", [(40, 30), (30, 40), (600, 520), (520, 600)])
@pytest.mark.parametrize(("tolerance", "error"), [(0, 1e-9), (0.1, 0.01)])
def test_agrees_with_the_full_decomposition(shape, tolerance, error):
    matrix = sparse.random(*shape, density=0.1, random_state=0) @ sparse.diags(np.arange(1, shape[1] + 1) ** -0.5)
    _, values, vectors = np.linalg.svd(matrix.toarray())
    model = LSA(5, tolerance=tolerance).fit(matrix)
    np.testing.assert_allclose(model.singular_values_, values[:5], rtol=error)
    np.testing.assert_allclose(np.abs(model.transform(matrix)), np.abs(matrix @ vectors[:5].T), atol=1e-5 + error)


@pytest.mark.parametrize("copies", [1, 200])
def test_dimensions_beyond_the_rank_are_zero(copies):
    matrix = sparse.kron(np.ones((copies, copies)), sparse.diags([3.0, 2.0, 1.0]))
    model = LSA(5).fit(matrix)
    np.testing.assert_allclose(model.singular_values_, np.array([3, 2, 1, 0, 0]) * copies)
    assert not model.transform(matrix)[:, 3:].any()


def test_relates_words_that_share_their_company():
    vectors = LSA(2).fit(TEXTS).encode(["강아지", "개", "주식", "모르는말"])
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors @ vectors[0], [1, 1, 0, 0], atol=1e-6)


def test_refusals():
    with pytest.raises(TextsimError, match="no term"):
        LSA().fit(["", "!"])
    with pytest.raises(TextsimError, match="fitted on a matrix"):
        LSA().fit(np.eye(2)).encode(TEXTS)
