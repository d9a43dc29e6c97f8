"""The best k documents for each query: bounds find the candidates, and only those are scored exactly."""

import functools
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from textsim.runtime.bits import LANES, count_bits, float_bits
from textsim.runtime.buffers import CACHE_LINE, before_cache_line, doubled
from textsim.runtime.compiler import Array, helper, inline, kernel, kernel_folder
from textsim.runtime.steps import start_ahead
from textsim.runtime.threads import map_threads, share_out
from textsim.search.docsets import documents_with_all, set_bits
from textsim.search.impacts import WINDOW, ImpactIndex
from textsim.search.maxscore import END, LEVELS, Workspace, find_candidates, is_quicker_to_score_all, list_allowed
from textsim.search.rescore import Marks, score_exactly
from textsim.search.weights import UNKNOWN, WeightedQueries

# Work is counted in documents passed over.
_WORTH_A_THREAD, _LEAST_WORK, _WORK_A_HIT, _DEEPEST = 3_000_000, 30_000, 300, 1000
_TERMS_A_PASS = 24
_BEFORE_ROUNDING = 1 - 1e-9
_SHORT_QUERY = 1000  # up to this many terms, 16-bit sums are fine enough, and twice as quick
_NARROW, _WIDE = np.zeros(0, np.uint16), np.zeros(0, np.uint32)


class Scored(NamedTuple):
    """Documents and their scores, with all ids. As a heap, it has the worst on top."""

    scores: Array
    documents: Array
    id_bytes: Array
    id_bounds: Array


@inline
def _worse(heap: Scored, score: float, document: int, other_score: float, other: int) -> bool:
    """Of equal scores, the later id is worse. UTF-8 sorts as strings do."""
    if score != other_score:
        return score < other_score
    if len(heap.id_bounds) == 0:
        return document > other
    here, there = heap.id_bounds[document], heap.id_bounds[other]
    while heap.id_bytes[here] == heap.id_bytes[there] and heap.id_bytes[here] != 0:
        here += 1
        there += 1
    return bool(heap.id_bytes[here] > heap.id_bytes[there])


@helper
def _replace_top(heap: Scored, size: int, score: float, document: int) -> None:
    scores, documents, place = heap.scores, heap.documents, 0
    while 2 * place + 1 < size:
        below = 2 * place + 1
        if below + 1 < size and _worse(heap, scores[below + 1], documents[below + 1], scores[below], documents[below]):
            below += 1
        if not _worse(heap, scores[below], documents[below], score, document):
            break
        scores[place], documents[place] = scores[below], documents[below]
        place = below
    scores[place], documents[place] = score, document


@helper
def _offer(heap: Scored, size: int, score: float, document: int) -> int:
    """Keep the document if it is among the best, and return the heap's new size."""
    scores, documents = heap.scores, heap.documents
    if size == len(scores):
        if _worse(heap, scores[0], documents[0], score, document):
            _replace_top(heap, size, score, document)
        return size
    place = size
    while place > 0 and _worse(heap, score, document, scores[(place - 1) >> 1], documents[(place - 1) >> 1]):
        scores[place], documents[place] = scores[(place - 1) >> 1], documents[(place - 1) >> 1]
        place = (place - 1) >> 1
    scores[place], documents[place] = score, document
    return size + 1


@inline
def _bucket(score: float, highest: int, spread: float) -> np.uint64:
    return np.uint64(np.int64((highest - float_bits(np.float32(score))) * spread))


@helper
def write_best(documents: Array, scores: Array, best: Scored, ends: Array, order: Array) -> None:
    """Fill `best`, which is no longer than the documents. `ends` and `order` are room for as many as they are."""
    count, lowest, highest = len(documents), 2**31, 0
    for place in range(count):
        bits = float_bits(np.float32(scores[place]))
        lowest, highest, ends[place] = min(lowest, bits), max(highest, bits), 0
    spread = (count - 1) / (highest - lowest + 1)
    for place in range(count):
        ends[_bucket(scores[place], highest, spread)] += 1
    start = 0
    for bucket in range(count):
        ends[bucket], start = start, start + ends[bucket]
    for place in range(count):
        at = _bucket(scores[place], highest, spread)
        order[np.uint64(ends[at])] = place
        ends[at] += 1
    start = 0
    for end in ends[:count]:
        if start >= len(best.scores):
            break
        if end == start + 1:
            best.scores[start], best.documents[start] = scores[order[start]], documents[order[start]]
        elif end > start:
            heap, size = Scored(best.scores[start:end], best.documents[start:end], best.id_bytes, best.id_bounds), 0
            for place in order[start:end]:
                size = _offer(heap, size, scores[place], documents[place])
            for last in range(size - 1, 0, -1):
                score, document = heap.scores[last], heap.documents[last]
                heap.scores[last], heap.documents[last] = heap.scores[0], heap.documents[0]
                _replace_top(heap, last, score, document)
        start = end


class Ranking(NamedTuple):
    documents: Array  # best first
    scores: Array
    sizes: Array  # by query

    def rows(self) -> list[slice]:
        """Each query's part of the documents and the scores."""
        return [slice(start, end) for start, end in pairwise(accumulate(self.sizes.tolist(), initial=0))]


