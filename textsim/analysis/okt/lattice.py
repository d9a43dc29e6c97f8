"""Okt's beam search over one run of syllables."""

from typing import NamedTuple

import numpy as np

from textsim.analysis.hangul import FINAL_COUNT, FINALS, FIRST_SYLLABLE
from textsim.analysis.okt.cost import Path, Span, cost, extend, least_cost_after
from textsim.analysis.okt.grammar import MOVES_FROM, MOVES_OF_TAG, START, TAG_OF_MOVE
from textsim.analysis.okt.lexicon import Lexicon, node_flags, syllable_node
from textsim.analysis.okt.tags import (
    ANY_WORD_TAG,
    NAME,
    NOUN,
    NUMBER_END,
    NUMERAL,
    WRONG_AFTER_OTHER_FINAL,
    WRONG_AFTER_RIEUL,
    WRONG_AFTER_VOWEL,
)
from textsim.analysis.okt.trie import NOWHERE, child
from textsim.runtime.bits import float_bits, lowest_bit
from textsim.runtime.compiler import Array, inline

BEAM = 5
LONGEST_TOKEN = 8
RING = 16  # paths are kept only as far back as a token reaches
PATH_FIELDS = len(Path._fields) - 1

_RIEUL = FINALS.index("ㄹ")
_HA, _HAE = ord("하"), ord("해")
_NO_CANDIDATE = 2**63 - 1


class Workspace(NamedTuple):
    paths: Array  # [position % RING, rank, field]
    rarities: Array  # [position % RING, rank]
    costs: Array  # [position % RING, rank]
    cost_bits: Array  # the same memory, as integers
    beam_sizes: Array  # [position % RING]
    nodes: Array  # [length]: the trie node of the span of that length that ends here
    steps: Array  # [position, rank]: the last step of each path


@inline
def _step(length: int, rank: int, move: int) -> int:
    """Pack a token's length, the previous path's rank and the move into an integer that sorts in Okt's search order."""
    return (length - 1) << 9 | rank << 6 | move


@inline
def read_step(step: int) -> tuple[int, int, int]:
    """Unpack what `_step` packed."""
    return (step >> 9 & 7) + 1, step >> 6 & 7, step & 63


@inline
def _load(space: Workspace, position: int, rank: int) -> Path:
    ring, row = np.uint64(position & RING - 1), np.uint64(rank)
    at = space.paths[ring, row]
    return Path(at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7], at[8], space.rarities[ring, row])


@inline
def _store(space: Workspace, position: int, rank: int, path: Path) -> None:
    ring, row = np.uint64(position & RING - 1), np.uint64(rank)
    at = space.paths[ring, row]
    at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7], at[8], space.rarities[ring, row] = path


@inline
def _span(lexicon: Lexicon, run: Array, end: int, length: int, node: int, number_length: int) -> Span:
    flags = node_flags(lexicon, node)
    known = (flags & (1 << NOUN | NAME) != 0) | (length <= number_length)
    frequency = np.float32(0) if node == NOWHERE else lexicon.frequencies[node]
    first = run[np.uint64(end - length)]
    final = np.uint32(run[np.uint64(max(end - length - 1, 0))] - FIRST_SYLLABLE) % np.uint32(FINAL_COUNT)
    wrong = WRONG_AFTER_VOWEL if final == 0 else WRONG_AFTER_RIEUL if final == _RIEUL else WRONG_AFTER_OTHER_FINAL
    return Span(0 if known else length, np.float32(1) - frequency, (first == _HA) | (first == _HAE), flags & wrong != 0)


@inline
def _moves(flags: int) -> int:
    moves, tags = MOVES_OF_TAG[NOUN], flags & ANY_WORD_TAG & ~(1 << NOUN)  # any span can be a noun
    while tags:
        moves |= MOVES_OF_TAG[lowest_bit(tags)]
        tags &= tags - 1
    return int(moves)


