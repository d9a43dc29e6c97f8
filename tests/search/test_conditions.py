import datetime
import math
import operator
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textsim import Index, TextsimError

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
        (8, [8, 8.0, "8", "8.0"], [80, "8점"]),
        (np.int64(1), [1], [True]),
        ("7", [7, "7"], ["007"]),
        (True, [True, "TRUE"], [1, False]),
        ("false", [False], [0, None]),
        (None, [None, "", math.nan], [0, False, "None"]),
        (math.nan, [None, math.nan], [0]),
        ({"!=": ["a", 1]}, ["b", None], ["a", 1, ["a", "b"]]),
        (
            {">=": 8, "<": "1,000"},
            [8, "9", "10", 999.5, [1, 20]],
            [7.9, "1,000", "많음", None, True, "1" + ",000" * 2000],
        ),
        ({">": 2**60}, [2**60 + 1], [2**60]),
        (DAY, [DAY, "2024.1.5", "2024년 1월 5일", "2024-01-05 23:59"], ["2024-01-06", "2024-13-45"]),
        (datetime.datetime(2024, 1, 5), [DAY, "2024-01-05T00:00:00"], ["2024-01-05 09:00"]),
        (
            {"<=": "2024-01-05"},
            ["2023/12/31", "2024-01-05 23:59", np.datetime64("2024-01-05", "ns")],
            ["2024. 1. 6.", 5],
        ),
        ({">": DAY}, ["2024-01-06"], ["2024-01-05 23:59"]),
        ({">": "2024-01-05 9:00"}, ["2024-01-05 09:01", "2024-01-06"], [DAY, "2024-01-05 09:00"]),
        ({"<": "2024-01-05T01:00Z"}, ["2024-01-05T09:00+09:00"], ["2024-01-05T00:30-05:00"]),
    ],
)
def test_what_passes(wanted, kept, left_out):
    assert passing(kept + left_out, wanted) == list(range(len(kept)))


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
