"""Queries as analysed text, and with their terms weighed against an index."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textsim.analysis.bigrams import NO_BIGRAMS
from textsim.analysis.pipeline import Analysis
from textsim.analysis.terms import Terms
from textsim.metrics.formulas import COSINE, WEIGHTED_JACCARD
from textsim.runtime.bits import choose
from textsim.runtime.buffers import first_not_below
from textsim.runtime.compiler import Array, helper, kernel
from textsim.search.emphasis import emphasize
from textsim.search.impacts import ImpactIndex
from textsim.search.scoring import BM25, log_count
from textsim.vectors.counts import BIGRAMS, CHANNEL_SHIFT, CHANNELS_PER_FIELD, MORPHS, NUMBER_MASK, Postings
from textsim.vectors.weights import add_exactly, bm25_idf

UNKNOWN = -1
NOWHERE_ELSE = np.zeros(0, np.int64)
_UNWEIGHTED = np.zeros(0)


class AnalyzedQueries(NamedTuple):
    terms: Terms
    pairs: Array  # the numbers of the bigrams
    pair_bounds: Array  # by query; empty if bigrams are not used
    morph_weights: Array = _UNWEIGHTED  # by token, for BM25; empty if each counts 1
    pair_weights: Array = _UNWEIGHTED


def keys_of(term_ids: Iterable[int], pairs: Iterable[int], fields: Iterable[int]) -> Array:
    """The sorted keys of some morphs and bigrams in some fields. A negative id is an unknown morph, and has none."""
    keys = sorted({*(id for id in term_ids if id >= 0), *(pair | BIGRAMS << CHANNEL_SHIFT for pair in pairs)})
    return np.array([(field * CHANNELS_PER_FIELD << CHANNEL_SHIFT) + key for field in fields for key in keys], np.int64)


def analyze_queries(analysis: Analysis, with_bigrams: bool, is_typed: bool = False) -> AnalyzedQueries:
    """Queries that a person typed, and Okt cut into single morphs, are weighed as a reader would."""
    bigrams = analysis.bigrams(with_spans=is_typed) if with_bigrams else NO_BIGRAMS
    if not is_typed:
        return AnalyzedQueries(analysis.terms, *bigrams[:2])
    terms, morph_weights, pair_weights = emphasize(analysis, bigrams)
    return AnalyzedQueries(terms, *bigrams[:2], morph_weights, pair_weights)


class WeightedQueries(NamedTuple):
    measure: int
    bounds: Array  # query i has the entries bounds[i]:bounds[i + 1]
    sizes: Array
    terms: Array  # by entry: the term's place in the postings, or UNKNOWN
    weights: Array
    caps: Array
    members: Array  # by entry: a morph's place in the queries' vocabulary, or a bigram's key
    channels: Array
    frequencies: Array  # by entry: the live documents that have it


@helper
def locate_keys(postings: Postings, keys: Array, terms: Array) -> None:
    """The place of each key that has postings, or UNKNOWN. All are searched in step, so their cache misses overlap."""
    for wanted in range(len(keys)):
        terms[wanted] = 0
    count = len(postings.keys)
    while count > 1:
        half = count >> 1
        for wanted in range(len(keys)):
            term = terms[wanted]
            terms[wanted] = choose(postings.keys[np.uint64(term + half)] <= keys[wanted], term + half, term)
        count -= half
    for wanted in range(len(keys)):
        term = terms[wanted]
        if count == 0 or postings.keys[term] != keys[wanted] or postings.bounds[term + 1] == postings.bounds[term]:
            terms[wanted] = UNKNOWN


@helper
def _tally(
    morphs: Array, pairs: Array, morph_weights: Array, pair_weights: Array, table: Array, members: Array, counts: Array
) -> int:
    """List one query's distinct members with their weighted counts, and return how many there are."""
    size, slots = 0, 2 * (len(morphs) + len(pairs))
    for slot in range(slots):
        table[slot] = -1
    for token in range(len(morphs) + len(pairs)):
        member = morphs[token] if token < len(morphs) else pairs[token - len(morphs)] | BIGRAMS << CHANNEL_SHIFT
        slot = (member * 0x9E3779B1 & 0xFFFFFFFF) * slots >> 32
        while table[slot] >= 0 and members[table[slot]] != member:
            slot = slot + 1 if slot + 1 < slots else 0
        if table[slot] < 0:
            table[slot], members[size], counts[size] = size, member, 0
            size += 1
        if token < len(morphs):
            counts[table[slot]] += morph_weights[token] if len(morph_weights) else 1
        else:
            counts[table[slot]] += pair_weights[token - len(morphs)] if len(pair_weights) else 1
    return size


