"""The list of words, slips to try on it, and the peer of fuzzy lookup, which gets the same jamo as textsim."""

import lzma

from symspellpy import SymSpell
from symspellpy.editdistance import DistanceAlgorithm, EditDistance

from textsim.analysis import hangul
from textsim.fuzzy.jamo import spell
from textsim.fuzzy.word_list import fold


def word_list(data):
    with lzma.open(data.folder / "words" / "words.txt.xz", "rt", encoding="utf-8") as lines:
        return list(dict.fromkeys(fold(lines.read()).splitlines()))


def jamo(text):
    return spell(text, "jamo")


def with_slip(word, chance):
    """Replace, add or drop one jamo of a word of syllables."""
    place = chance.randrange(len(word))
    parts = list(hangul.split_syllable(word[place]))
    slot = chance.randrange(3)
    parts[slot] = chance.choice(
        [each for each in (hangul.INITIALS, hangul.VOWELS, hangul.FINALS)[slot] if each != parts[slot]]
    )
    return word[:place] + hangul.with_final(hangul.make_syllable(*parts[:2]), parts[2]) + word[place + 1 :]


def symspell(words, swaps=False):
    algorithm = DistanceAlgorithm.DAMERAU_OSA_FAST if swaps else DistanceAlgorithm.LEVENSHTEIN_FAST
    speller = SymSpell(max_dictionary_edit_distance=2, distance_comparer=EditDistance(algorithm))
    for word in words:
        speller.create_dictionary_entry(jamo(word), 1)
    return speller
