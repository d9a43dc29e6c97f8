"""Align two names, and measure what is left over.

Equal words pair off first, in any order. The other words are spelt out end to end, Hangul as jamo, and long common
runs pair off next, also in any order. What remains gets part credit by its edit distance.
"""

from typing import NamedTuple

import numpy as np

from textsim.analysis.codepoints import LINE_BREAK
from textsim.fuzzy.jamo import MOST_KEYS, WIDTH_SHIFT, entry_of, spell_into
from textsim.linkage.names import DIGITS, LABEL, SIGN, SYLLABLES, Names
from textsim.runtime.compiler import Array, helper, inline, kernel

# What is measured of each name in a pair. Of the whole name:
LENGTH = 0  # its letters, each times the rarity of its word
WEIGHT = 1  # its letters, each times the weight of its word
# Of what the other name lacks, where all but a number counts less in brackets:
UNPAIRED = 2  # the WEIGHT of words that it does not have as they stand
MISSED = 3  # the WEIGHT of letters
LETTERS = 4
STARTS = 5  # first letters of words, each times its word's rarity squared
EDITS = 6  # the edits that turn what is left of one name into what is left of the other
MEANT = 7  # words that are hardly typos: those that the reference has elsewhere, and acronyms
NUMBERS = 8  # numbers and signs
LABELS = 9
_MEASURES = 10

_IN_BRACKETS = 0.3  # words in brackets mostly qualify a name, and are often left out
_USUAL_WORD = 6  # characters
_LONG_RUN, _SHORT_RUN = 12, 4
_LONGEST_ACRONYM = 4
_MOST_LETTERS = 1024  # bounds the time for a long text. Unpaired words beyond this count as missed
_TAKEN = 0  # in place of a letter that has been paired
_MIX = 1_000_003


class Rest(NamedTuple):
    """Room for the letters of one name's unpaired words."""

    letters: Array
    words: Array  # the word of each letter


@inline
def _share(names: Names, word: int) -> float:
    return _IN_BRACKETS if names.bracketed[word] else 1.0


@inline
def _weight(names: Names, rarities: Array, word: int) -> float:
    """The weight of each letter of a word. A word weighs more if it is rare, and a little more if it is long."""
    length = names.ends[word] - names.starts[word]
    return float(rarities[names.numbers[word]] ** 2 * _share(names, word) * np.sqrt(_USUAL_WORD / length))


@inline
def _miss(names: Names, rarities: Array, word: int, letters: float, measures: Array) -> None:
    measures[MISSED] += letters * _weight(names, rarities, word)
    measures[LETTERS] += letters * _share(names, word)


@helper
def _unpaired_words(
    names: Names, rarities: Array, jamo: Array, name: int, other: int, spare: Array, rest: Rest, measures: Array
) -> int:
    """Spell the words of `name` that `other` lacks into `rest`, and return how many letters that took."""
    others = names.numbers[names.word_bounds[other] : names.word_bounds[other + 1]]
    for number in others:
        spare[number] += 1
    size = 0
    for word in range(names.word_bounds[name], names.word_bounds[name + 1]):
        start, end, kind, width = names.starts[word], names.ends[word], names.kinds[word], 0
        for position in range(start, end):
            width += entry_of(jamo, names.codes[np.uint64(position)]) >> WIDTH_SHIFT
        weight = width * _weight(names, rarities, word)
        measures[LENGTH] += width * rarities[names.numbers[word]] * _share(names, word)
        measures[WEIGHT] += weight
        if spare[names.numbers[word]]:
            spare[names.numbers[word]] -= 1
            continue
        is_number = DIGITS <= kind <= SIGN
        measures[UNPAIRED] += weight
        measures[NUMBERS] += is_number
        if is_number or size + width > _MOST_LETTERS:
            _miss(names, rarities, word, float(width), measures)
            measures[EDITS] += width
            continue
        for place in range(size, size + width):
            rest.words[place] = word
        size = spell_into(rest.letters, size, names.codes, start, end, jamo)
    for number in others:
        spare[number] = 0
    return size


@helper
def _pair_runs(letters: Array, others: Array, shortest: int) -> None:
    """Take out each run of at least `shortest` letters that both have, from left to right."""
    start = 0
    while start + shortest <= len(letters):
        longest = place = 0
        first, last = letters[start], letters[start + shortest - 1]
        for other in range(len(others) - shortest + 1 if first != _TAKEN else 0):
            if (others[np.uint64(other)] == first) & (others[np.uint64(other + shortest - 1)] == last):
                length, room = 1, min(len(letters) - start, len(others) - other)
                while length < room and letters[start + length] == others[other + length] != _TAKEN:
                    length += 1
                if length > longest:
                    longest, place = length, other
        if longest < shortest:
            start += 1
            continue
        for offset in range(longest):
            letters[start + offset] = others[place + offset] = _TAKEN
        start += longest


