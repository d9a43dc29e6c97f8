import pickle

import pytest

import textsim
from textsim.langchain import IndexRetriever
from textsim.store import schema

TEXTS = ["강아지와 산책했다", "우리 개가 짖는다", "휴대용 컴퓨터를 샀다", "김치를 담갔다"]
GROUPS = [["개", "강아지"], ["노트북", "휴대용 컴퓨터"]]


@pytest.fixture
def index(path):
    with textsim.Index(path) as index:
        index.add({"text": text, "odd": number % 2} for number, text in enumerate(TEXTS))
        index.set_synonyms(GROUPS)
        yield index


def found(index, query, **options):
    return [hit.id for hit in index.search(query, **options)]


def test_stored_synonyms_rank_as_given_ones_do(index):
    stored = index.search("개와 노트북")
    index.set_synonyms(None)
    given = index.search("개와 노트북", synonyms=GROUPS)
    assert (stored, stored.expansions) == (given, given.expansions)
    assert len(stored) == 3
    assert found(index, "개와 노트북") == ["1"]


def test_given_synonyms_add_to_the_stored_ones(index):
    hits = index.search("노트북", synonyms={"노트북": ["김치", "휴대용 컴퓨터"]})
    assert [each.searched for each in hits.expansions] == ["휴대용 컴퓨터", "김치"]
    assert found(index, "노트북") == ["2"]


@pytest.mark.parametrize("metric", ["bm25", "cosine", "dice", "hybrid", "dense"])
@pytest.mark.parametrize("where", [None, {"odd": 0}])
@pytest.mark.parametrize("queries", [["김치", "개", "", "노트북을 샀다", "산책"], ["개"], [["개"], ["김치"]], []])
def test_a_batch_ranks_as_single_searches_do(index, metric, where, queries):
    if metric in ("hybrid", "dense"):
        index.embed(lambda texts: [[1, len(text)] for text in texts])
    singly = [index.search(query, 3, metric, where, fuzzy=False) for query in queries]
    rankings = index.search_many(iter(queries), 3, metric, where)
    assert rankings.ids == [[hit.id for hit in hits] for hits in singly]
    assert rankings.scores == [pytest.approx([hit.score for hit in hits]) for hits in singly]


def test_they_outlast_every_change_and_reach_every_handle(index, path):
    with textsim.Index(path) as other:
        for change in (lambda: index.delete(["3"]), lambda: index.rebuild(textsim.Analyzer(stem=False)), index.compact):
            change()
            assert (other.synonyms(), found(other, "노트북")) == (GROUPS, ["2"])
        index.check()
        index.set_synonyms({"랩톱": "컴퓨터"})
        assert (other.synonyms(), found(other, "노트북"), found(other, "랩톱")) == ({"랩톱": ["컴퓨터"]}, [], ["2"])


def test_they_can_come_before_the_documents_and_be_pickled():
    index = textsim.Index()
    assert index.synonyms() == []
    index.set_synonyms([*GROUPS, ["혼자", "혼자", " "], []])
    assert index.search_many(["노트북"]).ids == [[]]
    index.add(TEXTS)
    copy = pickle.loads(pickle.dumps(index))
    assert (copy.synonyms(), found(copy, "노트북")) == (GROUPS, ["2"])


def test_the_retriever_uses_them_and_comparisons_of_documents_do_not(index):
    assert [each.id for each in IndexRetriever(index=index).invoke("노트북")] == ["2"]
    assert index.similar("0") == []
    assert index.classify("노트북", "odd").label is None


@pytest.mark.parametrize("bad", ["개, 강아지", ["개", "강아지"], [["개", 1]], {1: "개"}, {"개": None}, 7])
def test_bad_synonyms_change_nothing(index, bad):
    with pytest.raises(textsim.InputError):
        index.set_synonyms(bad)
    assert index.synonyms() == GROUPS


def test_a_version_without_the_feature_refuses_the_file_only_while_it_has_synonyms(index, path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(schema, "FEATURES", frozenset())
        with pytest.raises(textsim.StorageError, match="uses synonyms"):
            textsim.Index(path)
    index.set_synonyms([])
    monkeypatch.setattr(schema, "FEATURES", frozenset())
    assert len(index) == len(TEXTS)