@helper
def _count_allowed(allowed: Array) -> int:
    count = 0
    for word in allowed:
        count += count_bits(word)
    return count


@helper
def _list_candidates(
    index: ImpactIndex,
    queries: WeightedQueries,
    query: int,
    k: int,
    allowed: Array,
    allowed_count: int,
    floor: float,
    space: Workspace,
) -> int:
    if is_quicker_to_score_all(index, queries, query, allowed_count):
        return list_allowed(allowed, space.documents)
    return find_candidates(index, queries, query, k, allowed, floor, space)


@helper
def _phrase_keys(index: ImpactIndex, queries: WeightedQueries, query: int, keys: Array) -> int:
    """List the keys that a document needs for the query's bonus. There are none if it can have no bonus."""
    size = 0
    if len(queries.bonuses) and queries.bonuses[query] > 0:
        for entry in range(queries.bounds[query], queries.bounds[query + 1]):
            if queries.in_phrase[entry]:
                if queries.terms[entry] == UNKNOWN:
                    return 0
                keys[size] = index.postings.keys[queries.terms[entry]]
                size += 1
    return size


@kernel
def _rank_range(
    index: ImpactIndex,
    queries: WeightedQueries,
    first: int,
    last: int,
    k: int,
    allowed: Array,
    floor: float,
    like: Array,
) -> Ranking:
    """The sums of bounds have the type of `like`."""
    longest, slots = 0, index.slots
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
    total, allowed_count, keys = 0, _count_allowed(allowed), np.empty(longest, np.int64)
    for query in range(first, last):
        count = _list_candidates(index, queries, query, k, allowed, allowed_count, floor, space)
        size = _phrase_keys(index, queries, query, keys)
        holders = documents_with_all(index, keys[:size], slots)
        if len(holders) > 0:
            # Bounds leave the bonus out. All who gain it gain the same, so the best k of them join the candidates.
            listed, held = np.zeros(len(allowed), np.int64), np.zeros(len(allowed), np.int64)
            set_bits(listed, space.documents[:count])
            set_bits(held, holders)
            for block in range(len(allowed)):
                held[block] &= allowed[block]
            lowest = max(floor * _BEFORE_ROUNDING - queries.bonuses[query], 0.0)
            count = _list_candidates(index, queries, query, k, held, _count_allowed(held), lowest, space)
            set_bits(listed, space.documents[:count])
            count = list_allowed(listed, space.documents)
        rows, order, sums = np.empty(count + 1, np.int64), np.empty(count, np.int64), np.empty((count, 3))
        counts = np.empty(count + 1, index.postings.counts.dtype)
        score_exactly(index, queries, query, space.documents[:count], marks, rows, counts, sums)
        passing = 0
        for place in range(count):
            space.documents[passing], space.uppers[passing] = space.documents[place], sums[place, 0]
            passing += (sums[place, 0] > 0) & (sums[place, 0] >= floor)
        end = total + (min(k, passing) if len(index.id_bounds) else passing)
        while end > len(scores):
            documents, scores = doubled(documents), doubled(scores)
        best = Scored(scores[total:end], documents[total:end], index.id_bytes, index.id_bounds)
        write_best(space.documents[:passing], space.uppers[:passing], best, rows, order)
        sizes[query - first], total = end - total, end
    return Ranking(documents[:total], scores[:total], sizes)


@functools.cache
def compile_ahead() -> None:
    """Ranking takes as long to compile as Okt does, so a first run compiles the two side by side."""
    start_ahead("ranking", kernel_folder(__file__))


def rank_range(
    index: ImpactIndex, queries: WeightedQueries, first: int, last: int, k: int, allowed: Array, floor: float
) -> Ranking:
    """`rank` for some of the queries, on this thread."""
    if (k := min(k, index.slots)) == 0:
        return Ranking(np.zeros(0, np.int32), np.zeros(0), np.zeros(last - first, np.int64))
    is_short = (
        len(queries.terms) <= _SHORT_QUERY or np.diff(queries.bounds[first : last + 1]).max(initial=0) <= _SHORT_QUERY
    )
    return _rank_range(index, queries, first, last, k, allowed, floor, _NARROW if is_short else _WIDE)


def query_ranges(index: ImpactIndex, queries: WeightedQueries, k: int) -> list[tuple[int, int]]:
    """Shares of the queries that are each worth a thread."""
    queries_before, a_pass = np.arange(len(queries.bounds)), max(index.slots, _LEAST_WORK)
    work = queries_before * (a_pass // 2 + min(k, index.slots, _DEEPEST) * _WORK_A_HIT)
    return share_out(work + queries.bounds * (a_pass // _TERMS_A_PASS), _WORTH_A_THREAD, per_thread=8)


def rank(index: ImpactIndex, queries: WeightedQueries, k: int, allowed: Array, floor: float = 0.0) -> Ranking:
    """For each query, the best k of the allowed documents whose scores are positive and at least `floor`."""
    parts = map_threads(
        lambda each: rank_range(index, queries, *each, k, allowed, floor), query_ranges(index, queries, k)
    )
    return parts[0] if len(parts) == 1 else Ranking(*map(np.concatenate, zip(*parts, strict=True)))
