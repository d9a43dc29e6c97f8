"""The best k documents for each query: bounds find the candidates, and only those are scored exactly."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from textsim.runtime.bits import LANES
from textsim.runtime.buffers import CACHE_LINE, before_cache_line, doubled
from textsim.runtime.compiler import Array, kernel
from textsim.runtime.threads import map_threads, share_out
from textsim.search.candidates import END, LEVELS, Workspace, find_candidates
from textsim.search.exact import Marks, score_exactly
from textsim.search.lists import WINDOW, Lists
from textsim.search.ordering import Scored, write_best
from textsim.search.queries import Queries

# Work is counted in documents passed over.
_WORTH_A_THREAD, _LEAST_WORK, _WORK_A_HIT, _DEEPEST = 3_000_000, 30_000, 300, 1000
_TERMS_A_PASS = 24
_SHORT_QUERY = 1000  # up to this many terms, 16-bit sums are fine enough, and twice as quick
_NARROW, _WIDE = np.zeros(0, np.uint16), np.zeros(0, np.uint32)


class Ranking(NamedTuple):
    documents: Array  # best first
    scores: Array
    sizes: Array  # by query

    def rows(self) -> list[slice]:
        """Each query's part of the documents and the scores."""
        return [slice(start, end) for start, end in pairwise(accumulate(self.sizes.tolist(), initial=0))]


@kernel
def _rank_range(
    lists: Lists, queries: Queries, first: int, last: int, k: int, allowed: Array, floor: float, like: Array
) -> Ranking:
    """The sums of bounds have the type of `like`."""
    longest, slots = 0, lists.slots
    for query in range(first, last):
        longest = max(longest, queries.bounds[query + 1] - queries.bounds[query])
    padded = np.zeros(min(WINDOW, len(allowed) * LANES) + CACHE_LINE, like.dtype)
    space = Workspace(
        padded[before_cache_line(padded) :],
        2**16 - 2 * _SHORT_QUERY - 2 if like.itemsize == 2 else 2**24 - 2,
        np.empty((longest, END + 1), np.int64),
        np.empty((longest, END + 1), np.int64),
        np.empty(WINDOW // LANES, np.int64),
        np.empty(slots, np.int32),
        np.empty(slots),
        np.empty(LEVELS, np.int32),
    )
    marks = Marks(np.zeros(len(allowed), np.int64), np.empty(len(allowed), np.int32))
    documents, scores, sizes = np.empty(k, np.int32), np.empty(k), np.empty(last - first, np.int64)
    total = 0
    for query in range(first, last):
        count = find_candidates(lists, queries, query, k, allowed, floor, space)
        rows, order, sums = np.empty(count + 1, np.int64), np.empty(count, np.int64), np.empty((count, 2))
        counts = np.empty(count + 1, lists.postings.counts.dtype)
        score_exactly(lists, queries, query, space.documents[:count], marks, rows, counts, sums)
        passing = 0
        for place in range(count):
            space.documents[passing], space.uppers[passing] = space.documents[place], sums[place, 0]
            passing += (sums[place, 0] > 0) & (sums[place, 0] >= floor)
        end = total + min(k, passing)
        if end > len(scores):
            documents, scores = doubled(documents), doubled(scores)
        best = Scored(scores[total:end], documents[total:end], lists.id_bytes, lists.id_bounds)
        write_best(space.documents[:passing], space.uppers[:passing], best, rows, order)
        sizes[query - first], total = end - total, end
    return Ranking(documents[:total], scores[:total], sizes)


@kernel
def _best_of(documents: Array, scores: Array, k: int, id_bytes: Array, id_bounds: Array) -> Ranking:
    positive = 0
    for place in range(len(scores)):
        documents[positive], scores[positive] = documents[place], scores[place]
        positive += scores[place] > 0
    sizes = np.empty(1, np.int64)
    sizes[0] = min(k, positive)
    best = Scored(np.empty(sizes[0]), np.empty(sizes[0], np.int32), id_bytes, id_bounds)
    write_best(
        documents[:positive], scores[:positive], best, np.empty(positive, np.int64), np.empty(positive, np.int64)
    )
    return Ranking(best.documents, best.scores, sizes)


def best_of(lists: Lists, documents: Array, scores: Array, k: int) -> Ranking:
    """The best k of some documents whose scores are positive. It overwrites both arrays."""
    return _best_of(documents, scores, k, lists.id_bytes, lists.id_bounds)


def rank_range(lists: Lists, queries: Queries, first: int, last: int, k: int, allowed: Array, floor: float) -> Ranking:
    """`rank` for some of the queries, on this thread."""
    if (k := min(k, lists.slots)) == 0:
        return Ranking(np.zeros(0, np.int32), np.zeros(0), np.zeros(last - first, np.int64))
    is_short = (
        len(queries.terms) <= _SHORT_QUERY or np.diff(queries.bounds[first : last + 1]).max(initial=0) <= _SHORT_QUERY
    )
    return _rank_range(lists, queries, first, last, k, allowed, floor, _NARROW if is_short else _WIDE)


def query_ranges(lists: Lists, queries: Queries, k: int) -> list[tuple[int, int]]:
    """Shares of the queries that are each worth a thread."""
    queries_before, a_pass = np.arange(len(queries.bounds)), max(lists.slots, _LEAST_WORK)
    work = queries_before * (a_pass // 2 + min(k, lists.slots, _DEEPEST) * _WORK_A_HIT)
    return share_out(work + queries.bounds * (a_pass // _TERMS_A_PASS), _WORTH_A_THREAD, per_thread=8)


def rank(lists: Lists, queries: Queries, k: int, allowed: Array, floor: float = 0.0) -> Ranking:
    """For each query, the best k of the allowed documents whose scores are positive and at least `floor`."""
    parts = map_threads(
        lambda each: rank_range(lists, queries, *each, k, allowed, floor), query_ranges(lists, queries, k)
    )
    return parts[0] if len(parts) == 1 else Ranking(*map(np.concatenate, zip(*parts, strict=True)))
