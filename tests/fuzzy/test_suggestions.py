import pytest

from tests.fuzzy.reference import SYLLABLES, latin_keys, random_words, terms
from textsim import Match, TermLookup

WORDS = TermLookup(["김치", "멸치", "떡볶이", "까치", "가치", "김치 찌개", "hello", "New York", "대한민국만세"])


@pytest.mark.parametrize(
    ("typed", "word", "distance"),
    [
        ("떡복이", "떡볶이", 1),
        ("hlelo", "hello", 1),
        ("rlacl", "김치", 0),
        ("rLacL", "김치", 0),
        ("RLACL", "김치", 0),
        ("Rlacl", "김치", 0),
        ("Rkcl", "까치", 0),
        ("rkcl", "가치", 0),
        ("EjrqhRdl", "떡볶이", 0),
        ("eJRQHrDL", "떡볶이", 0),
        ("rlacl Wlro", "김치 찌개", 0),
        ("ㅗ디ㅣㅐ", "hello", 0),
        ("ㅜㄷㅈ ㅛㅐ가", "New York", 0),
        ("Ejrqhrdl", "떡볶이", 1),
        ("ㅗ디ㅐ", "hello", 1),
    ],
)
def test_what_was_meant(typed, word, distance):
    assert WORDS.suggest(typed, 1) == [Match(word, distance, 1)]


def test_the_nearest_in_jamo_comes_first():
    assert terms(TermLookup(["멸치", "김치"]).suggest("감치")) == ["김치"]


def test_a_word_in_the_list_is_not_read_in_the_other_layout():
    assert terms(TermLookup(["rlacl", "김치"]).suggest("rlacl")) == ["rlacl"]
    assert terms(TermLookup(["ㅗ디ㅣㅐ", "hello"]).suggest("ㅗ디ㅣㅐ")) == ["ㅗ디ㅣㅐ"]


def test_a_word_in_the_list_comes_first():
    assert terms(TermLookup({"쿠키": 99, "ㅋㅋ": 1, "ㅋㅋㅋ": 99}).suggest("ㅋㅋ")) == ["ㅋㅋ", "쿠키", "ㅋㅋㅋ"]


def test_frequency_decides_between_initials_and_the_other_layout():
    assert terms(TermLookup({"dg": 1, "영화": 9}).suggest("ㅇㅎ")) == ["영화", "dg"]
    assert terms(TermLookup({"dg": 9, "영화": 1}).suggest("ㅇㅎ")) == ["dg", "영화"]


def test_well_formed_hangul_is_not_taken_for_a_misspelt_latin_word():
    assert TermLookup(["god", "got"]).suggest("해") == []


def test_the_distance_suits_the_length():
    assert TermLookup(["b"]).suggest("a") == []
    assert terms(TermLookup(["고", "노"]).suggest("가")) == ["고"]
    assert terms(TermLookup(["고", "노"]).suggest("가", max_distance=2)) == ["고", "노"]
    assert WORDS.suggest("데한민극만새") == [Match("대한민국만세", 3, 1)]
    assert WORDS.suggest("떡복이", max_distance=0) == []


def test_any_word_is_recovered_from_its_latin_keys():
    words = random_words(11, SYLLABLES, 500, shortest=1, longest=4)
    lookup = TermLookup(words)
    assert [lookup.suggest(latin_keys(word), 1) for word in words] == [[Match(word, 0, 1)] for word in words]
