import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.search.reference import METRICS, Reference, assert_ranking
from textsim import Analyzer, Index
from textsim.search.impacts import WINDOW

WORDS = ["사과", "사과를", "포도", "먹었다", "먹는", "전기", "자전거", "전기자전거", "물", "값", "ab", "15", "!"]
WORDS += [
    "무엇인가요",
    "하는",
    "에서는",
    "예뻤다",
    "하나요",
    "물이",
    "phone",
    "phones",
    "a-b",
    "15만",
    "150000",
    "c++",
    "憲法",
    "헌법",
]
texts = st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join)
queries = st.lists(st.sampled_from([*WORDS, "우주선"]), max_size=5).map(" ".join)
ids = st.text("019aZ가\uffff😀", min_size=1, max_size=3)
rows = st.fixed_dictionaries({"id": ids, "text": texts, "title": texts, "lot": st.integers(0, 2)})
bm25 = st.fixed_dictionaries(
    {"k1": st.sampled_from([0.7, 0, 2]), "b": st.sampled_from([0.85, 0, 1]), "bigram_weight": st.sampled_from([0.3, 0])}
)
pages = st.tuples(st.integers(0, 5), st.integers(0, 3))
OKT, SPACES = Analyzer(), Analyzer("whitespace")


@settings(max_examples=80)
@given(
    st.lists(rows, min_size=1, max_size=25, unique_by=lambda row: row["id"]),
    queries,
    st.sampled_from([OKT, SPACES]),
    st.sampled_from([{}, {"title": 2}, {"title": 0}]),
    bm25,
    pages,
    st.booleans(),
)
def test_every_measure_follows_its_formula(documents, query, analyzer, fields, options, page, filtered):
    index = Index(analyzer=analyzer, fields=fields, **options)
    for start in range(0, len(documents), 9):
        index.add(documents[start : start + 9])
    reference, where = Reference(documents, analyzer, fields, **options), {"lot": 1} if filtered else None
    for metric in (*METRICS, "bm25"):  # the first queries read only their own terms, and the last has all loaded
        expected = reference.scores(query, metric, lambda document: not filtered or document["lot"] == 1)
        assert_ranking(index, query, metric, expected, [page], where)


@pytest.fixture(scope="module")
def large():
    """Three windows of documents, with dense columns, high counts, many ties and some deletions."""
    generator, words = random.Random(0), [f"w{rank}" for rank in range(2500)]
    drawn = iter(generator.choices(words, [1 / (rank + 1) for rank in range(len(words))], k=400_000))
    lengths = generator.choices([1, 2, 4, 9, 400], [300, 300, 300, 100, 1], k=2 * WINDOW + 1500)
    documents = [
        {"id": str(number), "text": " ".join(next(drawn) for _ in range(length)), "lot": number % 500}
        for number, length in enumerate(lengths)
    ]
    documents += [{"id": f"x{count}", "text": "w0 w7 " * count, "lot": 0} for count in (2, 12, 13, 14, 300)]
    index = Index(analyzer=SPACES)
    index.add(documents[:20_000])
    index.add(documents[20_000:])
    index.delete([document["id"] for document in documents[5:30_000:40]])
    del documents[5:30_000:40]
    return index, Reference(documents, SPACES), words


@pytest.mark.parametrize("metric", METRICS)
def test_pruning_changes_nothing_in_a_large_collection(large, metric):
    index, reference, words = large
    asked = ["w0", "w0 w7 w7", "w1 w2 w3 w900 unseen", " ".join(words[:1000]), " ".join(words[:1800] + words[:40])]
    for query in asked:
        expected = reference.scores(query, metric)
        assert_ranking(index, query, metric, expected, [(1, 0), (10, 0), (30, 170), (1500, 0)])
        few = {id: score for id, score in expected.items() if id.isdecimal() and int(id) % 500 == 3}
        assert_ranking(index, query, metric, few, [(5, 0)], {"lot": 3})


@pytest.mark.parametrize("metric", METRICS)
def test_many_queries_on_any_number_of_threads_equal_single_calls(large, metric, monkeypatch):
    index, _, words = large
    generator = random.Random(1)
    asked = [" ".join(generator.sample(words[:200], generator.randrange(5))) for _ in range(300)]
    singly = [index.search(query, 3, metric, fuzzy=False) for query in asked]
    for threads in ("1", "3"):
        monkeypatch.setenv("TEXTSIM_THREADS", threads)
        found = index.search_many(asked, 3, metric)
        assert found.ids == [[hit.id for hit in hits] for hits in singly]
        assert found.scores == [[hit.score for hit in hits] for hits in singly]


def test_the_first_queries_score_exactly_like_later_ones(large):
    index = large[0]
    index.close()
    answers = [index.search("w0 w7 w30 w2000", 50) for _ in range(12)]
    assert len(answers[0]) == 50
    assert all(answer == answers[0] for answer in answers)


@pytest.mark.parametrize("metric", METRICS)
def test_similar_is_a_search_without_the_document_itself(metric):
    index = Index()
    index.add(["사과 포도", "사과 포도", "사과 포도", "사과", "물"])
    others = [hit for hit in index.search("사과 포도", metric=metric) if hit.id != "1"]
    assert [hit.id for hit in others[:2]] == ["0", "2"]
    assert index.similar("1", metric=metric) == others
    assert index.similar("1", 1, metric, offset=1) == others[1:2]
    assert index.similar("1", 0, metric) == index.similar("4", metric=metric) == []


def test_a_title_outweighs_the_body():
    index = Index(fields={"title": 2})
    index.add([{"id": "a", "title": "날씨", "text": "물가"}, {"id": "b", "title": "물가", "text": "날씨"}])
    title, body = index.search("물가")
    assert (title.id, title.score) == ("b", pytest.approx(2 * body.score))
