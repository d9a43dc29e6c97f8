import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.routing import APIRoute

import textsim
from textsim.report.snippets import snippet_stretches
from textsim.web import create_app
from textsim.web.guard import LARGEST_BODY
from textsim.web.search import QueryRoute


def search(client, q, **options):
    response = client.get("/api/search", params={"q": q, **options})
    assert response.status_code == 200, response.text
    return response.json()


def ids(found):
    return [hit["id"] for hit in found["hits"]]


@pytest.mark.parametrize("metric", ["bm25", "cosine", "jaccard", "dice", "weighted_jaccard", "overlap"])
def test_search_and_similar_give_the_library_s_answers(client, index, metric):
    options = {"k": 3, "offset": 1, "metric": metric, "where": ["label=긍정", "label=부정", "rating>=2"]}
    where = {"label": ["긍정", "부정"], "rating": {">=": 2}}
    found = search(client, "배송 좋다", highlight=True, explain=True, **options)
    expected = index.search("배송 좋다", 3, metric, where, offset=1)
    assert len(expected) == 3
    for hit, other in zip(found["hits"], expected, strict=True):
        assert (hit["id"], hit["score"], hit["file"]) == (other.id, other.score, "reviews.csv")
        assert hit["highlights"] == [list(span) for span in other.highlights]
        assert hit["explanation"] == [share._asdict() for share in other.explain()]
    similar = client.get("/api/similar", params={"id": "review-002", **options}).json()
    assert ids(similar) == [hit.id for hit in index.similar("review-002", 3, metric, where, offset=1)] != []


def test_the_last_page_has_no_more(client):
    assert [search(client, "수달", metric="cosine", k=6, offset=offset)["has_more"] for offset in (0, 6)] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("typed", "searched"),
    [
        ("고굼", "고구마"),
        ("물가 상ㅅ", "물가 상승"),
        ("ㄱㅊㅉㄱ", "김치찌개"),
        ("김치", "김치"),
        ("고굼 ", "고굼 "),
        ("1", "1"),
    ],
)
def test_an_unfinished_word_is_completed_only_while_typing(client, typed, searched):
    assert search(client, typed, typing=True)["searched"] == searched
    assert search(client, typed)["searched"] == typed


def test_completions_corrections_and_suggestions(client):
    assert client.get("/api/complete", params={"q": "매운 떡볶"}).json()["queries"][0] == "매운 떡볶이"
    assert search(client, "떡복이")["corrections"] == {"떡복이": "떡볶이"}
    assert search(client, "수딜", suggest=True)["did_you_mean"] == "수달"


def test_a_snippet_moves_to_the_match(client):
    snippet = search(client, "너구리", highlight=True)["hits"][0]["snippet"]
    assert [piece["text"] for piece in snippet if piece["marked"]] == ["너구리"]
    assert snippet[-1]["text"] == "…"


@pytest.mark.parametrize("start", range(0, 298, 11))
def test_a_snippet_holds_its_match_and_is_a_slice_of_the_text(start):
    text = "".join(chr(0xAC00 + place) if place % 7 else " " for place in range(300))
    stretches = snippet_stretches(text, [(start, start + 3)], 100)
    assert [each.text for each in stretches if each.marked] == [text[start : start + 3]]
    assert "".join(each.text for each in stretches).strip("…") in text


def test_odd_ids_and_half_an_emoji_come_back_as_they_are(client, index, markup):
    for id in (f"a/b?{markup}", "half"):
        assert client.get("/api/documents", params={"id": id}).json()["text"] == index[id].text
    assert client.get("/api/documents", params={"id": "none"}).status_code == 404


def test_fields_count_live_documents_and_items_of_lists():
    index = textsim.Index()
    assert (index.facets(), index.revision()) == ({}, None)
    rows = [(["a", "b", "a"], "8", True), (["b"], 9.5, 1), (None, "", 1), (["gone"], "x", 0)]
    index.add({"text": "글", "tags": tags, "n": n, "flag": flag, "day": "2024.1.5"} for tags, n, flag in rows)
    index.delete(["3"])
    assert index.facets(2) == {
        "tags": ("text", 2, [("b", 2), ("a", 1)]),
        "n": ("number", 2, [("8", 1), (9.5, 1)]),
        "flag": ("text", 2, [(1, 2), (True, 1)]),
        "day": ("date", 1, [("2024.1.5", 3)]),
    }


