"""Narrow a word list to those that may lie within an edit distance.

An edit of any kind takes at most one letter out of the longest common subsequence (LCS) of two words, so
`max(lengths) - LCS` is a lower bound of each distance. Three ever tighter limits on the LCS apply in turn: the
shorter length, the letters in common by their signatures, and the LCS of the symbols.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from textsim.fuzzy.spelling import MOST_JAMO, WIDTH_SHIFT, Lines, entry_of, spelling
from textsim.runtime.bits import LANES, at_least, lowest_bit, prefetch
from textsim.runtime.buffers import doubled
from textsim.runtime.compiler import Array, helper, inline, kernel

_LONGEST = 255  # longer words count as this long, which only loosens the bound
_BLOCK = 32 * LANES
_ENOUGH = 1 << 15  # candidates for one call, so that a wide distance does not multiply memory by the batch size
_BITS = 64


class SignatureIndex(NamedTuple):
    """Words in order of length. Bits i and 32 + i of a signature say that a symbol of class i occurs once and twice."""

    table: Array
    character_signatures: Array
    length_bounds: Array
    rows: Array
    signatures: Array


@inline
def _add(signature: int, other: int) -> int:
    return signature | other | (signature & other) << 32


@inline
def _count_bits(value: int) -> int:
    """LLVM knows this idiom, and uses the machine's own instruction."""
    bits = np.uint64(value)
    bits -= bits >> np.uint64(1) & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + (bits >> np.uint64(2) & np.uint64(0x3333333333333333))
    bits = bits + (bits >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64(bits * np.uint64(0x0101010101010101) >> np.uint64(56))  # type: ignore[return-value]


@inline
def _measure(lines: Lines, row: int, table: Array, character_signatures: Array) -> tuple[int, int]:
    length = signature = 0
    for position in range(lines.bounds[row], lines.bounds[row + 1] - 1):
        code = lines.codes[np.uint64(position)]
        length += entry_of(table, code) >> WIDTH_SHIFT
        signature = _add(signature, entry_of(character_signatures, code))
    return min(length, _LONGEST), signature


@kernel
def _fill(index: SignatureIndex, words: Lines, lengths: Array, signatures: Array) -> None:
    ends = index.length_bounds[1:]
    for row in range(len(lengths)):
        lengths[row], signatures[row] = _measure(words, row, index.table, index.character_signatures)
        ends[lengths[row]] += 1
    start = 0
    for length in range(len(ends)):
        ends[length], start = start, start + ends[length]
    for row in range(len(lengths)):
        place = ends[lengths[row]]
        index.rows[place], index.signatures[place] = row, signatures[row]
        ends[lengths[row]] += 1


@functools.cache
def _character_signatures(unit: str) -> Array:
    symbols = spelling(unit).astype("<i8", copy=False).view(np.uint8).reshape(-1, 8)
    bits = np.array([0, *(1 << symbol % 32 for symbol in range(1, 256))])
    columns: list[Any] = [bits.take(symbols[:, place]) for place in range(MOST_JAMO)]
    return np.asarray(functools.reduce(_add, columns))


def index_signatures(words: Lines, unit: str) -> SignatureIndex:
    count = len(words.bounds) - 1
    rows, signatures = np.empty(count, np.int32), np.empty(count, np.int64)
    index = SignatureIndex(spelling(unit), _character_signatures(unit), np.zeros(_LONGEST + 2, int), rows, signatures)
    _fill(index, words, np.empty(count, np.uint8), np.empty(count, np.int64))
    return index


@helper
def _mark_places(places: Array, queries: Lines, query: int, table: Array) -> int:
    """Set bit i of `places[symbol]` where the query has that symbol at place i. Gives the number of places marked."""
    for symbol in range(len(places)):
        places[symbol] = 0
    marked = 0
    for position in range(queries.bounds[query], queries.bounds[query + 1] - 1):
        entry = entry_of(table, queries.codes[position])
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
    return _count_bits(~unmatched)  # type: ignore[arg-type]


@helper
def _compare_signatures(signatures: Array, signature: int, may_lack: int, may_add: int, flags: Array) -> None:
    for place in range(len(signatures)):
        other = signatures[place]
        flags[place] = (_count_bits(signature & ~other) <= may_lack) & (_count_bits(other & ~signature) <= may_add)


@helper
def append_passing(rows: Array, size: int, flags: Array, count: int, first: int) -> int:
    """Append `first + i` for each i below `count` whose flag is 1. `flags` holds whole LANES."""
    for lane in range(0, count, LANES):
        passing = at_least(flags, lane, np.int32(1))
        while passing and lane + lowest_bit(passing) < count:
            rows[np.uint64(size)] = first + lane + lowest_bit(passing)
            size += 1
            passing &= passing - 1
    return size


@helper
def _keep_common(
    rows: Array, first: int, last: int, index: SignatureIndex, words: Lines, places: Array, least: int, window: int
) -> int:
    """Turn places in the index into rows, and keep those with an LCS of `least` in their first `window` characters."""
    for place in range(first, last):
        rows[place] = index.rows[rows[place]]
        prefetch(words.bounds, rows[place])
    for place in range(first, last):
        prefetch(words.codes, words.bounds[rows[place]])
    size = first
    for place in range(first, last):
        row = rows[np.uint64(size)] = rows[np.uint64(place)]
        start = words.bounds[np.uint64(row)]
        end = min(words.bounds[np.uint64(row + 1)] - 1, start + window)
        size += _common_length(places, words.codes, start, end, index.table) >= least
    return size


@kernel
def find_candidates(
    index: SignatureIndex, words: Lines, queries: Lines, first_query: int, reach: int
) -> tuple[Array, Array]:
    """The rows that may be within `reach` of each query from `first_query` on, and the bounds between queries.

    It stops early, after one query at least, when it has found many.
    """
    rows, bounds = np.empty(2 * _BLOCK, np.int32), np.empty(len(queries.bounds) - first_query, np.int64)
    flags, places = np.empty(_BLOCK, np.int32), np.empty(256, np.uint64)
    size = done = bounds[0] = 0
    while done < len(bounds) - 1 and size < _ENOUGH:
        length, signature = _measure(queries, first_query + done, index.table, index.character_signatures)
        marked = _mark_places(places, queries, first_query + done, index.table)
        for other_length in range(max(length - reach, 0), min(length + reach, _LONGEST) + 1):
            may_lack, may_add = reach - max(other_length - length, 0), reach - max(length - other_length, 0)
            end = index.length_bounds[other_length + 1]
            for start in range(index.length_bounds[other_length], end, _BLOCK):
                if size + _BLOCK > len(rows):
                    rows = doubled(rows)
                block = index.signatures[start : min(start + _BLOCK, end)]
                _compare_signatures(block, signature, may_lack, may_add, flags)
                passed = append_passing(rows, size, flags, len(block), start)
                size = _keep_common(rows, size, passed, index, words, places, marked - may_lack, _BITS + reach)
        done += 1
        bounds[done] = size
    return rows[:size], bounds[: done + 1]
