import datetime
import math
import operator
import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textsim import Index, TextsimError
from textsim.where.value_index import ValueIndex

DAY = datetime.date(2024, 1, 5)


def passing(values, wanted):
    index = Index()
    index.add([{"text": "사과", "field": value} for value in values])
    return sorted(int(hit.id) for hit in index.search("사과", 100, where={"field": wanted}))


@pytest.mark.parametrize(
    ("wanted", "kept", "left_out"),
    [
        ("경제", ["경제", unicodedata.normalize("NFD", "경제"), ["사회", "경제"]], ["경제학", None, {"a": "경제"}, []]),
        (["a", "b"], ["a", "b"], ["A", "c"]),
        ([], [], ["a", None]),
        (8, [8, 8.0, "8", "8.0", "8점"], [80, "많음"]),
        (np.int64(1), [1], [True]),
        ("7", [7, "7"], ["007", "7.0", "7a", "007호"]),
        ("7", [], ["7a", "별관"]),
        ("1.1", ["1.1"], ["1.10"]),
        ("24-03", ["24-03"], ["24-04", "24-03-02"]),
        ({">=": "2024-01-01"}, ["240302"], ["991231"]),
        ("10-11-12", ["10-11-12"], ["10-11-13", "A-1", "77-88-99"]),
        ("01/02/2024", ["01/02/2024"], ["02/01/2024"]),
        ("12000", ["₩12,000", "1.2만 원", "１２０００", 12000], ["9,000원", "무료"]),
        ("12,000원", ["₩12,000"], ["$12,000", "9,000원"]),
        ("12,000원", [12000, "12000"], [9000]),
        ("1kg", ["1,000g", "1 kg"], ["1g", "1km"]),
        ({">=": 10000}, ["₩12,000", "1만 원", "10000"], ["9,000원", "-", "", " ", None]),
        ({"<": "1만원"}, [9000], [12000]),
        ({">": "9"}, ["10점"], ["9점"]),
        ({">": "9%"}, ["15%"], ["9%", "0.5%"]),
        ({">": "600g"}, ["1kg"], ["0.6kg", "500g"]),
        ({">": 9000, "!=": "가격 문의"}, ["12,000원"], ["9,000원", "가격 문의"]),
        ({">": "9000원", "!=": ["$20"]}, ["12,000원"], ["9,000원", "$20"]),
        ("2025-04", ["2025-04-01", "25.04.30", 20250415, "2025-04-30 오후 11:59"], ["2025-03-31", "2025-05-01", "-"]),
        ({"!=": "2025년 4월"}, ["2025-05-01", None], ["2025-04-30"]),
        (2025, ["2025-12-31", "2025.1"], ["2024-12-31"]),
        ("2025", [20250101], [20241231]),
        ({"<=": "2025-04"}, ["2025-04-30 23:59"], ["2025-05-01"]),
        ({">": "2024"}, ["2025-01-01"], ["2024-12-31"]),
        ({">=": "20250401"}, ["2025-04-01", "04/02/2025"], ["03/27/2025", "24.03.02"]),
        ({">=": 20250401}, ["250401"], ["250331"]),
        ({">=": "2024-03-02"}, [20240302], ["20240301"]),
        ({">=": 20000000}, [20240302], [19991231]),
        ({">=": "02/01/2025"}, ["03/27/2025"], ["01/05/2025"]),
        ({">=": "2025-02", "!=": "03/27/2025"}, ["02/01/2025"], ["01/02/2025", "03/27/2025"]),
        ({">": "2024-03-02 14:00"}, ["2024-03-02 오후 3:00"], ["2024-03-02 오전 3:00"]),
        (True, [True, "TRUE"], [1, False]),
        ("false", [False], [0, None]),
        (None, [None, "", math.nan], [0, False, "None"]),
        (math.nan, [None, math.nan], [0]),
        ({"!=": ["a", 1]}, ["b", None], ["a", 1, ["a", "b"]]),
        (
            {">=": 8, "<": "1,000"},
            [8, "9", "10", 999.5, [1, 20]],
            [7.9, "1,000", None],
        ),
        ({">": 2**60}, [2**60 + 1], [2**60]),
        (DAY, [DAY, "2024.1.5", "2024년 1월 5일", "2024-01-05 23:59"], ["2024-01-06"]),
        (datetime.datetime(2024, 1, 5), [DAY, "2024-01-05T00:00:00"], ["2024-01-05 09:00"]),
        (
            {"<=": "2024-01-05"},
            ["2023/12/31", "2024-01-05 23:59", np.datetime64("2024-01-05", "ns")],
            ["2024. 1. 6."],
        ),
        ({">": DAY}, ["2024-01-06"], ["2024-01-05 23:59"]),
        ({">": "2024-01-05 9:00"}, ["2024-01-05 09:01", "2024-01-06"], [DAY, "2024-01-05 09:00"]),
        ({"<": "2024-01-05T01:00Z"}, ["2024-01-05T09:00+09:00"], ["2024-01-05T00:30-05:00"]),
    ],
)
def test_what_passes(wanted, kept, left_out):
    assert passing(kept + left_out, wanted) == list(range(len(kept)))


