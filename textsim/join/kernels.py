"""The join's two kernels.

For high thresholds, `probe` bounds each planned pair by its sketches and scores the few that are left. For low ones,
where little can be pruned, `multiply` takes half a sparse product, a row at a time.
"""

from typing import NamedTuple

import numpy as np

from textsim.join.prefix_filter import SLACK, TOP_BYTE, Entries, Plan, Sketches
from textsim.join.rows import JoinRows, is_weighted, lowest_passing, score_by_mass, score_from, share, weight_at
from textsim.metrics.formulas import COSINE, OVERLAP, shared_needed
from textsim.runtime.bits import LANES, dot_bytes, prefetch
from textsim.runtime.buffers import doubled, first_not_below
from textsim.runtime.compiler import Array, inline, kernel

_AHEAD = 6
_BATCH = 16


class Edges(NamedTuple):
    """Pairs of rows, the lower number first."""

    firsts: Array
    seconds: Array
    scores: Array


class Forest(NamedTuple):
    """DBSCAN's clusters so far, which let the join skip pairs within one cluster.

    Rows with equal `parents` are connected core points. Another thread may be connecting more.
    """

    parents: Array
    min_samples: int


class Columns(NamedTuple):
    """The rows in column-major form: for each term, the rows that have it."""

    bounds: Array
    rows: Array
    weights: Array
    sizes: Array  # of the rows, as `similarity` takes them


@inline
def _previous_common(rows: JoinRows, start: int, place: int, other_start: int, other_place: int) -> bool:
    """Whether two rows share a term before these places. Looking backwards keeps all of a pair's visits linear."""
    while place > start and other_place > other_start:
        term, other_term = rows.terms[np.uint64(place - 1)], rows.terms[np.uint64(other_place - 1)]
        if term == other_term:
            return True
        place -= term > other_term
        other_place -= other_term > term
    return False


@inline
def _fetch_sketch(sketches: Sketches, row: int) -> None:
    for start in range(row * sketches.width, (row + 1) * sketches.width, LANES):
        prefetch(sketches.values, start)


@inline
def _dot(sketches: Sketches, row: int, other: int) -> int:
    total = 0
    for offset in range(0, sketches.width, LANES):
        total += dot_bytes(sketches.values, row * sketches.width + offset, other * sketches.width + offset)
    return total


@inline
def _may_pass(rows: JoinRows, entries: Entries, threshold: float, dot: int, row: int, other_entry: int) -> bool:
    """Whether the bound from two rows' sketches, whose product is `dot`, still allows the threshold."""
    bound, threshold = dot / (TOP_BYTE * TOP_BYTE), threshold * SLACK
    if rows.measure == COSINE:
        return bound >= threshold
    mass, other_mass = rows.masses[row], rows.masses[entries.rows[other_entry]]
    shared = min(bound * np.sqrt(mass * other_mass), entries.rests[other_entry] * other_mass)
    return bool(shared >= shared_needed(rows.measure, threshold, mass, other_mass))


@inline
def _past_run(labels: Array, ends: Array, slot: int, last: int) -> int:
    """Where a run of equal labels ends. `ends` remembers, so that no run is walked twice."""
    end = ends[slot]
    while end < last and labels[end] == labels[slot]:
        end = ends[end]
    ends[slot] = end
    return int(end)


