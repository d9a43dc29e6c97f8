import math
import random
from collections import Counter

import pytest

import textsim
from textsim.engine.query import keywords
from textsim.engine.read import nouns

NOUNS = ["사과", "포도", "인공지능", "자율주행차", "도서관", "반도체", "기준금리"]


def index_of(documents, **options):
    index = textsim.Index(**options)
    index.add(documents)
    return index


def terms(found):
    return [term for term, _ in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("인공지능 및 저출산 대책 등을 논의할 수 있다", "인공지능 저출산 대책 논의"),
        ("기업들은 중소기업등 기술을 개발중", "기업 중소기업 기술 개발"),
        ("코로나19와 5G, ＬＧ전자의 AI를", "코로나19 5g lg전자 ai"),
        ("제3조의 2026년 3분기 1,000원 예산", "예산"),
        ("국립산림과학원이 발표한 사과를먹은이유", "국립산림과학원 발표 사과 이유"),
        ("그리고 이번 경우에 우리는 정말 ㅋㅋ 😀 \ud83d", ""),
        ("수도 요금을 낼 수가 없고 볼수도 없다", "수도 요금"),
        ("먹을 수도 없다", ""),
        ("", ""),
    ],
)
def test_keywords_are_whole_nouns(text, expected):
    assert set(terms(index_of([text]).keywords())) == set(expected.split())


def test_a_text_does_not_run_on_from_the_one_before():
    assert set(terms(index_of(["사과", "포도", "요금 수도", "없다"]).keywords())) == {"사과", "포도", "수도", "요금"}


def reference(chosen, rest):
    scores = {}
    for noun in {noun for words in chosen for noun in words}:
        counts = [Counter(words)[noun] for words in chosen if noun in words]
        share, others = len(counts) / len(chosen), sum(noun in words for words in rest)
        ratio = share * (len(rest) + 1) / (others + 0.5) if rest else (len(chosen) + 1) / len(counts)
        if ratio > 1 and (not rest or len(counts) * len(rest) > others * len(chosen)):
            scores[noun] = sum(1 + math.log(count) for count in counts) / len(chosen) * math.log(ratio)
    return scores


@pytest.mark.parametrize("seed", range(3))
def test_scores_follow_the_formula_in_batches_of_any_size(seed, monkeypatch):
    monkeypatch.setattr(keywords, "SAMPLE_SIZE", 100 * 10**seed)
    chance = random.Random(seed)
    rows = [(chance.choices(NOUNS, k=chance.randrange(6)), chance.randrange(4)) for _ in range(40)]
    index = index_of({"text": " ".join(words), "shelf": shelf} for words, shelf in rows)
    assert dict(index.keywords()) == pytest.approx(reference([words for words, _ in rows], []))
    by_shelf = index.keywords_by("shelf")
    assert list(by_shelf) == [shelf for shelf, _ in Counter(shelf for _, shelf in rows).most_common()]
    for value, found in by_shelf.items():
        chosen, rest = ([words for words, shelf in rows if (shelf == value) == side] for side in (True, False))
        assert dict(found) == pytest.approx(reference(chosen, rest))
        assert [score for _, score in found] == sorted(dict(found).values(), reverse=True)
        ids = [str(row) for row, (_, shelf) in enumerate(rows) if shelf == value]
        assert found == index.keywords(ids * 2) == index.keywords(where={"shelf": value})
        assert found[:1] == index.keywords(index.ids(), 1, where={"shelf": value})


def test_a_large_index_is_sampled(monkeypatch):
    monkeypatch.setattr(nouns, "SAMPLE_SIZE", 1000)
    index = index_of([*["정책 발표"] * 200, "반도체 정책 발표"])
    assert terms(index.keywords(["200"])) == ["반도체"]


def test_the_rest_follows_each_commit():
    index = index_of(["사과 포도", "사과"])
    assert terms(index.keywords(["0"])) == ["포도"]
    index.add([{"id": "1", "text": "포도"}])
    assert terms(index.keywords(["0"])) == ["사과"]


def test_the_index_s_own_words_apply():
    analyzer = textsim.Analyzer(user_words=["C++"], stop_words=["AI"])
    assert terms(index_of(["C++과 AI"], analyzer=analyzer).keywords()) == ["c++"]


def test_each_item_of_a_list_is_a_value():
    index = index_of([{"text": "사과", "tags": ["가", "나"]}, {"text": "포도", "tags": "나"}, {"text": "도서관"}])
    assert {value: terms(found) for value, found in index.keywords_by("tags").items()} == {
        "나": ["사과", "포도"],
        "가": ["사과"],
    }
    assert list(index.keywords_by("tags", where={"tags": "다"})) == []


def test_nothing_and_bad_arguments():
    index = index_of(["사과"])
    assert textsim.Index().keywords() == index.keywords([]) == index.keywords(k=0) == []
    with pytest.raises(textsim.UnknownIdError):
        index.keywords(["9"])
    with pytest.raises(textsim.InputError, match="ids"):
        index.keywords("0")
    with pytest.raises(textsim.InputError, match="면"):
        index.keywords_by("면")


def test_keywords_by_folder_and_by_type(write):
    write("자료/경제/a.txt", "기준금리 소식")
    write("자료/체육/b.md", "프로야구 소식")
    index = textsim.Index()
    index.sync("자료")
    assert terms(index.keywords_by("source.folder")["자료/체육"]) == ["프로야구"]
    assert {key: terms(found) for key, found in index.keywords_by("source.type").items()} == {
        "txt": ["기준금리"],
        "md": ["프로야구"],
    }


def test_true_is_another_value_than_1():
    index = index_of([{"text": "기준금리", "값": 1}, {"text": "프로야구", "값": True}])
    assert {key: terms(found) for key, found in index.keywords_by("값").items()} == {
        1: ["기준금리"],
        "true": ["프로야구"],
    }
