import datetime
import math
import pickle
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textsim.errors import InputError
from textsim.where.values import Survey, read_cell, survey


def keys(column):
    ordering = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(survey(column))).ordering("field")))
    return [ordering.key(value) for value in column]


@pytest.mark.parametrize(
    ("kind", "rising"),
    [
        ("number", ["9,000원", "12,000원"]),
        (
            "number",
            ["-₩500", "₩-20", 0, "₩900", "9000", "KRW 9,500", "１０，０００원", "1.2만 원", "1만 2,500원", "3천만"],
        ),
        ("number", ["9천5백만원", "1억 2천만 원", "5000억", "1.2조원", "3조"]),
        ("number", ["$9.50", "12달러", "USD 100", "$1.2k", "$900M", "$1.2B"]),
        ("number", ["9점", "9.5 점", "10점"]),
        ("number", ["2조각", 3, "10조각"]),
        ("number", ["−3%", "9%", "15％", "100퍼센트"]),
        ("number", ["900mg", "500g", "1.1㎏", "2 KG", "1톤"]),
        ("number", ["9㎡", "84m²"]),
        ("number", ["45초", "30분", "2시간"]),
        ("number", ["오전 12:30", "9:30", "10시", "2pm", "오후 3:00"]),
        ("number", [-math.inf, 0.5, 1999, "2024", 2024.5, 240302, 20240302, 2**60, 2**60 + 1, "1e30", 10**400]),
        ("number", [1999, "2024", "2025년"]),
        ("date", [20231231, "20240302", 20240303.0, "20240303090000"]),
        ("date", ["99.12.31", "23.12.31", "24.03.02", "24.3.10."]),
        ("date", ["12/31/2024", "01/02/2025", "2/1/25", "03/27/2025"]),
        ("date", ["31/12/2024", "02/01/2025", "01/02/2025"]),
        ("date", ["02.01.24", "01.02.24", "27.03.2025"]),
        ("date", ["01/01/2024", "05/05/2024"]),
        ("date", ["2024.9", "2024.10", "2025.1"]),
        ("date", ["2024-03-02 오전 12:10", "2024-03-02 9:00 AM", "2024. 3. 2. 오후 12:05", "2024-03-02 오후 3:00"]),
        (
            "date",
            ["2024.03.02(토)", "2024년 3월 3일 일요일 오후 3시 5분", "2024-03-04 (Mon) 3 p.m.", "２０２４/３/５ 화"],
        ),
        ("date", ["2023", "2024년 2월", "24.03.02", 20240303, "2024년 2분기", "2024-05", "2024Q3", "03/27/2025"]),
        ("date", ["Dec 2023", "March 3, 2024", "Tue, 05 Mar 2024 10:00:00 GMT", "1-Apr-24", datetime.date(2025, 1, 1)]),
        ("date", ["2024-01-05 08:00 KST", "2024-01-05T09:00+09:00", "2024-01-05T00:30Z", "2024-01-04 23:00 -0500"]),
        ("text", ["B", "a", "가", "나"]),
        ("text", ["v9", "v10"]),
        ("text", ["약 9,000원", "약 12,000원"]),
        ("text", ["1.9.0", "1.10.12"]),
        ("text", [False, True]),
        ("text", ["doc-007", "doc-12", "memo-1", "v1.9", "v1.10", "버전 1.9", "버전 1.10"]),
        ("text", ["2023나456", "2024가합123", "제2조", "제2조의2", "제10조"]),
        ("text", ["2024-03-02_report.txt", "2024-03-10_memo.txt"]),
        ("text", ["010-1234-5678", "010-2000-0001", "192.168.0.9", "192.168.0.10"]),
        ("text", ["평점 -2", "평점 -1.5", "평점 .5", "평점 4", "평점 4.25", "평점 4.5"]),
        ("text", ["074cc78d-6ba4-4f3d", "Galaxy S24", "https://example.com/2024/03/02/a", "iPhone 9", "iPhone 15 Pro"]),
        ("text", ["1959년 12월 31일 특별법 제7조", *(f"{name}법 제1조" for name in "가나다라마바사아자차")]),
        ("text", ["입력 99.12.31", "입력 24.03.02"]),
        ("text", ["4/5", "4.25/5", "4.5/5"]),
        ("text", ["900원(할인)", "9,000원(할인)", "1.2만원(할인)", "1만 5천 원(정가)", "1억원(할인)"]),
        ("text", [f"입력 2024.03.02. {time}" for time in ("오전 12:30", "오전 9:00", "오후 12:10", "오후 3:00")]),
        ("text", ["3월 2일 오후 12:10", "3월 2일 오후 3:00", "12월 1일 오전 1:00"]),
        ("text", ["Posted March 2, 2024 9:00 AM", "Posted March 2, 2024 1:00 PM", "Posted Dec 2, 2024"]),
        ("text", [*"가나다라마바사아자차", "코스피 2.25% 상승", "코스피 2.5% 상승", "환율 1,300원"]),
        ("date", ["Sat Mar 02 15:00:00 +0000 2024", "Mon Dec 02 15:00:00 +0000 2024", "Thu Jan  2 15:00:00 2025"]),
        ("number", [150000, 240302, 991231]),
        ("number", ["231231", "240302"]),
    ],
)
def test_a_column_is_ordered_as_what_it_is(kind, rising):
    missing = [None, "", "  ", "-", "—", "N/A", math.nan, []]
    found = keys(rising + missing)
    assert found[len(rising) :] == [None] * len(missing)
    assert found[: len(rising)] == sorted(set(found[: len(rising)]))
    assert survey(rising + missing).kind == kind


