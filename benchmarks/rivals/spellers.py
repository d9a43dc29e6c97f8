"""The peers of fuzzy lookup, and slips to try them with. They get their jamo from `str.translate`, as textsim does."""

import heapq
from bisect import bisect_left

from symspellpy import SymSpell
from symspellpy.editdistance import DistanceAlgorithm, EditDistance

from textsim.analysis.hangul import FINALS, INITIALS, VOWELS, is_syllable, make_syllable, split_syllable, with_final
from textsim.fuzzy.jamo import spell


def jamo(text):
    return spell(text, "jamo")


def with_slip(word, generator):
    place = generator.randrange(len(word))
    if not is_syllable(word[place]):
        return word[:place] + generator.choice("aeinost") + word[place + 1 :] if word.isascii() else word
    parts, part = list(split_syllable(word[place])), generator.randrange(3)
    parts[part] = generator.choice((INITIALS, VOWELS, FINALS)[part])
    return word[:place] + with_final(make_syllable(*parts[:2]), parts[2]) + word[place + 1 :]


def symspell(spelt, swaps=False):
    algorithm = DistanceAlgorithm.DAMERAU_OSA_FAST if swaps else DistanceAlgorithm.LEVENSHTEIN_FAST
    speller = SymSpell(max_dictionary_edit_distance=2, distance_comparer=EditDistance(algorithm))
    for word in spelt:
        speller.create_dictionary_entry(word, 1)
    return speller


class Completer:
    """A list sorted by keystrokes, in which the words with a prefix are a slice. It knows no initials or layouts."""

    def __init__(self, frequencies):
        self._ranked = sorted(frequencies, key=lambda word: (-frequencies[word], len(word), word))
        entries = sorted((spell(word, "keys"), rank) for rank, word in enumerate(self._ranked))
        self._keys, self._ranks = [keys for keys, _ in entries], [rank for _, rank in entries]

    def complete(self, prefix, limit=10):
        keys = spell(prefix, "keys")
        ranks = self._ranks[bisect_left(self._keys, keys) : bisect_left(self._keys, keys + "\uffff")]
        best = sorted(ranks)[:limit] if len(ranks) < 200 else heapq.nsmallest(limit, ranks)
        return [self._ranked[rank] for rank in best]
