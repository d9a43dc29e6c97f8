"""From chunks to morphs: parse the runs of Hangul, join what Okt joins, and spell the result."""

from typing import NamedTuple

import numpy as np

from textsim.analysis.okt.chunker import Chunks
from textsim.analysis.okt.lattice import (
    BEAM,
    LONGEST_TOKEN,
    PATH_FIELDS,
    RING,
    Workspace,
    search_lattice,
    trace_best,
)
from textsim.analysis.okt.lexicon import Lexicon, find_node, node_flags
from textsim.analysis.okt.tags import (
    ADJECTIVE,
    ANY_WORD_TAG,
    ATTACHED_RUN,
    EOMI,
    JOSA,
    NOUN,
    NUMBER,
    PRE_EOMI,
    RUN,
    VERB,
)
from textsim.runtime.bits import lowest_bit
from textsim.runtime.compiler import Array, inline, kernel

_COMMA = ord(",")
_STEM_GROWTH = 8  # the longest stem


class MorphRules(NamedTuple):
    kept_tags: int  # a bit for each tag
    stem: bool
    plain_numbers: bool  # spell 1,000 as 1000


class Morphs(NamedTuple):
    """The kept morphs of some chunks. Offsets count from the start of the morph's chunk."""

    starts: Array
    ends: Array
    tags: Array
    spelling: Array
    spelling_starts: Array
    spelling_ends: Array
    bounds: Array  # by chunk


@inline
def _cut(lexicon: Lexicon, chunk: Array, kind: int, space: Workspace, lengths: Array, tags: Array) -> int:
    """Write a chunk's tokens from last to first, and return how many there are."""
    if kind == RUN or kind == ATTACHED_RUN:  # noqa: SIM109 (numba compiles `in` slowly)
        word_tags = node_flags(lexicon, find_node(lexicon, chunk, 0, len(chunk))) & ANY_WORD_TAG
        if word_tags == 0:
            search_lattice(lexicon, chunk, space)
            return trace_best(space, len(chunk), lengths, tags)
        kind = JOSA if kind == ATTACHED_RUN and word_tags >> JOSA & 1 else lowest_bit(word_tags)
    lengths[0], tags[0] = len(chunk), kind
    return 1


@inline
def _joins(tag: int, length: int, next_tag: int, next_length: int) -> bool:
    """Whether the next token joins the morph that began with a token of this tag and length."""
    if tag == NOUN:
        return next_tag == NOUN and length == 1 and next_length == 1
    return VERB <= tag <= ADJECTIVE and EOMI <= next_tag <= PRE_EOMI


@inline
def _spell(codes: Array, start: int, end: int, skip_commas: bool, spelling: Array, size: int) -> int:
    for position in range(start, end):
        spelling[size] = codes[position]
        size += not (skip_commas and codes[position] == _COMMA)
    return size


@kernel
def parse_chunks(lexicon: Lexicon, codes: Array, chunks: Chunks, chosen: Array, rules: MorphRules) -> Morphs:
    """The morphs of the chunks whose numbers are in `chosen`."""
    total = longest = 0
    for number in chosen:
        total += chunks.ends[number] - chunks.starts[number]
        longest = max(longest, chunks.ends[number] - chunks.starts[number])
    costs = np.empty((RING, BEAM), np.float32)
    space = Workspace(
        np.empty((RING, BEAM, PATH_FIELDS), np.int64),
        np.empty((RING, BEAM), np.float32),
        costs,
        costs.view(np.int32),
        np.empty(RING, np.int64),
        np.empty(LONGEST_TOKEN + 1, np.int64),
        np.empty((longest + 1, BEAM), np.int16),
    )
    token_lengths, token_tags = np.empty(longest, np.int32), np.empty(longest, np.uint8)
    starts, ends, tags = np.empty(total, np.int32), np.empty(total, np.int32), np.empty(total, np.uint8)
    spelling, spelling_bounds = np.empty(total * _STEM_GROWTH, np.uint32), np.empty(total + 1, np.int32)
    bounds = np.empty(len(chosen) + 1, np.int64)
    count = size = bounds[0] = spelling_bounds[0] = 0
    for place, number in enumerate(chosen):
        chunk = codes[chunks.starts[number] : chunks.ends[number]]
        token = _cut(lexicon, chunk, chunks.kinds[number], space, token_lengths, token_tags) - 1
        end = 0
        while token >= 0:
            start, tag, head_length = end, int(token_tags[token]), int(token_lengths[token])
            end += head_length
            token -= 1
            while token >= 0 and _joins(tag, head_length, token_tags[token], token_lengths[token]):
                end += token_lengths[token]
                token -= 1
            if rules.kept_tags >> tag & 1 == 0:
                continue
            if rules.stem and VERB <= tag <= ADJECTIVE:
                stem = lexicon.stems[find_node(lexicon, chunk, start, start + head_length), tag - VERB]
                first, last = lexicon.stem_bounds[stem], lexicon.stem_bounds[stem + 1] - 1
                size = _spell(lexicon.stem_codes, first, last, False, spelling, size)
            else:
                size = _spell(chunk, start, end, rules.plain_numbers and tag == NUMBER, spelling, size)
            starts[count], ends[count], tags[count] = start, end, tag
            count += 1
            spelling_bounds[count] = size
        bounds[place + 1] = count
    spelling_starts, spelling_ends = spelling_bounds[:count], spelling_bounds[1 : count + 1]
    return Morphs(starts[:count], ends[:count], tags[:count], spelling[:size], spelling_starts, spelling_ends, bounds)
