"""Which rows are linked, and the table that they make."""

import json
import random
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest

from textsim import InputError, fuzzy_join
from textsim.io import write_table
from textsim.linkage import matching


def made_up(count, words):
    chance = random.Random(words)
    vocabulary = ["".join(chance.choices("가나도루미보세우재한빛솔", k=3)) for _ in range(400)]
    reference = list({" ".join(chance.sample(vocabulary, words)): None for _ in range(count)})
    names = []
    for name in reference[:60]:
        name, place = "".join(reversed(name.split())), chance.randrange(3 * words)
        names.append(name[:place] + chr(ord(name[place]) + 1) + name[place + 1 :])
    return names, reference


@pytest.mark.parametrize("words", [1, 2, 7])
def test_candidates_hold_the_matches_that_scoring_every_pair_finds(words, monkeypatch):
    names, reference = made_up(300, words)
    links = fuzzy_join(names, reference)
    monkeypatch.setattr(matching, "_MANY_CANDIDATES", len(reference))
    assert links == fuzzy_join(names, reference)
    assert sum(link.left == link.right for link in links) > 45


def test_a_score_does_not_depend_on_the_other_left_rows():
    names, reference = made_up(300, 2)
    assert fuzzy_join(names[:5], reference, threshold=0) == fuzzy_join(names, reference, threshold=0)[:5]


def test_a_threshold_of_0_gives_k_candidates_to_all_but_blanks():
    links = fuzzy_join(["xyz", None, " ", float("nan"), pd.NA, "가나도"], ["", *made_up(99, 2)[1]], 3, 0)
    assert [link.left for link in links] == [0, 0, 0, 5, 5, 5]
    assert len({link[:2] for link in links if link.right}) == 6
    assert links[3].score >= links[4].score >= links[5].score


@pytest.mark.parametrize(("left", "right"), [([], ["a"]), (["a"], []), ([""], [""]), (["a"], [None]), ([None], ["a"])])
def test_nothing_to_match(left, right):
    links = fuzzy_join(left, right, threshold=0)
    assert (links, len(links.to_pandas()), len(list(links.rows()))) == ([], len(left), len(left))


@pytest.mark.parametrize("name", ["Lowe Co.", "Lowe Pte"])
def test_a_legal_form_does_not_reach_into_the_next_row(name):
    names = [name, "LTD Commodities", "Acme"]
    assert [link[:3] for link in fuzzy_join(names, names)] == [(0, 0, 1), (1, 1, 1), (2, 2, 1)]


def test_k_may_exceed_the_right_rows():
    assert [link.right for link in fuzzy_join(["두레"], ["두레", "두레"], k=10**30)] == [0, 1]


def test_ties():
    reference = ["한빛전자(주)", "㈜한빛전자", "두레식품", "두레식품", "새솔물산", "새솔물류", "가람서점", "가림서점"]
    links = fuzzy_join(["㈜한빛전자", "두레식품", "새솔물산", "가럼서점"], reference)
    assert [(link.right, link.tie) for link in links] == [(1, True), (2, True), (4, False), (6, True)]
    assert [link.right for link in fuzzy_join(["두레 식품"], reference, k=5)] == [2, 3]


def test_one_to_one_serves_the_best_pair_first():
    names, reference = ["한빛전쟈", "한빛전자", "한빛전자", "한빛전자"], ["한빛전자", "한빛 전자", "한빛전자"]
    assert [link[:2] for link in fuzzy_join(names, reference, one_to_one=True)] == [(1, 0), (2, 2), (3, 1)]


def test_one_to_one_looks_further_once_the_candidates_are_taken():
    names = [f"한빛전자{'.' * count}" for count in range(70)]
    links = fuzzy_join([f"{name}!" for name in names], names, one_to_one=True)
    assert sorted(link.right for link in links) == [link.left for link in links] == list(range(70))


