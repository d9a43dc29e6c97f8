import random

import pytest

from tests.fuzzy.reference import SYLLABLES, jamo, keys, latin_keys, random_words, terms
from textsim import Match, TermLookup

FOODS = TermLookup(
    {"고구마": 5, "고기": 9, "곡식": 2, "김치찌개": 4, "김치": 7, "과일": 3, "닭갈비": 1, "달걀": 6, "hello": 1}
)


@pytest.mark.parametrize(
    ("word", "states"),
    [
        ("고구마", "ㄱ 고 곡 고구 고굼 고구마"),
        ("과일", "ㄱ 고 과 광 과이 과일"),
        ("닭갈비", "ㄷ 다 달 닭 닭ㄱ 닭가 닭갈 닭갋 닭갈비"),
        ("달걀", "ㄷ 다 달 닭 달갸 달걀"),
        ("김치찌개", "ㄱ 기 김 김ㅊ 김치 김치ㅉ 김치찌 김치찍 김치찌개"),
    ],
)
def test_every_keystroke_keeps_the_word(word, states):
    for state in states.split():
        assert word in terms(FOODS.complete(state))


def test_the_most_frequent_come_first():
    assert FOODS.complete("고", 3) == [Match("고기", 0, 9), Match("고구마", 0, 5), Match("과일", 0, 3)]
    assert terms(FOODS.complete("", 2)) == ["고기", "김치"]


@pytest.mark.parametrize("typed", ["ㄱㅊㅉㄱ", "ㄱㅊ ㅉㄱ", "김ㅊㅉㄱ", "ㄱㅊ찌개"])
def test_initial_consonants(typed):
    assert FOODS.complete(typed) == FOODS.suggest(typed, 1) == [Match("김치찌개", 0, 4)]


def test_initial_consonants_complete_a_word_but_suggest_only_a_whole_one():
    assert terms(FOODS.complete("ㄱㅊ")) == ["김치", "김치찌개"]
    assert terms(FOODS.suggest("ㄱㅊ")) == ["김치"]
    assert FOODS.complete("감ㅊㅉㄱ") == []


def test_initials_that_the_input_method_has_joined():
    assert terms(FOODS.complete("ㄳ")) == ["곡식"]


def test_a_word_of_consonants_is_offered_once():
    assert terms(TermLookup({"ㅋㅋㅋ": 3, "쿠키": 2, "ㅋ크": 1}).complete("ㅋㅋ")) == ["ㅋㅋㅋ", "쿠키", "ㅋ크"]


@pytest.mark.parametrize(
    ("typed", "word"), [("rhrna", "고구마"), ("rcWr", "김치찌개"), ("ㅗ디", "hello"), ("HEL", "hello")]
)
def test_the_other_layout(typed, word):
    assert terms(FOODS.complete(typed)) == [word]


def test_the_other_layout_waits_until_nothing_completes():
    assert terms(TermLookup(["rhythm", "고기"]).complete("rh")) == ["rhythm"]


def test_equals_a_full_scan():
    generator = random.Random(0)
    words = random_words(6, "고곡과광구달닭가의ㅏ12 漢字😀", 6000)
    frequencies = {word: generator.randrange(4) for word in words}
    lookup = TermLookup(frequencies)
    ranked = [(word, keys(word)) for word in sorted(words, key=lambda word: (-frequencies[word], len(word), word))]
    for prefix in random_words(7, "고곡과구달닭가으1 漢😀", 120, longest=3) + [
        word[:4] for word in words[:60] if "ㅏ" not in word
    ]:
        typed = keys(prefix)
        expected = [word for word, spelt in ranked if spelt.startswith(typed)]
        assert terms(lookup.complete(prefix, None)) == expected
        assert terms(lookup.complete(prefix)) == expected[:10]


def test_initials_equal_a_full_scan():
    words = random_words(8, "고까과나닭사 ", 1500, longest=8)
    lookup = TermLookup(words)
    initials = {word: "".join(jamo(each)[0] for each in word.replace(" ", "")) for word in words}
    for typed in random_words(9, "ㄱㄲㄴㄷㅅ", 80, shortest=2):
        assert set(terms(lookup.complete(typed, None))) == {word for word in words if initials[word].startswith(typed)}


def test_any_word_is_found_from_each_prefix_of_its_keys_in_the_latin_layout():
    words = random_words(10, SYLLABLES, 150, shortest=1, longest=4)
    lookup = TermLookup(words)
    for word in words:
        typed = latin_keys(word)
        assert all(word in terms(lookup.complete(typed[: size + 1], None)) for size in range(len(typed)))


@pytest.mark.parametrize("limit", [0, 1, 3, 10, 200])
def test_a_limit_cuts_the_same_order_at_any_frequencies_and_lengths(limit):
    generator = random.Random(1)
    words = random_words(13, "고곡과구까달ㄱa", 4000, longest=5) + random_words(14, "고구", 300, 12, 20)
    lookup = TermLookup({word: generator.choice([0, 1, 7, 8, 9, 10, 11, 1000, 2**40, 2**53]) for word in words})
    for prefix in ("", "ㄱ", "고", "고구", "고구고구고", "ㄱㄱ", "ㄱ고", "a", "ㄷㄲ"):
        everything = lookup.complete(prefix, None)
        assert everything == sorted(everything, key=lambda match: (-match.frequency, len(match.term), match.term))
        assert lookup.complete(prefix, limit) == everything[:limit]