@pytest.mark.parametrize(
    ("wanted", "column", "named"),
    [
        ({">=": 8}, [9, "많음"], "많음"),
        ({">=": 8}, [9, True], "True"),
        ({">=": 8}, ["1" + ",000" * 2000], "1,000"),
        ({">=": 8}, ["2024-01-05"], "2024-01-05"),
        ({">=": 8}, ["9,000원", "$12"], "$12"),
        ({">=": 8}, ["1kg", "500g"], "1kg"),
        ("8", ["8원", "$8"], "$8"),
        ({">=": "$8"}, ["9,000원"], "9,000원"),
        ({">=": "1kg"}, [500], "500"),
        ({">=": "15%"}, [0.2], "0.2"),
        ({">=": DAY}, ["2024-01-06", 5], "5"),
        ({">=": DAY}, ["01/02/2024", "03/04/2024"], "01/02/2024"),
        ("2024-01", ["01/02/2024", "03/04/2024"], "01/02/2024"),
        ("2024-01-02", ["2024-01-02", "01/02/2024"], "01/02/2024"),
        ({"!=": "2024-01"}, ["지난주"], "지난주"),
        (DAY, ["2024.1.5", "2024-13-45"], "2024-13-45"),
        ({">=": "01/02/2024"}, ["2024-01-05"], "01/02/2024"),
        *((part, ["24.03.02"], "24.03.02") for part in ("24.03", "24-03", "24/03", "3월 2일", 24, {"!=": "24-03"})),
        ("24-03", ["24.03.02", "미정"], "24.03.02"),
        ("24.03", [20240302], "20240302"),
        ({">=": "240101"}, ["991231", "240302"], "991231"),
    ],
)
def test_what_cannot_be_compared_is_refused_with_a_cell(wanted, column, named):
    with pytest.raises(TextsimError, match=f"'field'.*'{re.escape(named)}"):
        passing(column, wanted)


def answer(index, wanted):
    try:
        return sorted(hit.id for hit in index.search("사과", 100, where={"field": wanted}))
    except TextsimError as error:
        return str(error)


CELLS = ["01/02/2024", "03/27/2025", "27/03/2025", "2024-02-01", "미정", "9,000원", "$12", 20240201, None]
WANTED = ["2024-02", "01/02/2024", {">=": 20240201}, {">": 10}, {"<": "2025", "!=": "미정"}, 9000]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.dictionaries(st.sampled_from("abc"), st.sampled_from(CELLS), min_size=1), max_size=5))
def test_any_history_reads_a_column_as_a_fresh_build_does(commits):
    index = Index()
    for commit in commits:
        index.add({"id": id, "text": "사과", "field": value} for id, value in commit.items())
        fresh = Index()
        fresh.add(index)
        assert [answer(index, wanted) for wanted in WANTED] == [answer(fresh, wanted) for wanted in WANTED]


def test_a_deleted_document_no_longer_decides_the_reading():
    index = Index()
    index.add({"text": "사과", "field": value} for value in ["01/02/2024", "03/27/2025", "미정", *["-"] * 20])
    assert "미정" in answer(index, "2024-01")
    index.delete(["2"])
    assert (answer(index, "2024-01"), index.facets()["field"].kind) == (["0"], "date")
    index.delete(["1"])
    assert "month first or day first" in answer(index, "2024-01")
    assert index.facets()["field"].kind == "text"


def test_a_word_is_found_without_parsing_the_column(monkeypatch):
    monkeypatch.delattr(ValueIndex, "_cells")
    assert passing(["2024-01-05", "경제", 8], "경제") == [1]


RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


@settings(max_examples=50)
@given(st.lists(st.integers(-3, 3), min_size=1), st.sampled_from(sorted(RELATIONS)), st.integers(-3, 3))
def test_relations_over_numbers_and_days(numbers, relation, bound):
    expected = [place for place, number in enumerate(numbers) if RELATIONS[relation](number, bound)]
    assert passing(numbers, {relation: bound}) == expected
    days = [DAY + datetime.timedelta(number) for number in numbers]
    assert passing(days, {relation: DAY + datetime.timedelta(bound)}) == expected


def test_all_conditions_hold_for_every_kind_of_search():
    index = Index()
    index.add([{"text": "사과", "a": a, "b": b} for a in (0, 1) for b in (0, 1)])
    where = {"a": 1, "b": 0}
    assert [hit.id for hit in index.search("사과", 1, where=where)] == ["2"]
    assert [hit.id for hit in index.similar("0", 1, where=where)] == ["2"]
    assert index.search_many(["사과"], 1, where=where).ids == [["2"]]


def test_a_field_that_no_document_has_is_pointed_out(caplog):
    index = Index()
    index.add([{"text": "사과", "label": "과일"}])
    assert index.search("사과", where={"lable": "과일"}) == []
    assert "No document has the field 'lable'" in caplog.text


@pytest.mark.parametrize("where", ["a=1", {1: 2}, {"a": {"~": 1}}, {"a": {">": "많음"}}, {"a": {}}, {"a": object()}])
def test_a_bad_condition_is_refused(where):
    with pytest.raises(TextsimError, match=r"where|range"):
        Index().search("사과", where=where)


@pytest.mark.parametrize("spell", [int, "2024-03-{:02}".format])
def test_one_item_of_a_list_must_meet_both_bounds(spell):
    lists = [[spell(1), spell(24)], [spell(1), spell(7)], [spell(6)], []]
    column = [*lists, spell(5), spell(10), None]
    assert passing(column, {">=": spell(5), "<": spell(10)}) == [1, 2, 4]
