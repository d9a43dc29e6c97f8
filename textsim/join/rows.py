"""Sparse rows for the join: preparing them, scoring a pair exactly, and finding identical rows.

A term's *mass* is its squared weight for cosine, its weight for weighted Jaccard, and 1 for the set measures. A row's
mass is the sum over its terms.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from textsim.errors import InputError
from textsim.metrics.formulas import COSINE, WEIGHTED_JACCARD, similarity
from textsim.runtime.compiler import Array, inline, kernel
from textsim.runtime.threads import map_threads, share_out

_TOLERANCE = 1e-12
_BLOCK_ENTRIES = 150_000
_MIX = np.uint64(0x9E3779B97F4A7C15)


class JoinRows(NamedTuple):
    """Rows in CSR form. Terms are numbered from the rarest, and each row lists them, and is summed, in that order."""

    measure: int
    bounds: Array
    terms: Array
    weights: Array  # empty for the set measures
    masses: Array  # by row


@inline
def lowest_passing(threshold: float) -> float:
    """The lowest score that counts as reaching a threshold. It allows for rounding: 1 - 0.3 may exceed 7 / 10."""
    return threshold - _TOLERANCE


@inline
def is_weighted(measure: int) -> bool:
    return (measure == COSINE) | (measure == WEIGHTED_JACCARD)


@inline
def share(measure: int, weight: float, other_weight: float) -> float:
    """What one common term adds to the mass that two rows share."""
    return weight * other_weight if measure == COSINE else min(weight, other_weight)


@inline
def weight_at(rows: JoinRows, place: int) -> float:
    return float(rows.weights[np.uint64(place)]) if is_weighted(rows.measure) else 1.0


@inline
def mass_at(rows: JoinRows, place: int) -> float:
    return share(rows.measure, weight_at(rows, place), weight_at(rows, place))


@inline
def score_by_mass(measure: int, shared: float, mass: float, other_mass: float) -> float:
    """The score of two rows from their masses. Cosine takes a single square root, so identical rows score exactly 1."""
    if measure == COSINE:
        return similarity(measure, shared, np.sqrt(mass * other_mass), 1.0)
    return similarity(measure, shared, mass, other_mass)


@inline
def score_from(rows: JoinRows, row: int, place: int, other: int, other_place: int) -> float:
    """The score of two rows that share no term before the given places."""
    end, other_end, shared = rows.bounds[row + 1], rows.bounds[other + 1], 0.0
    while place < end and other_place < other_end:
        term, other_term = rows.terms[np.uint64(place)], rows.terms[np.uint64(other_place)]
        shared += share(rows.measure, weight_at(rows, place), weight_at(rows, other_place)) * (term == other_term)
        place += term <= other_term
        other_place += other_term <= term
    return score_by_mass(rows.measure, shared, rows.masses[row], rows.masses[other]) if shared else 0.0


@kernel
def score_pairs(rows: JoinRows, firsts: Array, seconds: Array) -> Array:
    """The score of each pair of rows `firsts[i]` and `seconds[i]`."""
    scores = np.empty(len(firsts))
    for pair in range(len(firsts)):
        row, other = firsts[pair], seconds[pair]
        scores[pair] = score_from(rows, row, rows.bounds[row], other, rows.bounds[other])
    return scores


@kernel
def _fill_rows(
    rows: JoinRows, matrix: tuple[Array, Array, Array], chosen: Array, ranks: Array, first: int, last: int
) -> None:
    """Copy the chosen rows with their terms in order of rank: a counting sort by term, and then back by row."""
    bounds, columns, values = matrix
    weighted, size = is_weighted(rows.measure), rows.bounds[last] - rows.bounds[first]
    cursors = np.zeros(len(ranks) + 1, np.int64)
    owners, sorted_values = np.empty(size, np.uint32), np.empty(size * weighted)
    for row in chosen[first:last]:
        for place in range(bounds[row], bounds[row + 1]):
            cursors[ranks[np.uint64(columns[np.uint64(place)])] + np.uint64(1)] += 1
    for term in range(len(ranks)):
        cursors[term + 1] += cursors[term]
    targets = np.empty(last - first, np.int64)
    for owner, row in enumerate(chosen[first:last]):
        targets[owner] = rows.bounds[first + owner]
        for place in range(bounds[row], bounds[row + 1]):
            term = ranks[np.uint64(columns[np.uint64(place)])]
            owners[np.uint64(cursors[term])] = owner
            if weighted:
                sorted_values[np.uint64(cursors[term])] = values[np.uint64(place)]
            cursors[term] += 1
    start = 0
    for term in range(len(ranks)):
        for place in range(start, cursors[term]):
            owner = owners[np.uint64(place)]
            rows.terms[np.uint64(targets[owner])] = term
            if weighted:
                rows.weights[np.uint64(targets[owner])] = sorted_values[np.uint64(place)]
            targets[owner] += 1
        start = cursors[term]
    for row in range(first, last):
        mass = 0.0
        for place in range(rows.bounds[row], rows.bounds[row + 1]):
            mass += mass_at(rows, place)
        rows.masses[row] = mass


def arrays_of(matrix: sparse.csr_matrix) -> tuple[Array, Array, Array]:
    """A matrix's bounds, columns and values, in the types that the kernels are compiled for."""
    wanted = zip((matrix.indptr, matrix.indices, matrix.data), (np.int64, np.int32, np.float64), strict=True)
    bounds, columns, values = (np.require(array, dtype, ["C", "W"]) for array, dtype in wanted)
    return bounds, columns, values


