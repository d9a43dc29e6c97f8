"""The best k documents for each query: bounds find the candidates, and only those are scored exactly."""

from typing import NamedTuple

import numpy as np

from textsim.runtime.bits import LANES
from textsim.runtime.buffers import aligned_zeros, doubled
from textsim.runtime.compiler import Array, helper, kernel
from textsim.runtime.threads import map_threads, share_out
from textsim.search.candidates import END, Workspace, find_candidates
from textsim.search.heap import Heap, offer, replace_top
from textsim.search.lists import WINDOW, Lists
from textsim.search.queries import Queries, exact_score

_WORTH_A_THREAD = 3_000_000  # queries x documents
_SHORT_QUERY = 1000  # up to this many terms, 16-bit sums are fine enough, and twice as quick


class Ranking(NamedTuple):
    documents: Array  # best first
    scores: Array
    sizes: Array  # by query


@helper
def _choose(
    lists: Lists, queries: Queries, query: int, allowed: Array, floor: float, heap: Heap, space: Workspace
) -> int:
    """Fill the heap with the query's best documents, and return its size."""
    count, bar = find_candidates(lists, queries, query, allowed, floor, heap, space)
    size = 0
    # The likeliest come first: their exact scores then rule out most of the others.
    for likely in range(1, -1, -1):
        for place in range(count):
            if space.uppers[place] < bar or (space.lowers[place] >= bar) != likely:
                continue
            if size < len(heap.scores) or space.uppers[place] >= heap.scores[0]:
                score = exact_score(lists, queries, query, space.documents[place])
                if score > 0 and score >= floor:
                    size = offer(heap, size, score, space.documents[place])
    return size


@kernel
def _rank_range(
    lists: Lists, queries: Queries, first: int, last: int, k: int, allowed: Array, floor: float, sums: Array
) -> Ranking:
    longest, slots = 0, len(lists.sizes)
    for query in range(first, last):
        longest = max(longest, queries.bounds[query + 1] - queries.bounds[query])
    space = Workspace(
        sums,
        2**16 - 2 * _SHORT_QUERY - 2 if sums.itemsize == 2 else 2**24 - 2,
        np.empty((longest, END + 1), np.int64),
        np.empty((longest, END + 1), np.int64),
        np.empty(WINDOW // LANES, np.int64),
        np.empty(slots, np.int32),
        np.empty(slots),
        np.empty(slots),
    )
    heap = Heap(np.empty(k), np.empty(k, np.int32), lists.id_bytes, lists.id_bounds)
    documents, scores, sizes = np.empty(k, np.int32), np.empty(k), np.empty(last - first, np.int64)
    total = 0
    for query in range(first, last):
        size = sizes[query - first] = _choose(lists, queries, query, allowed, floor, heap, space)
        if total + size > len(scores):
            documents, scores = doubled(documents), doubled(scores)
        for place in range(size - 1, -1, -1):
            documents[total + place], scores[total + place] = heap.documents[0], heap.scores[0]
            replace_top(heap, place, heap.scores[place], heap.documents[place])
        total += size
    return Ranking(documents[:total], scores[:total], sizes)


def rank(lists: Lists, queries: Queries, k: int, allowed: Array, floor: float = 0.0) -> Ranking:
    """For each query, the best k of the allowed documents whose scores are positive and at least `floor`."""
    count, slots = len(queries.sizes), len(lists.sizes)
    k = min(k, slots)
    if k == 0:
        return Ranking(np.zeros(0, np.int32), np.zeros(0), np.zeros(count, np.int64))

    def rank_range(first: int, last: int) -> Ranking:
        bounds = queries.bounds[first : last + 1]
        short = bounds[-1] - bounds[0] <= _SHORT_QUERY or np.diff(bounds).max() <= _SHORT_QUERY
        return _rank_range(
            lists, queries, first, last, k, allowed, floor, aligned_zeros(WINDOW, np.uint16 if short else np.uint32)
        )

    if count == 1:
        return rank_range(0, 1)
    ranges = share_out(np.arange(count + 1) * max(slots, 30_000), _WORTH_A_THREAD, per_thread=8)
    return Ranking(*map(np.concatenate, zip(*map_threads(lambda each: rank_range(*each), ranges), strict=True)))
