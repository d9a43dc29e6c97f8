"""The one test with the real default model, which it downloads if need be."""

import importlib.util

import pytest

import textsim
from textsim.choices import DEFAULT_MODEL

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("sentence_transformers"), reason="needs the semantic extra"
)


def test_the_default_model_finds_other_words_and_no_pickle_is_loaded(tmp_path):
    lease = "입주자는 공동 현관을 깨끗이 써야 한다. " * 60 + "\n# 반려동물\n강아지나 고양이는 기를 수 없다."
    index = textsim.Index()
    index.add(["내일은 비가 오겠습니다", lease, "금리가 또 올랐다 \ud83d", "Parking is free for residents."])
    index.embed(DEFAULT_MODEL)
    assert index.search("Can I keep a dog or a cat?", metric="dense")[0].passage.section == "반려동물"
    assert index.passages("주차 요금", 1, index.default_metric())[0].id == "3"
    (tmp_path / "pytorch_model.bin").write_bytes(b"")
    with pytest.raises(textsim.InputError, match="no pickles"):
        index.embed(tmp_path)
