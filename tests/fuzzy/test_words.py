import pickle
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.fuzzy.reference import random_words, terms
from textsim import Match, TermLookup
from textsim.analysis.folding import folding
from textsim.errors import InputError
from textsim.fuzzy.word_list import _FOLDED


@pytest.mark.parametrize(
    "lookup",
    [
        lambda: TermLookup(iter(["김치", "멸치", "김치"])),
        lambda: TermLookup({"김치": 2, "멸치": 1}),
        lambda: TermLookup(np.array(["김치", "멸치"]), frequencies=[2.0, 1.0]),
        lambda: TermLookup(["김치", "멸치"], frequencies={"멸치": 1, "김치": 2}),
        lambda: TermLookup.from_lines("김치\n멸치\n", np.array([2, 1], np.int32)),
        lambda: pickle.loads(pickle.dumps(TermLookup({"김치": 2, "멸치": 1}))),
    ],
)
def test_ways_to_give_words(lookup):
    words = lookup()
    assert words.lookup("감치", 3) == [Match("김치", 1, 2), Match("멸치", 3, 1)]
    assert (len(words), words.frequency("김치"), words.frequency("감치")) == (2, 2, 0)
    assert [each in words for each in ("멸치", "치멸", "ㅁㅕㄹㅊㅣ", "", None)] == [True, False, False, False, False]


def test_words_that_fold_alike_are_one_in_its_commonest_form():
    lookup = TermLookup(["SEOUL", "Straße", "Seoul", "Seoul", "ｓｅｏｕｌ"])
    assert (len(lookup), lookup.frequency("seoul")) == (2, 4)
    assert lookup.lookup("SEOL") == [Match("Seoul", 1, 4)]
    assert lookup.complete("strass") == lookup.suggest("STRASSE") == [Match("Straße", 0, 1)]


def test_decomposed_hangul_matches_composed():
    decomposed = unicodedata.normalize("NFD", "김치")
    assert TermLookup(["김치"]).lookup(decomposed, 0, unit="char") == [Match("김치", 0, 1)]
    assert terms(TermLookup([decomposed]).complete("ㄱㅊ")) == [decomposed]


@pytest.mark.parametrize("typed", ["", " ", "\n", "김치", "ㄱㅊ", "abc", "\ud800", "ㅋ" * 100_000], ids=len)
def test_an_empty_list_finds_nothing(typed):
    for lookup in (TermLookup([]), TermLookup({}), TermLookup.from_lines("", np.zeros(0, np.int32))):
        assert lookup.lookup(typed) == lookup.complete(typed) == lookup.suggest(typed) == []
        assert typed not in lookup


def test_threads_share_a_new_lookup():
    words = random_words(12, "가각간나난과닭", 3000)

    def answers(lookup):
        return [(lookup.suggest(word), lookup.complete(word)) for word in words[:40]]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(answers, [TermLookup(words)] * 6)) == [answers(TermLookup(words))] * 6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TermLookup("김치"), "one string"),
        (lambda: TermLookup(["김치", None]), "Word 1 is missing"),
        (lambda: TermLookup(["김치\n"]), "line break"),
        (lambda: TermLookup(["김치"], [1, 2]), "one for each word"),
        (lambda: TermLookup({"김치": 1}, [1]), "Leave out frequencies"),
        (lambda: TermLookup.from_lines("김치", np.ones(1, np.int32)), "not closed"),
        (lambda: TermLookup.from_lines("김치\n", np.ones(2, np.int32)), "one for each word"),
        (lambda: TermLookup([]).lookup(3), "word is of type int"),
        (lambda: TermLookup([]).lookup("a", -1), "max_distance"),
        (lambda: TermLookup([]).lookup("a", metric="cosine"), "damerau"),
        (lambda: TermLookup([]).lookup("a", unit="word"), "jamo"),
        (lambda: TermLookup([]).lookup_many("a"), "one string"),
        (lambda: TermLookup([]).complete("a", 1.5), "limit"),
        (lambda: TermLookup([]).suggest("a", max_distance="2"), "max_distance"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("frequency", [-1, 0.5, float("nan"), float("inf"), "3", None, 10**30, [1, 2]])
def test_a_frequency_is_a_count(frequency):
    with pytest.raises(InputError, match="whole number"):
        TermLookup({"김치": frequency, "멸치": 1})


def test_what_is_taken_as_folded_is_so():
    passed = "".join(each for each in map(chr, range(0x10000)) if _FOLDED.fullmatch(each))
    assert len(passed) > 11_000
    assert folding(True)(passed) == passed
