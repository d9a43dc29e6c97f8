"""An integer for each word, grouped by a small key, so that a scan reads only the groups that can match."""

import numpy as np

from textsim.runtime.bits import LANES
from textsim.runtime.compiler import Array, inline, kernel

# The bounds between the groups, the row at each place, and its value. A scan may run LANES values past the end.
Buckets = tuple[Array, Array, Array]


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
    """Each group lists its rows as `order` does."""
    buckets = np.zeros(key_count + 1, np.int32), np.empty(len(keys), np.int32), np.zeros(len(keys) + LANES, np.int64)
    _distribute(order, keys, values, buckets)
    return buckets


@inline
def first_lanes(lanes: int, count: int) -> int:
    """A mask without its bits from `count` on."""
    return lanes if count >= LANES else lanes & ~(-1 << count)
