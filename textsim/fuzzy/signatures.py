"""Narrow a word list to those that may lie within an edit distance.

An edit of any kind takes at most one letter out of the longest common subsequence (LCS) of two words, so
`max(lengths) - LCS` is a lower bound of each distance. Three ever tighter limits on the LCS apply in turn: the
shorter length, the letters in common by their signatures, and the LCS of the symbols.
"""

import functools
from typing import Any

import numpy as np

from textsim.analysis.codepoints import LINE_BREAK
from textsim.fuzzy.jamo import (
    MOST_JAMO,
    MOST_KEYS,
    WIDTH_SHIFT,
    ZERO,
    Lines,
    Spelling,
    entry_of,
    span_of,
    spell_into,
    spelling,
)
from textsim.runtime.bits import LANES, count_bits, lowest_bit, prefetch
from textsim.runtime.compiler import Array, helper, inline, kernel

# Rows grouped by a key: the groups' bounds, the rows, and a value for each. A scan may run LANES values past the end.
Buckets = tuple[Array, Array, Array]
_LONGEST = 255  # longer words count as this long, which only loosens the bound
_MAX_CANDIDATES = 1 << 15  # for one call, so that a wide distance does not multiply memory by the batch size
_BITS = 64
_CLASSES = 32
# Bits i and 32 + i of a word's signature say that it has a symbol of class i, and that it has two. The classes of the
# commonest jamo come first, and those lowest bits are the word's sketch: the more words, the more bits.
_SKETCHED = [ord(jamo) % _CLASSES for jamo in "ㅇㅏㄴㄱㅣㄹㅓㅗㅅㅁ"]
_WORDS_A_SKETCH = 1024

# The spelling, each character's signature, the number of sketches, and the signatures by length and sketch.
SignatureIndex = tuple[Array, Array, int, Buckets]


@kernel
def _distribute(order: Array, keys: Array, values: Array, buckets: Buckets) -> None:
    bounds, rows, placed = buckets
    ends = bounds[1:]
    for key in keys:
        ends[key] += 1
    start = 0
    for key in range(len(ends)):
        ends[key], start = start, start + ends[key]
    for row in order:
        place = ends[keys[row]]
        rows[place], placed[place] = row, values[row]
        ends[keys[row]] += 1


def fill_buckets(order: Array, keys: Array, values: Array, key_count: int) -> Buckets:
    """Group rows by their keys, with a counting sort. Within a group, rows keep their order in `order`."""
    buckets = np.zeros(key_count + 1, np.int32), np.empty(len(keys), np.int32), np.zeros(len(keys) + LANES, np.int64)
    _distribute(order, keys, values, buckets)
    return buckets


@inline
def first_lanes(lanes: int, count: int) -> int:
    """A mask without its bits from `count` on."""
    return lanes if count >= LANES else lanes & ~(-1 << count)


@inline
def _combine(signature: int, other: int) -> int:
    return signature | other | (signature & other) << 32


@inline
def _length_and_signature(
    codes: Array, span: tuple[int, int], table: Array, character_signatures: Array
) -> tuple[int, int]:
    length = signature = 0
    for position in range(*span):
        code = codes[np.uint64(position)]
        length += entry_of(table, code) >> WIDTH_SHIFT
        signature = _combine(signature, entry_of(character_signatures, code))
    return min(length, _LONGEST), signature


@inline
def _key(length: int, signature: int, sketches: int) -> int:
    return length * sketches + (signature & sketches - 1)


@kernel
def _sign(words: Lines, table: Array, character_signatures: Array, sketches: int) -> tuple[Array, Array]:
    keys, signatures = np.empty(len(words[1]) - 1, np.int32), np.empty(len(words[1]) - 1, np.int64)
    for row in range(len(keys)):
        length, signatures[row] = _length_and_signature(words[0], span_of(words, row), table, character_signatures)
        keys[row] = _key(length, signatures[row], sketches)
    return keys, signatures


@functools.cache
def _character_signatures(unit: Spelling) -> Array:
    symbols = spelling(unit).astype("<i8", copy=False).view(np.uint8).reshape(-1, 8)
    classes = list(dict.fromkeys([*_SKETCHED, *range(_CLASSES)]))
    bits = np.array([0, *(1 << classes.index(symbol % _CLASSES) for symbol in range(1, 256))])
    columns: list[Any] = [bits.take(symbols[:, place]) for place in range(MOST_JAMO)]
    return np.asarray(functools.reduce(_combine, columns))


