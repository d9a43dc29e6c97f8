"""Collapse identical rows, so that a thousand copies cost as much as one."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from textsim.cluster.rows import arrays_of, is_weighted
from textsim.runtime.compiler import Array, inline, kernel
from textsim.runtime.threads import map_threads, share_out

_MIX = np.uint64(0x9E3779B97F4A7C15)


class Classes(NamedTuple):
    """Classes are numbered in the order of their first rows."""

    of_row: Array
    firsts: Array
    sizes: Array


@kernel
def _hash_rows(bounds: Array, columns: Array, bits: Array, parts: Array, hashes: Array, first: int, last: int) -> None:
    for row in range(first, last):
        digest = np.uint64(parts[row]) * _MIX
        for place in range(bounds[row], bounds[row + 1]):
            value = bits[np.uint64(place)] if len(bits) else np.uint64(0)
            digest = (digest ^ digest >> np.uint64(29) ^ value) * _MIX + np.uint64(columns[np.uint64(place)] + 1) * _MIX
        hashes[row] = (digest ^ digest >> np.uint64(29)) * _MIX


@inline
def _same(bounds: Array, columns: Array, bits: Array, row: int, other: int) -> bool:
    size = bounds[row + 1] - bounds[row]
    if size != bounds[other + 1] - bounds[other]:
        return False
    for offset in range(size):
        here, there = bounds[row] + offset, bounds[other] + offset
        if columns[here] != columns[there] or (len(bits) > 0 and bits[here] != bits[there]):
            return False
    return True


@kernel
def _classify(
    bounds: Array, columns: Array, bits: Array, parts: Array, hashes: Array, table: Array
) -> tuple[Array, Array]:
    """`table` holds a class's first row + 1, and its size is a power of two."""
    of_row, firsts, count = np.empty(len(hashes), np.int64), np.empty(len(hashes), np.int64), 0
    for row in range(len(hashes)):
        other = -1
        if bounds[row + 1] > bounds[row]:
            slot = np.int64(hashes[row] >> np.uint64(32)) & len(table) - 1
            while table[slot]:
                other = table[slot] - 1
                if (
                    hashes[other] == hashes[row]
                    and parts[other] == parts[row]
                    and _same(bounds, columns, bits, row, other)
                ):
                    break
                other, slot = -1, slot + 1 & len(table) - 1
            table[slot] = (row if other < 0 else other) + 1
        if other < 0:
            of_row[row], firsts[count] = count, row
            count += 1
        else:
            of_row[row] = of_row[other]
    return of_row, firsts[:count]


def collapse_rows(matrix: sparse.csr_matrix, measure: int, parts: Array | None = None) -> Classes:
    """Rows that the measure cannot tell apart, within each part. An empty row is like no other."""
    bounds, columns, values = arrays_of(matrix)
    count, bits = matrix.shape[0], values.view(np.uint64)[: None if is_weighted(measure) else 0]
    parts, hashes = np.zeros(count, np.int64) if parts is None else parts.astype(np.int64), np.empty(count, np.uint64)
    map_threads(lambda rows: _hash_rows(bounds, columns, bits, parts, hashes, *rows), share_out(bounds, 500_000))
    of_row, firsts = _classify(bounds, columns, bits, parts, hashes, np.zeros(4 << count.bit_length(), np.int32))
    return Classes(of_row, firsts, np.bincount(of_row, minlength=len(firsts)))
