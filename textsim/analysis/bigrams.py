"""Syllable bigrams: neighbouring Hangul syllables, also across spaces. Their ids are computed, with no vocabulary."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textsim.analysis.characters import character_kind, character_tables
from textsim.analysis.hangul import FIRST_SYLLABLE, SYLLABLE_COUNT
from textsim.analysis.okt.tags import SPACE
from textsim.runtime.compiler import Array, kernel


class Bigrams(NamedTuple):
    numbers: Array
    bounds: Array  # by text
    starts: Array  # `starts` and `ends` are empty without `with_spans`
    ends: Array


NO_BIGRAMS = Bigrams(np.zeros(0, np.int32), np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.int32))


@kernel
def _find_bigrams(codes: Array, text_bounds: Array, kinds: Array, with_spans: bool) -> Bigrams:
    numbers, bounds = np.empty(len(codes), np.int32), np.empty(len(text_bounds), np.int64)
    starts, ends = np.empty(len(codes) * with_spans, np.int32), np.empty(len(codes) * with_spans, np.int32)
    count = bounds[0] = 0
    for text in range(1, len(text_bounds)):
        previous = previous_position = -1
        for position in range(text_bounds[text - 1], text_bounds[text]):
            code = codes[np.uint64(position)]
            syllable = code - FIRST_SYLLABLE
            is_syllable = np.uint64(syllable) < np.uint64(SYLLABLE_COUNT)
            # Written always and counted only if it is a pair: a branch here could not be predicted.
            numbers[np.uint64(count)] = previous * SYLLABLE_COUNT + syllable
            if with_spans:
                starts[count], ends[count] = previous_position, position + 1
                previous_position = position if is_syllable else previous_position
            count += int(is_syllable & (previous >= 0))
            carried = previous | -int(character_kind(kinds, code) != SPACE)
            previous = carried + (syllable - carried) * is_syllable
        bounds[text] = count
    return Bigrams(numbers[:count], bounds, starts[:count], ends[:count])


def find_bigrams(codes: Array, text_bounds: Array, with_spans: bool = False) -> Bigrams:
    """Find the bigrams of texts that are laid out as by `encode_lines`."""
    return _find_bigrams(codes, text_bounds, character_tables()["plain_kinds"], with_spans)


def bigrams_of(syllables: str) -> list[int]:
    """The numbers of the pairs in a word of whole syllables."""
    numbers = [ord(syllable) - FIRST_SYLLABLE for syllable in syllables]
    return [first * SYLLABLE_COUNT + second for first, second in pairwise(numbers)]


def spell_bigram(number: int) -> str:
    """The two syllables that a bigram's number stands for."""
    return chr(FIRST_SYLLABLE + number // SYLLABLE_COUNT) + chr(FIRST_SYLLABLE + number % SYLLABLE_COUNT)
