"""Put found words in order, and make Python objects of only the best."""

from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np

from textsim.analysis.codepoints import decode_lines
from textsim.fuzzy.spelling import Lines, spell_rows, spelling
from textsim.fuzzy.words import WordList
from textsim.runtime.compiler import Array, helper, inline, kernel


class Match(NamedTuple):
    """A word of the list, the number of edits that it took to match it, and its frequency."""

    term: str
    distance: int
    frequency: int


class Found(NamedTuple):
    """Rows of a word list, to be ordered by `major`, then by `minor`, then by the word."""

    rows: Array
    major: Array
    minor: Array


@inline
def _follows(found: Found, terms: Lines, one: int, other: int) -> bool:
    if found.major[one] != found.major[other]:
        return bool(found.major[one] > found.major[other])
    if found.minor[one] != found.minor[other]:
        return bool(found.minor[one] > found.minor[other])
    row, other_row = found.rows[one], found.rows[other]
    start, other_start = terms.bounds[row], terms.bounds[other_row]
    length, other_length = terms.bounds[row + 1] - start, terms.bounds[other_row + 1] - other_start
    for offset in range(min(length, other_length) - 1):
        if terms.codes[start + offset] != terms.codes[other_start + offset]:
            return bool(terms.codes[start + offset] > terms.codes[other_start + offset])
    return bool(length > other_length)


@helper
def _sink(heap: Array, size: int, slot: int, place: int, found: Found, terms: Lines) -> None:
    """Put `place` at or below `slot` in a heap whose root is the last in order."""
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        if child + 1 < size and _follows(found, terms, heap[child + 1], heap[child]):
            child += 1
        if not _follows(found, terms, heap[child], place):
            break
        heap[slot], slot = heap[child], child
    heap[slot] = place


@kernel
def _best_places(found: Found, bounds: Array, terms: Lines, limit: int) -> tuple[Array, Array]:
    """The first `limit` places of each group, in order, and the new bounds between the groups."""
    places, new_bounds = np.empty(len(found.rows), np.int64), np.empty(len(bounds), np.int64)
    total = new_bounds[0] = root = 0
    for group in range(len(bounds) - 1):
        first, size = bounds[group], min(limit, bounds[group + 1] - bounds[group])
        heap = places[total:]
        for slot in range(size - 1, -1, -1):
            _sink(heap, size, slot, first + slot, found, terms)
        for place in range(first + size, bounds[group + 1]):
            if size and _follows(found, terms, heap[root], place):
                _sink(heap, size, root, place, found, terms)
        for last in range(size - 1, 0, -1):
            place, heap[last] = heap[last], heap[root]
            _sink(heap, last, root, place, found, terms)
        total += size
        new_bounds[group + 1] = total
    return places[:total], new_bounds


def best_matches(
    words: WordList, found: Found, bounds: Array, distances: Array | None, limit: int
) -> list[list[Match]]:
    """The best of each group `found[bounds[i]:bounds[i + 1]]`. With no distances, all are 0."""
    places, bounds = _best_places(found, bounds, words.written, limit)
    rows = found.rows[places]
    terms = decode_lines(spell_rows(words.written, rows, spelling("char")))
    edits = repeat(0) if distances is None else distances[places].tolist()
    # Calling Match would run a Python function for each word.
    matches = list(map(tuple.__new__, repeat(Match), zip(terms, edits, words.frequencies[rows].tolist(), strict=False)))
    return [matches[start:end] for start, end in pairwise(bounds.tolist())]
