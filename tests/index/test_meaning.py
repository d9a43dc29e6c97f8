"""Vectors of passages, with a toy in the place of a neural model."""

import contextlib
import sqlite3
import sys
import types

import numpy as np
import pytest
from click.testing import CliRunner

import textsim
from tests.index.test_passages import LEASE, random_documents
from tests.index.test_vectors import encode
from tests.store.sample import stored_bytes
from textsim.choices import DEFAULT_MODEL
from textsim.cli import cli
from textsim.dense import neural
from textsim.engine import embedding
from textsim.search.splitter import split_passages

PARAGRAPHS = [" ".join(f"문단{row}의 낱말{word}." for word in range(30)) for row in range(12)]


@pytest.fixture
def toy(monkeypatch):
    """Stands in for every named model. It notes the passages that it encodes, and can go missing or be interrupted."""
    state = types.SimpleNamespace(passages=[], loads=[], is_there=True, calls_left=None)

    def load(self, name, download):
        state.loads.append(download)
        if not state.is_there:
            raise textsim.InputError(f"The model {name} is not on this machine.")
        self.name = name

    def encode_document(self, texts):
        if state.calls_left == 0:
            raise KeyboardInterrupt
        state.calls_left = state.calls_left and state.calls_left - 1
        state.passages += texts
        return self.encode(texts)

    monkeypatch.setattr(neural.NeuralModel, "__init__", load)
    monkeypatch.setattr(neural.NeuralModel, "_encode", lambda self, texts, *_: encode(texts, self.name.encode()))
    monkeypatch.setattr(neural.NeuralModel, "encode_document", encode_document, raising=False)
    return state


def cosines(texts, target):
    vectors = encode(texts)
    return vectors @ target / np.linalg.norm(vectors, axis=1) / np.linalg.norm(target)


def by_passage(document, target):
    split = split_passages([document.text])
    texts = split.texts([document.text])
    return dict(zip(split.spans[:, 0].tolist(), cosines(texts, target).clip(0) if texts else [], strict=True))


@pytest.mark.parametrize(("metric", "weight"), [("dense", 1), ("hybrid", 0.4)])
def test_documents_and_passages_rank_as_by_brute_force(metric, weight):
    index = textsim.Index(analyzer=textsim.Analyzer("whitespace"), encoder=encode, dense_weight=weight)
    for seed, count in enumerate([30, 4, 4]):
        index.add(random_documents(seed, count))
        index.delete(index.ids()[3::11])
        query, where = f"w{seed + 5} w31", {"part": [0, 1]}
        dense = {each.id: by_passage(each, encode([query])[0]) for each in index if each.metadata["part"] < 2}
        passages = {(id, start): cosine for id, own in dense.items() for start, cosine in own.items()}
        documents = {(id, None): max(own.values(), default=0) for id, own in dense.items()}
        for find, expected in ((index.passages, passages), (index.search, documents)):
            words = {(each.id, getattr(each, "start", None)): each.score for each in find(query, 1000, where=where)}
            for key, cosine in expected.items():
                expected[key] = weight * cosine + (1 - weight) * words.get(key, 0) / max(words.values())
            found = find(query, 6, metric, where)
            scores = [each.score for each in found]
            assert scores == pytest.approx(sorted(expected.values(), reverse=True)[:6], abs=1e-6)
            assert scores == pytest.approx(
                [expected[each.id, getattr(each, "start", None)] for each in found], abs=1e-6
            )
            assert [sum(share.score for share in each.explain()) for each in found] == pytest.approx(scores)
        assert found.total == sum(score > 0 for score in documents.values())
        for hit in index.search(query, 3, "dense", where):
            assert dense[hit.id][hit.passage.start] == pytest.approx(hit.score, abs=1e-6)
    index.check()