def index_signatures(words: Lines, unit: Spelling) -> SignatureIndex:
    """Group the words by their length and their sketch."""
    count, tables = len(words[1]) - 1, (spelling(unit), _character_signatures(unit))
    sketches = 1 << min((count // _WORDS_A_SKETCH).bit_length(), len(_SKETCHED))
    keys, signatures = _sign(words, *tables, sketches)
    return *tables, sketches, fill_buckets(np.arange(count), keys, signatures, (_LONGEST + 1) * sketches)


@kernel
def find_row(index: SignatureIndex, words: Lines, word: Array) -> int:
    """The row of a word, or -1."""
    table, character_signatures, sketches, (bounds, rows, signatures) = index
    length, signature = _length_and_signature(word, (ZERO, len(word)), table, character_signatures)
    key = _key(length, signature, sketches)
    for place in range(bounds[key], bounds[key + 1]):
        if signatures[np.uint64(place)] == signature:
            (start, end), same = span_of(words, rows[place]), 0
            while same < len(word) == end - start and words[0][start + same] == word[same]:
                same += 1
            if same == len(word) == end - start:
                return int(rows[place])
    return -1


@helper
def _mark_places(places: Array, codes: Array, span: tuple[int, int], table: Array) -> int:
    """Set bit i of `places[symbol]` where the query has that symbol at place i. Gives the number of places marked."""
    for symbol in range(len(places)):
        places[symbol] = 0
    marked = 0
    for position in range(*span):
        entry = entry_of(table, codes[position])
        for place in range(min(entry >> WIDTH_SHIFT, _BITS - marked)):
            places[entry >> 8 * place & 0xFF] |= np.uint64(1) << np.uint64(marked)
            marked += 1
    return marked


@inline
def _common_length(places: Array, codes: Array, start: int, end: int, table: Array) -> int:
    """The bit-parallel LCS. An absent symbol is 0, which has no places and so changes nothing."""
    unmatched = ~np.uint64(0)
    for position in range(start, end):
        entry = entry_of(table, codes[np.uint64(position)])
        for place in range(MOST_JAMO):
            matched = unmatched & places[entry >> 8 * place & 0xFF]
            unmatched = unmatched + matched | unmatched - matched
    return count_bits(np.int64(~unmatched))


@inline
def _is_similar(bits: int, other: int, may_lack: int, may_add: int) -> bool:
    return (count_bits(bits & ~other) <= may_lack) & (count_bits(other & ~bits) <= may_add)


@helper
def _append_similar(
    found: Array, size: int, index: SignatureIndex, length: int, signature: int, may_lack: int, may_add: int
) -> int:
    """Append the rows of this length whose signatures are near enough. Loops over LANES compile to SIMD."""
    _, _, sketches, (bounds, rows, signatures) = index
    for first_sketch in range(0, sketches, LANES):
        similar = 0
        for lane in range(LANES):
            similar |= _is_similar(signature & sketches - 1, first_sketch + lane, may_lack, may_add) << lane
        similar = first_lanes(similar, sketches)
        while similar:
            key = np.uint64(_key(length, first_sketch + lowest_bit(similar), sketches))
            similar &= similar - 1
            end = bounds[key + np.uint64(1)]
            for first in range(bounds[key], end, LANES):
                lanes = 0
                for lane in range(LANES):
                    lanes |= _is_similar(signature, signatures[np.uint64(first + lane)], may_lack, may_add) << lane
                lanes = first_lanes(lanes, end - first)
                while lanes:
                    found[np.uint64(size)] = rows[np.uint64(first + lowest_bit(lanes))]
                    size += 1
                    lanes &= lanes - 1
    return size


@helper
def _keep_common(
    rows: Array, first: int, last: int, table: Array, words: Lines, places: Array, least: int, window: int
) -> int:
    """Keep the rows that have an LCS of `least` in their first `window` characters."""
    codes, bounds = words
    for place in range(first, last):
        prefetch(bounds, rows[place])
    for place in range(first, last):
        prefetch(codes, bounds[rows[place]])
    size = first
    for place in range(first, last):
        row = rows[np.uint64(size)] = rows[np.uint64(place)]
        start, end = span_of(words, row)
        size += _common_length(places, codes, start, min(end, start + window), table) >= least
    return size


@kernel
def find_candidates(
    index: SignatureIndex, words: Lines, queries: Lines, first_query: int, max_distance: int
) -> tuple[Array, Array, Array]:
    """Find the words that may be within `max_distance` of each query from `first_query` on.

    Returns their rows, where each query's rows end, and the words spelt out, a line each. Once it has many candidates
    it stops early, though never before the end of the first query.
    """
    (table, character_signatures, _, _), (codes, bounds) = index, words
    rows = np.empty(_MAX_CANDIDATES + len(bounds), np.int32)
    ends, places = np.empty(len(queries[1]) - 1 - first_query, np.int64), np.empty(256, np.uint64)
    size = done = ZERO
    while done < len(ends) and size < _MAX_CANDIDATES:
        span = span_of(queries, first_query + done)
        length, signature = _length_and_signature(queries[0], span, table, character_signatures)
        marked = _mark_places(places, queries[0], span, table)
        for other_length in range(max(length - max_distance, 0), min(length + max_distance, _LONGEST) + 1):
            may_lack, may_add = (
                max_distance - max(other_length - length, 0),
                max_distance - max(length - other_length, 0),
            )
            passed = _append_similar(rows, size, index, other_length, signature, may_lack, may_add)
            size = _keep_common(rows, size, passed, table, words, places, marked - may_lack, _BITS + max_distance)
        ends[done] = size
        done += 1
    characters = 0
    for row in rows[:size]:
        characters += bounds[row + 1] - bounds[row]
    letters, spelt = np.empty(MOST_KEYS * characters, np.uint32), ZERO
    for row in rows[:size]:
        spelt = spell_into(letters, spelt, codes, bounds[row], bounds[row + 1] - 1, table) + 1
        letters[spelt - 1] = LINE_BREAK
    return rows[:size], ends[:done], letters[:spelt]
