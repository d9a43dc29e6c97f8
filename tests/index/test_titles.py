"""A new index searches titles, from the first document that has one."""

import pickle

import pytest

from textsim import Index, InputError
from textsim.engine.write import batches

PLAIN = [{"id": f"p{number}", "text": f"기차 시간이 {number}분 바뀐다"} for number in range(9)]
TITLED = {"id": "t", "title": "기차 표값 인상", "text": "다음 달부터 오른다"}
QUERIES = ["표값", "기차 시간", "오른다 인상"]


def built(documents, **settings):
    index = Index(**settings)
    index.add(documents)
    return index


@pytest.mark.parametrize("name", ["title", "Title", "TITLE", "제목"])
def test_a_title_alone_finds_a_row_and_is_marked(name):
    documents = [*PLAIN, {"id": "t", name: TITLED["title"], "text": TITLED["text"]}]
    index = built(documents)
    [found] = index.search("표값")
    for hit in (found, pickle.loads(pickle.dumps(found))):
        assert (hit.title, hit.title_highlights, hit.highlights) == ("기차 표값 인상", [(3, 5)], [])
        assert hit.to_dict()["field_highlights"] == {name: [(3, 5)]}
        assert {share.field for share in hit.explain()} == {name}
    assert index.info()["fields"] == {name: 2}
    assert index.search_many(QUERIES) == built(documents, fields={name: 2}).search_many(QUERIES)


def test_all_spellings_make_one_field():
    index = built([TITLED, {"id": "u", "제목": TITLED["title"], "Title": " ", "text": TITLED["text"]}])
    first, second = index.search('"표값 인상"', syntax=True)
    assert (first.score, first.title_highlights) == (second.score, second.title_highlights)
    index.add([{"id": "both", "title": "Fares", "제목": "운임", "text": "안내"}])
    assert index.search("운임")[0].field_highlights == {"제목": [(0, 2)]}


def test_any_weighted_field_has_highlights_and_a_title_that_is_not_searched_has_none():
    index = built([TITLED | {"tags": ["여행", "기차"]}], fields={"tags": 1})
    [hit] = index.search("기차")
    assert (hit.title, hit.title_highlights, hit.field_highlights) == (TITLED["title"], [], {"tags": [(3, 5)]})
    assert built([TITLED | {"text": "기차"}]).search("기차", metric="cosine")[0].field_highlights == {}


def test_an_index_without_titles_has_no_field():
    index = built(
        {"text": "기차", "title": title, "of": {"title": "표값"}} for title in (None, "", " ", True, {"a": 1})
    )
    assert (index.info()["fields"], index.search("기차")[0].title) == ({}, None)


@pytest.mark.parametrize("text_column", [["제목", "글"], None])
def test_a_title_that_is_part_of_the_text_counts_once(write, text_column):
    table = write("a.csv", "id,제목,글\na,표값 인상,기차가 비싸다\nb,날씨,표값 이야기\n")
    index, plain = Index(), Index(fields={})
    for each in (index, plain):
        each.sync(table, text_column=text_column)
    assert (index.search_many(QUERIES), index.info()["fields"]) == (plain.search_many(QUERIES), {})
    assert index.search("인상")[0].title_highlights == [(3, 5)]
    index.add([TITLED])
    assert {share.field for hit in index.search("인상") if hit.id == "a" for share in hit.explain()} == {"text"}


def test_the_first_title_in_a_later_change_and_its_deletion(path):
    with Index(path) as index, Index(path) as reader:
        index.add(PLAIN)
        before = [reader.search_many(QUERIES) for _ in range(12)][-1]  # until it keeps its postings
        index.add([TITLED])
        assert reader.search_many(QUERIES) == built([*PLAIN, TITLED]).search_many(QUERIES)
        index.delete(["p0"])
        index.check()
        index.add(PLAIN[:1])
        index.delete(["t"])
        assert reader.search_many(QUERIES) == before
        assert "표값".encode() not in path.read_bytes()
        index.compact()
        assert (reader.info()["fields"], reader.info()["finds_titles"]) == ({}, True)


def test_the_first_title_in_a_later_batch(monkeypatch):
    expected = built([*PLAIN, TITLED]).search_many(QUERIES)
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 60)
    index = built([*PLAIN, TITLED])
    for change in (index.check, index.rebuild, index.check):
        change()
        assert index.search_many(QUERIES) == expected


def test_a_change_that_fails_brings_no_field(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 10)
    index = built(PLAIN)
    with pytest.raises(InputError):
        index.add([TITLED, *PLAIN, None])
    assert index.info()["fields"] == {}
    index.check()


def test_the_choice_is_remembered(path):
    with Index(path) as index:
        index.add([TITLED])
        index.rebuild()
    with Index(path, fields={"title": 2}) as index:
        assert len(index.search("표값")) == 1
    with pytest.raises(InputError, match="has the fields"):
        Index(path, fields={})
    with Index(path) as index:
        index.rebuild(fields={})
        index.add([TITLED])
        assert (index.search("표값", fuzzy=False), index.info()["finds_titles"]) == ([], False)


def test_titles_can_be_turned_off_until_the_first_comes(path):
    for fields, documents in ((None, PLAIN), ({}, [TITLED]), (None, [TITLED])):
        with Index(path, fields=fields) as index:
            index.add(documents)
            assert index.info()["fields"] == {}


@pytest.mark.parametrize("drop", ["copies", "contained", "similar"])
def test_duplicates_and_similar_texts_do_not_depend_on_the_postings_of_titles(drop):
    documents = [
        each | {"제목": f"소식 {number % 2}", "text": PLAIN[number % 3]["text"]} for number, each in enumerate(PLAIN)
    ]
    index, plain = built(documents), built(documents, fields={})
    found, expected = (each.duplicates(0.5, drop=drop) for each in (index, plain))
    assert (found.groups, found.dropped) == (expected.groups, expected.dropped)
    assert index.similar("p0") == plain.similar("p0")