def test_a_stray_word_counts_for_little_beside_a_named_model(toy):
    index = textsim.Index(dense_weight=0.5)
    index.add(["그 때 산불이 났다", "보증금 반환"])
    index.embed("toy/one")

    def from_words(query):
        return sum(each.score for hit in index.search(query, 2, "hybrid") for each in hit.explain() if each.term)

    assert from_words("산불") == pytest.approx(0.5)
    assert 0 < from_words("집 뺄 때 맡긴 돈") < 0.1


class Limited:
    """Reads five words, of which its prompt takes one."""

    max_seq_length, prompts = 5, {"document": "글 "}

    def tokenizer(self, texts):
        return {"input_ids": [text.split() for text in texts]}

    def encode(self, texts):
        return [[1, 9 * ("보증금은" in text.split()[:4])] for text in texts]


@pytest.mark.parametrize("encoder", [Limited(), Limited().encode])
def test_no_text_lies_beyond_the_token_limit(encoder):
    index = textsim.Index(encoder=encoder)
    index.add([f"{LEASE[:400]} 보증금은", LEASE[:400]])
    first, second = index.search("보증금은", metric="dense")
    assert (first.id, first.score > second.score + 0.01) == ("0", True)


def test_a_stored_model_ranks_passages_too():
    index = textsim.Index()
    index.add([LEASE, "보증금 반환", "공동 현관", "지운다"])
    index.embed(textsim.LSA(3))
    index.delete(["3"])
    assert {each.location for each in index.passages("보증금", 2, "dense")} == {"퇴거", None}
    assert index.default_metric() == "bm25"


def test_the_model_is_remembered_and_loaded_only_when_needed(path, toy):
    with textsim.Index(path) as index:
        index.add(PARAGRAPHS)
        with pytest.raises(textsim.InputError, match="stores no vectors"):
            index.passages("문단", metric="dense")
        index.embed("toy/one")
    with textsim.Index(path) as index:
        index.delete(["0"])
        index.add([PARAGRAPHS[1]])
        index.rebuild()
        assert (index.similar("1", 1, "dense")[0].id, len(index.search("문단"))) == ("12", 10)
        assert index.info()["vectors"] == {"encoder": "toy/one", "dimensions": 6, "model": "toy/one", "waiting": 0}
        assert toy.loads == [True]
        assert (index.default_metric(), index.search(PARAGRAPHS[4], 1, "dense")[0].id) == ("hybrid", "4")
        assert toy.loads == [True, False]


def test_no_passage_is_encoded_twice_but_by_another_model(toy):
    index = textsim.Index()
    index.add(["\n".join(PARAGRAPHS[:6]), "\n".join(PARAGRAPHS[3:9])])
    index.embed("toy/one")
    index.add([{"id": "0", "text": "\n".join([PARAGRAPHS[9], *PARAGRAPHS[:6]])}, PARAGRAPHS[9], ""])
    index.embed("toy/one")
    index.compact()
    index.check()
    assert toy.passages == PARAGRAPHS[:10]
    index.embed("toy/two")
    assert sorted(toy.passages) == sorted(2 * PARAGRAPHS[:10])


def test_an_interrupted_run_keeps_its_work_also_within_a_document(path, toy, monkeypatch, caplog):
    monkeypatch.setattr(embedding, "_FIRST_STEP", 2)
    toy.calls_left, steps = 2, []
    with textsim.Index(path) as index:
        index.add([PARAGRAPHS[0], "\n".join(PARAGRAPHS[1:])])
        with pytest.raises(KeyboardInterrupt):
            index.embed("toy/one")
    toy.calls_left, left = None, len(PARAGRAPHS) - len(toy.passages)
    with textsim.Index(path) as index:
        index.check()
        assert index.passages(PARAGRAPHS[2], 1, "dense")[0].text == PARAGRAPHS[2]
        assert (index.info()["vectors"]["waiting"], "1 document(s) still wait" in caplog.text) == (1, True)
        index.embed("toy/one", progress=lambda *step: steps.append(step))
        assert (toy.passages, steps[0], steps[-1]) == (PARAGRAPHS, (0, left), (left, left))
        assert index.passages(PARAGRAPHS[-1], 1, "dense")[0].text == PARAGRAPHS[-1]


