import asyncio
import datetime
import pickle
from pathlib import Path

import pytest
from langchain_core.documents import Document

import textsim
from textsim.langchain import BM25Retriever, IndexRetriever

TEXTS = ["김치찌개를 끓였다", "택배가 늦게 왔어요", "택배 상자가 찢어졌다", "오늘은 비가 온다"]


def contents(documents):
    return [document.page_content for document in documents]


def test_from_texts_finds_words_whatever_their_particles():
    retriever = BM25Retriever.from_texts(iter(TEXTS), [{"n": n} for n in range(4)], list("abcd"), k=1)
    assert retriever.invoke("늦은 택배는") == [Document(TEXTS[1], metadata={"n": 1}, id="b")]
    retriever.k = 3
    assert contents(retriever.invoke("늦은 택배는")) == TEXTS[1:3]
    assert contents(pickle.loads(pickle.dumps(retriever)).invoke("늦은 택배는")) == TEXTS[1:3]


def test_the_given_documents_come_back_in_order_with_repeated_ids_and_any_metadata():
    metadata = {"path": Path("a"), "day": datetime.date(2024, 1, 5), "id": 1, "text": 2}
    documents = [Document("택배", id="same", metadata=metadata | {"n": n}) for n in range(12)]
    retriever = BM25Retriever.from_documents(iter(documents), k=12)
    assert retriever.invoke("택배") == retriever.docs == documents
    assert retriever.invoke("택배", where={"n": {">=": 10}, "day": "2024-01-05"}) == documents[10:]
    assert BM25Retriever.from_documents([]).invoke("택배") == []


def test_a_tokenizer_and_bm25_s_settings_are_used():
    assert BM25Retriever.from_texts(TEXTS, preprocess_func=str.split).invoke("택배") == [Document(TEXTS[2])]
    by_character = BM25Retriever.from_texts(TEXTS, preprocess_func=textsim.Analyzer("char"))
    assert contents(by_character.invoke("찢")) == [TEXTS[2]]
    texts = ["택배 택배 상자 종이 가위 풀 끈 칼 자 못", "택배"]
    retrievers = [BM25Retriever.from_texts(texts, bm25_params={"b": b, "epsilon": 0.25}) for b in (0, 1)]
    assert [contents(each.invoke("택배")) for each in retrievers] == [texts, texts[::-1]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"texts": "택배"}, "one string"), ({"ids": ["a"]}, "4 items"), ({"bm25_params": {"k3": 1}}, "k3")],
)
def test_mistakes_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        BM25Retriever.from_texts(**{"texts": TEXTS} | options)


def test_an_index_is_searched_as_it_is_now_in_chains_and_asynchronously(write):
    index = textsim.Index()
    retriever = IndexRetriever(index=index, where={"label": "배송"})
    table = write("faq.csv", f"id,text,label\na,{TEXTS[1]},배송\nb,{TEXTS[2]},포장\n")
    index.sync(table)
    metadata = {"source": str(table.resolve()), "location": "row 2", "label": "배송"}
    assert retriever.invoke("택배") == [Document(TEXTS[1], id="a", metadata=metadata)]
    assert (retriever | contents).batch(["택배", "김치"]) == [[TEXTS[1]], []]
    assert contents(asyncio.run(retriever.ainvoke("택배 상자", k=1, where=None))) == [TEXTS[2]]


def test_titles_are_searched_and_given():
    titled = {"texts": TEXTS[:1], "metadatas": [{"제목": "저녁 식단"}]}
    retriever = BM25Retriever.from_texts(**titled)
    assert retriever.invoke("식단") == retriever.docs
    assert IndexRetriever(index=retriever.index).invoke("식단")[0].metadata["title"] == "저녁 식단"
    assert BM25Retriever.from_texts(**titled, bm25_params={"fields": {}}).invoke("식단") == []


def test_passages_come_with_their_offsets_and_source(write):
    index, text = textsim.Index(), "열쇠는 관리실에서 받는다. " * 40 + "\n# 퇴거\n보증금은 그날 돌려준다."
    index.sync(file := write("lease.md", text))
    [found] = IndexRetriever(index=index, passages=True).invoke("보증금")
    assert (found.id, found.page_content) == (f"lease.md#601-{len(text)}", text[601:])
    place = {"start_index": 601, "end_index": len(text), "section": "퇴거"}
    assert found.metadata == place | {"document_id": "lease.md", "source": str(file.resolve()), "location": "퇴거"}
    retriever = BM25Retriever.from_texts([text], [{"tenant": object}])
    [found] = retriever.invoke("보증금", passages=True)
    assert (found.id, found.metadata) == (None, place | {"document_id": None, "tenant": object})
    assert retriever.invoke("보증금") == retriever.docs
