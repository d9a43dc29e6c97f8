"""A column of dates that numpy reads answers as one that is read cell by cell."""

import json
import random

import numpy as np
import pytest

from textsim import InputError
from textsim.where.conditions import parse_where
from textsim.where.operands import Span
from textsim.where.timestamps import TimestampIndex
from textsim.where.value_index import ValueIndex


def timestamp(chance):
    day = chance.choice("-./").join([chance.choice(["1969", "2024"]), chance.choice(["02", "03"]), "02"])
    time = chance.choice(["09:30", "23:59:59", "00:00:00.5", "15:00:01.000001"])
    return day + chance.choice(["", chance.choice("T ") + time + chance.choice(["", "Z", "+09:00", "-03:30"])])


def lines_of(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values).encode()


def answer(index, condition, live):
    findings = index.findings(condition, live)
    try:
        return findings, index.passing(condition, findings)[live].tolist()
    except InputError as error:
        return findings, str(error)


@pytest.mark.parametrize("seed", range(12))
def test_filters_and_keys_equal_those_of_cells(seed):
    chance = random.Random(seed)
    others = chance.choice([[], ["", "2024년 3월", ["2024-03-02"]], ["미정", 7]])
    values = [None, *dict.fromkeys(timestamp(chance) for _ in range(40)), *others]
    quick, plain = TimestampIndex.from_lines(lines_of(values)), ValueIndex(values)
    live = np.array([chance.random() < 0.8 for _ in values])
    for _ in range(20):
        operand = chance.choice([chance.choice(values[1:20]), timestamp(chance), "2024-03", 2024, 7])
        relations = {"!=": chance.choice(["미정", min(values[1:20])]), chance.choice(["==", "<", ">="]): operand}
        for condition in parse_where({"x": relations}):
            assert answer(quick, condition, live) == answer(plain, condition, live)
    assert quick.survey(live) == plain.survey(live)
    span = Span(plain.survey(live).date_reading, 0, 0, 0)
    keys = [
        sorted(zip(*(np.concatenate(part).tolist() for part in each.keys(span)), strict=True))
        for each in (quick, plain)
    ]
    assert keys[0] == keys[1]


@pytest.mark.parametrize("odd", ["2023-02-29", "0000-01-01", "2024-03-02 24:00", "긴 글 " * 20])
def test_other_columns_are_left_to_be_read_as_cells(odd):
    assert TimestampIndex.from_lines(lines_of([None, *["2024-03-02"] * 9, odd])) is None
