"""What an open index keeps from commit to commit, and that it changes no answer."""

import gc
import random
import weakref

import pytest

from textsim import Index, TextsimError
from textsim.engine.read import postings
from textsim.engine.write.writer import Writer
from textsim.search.scoring import RANKINGS

WORDS = "영화 배우 연기 감독 음악 장면 결말 반전 액션 사랑 가족 친구 학교 바다 여름 겨울 도시 기차 편지 시간".split()  # noqa: SIM905
QUERIES = ["영화 배우", "영화", "편지 시간 신작7", "신작3 겨울바다", '+감독 -음악 "영화 배우"', "+신작7 영화", "+시간"]
SETTINGS = {"fields": {"title": 2}, "encoder": lambda texts: [[1, len(text) % 7, text.count("영")] for text in texts]}


def document(chance, id, longest=12):
    words = chance.choices(WORDS, [1 / rank**2 for rank in range(1, 21)], k=chance.randint(1, longest))
    new = [f"신작{chance.randrange(9)}"] * (longest > 12)
    return {"id": id, "text": " ".join(words + new), "title": chance.choice(WORDS), "lot": chance.randrange(3)}


def answers(index):
    found = [index.search_many(QUERIES, k, where=where) for k, where in ((7, None), (300, {"lot": 1}))]
    for query in QUERIES:
        for options in ({}, {"k": 200, "where": {"lot": 0}}, {"metric": "hybrid"}, {"fuzzy": True}):
            hits = index.search(query, syntax=True, **options)
            found.append([(hit.id, hit.score) for hit in hits] + [hit.explain() for hit in hits[:1]])
    return found


@pytest.fixture
def loads(monkeypatch):
    """The number of documents at each load of a base."""
    counts, load = [], postings.PostingsCache._load_base

    def counted(cache, connection):
        counts.append(cache._snapshot.live_count)
        return load(cache, connection)

    monkeypatch.setattr(postings.PostingsCache, "_load_base", counted)
    return counts


@pytest.mark.parametrize(("seed", "longest"), [(0, 13), (1, 400)])
def test_an_old_base_with_newer_segments_ranks_like_a_fresh_build(loads, monkeypatch, seed, longest):
    monkeypatch.setattr(postings, "_MOST_DRIFT", 2)  # so that the slack of the bounds matters
    chance, index, model = random.Random(seed), Index(**SETTINGS), {}
    for ids in (range(2100), range(2100, 2103), range(2103, 2110)):  # later merges take the small segments away
        model |= {str(id): document(chance, str(id)) for id in ids}
        index.add(model[str(id)] for id in ids)
    answers(index)
    for step in range(18):
        best = [hit.id for hit in index.search(chance.choice(QUERIES), 2)]
        if step % 3 == 2:
            index.delete(best)
            model = {id: each for id, each in model.items() if id not in best}
        else:
            changed = {id: document(chance, id, longest) for id in (f"new{step}", *best[:1])}
            index.add(changed.values())
            model |= changed
        if step % 6 == 5:
            loads.clear()
            found = answers(index)
            assert loads == []
            fresh = Index(**SETTINGS)
            fresh.add(model.values())
            assert found == answers(fresh)
            assert index.classification_accuracy("lot", sample=30) == fresh.classification_accuracy("lot", sample=30)


def test_the_base_is_loaded_anew_after_a_large_change(loads):
    chance, index = random.Random(0), Index()
    for start in (0, 500):
        index.add(document(chance, str(id)) for id in range(start, start + 500))
        for _ in range(10):
            index.search("영화")
    assert loads == [500, 1000]


@pytest.mark.parametrize("metric", ["bm25", "cosine", "hybrid"])
def test_hits_keep_no_postings_and_still_explain_themselves(metric):
    chance, index = random.Random(0), Index(**SETTINGS)
    index.add(document(chance, str(id)) for id in range(100))
    index.search_many(WORDS * 30, metric=metric)
    for _ in range(10):
        hits = index.search("영화 배우", metric=metric)
    with index._session.reading() as reader:
        ranked = reader.postings.whole(reader.connection, RANKINGS.get(metric, postings.BM25))
        vectors = reader.vectors()[0][0]
        arrays = [weakref.ref(each) for each in (ranked.postings.members, ranked.impacts, vectors.rows)]
    expected = [(hit.explain(), hit.highlights) for hit in index.search("영화 배우", metric=metric)]
    del reader, ranked, vectors
    index.delete(index.ids())
    assert index.search("영화", metric="hybrid") == []
    gc.collect()
    assert [each() is None for each in arrays] == [True] * 3
    assert [(hit.explain(), hit.highlights) for hit in hits] == expected


def test_a_search_during_a_change_that_fails_leaves_no_trace(monkeypatch):
    index = Index()
    index.add([{"id": "a", "text": "영화 배우"}, {"id": "b", "text": "영화"}])

    def search_and_fail(*_, **__):
        index.matrix()
        raise KeyboardInterrupt

    index.ids()
    monkeypatch.setattr(Writer, "finish", search_and_fail)
    with pytest.raises((KeyboardInterrupt, TextsimError)):
        index.delete(["a"])
    assert [hit.id for hit in index.search("배우", metric="cosine")] == ["a"]
