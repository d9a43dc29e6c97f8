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
from textsim.runtime.compiler import Array, helper, inline, kernel
from textsim.search.emphasis import JOINED, TYPED_HANGUL, TYPED_OTHER, emphasize
from textsim.search.impacts import ImpactIndex
from textsim.search.scoring import BM25, log_count
from textsim.vectors.counts import BIGRAMS, CHANNEL_SHIFT, CHANNELS_PER_FIELD, MORPHS, NUMBER_MASK, VARIANTS, Postings
from textsim.vectors.weights import add_exactly, bm25_idf

UNKNOWN = -1
NOWHERE_ELSE = np.zeros(0, np.int64)
_UNWEIGHTED = np.zeros(0), np.zeros(0, np.int32), np.zeros(0, np.int64), np.zeros(0)

_VARIANT_WEIGHT = 0.4
_PHRASE_SHARE = 0.5


class AnalyzedQueries(NamedTuple):
    terms: Terms
    pairs: Array  # the numbers of the bigrams
    pair_bounds: Array  # by query; empty if bigrams are not used
    # The rest are as in `Emphasis`. They are empty unless the queries were typed, and then each token counts 1.
    morph_weights: Array = _UNWEIGHTED[0]
    sources: Array = _UNWEIGHTED[1]
    variant_keys: Array = _UNWEIGHTED[2]
    pair_weights: Array = _UNWEIGHTED[3]


def keys_of(
    term_ids: Iterable[int], pairs: Iterable[int], fields: Iterable[int], variants: Iterable[int] = ()
) -> Array:
    """The sorted keys of some morphs, bigrams and variants in some fields. A negative id is an unknown morph."""
    keys = sorted(
        {id for id in term_ids if id >= 0}
        | {pair | BIGRAMS << CHANNEL_SHIFT for pair in pairs}
        | {variant | VARIANTS << CHANNEL_SHIFT for variant in variants}
    )
    return np.array([(field * CHANNELS_PER_FIELD << CHANNEL_SHIFT) + key for field in fields for key in keys], np.int64)


def analyze_queries(analysis: Analysis, with_bigrams: bool, is_typed: bool = False) -> AnalyzedQueries:
    """Queries that a person typed, and Okt cut into single morphs, are weighed as a reader would."""
    bigrams = analysis.bigrams(with_spans=is_typed) if with_bigrams else NO_BIGRAMS
    if not is_typed:
        return AnalyzedQueries(analysis.terms, *bigrams[:2])
    emphasis = emphasize(analysis, bigrams)
    return AnalyzedQueries(emphasis.terms, *bigrams[:2], *emphasis[1:])


class WeightedQueries(NamedTuple):
    measure: int
    bounds: Array  # query i has the entries bounds[i]:bounds[i + 1]
    sizes: Array
    terms: Array  # by entry: the term's place in the postings, or UNKNOWN
    weights: Array
    caps: Array
    members: Array  # by entry: a morph's or a variant's place in the queries' vocabulary, or a bigram's key
    channels: Array
    frequencies: Array  # by entry: the live documents that have it
    # A document that has all of a query's entries that are `in_phrase` gains its bonus. Both are empty if none can.
    in_phrase: Array = np.zeros(0, np.bool_)
    bonuses: Array = np.zeros(0)

    def without_phrases(self) -> "WeightedQueries":
        return WeightedQueries(*self[:-2])


@inline
def key_of(member: int, channel: int, term_ids: Array, variant_keys: Array) -> int:
    """The key of an entry's postings, or UNKNOWN."""
    kind = channel % CHANNELS_PER_FIELD
    number = term_ids[member] if kind == MORPHS else variant_keys[member] if kind == VARIANTS else member & NUMBER_MASK
    return UNKNOWN if number < 0 else int(number | channel << CHANNEL_SHIFT)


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


class _Tally(NamedTuple):
    """One query's distinct morphs, then its bigrams, and then its morphs again as variants."""

    members: Array
    kinds: Array
    counts: Array  # weighted
    sources: Array  # the place of the morph that this is a form of, or one of the origins of `Emphasis`
    table: Array


