"""Count (term, document) pairs by sorting them: by document for a count matrix, or by term for postings.

A term's key is a channel and a number. Each text field has three channels: for morphs, for bigrams and for variants.
"""

from typing import NamedTuple

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.pipeline import Analysis
from textsim.analysis.variants import KEY_BITS
from textsim.runtime.compiler import Array, inline, kernel

CHANNEL_SHIFT = KEY_BITS  # the numbers of variants are the widest
NUMBER_MASK = (1 << CHANNEL_SHIFT) - 1
MORPHS, BIGRAMS, VARIANTS = range(3)
CHANNELS_PER_FIELD = 3
MOST_FIELDS = 8


@inline
def length_channel(channel: int) -> int:
    """The channel whose tokens give a text's length. Few variants make no text short, so they go by its morphs."""
    return channel - VARIANTS if channel % CHANNELS_PER_FIELD == VARIANTS else channel


def channel_tokens(analyzer: Analyzer, analysis: Analysis) -> list[tuple[Array, Array]]:
    """For each channel of one field, the numbers of its tokens and their bounds by text."""
    _, numbers, bounds = analysis.terms
    nothing = numbers[:0], np.zeros_like(bounds)
    variants = analysis.variants() if analyzer.gives_variants else None
    return [
        (numbers, bounds),
        analysis.bigrams()[:2] if analyzer.bigrams else nothing,
        (variants.keys(), variants.bounds) if variants else nothing,
    ]


class Postings(NamedTuple):
    """A sparse matrix without its empty rows: row `keys[i]` has the entries `bounds[i]:bounds[i + 1]`, by member."""

    keys: Array
    bounds: Array
    members: Array
    counts: Array


@kernel
def _pack(numbers: Array, bounds: Array, text_numbers: Array, text_first: bool, low_bits: np.uint64) -> Array:
    """One 64-bit key for each token, which holds its text and its term. The one to sort by is above the other."""
    pairs = np.empty(len(numbers), np.uint64)
    text_shift, term_shift = (low_bits, np.uint64(0)) if text_first else (np.uint64(0), low_bits)
    for text in range(len(text_numbers)):
        half = np.uint64(text_numbers[text]) << text_shift
        for token in range(bounds[text], bounds[text + 1]):
            pairs[np.uint64(token)] = half | np.uint64(numbers[np.uint64(token)]) << term_shift
    return pairs


@kernel
def _count_runs(pairs: Array, low_bits: np.uint64) -> Postings:
    """Turn sorted keys into rows: a run of equal keys is one entry, and its length is the count."""
    key_count = entry_count = min(len(pairs), 1)
    for place in range(1, len(pairs)):
        change = pairs[np.uint64(place)] ^ pairs[np.uint64(place - 1)]
        key_count += change >> low_bits != 0
        entry_count += change != 0
    keys, bounds = np.empty(key_count, np.int64), np.empty(key_count + 1, np.int64)
    members, counts = np.empty(entry_count, np.uint32), np.empty(entry_count, np.int32)
    key = count = 0
    entry, previous = -1, ~pairs[0] if len(pairs) else np.uint64(0)
    low_mask = (np.uint64(1) << low_bits) - np.uint64(1)
    for pair in pairs:
        if (pair ^ previous) >> low_bits:
            keys[key], bounds[key] = pair >> low_bits, entry + 1
            key += 1
        repeated = int(pair == previous)
        entry += 1 - repeated
        count = count * repeated + 1
        members[np.uint64(entry)], counts[np.uint64(entry)] = pair & low_mask, count
        previous = pair
    bounds[key] = entry_count
    return Postings(keys, bounds, members, counts)


def count_tokens(numbers: Array, bounds: Array, text_numbers: Array, by_text: bool) -> Postings:
    """Count the term `numbers` of texts, which `text_numbers` names: a row for each text, or one for each term."""
    text_bits = int(text_numbers.max(initial=0)).bit_length()
    low_bits = np.uint64(min(32, 64 - text_bits) if by_text else text_bits)
    pairs = _pack(numbers, bounds, text_numbers, by_text, low_bits)
    pairs.sort()
    return _count_runs(pairs, low_bits)
