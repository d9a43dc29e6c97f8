"""Finding a word by its variants, and words by how they stand together. The sample texts are model-written."""

import pytest

from tests.search.reference import Reference, assert_ranking
from tests.search.test_emphasis import indexed, marked
from textsim import Analyzer, Index


@pytest.mark.parametrize(
    ("query", "text", "mark"),
    [
        ("차", "차가 고장 났다", "차"),
        ("물", "천장에서 물이 샌다", "물"),
        ("방", "방이 너무 좁아요", "방"),
        ("을", "을이 계약을 어겼다", "을"),
        ("대", "대가 꺾였다", "대"),
        ("물이", "물 부족", "물"),
        ("외롭다", "요즘 너무 외로워", "외로워"),
        ("걷다", "한참을 걸었다", "걸었다"),
        ("만드나요", "빵을 만들었다", "만들었다"),
        ("wifi", "Wi-Fi 설정", "Wi-Fi"),
        ("wi-fi", "WiFi 주소", "WiFi"),
        ("48217730", "부품 4821-7730", "4821-7730"),
        ("2024", "2024.03.05 면담", "2024.03.05"),
        ("2024-03-05", "2024.3.5 면담", "2024.3.5"),
        ("憲法", "大韓民國憲法", "大韓民國憲法"),
        ("헌법", "大韓民國憲法", "大韓民國憲法"),
        ("北京", "我们明天去北京开会", "北京"),
        ("カメラ", "デジタルカメラを買った", "カメラ"),
        ("詐害行爲", "사해행위 취소", "사해행위"),
        ("사과", "사\u200b과 한 상자", "사\u200b과"),
        ("database", "data\u00adbase 설계", "data\u00adbase"),
        ("50000", "회비 5만 원", "5만"),
        ("50000", "회비 오만 원", "오만"),
        ("5만", "회비 50,000원", "50,000"),
    ],
)
def test_found_marked_and_explained(query, text, mark):
    index = indexed([text])
    for _ in range(2):  # from the query's own postings, and then from all
        (hit,) = index.search(query, fuzzy=False)
        assert (hit.text, marked(hit)) == (text, [mark])
        assert sum(each.score for each in hit.explain()) == pytest.approx(hit.score)
        assert index.search_many([query] * 200).ids[0] == ["0"]
    assert [passage.text for passage in index.passages(query)] == [text]
    assert index.search(query).expansions == []


@pytest.mark.parametrize(
    ("query", "exact", "other"),
    [
        ("C++", "C++ 입문", "C# 입문"),
        ("C#", "C# 입문", "C++ 입문"),
        ("S24+", "S24+ 출시", "S24 출시"),
        ("S24", "S24 출시", "S24+ 출시"),
        (".NET", ".NET 개발", "net 개발"),
        ("A4 용지", "A4 용지 3묶음", "A3 용지 4묶음"),
        ("96다12345", "96다12345 판결", "96도12345 판결"),
        ("battery", "battery 교체", "batteries 교체"),
        ("phone", "phone 수리", "phones 수리"),
        ("phones", "phones 수리", "phone 수리"),
        ("cafe", "cafe 추천", "café 추천"),
        ("메시지", "메시지 전송", "메세지 전송"),
        ("헌법", "헌법 개정", "憲法 개정"),
        ("machine learning", "deep machine learning", "learning deep machine"),
        ("아이폰 15", "아이폰15 프로", "15 프로 아이폰"),
        ("아이폰15", "아이폰 15 프로", "15 프로 아이폰"),
        ("물가 상승", "물가 상승 우려", "상승 우려 물가"),
    ],
)
@pytest.mark.parametrize("copies", [1, 30])
def test_the_exact_form_leads_however_common_it_is(query, exact, other, copies):
    hits = indexed([other, *[exact] * copies]).search(query, 40)
    assert [hit.text for hit in hits] == [*[exact] * copies, other]
    assert hits[-2].score > hits[-1].score


def test_a_word_that_is_found_by_a_variant_is_not_corrected():
    hits = indexed(["city 여행", "cuties 모음"]).search("cities")
    assert ([hit.id for hit in hits], hits.expansions) == (["0"], [])


def test_variants_are_for_typed_queries_under_bm25():
    index = indexed(["phones 수리", "phone"])
    assert [hit.id for hit in index.search("phone")] == ["1", "0"]
    assert [hit.id for hit in index.search("phone", metric="cosine")] == ["1"]
    assert [hit.id for hit in index.search(["phone"])] == ["1"]
    assert index.similar("1", metric="bm25") == []
    assert [hit.id for hit in indexed(["phones 수리", "phone"], bigram_weight=0).search("phone")] == ["1"]


LAWS = [
    {
        "id": "decree",
        "title": "해양안전법 시행령 제12조 (신고)",
        "text": "「해양안전법」 제12조에 따른 신고. 해양안전법 제12조",
    },
    {"id": "branch", "title": "해양안전법 제12조의2 (특례)", "text": "제12조에도 불구하고 해양 안전을 위해 정한다"},
    {"id": "law", "title": "해양안전법 제12조 (사고의 신고와 조사)", "text": "선장은 지체 없이 알려야 한다"},
]


@pytest.mark.parametrize(
    ("query", "id"), [("해양안전법 제12조", "law"), ("해양 안전법 제 12조", "law"), ("해양안전법 제12조의2", "branch")]
)
def test_a_title_that_has_the_whole_query_leads(query, id):
    index = Index()
    index.add([*LAWS, *({"text": f"예산 {n}건", "title": "안내"} for n in range(20))])
    first, second = index.search(query, 2)
    assert (first.id, index.search_many([query], 1).ids) == (id, [[id]])
    assert [share.field for share in first.explain() if share.kind == "phrase"] == ["title"]
    assert "phrase" not in [share.kind for share in second.explain()]


def test_pruning_keeps_the_titles_with_the_whole_query():
    """They have little else, and so come last by their bounds. Some come after the postings were loaded."""
    documents = [
        {"id": str(n), "title": "물가 상승 " + "소식 " * (n % 9), "text": "날씨 " * (n % 13), "lot": n % 2}
        if n % 7 == 0
        else {"id": str(n), "title": "상승 물가", "text": "물가 상승 " * (n % 3), "lot": n % 2}
        for n in range(2100)
    ]
    documents += [{"id": f"x{n}", "text": "날씨", "lot": 0} for n in range(2000)]
    index = Index()
    index.add(documents[50:])
    index.search_many(["물가"] * 400)
    index.add(documents[:50])
    index.delete([documents.pop(70)["id"]])
    reference = Reference(documents, Analyzer(), {"title": 2})
    assert_ranking(index, "물가 상승", "bm25", reference.scores("물가 상승", "bm25"), [(1, 0), (10, 0), (20, 290)])
    expected = reference.scores("물가 상승", "bm25", lambda document: document["lot"] == 1)
    assert_ranking(index, "물가 상승", "bm25", expected, [(10, 0)], {"lot": 1})
