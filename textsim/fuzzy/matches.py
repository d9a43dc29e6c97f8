"""Select the best of the words that were found, and make `Match` objects of only those."""

from itertools import repeat
from typing import NamedTuple

import numpy as np

from textsim.analysis.codepoints import decode
from textsim.fuzzy.jamo import ZERO, Lines
from textsim.runtime.compiler import Array, helper, inline, kernel

# For each found word: its row, and the two numbers that order it. Between equals, the word as written decides.
Found = tuple[Array, Array, Array]


class Match(NamedTuple):
    """A word that a lookup found.

    Attributes:
        term: The word, as the list spells it.
        distance: The number of edits between it and what was typed.
        frequency: How often it occurs.
    """

    term: str
    distance: int
    frequency: int


@inline
def _sorts_after(found: Found, terms: Lines, one: int, other: int) -> bool:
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
def _sift_down(heap: Array, size: int, slot: int, place: int, found: Found, terms: Lines) -> None:
    """Put `place` at or below `slot` in a heap whose root is the last in order."""
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        if child + 1 < size:
            child += _sorts_after(found, terms, heap[child + 1], heap[child])
        if not _sorts_after(found, terms, heap[child], place):
            break
        heap[slot], slot = heap[child], child
    heap[slot] = place


@helper
def choose_best(heap: Array, found: Found, first: int, end: int, terms: Lines, limit: int) -> int:
    """Select the best `limit` of the places `first:end`. Writes them to `heap` in order, and returns their number."""
    size, root = min(limit, end - first), ZERO
    for slot in range(size - 1, -1, -1):
        _sift_down(heap, size, slot, first + slot, found, terms)
    for place in range(first + size, end):
        if size and _sorts_after(found, terms, heap[root], place):
            _sift_down(heap, size, root, place, found, terms)
    for last in range(size - 1, 0, -1):
        place, heap[last] = heap[last], heap[root]
        _sift_down(heap, last, root, place, found, terms)
    return size


@kernel
def gather_matches(
    places: Array, rows: Array, distances: Array, terms: Lines, frequencies: Array
) -> tuple[Array, Array]:
    """Copy out the words at these places as lines, and their distances and frequencies as two rows."""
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
    """Convert the result of `gather_matches`. It bypasses `Match()`, which would run Python code for each word."""
    return list(map(tuple.__new__, repeat(Match), zip(decode(lines).split("\n"), *numbers.tolist())))  # noqa: B905
