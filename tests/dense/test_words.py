import gzip
import json
import sys

import numpy as np
import pytest

from textsim import LSA, Analyzer, TextsimError, WordVectors
from textsim.dense import from_arrays

TOPICS = [["강아지", "고양이", "사료", "산책", "목욕"], ["금리", "물가", "환율", "주식", "채권"]]
WORDS, VECTORS = ["먹다", "Seoul", "사과"], np.array([[1, 0], [0, -2.5], [3, 4]], np.float32)


@pytest.fixture(scope="module")
def gensim():
    return pytest.importorskip("gensim", reason="gensim has no wheel for Python 3.14")


@pytest.fixture(scope="module")
def models(gensim):
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(TOPICS[number % 2], 8)) for number in range(400)]
    trained = {method: WordVectors.train(texts, method, dimensions=16) for method in ("word2vec", "fasttext")}
    return trained | {"lsa": LSA(3).fit(texts)}


@pytest.mark.parametrize("method", ["word2vec", "fasttext"])
def test_learns_topics(models, method):
    assert {word for word, _ in models[method].nearest("금리가", 4)} == set(TOPICS[1][1:])
    pets, alike, unlike = models[method].encode(["강아지 산책", "고양이 목욕", "주식과 채권"])
    assert pets @ alike > pets @ unlike


def test_only_fasttext_knows_a_new_word(models):
    assert models["fasttext"].nearest("강아치", 1)[0].word in TOPICS[0]
    assert [bool(models[method].encode([["강아치"]]).any()) for method in ("fasttext", "word2vec")] == [True, False]
    with pytest.raises(TextsimError, match="no vector"):
        models["word2vec"].vector("강아치")


@pytest.mark.parametrize("name", ["word2vec", "fasttext", "lsa"])
def test_freezes_to_plain_values(models, name, tmp_path):
    settings, arrays = models[name].to_arrays()
    np.savez(tmp_path / "model.npz", allow_pickle=False, **arrays)
    with np.load(tmp_path / "model.npz") as stored:
        thawed = from_arrays(json.loads(json.dumps(settings)), stored)
    texts = ["강아지 사료", "금리인하와 물가", ""]
    assert (np.vstack([thawed.encode([text]) for text in texts]) == models[name].encode(texts)).all()
    assert thawed.encode([]).shape == (0, thawed.dimensions)


def test_a_tokenizer_function_must_be_passed_again():
    frozen = WordVectors(WORDS, VECTORS, analyzer=str.split).to_arrays()
    assert from_arrays(*frozen, Analyzer(str.split)).encode(["먹다"]).tolist() == [[1, 0]]
    with pytest.raises(TextsimError, match="Pass analyzer"):
        from_arrays(*frozen)


@pytest.mark.parametrize("options", [{}, {"binary": True}, {"write_header": False}])
@pytest.mark.parametrize("name", ["vectors", "vectors.gz"])
def test_loads_what_gensim_writes(gensim, tmp_path, name, options):
    written = gensim.models.KeyedVectors(2)
    written.add_vectors(WORDS, VECTORS)
    written.save_word2vec_format(str(tmp_path / name), **options)
    model = WordVectors.load(tmp_path / name)
    assert (model.words, model.vectors.tolist()) == (WORDS, VECTORS.tolist())
    np.testing.assert_allclose(model.encode(["SEOUL", "사과를 먹었다"]), [[0, -1], [0.5**0.5] * 2], rtol=1e-6)
    assert model.nearest("먹었다") == [("사과", pytest.approx(0.6)), ("Seoul", 0)]
    assert WordVectors.load(tmp_path / name, limit=2).words == WORDS[:2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no vectors"),
        (b"a 1 2\nb 1\n", "line 2"),
        (b"a 1 2\nb 1 2 3\n", "line 2"),
        (b"a 1 nan\n", "NaN"),
        (b"999999999999 2\na 1 2\n", "promises"),
        (b"1 2\na \0\0\0", "cut short"),
        (b"1 0\na \n", "shape"),
        ("사과 1 2".encode("cp949"), "encoding="),
        (gzip.compress(b"a 1 2\n")[:-9], "ended"),
    ],
)
def test_refuses_damaged_files(tmp_path, content, message):
    (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(TextsimError, match=message):
        WordVectors.load(tmp_path / "vectors")


def test_names_the_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    with pytest.raises(TextsimError, match=r'pip install "\.\[gensim\]"'):
        WordVectors.train(["사과 사과"])


@pytest.mark.parametrize("k", [0, 1, 3, 6, 50])
def test_nearest_words_that_tie_keep_their_order(k):
    model = WordVectors(list("abcdefg"), [[0, 1], [1, 0], [1, 1], [1, 0], [-1, 0], [1, 1], [1, 0]])
    assert [word for word, _ in model.nearest("g", k)] == list("bdcfae")[:k]
