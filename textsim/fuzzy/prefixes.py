"""Find the words whose keystrokes, or whose initial consonants, begin with a pattern. Spaces do not count."""

import re
from typing import NamedTuple

import numpy as np

from textsim.analysis.codepoints import encode
from textsim.fuzzy.candidates import append_passing
from textsim.fuzzy.matches import Found
from textsim.fuzzy.spelling import COMPOUNDS, WIDTH_SHIFT, Lines, entry_of, is_jamo, letter_of, spelling
from textsim.fuzzy.words import WordList
from textsim.runtime.bits import LANES
from textsim.runtime.compiler import Array, helper, inline, kernel

_HEAD = 4  # symbols
_BLOCK = 32 * LANES
_CONSONANT = re.compile("[ㄱ-ㅎ]")
# An input method joins ㄱ and ㅅ into ㄳ even where they are meant as two initials.
_SPLIT_COMPOUNDS = str.maketrans(COMPOUNDS)


class PrefixIndex(NamedTuple):
    """The first symbols of each word's spelling, a byte each."""

    table: Array
    heads: Array


@inline
def _head(codes: Array, start: int, end: int, table: Array) -> tuple[int, int]:
    """The first symbols, and the mask of their bytes."""
    head = width = 0
    while start < end and width < _HEAD:
        entry = entry_of(table, codes[np.uint64(start)])
        head |= (entry & 0xFFFFFFFF) << 8 * width
        width += entry >> WIDTH_SHIFT
        start += 1
    mask = (1 << 8 * min(width, _HEAD)) - 1
    return head & mask, mask


@kernel
def _fill(index: PrefixIndex, words: Lines) -> None:
    for row in range(len(index.heads)):
        index.heads[row] = _head(words.codes, words.bounds[row], words.bounds[row + 1] - 1, index.table)[0]


def index_prefixes(words: Lines, name: str) -> PrefixIndex:
    index = PrefixIndex(spelling(name), np.empty(len(words.bounds) - 1, np.uint32))
    _fill(index, words)
    return index


def initials_pattern(folded: str) -> str:
    """The text as a pattern of initial consonants, perhaps with syllables among them. Empty if it has no consonant."""
    return "".join(folded.split()).translate(_SPLIT_COMPOUNDS) if _CONSONANT.search(folded) else ""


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
def _compare_heads(heads: Array, head: int, mask: int, flags: Array) -> None:
    for place in range(len(heads)):
        flags[place] = np.uint32(heads[place] & mask) == np.uint32(head)


@kernel
def _fitting_rows(index: PrefixIndex, words: Lines, pattern: Array, whole: bool) -> Array:
    rows, flags = np.empty(len(index.heads), np.int32), np.empty(_BLOCK, np.int32)
    head, mask = _head(pattern, 0, len(pattern), index.table)
    size = 0
    for start in range(0, len(rows), _BLOCK):
        block = index.heads[start : start + _BLOCK]
        _compare_heads(block, head, mask, flags)
        size = append_passing(rows, size, flags, len(block), start)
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
