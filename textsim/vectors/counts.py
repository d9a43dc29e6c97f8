"""Count (term, document) pairs by sorting them: by document for a count matrix, or by term for postings.

A term's key is a channel and a number. Each text field has two channels: one for morphs and one for bigrams.
"""

from typing import NamedTuple

import numpy as np

from textsim.runtime.compiler import Array, kernel

CHANNEL_SHIFT = 27  # every bigram's number fits below this, and every key in 31 bits
NUMBER_MASK = (1 << CHANNEL_SHIFT) - 1
MORPHS, BIGRAMS = range(2)
CHANNELS_PER_FIELD = 2
MOST_FIELDS = 8
_HALF = np.uint64(32)


class Postings(NamedTuple):
    """A sparse matrix without its empty rows: row `keys[i]` has the entries `bounds[i]:bounds[i + 1]`, by member."""

    keys: Array
    bounds: Array
    members: Array
    counts: Array


@kernel
def _pack(numbers: Array, bounds: Array, text_numbers: Array, text_first: bool) -> Array:
    """One 64-bit key for each token, which holds its text and its term. The one to sort by is the high half."""
    pairs = np.empty(len(numbers), np.uint64)
    text_shift, term_shift = (_HALF, np.uint64(0)) if text_first else (np.uint64(0), _HALF)
    for text in range(len(text_numbers)):
        half = np.uint64(text_numbers[text]) << text_shift
        for token in range(bounds[text], bounds[text + 1]):
            pairs[np.uint64(token)] = half | np.uint64(numbers[np.uint64(token)]) << term_shift
    return pairs


@kernel
def _count_runs(pairs: Array) -> Postings:
    """Turn sorted keys into rows: a run of equal keys is one entry, and its length is the count."""
    key_count = entry_count = min(len(pairs), 1)
    for place in range(1, len(pairs)):
        change = pairs[np.uint64(place)] ^ pairs[np.uint64(place - 1)]
        key_count += change >> _HALF != 0
        entry_count += change != 0
    keys, bounds = np.empty(key_count, np.int64), np.empty(key_count + 1, np.int64)
    members, counts = np.empty(entry_count, np.uint32), np.empty(entry_count, np.int32)
    key = count = 0
    entry, previous = -1, ~np.uint64(0)
    for pair in pairs:
        if (pair ^ previous) >> _HALF:
            keys[key], bounds[key] = pair >> _HALF, entry + 1
            key += 1
        repeated = int(pair == previous)
        entry += 1 - repeated
        count = count * repeated + 1
        members[np.uint64(entry)], counts[np.uint64(entry)] = np.uint32(pair), count
        previous = pair
    bounds[key] = entry_count
    return Postings(keys, bounds, members, counts)


def count_tokens(numbers: Array, bounds: Array, text_numbers: Array, by_text: bool) -> Postings:
    """Count the term `numbers` of texts, which `text_numbers` names: a row for each text, or one for each term."""
    pairs = _pack(numbers, bounds, text_numbers, by_text)
    pairs.sort()
    return _count_runs(pairs)
