"""The best k documents so far, with the worst of them on top."""

from typing import NamedTuple

from textsim.runtime.compiler import Array, helper, inline

NO_DOCUMENT = -1  # for a heap of scores alone


class Heap(NamedTuple):
    scores: Array
    documents: Array
    id_bytes: Array
    id_bounds: Array


@inline
def _worse(heap: Heap, score: float, document: int, other_score: float, other: int) -> bool:
    """Of equal scores, the later id is worse. UTF-8 sorts as strings do."""
    if score != other_score or document == other:
        return score < other_score
    here, there = heap.id_bounds[document], heap.id_bounds[other]
    while heap.id_bytes[here] == heap.id_bytes[there] and heap.id_bytes[here] != 0:
        here += 1
        there += 1
    return bool(heap.id_bytes[here] > heap.id_bytes[there])


@helper
def replace_top(heap: Heap, size: int, score: float, document: int) -> None:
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
def offer(heap: Heap, size: int, score: float, document: int) -> int:
    """Keep the document if it is among the best, and return the heap's new size."""
    scores, documents = heap.scores, heap.documents
    if size == len(scores):
        if _worse(heap, scores[0], documents[0], score, document):
            replace_top(heap, size, score, document)
        return size
    place = size
    while place > 0 and _worse(heap, score, document, scores[(place - 1) >> 1], documents[(place - 1) >> 1]):
        scores[place], documents[place] = scores[(place - 1) >> 1], documents[(place - 1) >> 1]
        place = (place - 1) >> 1
    scores[place], documents[place] = score, document
    return size + 1
