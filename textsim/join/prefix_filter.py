"""The join's two filters, which rule out most pairs before they are scored.

Prefix filter (AllPairs, L2AP): each term has a list of the rows that could still reach the threshold with that term as
their first in common. A list is sorted so that, in any pair, the earlier row has the tighter condition. That row must
be *indexed*, while the later one only *probes*.

Sketches: each row gets a few bytes, whose dot product bounds what two rows share. Terms are hashed into buckets, and a
byte holds the square root of its bucket's share of the row's mass, rounded up. By Cauchy-Schwarz,
shared <= dot x sqrt(mass x other mass), for products of weights and for their minima alike.
"""

from typing import NamedTuple

import numpy as np

from textsim.join.rows import JoinRows, mass_at, score_by_mass
from textsim.metrics.formulas import COSINE, shared_needed
from textsim.runtime.bits import LANES, float_bits
from textsim.runtime.buffers import aligned_zeros
from textsim.runtime.compiler import Array, inline, kernel
from textsim.runtime.threads import map_threads, share_out

SLACK = 1 - 1e-5  # bounds must err on the side of looking, also after rounding to float32
TOP_BYTE = 254.0
_BUCKETS_PER_TERM = 2, 8  # at least and at most
_MOST_BUCKETS = 2048


class Entries(NamedTuple):
    """The terms' lists, end to end. An entry is one row in one term's list."""

    keys: Array  # the term, above the float32 bits of the order within its list
    rows: Array
    offsets: Array  # of the term in its row
    rests: Array  # the share of the row's mass from this term on
    indexed: Array


class Plan(NamedTuple):
    """Which entries to compare: probe i is compared with `indexed[firsts[i]:lasts[i]]`."""

    probes: Array
    firsts: Array
    lasts: Array
    indexed: Array


@kernel
def _list_entries(rows: JoinRows, threshold: float, first: int, last: int) -> Entries:
    room, count, measure = rows.bounds[last] - rows.bounds[first], 0, rows.measure
    keys, owners, offsets = np.empty(room, np.int64), np.empty(room, np.int32), np.empty(room, np.int32)
    rests, indexed = np.empty(room, np.float32), np.empty(room, np.bool_)
    for row in range(first, last):
        mass = rest = rows.masses[row]
        for place in range(rows.bounds[row], rows.bounds[row + 1]):
            rest_bound = max(rest, 0.0) + mass * 1e-9  # the subtractions below round
            # The best partner is the rest of the row itself.
            if score_by_mass(measure, rest_bound, mass, rest_bound) < threshold * SLACK:
                break
            order = float_bits(np.float32(mass / rest_bound if measure == COSINE else mass))
            keys[count] = np.int64(rows.terms[place]) << 32 | order
            owners[count], offsets[count], rests[count] = row, place - rows.bounds[row], rest_bound / mass
            indexed[count] = score_by_mass(measure, rest_bound, mass, mass) >= threshold * SLACK
            rest -= mass_at(rows, place)
            count += 1
    return Entries(keys[:count], owners[:count], offsets[:count], rests[:count], indexed[:count])


def list_entries(rows: JoinRows, threshold: float) -> Entries:
    """Put each row in the lists of its prefix terms, and sort the lists."""
    parts = map_threads(lambda block: _list_entries(rows, threshold, *block), share_out(rows.bounds, 500_000))
    entries = Entries(*map(np.concatenate, zip(*parts, strict=True)))
    order = np.argsort(entries.keys)
    return Entries(*map_threads(lambda array: array.take(order), entries, None if len(order) > 200_000 else 1))


@inline
def _too_small(rows: JoinRows, threshold: float, mass: float, other_mass: float) -> bool:
    return rows.measure != COSINE and other_mass < shared_needed(rows.measure, threshold, mass, other_mass)


@inline
def _too_little_left(
    rows: JoinRows, threshold: float, mass: float, rest: float, other_mass: float, other_rest: float
) -> bool:
    if rows.measure == COSINE:
        return rest * other_rest < threshold * threshold
    return rest * mass < shared_needed(rows.measure, threshold, mass, other_mass)


@kernel
def plan_probes(rows: JoinRows, entries: Entries, threshold: float, probing: Array, indexing: Array) -> Plan:
    """For each entry that `probing` marks, find the range of earlier entries marked by `indexing` that may match it."""
    room = len(entries.keys)
    probes, firsts, lasts = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    indexed, masses, rests = np.empty(room, np.int64), np.empty(room), np.empty(room, np.float32)
    count = size = first = 0
    threshold *= SLACK
    for entry in range(room):
        if entry > 0 and entries.keys[entry] >> 32 != entries.keys[entry - 1] >> 32:
            first = size
        mass, rest = 1.0 if rows.measure == COSINE else rows.masses[entries.rows[entry]], entries.rests[entry]
        if probing[entry]:
            while first < size and _too_small(rows, threshold, mass, masses[first]):
                first += 1
            low, high = first, size
            while low < high:
                middle = (low + high) >> 1
                late = _too_little_left(rows, threshold, mass, rest, masses[middle], rests[middle])
                low, high = (low, middle) if late else (middle + 1, high)
            probes[count], firsts[count], lasts[count] = entry, first, low
            count += low > first
        indexed[size], masses[size], rests[size] = entry, mass, rest
        size += indexing[entry]
    return Plan(probes[:count], firsts[:count], lasts[:count], indexed[:size])


class Sketches(NamedTuple):
    width: int
    values: Array  # row after row


@kernel
def _fill_sketches(rows: JoinRows, sketches: Sketches, first: int, last: int) -> None:
    sums = np.zeros(sketches.width)
    for row in range(first, last):
        scale = TOP_BYTE * TOP_BYTE * 1.0001 / rows.masses[row]
        # Neighbouring terms are about equally frequent, so the frequent ones get a bucket each.
        for place in range(rows.bounds[row], rows.bounds[row + 1]):
            sums[np.uint64(rows.terms[np.uint64(place)] & sketches.width - 1)] += mass_at(rows, place) * scale + 1e-6
        values = sketches.values[row * sketches.width :]
        for bucket in range(sketches.width):
            values[bucket] = np.int32(np.ceil(np.sqrt(np.float32(sums[bucket]))))
            sums[bucket] = 0


def sketch_rows(rows: JoinRows, threshold: float) -> Sketches:
    """Sketch each row. A lower threshold gets more buckets, since chance collisions add to every bound."""
    count, (fewest, most) = len(rows.masses), _BUCKETS_PER_TERM
    needed = max(shared_needed(rows.measure, threshold, 1.0, 1.0), 0.1)
    wanted = int(min(max(1.25 / needed**2, fewest), most) * len(rows.terms) / max(count, 1))
    width = min(max(1 << wanted.bit_length(), LANES), _MOST_BUCKETS)
    sketches = Sketches(width, aligned_zeros(count * width, np.uint8))
    map_threads(lambda block: _fill_sketches(rows, sketches, *block), share_out(rows.bounds, 200_000))
    return sketches