def test_another_process_s_commit_is_seen(client, index):
    def state():
        return (
            client.get("/api/info").json()["documents"],
            len(search(client, "quokka")["hits"]),
            len(client.get("/api/fields").json()),
            client.post("/api/duplicates", json={}).json()["counts"]["groups"],
        )

    before = state()
    code = "import sys, textsim; textsim.Index(sys.argv[1]).add([{'text': 'quokka', 'zoo': 1}] * 2)"
    subprocess.run([sys.executable, "-c", code, index.path], check=True)
    assert [new - old for new, old in zip(state(), before, strict=True)] == [2, 2, 1, 1]


def test_vector_measures_are_offered_once_there_are_vectors(client, index):
    assert "dense" not in client.get("/api/info").json()["metrics"]
    index.embed(lambda texts: [[len(text), text.count(" "), text.count("김")] for text in texts])
    assert client.get("/api/info").json()["metrics"][-2:] == ["dense", "hybrid"]
    for metric in ("dense", "hybrid"):
        found = search(client, "김치 찌개", metric=metric, highlight=True, explain=True, suggest=True, typing=True)
        assert ids(found) == [hit.id for hit in index.search("김치 찌개", metric=metric)] != []


def test_compare(client):
    found = client.post("/api/compare", json={"first": "김치가 맵다", "second": "김치를 샀다"}).json()
    assert found["similarities"] == textsim.compare("김치가 맵다", "김치를 샀다").similarities
    assert found["first"][0] == {"term": "김치", "tag": "Noun", "shared": True}
    assert [morph["shared"] for morph in found["second"]] == [True, False]


def test_compare_marks_shared_passages_in_both_texts(client):
    texts = {"first": "😀 주차장이 좁습니다", "second": "주차장이좁습니다 또 주차장이 좁습니다", "min_length": 8}
    first, second = client.post("/api/compare", json=texts).json()["passages"]
    assert first == {
        "text": [{"text": "😀 ", "marked": False}, {"text": "주차장이 좁습니다", "marked": True}],
        "share": 8 / 9,
    }
    assert [piece["marked"] for piece in second["text"]] == [True, False, True]


def test_matches_gives_each_kind(client):
    hit = client.get("/api/search", params={"q": "배송"}).json()["hits"][0]
    stored = client.get("/api/documents", params={"id": hit["id"]}).json()
    documents = [
        {"text": text, "metadata": stored["metadata"]} for text in (stored["text"], stored["text"] + " ", "쀍")
    ]
    found = client.post("/api/matches", json={"documents": documents}).json()
    assert [[each["kind"] for each in hits if each["id"] == hit["id"]] for hits in found] == [
        ["identical"],
        ["copy"],
        [],
    ]


@pytest.mark.parametrize(
    ("params", "status", "cause"),
    [
        ({"wehre": "a=b"}, 422, "wehre"),
        ({"k": 101}, 422, "k: "),
        ({"q": "가" * 1001}, 422, "1000"),
        ({"where": "rating>=many"}, 400, "needs a number"),
        ({"metric": "dense"}, 400, "vectors"),
    ],
)
def test_bad_input_names_its_cause(client, params, status, cause):
    response = client.get("/api/search", params={"q": "김치"} | params)
    assert response.status_code == status
    assert cause in response.json()["detail"]


