"""The weighting formulas, and sums and norms of weights. Those that kernels share take an array as well as a number.

`add_exactly` comes out the same in any order, so that no score depends on how terms happen to be numbered. It splits
each addend into a multiple of 2**-16 and a far smaller multiple of 2**-50, and floats add each kind exactly.
"""

from typing import Any, TypeAlias

import numpy as np

from textsim.runtime.compiler import Array, inline, kernel
from textsim.validation import check_number

DEFAULT_K1, DEFAULT_B = 0.7, 0.85
_COARSE, _FINE = 1.5 * 2.0**36, 1.5 * 2.0**2
ERROR_PER_ADDEND = 2.0**-50

Numbers: TypeAlias = Any  # one number, or an array of them


def smooth_idf(documents: int, frequencies: Numbers) -> Numbers:
    """ln((1 + n) / (1 + df)) + 1"""
    return np.log((1 + documents) / (1 + frequencies)) + 1


def classic_idf(documents: int, frequencies: Array) -> Numbers:
    """ln(n / (1 + df)), which is zero or negative for a term in nearly all documents."""
    return np.log(documents / (1 + frequencies))


@inline
def bm25_idf(documents: int, frequencies: Numbers) -> Numbers:
    """ln(1 + (n - df + 0.5) / (df + 0.5))"""
    return np.log1p((documents - frequencies + 0.5) / (frequencies + 0.5))


def damping_line(mean_length: Numbers, k1: float, b: float) -> tuple[Numbers, float]:
    """The slope and the intercept of BM25's damping, k1 (1 - b + b x length / mean length), against the length."""
    return k1 * b / np.where(mean_length > 0, mean_length, 1), k1 * (1 - b)


def bm25_damping(lengths: Array, mean_length: Numbers, k1: float, b: float) -> Numbers:
    slope, intercept = damping_line(mean_length, k1, b)
    return lengths * slope + intercept


@inline
def saturated(count: Numbers, damping: Numbers) -> Numbers:
    """BM25's term frequency, which nears 1 as the count grows."""
    return count / (count + damping)


@inline
def sublinear(count: Numbers) -> Numbers:
    """1 + ln(tf)"""
    return 1 + np.log(count * 1.0)


def check_bm25(k1: object, b: object) -> tuple[float, float]:
    return check_number(k1, "k1", 0, 1000), check_number(b, "b", 0, 1)


@inline
def add_exactly(coarse_sum: float, fine_sum: float, addend: float) -> tuple[float, float]:
    """Add to a sum that is kept in two parts. The total is `coarse_sum + fine_sum`."""
    coarse = (addend + _COARSE) - _COARSE
    return coarse_sum + coarse, fine_sum + (((addend - coarse) + _FINE) - _FINE)


@kernel
def column_totals(values: Array, columns: Array, width: int) -> tuple[Array, Array]:
    """The number of entries in each column, and their sum."""
    sizes, sums = np.zeros(width, np.int64), np.zeros(width)
    for place in range(len(values)):
        column = np.uint64(columns[place])
        sizes[column] += 1
        sums[column] += values[place]
    return sizes, sums


@kernel
def row_sums(values: Array, bounds: Array) -> Array:
    sums = np.empty(len(bounds) - 1)
    for row in range(len(sums)):
        total = 0.0
        for value in values[bounds[row] : bounds[row + 1]]:
            total += value
        sums[row] = total
    return sums


@kernel
def normalise_rows(values: Array, bounds: Array, is_euclidean: bool) -> None:
    """Scale each row to an L2 or L1 norm of 1, in place. A row of zeros is left as it is."""
    for row in range(len(bounds) - 1):
        own, total = values[bounds[row] : bounds[row + 1]], 0.0
        for value in own:
            total += value * value if is_euclidean else abs(value)
        if total > 0:
            norm = np.sqrt(total) if is_euclidean else total
            for place in range(len(own)):
                own[place] /= norm
