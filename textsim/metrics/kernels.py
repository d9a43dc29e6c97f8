"""Kernels for distances.

A *rule* says what each column adds to a pair's sum. PRODUCT and MINIMUM sum what two rows share, for a similarity. The
others sum *gaps*, the differences between two rows' values. For sparse rows, a kernel visits only the columns that both
have. The other columns are accounted for by each row's *size*, its sum against the zero vector.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textsim.metrics.formulas import COSINE, similarity
from textsim.runtime.compiler import Array, helper, inline, kernel

if TYPE_CHECKING:
    from scipy import sparse

PRODUCT, MINIMUM, SQUARES, ABSOLUTE, POWER, RELATIVE, UNEQUAL, LARGEST = range(8)
ROUNDING = 1e-14  # a similarity this close to 1 is 1, so that equal rows are at distance 0
_CANCELLED = 1e-3  # a sum this far below its parts has lost digits, and is made again from the differences


class CsrArrays(NamedTuple):
    bounds: Array
    members: Array
    values: Array


class Sizes(NamedTuple):
    sizes: Array  # see `similarity`; none is zero
    offsets: Array  # for sparse Pearson, else empty: two rows' offsets, multiplied, are taken off their dot product


def rows_of(matrix: "sparse.csr_matrix | sparse.csc_matrix") -> CsrArrays:
    """The rows of a CSR matrix, or the columns of a CSC matrix, in the one form that the kernels are compiled for."""
    return CsrArrays(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), np.require(matrix.data, float, ["C", "W"])
    )


@inline
def _gap(rule: int, p: float, a: float, b: float) -> float:
    """What one column adds to a distance, where a and b are not both zero."""
    if rule == SQUARES:
        return (a - b) * (a - b)
    if rule == POWER:
        return float(abs(a - b) ** p)
    if rule == RELATIVE:
        return abs(a - b) / (abs(a) + abs(b))
    return 1.0 * (a != b) if rule == UNEQUAL else abs(a - b)


@helper
def _merged(rule: int, p: float, scale: float, x: CsrArrays, row: int, y: CsrArrays, other: int) -> float:
    """The sum or the largest of the gaps between two rows, column by column."""
    here, there, end, other_end, total = x.bounds[row], y.bounds[other], x.bounds[row + 1], y.bounds[other + 1], 0.0
    while here < end or there < other_end:
        in_x = here < end and (there == other_end or x.members[here] <= y.members[there])
        in_y = there < other_end and (here == end or y.members[there] <= x.members[here])
        a, b = x.values[here] if in_x else 0.0, y.values[there] if in_y else 0.0
        gap = _gap(rule, p, (a - b) / scale, 0.0) if rule == POWER else _gap(rule, p, a, b)
        total = max(total, gap) if rule == LARGEST else total + gap
        here += in_x
        there += in_y
    return total


@kernel
def gap_sizes(rule: int, p: float, rows: CsrArrays) -> Array:
    """Each row's size under a gap rule: its gaps to the zero vector."""
    sizes = np.zeros(len(rows.bounds) - 1)
    for row in range(len(sizes)):
        for place in range(rows.bounds[row], rows.bounds[row + 1]):
            gap = _gap(rule, p, rows.values[place], 0.0)
            sizes[row] = max(sizes[row], gap) if rule == LARGEST else sizes[row] + gap
    return sizes


@helper
def _add_shared(rule: int, p: float, x: CsrArrays, row: int, columns: CsrArrays, sums: Array) -> None:
    """Add to `sums`, for each other row, the contribution of the columns that it shares with this row.

    For a gap rule, that is how much nearer the two are than if they shared no column.
    """
    for entry in range(x.bounds[row], x.bounds[row + 1]):
        a, start, end = x.values[entry], columns.bounds[x.members[entry]], columns.bounds[x.members[entry] + 1]
        others, values = columns.members[start:end], columns.values[start:end]
        if rule == PRODUCT or rule == SQUARES:  # noqa: SIM109
            a *= 2.0 if rule == SQUARES else 1.0
            for place in range(len(others)):
                sums[others[place]] += a * values[place]
        elif rule == MINIMUM:
            for place in range(len(others)):
                sums[others[place]] += min(a, values[place])
        elif rule == LARGEST:
            for place in range(len(others)):
                b = values[place]
                sums[others[place]] = max(sums[others[place]], abs(a), abs(b), abs(a - b))
        else:
            own = _gap(rule, p, a, 0.0)
            for place in range(len(others)):
                sums[others[place]] += own + _gap(rule, p, values[place], 0.0) - _gap(rule, p, a, values[place])


