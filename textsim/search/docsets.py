"""Sets of documents: as bits, which is how ranking takes them, and from the postings of several terms."""

import numpy as np

from textsim.runtime.bits import LANES
from textsim.runtime.buffers import first_not_below
from textsim.runtime.compiler import Array, kernel
from textsim.search.weights import UNKNOWN, locate_keys
from textsim.vectors.counts import Postings


def bit_mask(flags: Array) -> Array:
    """A bit for each document, in words of LANES."""
    bits = np.zeros(-(-len(flags) // LANES) * LANES // 8, np.uint8)
    bits[: -(-len(flags) // 8)] = np.packbits(flags, bitorder="little")
    return bits.view("<i8")


@kernel
def documents_with_all(postings: Postings, keys: Array, most: int) -> Array:
    """The first `most` of them; none for no keys."""
    terms, rarest = np.empty(len(keys), np.int64), UNKNOWN
    locate_keys(postings, keys, terms)
    for place in range(len(terms)):
        term = terms[place]
        if term == UNKNOWN:
            return np.empty(0, np.int64)
        if (
            place == 0
            or postings.bounds[term + 1] - postings.bounds[term] < postings.bounds[rarest + 1] - postings.bounds[rarest]
        ):
            rarest = term
    candidates = postings.members[postings.bounds[rarest] : postings.bounds[rarest + 1] if len(keys) else 0]
    found, count, cursors = np.empty(min(len(candidates), most), np.int64), 0, np.empty(len(terms), np.int64)
    for place in range(len(terms)):
        cursors[place] = postings.bounds[terms[place]]
    for document in candidates:
        has_all = True
        for place in range(len(terms)):
            start, end, reach = cursors[place], postings.bounds[terms[place] + 1], 1
            while start + reach < end and postings.members[start + reach] < document:
                reach *= 2
            start = cursors[place] = first_not_below(
                postings.members, start + reach // 2, min(start + reach, end), document
            )
            if start == end or postings.members[start] != document:
                has_all = False
                break
        found[count] = document
        count += has_all
        if count == most:
            break
    return found[:count]