def rarity_ranks(frequencies: Array) -> Array:
    """Each term's rank, with 0 for the rarest."""
    ranks = np.empty(len(frequencies), np.uint32)
    ranks[np.argsort(frequencies, kind="stable")] = np.arange(len(frequencies))
    return ranks


def prepare_rows(matrix: sparse.csr_matrix, measure: int, chosen: Array, ranks: Array | None = None) -> JoinRows:
    """Convert the chosen rows of a checked matrix. By default, terms are ranked by their frequency in all its rows."""
    arrays = arrays_of(matrix)
    if ranks is None:
        ranks = rarity_ranks(np.bincount(arrays[1], minlength=matrix.shape[1]))
    bounds = np.concatenate([[0], np.cumsum(np.diff(arrays[0])[chosen])])
    rows = JoinRows(
        measure,
        bounds,
        np.empty(bounds[-1], np.int32),
        np.empty(bounds[-1] * is_weighted(measure)),
        np.empty(len(chosen)),
    )
    blocks = share_out(bounds, max(_BLOCK_ENTRIES, len(ranks)), per_thread=1 << 20)
    map_threads(lambda block: _fill_rows(rows, arrays, chosen.astype(np.int64, copy=False), ranks, *block), blocks)
    present = rows.masses[np.diff(bounds) > 0]
    limit = 1e150 if measure == COSINE else 1e37  # a product of two masses, or a mass as a float32
    if not (present.min(initial=1) > 1 / limit and present.max(initial=1) < limit):
        raise InputError("The matrix has values too large or too small to multiply. Scale it.")
    return rows


def take_rows(rows: JoinRows, chosen: Array) -> JoinRows:
    """Only the chosen rows, in the order given."""
    sizes = np.diff(rows.bounds)[chosen]
    bounds = np.concatenate([[0], np.cumsum(sizes)])
    places = np.arange(bounds[-1]) + np.repeat(rows.bounds[chosen] - bounds[:-1], sizes)
    weights = rows.weights[places] if is_weighted(rows.measure) else rows.weights
    return JoinRows(rows.measure, bounds, rows.terms[places], weights, rows.masses[chosen])


def set_apart(rows: JoinRows, parts: Array) -> JoinRows:
    """Give each part its own copy of every term, in the same order, so that rows of different parts share nothing."""
    keys = rows.terms.astype(np.int64) << 32 | np.repeat(parts, np.diff(rows.bounds))
    return rows._replace(terms=np.unique(keys, return_inverse=True)[1].astype(np.int32))


class Classes(NamedTuple):
    """Groups of identical rows, numbered in the order of their first rows."""

    of_row: Array
    firsts: Array
    sizes: Array


@kernel
def _hash_rows(bounds: Array, columns: Array, bits: Array, parts: Array, hashes: Array, first: int, last: int) -> None:
    for row in range(first, last):
        digest = np.uint64(parts[row]) * _MIX
        for place in range(bounds[row], bounds[row + 1]):
            value = bits[np.uint64(place)] if len(bits) else np.uint64(0)
            digest = (digest ^ digest >> np.uint64(29) ^ value) * _MIX + np.uint64(columns[np.uint64(place)] + 1) * _MIX
        hashes[row] = (digest ^ digest >> np.uint64(29)) * _MIX


@inline
def _same(bounds: Array, columns: Array, bits: Array, row: int, other: int) -> bool:
    size = bounds[row + 1] - bounds[row]
    if size != bounds[other + 1] - bounds[other]:
        return False
    for offset in range(size):
        here, there = bounds[row] + offset, bounds[other] + offset
        if columns[here] != columns[there] or (len(bits) > 0 and bits[here] != bits[there]):
            return False
    return True


@kernel
def _group_equal_rows(
    bounds: Array, columns: Array, bits: Array, parts: Array, hashes: Array, table: Array
) -> tuple[Array, Array]:
    """Each row's class, and each class's first row. `table` is a hash table of first rows + 1, of size 2**n."""
    of_row, firsts, count = np.empty(len(hashes), np.int64), np.empty(len(hashes), np.int64), 0
    for row in range(len(hashes)):
        other = -1
        if bounds[row + 1] > bounds[row]:
            slot = np.int64(hashes[row] >> np.uint64(32)) & len(table) - 1
            while table[slot]:
                other = table[slot] - 1
                if (
                    hashes[other] == hashes[row]
                    and parts[other] == parts[row]
                    and _same(bounds, columns, bits, row, other)
                ):
                    break
                other, slot = -1, slot + 1 & len(table) - 1
            table[slot] = (row if other < 0 else other) + 1
        if other < 0:
            of_row[row], firsts[count] = count, row
            count += 1
        else:
            of_row[row] = of_row[other]
    return of_row, firsts[:count]


def collapse_rows(matrix: sparse.csr_matrix, measure: int, parts: Array | None = None) -> Classes:
    """Group the rows that the measure cannot tell apart, within each part. Each empty row is a class of its own."""
    bounds, columns, values = arrays_of(matrix)
    count, bits = matrix.shape[0], values.view(np.uint64)[: None if is_weighted(measure) else 0]
    parts, hashes = np.zeros(count, np.int64) if parts is None else parts.astype(np.int64), np.empty(count, np.uint64)
    map_threads(lambda rows: _hash_rows(bounds, columns, bits, parts, hashes, *rows), share_out(bounds, 500_000))
    of_row, firsts = _group_equal_rows(
        bounds, columns, bits, parts, hashes, np.zeros(4 << count.bit_length(), np.int32)
    )
    return Classes(of_row, firsts, np.bincount(of_row, minlength=len(firsts)))
