"""Which variants a text has. The sample texts are model-written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textsim import Analyzer
from textsim.analysis.variants import END, START

OKT = Analyzer()


def variants(text, is_query=False):
    return OKT.analyze([text]).variants(is_query).spellings()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C++, F#, S24+, .NET, 50%", "c++ f# s24+ .net 50%"),
        ("AT&T, Wi-Fi, U.S.A.", "at&t wifi usa"),
        ("96다12345, 제42조의2", "96다12345 42조의2 제42조의2"),
        ("010-1234-5678, 3-4, 1.2.3", "01012345678 3-4 1.2.3"),
        ("갤럭시 S24, 1,000원, new york, 3 4", "s24 갤럭시s24 1000원 newyork"),
        ("제1항의", "제1 항 1항"),
        ("2024.03.05", "2024.03.05 2024 2024년 3월 5일 20240305"),
        ("20240305, 1999/12", "2024 2024년 3월 5일 1999/12 1999 1999년 12월"),
        ("2024.13.05, 2024.5678", "2024.13.05"),
        ("1억 2천만, 1.5만, 삼천오백원, 만원", "120000000 15000 3500 10000"),
        ("10만 20만", "100000 200000"),
        ("조사, 만일, 구조 원칙, 백만장자", ""),
        ("batteries, café, Łódź, ios", "batteri cafe lodz"),
        ("北京, カメラ", "北京 북경 배경 カメ メラ"),
        ("不動産, 女子, 我们", "不動 動産 동산 부동산 女子 여자 녀자 我们"),
        ("사\u200b과를, data\u00adbase", "사과 database"),
        ("메시지, 컨텐츠, 김정현, 데스크", "메세지 콘텐츠"),
        ("물이, 차가, 방이나, 꽃처럼, 단소란", "물 차 방 꽃 단소"),
        ("국가, 사과, 공부하는, 집을", ""),
        ("외로워, 만드나요, 걸었다, 지어, 써요", "외롭다 만들다 걷다 짓다 쓰다"),
        ("사고, 배우자가, 들어가다, 밀었다, 이었다", ""),
    ],
)
def test_the_variants_of_a_text(text, expected):
    assert variants(text) == expected.split()


def test_a_query_gets_compounds_and_no_unlikely_readings():
    assert (variants("대"), variants("대", is_query=True)) == ([], ["대"])
    assert (variants("회의, 비밀 번호"), variants("회의, 비밀 번호", is_query=True)) == (["회"], ["비밀번호"])


PIECES = [*"가이은물걸어만오원조제요나法北カ가é1 0.,-+#%a\n\u200b\0𠀀😀", "2024", "메시지", "phones", "만드", "으로"]


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=2, max_size=5))
def test_a_text_has_the_same_variants_alone_as_in_a_batch(texts):
    analysis = OKT.analyze(texts)
    found, alone = analysis.variants(), list(map(variants, texts))
    spellings = found.spellings()
    assert [spellings[start:end] for start, end in zip(found.bounds, found.bounds[1:], strict=False)] == alone
    assert len(set(zip(spellings, found.keys().tolist(), strict=True))) == len(set(spellings)) == len(set(found.keys()))
    assert all(0 <= row[START] < row[END] <= analysis.size() for row in found.rows)


@pytest.mark.parametrize("piece", ["a-", "1만", "法", "\u200b가", "a1", "오", "이"])
def test_one_long_word_has_variants_in_proportion(piece):
    assert len(OKT.analyze([piece * 50_000]).variants().lines) <= 20 * len(piece) * 50_000