def test_a_document_that_is_deleted_during_a_run_gets_no_vector(path, toy):
    with textsim.Index(path) as index, textsim.Index(path) as other:
        index.add(PARAGRAPHS[:2])
        toy.passages = type("Deleting", (list,), {"__iadd__": lambda self, _: other.delete(["0"])})()
        index.embed("toy/one")
    assert len(stored_vectors(path)) == 1


def stored_vectors(path):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        return connection.execute("SELECT vector, digest FROM passage_vectors WHERE row IS NOT NULL").fetchall()


def test_deleting_and_replacing_erase_vectors_and_digests(path, toy):
    with textsim.Index(path) as index:
        index.add([*PARAGRAPHS, *map(str, range(300))])
        index.embed("toy/one")
        first, second, third, *_ = stored_vectors(path)
        index.delete(["0"])
        index.add([{"id": "1", "text": "다른 글"}])
        assert [part in stored_bytes(path) for part in (*first, *second, *third)] == [False] * 4 + [True] * 2
        index.embed(None)
        assert (third[0] in stored_bytes(path), b'"features": []' in stored_bytes(path)) == (False, True)


@pytest.mark.parametrize("damage", ["UPDATE passage_vectors SET vector = zeroblob(24)", "DELETE FROM passage_vectors"])
def test_damage_is_noticed_and_a_rebuild_encodes_only_what_was_lost(path, toy, damage):
    with textsim.Index(path) as index:
        index.add(PARAGRAPHS)
        index.embed("toy/one")
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(f"{damage} WHERE row = 2")
    with textsim.Index(path) as index:
        with pytest.raises(textsim.DamagedIndexError, match="vector is missing or altered"):
            index.check()
        index.rebuild()
        index.check()
    assert toy.passages == [*PARAGRAPHS, PARAGRAPHS[2]]


def test_without_the_model_words_still_find_old_and_new_documents(path, toy, caplog):
    with textsim.Index(path) as index:
        index.add(PARAGRAPHS)
        index.embed("toy/one")
    toy.is_there = False
    with textsim.Index(path) as index:
        index.add(["새로 온 택배"])
        assert index.search("택배", metric=index.default_metric())[0].id == "12"
        assert caplog.text.count("not on this machine") == 2
        for use in (lambda: index.search("택배", metric="hybrid"), lambda: index.embed("toy/two")):
            with pytest.raises(textsim.InputError, match="not on this machine"):
                use()
        assert index.info()["vectors"]["model"] == "toy/one"


def test_the_command_embeds_once_asked_and_then_keeps_up_without_downloading(write, toy):
    def run(*arguments):
        return CliRunner().invoke(cli, ["index", "docs", *arguments], catch_exceptions=False)

    write("docs/a.txt", PARAGRAPHS[0])
    assert (run().exit_code, toy.loads) == (0, [])
    toy.is_there = False
    with pytest.raises(textsim.InputError, match="not on this machine"):
        run("--semantic")
    toy.is_there, toy.loads = True, []
    assert DEFAULT_MODEL in run("--semantic").stdout
    assert (run().exit_code, toy.loads) == (0, [True])
    write("docs/a.txt", "\n".join(PARAGRAPHS[:2]))
    assert (run().exit_code, toy.loads, toy.passages) == (0, [True, False], PARAGRAPHS[:2])
    assert "toy/two" in run("--model", "toy/two").stdout
    assert "toy/two" in run("--semantic").stdout
    assert "toy/two" in CliRunner().invoke(cli, ["embed", "--json"]).stdout


def test_a_missing_extra_or_folder_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    for name, message in ((DEFAULT_MODEL, r'pip install "\.\[semantic\]"'), ("./nowhere", "no model folder")):
        with pytest.raises(textsim.InputError, match=message):
            textsim.Index().embed(name)
