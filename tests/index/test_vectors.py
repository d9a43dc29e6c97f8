import contextlib
import pickle
import sqlite3
import zlib

import numpy as np
import pytest

import textsim
from textsim.dense.model import unit_rows
from textsim.engine.write import vectors as embedding

PETS = [
    "강아지가 공원에서 산책하며 짖는다",
    "개가 공원에서 산책하며 짖는다",
    "개가 사료를 먹고 짖는다",
    "강아지 사료를 샀다",
]
MONEY = ["은행이 금리를 올렸다", "금리가 올라 대출이 줄었다", "은행 대출을 받았다"]


def encode(texts, salt=b""):
    """A made-up but fixed vector for each text: the sum of its words' own."""
    words = (np.random.default_rng(zlib.crc32(salt + word.encode())).normal(size=6) for word in " ".join(texts).split())
    return np.array([sum((next(words) for _ in text.split()), np.zeros(6)) for text in texts])


def random_texts(seed, count):
    random = np.random.default_rng(seed)
    return [" ".join(f"w{word}" for word in random.zipf(1.3, random.integers(1, 6)) % 40) for _ in range(count)]


@pytest.mark.parametrize(("metric", "weight"), [("dense", 1), ("hybrid", 0.3), ("hybrid", 0.9), ("hybrid", 0)])
@pytest.mark.parametrize("where", [None, {"part": 1}])
def test_rankings_equal_brute_force_after_adds_and_deletes(metric, weight, where):
    index = textsim.Index(analyzer=textsim.Analyzer("whitespace"), encoder=encode, dense_weight=weight)
    for seed in range(3):
        index.add(
            {"id": str(row + 70 * seed), "text": text, "part": row % 3}
            for row, text in enumerate(random_texts(seed, 100))
        )
        index.search("w1", metric=metric)
        index.delete(index.ids()[::9])
    documents = [each for each in index if where is None or each.metadata["part"] == 1]
    vectors, queries = encode([each.text for each in documents]), [*random_texts(9, 12), "unseen", ""]
    for query, (ids, scores) in zip(queries, index.search_many(queries, 7, metric, where), strict=True):
        target = encode([query])[0]
        cosines = (vectors @ target / np.linalg.norm(vectors, axis=1) / (np.linalg.norm(target) or 1)).clip(0)
        words = {hit.id: hit.score for hit in index.search(query, 1000, where=where)}
        expected = {
            each.id: weight * cosine + (1 - weight) * words.get(each.id, 0) / max(words.values(), default=1)
            for each, cosine in zip(documents, cosines, strict=True)
        }
        assert scores == pytest.approx(sorted(filter(None, expected.values()), reverse=True)[:7], abs=1e-6)
        assert scores == pytest.approx([expected[id] for id in ids], abs=1e-6)
        assert ids == [id for _, id in sorted(zip(np.negative(scores), ids, strict=True))]
        hits = index.search(query, 4, metric, where, offset=3)
        assert [(hit.id, hit.score) for hit in hits] == list(zip(ids, scores, strict=True))[3:]
        assert [sum(share.score for share in hit.explain()) for hit in hits] == pytest.approx(scores[3:])


def test_a_stored_model_finds_other_words_and_stays_frozen(path):
    with textsim.Index(path) as index:
        index.add(PETS + MONEY)
        index.embed(textsim.LSA(2))
    with textsim.Index(path) as index:
        before = {hit.id: hit.score for hit in index.search("강아지", 4, "dense")}
        assert set(before) == {"0", "1", "2", "3"}
        assert [hit.id for hit in index.search("강아지", 4, "hybrid")][:2] == ["3", "0"]
        index.add(["고양이 강아지", "고양이 낮잠"])
        index.compact()
        after = {hit.id: hit.score for hit in index.search("강아지", 5, "dense")}
        assert after == before | {"7": pytest.approx(1)}
        assert index.search("고양이", metric="dense") == []
        index.embed(textsim.LSA(3))
        assert index.info()["vectors"] == {"encoder": "LSA", "dimensions": 3}
        assert {hit.id for hit in index.search("고양이", 2, "dense")} == {"7", "8"}
        assert pickle.loads(pickle.dumps(index)).similar("4", 1, "dense")[0].id in ("5", "6")
        index.check()
        index.embed(None)
        with pytest.raises(textsim.TextsimError, match="stores no vectors"):
            index.search("강아지", metric="hybrid")


def test_a_function_must_be_passed_again_and_be_the_same(path):
    with textsim.Index(path, encoder=encode) as index:
        index.add(PETS)
    for encoder, message in ((None, "encoder=..."), (lambda texts: encode(texts, b"other"), "not the encoder")):
        with textsim.Index(path, encoder=encoder) as index:
            with pytest.raises(textsim.TextsimError, match=message):
                index.add(MONEY)
            with pytest.raises(textsim.TextsimError, match=message):
                index.search("개", metric="dense")
            assert len(index.search("사료")) == 2
    with textsim.Index(path) as index:
        index.delete(["0"])
    with textsim.Index(path, encoder=encode) as index:
        assert index.search(PETS[1], 1, "dense")[0].id == "1"
    connection = sqlite3.connect(path)
    assert connection.execute("SELECT count(vector) FROM passage_vectors").fetchone() == (3,)
    connection.close()


