import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textsim import Analyzer, Index, TextsimError

TEXTS = [
    "물가 상승 소식",
    "상승하는 물가",
    "물가상승 걱정",
    "기온 상승",
    "물가 하락",
    "어느 문서일까 물가",
    "어제 먹었어요 물가",
]


@pytest.fixture(scope="module")
def index():
    index = Index()
    index.add(TEXTS)
    return index


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("물가 +상승", "0123"),
        ("+물가 +상승", "012"),
        ("상승 -물가", "3"),
        ('"물가 상승"', "02"),
        ("“물가 상승” -걱정", "0"),
        ('상승 -"물가 상승"', "13"),
        ("물가 +문서", "5"),
        ("물가 -문서 -상승", "46"),
        ("물가 +먹다", "6"),
        ("물가 +우주선", ""),
        ("물가 AND 상승", "012"),
        ("물가 AND 상승 AND 걱정", "2"),
        ("기온 물가 AND 하락", "4"),
        ('"물가 상승" AND 소식', "0"),
        ("상승 AND -물가", "3"),
        ("기온 and 하락", "34"),
        ("AND 기온 하락 AND", "34"),
        ("기온 OR 하락", "34"),
        ("물가 AND 하락 OR 기온", "34"),
        ("물가 AND (하락 OR 기온)", "4"),
        ("물가 AND(하락 기온)", "4"),
        ("소식 하락 OR 기온", "34"),
        ("상승 NOT 물가", "3"),
        ("상승 NOT NOT 물가", "012456"),
        ("상승 -(소식 걱정)", "13"),
        ("상승 NOT (물가 -소식)", "03"),
        ("(기온) 하락", "34"),
        ("상승 -(물가 소식", "3"),
        ("기온) OR", "3"),
        ("걱* OR 어*", "256"),
        ("물가상*", "02"),
        ("물가 -상*", "456"),
        ("text:기온 하락", "3"),
        ("참고:기온 하락", "34"),
        ("-물가", ""),
        ('기온 - + "" "', "3"),
    ],
)
def test_clauses(index, query, expected):
    assert "".join(sorted(hit.id for hit in index.search(query, syntax=True, fuzzy=False))) == expected


@pytest.mark.parametrize(
    ("word", "meeting", "others"),
    [
        ("물", ["천장에서 물이 샌다"], ["건물 안내"]),
        ("wifi", ["Wi-Fi 설정", "wifi"], ["wi"]),
        ("Wi-Fi", ["wifi"], ["hi-fi"]),
        ("phone", ["phones"], ["phoney"]),
        ("50000", ["회비 5만 원"], ["5000"]),
        ("C++", ["c++ 강좌"], ["C#", "C 언어"]),
        ("2024.03.05", ["2024년 3월 5일", "20240305"], ["2024.04.05", "2024", "3월"]),
        ("カメラ", ["デジタルカメラを買った"], ["カメ"]),
        ("大韓民國憲法", ["대한민국 헌법"], ["헌법", "大韓", "憲法"]),
    ],
)
def test_a_word_is_met_by_its_variants_but_not_by_a_part_of_it(word, meeting, others):
    index = Index()
    index.add({"id": text, "text": f"{text}\n글", "title": text} for text in meeting + others)
    index.add({"id": f"title {text}", "text": "글", "title": text} for text in meeting + others)
    for query, options, expected in (
        (f"+{word}", {}, meeting),
        (f"title:{word}", {}, meeting),
        (word, {"match": "all"}, meeting),
        (f"글 -{word}", {}, others),
    ):
        found = {hit.id for hit in index.search(query, syntax=True, fuzzy=False, **options)}
        assert found == {*expected, *(f"title {text}" for text in expected)}, query


def test_a_field_filters_the_words_beside_it_and_takes_a_range():
    index = Index()
    index.add({"text": text, "rating": place, "mood": "<3"} for place, text in enumerate(TEXTS))
    for query, expected in {
        "상승 rating:>=2": "23",
        "rating:>1 rating:<5": "234",
        "하락 OR rating:0": "04",
        '기온 mood:"<3"': "3",
    }.items():
        hits = index.search(query, syntax=True)
        assert ("".join(sorted(hit.id for hit in hits)), hits.total) == (expected, len(expected))


@pytest.mark.parametrize("fuzzy", [None, True])
@pytest.mark.parametrize(
    "query", ["물가 +상숭", '"물가 상숭"', "물가 AND 상숭", '"김민주"', "+김민주", "+김민주가", "+Helo"]
)
def test_what_is_required_is_not_corrected_and_gets_a_suggestion(query, fuzzy):
    index = Index()
    index.add([*TEXTS, "김민수 과장", "hello"])
    hits = index.search(query, syntax=True, fuzzy=fuzzy)
    assert (hits, hits.corrections) == ([], {})
    assert hits.did_you_mean == query.replace("상숭", "상승").replace("민주", "민수").replace("Helo", "hello")


def test_beside_clauses_only_optional_words_are_corrected(index):
    assert index.search("+물가 상숭", syntax=True).corrections == {"상숭": "상승"}
    assert len(index.search("상승 -믈가", syntax=True)) == 4


def test_signs_are_plain_text_unless_asked_for(index):
    assert index.search('-물가, +"상승"') == index.search("물가, 상승")
    assert index.search("물가 AND 상승") == index.search("물가 and 상승")


@pytest.mark.parametrize("analyzer", [Analyzer(), Analyzer("whitespace"), Analyzer(stop_words=["상승"])])
def test_a_phrase_is_found_and_paged_behind_many_better_scores(analyzer):
    index = Index(analyzer=analyzer, fields={"title": 0.0001})
    index.add(["상승 물가"] * 100 + ["물가 상승 그리고 다른 소식"] * 3 + [{"title": "물가 상승", "text": "소식"}])
    pages = [index.search('"물가 상승"', 3, offset=offset, syntax=True) for offset in (0, 3)]
    assert [[hit.id for hit in page] for page in pages] == [["100", "101", "102"], ["103"]]


PIECES = [*'+-"“” \\()*:', " ", " AND ", " OR ", "NOT ", "물가", "상승", "text:", "title:", "source.file:", "\0"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.sampled_from(["any", "all"]))
def test_nothing_is_a_syntax_error(index, query, match):
    hits = index.search(query, syntax=True, match=match)
    assert hits == sorted(hits, key=lambda hit: (-hit.score, hit.id))
    assert index.search(query, 0, syntax=True, match=match).total == len(hits)


def test_nesting_is_limited(index):
    assert index.search(f"{'+(' * 16}기온{')' * 16}", syntax=True) == index.search("기온")
    with pytest.raises(TextsimError, match="at most 16 deep"):
        index.search(f"{'(' * 9999}기온{')' * 9999}", syntax=True)


@pytest.mark.parametrize("piece", ["(", ")", "NOT NOT ", "-(", "a:", "“"])
def test_a_long_run_of_one_piece_is_no_deep_recursion(index, piece):
    assert [hit.id for hit in index.search(f"{piece * 5000} 기온", syntax=True)] == ["3"] * (piece != "-(")


def test_clauses_are_limited(index):
    with pytest.raises(TextsimError, match="at most 64"):
        index.search("+물가 " * 65, syntax=True)
