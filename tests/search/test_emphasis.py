import pytest

from textsim import Analyzer, Index

OTHERS = ["오늘은 날씨가 맑다", "회의는 세 시에 시작한다", "서류를 제출하는 곳은 삼 층이다"]


def indexed(texts, **options):
    index = Index(**options)
    index.add([*texts, *OTHERS])
    return index


def marked(hit):
    return [hit.text[start:end] for start, end in hit.highlights]


@pytest.mark.parametrize(
    ("query", "texts"),
    [
        ("단소란 무엇인가요?", ["단소는 세로로 부는 악기다", "금리란 무엇인가요? 돈의 값이다"]),
        ("민원실은 어디에 있나요", ["민원실 위치: 본관 일 층", "화장실은 어디에 있나요"]),
        ("비밀 번호", ["비밀번호 변경 방법", "비밀 유지 서약", "번호 이동 안내"]),
    ],
)
def test_the_subject_leads(query, texts):
    index = indexed(texts)
    assert index.search(query)[0].text == texts[0]
    assert index.search_many([query]).ids[0][0] == "0"


def test_a_query_of_light_words_or_particles_still_finds_them():
    index = indexed(["이것이 무엇인가요", "학교에서부터 걸었다"])
    assert index.search("무엇인가요")[0].id == "0"
    assert index.search("에서부터")[0].id == "1"


def test_light_words_are_marked_only_where_nothing_else_is():
    hits = indexed(["단소는 무엇으로 만드는가", "금리란 무엇인가"]).search("단소란 무엇인가요?")
    assert [marked(hit) for hit in hits[:2]] == [["단소"], ["무엇"]]


def test_shares_add_up_and_name_the_joined_form():
    (hit, *_) = indexed(["비밀번호 변경 방법"]).search("비밀 번호는 무엇")
    assert sum(each.score for each in hit.explain()) == pytest.approx(hit.score)
    assert "비밀번호" in [each.term for each in hit.explain()]


def test_token_lists_and_stored_documents_are_not_weighed():
    index = indexed(["무엇 단소", "무엇", "단소"], bigram_weight=0)
    for hits in (index.search(Analyzer()("무엇 단소")), index.similar("0")):
        scores = {hit.id: hit.score for hit in hits}
        assert scores["1"] == scores["2"]
    scores = {hit.id: hit.score for hit in index.search("무엇 단소")}
    assert scores["1"] == pytest.approx(0.3 * scores["2"])


def test_a_common_word_in_a_title_does_not_bury_a_rare_match():
    index = Index()
    index.add([{"id": f"n{n}", "title": f"예산 안내 {n + 20}", "text": f"비용은 {n + 20}만 원이다"} for n in range(40)])
    index.add([{"id": "rare", "title": "추경 발표", "text": "규모는 12.2조원이다"}])
    index.add([{"id": "common", "title": "원", "text": "돈의 단위"}])
    assert index.search("12.2조원")[0].id == "rare"