@inline
def _place_in(tally: _Tally, slots: int, member: int) -> int:
    """The slot of the table that has a member's place, or else -1 there."""
    slot = (member * 0x9E3779B1 & 0xFFFFFFFF) * slots >> 32
    while tally.table[slot] >= 0 and tally.members[tally.table[slot]] != member:
        slot = slot + 1 if slot + 1 < slots else 0
    return slot


@helper
def _tally(tally: _Tally, morphs: Array, pairs: Array, weights: tuple[Array, Array, Array], with_variants: bool) -> int:
    """Fill the tally and return its size. In a typed query a term counts once, and as typed if it ever was."""
    (morph_weights, sources, pair_weights), (members, kinds, counts, own_sources, table) = weights, tally
    size, slots = 0, 2 * (len(morphs) + len(pairs))
    for slot in range(slots):
        table[slot] = -1
    for token in range(len(morphs) + len(pairs)):
        is_morph = token < len(morphs)
        member = morphs[token] if is_morph else pairs[token - len(morphs)] | BIGRAMS << CHANNEL_SHIFT
        slot = _place_in(tally, slots, member)
        if table[slot] < 0:
            table[slot], members[size], kinds[size] = size, member, MORPHS if is_morph else BIGRAMS
            counts[size], own_sources[size] = 0, TYPED_HANGUL
            size += 1
        place = table[slot]
        if not len(morph_weights if is_morph else pair_weights):
            counts[place] += 1
        elif not is_morph:
            counts[place] = max(counts[place], pair_weights[token - len(morphs)])
        else:
            source = sources[token]
            weight = morph_weights[token] * (1.0 if _is_typed(source) else _VARIANT_WEIGHT)
            if counts[place] == 0 or (_is_typed(source) and weight > counts[place]):
                counts[place] = weight
                own_sources[place] = table[_place_in(tally, slots, source)] if source >= 0 else source
    for place in range(size if with_variants else 0):
        if kinds[place] == MORPHS:
            is_typed = _is_typed(own_sources[place])
            members[size], kinds[size] = members[place], VARIANTS
            counts[size] = counts[place] * (_VARIANT_WEIGHT if is_typed else 1.0)
            own_sources[size] = place if is_typed else own_sources[place]
            size += 1
    return size


@inline
def _is_typed(source: int) -> bool:
    return TYPED_OTHER <= source <= TYPED_HANGUL


@inline
def _is_in_phrase(tally: _Tally, place: int) -> bool:
    """Pairs and joins show that words stand together. Hangul morphs add nothing to that, and depend on the spacing."""
    if tally.kinds[place] == BIGRAMS:
        return bool(tally.counts[place] > 0)
    return bool(tally.sources[place] == (JOINED if tally.kinds[place] == VARIANTS else TYPED_OTHER))