@pytest.mark.parametrize(
    "column",
    [
        ["12,000원", "₩12,000", "1.2만 원", "1만2천원", 12000, "12000 KRW", "12k"],
        ["1.1kg", "1,100g"],
        ["2024-03-02", "24.03.02", 20240302, "240302", "2024년 3월 2일(토)", "2 March 2024"],
        ["2024-03-02 오후 3:00", "2024-03-02T15:00:00", "2024.3.2 3:00 PM", "202403021500", "24년 3월 2일 15시"],
    ],
)
def test_spellings_of_one_value_are_equal(column):
    assert len(set(keys(column)) - {None}) == 1
    assert None not in keys(column)


@pytest.mark.parametrize(
    ("column", "named"),
    [
        (["01/02/2024", "03/04/2024"], "01/02/2024"),
        (["24/03/02", "2024-03-05"], "24/03/02"),
        (["13/02/2024", "02/13/2024"], "13/02/2024"),
        (["9,000원", "12달러"], "12달러"),
        (["9,000원", "가격 문의"], "가격 문의"),
        (["1kg", "500g", "700"], "700"),
        (["1kg", "2L"], "2L"),
        (["5MW", "5mW"], "5mW"),
        (["15%", 0.2], "15%"),
        (["900", "1.2M"], "1.2M"),
        (["2024-03-02", "2024-13-45"], "2024-13-45"),
        (["2024-03-02", 45353], "45353"),
        (["4/5", "7/10"], "7/10"),
        (["3일 전", "5시간 전"], "3일 전"),
        (["500g(소)", "1kg(대)"], "500g(소)"),
        (["9 MB (zip)", "1 GB (zip)"], "9 MB (zip)"),
        (["평점 4.5", "평점 없음"], "평점 없음"),
        (["약 5000억", "약 1.2조"], "약 1.2조"),
        (["Mar 2", "Dec 2"], "Dec 2"),
        (["입력 01/02/2024", "입력 03/04/2023"], "입력 01/02/2024"),
        (["x1.25", "x1.5"], "x1.25"),
        (["4,25", "4,5"], "4,25"),
        (["1~2만원", "5,000~9,000원"], "1~2만원"),
    ],
)
def test_an_unclear_column_is_refused_with_a_cell(column, named):
    with pytest.raises(InputError, match=f"'price'.*'{re.escape(named)}'.* Write"):
        survey(column).ordering("price")
    assert survey(column).kind == "text"


@pytest.mark.parametrize("column", [["991231", "240302"], [991231, 240302, 201105]])
def test_digits_that_have_another_order_as_dates_are_refused(column):
    with pytest.raises(InputError, match=r"'991231'.* as a number .* as a date"):
        survey(column).ordering("field")


PIECES = [*"0123456789", *"-./,: 만천조원년월일시%$e", "2024", "12", "03", "오후", "kg", "mar", "T", "Z", "９"]
CELLS = st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.floats() | st.integers() | st.none()


@settings(max_examples=300, derandomize=True)
@given(st.lists(CELLS, max_size=4), st.integers(0, 4))
def test_surveys_of_parts_merge_into_that_of_the_whole(column, cut):
    whole = survey(column)
    assert survey(column[cut:]) | survey(column[:cut]) == whole == Survey.merge(*(survey([each]) for each in column))
    assert (survey(column[cut:]) | survey(column[:cut])).wording == whole.wording
    if whole.kind != "text":
        assert len(sorted(key for key in keys(column) if key is not None)) >= len(whole.examples)


@settings(max_examples=100, derandomize=True)
@given(st.datetimes(timezones=st.sampled_from([None, datetime.UTC, datetime.timezone(-datetime.timedelta(hours=3.5))])))
def test_the_quick_ways_read_as_the_general_one_does(moment):
    for text in (moment.isoformat(), moment.date().isoformat(), f"{moment.microsecond:,}"):
        assert read_cell(text) == read_cell(f" {text}")
    for digits in (f"{moment:%Y%m%d%H%M%S}"[:length] for length in (4, 6, 8, 12, 14)):
        assert read_cell(digits) == read_cell(f" {digits}")