def test_columns_and_weights():
    left = [
        {"이름": "중앙도서관", "지역": "수원시"},
        {"이름": "중앙도서관"},
        {"지역": "수원시"},
        {"이름": "하늘도서관", "지역": "수원시"},
    ]
    right = [{"name": "중앙도서관", "town": f"{town}시"} for town in [*made_up(99, 1)[1], "수원"]]
    links = fuzzy_join(left, right, on=["이름", "지역"], right_on=["name", "town"])
    assert [(link.left, link.right, link.tie) for link in links] == [(0, len(right) - 1, False), (1, 0, True)]
    assert not fuzzy_join(left[:1], right[:1], on=["이름", "지역"], right_on=["name", "town"])
    assert fuzzy_join(left[:1], right[:1], on={"이름": 9, "지역": 1}, right_on=["name", "town"])


def test_a_frame_keeps_its_rows_index_and_types():
    left = pd.DataFrame({"상호": ["두레", None, "한빛"], "score": pd.to_datetime(["2024-01-01"] * 3)}, [7, 7, 3])
    right = pd.DataFrame({"상호": ["한빛", "(주)한빛"]}, pd.Index([2**60 + 1, 5], name="코드"))
    table = fuzzy_join(left, right, k=2, on="상호").to_pandas()
    pd.testing.assert_frame_equal(table[["상호", "score"]], left.iloc[[0, 1, 2, 2]])
    assert list(table.columns[2:]) == ["코드", "상호_right", "score 2", "tie"]
    assert table["코드"].tolist() == [pd.NA, pd.NA, 2**60 + 1, 5]
    assert table["score 2"].fillna(-1).tolist() == [-1, -1, 1, 1]


@pytest.mark.parametrize("kind", [list, iter, pd.Series, pl.Series, lambda names: pl.LazyFrame({"name": names})])
def test_kinds_of_input(kind):
    links = fuzzy_join(kind(["두레", None, "한빛"]), pd.DataFrame({"name": ["한빛"], "n": [1]}), on="name")
    assert links == [(2, 0, 1, False)]
    assert list(links.rows())[2] == {"name": "한빛", "name_right": "한빛", "n": 1, "score": 1, "tie": False}
    assert links.to_pandas().shape == (3, 5)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "xlsx"])
def test_files_keep_every_cell(suffix, tmp_path):
    left, output = tmp_path / f"left.{suffix}", tmp_path / "out.jsonl"
    write_table(left, ["id", "상호", "메모"], [["007", "한빛", "줄\n바꿈"], ["007", "", "이름 없음"]])
    fuzzy_join(left, ["㈜한빛"], on="상호").write(output)
    assert list(map(json.loads, output.read_text("utf-8").splitlines())) == [
        {"id": "007", "상호": "한빛", "메모": "줄\n바꿈", "name": "㈜한빛", "score": 1, "tie": False},
        {"id": "007", "상호": "", "메모": "이름 없음", "name": None, "score": None, "tie": False},
    ]


def test_parquet_decimals_are_not_rounded(tmp_path):
    pl.DataFrame({"상호": ["한빛"], "금액": [Decimal("12345678901234567.89")]}).write_parquet(tmp_path / "a.parquet")
    assert next(fuzzy_join(tmp_path / "a.parquet", ["한빛"], on="상호").rows())["금액"] == "12345678901234567.89"


@pytest.mark.parametrize(
    ("left", "options", "message"),
    [
        ("한빛", {}, "no file 한빛"),
        (3, {}, "where a list belongs"),
        ({"한빛"}, {}, "no positions"),
        ([("한빛", "서울")], {}, "list of dicts"),
        ([{"a": 1, "b": 2}], {}, "several columns.*a, b"),
        ([{"a": 1, "b": 2}], {"on": "c"}, "no column 'c'"),
        (["한빛"], {"on": {"a": -1}}, "weight of 'a'"),
        (["한빛"], {"on": ["a", "b"], "right_on": "a"}, "equally many"),
        (["한빛"], {"threshold": 80}, "from 0 to 1"),
        (["한빛"], {"k": 2, "one_to_one": True}, "one match"),
    ],
)
def test_bad_input(left, options, message):
    with pytest.raises(InputError, match=message):
        fuzzy_join(left, ["한빛"], **options)
