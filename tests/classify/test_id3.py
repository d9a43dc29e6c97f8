from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import entropy

from textsim import ID3Classifier, TextsimError


def plain_shares(x, y, point, depth, leaf):
    """Follow one point down the tree that the definition grows."""

    def bits(labels):
        return entropy(list(Counter(labels).values()), base=2) * len(labels)

    gains = {}
    for column, values in enumerate(x.T):
        parts = [y[values == value] for value in set(values)]
        if depth and len(set(y)) > 1 and len(parts) > 1 and min(map(len, parts)) >= leaf:
            gains[column] = round((bits(y) - sum(map(bits, parts))) / len(y), 9)
    best = max(gains, key=gains.get, default=None)
    if best is None or not (same := x[:, best] == point[best]).any():
        return np.bincount(y, minlength=3) / len(y)
    return plain_shares(x[same], y[same], point, depth - 1, leaf)


@pytest.mark.parametrize(("depth", "leaf"), [(9, 1), (2, 1), (9, 4)])
@pytest.mark.parametrize(("form", "values"), [(np.array, [2, 3, 4, 2, 5, 1]), (sparse.csr_matrix, [2] * 7 + [1])])
def test_grows_the_tree_of_the_definition(form, values, depth, leaf):
    random = np.random.default_rng(0)
    x = random.integers(values, size=(100, len(values)))
    y = (x[:, 0] + x[:, 2] + (random.random(100) < 0.3)) % 3
    model = ID3Classifier(depth, min_samples_leaf=leaf).fit(form(x[:80]), y[:80])
    expected = [plain_shares(x[:80], y[:80], point, depth, leaf) for point in x[80:]]
    np.testing.assert_allclose(model.predict_proba(form(x[80:])), expected)


def test_prints_the_worked_gain():
    rows, labels = [{"날씨": "비"}] * 4 + [{"날씨": "맑음"}] * 4, ["집"] * 7 + ["산책"]
    assert str(ID3Classifier().fit(rows, labels)).splitlines() == [
        "split on 날씨 (gain 0.137925, 8 rows)",
        "  if 날씨 = 비: 집 (4 of 4)",
        "  if 날씨 = 맑음: 집 (3 of 4)",
    ]
    assert ID3Classifier(min_gain=0.2).fit(rows, labels).rules() == "집 (7 of 8)"


def test_prints_terms():
    model = ID3Classifier().fit(sparse.csr_matrix([[0.3], [0]]), ["경제", "기타"])
    assert model.rules(["물가"]).splitlines()[1:] == ["  if 물가: 경제 (1 of 1)", "  if not 물가: 기타 (1 of 1)"]


def test_learns_what_no_single_split_gains():
    assert ID3Classifier().fit(x := [[0, 0], [0, 1], [1, 0], [1, 1]], y := [0, 1, 1, 0]).score(x, y) == 1


def test_columns_go_by_name_and_missing_is_a_value():
    frame = pd.DataFrame({"a": ["x", "x", None], "b": [1, 1, 1]})
    model = ID3Classifier().fit(frame, [0, 0, 1])
    assert model.predict(frame[["b", "a"]]).tolist() == [0, 0, 1]
    assert model.predict([{"b": 1}, {"a": pd.NA}, {"a": "unseen"}]).tolist() == [1, 1, 0]
    with pytest.raises(TextsimError, match="lacks the column 'a'"):
        model.predict(frame[["b"]])
