"""Score some documents exactly, one term at a time."""

from typing import NamedTuple

import numpy as np

from textsim.runtime.bits import LANES, count_bits
from textsim.runtime.buffers import first_not_below
from textsim.runtime.compiler import Array, helper, inline, kernel
from textsim.search.impacts import ImpactIndex, impact_of
from textsim.search.scoring import posting_value, score_of, size_of
from textsim.search.weights import UNKNOWN, WeightedQueries
from textsim.vectors.counts import CHANNEL_SHIFT, Postings
from textsim.vectors.weights import add_exactly

_LARGEST_GUESS = 12
# How many postings can be read through in the time that finding one document takes.
_POSTINGS_A_SEARCH, _POSTINGS_A_COLUMN = 24, 8


class Marks(NamedTuple):
    """Which documents are being scored, by blocks of LANES."""

    bits: Array  # all zero between queries
    firsts: Array  # where the block's first one stands among them


@inline
def _place_of(postings: Postings, term: int, document: int) -> int:
    place = first_not_below(postings.members, postings.bounds[term], postings.bounds[term + 1], document)
    return place if place < postings.bounds[term + 1] and postings.members[place] == document else UNKNOWN


@inline
def _count_in_column(lists: ImpactIndex, measure: int, term: int, factors: Array, document: int, impact: int) -> int:
    """The impact is in the cache and the count is not. A small count is the only one that gives its impact."""
    if not isinstance(lists.postings.counts[0], float):
        step, count = lists.steps[term], 1
        while (
            count <= _LARGEST_GUESS and impact_of(posting_value(measure, count + 1, factors, document), step) <= impact
        ):
            count += 1
        if count == 1 or (
            count <= _LARGEST_GUESS and impact_of(posting_value(measure, count - 1, factors, document), step) < impact
        ):
            return lists.postings.counts.dtype.type(count)  # type: ignore[no-any-return]
    return lists.postings.counts[_place_of(lists.postings, term, document)]  # type: ignore[no-any-return]


@helper
def _find_counts(
    lists: ImpactIndex, queries: WeightedQueries, entry: int, documents: Array, marks: Marks, rows: Array, counts: Array
) -> int:
    """List the rows of the documents that have an entry's term, with its counts there, and return how many they are."""
    term, postings, found = queries.terms[entry], lists.postings, 0
    start, end, column = postings.bounds[term], postings.bounds[term + 1], lists.column_of[term]
    if end - start < len(documents) * (_POSTINGS_A_SEARCH if column < 0 else _POSTINGS_A_COLUMN):
        for place in range(start, end):
            document = np.int64(postings.members[np.uint64(place)])
            rows[np.uint64(found)] = place
            found += marks.bits[np.uint64(document // LANES)] >> document % LANES & 1
        for hit in range(found):
            counts[hit], document = (
                postings.counts[np.uint64(rows[hit])],
                np.int64(postings.members[np.uint64(rows[hit])]),
            )
            block = np.uint64(document // LANES)
            rows[hit] = marks.firsts[block] + count_bits(marks.bits[block] & ~(-1 << document % LANES))
    elif column < 0:
        for row in range(len(documents)):
            place = min(first_not_below(postings.members, start, end, documents[row]), end - 1)
            rows[np.uint64(found)], counts[np.uint64(found)] = row, postings.counts[np.uint64(place)]
            found += postings.members[np.uint64(place)] == documents[row]
    else:
        impacts, factors = lists.columns[column], lists.factors[postings.keys[term] >> CHANNEL_SHIFT]
        for row in range(len(documents)):
            rows[np.uint64(found)] = row
            found += impacts[np.uint64(documents[row])] != 0
        for hit in range(found if queries.caps[entry] != 1 else 0):
            document = documents[np.uint64(rows[hit])]
            counts[hit] = _count_in_column(
                lists, queries.measure, term, factors, document, impacts[np.uint64(document)]
            )
    return found


@inline
def _share(queries: WeightedQueries, entry: int, count: int, factors: Array, document: int) -> float:
    weight, cap = queries.weights[entry], queries.caps[entry]
    return float(weight if cap == 1 else weight * min(cap, posting_value(queries.measure, count, factors, document)))


@helper
def score_exactly(
    lists: ImpactIndex,
    queries: WeightedQueries,
    query: int,
    documents: Array,
    marks: Marks,
    rows: Array,
    counts: Array,
    sums: Array,
) -> None:
    """Leave the scores of some rising documents in `sums[:, 0]`. `rows` and `counts` have room for one more."""
    for row in range(len(documents) - 1, -1, -1):
        block = np.uint64(documents[row] // LANES)
        marks.bits[block] |= 1 << documents[row] % LANES
        marks.firsts[block], sums[row, 0], sums[row, 1] = row, 0.0, 0.0
    for entry in range(queries.bounds[query], queries.bounds[query + 1]):
        factors = lists.factors[lists.postings.keys[queries.terms[entry]] >> CHANNEL_SHIFT]
        for hit in range(_find_counts(lists, queries, entry, documents, marks, rows, counts)):
            at = np.uint64(rows[hit])
            share = _share(queries, entry, counts[hit], factors, documents[at])
            sums[at, 0], sums[at, 1] = add_exactly(sums[at, 0], sums[at, 1], share)
    for row in range(len(documents)):
        marks.bits[np.uint64(documents[row] // LANES)] = 0
        size = size_of(queries.measure, lists.sizes, documents[row])
        sums[row, 0] = score_of(queries.measure, sums[row, 0] + sums[row, 1], queries.sizes[query], size)


@kernel
def exact_scores(lists: ImpactIndex, queries: WeightedQueries, query: int, documents: Array) -> Array:
    """`score_exactly`, for a caller that has no room prepared."""
    blocks, count = lists.slots // LANES + 1, len(documents)
    marks, sums = Marks(np.zeros(blocks, np.int64), np.empty(blocks, np.int32)), np.empty((count, 2))
    rows, counts = np.empty(count + 1, np.int64), np.empty(count + 1, lists.postings.counts.dtype)
    score_exactly(lists, queries, query, documents, marks, rows, counts, sums)
    return sums[:, 0]


@kernel
def contributions(lists: ImpactIndex, queries: WeightedQueries, query: int, document: int) -> Array:
    """What each of a query's entries adds to what it shares with a document."""
    first, postings = queries.bounds[query], lists.postings
    shares = np.zeros(queries.bounds[query + 1] - first)
    for entry in range(first, queries.bounds[query + 1]):
        term = queries.terms[entry]
        place = _place_of(postings, term, document)
        if place != UNKNOWN:
            factors = lists.factors[postings.keys[term] >> CHANNEL_SHIFT]
            shares[entry - first] = _share(queries, entry, postings.counts[place], factors, document)
    return shares
