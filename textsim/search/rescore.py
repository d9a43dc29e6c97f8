"""Score some documents exactly, one term at a time."""

from typing import NamedTuple

import numpy as np

from textsim.runtime.bits import LANES, count_bits
from textsim.runtime.buffers import first_not_below
from textsim.runtime.compiler import Array, helper, inline, kernel
from textsim.search.impacts import ImpactIndex, impact_of, line_of, norm_of
from textsim.search.scoring import posting_value, score_of, size_of
from textsim.search.weights import UNKNOWN, WeightedQueries
from textsim.vectors.counts import Postings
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
def _count_in_column(index: ImpactIndex, measure: int, term: int, document: int, impact: int) -> int:
    """The impact is in the cache and the count is not. A small count is the only one that gives its impact."""
    if not isinstance(index.postings.counts[0], float):
        step, count = index.steps[term], 1
        norm = norm_of(index, measure, line_of(index, term, index.impact_damping), document)
        while count <= _LARGEST_GUESS and impact_of(posting_value(measure, count + 1, norm), step) <= impact:
            count += 1
        if count == 1 or (
            count <= _LARGEST_GUESS and impact_of(posting_value(measure, count - 1, norm), step) < impact
        ):
            return index.postings.counts.dtype.type(count)  # type: ignore[no-any-return]
    return index.postings.counts[_place_of(index.postings, term, document)]  # type: ignore[no-any-return]


@helper
def _find_counts(
    index: ImpactIndex, queries: WeightedQueries, entry: int, documents: Array, marks: Marks, rows: Array, counts: Array
) -> int:
    """List the rows of the documents that have an entry's term, with its counts there, and return how many they are."""
    term, postings, found = queries.terms[entry], index.postings, 0
    start, end, column = postings.bounds[term], postings.bounds[term + 1], index.column_of[term]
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
        impacts = index.columns[column]
        for row in range(len(documents)):
            rows[np.uint64(found)] = row
            found += impacts[np.uint64(documents[row])] != 0
        for hit in range(found if queries.caps[entry] != 1 else 0):
            document = documents[np.uint64(rows[hit])]
            counts[hit] = _count_in_column(index, queries.measure, term, document, impacts[np.uint64(document)])
    return found


@inline
def share_of(queries: WeightedQueries, entry: int, count: int, norm: float) -> float:
    weight, cap = queries.weights[entry], queries.caps[entry]
    return float(weight if cap == 1 else weight * min(cap, posting_value(queries.measure, count, norm)))


@helper
def score_exactly(
    index: ImpactIndex,
    queries: WeightedQueries,
    query: int,
    documents: Array,
    marks: Marks,
    rows: Array,
    counts: Array,
    sums: Array,
) -> None:
    """Leave the scores of some rising documents in `sums[:, 0]`. `rows` and `counts` have room for one more.

    A row of `sums` has the two parts of an exact sum, and how many entries of the query's phrase the document has.
    """
    for row in range(len(documents) - 1, -1, -1):
        block = np.uint64(documents[row] // LANES)
        marks.bits[block] |= 1 << documents[row] % LANES
        marks.firsts[block], sums[row, 0], sums[row, 1], sums[row, 2] = row, 0.0, 0.0, 0.0
    phrase_size = 0
    for entry in range(queries.bounds[query], queries.bounds[query + 1]):
        in_phrase = len(queries.in_phrase) > 0 and queries.in_phrase[entry]
        phrase_size += in_phrase
        if queries.terms[entry] == UNKNOWN:
            continue
        line = line_of(index, queries.terms[entry], index.damping)
        for hit in range(_find_counts(index, queries, entry, documents, marks, rows, counts)):
            at = np.uint64(rows[hit])
            share = share_of(queries, entry, counts[hit], norm_of(index, queries.measure, line, documents[at]))
            sums[at, 0], sums[at, 1] = add_exactly(sums[at, 0], sums[at, 1], share)
            sums[at, 2] += in_phrase
    for row in range(len(documents)):
        marks.bits[np.uint64(documents[row] // LANES)] = 0
        if phrase_size and sums[row, 2] == phrase_size:
            sums[row, 0], sums[row, 1] = add_exactly(sums[row, 0], sums[row, 1], queries.bonuses[query])
        size = size_of(queries.measure, index.sizes, documents[row])
        sums[row, 0] = score_of(queries.measure, sums[row, 0] + sums[row, 1], queries.sizes[query], size)


@kernel
def exact_scores(index: ImpactIndex, queries: WeightedQueries, query: int, documents: Array) -> Array:
    """`score_exactly`, for a caller that has no room prepared."""
    blocks, count = index.slots // LANES + 1, len(documents)
    marks, sums = Marks(np.zeros(blocks, np.int64), np.empty(blocks, np.int32)), np.empty((count, 3))
    rows, counts = np.empty(count + 1, np.int64), np.empty(count + 1, index.postings.counts.dtype)
    score_exactly(index, queries, query, documents, marks, rows, counts, sums)
    return sums[:, 0]