@pytest.mark.parametrize(
    "encoder", [7, lambda texts: [[np.nan]] * len(texts), lambda texts: [[1.0]], lambda texts: texts]
)
def test_a_bad_encoder_changes_nothing(encoder):
    index = textsim.Index(encoder=encode)
    index.add(PETS)
    before = index.search("개가", metric="dense")
    with pytest.raises(textsim.TextsimError, match="encoder"):
        index.embed(encoder)
    assert index.search("개가", metric="dense") == before


def test_an_altered_vector_is_noticed_and_a_rebuild_mends_it(path):
    with textsim.Index(path, encoder=textsim.LSA(2)) as index:
        index.add(PETS + MONEY)
    connection = sqlite3.connect(path, isolation_level=None)
    connection.execute("UPDATE vectors SET vector = zeroblob(8) WHERE row = 2")
    connection.close()
    with textsim.Index(path) as index:
        for use in (index.check, lambda: index.search("개", metric="dense")):
            with pytest.raises(textsim.TextsimError, match="vector is missing or altered"):
                use()
        index.rebuild()
        assert "2" in {hit.id for hit in index.search("개", metric="dense")}


@pytest.fixture
def labelled():
    index = textsim.Index()
    index.add([{"text": text, "label": "동물" if text in PETS else "경제"} for text in PETS + MONEY] + ["강아지 대출"])
    return index


def test_only_labelled_neighbours_vote(labelled):
    found = labelled.classify("강아지 사료 대출", k=3, vote="majority")
    votes = [hit.metadata["label"] for hit in found.neighbours]
    assert found.label == "동물"
    assert found.probabilities == {label: votes.count(label) / 3 for label in votes}
    assert labelled.classify("자동차") == (None, {}, [])
    with pytest.raises(textsim.TextsimError, match="'Label'"):
        labelled.classify("강아지", label="Label")


def test_accuracy_holds_each_document_out(labelled):
    assert labelled.classification_accuracy(k=1) == (1, 7, 4 / 7)
    labelled.add([{"text": "강아지 사료를 먹었다", "label": "혼자"}])
    assert labelled.classification_accuracy(k=3).accuracy <= 7 / 8


def stored_vectors(path):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        cells = connection.execute(
            "SELECT text, vector FROM documents JOIN vectors USING (row) ORDER BY row"
        ).fetchall()
    return [text for text, _ in cells], np.array([np.frombuffer(vector, "<f4") for _, vector in cells])


@pytest.mark.parametrize("tokenizer", ["whitespace", "char"])
@pytest.mark.parametrize("kind", ["fitted", "unfitted", "words"])
def test_vectors_from_stored_counts_are_those_of_the_texts(path, monkeypatch, kind, tokenizer):
    monkeypatch.setattr(embedding, "_BATCH", 16)
    if tokenizer == "whitespace":  # the index's own, so no text is needed
        monkeypatch.delattr(embedding, "fetch_entries")
    model = textsim.LSA(3, analyzer=tokenizer)
    if kind == "fitted":
        model.fit(["unseen", *random_texts(5, 15)])
    elif kind == "words":
        words = ["w3", "1", "w1", "unseen", "w2", "w"]
        model = textsim.WordVectors(words, encode(words), range(1, 7), analyzer=tokenizer)
    with textsim.Index(path, analyzer=textsim.Analyzer("whitespace")) as index:
        for seed in range(2):
            index.add(
                {"id": str(row + 30 * seed), "text": text} for row, text in enumerate(["", *random_texts(seed, 50)])
            )
        index.delete(index.ids()[5::9])
        index.embed(model)
        count = len(index)
    texts, vectors = stored_vectors(path)
    assert len(texts) == count
    assert np.array_equal(vectors, unit_rows((model.fit(texts) if kind == "unfitted" else model).encode(texts)))


def test_an_empty_index_teaches_nothing():
    with pytest.raises(textsim.TextsimError, match="nothing to learn"):
        textsim.Index().embed(textsim.LSA(2))


class Asymmetric:
    """A query for one of the two texts points at the other."""

    def encode(self, texts):
        return [[1, 0] if "사과" in text else [0, 1] for text in texts]

    def encode_query(self, texts):
        return [row[::-1] for row in self.encode(texts)]


def test_queries_use_encode_query_and_documents_do_not():
    index = textsim.Index(encoder=Asymmetric())
    index.add(["사과 하나", "금리", "사과 둘"])
    assert index.search("사과", k=1, metric="dense")[0].id == "1"
    assert index.search_many(["사과"], k=1, metric="dense").ids == [["1"]]
    assert index.similar("0", k=1, metric="dense")[0].id == "2"


def test_a_query_vector_of_another_length_is_refused():
    encoder = Asymmetric()
    encoder.encode_query = lambda texts: [[1, 0, 0]]
    index = textsim.Index(encoder=encoder)
    index.add(["사과"])
    with pytest.raises(ValueError, match="of one length"):
        index.search("사과", metric="dense")
