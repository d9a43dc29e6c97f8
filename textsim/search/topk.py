"""The best k documents for each query: bounds find the candidates, and only those are scored exactly."""

from typing import NamedTuple

import numpy as np

from textsim.errors import InputError
from textsim.runtime.buffers import doubled
from textsim.runtime.compiler import Array, helper, kernel
from textsim.runtime.threads import map_threads, share_out
from textsim.search.candidates import END, MOST_QUERY_TERMS, Workspace, find_candidates
from textsim.search.heap import Heap, offer, replace_top
from textsim.search.lists import WINDOW, Lists
from textsim.search.queries import Queries, exact_score

_WORTH_A_THREAD = 3_000_000  # queries x documents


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
def _rank_range(lists: Lists, queries: Queries, first: int, last: int, k: int, allowed: Array, floor: float) -> Ranking:
    longest, slots = 0, len(lists.sizes)
    for query in range(first, last):
        longest = max(longest, queries.bounds[query + 1] - queries.bounds[query])
    space = Workspace(
        np.zeros(WINDOW, np.int32),
        np.empty((longest, END + 1), np.int64),
        np.empty((longest, END + 1), np.int64),
        np.empty(longest, np.int64),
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
    if len(queries.terms) > MOST_QUERY_TERMS and np.diff(queries.bounds).max() > MOST_QUERY_TERMS:
        raise InputError(f"A query has more than {MOST_QUERY_TERMS:,} distinct terms. Shorten it.")
    k = min(k, slots)
    if k == 0:
        return Ranking(np.zeros(0, np.int32), np.zeros(0), np.zeros(count, np.int64))
    if count == 1:
        return _rank_range(lists, queries, 0, 1, k, allowed, floor)
    ranges = share_out(np.arange(count + 1) * max(slots, 30_000), _WORTH_A_THREAD, per_thread=8)
    parts = map_threads(lambda each: _rank_range(lists, queries, *each, k, allowed, floor), ranges)
    return Ranking(*map(np.concatenate, zip(*parts, strict=True)))
