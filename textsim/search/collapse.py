"""Find the near-duplicates of hits: documents whose sets of terms have a Jaccard similarity of 0.8 or more.

Each set is ordered from its rarest term. Two that are so alike share a term among the first fifth of both, so only
those terms list a document, and the lists are short. Sizes and signatures in the lists rule out most of the rest.
"""

from typing import NamedTuple

import numpy as np

from textsim.runtime.bits import LANES, count_bits
from textsim.runtime.compiler import Array, helper, inline, kernel
from textsim.vectors.counts import Postings

_SHARED, _EITHER = 4, 5  # the similarity, as a fraction
_MIX = np.uint64(0x9E3779B97F4A7C15)
# The columns of a holder: its document; that one's size; and how many terms it has from the listing one on.
_DOCUMENT, _SIZE, _REST = range(3)


class TermSets(NamedTuple):
    """Document i has `terms[bounds[i]:bounds[i + 1]]`. `holder_bounds` likewise divide `holders` by term."""

    bounds: Array
    terms: Array
    holder_bounds: Array
    holders: Array
    signatures: Array  # by holder


@kernel
def terms_by_document(postings: Postings, order: Array, bounds: Array) -> Array:
    """Each document's terms, in the `order` of the postings' rows. `bounds` has room for just those."""
    terms, cursors = np.empty(bounds[-1], np.int32), bounds.copy()
    for row in order:
        for document in postings.members[postings.bounds[row] : postings.bounds[row + 1]]:
            terms[np.uint64(cursors[document])] = postings.keys[row]
            cursors[document] += 1
    return terms


@inline
def _prefix_end(bounds: Array, document: int) -> int:
    size = bounds[document + 1] - bounds[document]
    return int(bounds[document] + min(size, size * (_EITHER - _SHARED) // _EITHER + 1))


@inline
def _signature(terms: Array) -> int:
    """Each term flips one of 64 bits, so two signatures differ in no more bits than their sets do in terms."""
    signature = 0
    for term in terms:
        signature ^= 1 << np.int64(np.uint64(term) * _MIX >> np.uint64(58))
    return signature


@kernel
def list_prefixes(bounds: Array, terms: Array, term_count: int) -> TermSets:
    holder_bounds = np.zeros(term_count + 2, np.int64)
    for document in range(len(bounds) - 1):
        for place in range(bounds[document], _prefix_end(bounds, document)):
            holder_bounds[terms[place] + 2] += 1
    for term in range(2, len(holder_bounds)):
        holder_bounds[term] += holder_bounds[term - 1]
    holders, signatures = np.empty((holder_bounds[-1], 3), np.int32), np.empty(holder_bounds[-1], np.int64)
    for document in range(len(bounds) - 1):
        start, end = bounds[document], bounds[document + 1]
        signature = _signature(terms[start:end])
        for place in range(start, _prefix_end(bounds, document)):
            row = holder_bounds[terms[place] + 1]
            holders[row, _DOCUMENT], holders[row, _SIZE], holders[row, _REST] = document, end - start, end - place
            signatures[row] = signature
            holder_bounds[terms[place] + 1] += 1
    return TermSets(bounds, terms, holder_bounds[:-1], holders, signatures)


@inline
def _has(bits: Array, member: int) -> int:
    return int(bits[np.uint64(member // LANES)] >> member % LANES & 1)


@inline
def _flip(bits: Array, member: int) -> None:
    bits[np.uint64(member // LANES)] ^= 1 << member % LANES


@inline
def _may_be_near(sets: TermSets, row: int, size: int, rest: int, signature: int) -> bool:
    """Whether a holder can be near a document, if the listing term is the first that they share."""
    both = size + sets.holders[np.uint64(row), _SIZE]
    most_shared = min(rest, sets.holders[np.uint64(row), _REST])
    most_shared = min(most_shared, (both - count_bits(signature ^ sets.signatures[np.uint64(row)])) >> 1)
    return bool(most_shared * (_SHARED + _EITHER) >= _SHARED * both)


@helper
def _is_near(sets: TermSets, marked: Array, size: int, other: int) -> bool:
    """Whether a document is near the one whose `size` terms are marked."""
    start, end = sets.bounds[other], sets.bounds[other + 1]
    needed = -(-_SHARED * (size + end - start) // (_SHARED + _EITHER))
    to_spare = end - start - needed if needed <= size else -1
    while start < end and to_spare >= 0:
        to_spare -= 1 - _has(marked, sets.terms[np.uint64(start)])
        start += 1
    return bool(to_spare >= 0)


@kernel
def take_groups(sets: TermSets, ranked: Array, most: int, remaining: Array) -> tuple[Array, Array, Array]:
    """Let each of the first `most` ranked documents that remain lead a group, and take each group out of `remaining`.

    Returns the leaders' places in the ranking; their near-duplicates; and the bounds of each leader's among those.
    """
    leaders, ends = np.empty(len(ranked), np.int64), np.zeros(len(ranked) + 1, np.int64)
    others, marked = np.empty(len(sets.bounds), np.int32), np.zeros(len(sets.holder_bounds) // LANES + 1, np.int64)
    groups = count = 0
    for place, leader in enumerate(ranked):
        if groups == most or not _has(remaining, leader):
            continue
        _flip(remaining, leader)
        own = sets.terms[sets.bounds[leader] : sets.bounds[leader + 1]]
        for term in own:
            _flip(marked, term)
        signature = _signature(own)
        for passed in range(_prefix_end(sets.bounds, leader) - sets.bounds[leader]):
            first, last = sets.holder_bounds[own[passed]], sets.holder_bounds[own[passed] + 1]
            for row in range(first, last):
                if not _may_be_near(sets, row, len(own), len(own) - passed, signature):
                    continue
                other = sets.holders[np.uint64(row), _DOCUMENT]
                if _has(remaining, other) and _is_near(sets, marked, len(own), other):
                    _flip(remaining, other)
                    others[count] = other
                    count += 1
        for term in own:
            _flip(marked, term)
        leaders[groups], ends[groups + 1] = place, count
        groups += 1
    return leaders[:groups], others[:count].copy(), ends[: groups + 1]
