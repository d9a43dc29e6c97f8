"""For each query, a few rows with a high cosine. A query reads the postings of its rarest terms first, and stops early.

Every row that reaches `SURE` is weighed, since the terms left unread cannot lift a row that far. Weaker rows are found
within a fixed budget, so a name that has no match costs little more than one that has. The exact top-k of `search`
spends most of its time on just those rows.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from textsim.runtime.compiler import Array, helper, kernel
from textsim.runtime.threads import map_threads
from textsim.vectors.matrices import SparseRows

SURE, WELL_MATCHED = 0.65, 0.75
_FIRST_LOOK, _FURTHER = 0.75, 0.2  # the length of a query left unread at first; and at last, below the cosine sought
_POSTINGS_A_PLACE, _WEIGHED_A_PLACE, _LEVELS = 300, 4, 256
_QUERIES_A_TASK = 1000


class _Workspace(NamedTuple):
    sums: Array  # by row, over the terms read so far
    touched: Array  # the rows whose sums are not zero
    weights: Array  # the query's, by term
    levels: Array


class _Progress(NamedTuple):
    terms: int
    unread: float  # the length of the rest of the query
    rows: int


@helper
def _read(
    postings: SparseRows, terms: Array, space: _Workspace, at: _Progress, unread: float, budget: int
) -> _Progress:
    """Add up postings until no more than `unread` is left, and the next would overrun the budget."""
    place, squares, count = at.terms, at.unread**2, at.rows
    while place < len(terms):
        start, end, weight = (
            postings.indptr[terms[place]],
            postings.indptr[terms[place] + 1],
            space.weights[terms[place]],
        )
        budget -= end - start
        if budget < 0 and squares <= unread**2:
            break
        for entry in range(np.uint64(start), np.uint64(end)):
            row = np.uint64(postings.indices[entry])
            space.touched[np.uint64(count)] = row
            count += space.sums[row] == 0
            space.sums[row] += weight * postings.data[entry]
        place, squares = place + 1, squares - weight**2
    return _Progress(place, np.sqrt(max(squares, 0.0)), count)


@helper
def _cosine(rows: SparseRows, row: int, weights: Array) -> float:
    total = 0.0
    for entry in range(np.uint64(rows.indptr[row]), np.uint64(rows.indptr[row + 1])):
        total += rows.data[entry] * weights[np.uint64(rows.indices[entry])]
    return total


@helper
def _leader(space: _Workspace, count: int) -> int:
    leader, most = 0, 0.0
    for row in space.touched[:count]:
        if space.sums[np.uint64(row)] > most:
            leader, most = row, space.sums[np.uint64(row)]
    return leader


@helper
def _sum_needed(unread: float, cosine: float) -> float:
    """The least sum of a row that reaches `cosine`, were all the rest of it to lie along the rest of the query."""
    read = np.sqrt(1 - min(unread, 1.0) ** 2)
    return float(read * (read * cosine - unread * np.sqrt(1 - cosine**2)) - 1e-4)


@helper
def _sum_of_leaders(space: _Workspace, count: int, wanted: int) -> float:
    """A sum that at least `wanted` rows reach, and not many more."""
    space.levels[:] = 0
    for row in space.touched[:count]:
        space.levels[np.uint64(space.sums[np.uint64(row)] * (_LEVELS - 1))] += 1
    level = _LEVELS
    while level and wanted > 0:
        level -= 1
        wanted -= space.levels[level]
    return level / (_LEVELS - 1) - 1e-6


@helper
def _insert(found: Array, cosines: Array, row: int, cosine: float) -> None:
    """Put a row in its place, by falling cosine and then by number. The last one falls off."""
    place = len(found)
    while place and (cosine > cosines[place - 1] or (cosine == cosines[place - 1] and row < found[place - 1])):
        place -= 1
        if place + 1 < len(found):
            found[place + 1], cosines[place + 1] = found[place], cosines[place]
        found[place], cosines[place] = row, cosine


@kernel
def _shortlist(rows: SparseRows, postings: SparseRows, queries: SparseRows, margins: Array, found: Array) -> None:
    height, width = len(rows.indptr) - 1, len(postings.indptr) - 1
    sums, weights = np.zeros(height, np.float32), np.zeros(width, np.float32)
    space = _Workspace(sums, np.empty(height + 1, np.int32), weights, np.empty(_LEVELS, np.int32))
    cosines = np.empty(found.shape[1])
    for query in range(len(found)):
        entries = slice(queries.indptr[query], queries.indptr[query + 1])
        terms = queries.indices[entries]
        weights[terms] = queries.data[entries]
        terms = terms[np.argsort(postings.indptr[terms + 1] - postings.indptr[terms])]
        at = _read(postings, terms, space, _Progress(0, 1.0, 0), _FIRST_LOOK, 0)
        best = _cosine(rows, _leader(space, at.rows), weights)
        floor = best - margins[query] if best >= WELL_MATCHED else 0.0
        sought = max(floor, SURE)
        at = _read(
            postings, terms, space, at, sought - _FURTHER, _POSTINGS_A_PLACE * len(cosines) if floor < SURE else 0
        )
        needed = _sum_needed(at.unread, sought)
        if floor < SURE:
            needed = min(needed, _sum_of_leaders(space, at.rows, _WEIGHED_A_PLACE * len(cosines)))
        cosines[:] = floor
        for row in space.touched[: at.rows]:
            if sums[row] >= needed:
                _insert(found[query], cosines, row, _cosine(rows, row, weights))
            sums[row] = 0
        weights[terms] = 0


def shortlist(rows: sparse.csr_matrix, queries: sparse.csr_matrix, count: int, margins: Array) -> Array:
    """The numbers of each query's best `count` rows, padded with -1. Rows and queries have length 1, in float32.

    A query that is `WELL_MATCHED` may lack the rows that trail its best by more than its margin.
    """
    found = np.full((queries.shape[0], count), -1, np.int32)
    by_row, by_term = (SparseRows(each.data, each.indices, each.indptr) for each in (rows, rows.tocsc()))

    def run(start: int) -> None:
        end = start + _QUERIES_A_TASK
        part = SparseRows(queries.data, queries.indices, queries.indptr[start : end + 1])
        _shortlist(by_row, by_term, part, margins[start:end], found[start:end])

    map_threads(run, range(0, len(found), _QUERIES_A_TASK))
    return found
