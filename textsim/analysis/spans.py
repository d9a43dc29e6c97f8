"""Kernels over spans of an array: find the distinct ones, and copy them out."""

import numpy as np

from textsim.analysis.codepoints import LINE_BREAK
from textsim.runtime.bits import prefetch
from textsim.runtime.compiler import Array, helper, inline, kernel

_MIX = np.uint64(0x9E3779B97F4A7C15)
_PACKED = 3  # this many code points fit in a key, which then needs no comparison with the text
_BATCH = 256


@inline
def _key(codes: Array, start: int, end: int) -> np.uint64:
    key = np.uint64(0)
    if end - start <= _PACKED:
        for position in range(start, end):
            key = key << np.uint64(21) | np.uint64(codes[np.uint64(position)] + 1)
        return key
    for position in range(start, end):
        key = (key ^ key >> np.uint64(29) ^ np.uint64(codes[np.uint64(position)])) * _MIX
    return key | np.uint64(1 << 63)


@inline
def _first_slot(key: np.uint64, table: Array) -> np.uint64:
    return ((key ^ key >> np.uint64(31)) * _MIX >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32)


@inline
def _same(codes: Array, start: int, other_start: int, length: int) -> bool:
    for offset in range(length):  # noqa: SIM110 (numba compiles no generators here)
        if codes[np.uint64(start + offset)] != codes[np.uint64(other_start + offset)]:
            return False
    return True


@helper
def _rehash(table: Array, larger: Array) -> None:
    for old in range(len(table)):
        if table[old, 0]:
            slot = _first_slot(table[old, 0], larger)
            while larger[slot, 0]:
                slot = slot + np.uint64(1) & np.uint64(len(larger) - 1)
            larger[slot, 0], larger[slot, 1] = table[old, 0], table[old, 1]


@kernel
def number_spans(codes: Array, starts: Array, ends: Array, kinds: Array) -> tuple[Array, Array]:
    """Give equal spans of equal kind the same number, counting in order of first appearance.

    Returns each span's number, and each number's first span. Spans must not be empty, nor hold a value from 2**21 - 1.
    """
    numbers, firsts = np.empty(len(starts), np.int32), np.empty(len(starts), np.int32)
    first_starts, first_lengths = np.empty(len(starts), np.int32), np.empty(len(starts), np.int32)
    table = np.zeros((64, 2), np.uint64)  # a key, and its number above its kind
    keys = np.empty(_BATCH, np.uint64)
    count = 0
    for batch in range(0, len(starts), _BATCH):
        size = min(_BATCH, len(starts) - batch)
        while 2 * (count + size) > len(table):
            larger = np.zeros((4 * len(table), 2), np.uint64)
            _rehash(table, larger)
            table = larger
        for offset in range(size):
            keys[offset] = _key(codes, starts[batch + offset], ends[batch + offset])
            prefetch(table, _first_slot(keys[offset], table))
        for offset in range(size):
            span, key = batch + offset, keys[offset]
            start, length = starts[span], ends[span] - starts[span]
            slot = _first_slot(key, table)
            while table[slot, 0]:
                if table[slot, 0] == key and np.uint8(table[slot, 1]) == kinds[span]:
                    number = table[slot, 1] >> np.uint64(8)
                    if length <= _PACKED or (
                        first_lengths[number] == length and _same(codes, start, first_starts[number], length)
                    ):
                        break
                slot = slot + np.uint64(1) & np.uint64(len(table) - 1)
            if not table[slot, 0]:
                table[slot, 0], table[slot, 1] = key, count << 8 | kinds[span]
                firsts[count], first_starts[count], first_lengths[count] = span, start, length
                count += 1
            numbers[span] = table[slot, 1] >> np.uint64(8)
    return numbers, firsts[:count]


@kernel
def gather_groups(values: Array, bounds: Array, groups: Array, group_bounds: Array) -> tuple[Array, Array]:
    """Concatenate `values[bounds[g]:bounds[g + 1]]` for each g in `groups`, and map `group_bounds` to the result."""
    total = 0
    for group in groups:
        total += bounds[group + 1] - bounds[group]
    gathered, new_bounds = np.empty(total, values.dtype), np.empty(len(group_bounds), np.int64)
    size = new_bounds[0] = 0
    for row in range(1, len(group_bounds)):
        for place in range(group_bounds[row - 1], group_bounds[row]):
            group = np.uint64(groups[np.uint64(place)])
            for position in range(bounds[group], bounds[group + np.uint64(1)]):
                gathered[np.uint64(size)] = values[np.uint64(position)]
                size += 1
        new_bounds[row] = size
    return gathered, new_bounds


@kernel
def spell_spans(codes: Array, starts: Array, ends: Array, chosen: Array) -> Array:
    """Copy out the chosen spans, each followed by a line break."""
    total = 0
    for span in chosen:
        total += ends[span] - starts[span] + 1
    lines = np.empty(total, np.uint32)
    size = 0
    for span in chosen:
        for position in range(starts[span], ends[span]):
            lines[size] = codes[position]
            size += 1
        lines[size] = LINE_BREAK
        size += 1
    return lines
