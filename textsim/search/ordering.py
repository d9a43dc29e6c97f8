"""Put the best k of some scored documents in order: into buckets by score, and each bucket through a heap."""

from typing import NamedTuple

import numpy as np

from textsim.runtime.bits import float_bits
from textsim.runtime.compiler import Array, helper, inline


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
