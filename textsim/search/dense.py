"""Cosines with dense vectors. A byte for each value bounds them all from above, from a quarter of the memory."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textsim.runtime.bits import LANES
from textsim.runtime.compiler import Array, kernel
from textsim.runtime.threads import map_threads, thread_count

_BLOCK, _UNROLLED = 256, 4  # documents, and dimensions, that are summed at a time
_LEVELS = 4096
_NONE = np.zeros(0, np.int64)
_WORTH_A_THREAD = 4_000_000  # products


class Vectors(NamedTuple):
    """Row i is `steps[i]` times its bytes, but for a rest no longer than `errors[i]`."""

    rows: Array  # float32, of unit length or zero
    bytes: Array  # [block, dimension, row]
    steps: Array
    errors: Array


@kernel
def _quantise(vectors: Vectors) -> None:
    rounding = 1e-5 + vectors.rows.shape[1] * 2.0**-22  # of a sum in float32
    for row in range(len(vectors.rows)):
        values, peak, squares = vectors.rows[row], 0.0, 0.0
        for value in values:
            peak = max(peak, abs(value))
        if peak > 0:
            vectors.steps[row] = peak / 127
            for dimension in range(len(values)):
                byte = np.int8(np.floor(values[dimension] * (127 / peak) + 0.5))
                vectors.bytes[row // _BLOCK, dimension, row % _BLOCK] = byte
                squares += (values[dimension] - byte * np.float64(vectors.steps[row])) ** 2
            vectors.errors[row] = np.sqrt(squares) + rounding


def with_bounds(rows: Array) -> Vectors:
    count, dimensions = rows.shape
    bytes = np.zeros((-(-count // _BLOCK), dimensions + -dimensions % _UNROLLED, _BLOCK), np.int8)
    vectors = Vectors(rows, bytes, np.zeros(count, np.float32), np.zeros(count, np.float32))
    _quantise(vectors)
    return vectors


@kernel
def _bound_blocks(vectors: Vectors, first: int, last: int, queries: Array, uppers: Array, offset: int) -> None:
    sums, weights = np.empty(_BLOCK, np.float32), np.zeros((len(queries), vectors.bytes.shape[1]), np.float32)
    is_empty = np.ones(len(queries), np.bool_)
    for query in range(len(queries)):
        for dimension in range(queries.shape[1]):
            weights[query, dimension] = queries[query, dimension]
            is_empty[query] &= queries[query, dimension] == 0
    for block in range(first, last):
        start = block * _BLOCK
        steps, errors = vectors.steps[start : start + _BLOCK], vectors.errors[start : start + _BLOCK]
        for query in range(len(queries)):
            for row in range(_BLOCK):
                sums[row] = 0
            for dimension in range(0, weights.shape[1], _UNROLLED):
                a, b, c, d = weights[query, dimension : dimension + _UNROLLED]
                bytes = vectors.bytes[block, dimension : dimension + _UNROLLED]
                for row in range(_BLOCK):
                    sums[row] += (a * bytes[0, row] + b * bytes[1, row]) + (c * bytes[2, row] + d * bytes[3, row])
            target, length = uppers[query, offset + start :], np.float32(not is_empty[query])
            for row in range(len(steps)):
                target[row] = sums[row] * steps[row] + errors[row] * length


def upper_cosines(parts: Sequence[Vectors], queries: Array) -> Array:
    """[query, document], for queries of unit length or zero."""
    uppers, shares, offset = np.empty((len(queries), sum(len(part.rows) for part in parts)), np.float32), [], 0
    is_long = uppers.size * queries.shape[1] >= 2 * _WORTH_A_THREAD
    for part in parts:
        blocks, size = len(part.bytes), _WORTH_A_THREAD // (queries.size * _BLOCK) + 1
        shares += [
            (part, first, min(first + size, blocks), queries, uppers, offset) for first in range(0, blocks, size)
        ]
        offset += len(part.rows)
    map_threads(lambda share: _bound_blocks(*share), shares, thread_count() if is_long else 1)
    return uppers


@kernel
def highest_bounds(uppers: Array, allowed: Array, depth: int) -> tuple[Array, float]:
    """At least the `depth` allowed documents with the highest positive bounds, rising, and a bound on all others."""
    tally, documents = np.zeros(_LEVELS, np.int32), np.empty(len(uppers), np.int32)
    count = tallied = level = 0
    cut = np.float32(0)
    for block in range(len(allowed)):
        values, near = uppers[block * LANES : (block + 1) * LANES], 0
        for lane in range(len(values)):
            near += values[lane] > cut
        for lane in range(len(values) if near else 0):
            if values[lane] > cut and allowed[block] >> lane & 1:
                documents[count] = block * LANES + lane
                tally[int(np.ceil(min(values[lane], 1.0) * _LEVELS)) - 1] += 1
                count, tallied = count + 1, tallied + 1
        while tallied - tally[level] >= depth:
            tallied -= tally[level]
            level += 1
        cut = np.float32(level / _LEVELS)
    kept = 0
    for document in documents[:count]:
        documents[kept] = document
        kept += uppers[document] > cut
    return documents[:kept], level / _LEVELS


@kernel
def _fill_cosines(rows: Array, offset: int, query: Array, documents: Array, cosines: Array) -> None:
    for place, document in enumerate(documents):
        if offset <= document < offset + len(rows):
            total = 0.0
            for dimension in range(len(query)):
                total += np.float64(rows[document - offset, dimension]) * query[dimension]
            cosines[place] = min(max(total, 0.0), 1.0)


def exact_cosines(parts: Sequence[Vectors], query: Array, documents: Array) -> Array:
    """In float64, and from 0 to 1."""
    cosines, offset = np.empty(len(documents)), 0
    for part in parts:
        _fill_cosines(part.rows, offset, query, documents, cosines)
        offset += len(part.rows)
    return cosines


@kernel
def _greatest(values: Array, firsts: Array, ends: Array) -> Array:
    """For each row of `values`, the greatest in each range of columns, and at least 0."""
    greatest = np.zeros((len(values), len(firsts)), values.dtype)
    for row in range(len(values)):
        for item in range(len(firsts)):
            for column in range(firsts[item], ends[item]):
                greatest[row, item] = max(greatest[row, item], values[row, np.uint64(column)])
    return greatest


class VectorSet(NamedTuple):
    """The vectors of the items that are ranked: documents or passages. An item scores by the best of its vectors."""

    parts: Sequence[Vectors]
    firsts: Array | None = None  # item i has the vectors firsts[i]:ends[i]. None if it has just vector i
    ends: Array = _NONE
    offsets: Array = _NONE  # by vector: where its passage starts in the document

    def uppers(self, queries: Array) -> Array:
        """Bounds on the cosines, by [query, item]."""
        uppers = upper_cosines(self.parts, queries)
        return uppers if self.firsts is None else _greatest(uppers, self.firsts, self.ends)

    def cosines(self, query: Array, items: Array) -> Array:
        if self.firsts is None:
            return exact_cosines(self.parts, query, items)
        sizes = self.ends[items] - self.firsts[items]
        ends = np.cumsum(sizes)
        vectors = np.repeat(self.ends[items] - ends, sizes) + np.arange(sizes.sum())
        cosines: Array = _greatest(exact_cosines(self.parts, query, vectors)[None], ends - sizes, ends)[0]
        return cosines

    def are_positive(self, query: Array, uppers: Array) -> Array:
        """Whether each item's cosine is above 0. No bound is more than twice an error too high, so few are computed."""
        flags: Array = uppers > 2 * max((part.errors.max(initial=0) for part in self.parts), default=0)
        unsure = np.flatnonzero((uppers > 0) & ~flags).astype(np.int32)
        flags[unsure] = self.cosines(query, unsure) > 0
        return flags

    def passage_cosines(self, query: Array, document: int) -> tuple[Array, Array]:
        """The offsets of a document's passages that have a vector, and their cosines."""
        if self.firsts is None or not len(self.offsets):
            return _NONE, _NONE
        vectors = np.arange(self.firsts[document], self.ends[document])
        return self.offsets[vectors], exact_cosines(self.parts, query, vectors)

    def of_passages(self, documents: Array, offsets: Array) -> "VectorSet":
        """The same vectors, with some passages as the items. Vectors of whole documents serve all theirs."""
        if self.firsts is None:
            return VectorSet(self.parts, np.maximum(documents, 0), documents + 1)
        owners = np.repeat(np.arange(len(self.firsts)), self.ends - self.firsts)
        stored, wanted = owners << 32 | self.offsets, documents << 32 | offsets
        return VectorSet(self.parts, stored.searchsorted(wanted), stored.searchsorted(wanted, "right"))