@helper
def _live_frequency(index: ImpactIndex, term: int) -> int:
    """How many documents have a term, without those that have gone since the impacts were made."""
    start, end, column = index.postings.bounds[term], index.postings.bounds[term + 1], index.column_of[term]
    count = end - start
    if column >= 0:
        for document in index.gone:
            count -= index.columns[column, document] != 0
    elif len(index.gone) < count:
        for document in index.gone:
            start = first_not_below(index.postings.members, start, end, document)
            count -= start < end and index.postings.members[start] == document
    else:
        for document in index.postings.members[start:end]:
            place = first_not_below(index.gone, 0, len(index.gone), document)
            count -= place < len(index.gone) and index.gone[place] == document
    return int(count)


@kernel
def weigh_queries(
    index: ImpactIndex,
    measure: int,
    morphs: Array,
    morph_bounds: Array,
    pairs: Array,
    pair_bounds: Array,
    morph_weights: Array,
    pair_weights: Array,
    term_ids: Array,
    strict: bool,
    elsewhere: Array,
) -> WeightedQueries:
    """An entry for each distinct morph and bigram of each query, in each field, whether the postings have it or not.

    Morphs are places in `term_ids`. Cosine leaves out a term that the collection lacks, unless it is `strict`.
    `elsewhere` is empty, or has the `frequencies` of the same queries in the index's other documents.
    """
    fields = len(index.lengths) // CHANNELS_PER_FIELD if measure == BM25 else 1
    tokens, query_count = len(morphs) + len(pairs), len(morph_bounds) - 1
    table, distinct, counts = np.empty(2 * tokens, np.int32), np.empty(tokens, np.int32), np.empty(tokens)
    keys, found = np.empty(tokens, np.int64), np.empty(tokens, np.int64)
    bounds, sizes = np.empty(query_count + 1, np.int64), np.empty(query_count)
    room = tokens * fields
    terms, members, weights, caps = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room), np.empty(room)
    channels, frequencies = np.empty(room, np.int64), np.empty(room, np.int64)
    entry = bounds[0] = 0
    for query in range(query_count):
        coarse = fine = 0.0
        start, end = morph_bounds[query], morph_bounds[query + 1]
        first, last = (pair_bounds[query], pair_bounds[query + 1]) if len(pair_bounds) else (0, 0)
        own_weights = morph_weights[start:end], pair_weights[first:last]
        size = _tally(morphs[start:end], pairs[first:last], *own_weights, table, distinct, counts)
        for field in range(fields):
            for place in range(size):
                key = term_ids[distinct[place]] if distinct[place] >> CHANNEL_SHIFT == MORPHS else distinct[place]
                keys[place] = key if key < 0 else key + (field * CHANNELS_PER_FIELD << CHANNEL_SHIFT)
            locate_keys(index.postings, keys[:size], found)
            for place in range(size):
                term, count = found[place], counts[place]
                channel = field * CHANNELS_PER_FIELD + (distinct[place] >> CHANNEL_SHIFT)
                is_searched = term != UNKNOWN and count > 0 and index.channel_weights[channel] > 0
                here = _live_frequency(index, term) if is_searched else 0
                frequency = here + (elsewhere[entry] if len(elsewhere) else 0)
                idf = index.unseen_idf if term == UNKNOWN or measure == BM25 else index.idf[term]
                if measure == BM25:
                    # Few titles have any one word, however common it is.
                    in_text = frequencies[entry - field * size] if field else 0
                    idf = bm25_idf(index.live_count, max(frequency, in_text)) * index.channel_weights[channel]
                    weight, cap, addend = count * idf, np.inf, 0.0
                elif measure == COSINE:
                    weight, cap = log_count(int(count)) * idf * idf, np.inf
                    addend = (log_count(int(count)) * idf) ** 2 if strict or term != UNKNOWN else 0.0
                else:
                    weight, cap = idf, log_count(int(count)) if measure == WEIGHTED_JACCARD else 1.0
                    addend = weight * cap
                coarse, fine = add_exactly(coarse, fine, addend)
                terms[entry], weights[entry], caps[entry] = term if here else UNKNOWN, weight, cap
                members[entry], channels[entry], frequencies[entry] = distinct[place], channel, frequency
                entry += 1
        sizes[query] = np.sqrt(coarse + fine) if measure == COSINE else coarse + fine
        bounds[query + 1] = entry
    return WeightedQueries(
        measure,
        bounds,
        sizes,
        terms[:entry],
        weights[:entry],
        caps[:entry],
        members[:entry],
        channels[:entry],
        frequencies[:entry],
    )