@helper
def _close_up(names: Names, rarities: Array, rest: Rest, size: int, measures: Array) -> int:
    """Move the unpaired letters to the front, and return their number."""
    kept, previous = 0, -1
    for place in range(size):
        word = rest.words[place]
        if rest.letters[place] != _TAKEN:
            rest.letters[kept], rest.words[kept] = rest.letters[place], word
            kept += 1
            if word != previous:
                measures[STARTS] += rarities[names.numbers[word]] ** 2 * _share(names, word)
        previous = word
    return kept


@helper
def _edit_distance(letters: Array, others: Array, rows: Array) -> int:
    """A swap of neighbours is one edit. `rows` is room for the last three rows of the table."""
    for column in range(len(others) + 1):
        rows[0, column] = column
    for place in range(len(letters)):
        before, above, row = rows[(place + 2) % 3], rows[place % 3], rows[(place + 1) % 3]
        letter, previous = letters[place], letters[place - 1] if place else _TAKEN
        distance = row[0] = place + 1
        for column in range(len(others)):
            at = np.uint64(column)
            distance = min(distance + 1, above[np.uint64(column + 1)] + 1, above[at] + (letter != others[at]))
            if previous == others[at] and column and letter == others[column - 1]:
                distance = min(distance, before[column - 1] + 1)
            row[np.uint64(column + 1)] = distance
    return int(rows[len(letters) % 3, len(others)])


@helper
def _miss_rest(names: Names, rarities: Array, words: Array, credit: float, measures: Array) -> None:
    """Count the letters that are left, given as their words, less `credit` of them."""
    share, previous = 1 - credit / max(len(words), 1), -1
    for word in words:
        _miss(names, rarities, word, share, measures)
        if word != previous and share > 0:
            is_short = names.kinds[word] != SYLLABLES and names.ends[word] - names.starts[word] <= _LONGEST_ACRONYM
            measures[MEANT] += (is_short or rarities[names.numbers[word]] < 1) * _share(names, word)
            measures[LABELS] += (names.kinds[word] == LABEL) * _share(names, word)
        previous = word


@helper
def _number_order(names: Names, name: int) -> tuple[int, int]:
    """Hashes of a name's numbers in their order, and of what follows each: a unit such as 동, a number or nothing."""
    numbers = units = 0
    for word in range(names.word_bounds[name], names.word_bounds[name + 1]):
        if names.kinds[word] == DIGITS:
            following = names.codes[names.ends[word]]
            is_number = following != LINE_BREAK and names.kinds[word + 1] == DIGITS
            numbers, units = numbers * _MIX + names.numbers[word] + 1, units * _MIX + (1 if is_number else following)
    return numbers, units


@helper
def _is_same_but_for_spaces(names: Names, name: int, other: int) -> bool:
    start, other_start = names.bounds[name], names.bounds[other]
    for offset in range(1, names.bounds[name + 1] - start + 1):  # with the line break, so lengths count too
        if names.codes[start + offset] != names.codes[other_start + offset]:
            return False
    return True


@kernel
def align(names: Names, rarities: Array, jamo: Array, firsts: Array, seconds: Array) -> Array:
    """The measures of the pairs of names, by [pair, first or second name, measure].

    `rarities` is by the number of a word, and 1 only for a word that the reference lacks.
    `jamo` is that spelling's table.
    """
    measures, spare = np.zeros((len(firsts), 2, _MEASURES)), np.zeros(len(rarities), np.int32)
    letters, words = np.empty((2, _MOST_LETTERS + MOST_KEYS), np.uint32), np.empty((2, _MOST_LETTERS), np.int32)
    rest, other_rest = Rest(letters[0], words[0]), Rest(letters[1], words[1])
    rows = np.empty((3, _MOST_LETTERS + 1), np.int64)
    for pair in range(len(firsts)):
        name, other, own, others = firsts[pair], seconds[pair], measures[pair, 0], measures[pair, 1]
        order, other_order = _number_order(names, name), _number_order(names, other)
        if order[0] == other_order[0] and _is_same_but_for_spaces(names, name, other):
            continue
        size = _unpaired_words(names, rarities, jamo, name, other, spare, rest, own)
        other_size = _unpaired_words(names, rarities, jamo, other, name, spare, other_rest, others)
        if order[0] != other_order[0] and order[1] == other_order[1]:  # as in 1동 2호 and 2동 1호
            own[NUMBERS], others[NUMBERS] = max(own[NUMBERS], 1), max(others[NUMBERS], 1)
        for shortest in (_LONG_RUN, _SHORT_RUN):
            _pair_runs(rest.letters[:size], other_rest.letters[:other_size], shortest)
        size = _close_up(names, rarities, rest, size, own)
        other_size = _close_up(names, rarities, other_rest, other_size, others)
        edits = _edit_distance(rest.letters[:size], other_rest.letters[:other_size], rows)
        own[EDITS] += edits
        others[EDITS] += edits
        # Any two strings share a few letters by chance, so these count only as far as the strings are alike.
        common = max(size, other_size) - edits
        credit = common * 2 * common / max(size + other_size, 1)
        _miss_rest(names, rarities, rest.words[:size], credit, own)
        _miss_rest(names, rarities, other_rest.words[:other_size], credit, others)
    return measures
