"""Put found words in order, and make Python objects of only the best."""

from itertools import repeat
from typing import NamedTuple

import numpy as np

from textsim.analysis.codepoints import decode
from textsim.fuzzy.jamo import ZERO, Lines
from textsim.runtime.compiler import Array, helper, inline, kernel

# For each found word: its row, and the two numbers that order it. Between equals, the word as written decides.
Found = tuple[Array, Array, Array]


class Match(NamedTuple):
    """A word of the list, the number of edits that it took to match it, and its frequency."""

    term: str
    distance: int
    frequency: int


@inline
def _follows(found: Found, terms: Lines, one: int, other: int) -> bool:
    (rows, major, minor), (codes, bounds) = found, terms
    one, other = np.uint64(one), np.uint64(other)  # type: ignore[assignment]
    if major[one] != major[other]:
        return bool(major[one] > major[other])
    if minor[one] != minor[other]:
        return bool(minor[one] > minor[other])
    start, other_start = bounds[rows[one]], bounds[rows[other]]
    length, other_length = bounds[rows[one] + 1] - start, bounds[rows[other] + 1] - other_start
    for offset in range(min(length, other_length) - 1):
        if codes[start + offset] != codes[other_start + offset]:
            return bool(codes[start + offset] > codes[other_start + offset])
    return bool(length > other_length)


@helper
def _sink(heap: Array, size: int, slot: int, place: int, found: Found, terms: Lines) -> None:
    """Put `place` at or below `slot` in a heap whose root is the last in order."""
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        if child + 1 < size:
            child += _follows(found, terms, heap[child + 1], heap[child])
        if not _follows(found, terms, heap[child], place):
            break
        heap[slot], slot = heap[child], child
    heap[slot] = place


@helper
def choose_best(heap: Array, found: Found, first: int, end: int, terms: Lines, limit: int) -> int:
    """Put the best places from `first` to `end` in `heap`, in order, and give their number."""
    size, root = min(limit, end - first), ZERO
    for slot in range(size - 1, -1, -1):
        _sink(heap, size, slot, first + slot, found, terms)
    for place in range(first + size, end):
        if size and _follows(found, terms, heap[root], place):
            _sink(heap, size, root, place, found, terms)
    for last in range(size - 1, 0, -1):
        place, heap[last] = heap[last], heap[root]
        _sink(heap, last, root, place, found, terms)
    return size


@kernel
def read_out(places: Array, rows: Array, distances: Array, terms: Lines, frequencies: Array) -> tuple[Array, Array]:
    """The words at these places as lines, and their distances and frequencies as two rows."""
    (codes, bounds), numbers = terms, np.empty((2, len(places)), np.int64)
    size = 0
    for slot, place in enumerate(places):
        numbers[0, slot], numbers[1, slot] = distances[place], frequencies[rows[place]]
        size += bounds[rows[place] + 1] - bounds[rows[place]]
    lines = np.empty(size, np.uint32)
    size = 0
    for place in places:
        for position in range(bounds[rows[place]], bounds[rows[place] + 1]):
            lines[np.uint64(size)] = codes[np.uint64(position)]
            size += 1
    return lines, numbers


def make_matches(lines: Array, numbers: Array) -> list[Match]:
    """From what `read_out` gives. Calling Match would run a Python function for each word."""
    return list(map(tuple.__new__, repeat(Match), zip(decode(lines).split("\n"), *numbers.tolist())))  # noqa: B905
