"""Growing, aligning and searching the arrays of kernels."""

import numpy as np

from textsim.runtime.bits import choose
from textsim.runtime.compiler import Array, inline, kernel

CACHE_LINE = 64

Integer = int | np.int64


@kernel
def doubled(values: Array) -> Array:
    """A copy with room for twice as many values. The new room is not cleared."""
    larger = np.empty(2 * len(values) + 1, values.dtype)
    for place in range(len(values)):  # a slice assignment would take seconds to compile
        larger[place] = values[place]
    return larger


@inline
def before_cache_line(values: Array) -> int:
    """How many values to skip, so that no vector load straddles two cache lines."""
    return int(-np.int64(values.ctypes.data) % CACHE_LINE // values.itemsize)


def aligned_zeros(size: int, dtype: type[np.generic]) -> Array:
    """An array of zeros that starts on a cache line."""
    padded = np.zeros(size + CACHE_LINE, dtype)
    return padded[before_cache_line(padded) :][:size]


@inline
def first_not_below(values: Array, start: Integer, end: Integer, target: int) -> int:
    """The first place in the sorted `values[start:end]` that holds at least `target`, or else `end`.

    It is a binary search without a branch to mispredict.
    """
    count = end - start
    while count > 1:
        half = count >> 1
        start = choose(values[np.uint64(start + half - 1)] < target, start + half, start)
        count -= half
    return int(start + (count > 0 and values[np.uint64(start)] < target))
