"""Seeded nonsense through every way to search. Run it under NUMBA_BOUNDSCHECK=1 after changing a kernel."""

import contextlib
import datetime
import math
import random

import pytest

from tests.index.test_vectors import encode
from textsim import Analyzer, Index, TextsimError
from textsim.choices import METRICS

TRIALS = 150
PIECES = [
    *["김치", "감치", "떡볶이", "떡복이", "물가", "상승", "먹었어요", "를", "가"],
    *["rlacl", "ㄱㅊ", "ㅋㅋ", "ㅏ", "hello", "ㅗ디ㅣㅐ", "ＩＰ", "İß", "學", "15", "1,000원"],
    *["👍🏽", "\ud83d", "\0", "\u1100\u1161\u11a8", "\u1161", "\u0301"],
    *["#", "@a", "a.com", "힣" * 30, "\n", "\u3000", " +", " -", '"', "“", "”", *" " * 12],
    *["(", ")", " OR ", " NOT ", "* ", " title:"],
]
VALUES = [
    *[None, True, 0, -1, 8, 2.5, 10**30, "", "8", "1e999", "1,000", "김치", "\ud83d", "2024.1.5", "2024-13-45", [], {}],
    *["0001-01-01T00:00+23:59", "2024-01-05 9:30", [1, [None, "a"]], {"a": 1}],
]
OPERANDS = [*VALUES, math.nan, math.inf, b"a", {1, 2}, datetime.date.max, datetime.datetime.min, range(3)]


def nonsense(chance, most=8):
    return "".join(chance.choices(PIECES, k=chance.randint(0, most)))


def encode_any(texts):
    return encode([ascii(text) for text in texts])


@pytest.fixture(scope="module", params=[Analyzer(), Analyzer("char", ngram_range=(1, 2))], ids=["okt", "char"])
def index(request):
    chance, index = random.Random(0), Index(analyzer=request.param, fields={"title": 2}, encoder=encode_any)
    for _ in range(3):
        index.add({"text": nonsense(chance), "title": nonsense(chance), "x": chance.choice(VALUES)} for _ in range(40))
        index.delete(index.ids()[::7])
    return index


@pytest.mark.parametrize("metric", METRICS)
def test_any_query_gives_a_ranking_that_can_be_paged_and_explained(index, metric):
    chance, found = random.Random(metric), 0
    for _ in range(TRIALS // 5):
        query, k = nonsense(chance), chance.choice([0, 1, 5, 10**12])
        options = {
            "syntax": chance.random() < 0.5,
            "fuzzy": chance.choice([None, True, False]),
            "synonyms": chance.choice([None, [[nonsense(chance, 2) for _ in range(3)], ["김치", nonsense(chance)]]]),
        }
        options |= {"match": chance.choice(["any", "any", "all"]), "collapse": chance.random() < 0.3}
        hits = index.search(query, k, metric, **options)
        assert hits.total >= len(hits) + sum(len(hit.collapsed) for hit in hits)
        scores = [hit.score for hit in hits]
        assert scores == sorted(scores, reverse=True)
        assert len({hit.id for hit in hits if 0 <= hit.score < math.inf}) == len(hits) <= k
        assert options["syntax"] or 0 not in scores
        assert index.search(query, max(k - 1, 0), metric, offset=1, **options) == hits[1:]
        assert hits.did_you_mean != query
        for hit in hits[:3]:
            assert sum(share.score for share in hit.explain()) == pytest.approx(hit.score)
            assert all(0 <= start < end <= len(hit.text) for start, end in hit.highlights)
        found += len(hits)
    assert found


def test_any_filter_is_refused_or_keeps_the_order(index):
    chance, everything, answered = random.Random(1), index.search("김치 물가 15", 1000), 0
    for _ in range(TRIALS):
        relation, operand = chance.choice(["==", "!=", "in", "<", ">=", "~", 1]), chance.choice(OPERANDS)
        try:
            hits = index.search("김치 물가 15", 1000, where={"x": chance.choice([operand, {relation: operand}])})
        except TextsimError:
            continue
        assert list(hits) == [hit for hit in everything if hit in hits]
        answered += bool(hits)
    assert answered


def test_any_column_is_counted_and_is_sorted_or_refused():
    chance, sorted_columns = random.Random(2), 0
    for _ in range(TRIALS // 3):
        index, cells = Index(), chance.sample([*VALUES, 1e308, -(2**63)], 3) + list(range(chance.choice([0, 14])))
        index.delete(index.add({"text": "김치", "x": cell} for cell in cells)[: chance.choice([0, 1, 99])])
        hits = index.search("김치", facets=["x"], collapse=True)
        assert all(0 < count <= hits.total == len(index) for count in hits.facets["x"].values())
        with contextlib.suppress(TextsimError):
            assert len(index.search("김치", 99, sort="-x")) == len(index)
            sorted_columns += 1
    assert sorted_columns


def test_a_long_run_of_spaces_after_a_date_takes_linear_time(index):
    assert index.search("김치", where={"x": f"2024-1-5{' ' * 1_000_000}x"}) == []


def test_a_bad_limit_is_named_after_words_were_lost():
    index = Index()
    index.add([f"김치 {chr(0xAC00 + row) * 3}" for row in range(100)])
    index.delete(["0"])
    with pytest.raises(TextsimError, match="limit"):
        index.suggest("감치", limit="3")


def test_a_label_is_one_name(index):
    with pytest.raises(TextsimError, match="label is of type list"):
        index.classify("김치", label=["x"])