@pytest.mark.parametrize(
    "asked",
    [
        "search?q=배송+좋다&k=3&where=label%3D긍정&where=rating>%3D2&highlight=1",
        "search?q=김치&q=배송&k=1&k=2",
        "search?q=고슴도치",
        "search?q=",
        "search?q=%FF%ED",
        "search?q=김치&k=",
        "search?q=김치&where=",
        "search?q=김치&where=rating>%3Dmany",
        "search?k=1",
        "similar?id=review-002&metric=dice&explain=true",
        "similar?id=none",
        "complete?q=고&k=2&other=1",
        "complete?q=고&k=0",
    ],
)
def test_a_query_route_answers_as_fastapis_own_does(client, connect, monkeypatch, asked):
    monkeypatch.setattr(QueryRoute, "get_route_handler", APIRoute.get_route_handler)
    plain = connect()
    ours, theirs = (each.get(f"/api/{asked}") for each in (client, plain))
    assert (ours.status_code, ours.headers, ours.content) == (theirs.status_code, theirs.headers, theirs.content)


def test_a_slow_search_holds_up_only_other_searches(client, index, monkeypatch):
    started, released, quick = threading.Event(), threading.Event(), index.search

    def slow(*arguments, **options):
        started.set()
        assert released.wait(20)
        return quick(*arguments, **options)

    monkeypatch.setattr(index, "search", slow)
    with ThreadPoolExecutor(2) as pool:
        searches = [pool.submit(search, client, "김치") for _ in range(2)]
        assert started.wait(20)
        assert client.get("/api/info").status_code == 200
        released.set()
        assert ids(searches[0].result()) == ids(searches[1].result()) != []


