"""Ids, what `add` takes, settings and limits."""

import datetime
import enum
import json
import math
import threading
import uuid

import numpy as np
import pandas as pd
import pytest

from textsim import Analyzer, Document, Index, TextsimError, Vectorizer
from textsim.analysis import analyzer as analyzer_module
from textsim.document import Source
from textsim.engine import session
from textsim.engine.write import batches


def test_a_bare_string_gets_a_number_that_was_never_used(path):
    with Index(path) as index:
        assert index.add(["가", "나"]) == ["0", "1"]
        index.add([{"id": "3", "text": "다"}, {"id": 4, "text": "라"}])
        index.delete(["1", "4"])
        index.compact()
    assert Index(path).add(["마", "바", {"id": "5", "text": "사"}]) == ["2", "6", "5"]


def test_fetching_several_documents():
    index = Index()
    assert index.fetch([]) == []
    index.add(["사과", "포도"])
    assert index.fetch(["1", 0, "1"]) == [index["1"], index["0"], index["1"]]
    with pytest.raises(KeyError, match="'2'"):
        index.fetch(["0", "2"])


def test_a_replaced_document_keeps_its_place():
    index = Index()
    index.add([Document("007", "사과", {"a": 1}), Document("7", "포도")])
    index.add([Document("007", "수박")])
    assert list(index) == [Document("007", "수박"), Document("7", "포도")]
    assert (index[7].text, "007" in index, "07" in index, index.search_many(["사과"]).ids) == (
        "포도",
        True,
        False,
        [[]],
    )


@pytest.mark.parametrize("known", [[], [Document("a", "처음")]])
@pytest.mark.parametrize("batch_characters", [1, 1000])
def test_a_repeated_id_is_named_and_nothing_is_added(monkeypatch, known, batch_characters):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", batch_characters)
    index = Index()
    index.add(known)
    with pytest.raises(TextsimError, match="'a' is given twice"):
        index.add([Document("a", "사과"), Document("b", "배"), Document("a", "포도")])
    assert list(index) == known


def test_an_unknown_id_is_named_and_nothing_is_deleted():
    index = Index()
    index.add(["사과"])
    for call in (index.__getitem__, index.similar, lambda id: index.delete(["0", id]), Index().__getitem__):
        with pytest.raises(KeyError, match="no document with the id 'x'"):
            call("x")
    assert index.delete(["0", "0"]) == 1


def test_more_ids_than_sqlite_has_variables():
    index = Index(analyzer=Analyzer("whitespace"))
    documents = [Document(f"d{number}", f"w{number}", {"n": number}) for number in range(33_333)]
    index.add(documents)
    assert len(index.search("w1 w33332", where={"n": {">": 1}})) == 1
    assert index.delete(index.add(documents)) == 33_333
    assert len(index) == 0


def test_frames_and_metadata():
    index = Index()
    index.add(pd.DataFrame({"id": ["007", "008"], "text": ["사과", "포도"], "rating": [8, None]}))
    assert (index.ids(), index["007"].metadata) == (["007", "008"], {"rating": 8})
    given = {"day": datetime.date(2024, 1, 5), "array": np.arange(2), "odd": ['","', "\ud83d", {}]}
    stored = given | {"day": "2024-01-05", "array": [0, 1]}
    index.add([Document("a", "", given), Document("b", "")])
    index.add([{"id": "c", "text": "", "metadata": given, "none": math.nan}])
    assert [index[id].metadata for id in "abc"] == [stored, {}, stored | {"none": None}]


@pytest.mark.parametrize("rare", [{}, {"big": 10**30}, {"half": "\ud83d"}, {"tuple": Source("a", "b")}], ids=ascii)
def test_metadata_reads_back_alike_whichever_encoder_takes_it(rare):
    plain = {
        "floats": [1e16, 1e-7, 0.1, -0.0, 5e-324],
        "whole": 2**63,
        "text": '\0\x7f\u2028"\\',
        "flags": [True, None],
    }
    converted = [
        (-math.inf, None),
        (np.float64(0.1), 0.1),
        (np.array([np.nan]), [None]),
        (datetime.datetime(2024, 1, 5, tzinfo=datetime.UTC), "2024-01-05T00:00:00+00:00"),
        (uuid.UUID(int=0), "00000000-0000-0000-0000-000000000000"),
        (enum.Enum("Colour", "RED").RED, 1),
    ]
    given, expected = zip(*converted, strict=True)
    index = Index()
    index.add([Document("a", "", plain | rare | {"converted": given})])
    assert repr(index["a"].metadata) == repr(json.loads(json.dumps(plain | rare | {"converted": expected})))


