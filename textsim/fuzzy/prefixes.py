"""Find the words whose keystrokes, or whose initial consonants, begin with a pattern. Spaces do not count."""

import re
from typing import NamedTuple

import numpy as np

from textsim.analysis.codepoints import encode
from textsim.fuzzy.buckets import Buckets, append_lanes, fill_buckets
from textsim.fuzzy.matches import Found
from textsim.fuzzy.spelling import COMPOUND_FINALS, WIDTH_SHIFT, Lines, entry_of, is_jamo, letter_of, spelling
from textsim.fuzzy.words import WordList
from textsim.runtime.bits import LANES
from textsim.runtime.compiler import Array, helper, inline, kernel

_HEAD = 7  # symbols, a byte each
_CONSONANT, _VOWEL = re.compile("[ㄱ-ㅎ]"), re.compile("[ㅏ-ㅣ]")
# An input method joins ㄱ and ㅅ into ㄳ even where they are meant as two initials.
_SPLIT_COMPOUNDS = str.maketrans(COMPOUND_FINALS)


class PrefixIndex(NamedTuple):
    table: Array
    buckets: Buckets  # of the first symbols of each word's spelling, by the very first


@inline
def _head(codes: Array, start: int, end: int, table: Array) -> tuple[int, int]:
    """The first symbols, and the mask of their bytes."""
    head = width = 0
    while start < end and width < _HEAD:
        entry = entry_of(table, codes[np.uint64(start)])
        head |= (entry & (1 << WIDTH_SHIFT) - 1) << 8 * width
        width += entry >> WIDTH_SHIFT
        start += 1
    mask = (1 << 8 * min(width, _HEAD)) - 1
    return head & mask, mask


@kernel
def _read_heads(words: Lines, table: Array, heads: Array) -> None:
    for row in range(len(heads)):
        heads[row] = _head(words.codes, words.bounds[row], words.bounds[row + 1] - 1, table)[0]


def index_prefixes(words: Lines, name: str) -> PrefixIndex:
    heads = np.empty(len(words.bounds) - 1, np.int64)
    _read_heads(words, spelling(name), heads)
    return PrefixIndex(spelling(name), fill_buckets(heads.astype(np.uint8).astype(np.uint16), heads, 256))


def initials_pattern(folded: str) -> str:
    """The text as a pattern of initial consonants, perhaps with syllables among them. Empty if it cannot be one."""
    if not _CONSONANT.search(folded) or _VOWEL.search(folded):
        return ""
    return "".join(folded.split()).translate(_SPLIT_COMPOUNDS)


@helper
def _fits(words: Lines, row: int, table: Array, pattern: Array, whole: bool) -> bool:
    """A character of the word fits the pattern as itself or as its spelling."""
    matched = 0
    for position in range(words.bounds[row], words.bounds[row + 1] - 1):
        code = words.codes[position]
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
def _append_headed(rows: Array, buckets: Buckets, head: int, mask: int) -> int:
    start, end = (buckets.bounds[head & 0xFF], buckets.bounds[(head & 0xFF) + 1]) if mask else (0, len(rows))
    size = 0
    for first in range(start, end, LANES):
        lanes = 0
        for lane in range(LANES):
            lanes |= (buckets.values[np.uint64(first + lane)] & mask == head) << lane
        size = append_lanes(rows, size, buckets, lanes, first, end)
    return size


@kernel
def _fitting_rows(index: PrefixIndex, words: Lines, pattern: Array, whole: bool) -> Array:
    rows = np.empty(len(words.bounds) - 1, np.int32)
    head, mask = _head(pattern, 0, len(pattern), index.table)
    size = _append_headed(rows, index.buckets, head, mask)
    head_decides = len(pattern) <= _HEAD and not whole
    for code in pattern:
        entry = entry_of(index.table, code)
        head_decides &= is_jamo(entry & 0xFF) and letter_of(entry, 0, code) == code
    if head_decides:
        return rows[:size]
    kept = 0
    for place in range(size):
        rows[kept] = rows[place]
        kept += _fits(words, rows[place], index.table, pattern, whole)
    return rows[:kept]


def fitting_rows(index: PrefixIndex, words: Lines, pattern: str, whole: bool = False) -> Array:
    """The rows of the words that begin with the pattern or, if `whole`, that end with it too."""
    return _fitting_rows(index, words, encode(pattern), whole)


@kernel
def _popularity(words: Lines, frequencies: Array, rows: Array) -> tuple[Array, Array]:
    rarities, lengths = np.empty(len(rows), np.int64), np.empty(len(rows), np.float64)
    for place in range(len(rows)):
        row = np.uint64(rows[place])
        rarities[place], lengths[place] = -frequencies[row], words.bounds[row + np.uint64(1)] - words.bounds[row]
    return rarities, lengths


def by_frequency(words: WordList, rows: Array) -> Found:
    """The most frequent first, and of those the shortest."""
    return Found(rows, *_popularity(words.folded, words.frequencies, rows))
