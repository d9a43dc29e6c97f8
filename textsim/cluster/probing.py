"""The join's kernel for high thresholds: bound each planned pair by its sketches, and score the few that are left."""

from typing import NamedTuple

import numpy as np

from textsim.cluster.prefixes import SLACK, Entries, Plan
from textsim.cluster.rows import Rows, lowest_passing, score_from
from textsim.cluster.sketches import TOP_BYTE, Sketches
from textsim.metrics.sparse import COSINE, OVERLAP, shared_needed
from textsim.runtime.bits import LANES, dot_bytes, prefetch
from textsim.runtime.compiler import Array, inline, kernel

_AHEAD = 6


class Edges(NamedTuple):
    """Pairs of rows, the lower number first."""

    firsts: Array
    seconds: Array
    scores: Array


@inline
def _previous_common(rows: Rows, start: int, place: int, other_start: int, other_place: int) -> bool:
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
def _may_pass(rows: Rows, entries: Entries, threshold: float, dot: int, row: int, other_entry: int) -> bool:
    bound = dot / (TOP_BYTE * TOP_BYTE)
    if rows.measure == COSINE:
        return bound >= threshold
    mass, other_mass = rows.masses[row], rows.masses[entries.rows[other_entry]]
    shared = min(bound * np.sqrt(mass * other_mass), entries.rests[other_entry] * other_mass)
    return bool(shared >= shared_needed(rows.measure, threshold, mass, other_mass))


@kernel
def probe(
    rows: Rows, entries: Entries, plan: Plan, sketches: Sketches, threshold: float, joined: Array, room: int
) -> tuple[Edges, int]:
    """The plan's pairs that reach the threshold, each in the list of its first common term, and the terms compared.

    Rows with equal values in `joined`, unless that is empty, need no edge. Another thread may be changing it.
    """
    firsts, seconds, scores = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
    survivors, dots = np.empty(room + 1, np.int64), np.empty(room + 1, np.int64)
    # Overlap aside, two rows need the smallest dot product when their masses are equal.
    least_dot = int(shared_needed(rows.measure, threshold * SLACK, 1.0, 1.0) * TOP_BYTE**2) * (rows.measure != OVERLAP)
    count = work = 0
    for number, entry in enumerate(plan.probes):
        ahead = min(number + _AHEAD, len(plan.probes) - 1)
        _fetch_sketch(sketches, entries.rows[plan.probes[ahead]])
        _fetch_sketch(sketches, entries.rows[plan.indexed[plan.lasts[ahead] - 1]])
        row, left = entries.rows[entry], 0
        for other_entry in plan.indexed[plan.firsts[number] : plan.lasts[number]]:
            dot = _dot(sketches, row, entries.rows[np.uint64(other_entry)])
            survivors[np.uint64(left)], dots[np.uint64(left)] = other_entry, dot
            left += dot >= least_dot
        for survivor in range(left):
            other_entry = survivors[survivor]
            other = entries.rows[other_entry]
            if len(joined) > 0 and joined[row] == joined[other]:
                continue
            if not _may_pass(rows, entries, threshold * SLACK, dots[survivor], row, other_entry):
                continue
            start, other_start = rows.bounds[row], rows.bounds[other]
            place, other_place = start + entries.offsets[entry], other_start + entries.offsets[other_entry]
            work += 8
            if _previous_common(rows, start, place, other_start, other_place):
                continue
            work += rows.bounds[row + 1] - place + rows.bounds[other + 1] - other_place
            score = score_from(rows, row, place, other, other_place)
            firsts[count], seconds[count], scores[count] = min(row, other), max(row, other), score
            count += score >= lowest_passing(threshold) and score > 0
    return Edges(firsts[:count], seconds[:count], scores[:count]), work
