"""The impact index: postings made ready for one measure, each with a byte that bounds its value from above."""

from typing import NamedTuple

import numpy as np

from textsim.metrics.formulas import COSINE, WEIGHTED_JACCARD
from textsim.runtime.bits import LANES
from textsim.runtime.buffers import aligned_zeros
from textsim.runtime.compiler import Array, inline, kernel
from textsim.runtime.threads import map_threads, share_out
from textsim.search.scoring import BM25, log_count, posting_value
from textsim.vectors.counts import CHANNEL_SHIFT, Postings, length_channel
from textsim.vectors.weights import add_exactly, damping_line, smooth_idf

WINDOW = 16384  # documents scored at a time: their sums stay in the first-level cache
TOP_IMPACT = 255
_ROUNDING = 1 + 1e-9
_DENSE_SHARE = 16  # a term in 1 document of this many is quicker as a byte for every document


class Collection(NamedTuple):
    """The documents to rank. One that is gone keeps its number, and has no postings."""

    lengths: Array  # int32, by [channel, document]
    id_bytes: Array  # UTF-8, each closed by a zero. Without ids, a ranking leaves ties and the cut at k to its caller
    id_bounds: Array


class Statistics(NamedTuple):
    """What weights depend on beside document frequencies. They are those of the whole index, in one commit."""

    live_count: int
    channel_weights: Array
    damping: Array  # BM25's slope and intercept, by channel

    @classmethod
    def of(cls, live_count: int, tokens: Array, channel_weights: Array, k1: float, b: float) -> "Statistics":
        """`tokens` counts those of the live documents, by channel."""
        damping, tokens = np.empty((len(tokens), 2)), tokens[list(map(length_channel, range(len(tokens))))]
        damping[:, 0], damping[:, 1] = damping_line(tokens / max(live_count, 1), k1, b)
        return cls(live_count, channel_weights, damping)


class ImpactIndex(NamedTuple):
    """Under BM25 it can serve later commits too: see `at_commit`."""

    slots: int  # the documents, with those that are gone
    postings: Postings
    live_count: int
    channel_weights: Array
    damping: Array
    impact_damping: Array  # that from which the impacts were made
    drift: float  # by at most this factor, up or down, a posting's value differs from what it was then
    gone: Array  # the documents that have gone since then, rising
    idf: Array  # by term. BM25 works it out for each query
    unseen_idf: float
    lengths: Array
    norms: Array  # by document, for cosine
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

    def at_commit(self, statistics: Statistics, gone: Array) -> "ImpactIndex":
        """The same postings and impacts, for a commit with other documents. Bounds get the slack that they need."""
        old, new = self.impact_damping[:, 0].tolist(), statistics.damping[:, 0].tolist()
        drifts = [max(a / b, b / a) * _ROUNDING for a, b in zip(old, new, strict=True) if a != b]
        return self._replace(**statistics._asdict(), drift=max(drifts, default=1.0), gone=gone.astype(np.int32))


Line = tuple[int, float, float]  # the channel of the lengths, with the slope and the intercept of its damping


@inline
def line_of(index: ImpactIndex, term: int, damping: Array) -> Line:
    channel = length_channel(index.postings.keys[term] >> CHANNEL_SHIFT)
    return channel, damping[channel, 0], damping[channel, 1]


@inline
def norm_of(index: ImpactIndex, measure: int, line: Line, document: int) -> float:
    """See `posting_value`."""
    if measure == BM25:
        return float(index.lengths[np.uint64(line[0]), np.uint64(document)] * line[1] + line[2])
    return float(index.norms[np.uint64(document)]) if measure == COSINE else 1.0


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
def _fill_impacts(index: ImpactIndex, measure: int, first_term: int, end_term: int) -> None:
    postings = index.postings
    values = np.empty(index.slots)
    for term in range(first_term, end_term):
        start, end = postings.bounds[term], postings.bounds[term + 1]
        documents, counts, impacts = postings.members[start:end], postings.counts[start:end], index.impacts[start:end]
        line, peak = line_of(index, term, index.impact_damping), 0.0
        for place in range(len(documents)):
            values[place] = posting_value(measure, counts[place], norm_of(index, measure, line, documents[place]))
            peak = max(peak, values[place])
        step = index.steps[term] = peak / (TOP_IMPACT - 0.001)
        for place in range(len(documents)):
            impacts[place] = impact_of(values[place], step)
        if index.column_of[term] >= 0:
            column = index.columns[index.column_of[term]]
            for place in range(len(documents)):
                column[documents[place]] = impacts[place]


def build_impacts(postings: Postings, collection: Collection, measure: int, statistics: Statistics) -> ImpactIndex:
    """For BM25, `postings` may be those of some terms or documents. The other measures need all of the main text's."""
    slots, idf, unseen_idf, norms, sizes = collection.lengths.shape[1], np.zeros(0), 1.0, np.zeros(0), None
    if measure in (COSINE, WEIGHTED_JACCARD):
        idf = smooth_idf(statistics.live_count, np.diff(postings.bounds))
        unseen_idf = smooth_idf(statistics.live_count, 0)
        sums = _sum_weights(postings, idf, measure == COSINE, slots) @ np.ones(2)
        norms, sizes = (np.sqrt(sums), None) if measure == COSINE else (norms, sums)
    elif measure != BM25:
        idf, sizes = np.ones(len(postings.keys)), np.bincount(postings.members, minlength=slots).astype(np.float64)
    return bound_postings(postings, collection, measure, statistics, idf, unseen_idf, norms, sizes)


def bound_postings(
    postings: Postings,
    collection: Collection,
    measure: int,
    statistics: Statistics,
    idf: Array,
    unseen_idf: float,
    norms: Array,
    sizes: Array | None,
) -> ImpactIndex:
    """Add the bounds to postings whose weights are settled. BM25 and cosine need no sizes."""
    slots, frequencies = collection.lengths.shape[1], np.diff(postings.bounds)
    if sizes is None:
        sizes, block_sizes = np.ones(0), np.ones(-(-slots // LANES))
    else:
        sizes[sizes == 0] = 2.0**31  # an empty document must not lower its block's bound
        block_sizes = np.minimum.reduceat(sizes, np.arange(0, slots, LANES))
    dense = frequencies * _DENSE_SHARE >= max(slots, 1024)
    windows = np.arange(0, slots, WINDOW)
    height, width = int(dense.sum()), -(-slots // LANES) * LANES
    columns = aligned_zeros(height * width, np.uint8).reshape(height, width)
    index = ImpactIndex(
        slots=slots,
        postings=postings,
        **statistics._asdict(),
        impact_damping=statistics.damping,
        drift=1.0,
        gone=np.zeros(0, np.int32),
        idf=idf,
        unseen_idf=float(unseen_idf),
        lengths=collection.lengths,
        norms=norms,
        sizes=sizes,
        block_sizes=block_sizes,
        window_sizes=np.minimum.reduceat(block_sizes, windows // LANES),
        impacts=np.empty(len(postings.members), np.uint8),
        steps=np.empty(len(postings.keys)),
        column_of=np.where(dense, np.cumsum(dense) - 1, -1),
        columns=columns,
        column_peaks=np.empty((len(columns), len(windows)), np.uint8),
        id_bytes=collection.id_bytes,
        id_bounds=collection.id_bounds,
    )
    map_threads(lambda terms: _fill_impacts(index, measure, *terms), share_out(postings.bounds, 200_000))
    np.maximum.reduceat(columns, windows, axis=1, out=index.column_peaks)
    return index