@kernel
def probe(
    rows: JoinRows, entries: Entries, plan: Plan, sketches: Sketches, threshold: float, forest: Forest, room: int
) -> tuple[Edges, int]:
    """Score the plan's pairs. Returns those that reach the threshold, and an estimate of the work in terms compared.

    A pair is reported in the list of its first common term. `room` is the first size of the output arrays.

    Each of `plan.indexed` has a slot. Slots with equal labels are core points of one cluster, so a probe that has
    joined that cluster skips them all. This keeps the time linear even where every pair passes.
    """
    firsts, seconds, scores = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
    survivors, dots, size = np.empty(_BATCH, np.int64), np.empty(_BATCH, np.int64), len(plan.indexed)
    others, labels, ends = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int64)
    for each in range(size):
        others[each], ends[each] = entries.rows[plan.indexed[each]], each + 1
        labels[each] = forest.parents[others[each]]
    # Overlap aside, two rows need the smallest dot product when their masses are equal.
    least_dot = int(shared_needed(rows.measure, threshold * SLACK, 1.0, 1.0) * TOP_BYTE**2) * (rows.measure != OVERLAP)
    count = work = 0
    for number, entry in enumerate(plan.probes):
        ahead = min(number + _AHEAD, len(plan.probes) - 1)
        _fetch_sketch(sketches, entries.rows[plan.probes[ahead]])
        _fetch_sketch(sketches, others[plan.lasts[ahead] - 1])
        row, slot, last, count_before = entries.rows[entry], plan.firsts[number], plan.lasts[number], count
        label, has_joined = forest.parents[row], False
        while count + last - slot > len(scores):
            firsts, seconds, scores = doubled(firsts), doubled(seconds), doubled(scores)
        while slot < last:
            left = 0
            while slot < last and left < _BATCH:
                if labels[np.uint64(slot)] == label:
                    slot = _past_run(labels, ends, slot, last)
                    continue
                dot = _dot(sketches, row, others[np.uint64(slot)])
                survivors[np.uint64(left)], dots[np.uint64(left)] = slot, dot
                left += dot >= least_dot
                slot += 1
            for survivor in range(left):
                other_slot = survivors[survivor]
                other_entry, other, other_label = plan.indexed[other_slot], others[other_slot], labels[other_slot]
                if other_label == label or not _may_pass(rows, entries, threshold, dots[survivor], row, other_entry):
                    continue
                start, other_start = rows.bounds[row], rows.bounds[other]
                place, other_place = start + entries.offsets[entry], other_start + entries.offsets[other_entry]
                work += 8
                if _previous_common(rows, start, place, other_start, other_place):
                    # An earlier list reports this pair. With min_samples up to 2, a repeated edge does no harm, and
                    # joining its cluster now lets the probe skip many more pairs.
                    if has_joined or survivor < _BATCH - 1 or forest.min_samples > 2:
                        continue
                    place, other_place = start, other_start
                work += rows.bounds[row + 1] - place + rows.bounds[other + 1] - other_place
                score = score_from(rows, row, place, other, other_place)
                if score >= lowest_passing(threshold) and score > 0:
                    firsts[count], seconds[count], scores[count] = min(row, other), max(row, other), score
                    count += 1
                    is_core = count - count_before >= forest.min_samples - 1
                    if is_core and (forest.min_samples <= 2 or other_label != other):
                        label = labels[other_slot] = label if has_joined else other_label
                        has_joined = True
        if count > count_before:
            own = first_not_below(plan.indexed, np.int64(0), size, entry)
            if own < size and plan.indexed[own] == entry:
                labels[own] = label
    return Edges(firsts[:count], seconds[:count], scores[:count]), work


def columns_of(rows: JoinRows) -> Columns:
    from scipy import sparse

    weights = rows.weights if is_weighted(rows.measure) else np.ones(len(rows.terms))
    shape = len(rows.masses), rows.terms.max(initial=0) + 1
    by_term = sparse.csr_matrix((weights, rows.terms, rows.bounds), shape).tocsc()
    return Columns(
        by_term.indptr.astype(np.int64),
        by_term.indices.astype(np.uint32),
        by_term.data,
        np.sqrt(rows.masses) if rows.measure == COSINE else rows.masses,
    )


@kernel
def multiply(rows: JoinRows, columns: Columns, threshold: float, split: int, first: int, last: int, room: int) -> Edges:
    """Find the passing pairs of the rows `first:last` with later rows, from `split` on. `room` bounds their number."""
    firsts, seconds, scores = np.empty(room + 1, np.int32), np.empty(room + 1, np.int32), np.empty(room + 1)
    sums, starts, count = np.zeros(len(rows.masses)), np.empty(rows.bounds[last] - rows.bounds[first], np.int64), 0
    touched, measure = np.empty(len(sums) + 1, np.uint32), rows.measure
    sizes, loosened = columns.sizes, threshold * SLACK
    for row in range(first, last):
        lowest, work = max(row + 1, split), 0
        for offset, term in enumerate(rows.terms[rows.bounds[row] : rows.bounds[row + 1]]):
            starts[offset] = first_not_below(columns.rows, columns.bounds[term], columns.bounds[term + 1], lowest)
            work += columns.bounds[term + 1] - starts[offset]
        # With few products, note the rows that they reach; with many, it is quicker to look at every row.
        few, reached = work * 4 < len(sums) - lowest, 0
        for offset, term in enumerate(rows.terms[rows.bounds[row] : rows.bounds[row + 1]]):
            weight = weight_at(rows, rows.bounds[row] + offset)
            for place in range(starts[offset], columns.bounds[term + 1]):
                other = columns.rows[np.uint64(place)]
                if few:
                    touched[np.uint64(reached)] = other
                    reached += sums[other] == 0
                sums[other] += share(measure, weight, columns.weights[np.uint64(place)])
        for place in range(reached if few else len(sums) - lowest):
            other = touched[place] if few else np.uint32(lowest + place)
            shared, sums[other] = sums[other], 0.0
            if shared > shared_needed(measure, loosened, sizes[row], sizes[other]):  # spares a division
                score = score_by_mass(measure, shared, rows.masses[row], rows.masses[other])
                firsts[count], seconds[count], scores[count] = row, other, score
                count += score >= lowest_passing(threshold)
    return Edges(firsts[:count], seconds[:count], scores[:count])
