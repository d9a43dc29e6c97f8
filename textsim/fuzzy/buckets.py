"""An integer for each word, grouped by a small key, so that a scan reads only the groups that can match."""

from typing import NamedTuple

import numpy as np

from textsim.runtime.bits import LANES, lowest_bit
from textsim.runtime.compiler import Array, inline, kernel


class Buckets(NamedTuple):
    bounds: Array
    rows: Array
    values: Array  # with LANES to spare, so that a scan may run past the end


@kernel
def _distribute(keys: Array, values: Array, buckets: Buckets) -> None:
    ends = buckets.bounds[1:]
    for key in keys:
        ends[key] += 1
    start = 0
    for key in range(len(ends)):
        ends[key], start = start, start + ends[key]
    for row in range(len(keys)):
        place = ends[keys[row]]
        buckets.rows[place], buckets.values[place] = row, values[row]
        ends[keys[row]] += 1


def fill_buckets(keys: Array, values: Array, key_count: int) -> Buckets:
    rows = np.empty(len(keys), np.int32)
    buckets = Buckets(np.zeros(key_count + 1, np.int64), rows, np.zeros(len(rows) + LANES, np.int64))
    _distribute(keys, values, buckets)
    return buckets


@inline
def append_lanes(rows: Array, size: int, buckets: Buckets, lanes: int, first: int, end: int) -> int:
    """Append the row at `first + i` for each bit i of `lanes`, as far as that is below `end`."""
    if end - first < LANES:
        lanes &= ~(-1 << end - first)
    while lanes:
        rows[np.uint64(size)] = buckets.rows[np.uint64(first + lowest_bit(lanes))]
        size += 1
        lanes ^= 1 << lowest_bit(lanes)
    return size
