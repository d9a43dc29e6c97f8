import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textsim import TextsimError
from textsim.where.conditions import parse_where
from textsim.where.integers import IntegerIndex
from textsim.where.operands import Findings
from textsim.where.value_index import ValueIndex

INTEGERS = st.one_of(
    st.integers(-120, 120),
    st.integers(1890, 2110),
    st.integers(190_000, 250_000),
    st.integers(20_240_101, 20_240_140),
    st.integers(1 - 2**63, 2**63 - 1),
    st.sampled_from([10**power + step for power in range(19) for step in (-1, 0)]),
)
OPERANDS = [0, 7.5, "7", "007", "10원", "2kg", "2024-01", 2024, 20240115, 2**63, 1e18, -(10**30), None, "미정"]


def outcome(index, where, live, others):
    """`others` are the values of the column's other part."""
    try:
        results = []
        for condition in parse_where(where):
            findings = Findings.merge(index.findings(condition, live), ValueIndex(others).findings(condition))
            results.append((findings, index.passing(condition, findings).tolist()))
    except TextsimError as error:
        return str(error)
    return results


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(INTEGERS, min_size=1, max_size=8, unique=True), st.data())
def test_integers_answer_as_cells_do(integers, data):
    operands = st.sampled_from(OPERANDS) | st.sampled_from(integers)
    where = {
        "n": data.draw(
            st.dictionaries(st.sampled_from(["==", "!=", "<", "<=", ">", ">="]), operands, min_size=1, max_size=2)
        )
    }
    live = np.array([False, *(data.draw(st.booleans()) for _ in integers)])
    others = data.draw(st.sampled_from([[], ["3kg"], ["5원"], ["2024-01-05"], ["미정"]]))
    index = IntegerIndex.from_lines("".join(f"{each}\n" for each in ["null", *integers]).encode())
    assert outcome(index, where, live, others) == outcome(ValueIndex([None, *integers]), where, live, others)


@pytest.mark.parametrize("line", ["1.0", "true", '"1"', "[1]", 2**63, -(2**63), -(2**63) - 1, 10**400, "1-", ""])
def test_other_values_are_left_to_be_read_as_cells(line):
    assert IntegerIndex.from_lines(f"null\n{'1' * 18}\n".encode() * 9 + f"{line}\n".encode()) is None
