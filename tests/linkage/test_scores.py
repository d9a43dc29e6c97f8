"""What a score means, and the alignment against plain references."""

import random
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from rapidfuzz.distance import OSA

from textsim import fuzzy_join
from textsim.fuzzy.jamo import spelling
from textsim.linkage.alignment import EDITS, align
from textsim.linkage.names import split_names


def score(left, right):
    return fuzzy_join([left], [right], threshold=0)[0].score


@pytest.mark.parametrize(
    ("left", "right"),
    [
        *(
            (form.format("한빛 전자"), "한빛전자")
            for form in ("(주){}", "{}㈜", "주식회사{}", "{} 주식 회사", "주){}", "( 재 ){}")
        ),
        *(
            (f"Dure Foods{form}", "DUREFOODS")
            for form in (", Inc.", " Co., Ltd.", " Company Limited", " S.A.", " GmbH")
        ),
        ("전자 한빛", "한빛 전자"),
        ("전자한빛", "한빛 전자"),
        ("하이닉스SK", "ＳＫ 하이닉스"),
        ("Café\nL'Été", "cafe lete"),
        (unicodedata.normalize("NFD", "한빛전자"), "한빛\u200b전자"),
        ("Macy’s U.S.A.", "USA Macys"),
        ("B.C. Kyiv", "Kyiv BC"),
        ("202호 101동", "101동202호"),
        ("생수 1,000ml #3", "생수 1000 ML 3"),
        ("주식회사", "주식회사"),
        *((name, "한빛") for name in ("[주]한빛", "한빛(주", "(유한)한빛", "한빛 주식화사")),
        ("Dure and Hanbit Company", "Dure & Hanbit"),
        ("제01공장", "제1공장"),
    ],
)
def test_layout_and_legal_forms_cost_nothing(left, right):
    assert score(left, right) == score(right, left) == 1


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("한빛전쟈", "한빛전자"),
        ("(주)헌빛 전자", "한빛전자"),
        ("카카우", "카카오"),
        ("Microsfot", "Microsoft Corp."),
        ("Appel", "Apple"),
    ],
)
def test_a_typo_matches(left, right):
    assert 0.8 <= score(left, right) < 1


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("한빛전기", "한빛전자"),
        ("한빛전자", "한빛전자서비스"),
        ("LG전자", "LS전자"),
        ("신길2동 공립 작은도서관", "신길1동 공립 작은도서관"),
        ("신길동 공립 작은도서관", "신길1동 공립 작은도서관"),
        ("한빛아파트 101동 202호", "한빛아파트 202동 101호"),
        ("테헤란로 12-3", "테헤란로 1-23"),
        ("테헤란로 12-3", "테헤란로 3-12"),
        ("생수 1.05L", "생수 1.5L"),
        ("생수 105개", "생수 15개"),
        ("Monunius of Dardania", "Monunius I of Dardania"),
        ("Galaxy S24+", "Galaxy S24"),
        ("Learning C#", "Learning C"),
        ("Henry II of England", "Henry III of England"),
        ("한빛커피(강남점)", "한빛커피(역삼점)"),
        ("한빛커피 강남역점(2)", "한빛커피 강남역점"),
        ("Limited Brands", "Brands"),
        ("Zinc Works", "Z Works"),
    ],
)
def test_another_name_or_number_does_not(left, right):
    assert max(score(left, right), score(right, left)) < 0.8


def test_a_wrong_jamo_costs_less_than_a_wrong_syllable_or_number():
    scores = [score(name, "한빛전자 1공장") for name in ("한빛전쟈 1공장", "한빛전구 1공장", "한빛전자 2공장", "Dure")]
    assert scores == sorted(set(scores), reverse=True)
    assert scores[-1] == 0


def test_a_word_of_the_reference_is_no_typo():
    assert fuzzy_join(["한빛 공사"], ["한빛 공시"])
    assert not fuzzy_join(["한빛 공사"], ["한빛 공시", "두레 공사"])


def test_edits_are_those_of_rapidfuzz_where_no_run_is_common():
    chance = random.Random(0)
    words = ["".join(chance.choices("bdfh", k=chance.randint(1, 9))) for _ in range(600)]
    pairs = [
        (first, first + 1)
        for first, (word, other) in enumerate(pairwise(words))
        if not any(word[start : start + 4] in other for start in range(len(word) - 3))
    ]
    measures = align(split_names(words), np.ones(len(words)), spelling("jamo"), *np.array(pairs).T.copy())
    assert measures[:, 0, EDITS].tolist() == [OSA.distance(words[first], words[second]) for first, second in pairs]


def test_any_text_scores_from_0_to_1_and_itself_1():
    chance = random.Random(0)
    pieces = [*"가각ㅋa1,(]+# \n\0²é漢\ud800\U0001f600\U00030000", "(주)", "inc", "ii", "가" * 700, "ab " * 500]
    names = ["".join(chance.choices(pieces, k=chance.randint(0, 6))) for _ in range(150)]
    links = fuzzy_join(names, names, k=2, threshold=0)
    assert all(0 <= link.score <= 1 for link in links)
    best = {link.left: link for link in reversed(links)}
    assert len(best) > 100
    assert all(link.score == 1 and names[link.right] == names[row] for row, link in best.items())