@kernel
def fill_gaps(
    rule: int,
    p: float,
    root: bool,
    x: CsrArrays,
    sizes: Array,
    y: CsrArrays,
    columns: CsrArrays,
    other_sizes: Array,
    first: int,
    out: Array,
) -> None:
    """Write the distances under a gap rule for the rows of x from `first` on. `out` holds the sums so far."""
    for row in range(first, first + len(out)):
        sums, size = out[row - first], sizes[row]
        _add_shared(rule, p, x, row, columns, sums)
        if rule == LARGEST:  # the larger peak is the answer, unless a shared column reaches it
            for other in range(len(sums)):
                peak = max(size, other_sizes[other])
                sums[other] = peak if sums[other] < peak else _merged(rule, p, 1.0, x, row, y, other)
        elif rule == POWER:
            for other in range(len(sums)):
                total = size + other_sizes[other] - sums[other]
                if total > max(_CANCELLED * (size + other_sizes[other]), 1e-280) and total < np.inf:
                    sums[other] = total ** (1 / p)
                else:  # in units of the largest difference, whose powers neither overflow nor vanish
                    scale = _merged(LARGEST, p, 1.0, x, row, y, other)
                    sums[other] = scale * _merged(rule, p, scale, x, row, y, other) ** (1 / p) if scale else 0.0
        else:
            doubtful = 0
            for other in range(len(sums)):
                sums[other] = size + other_sizes[other] - sums[other]
                doubtful += sums[other] < _CANCELLED * (size + other_sizes[other])
            for other in range(len(sums) if doubtful else 0):
                if sums[other] < _CANCELLED * (size + other_sizes[other]):
                    sums[other] = _merged(rule, p, 1.0, x, row, y, other)
            for other in range(len(sums) if root else 0):
                sums[other] = np.sqrt(sums[other])


@inline
def _distance(formula: int, shared: float, size: float, other_size: float, highest: float) -> float:
    distance = 1.0 - similarity(formula, shared, size, other_size)
    return 0.0 if distance < ROUNDING else min(distance, highest)


@inline
def _to_distances(formula: int, shared: Array, size: float, other_sizes: Array, highest: float) -> None:
    for other in range(len(shared)):
        shared[other] = _distance(formula, shared[other], size, other_sizes[other], highest)


@kernel
def to_distances(formula: int, shared: Array, sizes: Array, other_sizes: Array, highest: float) -> None:
    """Turn what pairs share into their distances, in place. No size is zero."""
    for row in range(len(shared)):
        _to_distances(formula, shared[row], sizes[row], other_sizes, highest)


@kernel
def fill_similar(
    rule: int,
    formula: int,
    highest: float,
    x: CsrArrays,
    own: Sizes,
    columns: CsrArrays,
    others: Sizes,
    first: int,
    out: Array,
) -> None:
    """Write the distances under a similarity for the rows of x from `first` on. `out` holds the sums so far."""
    for row in range(first, first + len(out)):
        sums = out[row - first]
        _add_shared(rule, 0.0, x, row, columns, sums)
        for other in range(len(others.offsets)):
            sums[other] -= own.offsets[row] * others.offsets[other]
        _to_distances(formula, sums, own.sizes[row], others.sizes, highest)


@inline
def _is_ordinary(rule: int, value: float) -> bool:
    return (value == 0) | (1e-50 < (value if rule == MINIMUM else abs(value)) < 1e50)


@kernel
def measure_pair(x: Array, y: Array, rule: int, formula: int, is_binary: bool, highest: float) -> float:
    """Compare two dense vectors: their distance under a similarity's formula or, if `formula` is -1, their gaps.

    Returns NaN if any value is too large, too small or otherwise in need of the general path.
    """
    total = size = other_size = 0.0
    for place in range(len(x)):
        a, b = x[place], y[place]
        if not (_is_ordinary(rule, a) and _is_ordinary(rule, b)):
            return np.nan
        if is_binary:
            a, b = 1.0 * (a != 0), 1.0 * (b != 0)
        if rule == PRODUCT:
            total, size, other_size = total + a * b, size + a * a, other_size + b * b
        elif rule == MINIMUM:
            total, size, other_size = total + min(a, b), size + a, other_size + b
        elif a != b:
            total = max(total, abs(a - b)) if rule == LARGEST else total + _gap(rule, 0.0, a, b)
    if formula < 0:
        return total
    if formula == COSINE:
        size, other_size = np.sqrt(size), np.sqrt(other_size)
    return _distance(formula, total, size, other_size, highest) if total else 1.0
