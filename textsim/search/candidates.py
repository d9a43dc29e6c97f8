"""Find the few documents that can be among the best k, from integer bounds on their scores.

Invariant: a document's sum of units is at least what it truly shares with the query, and at most `error` above it.
The bar is the k-th best lower bound so far, so a document whose upper bound is below the bar cannot matter.
"""

from typing import NamedTuple

import numpy as np

from textsim.runtime.bits import LANES, at_least, lowest_bit
from textsim.runtime.compiler import Array, helper, inline
from textsim.search.heap import NO_DOCUMENT, Heap, offer
from textsim.search.lists import TOP_IMPACT, WINDOW, Lists
from textsim.search.queries import Queries, first_not_below
from textsim.search.scoring import score_of, shared_for
from textsim.vectors.summing import ERROR_PER_ADDEND

_ALL_UNITS = 2.0**29
MOST_QUERY_TERMS = 4_000_000  # rounding each one up still leaves the sum within 32 bits
# MaxScore: columns that together add less than this share of the bar are read only for the documents near it.
_DEFERRED_SHARE = 0.45

# A row of `Workspace.sparse` or `.dense`. PLACE is a cursor into the postings, or a column.
MULTIPLIER, CAP, PLACE, END = range(4)


class Workspace(NamedTuple):
    sums: Array  # one window of int32, all zero between windows
    sparse: Array
    dense: Array  # in rising order of cap
    deferred: Array  # rows of `dense`
    documents: Array  # the candidates, with bounds on their scores
    uppers: Array
    lowers: Array


class Plan(NamedTuple):
    sparse_count: int
    dense_count: int
    scale: float  # units in 1.0
    sparse_units: int
    slack: int  # for the rounding of exact scores
    error: int


@helper
def _plan(lists: Lists, queries: Queries, query: int, space: Workspace) -> Plan:
    first, last = queries.bounds[query], queries.bounds[query + 1]
    total = 0.0
    for entry in range(first, last):
        total += queries.weights[entry] * lists.steps[queries.terms[entry]] * TOP_IMPACT
    scale = _ALL_UNITS / max(total, 1e-12)
    sparse_count = dense_count = sparse_units = error = 0
    for entry in range(first, last):
        term, weight = queries.terms[entry], queries.weights[entry] * scale
        multiplier = int(weight * lists.steps[term]) + 1
        cap = int(min(multiplier * TOP_IMPACT, weight * queries.caps[entry] + 1))
        error += 1 if queries.caps[entry] == 1 else multiplier + TOP_IMPACT
        if lists.column_of[term] < 0:
            row = space.sparse[sparse_count]
            row[PLACE], row[END] = lists.postings.bounds[term], lists.postings.bounds[term + 1]
            sparse_count += 1
            sparse_units += cap
        else:
            place = dense_count
            while place > 0 and space.dense[place - 1, CAP] > cap:
                for field in range(END):
                    space.dense[place, field] = space.dense[place - 1, field]
                place -= 1
            row = space.dense[place]
            row[PLACE] = lists.column_of[term]
            dense_count += 1
        row[MULTIPLIER], row[CAP] = multiplier, cap
    slack = 1 + int((last - first) * ERROR_PER_ADDEND * scale)
    return Plan(sparse_count, dense_count, scale, sparse_units, slack, error + slack)


@inline
def _units(impact: int, multiplier: int, cap: int) -> np.int32:
    return min(np.int32(np.int32(impact) * np.int32(multiplier)), np.int32(cap))


@helper
def _add_postings(documents: Array, impacts: Array, row: Array, base: int, sums: Array) -> None:
    place, end, multiplier, cap = row[PLACE], row[END], row[MULTIPLIER], row[CAP]
    if place < end and documents[place] < base:  # the window before was passed over
        place = first_not_below(documents, place, end, base)
    while place < end and documents[np.uint64(place)] < base + WINDOW:
        sums[documents[np.uint64(place)] & np.uint32(WINDOW - 1)] += _units(impacts[np.uint64(place)], multiplier, cap)
        place += 1
    row[PLACE] = place


@helper
def _add_column(column: Array, multiplier: int, cap: int, sums: Array) -> None:
    for offset in range(len(column)):
        sums[offset] += _units(column[offset], multiplier, cap)


@inline
def _column_units(lists: Lists, row: Array, window: int) -> int:
    return int(_units(lists.column_peaks[row[PLACE], window], row[MULTIPLIER], row[CAP]))


@inline
def _units_needed(queries: Queries, query: int, plan: Plan, bar: float, size: float) -> int:
    return int(min(shared_for(queries.measure, bar, queries.sizes[query], size) * plan.scale, 2.0**31 - 1)) - plan.slack


@helper
def find_candidates(
    lists: Lists, queries: Queries, query: int, allowed: Array, bar: float, heap: Heap, space: Workspace
) -> tuple[int, float]:
    """Fill the workspace's candidates, and return their number and the final bar. `allowed` has a bit per document."""
    plan = _plan(lists, queries, query, space)
    measure, query_size, sums = queries.measure, queries.sizes[query], space.sums
    count = heap_size = 0
    for window in range(len(lists.window_sizes)):
        base = window * WINDOW
        end = min(base + WINDOW, lists.columns.shape[1])
        needed = _units_needed(queries, query, plan, bar, lists.window_sizes[window])
        possible = plan.sparse_units
        for row in range(plan.dense_count):
            possible += _column_units(lists, space.dense[row], window)
        if possible < max(needed, 1):
            continue

        for row in range(plan.sparse_count):
            _add_postings(lists.postings.members, lists.impacts, space.sparse[row], base, sums)
        deferred_count = deferred_units = 0
        for row in range(plan.dense_count):
            dense = space.dense[row]
            if deferred_units + _column_units(lists, dense, window) <= needed * _DEFERRED_SHARE:
                deferred_units += _column_units(lists, dense, window)
                space.deferred[deferred_count] = row
                deferred_count += 1
            else:
                _add_column(lists.columns[dense[PLACE]][base:end], dense[MULTIPLIER], dense[CAP], sums)

        for block in range(base // LANES, end // LANES):
            start = block * LANES - base
            needed = _units_needed(queries, query, plan, bar, lists.block_sizes[np.uint64(block)])
            near = at_least(sums, start, max(needed - deferred_units, 1)) & allowed[np.uint64(block)]
            while near:
                offset = start + lowest_bit(near)
                near &= near - 1
                document, units = base + offset, int(sums[np.uint64(offset)])
                for place in range(deferred_count):
                    dense = space.dense[space.deferred[place]]
                    units += _units(lists.columns[dense[PLACE], np.uint64(document)], dense[MULTIPLIER], dense[CAP])
                if units < needed:
                    continue
                size = lists.sizes[np.uint64(document)]
                upper = score_of(measure, (units + plan.slack) / plan.scale, query_size, size)
                if upper < bar:
                    continue
                lower = score_of(measure, (units - plan.error) / plan.scale, query_size, size)
                space.documents[count], space.uppers[count], space.lowers[count] = document, upper, lower
                count += 1
                if lower > bar:
                    heap_size = offer(heap, heap_size, lower, NO_DOCUMENT)
                    bar = heap.scores[0] if heap_size == len(heap.scores) else bar
        for offset in range(end - base):
            sums[offset] = 0
    return count, bar