@inline
def _admit(beam: tuple[int, int, int, int, int], candidate: int) -> tuple[int, int, int, int, int]:
    """Insert into the sorted beam without a branch, since none could be predicted."""
    return (
        min(beam[0], candidate),
        min(beam[1], max(beam[0], candidate)),
        min(beam[2], max(beam[1], candidate)),
        min(beam[3], max(beam[2], candidate)),
        min(beam[4], max(beam[3], candidate)),
    )


@inline
def search_lattice(lexicon: Lexicon, run: Array, space: Workspace) -> None:
    """Search for the best parse of a run, and record it in `space.steps`. It ends at rank 0 of the last position."""
    _store(space, 0, 0, Path(START, 0, 1, 0, 0, 0, 0, 0, 0, np.float32(0)))
    space.beam_sizes[0], space.costs[0, 0] = 1, 0
    numerals = 0
    for end in range(1, len(run) + 1):
        longest = min(end, LONGEST_TOKEN)
        syllable_flags = lexicon.flags[syllable_node(run[end - 1])]
        number_length = min((numerals + 1) * (syllable_flags & NUMBER_END != 0), longest)
        numerals = (numerals + 1) * (syllable_flags & NUMERAL != 0)
        listed = (2 << number_length) - 2  # a bit for each length whose span is a number or in the lexicon
        node = syllable_node(run[end - 1])
        for length in range(1, longest + 1):
            node, space.nodes[length] = space.nodes[length], node
            listed |= (node_flags(lexicon, space.nodes[length]) & (ANY_WORD_TAG | NAME) != 0) << length
            if length < longest and node != NOWHERE:
                node = child(lexicon.trie, node, run[end - 1])

        # A candidate is one integer that sorts as Okt ranks: cost, then sum of tags, then order of finding.
        beam = (_NO_CANDIDATE, _NO_CANDIDATE, _NO_CANDIDATE, _NO_CANDIDATE, _NO_CANDIDATE)
        # Listed spans go first: with those in the beam, few unknown ones are worth costing.
        lengths = listed | (~listed & (2 << longest) - 2) << 16
        while lengths:
            unlisted, length = lowest_bit(lengths) >> 4, lowest_bit(lengths) & 15
            lengths &= lengths - 1
            ring = (end - length) & RING - 1
            for rank in range(space.beam_sizes[ring]):
                least = float_bits(least_cost_after(space.costs[ring, rank], length * unlisted))
                if least > (beam[0] if end == len(run) else beam[-1]) >> 32:
                    break
                if rank == 0:
                    span = _span(lexicon, run, end, length, space.nodes[length], number_length)
                    span_moves = _moves(node_flags(lexicon, space.nodes[length]))
                path = _load(space, end - length, rank)
                moves = MOVES_FROM[path.slot] & span_moves
                while moves:
                    move = lowest_bit(moves)
                    moves &= moves - 1
                    longer = extend(path, span, move)
                    order = min(longer.tag_sum, 0xFFFFF) << 12 | _step(length, rank, move)
                    beam = _admit(beam, float_bits(cost(longer)) << 32 | order)

        size = 0
        for candidate in beam:
            if candidate == _NO_CANDIDATE or (size == 1 and end == len(run)):
                break
            length, rank, move = read_step(candidate)
            span = _span(lexicon, run, end, length, space.nodes[length], number_length)
            _store(space, end, size, extend(_load(space, end - length, rank), span, move))
            space.cost_bits[end & RING - 1, size] = candidate >> 32
            space.steps[end, size] = candidate & 0xFFF
            size += 1
        space.beam_sizes[end & RING - 1] = size


@inline
def trace_best(space: Workspace, run_length: int, lengths: Array, tags: Array) -> int:
    """Write the best parse's tokens from last to first, and return how many there are."""
    count, end, rank = 0, run_length, 0
    while end > 0:
        length, rank, move = read_step(int(space.steps[end, rank]))
        lengths[count], tags[count] = length, TAG_OF_MOVE[move]
        end -= length
        count += 1
    return count
