"""Find the words whose keystrokes, or whose initial consonants, begin with a pattern. Spaces do not count."""

import re

import numpy as np

from textsim.analysis.codepoints import encode
from textsim.fuzzy.jamo import (
    COMPOUND_FINALS,
    WIDTH_SHIFT,
    ZERO,
    Lines,
    Spelling,
    entry_of,
    letter_of,
    span_of,
    spelling,
)
from textsim.fuzzy.matches import Match, choose_best, gather_matches, make_matches
from textsim.fuzzy.signatures import Buckets, fill_buckets, first_lanes
from textsim.fuzzy.word_list import WordList
from textsim.runtime.bits import LANES, float_bits, lowest_bit
from textsim.runtime.compiler import Array, helper, inline, kernel

_HEAD = 7  # symbols, a byte each
_SECONDS = 32  # the classes of a second symbol
_KEYS = 256 * _SECONDS
_RARE = 8
_CONSONANT, _VOWEL = re.compile("[ㄱ-ㅎ]"), re.compile("[ㅏ-ㅣ]")
# An input method joins ㄱ and ㅅ into ㄳ even where they are meant as two initials.
_SPLIT_COMPOUNDS = str.maketrans(COMPOUND_FINALS)


# The spelling table, and the words in buckets by their first two symbols. A word's value holds its grade in the top
# byte and its first symbols in the others. Within a bucket, the lowest grades come first.
PrefixIndex = tuple[Array, Buckets]


@inline
def _head(codes: Array, start: int, end: int, table: Array) -> tuple[int, int]:
    """Pack a word's first symbols into an integer. Also returns the mask of the bytes in use."""
    head = width = 0
    while start < end and width < _HEAD:
        entry = entry_of(table, codes[np.uint64(start)])
        head |= (entry & (1 << WIDTH_SHIFT) - 1) << 8 * width
        width += entry >> WIDTH_SHIFT
        start += 1
    mask = (1 << 8 * min(width, _HEAD)) - 1
    return head & mask, mask


@inline
def _key(head: int) -> int:
    return (head & 0xFF) * _SECONDS + (head >> 8) % _SECONDS


@inline
def _grade(frequency: int, length: int) -> int:
    """A coarse rank in a signed byte. A lower grade means more frequent, or as frequent and shorter."""
    if frequency < _RARE:
        return (_RARE - 1 - frequency) * 16 + min(length, 15)
    return max(float_bits(np.float32(1)) - float_bits(np.float32(frequency)) >> 21, -128)  # four to each doubling


@kernel
def _read_heads(words: Lines, frequencies: Array, table: Array) -> tuple[Array, Array]:
    keys, values = np.empty(len(frequencies), np.int32), np.empty(len(frequencies), np.int64)
    for row in range(len(keys)):
        start, end = span_of(words, row)
        head = _head(words[0], start, end, table)[0]
        keys[row], values[row] = _key(head), _grade(frequencies[row], end - start) << 8 * _HEAD | head
    return keys, values


def index_prefixes(words: WordList, name: Spelling) -> PrefixIndex:
    """Index the words by their first symbols in one spelling."""
    keys, values = _read_heads(words[0], words[2], spelling(name))
    order = np.argsort((values >> 8 * _HEAD).astype(np.int8), kind="stable")
    return spelling(name), fill_buckets(order, keys, values, _KEYS)


def initials_pattern(folded: str) -> str:
    """The text as a pattern of initial consonants, perhaps with syllables among them. Empty if it cannot be one."""
    if not _CONSONANT.search(folded) or _VOWEL.search(folded):
        return ""
    return "".join(folded.split()).translate(_SPLIT_COMPOUNDS)


@helper
def _has_prefix(words: Lines, row: int, table: Array, pattern: Array, whole: bool) -> bool:
    """Whether a word begins with the pattern or, if `whole`, equals it. A character matches itself or its spelling."""
    matched = 0
    for position in range(*span_of(words, row)):
        code = words[0][position]
        if matched < len(pattern) and code == pattern[matched]:
            matched += 1
            continue
        entry = entry_of(table, code)
        for place in range(entry >> WIDTH_SHIFT):
            if matched == len(pattern):
                return not whole
            if letter_of(entry, place, code) != pattern[matched]:
                return False
            matched += 1
    return matched == len(pattern)


@helper
def _collect_rows(found: Array, index: PrefixIndex, words: Lines, pattern: Array, whole: bool, limit: int) -> int:
    """Write matching rows to `found`, at least the best `limit` of them, and return their number."""
    (table, (bounds, rows, values)), size = index, 0
    head, mask = _head(pattern, ZERO, len(pattern), table)
    worst = 127  # once a bucket has given `limit` rows, no higher grade matters
    for key in range(_key(head), _key(head) + (1 if mask > 0xFF else _SECONDS if mask else _KEYS)):
        enough, end = size + limit, bounds[key + 1]
        for first in range(bounds[key], end, LANES):
            if values[first] >> 8 * _HEAD > worst:
                break
            lanes = 0
            for lane in range(LANES):
                lanes |= (values[np.uint64(first + lane)] & mask == head) << lane
            lanes = first_lanes(lanes, end - first)
            while lanes:
                place = first + lowest_bit(lanes)
                grade = values[place] >> 8 * _HEAD
                if grade > worst:
                    break
                lanes &= lanes - 1
                if _has_prefix(words, rows[place], table, pattern, whole):
                    found[size] = rows[place]
                    size += 1
                    worst = grade if size == enough else worst
    return size


@kernel
def _most_frequent(words: WordList, index: PrefixIndex, pattern: Array, whole: bool, limit: int) -> tuple[Array, Array]:
    folded, written, frequencies = words
    rows = np.empty(len(frequencies), np.int32)
    size = _collect_rows(rows, index, folded, pattern, whole, limit)
    rarities, lengths, places = np.empty(size, np.int64), np.empty(size, np.float64), np.empty(size, np.int64)
    for place in range(size):
        start, end = span_of(folded, rows[place])
        rarities[place], lengths[place] = -frequencies[rows[place]], end - start
    size = choose_best(places, (rows, rarities, lengths), ZERO, size, written, limit)
    return gather_matches(places[:size], rows, np.zeros(len(places), np.int64), written, frequencies)


def find_by_prefix(words: WordList, index: PrefixIndex, pattern: str, whole: bool, limit: int) -> list[Match]:
    """Find the words that begin with the pattern or, if `whole`, equal it: most frequent first, then shortest."""
    return make_matches(*_most_frequent(words, index, encode(pattern), whole, limit))
