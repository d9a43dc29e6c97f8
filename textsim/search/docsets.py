"""Sets of documents: as bits, which is how ranking takes them, and from the postings of several terms."""

import numpy as np

from textsim.runtime.bits import LANES
from textsim.runtime.buffers import first_not_below
from textsim.runtime.compiler import Array, helper, kernel
from textsim.search.impacts import ImpactIndex
from textsim.search.weights import UNKNOWN, locate_keys

_BLOCK = 256  # candidates that are tested together


def no_bits(slots: int) -> Array:
    """An empty set of so many documents: a bit for each, in words of LANES."""
    return np.zeros(-(-slots // LANES), "<i8")


def bit_mask(flags: Array) -> Array:
    """The set of the documents whose flags are true."""
    bits = no_bits(len(flags))
    bits.view(np.uint8)[: -(-len(flags) // 8)] = np.packbits(flags, bitorder="little")
    return bits


def flags_of(bits: Array, slots: int) -> Array:
    """The inverse of `bit_mask`."""
    return np.unpackbits(bits.view(np.uint8), count=slots, bitorder="little").view(bool)


def has_bit(bits: Array, document: int) -> bool:
    return bool(bits.item(document // LANES) >> document % LANES & 1)


@kernel
def set_bits(bits: Array, documents: Array) -> None:
    for document in documents:
        bits[np.uint64(document) // np.uint64(LANES)] |= 1 << (document & LANES - 1)


@kernel
def copy_bits(source: Array, spans: Array, target: Array) -> None:
    """Each row of `spans` is a start in the empty `target`, a start in `source`, and a number of bits."""
    for span in range(len(spans)):
        to, start, end = spans[span, 0], spans[span, 1], spans[span, 1] + spans[span, 2]
        while start < end:
            count = min(LANES - to % LANES, LANES - start % LANES, end - start)
            bits = np.uint64(source[start // LANES]) >> np.uint64(start % LANES) << np.uint64(LANES - count)
            target[to // LANES] |= np.int64(bits >> np.uint64(LANES - count - to % LANES))
            to, start = to + count, start + count


@helper
def _keep_where(documents: Array, listed: Array, start: int, end: int, is_wanted: bool) -> tuple[int, int]:
    """Keep the rising documents that are in `listed[start:end]`, or those that are not.

    Returns how many are kept, and where to go on in the list.
    """
    count = 0
    for document in documents:
        reach = 1
        while start + reach < end and listed[np.uint64(start + reach)] < document:
            reach *= 2
        start = first_not_below(listed, start + reach // 2, min(start + reach, end), document)
        documents[np.uint64(count)] = document
        count += (start < end and listed[np.uint64(start)] == document) == is_wanted
    return count, start


@kernel
def documents_with_all(index: ImpactIndex, keys: Array, most: int) -> Array:
    """The first `most` live documents that have all of some distinct keys; none for no keys."""
    postings, terms, cursors = index.postings, np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    locate_keys(postings, keys, terms)
    start, end, rarest = 0, 0, np.int64(0)
    for place, term in enumerate(terms):
        if term == UNKNOWN:
            return np.empty(0, np.int32)
        cursors[place] = postings.bounds[term]
        if place == 0 or postings.bounds[term + 1] - postings.bounds[term] < end - start:
            rarest, start, end = term, postings.bounds[term], postings.bounds[term + 1]
    found, count, passed = np.empty(min(end - start, most + _BLOCK), np.int32), 0, 0
    while start < end and count < most:
        block, size = found[count:], min(_BLOCK, end - start)
        for place in range(size):
            block[place] = postings.members[np.uint64(start + place)]
        start += size
        for place, term in enumerate(terms):
            if term != rarest and index.column_of[term] >= 0:
                column, kept = index.columns[index.column_of[term]], 0
                for document in block[:size]:
                    block[np.uint64(kept)] = document
                    kept += column[np.uint64(document)] != 0
                size = kept
            elif term != rarest:
                last = postings.bounds[term + 1]
                size, cursors[place] = _keep_where(block[:size], postings.members, cursors[place], last, True)
        if len(index.gone):
            size, passed = _keep_where(block[:size], index.gone, passed, len(index.gone), False)
        count += size
    return found[: min(count, most)]
