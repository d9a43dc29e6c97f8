"""Inputs that break comparable tools, under default settings."""

import math
import multiprocessing
import pickle
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.search.reference import METRICS
from textsim import Analyzer, Index, TextsimError


def indexed(*texts, **options):
    index = Index(**options)
    index.add(texts)
    return index


def found(index, query, **options):
    return [hit.id for hit in index.search(query, fuzzy=False, **options)]


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("포도", "사과 \u00a0포도", "포도"),
        ("포도", "\u3000포도", "포도"),
        ("포도", "사과\x00포도", "포도"),
        ("계획서", unicodedata.normalize("NFD", "여행 계획서"), unicodedata.normalize("NFD", "계획서")),
        ("택배", "택배가 안 왔어요", "택배"),
        ("문서", "어느 문서일까", "문서"),
        ("총리", "총리와 만났다", "총리"),
        ("내역", "결제취소내역", "내역"),
        ("전기 자전거", "전기자전거", "전기자전거"),
        ("전기자전거", "전기 자전거", "전기 자전거"),
        ("먹다", "어제 먹었어요", "먹었어요"),
        ("맛집", "#맛집 추천", "맛집"),
        ("iphone 15", "ＩＰＨＯＮＥ 15", "ＩＰＨＯＮＥ 15"),
        ("iphone 15", "iPhone15를 샀다", "iPhone15"),
        ("ㅋㅋ", "재밌다 ㅋㅋ", "ㅋㅋ"),
        ("café", "그 café에서 만나요", "café"),
        ("ἀρχή", "만물의 ἀρχή는 물이다", "ἀρχή"),
        ("學校", "오늘 學校에 간다", "學校"),
        ("가격: {미정} (환불", "환불 안내", "환불"),
        ("맛집", "맛집🍜🍜👍🏽", "맛집"),
        ("좋아요", "좋아요\ud83d", "좋아요"),
    ],
)
def test_found_stored_and_highlighted(path, query, text, marked):
    indexed(text, "상관없는 글", path=path).close()
    index = Index(path)
    (hit,) = index.search(query, fuzzy=False)
    assert hit.text == text
    assert "|".join(text[start:end] for start, end in hit.highlights) == marked
    index.check()


def test_one_syllable_is_a_term():
    assert found(indexed("물 값", "차 값"), "물") == ["0"]


def test_a_prefix_counts():
    index = indexed("회원 주문", "비회원 주문")
    assert found(index, "비회원 주문") == ["1", "0"]
    assert index.similar("1")[0].score < 0.99


def test_a_foreign_word_stays_whole():
    assert found(indexed("그 café에서"), "caf") == []


@pytest.mark.parametrize(
    ("piece", "times"), [("아버지가방에들", 5000), ("ㅎ", 100_000), ("오늘은 날씨가 맑고 바람이 붑니다. ", 1_050_000)]
)
def test_very_long_documents(piece, times):
    index = indexed(piece * times + " 포도", "사과")
    assert found(index, "포도") == ["0"]


@pytest.mark.parametrize("metric", METRICS)
def test_common_terms_score_and_absent_ones_do_not(metric):
    index = indexed("사과 포도", "사과 포도", "사과", "사과 물")
    assert [hit.score > 0 for hit in index.search("사과", 100, metric)] == [True] * 4
    assert [hit.score > 0 for hit in index.search("포도", 10**30, metric)] == [True] * 2
    for query in ("", "  ", "!?", "우주선", []):
        assert found(index, query, metric=metric) == []
    for empty in (Index(), indexed(), indexed("", "!")):
        assert found(empty, "사과", metric=metric) == []
        assert empty.search_many(["사과", ""], metric=metric).ids == [[], []]


@pytest.mark.parametrize(
    ("documents", "message"),
    [(["사과", None], "Row 1 is missing"), (["사과", "배", math.nan], "Row 2 is missing"), ("사과", "one string")],
)
def test_bad_texts_are_named(documents, message):
    index = indexed("포도")
    for call in (index.add, index.search_many):
        with pytest.raises(TextsimError, match=message):
            call(documents)
    assert len(index) == 1


def test_a_filter_applies_before_the_cut():
    index = indexed(*({"text": "사과" + " 포도" * number, "number": number} for number in range(5)))
    assert found(index, "사과", k=3, where={"number": 4}) == ["4"]


def test_user_words_stay_in_their_own_index():
    plain, custom = indexed("물가상승 압력"), indexed("물가상승 압력", analyzer=Analyzer(user_words=["물가상승"]))
    assert found(plain, "물가", metric="cosine") == ["0"]
    assert found(custom, "물가", metric="cosine") == []
    assert found(custom, "물가상승", metric="cosine") == ["0"]


def _answers(index):
    return [index.search(query, metric=metric) for query in ("사과", "포도 먹다") for metric in METRICS]


@pytest.mark.parametrize("in_memory", [True, False])
def test_forks_pickles_and_threads_give_the_serial_results(path, in_memory):
    index = indexed("사과를 먹었다", "사과와 포도", "포도 주스", path=None if in_memory else path)
    with ThreadPoolExecutor(8) as pool:
        threaded = list(pool.map(_answers, [index] * 8))
    expected = _answers(index)
    assert all(expected)
    assert threaded == [expected] * 8
    assert _answers(pickle.loads(pickle.dumps(index))) == expected
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(_answers(index)))
    child.start()
    sender.close()
    assert receiver.recv() == expected
    child.join()
    assert index.add(["물"]) == ["3"]