def test_a_large_body_is_refused_whether_or_not_its_length_is_given(client):
    body, headers = b" " * (LARGEST_BODY + 1), {"Content-Type": "application/json"}
    for content in (body, iter([body])):
        assert client.post("/api/compare", content=content, headers=headers).status_code == 413


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Origin": "http://localhost:8000"}, 200),
        ({"Host": "example.test"}, 403),
        ({"Host": "localhost.example.test:8000"}, 403),
        ({"Host": "localhost:8000@example.test"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(client, headers, status):
    for path in ("/api/info", "/api/complete?q=고"):
        assert client.get(path, headers=headers).status_code == status


def test_other_machines_need_the_token(connect, token):
    assert connect("192.0.2.1").get("/api/info").status_code == 403
    client, right = connect("192.0.2.1", token=token), {"Authorization": f"Bearer {token}", "Host": "example.test"}
    attempts = [{}, {"Authorization": "Bearer wrong"}, right, right | {"Origin": "http://other.test"}]
    for path in ("/api/info", "/api/search?q=김치"):
        assert [client.get(path, headers=each).status_code for each in attempts] == [401, 401, 200, 403]
    assert client.get("/").status_code == 200


def test_writes_need_the_flag_and_the_token(connect, index, token):
    body, right = (
        {"documents": [{"id": "new", "text": "새 글", "metadata": {"n": 1}}]},
        {"Authorization": f"Bearer {token}"},
    )
    for client, headers, status in (
        (connect(), {}, 403),
        (connect(token=token), right, 403),
        (connect(token=token, writable=True), {}, 401),
    ):
        assert client.post("/api/documents", json=body, headers=headers).status_code == status
        assert client.delete("/api/documents?id=half", headers=headers).status_code == status
    assert ("new" in index, "half" in index) == (False, True)
    assert client.post("/api/documents", json=body, headers=right).json() == {"ids": ["new"]}
    assert client.delete("/api/documents?id=new&id=none", headers=right).status_code == 404
    assert index["new"].metadata == {"n": 1}
    assert client.delete("/api/documents?id=new", headers=right).json() == {"ids": ["new"]}
    assert "new" not in index
    for options in ({"writable": True}, {"token": ""}):
        with pytest.raises(textsim.TextsimError, match="token"):
            create_app(index, **options)


def test_only_a_writable_server_stores_synonyms(connect, token):
    body, reader, writer = {"synonyms": [["뚜뚜뚜", "너구리"]]}, connect(), connect(token=token, writable=True)
    assert reader.put("/api/synonyms", json=body).status_code == 403
    assert reader.get("/api/synonyms").json() == {"synonyms": []}
    assert writer.put("/api/synonyms", json=body, headers={"Authorization": f"Bearer {token}"}).json() == body
    assert reader.get("/api/synonyms").json() == body
    assert reader.get("/api/search", params={"q": "뚜뚜뚜"}).json()["hits"][0]["id"] == "emoji"


def test_totals_facets_sorting_and_collapsing_are_the_library_s(client, index):
    options = {"where": ["label=긍정"], "facet": ["label", "date"], "sort": "-rating", "collapse": True}
    found = search(client, "배송", **options)
    hits = index.search("배송", where={"label": "긍정"}, sort="-rating", facets=["label"], collapse=True)
    assert (ids(found), found["total"]) == ([hit.id for hit in hits], hits.total)
    assert found["facets"]["label"] == [{"value": "긍정", "documents": hits.total}]
    wide = search(client, "배송", multiselect=True, **options)["facets"]["label"]
    assert {each["value"]: each["documents"] for each in wide} == index.search(
        "배송", match="all", facets=["label"]
    ).facets["label"]
    period = search(client, "물가", facet="date")["facets"]["date"][0]
    assert search(client, "물가", where=period["where"], total=True)["total"] == period["documents"]
    assert "total" not in search(client, "배송")
    folded = search(client, "수달", collapse=True)["hits"][0]
    assert (folded["collapsed_count"], folded["collapsed"][0]) == (11, "same-1")


def test_passages_and_the_highlights_around_them(client, index):
    text = "왜가리가 왔다. " * 1500 + "\n# 둥지\n왜가리는 소나무에 둥지를 튼다."
    index.add([{"id": "long", "text": text}])
    asked = {"q": "왜가리 소나무", "highlight": True, "k": 1}
    for route in ("search", "passages"):
        [hit] = client.get(f"/api/{route}", params=asked).json()["hits"]
        start, end, passage, section = hit["passage"].values()
        assert (text[start:end], section) == (passage, "둥지")
        assert "".join(piece["text"] for piece in hit["snippet"]).strip("…") == passage
        assert text[slice(*hit["highlights"][-1])] == "소나무"


def test_a_client_cannot_ask_where_files_lie(client, index):
    path = index["review-002"].source.path
    assert search(client, "배송", where="source.file=reviews.csv")["hits"]
    assert client.get("/api/search", params={"q": "배송", "where": f"source.file={path}"}).status_code == 422
    assert not search(client, f'배송 source.file:"{path}"', syntax=True)["hits"]


def test_a_semantic_index_ranks_by_hybrid_unless_told_otherwise(client, index, monkeypatch):
    index.embed(lambda texts: [[1, len(text)] for text in texts])
    monkeypatch.setattr(index, "default_metric", lambda: "hybrid")
    assert [search(client, "배송", **options)["metric"] for options in ({}, {"metric": "bm25"})] == ["hybrid", "bm25"]
    assert client.get("/api/similar", params={"id": "review-002"}).json()["metric"] == "hybrid"


def test_keywords_are_the_library_s(client, index):
    def listed(**params):
        lists = client.get("/api/keywords", params=params).json()
        return {each["value"]: [(word["term"], word["score"]) for word in each["keywords"]] for each in lists}

    assert listed(id=["news-001", "news-002"], k=3) == {None: index.keywords(["news-001", "news-002"], 3)}
    assert listed(by="label") == index.keywords_by("label")
    assert listed(where="label=경제")[None] == listed(by="label")["경제"] != []
    wrong = [{"id": "gone"}, {"by": "none"}, {"by": "label", "id": "news-001"}]
    assert [client.get("/api/keywords", params=each).status_code for each in wrong] == [404, 400, 400]


def test_media_types_do_not_come_from_the_system(client, monkeypatch):
    monkeypatch.setattr("starlette.responses.guess_type", lambda *_, **__: ("text/plain", None))
    expected = {"/": "html", "/report.css": "css", "/static/page.css": "css", "/static/main.js": "javascript"}
    for path, kind in expected.items():
        assert client.get(path).headers["content-type"] == f"text/{kind}; charset=utf-8"
    assert client.get("/static/icon.svg").headers["content-type"].startswith("image/svg+xml")
