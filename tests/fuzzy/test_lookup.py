import random
from itertools import pairwise

import pytest

from tests.fuzzy.reference import DISTANCES, SYLLABLES, jamo, random_words, terms
from textsim import Match, TermLookup
from textsim.fuzzy import signatures

ALPHABETS = {"hangul": "가각간나난과닭아악ㄱㅏ", "latin": "abc", "mixed": "김치aq1 漢é😀𠀀\ud800\0\uffff"}
UNITS = {"jamo": jamo, "char": str}


def assert_equal_to_scan(words, queries, reaches, metric, unit):
    lookup, spelt = TermLookup(words), [UNITS[unit](word) for word in words]
    for query in queries:
        spelt_query = UNITS[unit](query)
        scan = sorted(zip(words, (DISTANCES[metric](spelt_query, each) for each in spelt), strict=True))
        for reach in reaches:
            found = lookup.lookup(query, reach, metric, unit)
            assert sorted(match[:2] for match in found) == [pair for pair in scan if pair[1] <= reach]
            assert all(one.distance <= other.distance for one, other in pairwise(found))


@pytest.mark.parametrize("metric", DISTANCES)
@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_equals_a_full_scan(alphabet, unit, metric):
    words, queries = (random_words(seed, ALPHABETS[alphabet], count) for seed, count in ((1, 600), (2, 25)))
    assert_equal_to_scan(words, [*queries, "a\n가"], (0, 1, 2, 3, 50, 10**30), metric, unit)


@pytest.mark.parametrize("metric", DISTANCES)
@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("length", [25, 64, 102, 255])
def test_long_words_equal_a_full_scan(length, unit, metric):
    generator = random.Random(length)
    base = generator.choices("가각나난과닭", k=length)

    def variant():
        word = list(base)
        for _ in range(generator.randrange(5)):
            place, size = generator.choice([0, generator.randrange(length)]), generator.randrange(3)
            word[place : place + size] = generator.choice([[], ["a"], ["각", "나"], word[place : place + size][::-1]])
        return "".join(word)

    words = list(dict.fromkeys(variant() for _ in range(80)))
    assert_equal_to_scan(words, [variant() for _ in range(8)], (0, 1, 2, 4, 9), metric, unit)


def test_every_syllable_equals_a_full_scan():
    assert_equal_to_scan(list(SYLLABLES), "가힣뷁왜", (0, 1, 2, 3), "levenshtein", "jamo")


def test_a_list_with_every_sketch_equals_a_full_scan(monkeypatch):
    monkeypatch.setattr(signatures, "_WORDS_A_SKETCH", 1)
    words, queries = (random_words(seed, "안가리서모남일곳", count, 1, 4) for seed, count in ((1, 2000), (2, 20)))
    assert_equal_to_scan(words, queries, (0, 1, 2, 3), "damerau", "jamo")


def test_distance_is_counted_in_jamo():
    lookup = TermLookup(["멸치", "김치"])
    assert lookup.lookup("감치", 3) == [Match("김치", 1, 1), Match("멸치", 3, 1)]
    assert lookup.lookup("감치", unit="char") == [Match("김치", 1, 1), Match("멸치", 1, 1)]


def test_a_wrong_final_is_one_edit():
    assert TermLookup(["떡볶이", "떡국", "볶음"]).lookup("떡복이") == [Match("떡볶이", 1, 1)]


@pytest.mark.parametrize(
    ("typed", "word", "metric", "distance"),
    [
        ("kitten", "sitting", "levenshtein", 3),
        ("categorical", "cathedral", "hamming", 7),
        ("teh", "the", "damerau", 1),
        ("ca", "abc", "damerau", 2),
    ],
)
def test_known_distances(typed, word, metric, distance):
    lookup = TermLookup([word])
    assert lookup.lookup(typed, distance, metric) == [Match(word, distance, 1)]
    assert lookup.lookup(typed, distance - 1, metric) == []


@pytest.mark.parametrize(
    ("typed", "frequencies", "expected"),
    [
        pytest.param("감치", {"곰치": 1, "굼치": 9}, ["굼치", "곰치"], id="frequency"),
        pytest.param("감치", {"곰치": 1, "김치": 1}, ["김치", "곰치"], id="neighbouring key"),
        pytest.param("cst", {"cot": 1, "cwt": 1}, ["cwt", "cot"], id="neighbouring Latin key"),
        pytest.param("찌게", {"찌가": 1, "찌개": 1}, ["찌개", "찌가"], id="sound"),
        pytest.param("찌게", {"찌가": 1000, "찌개": 1}, ["찌가", "찌개"], id="frequency outweighs sound"),
        pytest.param("감치", {"굼치": 1, "곰치": 1}, ["곰치", "굼치"], id="term"),
        pytest.param("감치", {"곰추": 10**9, "곰치": 0}, ["곰치", "곰추"], id="distance"),
    ],
)
def test_order(typed, frequencies, expected):
    assert terms(TermLookup(frequencies).lookup(typed)) == expected


def test_a_limit_cuts_the_same_order_whatever_the_order_of_the_list():
    words = random_words(3, ALPHABETS["hangul"], 500, longest=3)
    everything = TermLookup(words).lookup("간나", 3)
    assert len(everything) > 50
    for limit in (0, 1, 2, 7, 50, 10**30):
        assert TermLookup(words[::-1]).lookup("간나", 3, limit=limit) == everything[:limit]


@pytest.mark.parametrize("threads", ["1", "3"])
@pytest.mark.parametrize("reach", [0, 2, 50])
def test_a_batch_equals_single_lookups(reach, threads, monkeypatch):
    monkeypatch.setenv("TEXTSIM_THREADS", threads)
    lookup = TermLookup(random_words(4, ALPHABETS["hangul"], 600))
    queries = random_words(5, ALPHABETS["hangul"] + "\n", 400)
    assert lookup.lookup_many(iter(queries), reach, limit=4) == [lookup.lookup(q, reach, limit=4) for q in queries]
    assert lookup.lookup_many([]) == []


@pytest.mark.parametrize("metric", DISTANCES)
def test_a_very_long_word(metric):
    word = "가나다라" * 25_000
    lookup = TermLookup([word, "가나", ""])
    assert lookup.lookup("거" + word[1:-1] + "러", 50, metric) == [Match(word, 2, 1)]
    assert terms(lookup.lookup("", 50, metric)) == ["", "가나"]
    assert terms(lookup.complete(word[:-1])) == terms(lookup.suggest(word[:-1])) == [word]
