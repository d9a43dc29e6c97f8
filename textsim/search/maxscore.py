"""Find the few documents that can be among the best k, from integer bounds on their scores.

Invariant: a document's sum of units is at least what it truly shares with the query, and at most `error` above it.
The bar is just under the k-th best lower bound so far, so a document whose upper bound is below the bar cannot matter.
"""

from typing import NamedTuple

import numpy as np

from textsim.runtime.bits import LANES, add_scaled, at_least, float_bits, lowest_bit, prefetch
from textsim.runtime.buffers import CACHE_LINE, first_not_below
from textsim.runtime.compiler import Array, helper, inline
from textsim.search.impacts import WINDOW, ImpactIndex
from textsim.search.scoring import BM25, score_of, shared_for, size_of
from textsim.search.weights import UNKNOWN, WeightedQueries
from textsim.vectors.weights import ERROR_PER_ADDEND

_UNROLLED = 8
# Costs, in postings added to the sums: of looking one document up in a list, and of clearing and scanning the sums.
_POSTINGS_A_SEARCH, _SLOTS_A_POSTING = 32, 16
# Lower bounds are tallied by the leading bits of their share of the highest possible score: 128 levels an octave.
LEVELS, _LEVEL_SHIFT = 2048, 16
_FIRST_LEVEL = (int(np.float32(1).view(np.int32)) >> _LEVEL_SHIFT) + 1 - LEVELS
_LEVEL_FLOORS = (np.arange(_FIRST_LEVEL, _FIRST_LEVEL + LEVELS, dtype=np.int32) << _LEVEL_SHIFT).view(np.float32)
_BEFORE_ROUNDING = 1 - 1e-6

# A row of `Workspace.sparse` or `.dense`. PLACE is a cursor into the postings, or a column.
MULTIPLIER, CAP, PLACE, END = range(4)


class Workspace(NamedTuple):
    sums: Array  # unsigned, for one window; all zero between windows
    budget: int  # the units that a query's terms may add up to, before rounding
    sparse: Array
    dense: Array  # in falling order of cap
    blocks: Array  # the starts of the window's blocks that are still in the running
    documents: Array  # the candidates, with upper bounds on their scores
    uppers: Array
    tally: Array  # by level


class Plan(NamedTuple):
    sparse_count: int
    dense_count: int
    scale: float  # units in 1.0
    sparse_units: int
    all_units: int
    slack: int  # for the rounding of exact scores
    error: int


@helper
def _plan(index: ImpactIndex, queries: WeightedQueries, query: int, space: Workspace) -> Plan:
    first, last = queries.bounds[query], queries.bounds[query + 1]
    total = 0.0
    for entry in range(first, last):
        if queries.terms[entry] != UNKNOWN:
            total += queries.weights[entry] * index.drift * index.steps[queries.terms[entry]] * 256
    scale = space.budget / max(total, 1e-12)
    sparse_count = dense_count = sparse_units = all_units = error = 0
    for entry in range(first, last):
        term, weight = queries.terms[entry], queries.weights[entry] * index.drift * scale
        if term == UNKNOWN:
            continue
        multiplier = int(weight * index.steps[term] * 256) + 1
        cap = int(min(multiplier, weight * queries.caps[entry])) + 1
        error += 1 if queries.caps[entry] == 1 else multiplier // 256 + 3
        if index.column_of[term] < 0:
            row = space.sparse[sparse_count]
            row[PLACE], row[END] = index.postings.bounds[term], index.postings.bounds[term + 1]
            sparse_count += 1
            sparse_units += cap
        else:
            place = dense_count
            while place > 0 and space.dense[place - 1, CAP] < cap:
                for field in range(END):
                    space.dense[place, field] = space.dense[place - 1, field]
                place -= 1
            row = space.dense[place]
            row[PLACE] = index.column_of[term]
            dense_count += 1
        row[MULTIPLIER], row[CAP] = multiplier, cap
        all_units += cap
    slack = 1 + int((last - first) * ERROR_PER_ADDEND * scale)
    return Plan(sparse_count, dense_count, scale, sparse_units, all_units, slack, error + slack)


