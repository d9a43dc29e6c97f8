import numpy as np
import pytest

from textsim import Index
from textsim.dense.model import unit_rows
from textsim.search.dense import upper_cosines, with_bounds


@pytest.mark.parametrize("dimensions", [1, 3, 50, 768])
def test_bytes_bound_every_cosine_from_above_and_closely(dimensions):
    generator = np.random.default_rng(dimensions)
    rows = unit_rows(generator.standard_t(2, (3000, dimensions)))
    rows[::7] = 0
    uppers = upper_cosines([with_bounds(rows[:700]), with_bounds(rows[700:])], rows[:9])
    gaps = uppers - rows[:9].astype(float) @ rows.T
    assert gaps.min() >= 0
    assert gaps.mean() < 0.05
    assert not uppers[0].any()
    assert not uppers[:, ::7].any()


@pytest.mark.parametrize("spread", [1e-3, 0.1, 10])
def test_vectors_closer_than_their_bytes_can_tell_are_ranked_exactly(spread):
    vectors = unit_rows(1 + spread * np.random.default_rng(0).normal(size=(2000, 9)))
    index = Index(encoder=lambda texts: [vectors[int(text) if text.isdecimal() else 0] for text in texts])
    index.add([str(row) for row in range(len(vectors))])
    cosines = (unit_rows(vectors).astype(float) @ unit_rows(vectors)[5]).clip(0, 1)
    for k in (1, 10, 300):
        assert [hit.score for hit in index.search("5", k, "dense")] == pytest.approx(
            np.sort(cosines)[::-1][:k], abs=1e-12
        )
