"""Sums along the rows and columns of a sparse matrix, each taken in the stored order."""

import numpy as np

from textsim.runtime.compiler import Array, kernel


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
    """In place. A row of zeros stays one."""
    for row in range(len(bounds) - 1):
        own, total = values[bounds[row] : bounds[row + 1]], 0.0
        for value in own:
            total += value * value if is_euclidean else abs(value)
        if total > 0:
            norm = np.sqrt(total) if is_euclidean else total
            for place in range(len(own)):
                own[place] /= norm