@inline
def _units(impact: int, multiplier: int, cap: int) -> int:
    """What `add_scaled` adds, for one impact. For an impact of 0 it is a unit too high."""
    return min((impact * multiplier >> 8) + 1, cap)


@inline
def _add_posting(documents: Array, impacts: Array, place: np.uint64, multiplier: int, cap: int, sums: Array) -> None:
    sums[documents[place] & np.uint32(WINDOW - 1)] += _units(impacts[place], multiplier, cap)


@helper
def _add_postings(documents: Array, impacts: Array, rows: Array, base: int, sums: Array) -> None:
    for row in rows:
        place, end, multiplier, cap = row[PLACE], row[END], row[MULTIPLIER], row[CAP]
        if place < end and documents[place] < base:  # the window before was passed over
            place = first_not_below(documents, place, end, base)
        while place + _UNROLLED <= end and documents[np.uint64(place + _UNROLLED - 1)] < base + WINDOW:
            for step in range(_UNROLLED):
                _add_posting(documents, impacts, np.uint64(place + step), multiplier, cap, sums)
            place += _UNROLLED
        while place < end and documents[np.uint64(place)] < base + WINDOW:
            _add_posting(documents, impacts, np.uint64(place), multiplier, cap, sums)
            place += 1
        # The next window will take about as many postings again.
        reach = min(place - row[PLACE], 512) + CACHE_LINE
        row[PLACE] = place
        for ahead in range(place + CACHE_LINE // 4, place + reach, CACHE_LINE // 4):
            prefetch(documents, ahead)
        for ahead in range(place + CACHE_LINE, place + reach + CACHE_LINE, CACHE_LINE):
            prefetch(impacts, ahead)


@helper
def _blocks_reaching(sums: Array, allowed: Array, limit: int, blocks: Array) -> int:
    """List the starts of the window's blocks in which an allowed document has `limit` units."""
    count = 0
    for block in range(len(allowed)):
        blocks[np.uint64(count)] = block * LANES
        count += at_least(sums, block * LANES, limit) & allowed[block] != 0
    return count


@helper
def _add_column(column: Array, row: Array, limit: int, sums: Array, allowed: Array, blocks: Array) -> int:
    """Add a column to the listed blocks, and keep on the list those in which a document then has `limit` units."""
    multiplier, cap, count = row[MULTIPLIER], row[CAP], 0
    for start in blocks:
        prefetch(column, start)
    for start in blocks:
        add_scaled(sums, column, start, multiplier, cap)
        blocks[np.uint64(count)] = start
        count += at_least(sums, start, limit) & allowed[np.uint64(start) // np.uint64(LANES)] != 0
    return count


@inline
def _column_units(index: ImpactIndex, row: Array, window: int) -> int:
    return _units(index.column_peaks[row[PLACE], window], row[MULTIPLIER], row[CAP])


@inline
def _units_needed(queries: WeightedQueries, query: int, plan: Plan, bar: float, size: float) -> int:
    units = shared_for(queries.measure, bar, queries.sizes[query], size) * plan.scale
    return max(int(min(units, 2.0**31 - 1)) - plan.slack, 1)


@helper
def is_quicker_to_score_all(index: ImpactIndex, queries: WeightedQueries, query: int, allowed_count: int) -> bool:
    """Whether so few documents are allowed that bounding their scores would take longer than working them out."""
    bounding, scoring = 0, allowed_count
    for term in queries.terms[queries.bounds[query] : queries.bounds[query + 1]]:
        if term != UNKNOWN:
            is_sparse = index.column_of[term] < 0
            bounding += index.postings.bounds[term + 1] - index.postings.bounds[term] if is_sparse else 0
            scoring += allowed_count * (_POSTINGS_A_SEARCH if is_sparse else _POSTINGS_A_SEARCH // 3)
    return scoring <= bounding + index.slots // _SLOTS_A_POSTING


@helper
def list_allowed(allowed: Array, documents: Array) -> int:
    """Put the documents of a bit mask in `documents`, rising, and return their number."""
    count = 0
    for block in range(len(allowed)):
        bits = allowed[block]
        while bits:
            documents[count] = block * LANES + lowest_bit(bits)
            bits, count = bits & bits - 1, count + 1
    return count


@helper
def find_candidates(
    index: ImpactIndex, queries: WeightedQueries, query: int, k: int, allowed: Array, bar: float, space: Workspace
) -> int:
    """Put the candidates in the workspace, rising, and return their number. `allowed` has a bit per document."""
    plan = _plan(index, queries, query, space)
    measure, query_size, sums, tally = queries.measure, queries.sizes[query], space.sums, space.tally
    unit = 1 / plan.scale
    least_unit = unit / (index.drift * index.drift)  # a value may have fallen as far as the plan allows it to rise
    highest = (plan.all_units + 1) * unit if measure == BM25 else 1.0
    for level in range(LEVELS):
        tally[level] = 0
    count = bar_level = tallied = 0  # so many lower bounds are at the bar's level or above
    lowest_level = LEVELS
    for window in range(len(index.window_sizes)):
        base = window * WINDOW
        allowed_here = allowed[base // LANES : (base + WINDOW) // LANES]
        needed, to_come = _units_needed(queries, query, plan, bar, index.window_sizes[window]), 0
        for row in range(plan.dense_count):
            to_come += _column_units(index, space.dense[row], window)
        if plan.sparse_units + to_come < needed:
            continue

        # MaxScore, block by block: a block drops out as soon as the columns to come cannot lift any of it to the bar.
        _add_postings(index.postings.members, index.impacts, space.sparse[: plan.sparse_count], base, sums)
        blocks = _blocks_reaching(sums, allowed_here, max(needed - to_come, 0), space.blocks)
        for row in range(plan.dense_count):
            dense = space.dense[row]
            to_come -= _column_units(index, dense, window)
            column = index.columns[dense[PLACE]][base:]
            blocks = _add_column(column, dense, max(needed - to_come, 0), sums, allowed_here, space.blocks[:blocks])

        for start in space.blocks[:blocks]:
            block = (base + start) // LANES
            needed = _units_needed(queries, query, plan, bar, index.block_sizes[block])
            near = at_least(sums, start, needed) & allowed[block] if needed <= plan.all_units else 0
            while near:
                offset = start + lowest_bit(near)
                near &= near - 1
                units, size = np.int64(sums[offset]), size_of(measure, index.sizes, base + offset)
                upper = score_of(measure, (units + plan.slack) * unit, query_size, size)
                if upper >= bar:
                    space.documents[np.uint64(count)], space.uppers[np.uint64(count)] = base + offset, upper
                    count += 1
                    lower = score_of(measure, max((units - plan.error) * least_unit, 0.0), query_size, size)
                    level = (float_bits(np.float32(lower * (1 / highest))) >> _LEVEL_SHIFT) - _FIRST_LEVEL
                    if bar_level <= level < LEVELS:
                        tally[np.uint64(level)] += 1
                        tallied, lowest_level = tallied + 1, min(lowest_level, level)
            if tallied >= k:
                bar_level = max(bar_level, lowest_level)
                while tallied - tally[np.uint64(bar_level)] >= k:
                    tallied -= tally[np.uint64(bar_level)]
                    bar_level += 1
                bar = max(bar, _LEVEL_FLOORS[bar_level] * highest * _BEFORE_ROUNDING)
        for offset in range(len(allowed_here) * LANES):
            sums[offset] = 0
    kept = 0
    for place in range(count):
        space.documents[np.uint64(kept)] = space.documents[place]
        kept += space.uppers[place] >= bar
    return kept