@kernel
def _tokens(postings: Postings, terms: Array, is_chosen: Array, queries: Array, bounds: Array) -> Array:
    """The numbers of the terms from `terms[0]` up to `terms[1]` in each chosen document, as often as it has them.

    `queries` gives each chosen document's place. `bounds` come as zeros, two more than those.
    """
    start, end = postings.bounds[terms[0]], postings.bounds[terms[1]]
    size = 0
    for member in postings.members[start:end]:
        size += is_chosen[member]
    entries, size = np.empty(size + 1, np.int64), 0
    for entry in range(start, end):
        entries[np.uint64(size)] = entry
        size += is_chosen[postings.members[np.uint64(entry)]]
    for entry in entries[:size]:
        bounds[queries[postings.members[entry]] + 2] += postings.counts[entry]
    for query in range(2, len(bounds)):
        bounds[query] += bounds[query - 1]
    tokens, term = np.empty(bounds[-1], np.int32), terms[0]
    for entry in entries[:size]:
        while postings.bounds[term + 1] <= entry:
            term += 1
        cursor = queries[postings.members[entry]] + 1
        for _ in range(postings.counts[entry]):
            tokens[bounds[cursor]] = postings.keys[term] & NUMBER_MASK
            bounds[cursor] += 1
    return tokens


def weigh_documents(index: ImpactIndex, measure: int, numbers: Array, with_bigrams: bool) -> WeightedQueries:
    """Some distinct documents of the index as queries. Their terms come from the postings, so no text is analysed."""
    is_chosen, queries = np.zeros(index.slots, np.uint8), np.zeros(index.slots, np.int32)
    is_chosen[numbers], queries[numbers] = 1, np.arange(len(numbers))

    def tokens_in(channel: int) -> tuple[Array, Array]:
        terms = np.searchsorted(index.postings.keys, [channel << CHANNEL_SHIFT, channel + 1 << CHANNEL_SHIFT])
        bounds = np.zeros(len(numbers) + 2, np.int64)
        return _tokens(index.postings, terms, is_chosen, queries, bounds), bounds[:-1]

    morphs, pairs = tokens_in(MORPHS), tokens_in(BIGRAMS) if with_bigrams else NO_BIGRAMS[:2]
    term_ids = np.arange(morphs[0].max(initial=0) + 1, dtype=np.int64)
    return weigh_queries(index, measure, *morphs, *pairs, _UNWEIGHTED, _UNWEIGHTED, term_ids, False, NOWHERE_ELSE)
