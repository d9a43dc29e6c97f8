"""Postings made ready for one measure: weights from the live documents, and a byte that bounds each posting."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textsim.metrics.formulas import COSINE, WEIGHTED_JACCARD
from textsim.runtime.bits import LANES
from textsim.runtime.buffers import aligned_zeros
from textsim.runtime.compiler import Array, inline, kernel
from textsim.runtime.threads import map_threads, share_out
from textsim.search.scoring import BM25, log_count, posting_value
from textsim.vectors.counts import CHANNEL_SHIFT, Postings
from textsim.vectors.weights import add_exactly, bm25_damping, bm25_idf, smooth_idf

WINDOW = 16384  # documents scored at a time: their sums stay in the first-level cache
TOP_IMPACT = 255
_DENSE_SHARE = 16  # a term in 1 document of this many is quicker as a byte for every document


class Collection(NamedTuple):
    """The documents to rank. One that is gone keeps its number, with no postings and no length."""

    lengths: Array  # [space, document]
    live_count: int
    id_bytes: Array  # UTF-8, each closed by a zero
    id_bounds: Array


class Bm25:
    """BM25's settings, and what they make of one collection, which every query of it shares."""

    def __init__(self, k1: float, b: float, channel_weights: Sequence[float], collection: Collection) -> None:
        self._k1, self._b, self.channel_weights, self._collection = k1, b, channel_weights, collection

    @cached_property
    def damping(self) -> Array:
        lengths = self._collection.lengths
        means = lengths.sum(axis=1, keepdims=True) / max(self._collection.live_count, 1)
        return np.asarray(bm25_damping(lengths, means, self._k1, self._b))


class ImpactIndex(NamedTuple):
    slots: int  # the documents, with those that are gone
    postings: Postings
    idf: Array  # by term
    unseen_idf: float
    factors: Array  # [space, document]: see `posting_value`
    sizes: Array  # by document: see `size_of`
    block_sizes: Array  # the smallest size in each LANES documents
    window_sizes: Array
    impacts: Array  # by posting: impact x step is above its value, by a step at most
    steps: Array  # by term
    column_of: Array  # by term: its row in `columns`, or -1
    columns: Array  # [column, document]: the impacts of a frequent term
    column_peaks: Array  # [column, window]
    id_bytes: Array
    id_bounds: Array


@inline
def impact_of(value: float, step: float) -> int:
    return int(np.int32(value * (1 / step)) + 1)


@kernel
def _sum_weights(postings: Postings, idf: Array, squared: bool, documents: int) -> Array:
    sums = np.zeros((documents, 2))
    for term in range(len(postings.keys)):
        for place in range(postings.bounds[term], postings.bounds[term + 1]):
            weight = log_count(postings.counts[np.uint64(place)]) * idf[term]
            row = sums[postings.members[np.uint64(place)]]
            row[0], row[1] = add_exactly(row[0], row[1], weight * weight if squared else weight)
    return sums


@kernel
def _fill_impacts(lists: ImpactIndex, measure: int, first_term: int, end_term: int) -> None:
    postings = lists.postings
    values = np.empty(lists.slots)
    for term in range(first_term, end_term):
        start, end = postings.bounds[term], postings.bounds[term + 1]
        documents, counts, impacts = postings.members[start:end], postings.counts[start:end], lists.impacts[start:end]
        factors, peak = lists.factors[postings.keys[term] >> CHANNEL_SHIFT], 0.0
        for place in range(len(documents)):
            values[place] = posting_value(measure, counts[place], factors, documents[place])
            peak = max(peak, values[place])
        step = lists.steps[term] = peak / (TOP_IMPACT - 0.001)
        for place in range(len(documents)):
            impacts[place] = impact_of(values[place], step)
        if lists.column_of[term] >= 0:
            column = lists.columns[lists.column_of[term]]
            for place in range(len(documents)):
                column[documents[place]] = impacts[place]


def build_impacts(postings: Postings, collection: Collection, measure: int, bm25: Bm25) -> ImpactIndex:
    """For BM25, `postings` may hold only some terms. The other measures need every morph of the main text."""
    slots, frequencies = collection.lengths.shape[1], np.diff(postings.bounds)
    idf, unseen_idf = smooth_idf(collection.live_count, frequencies), smooth_idf(collection.live_count, 0)
    factors, sizes = np.ones((1, 1)), None
    if measure == BM25:
        idf = bm25_idf(collection.live_count, frequencies) * np.take(
            bm25.channel_weights, postings.keys >> CHANNEL_SHIFT
        )
        factors = bm25.damping
    elif measure == COSINE:
        factors = np.sqrt(_sum_weights(postings, idf, True, slots) @ np.ones(2)).reshape(1, -1)
    elif measure == WEIGHTED_JACCARD:
        sizes = _sum_weights(postings, idf, False, slots) @ np.ones(2)
    else:
        idf, unseen_idf = np.ones(len(idf)), 1.0
        sizes = np.bincount(postings.members, minlength=slots).astype(np.float64)
    return bound_postings(postings, collection, measure, idf, unseen_idf, factors, sizes)


def bound_postings(
    postings: Postings,
    collection: Collection,
    measure: int,
    idf: Array,
    unseen_idf: float,
    factors: Array,
    sizes: Array | None,
) -> ImpactIndex:
    """Add the bounds to postings whose weights are settled. BM25 and cosine need no sizes."""
    slots, frequencies = len(collection.id_bounds) - 1, np.diff(postings.bounds)
    if sizes is None:
        sizes, block_sizes = np.ones(0), np.ones(-(-slots // LANES))
    else:
        sizes[sizes == 0] = 2.0**31  # an empty document must not lower its block's bound
        block_sizes = np.minimum.reduceat(sizes, np.arange(0, slots, LANES))
    dense = frequencies * _DENSE_SHARE >= max(slots, 1024)
    windows = np.arange(0, slots, WINDOW)
    height, width = int(dense.sum()), -(-slots // LANES) * LANES
    columns = aligned_zeros(height * width, np.uint8).reshape(height, width)
    lists = ImpactIndex(
        slots=slots,
        postings=postings,
        idf=idf,
        unseen_idf=float(unseen_idf),
        factors=factors,
        sizes=sizes,
        block_sizes=block_sizes,
        window_sizes=np.minimum.reduceat(block_sizes, windows // LANES),
        impacts=np.empty(len(postings.members), np.uint8),
        steps=np.empty(len(idf)),
        column_of=np.where(dense, np.cumsum(dense) - 1, -1),
        columns=columns,
        column_peaks=np.empty((len(columns), len(windows)), np.uint8),
        id_bytes=collection.id_bytes,
        id_bounds=collection.id_bounds,
    )
    map_threads(lambda terms: _fill_impacts(lists, measure, *terms), share_out(postings.bounds, 200_000))
    np.maximum.reduceat(columns, windows, axis=1, out=lists.column_peaks)
    return lists