def test_large_metadata_ends_a_batch():
    documents = [{"text": "가", "body": "나" * batches.BATCH_CHARACTERS}] * 40
    assert max(len(batch.ids) for batch in batches.whole_batches(batches.row_parts(documents))) < 10


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ({"id": "a", "text": "사과"}, "one document"),
        ([{"id": "a", "body": "사과"}], "Row 0 has no 'text'"),
        ([{"id": None, "text": "사과"}], "id in row 0 is missing"),
        ([{"id": "a\0", "text": "사과"}], "NUL"),
        ([{"id": "a" * 4097, "text": "사과"}], "4096"),
        ([{"id": "a", "text": "사과", "tags": object()}], "metadata of 'a'"),
        (["a" * 100_000_001], "limit is 100,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_documents_are_refused_and_leave_no_file(path, documents, message):
    with pytest.raises(TextsimError, match=message):
        Index(path).add(documents)
    assert list(path.parent.iterdir()) == []


@pytest.mark.parametrize(
    "arguments",
    [
        {"query": "가" * 1_000_001},
        {"query": None},
        {"query": [1]},
        {"k": -1},
        {"k": 1.5},
        {"offset": -1},
        {"metric": "x"},
    ],
)
def test_bad_queries_are_refused(arguments):
    index = Index()
    index.add(["사과"])
    with pytest.raises(TextsimError):
        index.search(**{"query": "사과"} | arguments)


def test_a_failed_add_leaves_no_threads_and_keeps_the_callers_error(path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 20)
    monkeypatch.setenv("TEXTSIM_THREADS", "3")

    def failing():
        yield from ["사과와 포도"] * 50
        raise FileNotFoundError("the caller's own")

    index, before = Index(path), threading.active_count()
    with pytest.raises(FileNotFoundError) as kept:
        index.add(failing())
    assert (threading.active_count(), path.exists(), kept.value.args) == (before, False, ("the caller's own",))
    assert index.add(["물"]) == ["0"]
    with pytest.raises(FileNotFoundError):
        index.search_many(failing())


@pytest.mark.parametrize(("in_memory", "small_bytes"), [(True, 0), (False, 0), (False, 10**9)])
def test_an_index_can_be_changed_and_searched_while_it_is_iterated(path, monkeypatch, in_memory, small_bytes):
    monkeypatch.setattr(session, "_SMALL_BYTES", small_bytes)
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 1)
    index = Index(None if in_memory else path, timeout=0.2)
    index.add(["사과", "포도", "수박"])
    index.close()
    seen = []
    for document in index:
        seen.append(document.text)
        index.add([Document("2", "참외"), document.text])
        assert index.search(document.text)
    assert seen == ["사과", "포도", "수박"]
    index.close()
    index.add(Document(document.id, "물") for document in index)
    assert [document.text for document in index] == ["물"] * 6


@pytest.mark.parametrize("in_memory", [True, False])
def test_the_input_may_consult_the_index_that_it_is_added_to(path, monkeypatch, in_memory):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 1)
    index = Index(None if in_memory else path)
    assert index.add(Document(id, "사과") for id in "abc" if id not in index and not index.search("사과")) == list(
        "abc"
    )


def test_settings_are_remembered_and_change_only_by_a_rebuild(path):
    with Index(path, Analyzer(stop_words=["사과"]), fields={"title": 3}) as index:
        index.add([{"text": "사과 포도", "title": "수박"}])
    index = Index(path)
    assert index.search_many(["사과", "수박"]).ids == [[], ["0"]]
    for options in ({"analyzer": Analyzer()}, {"fields": {}}):
        with pytest.raises(TextsimError, match="rebuild"):
            Index(path, **options)
    Index(path).rebuild(Analyzer(), fields={})
    assert index.search_many(["사과", "수박"]).ids == [["0"], []]


def test_a_failed_rebuild_changes_nothing(path):
    index = Index(path)
    index.add(["사과를 먹었다"])
    with pytest.raises(ZeroDivisionError):
        index.rebuild(Analyzer(lambda text: 1 / 0))
    assert (index.analyzer, index.search_many(["먹다"]).ids) == (Analyzer(), [["0"]])


def test_a_tokenizer_function_must_be_given_again(path):
    Index(path, Analyzer(str.split)).add(["사과를 먹었다"])
    with pytest.raises(TextsimError, match=r"str\.split"):
        Index(path).search("사과를")
    assert len(Index(path, Analyzer(str.split)).search("사과를")) == 1


def test_another_analyzer_version_rebuilds_before_searching(path, monkeypatch, caplog):
    with Index(path) as index:
        index.add(["사과", "포도"])
        index.delete(["1"])
    monkeypatch.setattr(analyzer_module, "ANALYZER_VERSION", 999)
    for _ in range(2):
        assert [hit.id for hit in Index(path).search("사과")] == ["0"]
    assert (Index(path).info()["terms"], caplog.text.count("Rebuilding")) == (1, 1)


@pytest.mark.parametrize("weighting", ["count", "binary", "tfidf", "bm25"])
def test_the_matrix_is_the_vectorizers(weighting):
    index = Index()
    index.add(["사과 사과 포도", "수박", "", "포도를 먹었다"])
    index.delete(["1"])
    expected = Vectorizer(weighting=weighting).fit_transform([document.text for document in index])
    np.testing.assert_array_equal(index.matrix(weighting).toarray(), expected.toarray())