@helper
def _heaviest_field(channel_weights: Array) -> int:
    """The first of those beside the text with the highest weight, or 0 if none has any."""
    heaviest, highest = 0, 0.0
    for field in range(1, len(channel_weights) // CHANNELS_PER_FIELD):
        if channel_weights[field * CHANNELS_PER_FIELD] > highest:
            heaviest, highest = field, channel_weights[field * CHANNELS_PER_FIELD]
    return heaviest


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
def _weigh_queries(
    index: ImpactIndex,
    measure: int,
    analyzed: tuple[Array, ...],
    term_ids: Array,
    strict: bool,
    elsewhere: Array,
) -> tuple[Array, ...]:
    morphs, morph_bounds, pairs, pair_bounds, morph_weights, sources, variant_keys, pair_weights = analyzed
    fields = len(index.lengths) // CHANNELS_PER_FIELD if measure == BM25 else 1
    title = _heaviest_field(index.channel_weights) if len(sources) and len(pair_bounds) else 0
    tokens, query_count = len(morphs) * (1 + (len(variant_keys) > 0)) + len(pairs), len(morph_bounds) - 1
    scratch = np.empty((5, tokens), np.int64)
    tally = _Tally(scratch[0], scratch[1], np.empty(tokens), scratch[2], np.empty(2 * tokens, np.int64))
    keys, found = scratch[3], scratch[4]
    bounds, sizes = np.empty(query_count + 1, np.int64), np.empty(query_count)
    room = tokens * fields
    terms, members, weights, caps = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room), np.empty(room)
    channels, frequencies = np.empty(room, np.int64), np.empty(room, np.int64)
    in_phrase, bonuses = np.zeros(room if title else 0, np.bool_), np.zeros(query_count if title else 0)
    entry = bounds[0] = 0
    for query in range(query_count):
        coarse = fine = 0.0
        start, end = morph_bounds[query], morph_bounds[query + 1]
        first, last = (pair_bounds[query], pair_bounds[query + 1]) if len(pair_bounds) else (0, 0)
        own_weights = morph_weights[start:end], sources[start:end], pair_weights[first:last]
        size = _tally(tally, morphs[start:end], pairs[first:last], own_weights, len(variant_keys) > 0)
        typed = 0
        for source in sources[start:end]:
            typed += _is_typed(source)
        for field in range(fields):
            for place in range(size):
                channels[entry + place] = field * CHANNELS_PER_FIELD + tally.kinds[place]
                keys[place] = key_of(tally.members[place], channels[entry + place], term_ids, variant_keys)
            locate_keys(index.postings, keys[:size], found)
            for place in range(size):
                term, count, channel = found[place], tally.counts[place], channels[entry]
                is_searched = term != UNKNOWN and count > 0 and index.channel_weights[channel] > 0
                here = _live_frequency(index, term) if is_searched else 0
                frequency = frequencies[entry] = here + (elsewhere[entry] if len(elsewhere) else 0)
                idf = index.unseen_idf if term == UNKNOWN or measure == BM25 else index.idf[term]
                if measure == BM25:
                    # Few titles have any one word, however common it is. Nor is another spelling a rarer word.
                    floor = frequencies[bounds[query] + place]
                    if tally.sources[place] >= 0:
                        floor = max(floor, frequencies[bounds[query] + tally.sources[place]])
                        floor = max(floor, frequencies[entry - place + tally.sources[place]])
                    idf = bm25_idf(index.live_count, max(frequency, floor)) * index.channel_weights[channel]
                    weight, cap, addend = count * idf, np.inf, 0.0
                    if field == title and title and typed > 1:
                        in_phrase[entry] = _is_in_phrase(tally, place)
                        bonuses[query] += weight * _PHRASE_SHARE if frequency else 0.0
                elif measure == COSINE:
                    weight, cap = log_count(int(count)) * idf * idf, np.inf
                    addend = (log_count(int(count)) * idf) ** 2 if strict or term != UNKNOWN else 0.0
                else:
                    weight, cap = idf, log_count(int(count)) if measure == WEIGHTED_JACCARD else 1.0
                    addend = weight * cap
                coarse, fine = add_exactly(coarse, fine, addend)
                terms[entry], weights[entry], caps[entry] = term if here else UNKNOWN, weight, cap
                members[entry] = tally.members[place]
                entry += 1
        sizes[query] = np.sqrt(coarse + fine) if measure == COSINE else coarse + fine
        bounds[query + 1] = entry
    by_entry = terms[:entry], weights[:entry], caps[:entry], members[:entry], channels[:entry], frequencies[:entry]
    return (bounds, sizes, *by_entry, in_phrase[:entry], bonuses)


def weigh_queries(
    index: ImpactIndex, measure: int, analyzed: AnalyzedQueries, term_ids: Array, strict: bool, elsewhere: Array
) -> WeightedQueries:
    """An entry for each distinct morph, bigram and variant of each query, in each field, with postings or without.

    `term_ids` are those of the queries' vocabulary. Cosine leaves out a term that the collection lacks, unless it is
    `strict`. `elsewhere` is empty, or has the `frequencies` of the same queries in the index's other documents.
    """
    arrays = analyzed.terms[1:] + analyzed[1:]
    return WeightedQueries(measure, *_weigh_queries(index, measure, arrays, term_ids, strict, elsewhere))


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
    return weigh_queries(index, measure, AnalyzedQueries(Terms([], *morphs), *pairs), term_ids, False, NOWHERE_ELSE)
