"""Weigh the terms of queries, and score single documents exactly."""

from typing import NamedTuple

import numpy as np

from textsim.metrics.sparse import COSINE, WEIGHTED_JACCARD
from textsim.runtime.bits import choose, prefetch
from textsim.runtime.buffers import first_not_below
from textsim.runtime.compiler import Array, helper, inline, kernel
from textsim.search.lists import Lists, impact_of
from textsim.search.scoring import BM25, log_count, posting_value, score_of, size_of
from textsim.vectors.counting import Counts
from textsim.vectors.keys import MORPHS, SPACE_SHIFT, SPACES_PER_FIELD
from textsim.vectors.summing import add_exactly

UNKNOWN = -1
_NEARBY_KEYS = 16
_LARGEST_GUESS = 12


class Queries(NamedTuple):
    measure: int
    bounds: Array  # query i has the entries bounds[i]:bounds[i + 1]
    sizes: Array
    terms: Array  # by entry: the term's place in the lists
    weights: Array
    caps: Array
    origins: Array  # by entry: its place among the counted members


@inline
def find_term(postings: Counts, key: int) -> int:
    term, count = 0, len(postings.keys)
    while count > _NEARBY_KEYS:  # the last query has emptied the cache, so fetch both ways before choosing one
        half = count >> 1
        prefetch(postings.keys, term + (half >> 1))
        prefetch(postings.keys, term + half + (half >> 1))
        term = choose(postings.keys[np.uint64(term + half - 1)] < key, term + half, term)
        count -= half
    term = first_not_below(postings.keys, term, term + count, key)
    found = term < len(postings.keys) and postings.keys[term] == key
    return term if found and postings.bounds[term + 1] > postings.bounds[term] else UNKNOWN


@kernel
def weigh_queries(
    lists: Lists, measure: int, counted: Counts, term_ids: Array, query_count: int, strict: bool
) -> Queries:
    """`counted` has a row for each query: its morphs as places in `term_ids`, and its bigrams as keys.

    Cosine leaves out a term that the collection lacks, unless it is `strict`.
    """
    fields = len(lists.factors) // SPACES_PER_FIELD if measure == BM25 else 1
    room = len(counted.members) * fields
    bounds, sizes = np.empty(query_count + 1, np.int64), np.empty(query_count)
    terms, origins, weights, caps = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room), np.empty(room)
    entry = row = bounds[0] = 0
    for query in range(query_count):
        coarse = fine = 0.0
        if row < len(counted.keys) and counted.keys[row] == query:
            for origin in range(counted.bounds[row], counted.bounds[row + 1]):
                member, count = int(counted.members[origin]), counted.counts[origin]
                key = term_ids[member] if member >> SPACE_SHIFT == MORPHS else member
                for field in range(fields):
                    term = (
                        UNKNOWN
                        if key < 0
                        else find_term(lists.postings, key + (field * SPACES_PER_FIELD << SPACE_SHIFT))
                    )
                    idf = lists.unseen_idf if term == UNKNOWN else lists.idf[term]
                    if measure == BM25:
                        weight, cap, size = count * idf, np.inf, 0.0
                    elif measure == COSINE:
                        weight, cap = log_count(count) * idf * idf, np.inf
                        size = (log_count(count) * idf) ** 2 if strict or term != UNKNOWN else 0.0
                    else:
                        weight, cap = idf, log_count(count) if measure == WEIGHTED_JACCARD else 1.0
                        size = weight * cap
                    coarse, fine = add_exactly(coarse, fine, size)
                    if term != UNKNOWN and weight > 0:
                        terms[entry], weights[entry], caps[entry], origins[entry] = term, weight, cap, origin
                        entry += 1
            row += 1
        sizes[query] = np.sqrt(coarse + fine) if measure == COSINE else coarse + fine
        bounds[query + 1] = entry
    return Queries(measure, bounds, sizes, terms[:entry], weights[:entry], caps[:entry], origins[:entry])


@inline
def _place_of(postings: Counts, term: int, document: int) -> int:
    place = first_not_below(postings.members, postings.bounds[term], postings.bounds[term + 1], document)
    return place if place < postings.bounds[term + 1] and postings.members[place] == document else UNKNOWN


@inline
def _contribution(lists: Lists, queries: Queries, entry: int, document: int) -> float:
    term, postings, measure = queries.terms[entry], lists.postings, queries.measure
    if lists.column_of[term] >= 0:
        impact = lists.columns[lists.column_of[term], document]
    else:
        place = _place_of(postings, term, document)
        impact = np.uint8(0) if place == UNKNOWN else lists.impacts[place]
    if impact == 0 or queries.caps[entry] == 1:
        return float(queries.weights[entry] * (impact != 0))
    if isinstance(postings.counts[0], float):
        value = postings.counts[_place_of(postings, term, document)]
        return float(queries.weights[entry] * min(queries.caps[entry], value))
    # The impact is in the cache and the count is not. A small count is the only one that gives its impact.
    factors, step, count = lists.factors[postings.keys[term] >> SPACE_SHIFT], lists.steps[term], 1
    while impact_of(posting_value(measure, count + 1, factors, document), step) <= impact:
        count += 1
        if count > _LARGEST_GUESS:
            break
    if count > _LARGEST_GUESS or (
        count > 1 and impact_of(posting_value(measure, count - 1, factors, document), step) == impact
    ):
        count = postings.counts[_place_of(postings, term, document)]
    return float(queries.weights[entry] * min(queries.caps[entry], posting_value(measure, count, factors, document)))


@helper
def exact_score(lists: Lists, queries: Queries, query: int, document: int) -> float:
    coarse = fine = 0.0
    for entry in range(queries.bounds[query], queries.bounds[query + 1]):
        coarse, fine = add_exactly(coarse, fine, _contribution(lists, queries, entry, document))
    return score_of(
        queries.measure, coarse + fine, queries.sizes[query], size_of(queries.measure, lists.sizes, document)
    )


@kernel
def contributions(lists: Lists, queries: Queries, query: int, document: int) -> Array:
    """What each of a query's entries adds to what it shares with a document."""
    first = queries.bounds[query]
    shares = np.empty(queries.bounds[query + 1] - first)
    for offset in range(len(shares)):
        shares[offset] = _contribution(lists, queries, first + offset, document)
    return shares
