"""Narrow a word list to those that may lie within an edit distance.

An edit of any kind takes at most one letter out of the longest common subsequence (LCS) of two words, so
`max(lengths) - LCS` is a lower bound of each distance. Three ever tighter limits on the LCS apply in turn: the
shorter length, the letters in common by their signatures, and the LCS of the symbols.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from textsim.fuzzy.buckets import Buckets, append_lanes, fill_buckets
from textsim.fuzzy.spelling import MOST_JAMO, WIDTH_SHIFT, Lines, entry_of, spelling
from textsim.runtime.bits import LANES, prefetch
from textsim.runtime.compiler import Array, helper, inline, kernel

_LONGEST = 255  # longer words count as this long, which only loosens the bound
_ENOUGH = 1 << 15  # candidates for one call, so that a wide distance does not multiply memory by the batch size
_BITS = 64
# The classes of the commonest jamo. Those bits of a signature are its sketch.
_SKETCHED = tuple(ord(jamo) % 32 for jamo in "ㅇㅏㄴㄱㅣㄹ")
_SKETCHES = 1 << len(_SKETCHED)


class SignatureIndex(NamedTuple):
    """Bits i and 32 + i of a word's signature say that it has a symbol of class i, and that it has two."""

    table: Array
    character_signatures: Array
    buckets: Buckets  # of signatures, by length and sketch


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


@inline
def _sketch(signature: int) -> int:
    sketch = 0
    for bit in _SKETCHED:
        sketch = sketch << 1 | signature >> bit & 1
    return sketch


@kernel
def _sign(words: Lines, table: Array, character_signatures: Array, keys: Array, signatures: Array) -> None:
    for row in range(len(keys)):
        length, signatures[row] = _measure(words, row, table, character_signatures)
        keys[row] = length * _SKETCHES + _sketch(signatures[row])


@functools.cache
def _character_signatures(unit: str) -> Array:
    symbols = spelling(unit).astype("<i8", copy=False).view(np.uint8).reshape(-1, 8)
    bits = np.array([0, *(1 << symbol % 32 for symbol in range(1, 256))])
    columns: list[Any] = [bits.take(symbols[:, place]) for place in range(MOST_JAMO)]
    return np.asarray(functools.reduce(_add, columns))


def index_signatures(words: Lines, unit: str) -> SignatureIndex:
    count, tables = len(words.bounds) - 1, (spelling(unit), _character_signatures(unit))
    keys, signatures = np.empty(count, np.uint16), np.empty(count, np.int64)
    _sign(words, *tables, keys, signatures)
    return SignatureIndex(*tables, fill_buckets(keys, signatures, (_LONGEST + 1) * _SKETCHES))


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


@inline
def _is_similar(bits: int, other: int, may_lack: int, may_add: int) -> bool:
    return (_count_bits(bits & ~other) <= may_lack) & (_count_bits(other & ~bits) <= may_add)


@helper
def _append_similar(
    rows: Array, size: int, buckets: Buckets, length: int, signature: int, may_lack: int, may_add: int
) -> int:
    sketch = _sketch(signature)
    for other_sketch in range(_SKETCHES):
        if _is_similar(sketch, other_sketch, may_lack, may_add):
            key = length * _SKETCHES + other_sketch
            end = buckets.bounds[key + 1]
            for first in range(buckets.bounds[key], end, LANES):
                lanes = 0
                for lane in range(LANES):  # a fixed count with no branch, which compiles to vector instructions
                    lanes |= _is_similar(signature, buckets.values[np.uint64(first + lane)], may_lack, may_add) << lane
                size = append_lanes(rows, size, buckets, lanes, first, end)
    return size


@helper
def _keep_common(
    rows: Array, first: int, last: int, table: Array, words: Lines, places: Array, least: int, window: int
) -> int:
    """Keep the rows that have an LCS of `least` in their first `window` characters."""
    for place in range(first, last):
        prefetch(words.bounds, rows[place])
    for place in range(first, last):
        prefetch(words.codes, words.bounds[rows[place]])
    size = first
    for place in range(first, last):
        row = rows[np.uint64(size)] = rows[np.uint64(place)]
        start = words.bounds[np.uint64(row)]
        end = min(words.bounds[np.uint64(row + 1)] - 1, start + window)
        size += _common_length(places, words.codes, start, end, table) >= least
    return size


@kernel
def find_candidates(
    index: SignatureIndex, words: Lines, queries: Lines, first_query: int, reach: int
) -> tuple[Array, Array]:
    """The rows that may be within `reach` of each query from `first_query` on, and the bounds between queries.

    It stops early, after one query at least, when it has found many.
    """
    rows = np.empty(_ENOUGH + len(words.bounds), np.int32)
    bounds, places = np.empty(len(queries.bounds) - first_query, np.int64), np.empty(256, np.uint64)
    size = done = bounds[0] = 0
    while done < len(bounds) - 1 and size < _ENOUGH:
        length, signature = _measure(queries, first_query + done, index.table, index.character_signatures)
        marked = _mark_places(places, queries, first_query + done, index.table)
        for other_length in range(max(length - reach, 0), min(length + reach, _LONGEST) + 1):
            may_lack, may_add = reach - max(other_length - length, 0), reach - max(length - other_length, 0)
            passed = _append_similar(rows, size, index.buckets, other_length, signature, may_lack, may_add)
            size = _keep_common(rows, size, passed, index.table, words, places, marked - may_lack, _BITS + reach)
        done += 1
        bounds[done] = size
    return rows[:size], bounds[: done + 1]
