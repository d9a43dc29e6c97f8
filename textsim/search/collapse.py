"""Find the near-duplicates of hits: documents whose sets of terms have a Jaccard similarity of 0.8 or more.

Each set is ordered from its rarest term. Two that are so alike share a term among the first fifth of both, so only
those terms list a document. Each list is in order of size, and only the sizes that can reach the similarity are read.
"""

from typing import NamedTuple

import numpy as np

from textsim.runtime.bits import LANES, count_bits, prefetch
from textsim.runtime.buffers import first_not_below
from textsim.runtime.compiler import Array, helper, inline, kernel
from textsim.vectors.counts import Postings

_SHARED, _EITHER = 4, 5  # the similarity, as a fraction
LEFT_OUT = -1
_SIGNATURE_WORDS = 4


class TermSets(NamedTuple):
    """Document i has `terms[bounds[i]:bounds[i + 1]]`. `holder_bounds` likewise divide the holders among terms."""

    bounds: Array
    terms: Array
    signatures: Array  # a row for each document, in which each of its terms flips a bit
    holder_bounds: Array
    holders: Array
    sizes: Array  # by holder
    rests: Array  # by holder: how many terms it has from the listing one on


@kernel
def terms_by_document(postings: Postings, rows: Array, numbers: Array, documents: int) -> tuple[Array, Array]:
    """How many of some rows of the postings each document is in; and the `numbers` of those rows, in that order."""
    sizes, cursors, total = np.zeros(documents, np.int64), np.empty(documents, np.int64), 0
    for row in rows:
        for document in postings.members[postings.bounds[row] : postings.bounds[row + 1]]:
            sizes[document] += 1
    for document in range(documents):
        cursors[document], total = total, total + sizes[document]
    terms = np.empty(total, np.int32)
    for row in rows:
        for document in postings.members[postings.bounds[row] : postings.bounds[row + 1]]:
            terms[np.uint64(cursors[document])] = numbers[row]
            cursors[document] += 1
    return sizes, terms


@inline
def _prefix_end(bounds: Array, document: int) -> int:
    size = bounds[document + 1] - bounds[document]
    return int(bounds[document] + min(size, size * (_EITHER - _SHARED) // _EITHER + 1))


@inline
def _has(bits: Array, member: int) -> int:
    return int(bits[np.uint64(member // LANES)] >> member % LANES & 1)


@inline
def _flip(bits: Array, member: int) -> None:
    bits[np.uint64(member // LANES)] ^= 1 << member % LANES


@kernel
def list_prefixes(bounds: Array, terms: Array, term_count: int, by_size: Array) -> TermSets:
    """`by_size` has every document, the smallest first."""
    holder_bounds, signatures = np.zeros(term_count + 2, np.int64), np.zeros((len(by_size), _SIGNATURE_WORDS), np.int64)
    for document in range(len(by_size)):
        for term in terms[bounds[document] : bounds[document + 1]]:
            _flip(signatures[document], term & _SIGNATURE_WORDS * LANES - 1)
        for term in terms[bounds[document] : _prefix_end(bounds, document)]:
            holder_bounds[term + 2] += 1
    for term in range(2, len(holder_bounds)):
        holder_bounds[term] += holder_bounds[term - 1]
    count = holder_bounds[-1]
    holders, sizes, rests = np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count, np.int32)
    for document in by_size:
        start, end = bounds[document], bounds[document + 1]
        for place in range(start, _prefix_end(bounds, document)):
            row = holder_bounds[terms[place] + 1]
            holders[row], sizes[row], rests[row] = document, end - start, end - place
            holder_bounds[terms[place] + 1] += 1
    return TermSets(bounds, terms, signatures, holder_bounds[:-1], holders, sizes, rests)


@inline
def _is_enough(shared: int, both_sizes: int) -> bool:
    return shared * (_SHARED + _EITHER) >= _SHARED * both_sizes


@helper
def _list_candidates(sets: TermSets, leader: int, passed: int, candidates: Array) -> int:
    """The rows of the holders that can be near a document, if the first term they share follows `passed` of its own."""
    size, term = sets.bounds[leader + 1] - sets.bounds[leader], sets.terms[sets.bounds[leader] + passed]
    last, count = sets.holder_bounds[term + 1], 0
    row = first_not_below(sets.sizes, sets.holder_bounds[term], last, -(-size * _SHARED // _EITHER))
    while row < last and _is_enough(size - passed, size + sets.sizes[np.uint64(row)]):
        candidates[np.uint64(count)] = row
        count += _is_enough(sets.rests[np.uint64(row)], size + sets.sizes[np.uint64(row)])
        row += 1
    for row in candidates[:count]:
        prefetch(sets.signatures, sets.holders[row])
    return count


@inline
def _may_be_near(sets: TermSets, leader: int, other: int, both_sizes: int) -> bool:
    """Two signatures differ in no more bits than their sets do in terms."""
    apart = 0
    for word in range(_SIGNATURE_WORDS):
        apart += count_bits(sets.signatures[leader, word] ^ sets.signatures[other, word])
    return _is_enough((both_sizes - apart) >> 1, both_sizes)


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
    candidates = np.empty(len(sets.bounds), np.int32)
    groups = count = 0
    for place, leader in enumerate(ranked):
        if groups == most or not _has(remaining, leader):
            continue
        _flip(remaining, leader)
        own = sets.terms[sets.bounds[leader] : sets.bounds[leader + 1]]
        for term in own:
            _flip(marked, term)
        for passed in range(_prefix_end(sets.bounds, leader) - sets.bounds[leader]):
            for row in candidates[: _list_candidates(sets, leader, passed, candidates)]:
                other = sets.holders[row]
                is_likely = _has(remaining, other) and _may_be_near(sets, leader, other, len(own) + sets.sizes[row])
                if is_likely and _is_near(sets, marked, len(own), other):
                    _flip(remaining, other)
                    others[count] = other
                    count += 1
        for term in own:
            _flip(marked, term)
        leaders[groups], ends[groups + 1] = place, count
        groups += 1
    return leaders[:groups], others[:count].copy(), ends[: groups + 1]
