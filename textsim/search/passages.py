"""Rank the passages of some documents by BM25, with the postings and the kernels that rank documents.

A passage's length counts against a fixed mean, and a query's weights come from the postings of whole documents. So a
passage scores the same whichever others are indexed with it, and only documents that may matter need be cut.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.codepoints import decode
from textsim.runtime.compiler import Array, kernel
from textsim.runtime.threads import map_threads
from textsim.search.impacts import Collection, ImpactIndex, Statistics, build_impacts
from textsim.search.ranker import LexicalRanker, Run
from textsim.search.rescore import exact_scores
from textsim.search.scoring import BM25
from textsim.search.splitter import LONGEST_PASSAGE, Split
from textsim.search.weights import UNKNOWN, AnalyzedQueries, WeightedQueries, key_of, locate_keys
from textsim.vectors.counts import (
    BIGRAMS,
    CHANNEL_SHIFT,
    CHANNELS_PER_FIELD,
    MORPHS,
    Postings,
    channel_tokens,
    count_tokens,
)
from textsim.vectors.weights import bm25_idf, damping_line, saturated

_K1, _B, _MEAN_CHARACTERS = 0.4, 0.4, 400
_SLOPE, _INTERCEPT = map(float, damping_line(_MEAN_CHARACTERS, _K1, _B))
_TERMS_A_PASSAGE = 120
_FIELD_SHARE = 0.25  # a title says what the document is about, and little of which passage answers
_MANY_PASSAGES, _SHORTLIST, _MOST_STEMS = 2000, 500, 32  # for the best passage of one huge text
_BATCH = 5000  # passages that one thread analyses at a time

Tokens = tuple[Array, Array]  # numbers, and how many of them each text has


def passage_damping(characters: int) -> float:
    """BM25's damping in a passage of so many characters."""
    return characters * _SLOPE + _INTERCEPT


def _tokens(analyzer: Analyzer, texts: Sequence[str], vocabulary: dict[str, int]) -> list[Tokens]:
    """The tokens of some texts, for each kind of channel. New terms join `vocabulary`."""

    def analyze(start: int) -> tuple[list[str], list[tuple[Array, Array]]]:
        analysis = analyzer.analyze(texts[start : start + _BATCH])
        return analysis.terms.vocabulary, channel_tokens(analyzer, analysis)

    batches = []
    for terms, channels in map_threads(analyze, range(0, len(texts), _BATCH), analyzer.threads()):
        known = np.array([vocabulary.setdefault(term, len(vocabulary)) for term in terms], np.int32)
        batches.append(
            [
                (known[numbers] if kind == MORPHS else numbers, np.diff(bounds))
                for kind, (numbers, bounds) in enumerate(channels)
            ]
        )
    kinds = (zip(*channel, strict=True) for channel in zip(*batches, strict=True))
    return [(np.concatenate(numbers), np.concatenate(sizes)) for numbers, sizes in kinds]


def _channel_postings(
    analyzer: Analyzer, field_texts: Sequence[Sequence[str]], vocabulary: dict[str, int]
) -> Iterator[Postings]:
    for field, texts in enumerate(field_texts):
        members = np.arange(len(texts), dtype=np.int32)
        for kind, (numbers, sizes) in enumerate(_tokens(analyzer, texts, vocabulary)):
            postings = count_tokens(numbers, np.concatenate([[0], np.cumsum(sizes)]), members, by_text=False)
            yield postings._replace(keys=postings.keys | field * CHANNELS_PER_FIELD + kind << CHANNEL_SHIFT)


def _rising_ids(count: int) -> tuple[Array, Array]:
    """Ids that put equal scores in order of number: four digits of seven bits, each plus one, and a closing zero."""
    digits = np.zeros((count, 5), np.uint8)
    digits[:, :4] = (np.arange(count, dtype=np.int32)[:, None] >> np.array([21, 14, 7, 0], np.int32) & 127) + 1
    return digits.ravel(), 5 * np.arange(count + 1)


def index_passages(analyzer: Analyzer, split: Split, texts: Sequence[str], fields: Sequence[Sequence[str]] = ()) -> Run:
    """The postings of one passage or more. Each also has the start of its document's weighted `fields`."""
    owners, vocabulary = split.owners.tolist(), dict[str, int]()
    field_texts = [split.texts(texts), *([each[owner][:LONGEST_PASSAGE] for owner in owners] for each in fields)]
    keys, bounds, members, counts = zip(*_channel_postings(analyzer, field_texts, vocabulary), strict=True)
    ends = np.cumsum(np.concatenate([[0], *map(np.diff, bounds)]))
    postings = Postings(np.concatenate(keys), ends, np.concatenate(members), np.concatenate(counts))
    channels = len(field_texts) * CHANNELS_PER_FIELD
    lengths = np.tile(split.spans[:, 1] - split.spans[:, 0], (channels, 1))
    statistics = Statistics(len(owners), np.ones(channels), np.tile([_SLOPE, _INTERCEPT], (channels, 1)))
    return Run(build_impacts(postings, Collection(lengths, *_rising_ids(len(owners))), BM25, statistics), vocabulary)


@kernel
def _locate_entries(postings: Postings, entries: tuple[Array, ...], term_ids: Array, variant_keys: Array) -> Array:
    members, channels, frequencies = entries
    keys, terms = np.empty(len(members), np.int64), np.empty(len(members), np.int64)
    for entry, member in enumerate(members):
        keys[entry] = key_of(member, channels[entry], term_ids, variant_keys) if frequencies[entry] else UNKNOWN
    locate_keys(postings, keys, terms)
    return terms


def query_for(run: Run, analyzed: AnalyzedQueries, query: WeightedQueries) -> WeightedQueries:
    """A query that was weighed against documents, with its entries pointing into the postings of some passages."""
    term_ids = run.term_ids(analyzed.terms.vocabulary)
    entries = query.members, query.channels, query.frequencies
    terms = _locate_entries(run.impacts.postings, entries, term_ids, analyzed.variant_keys)
    return query.without_phrases()._replace(terms=terms)


def scores_within(
    analyzer: Analyzer, text: str, split: Split, analyzed: AnalyzedQueries, queries: WeightedQueries, number: int
) -> Array:
    """How well each passage of one text answers one of some queries. A term counts for more if few of them have it."""
    own, scores = slice(*queries.bounds[number : number + 2].tolist()), np.zeros(len(split.spans))
    by_entry = {name: getattr(queries, name)[own] for name in ("members", "channels", "frequencies", "weights")}
    size = own.stop - own.start
    query = queries._replace(
        measure=BM25, bounds=np.array([0, size]), sizes=np.zeros(1), caps=np.full(size, np.inf), **by_entry
    )
    listed = np.arange(len(scores))
    if len(scores) > _MANY_PASSAGES:
        listed = _shortlist(analyzer, split.texts([text]), analyzed, query)
    run = index_passages(analyzer, Split(split.owners[listed], split.spans[listed]), [text])
    query, bounds = query_for(run, analyzed, query), run.impacts.postings.bounds
    holders = np.diff(bounds, append=bounds[-1])[query.terms]  # 0 for UNKNOWN, which is -1
    query = query._replace(weights=query.weights * bm25_idf(len(listed) + 1, holders))
    scores[listed] = exact_scores(run.impacts, query, 0, np.arange(len(listed), dtype=np.int32))
    return scores


def _shortlist(analyzer: Analyzer, texts: list[str], analyzed: AnalyzedQueries, query: WeightedQueries) -> Array:
    """The passages that have most of the query's rare stems, or all if none has any. Nothing is parsed."""
    codes, bounds = analyzer.folding.encode(texts)
    whole, scores = decode(codes), np.zeros(len(texts))
    folded = [whole[start:end] for start, end in pairwise(bounds.tolist())]
    entries = np.flatnonzero(
        (query.channels < CHANNELS_PER_FIELD) & (query.channels != BIGRAMS) & (query.frequencies > 0)
    )
    for entry in entries[np.argsort(-query.weights[entries], kind="stable")[:_MOST_STEMS]].tolist():
        term = analyzed.terms.vocabulary[query.members[entry]]
        stem = term.removesuffix("다") or term
        has_stem = np.array([stem in text for text in folded])
        scores += has_stem * query.weights[entry] * bm25_idf(len(texts), has_stem.sum())
    return np.sort(np.argsort(-scores, kind="stable")[: _SHORTLIST if scores.any() else None])


def estimated_passages(terms: Array) -> Array:
    """How many passages documents with so many terms are taken to have."""
    counts: Array = np.maximum(-(-terms // _TERMS_A_PASSAGE), 1)
    return counts


@kernel
def _add_holders(index: ImpactIndex, terms: Array, passages: Array, known: Array, holders: Array) -> None:
    """Add how many passages may have each term. `known` remembers that by term, and is 0 where it does not yet."""
    postings = index.postings
    for entry, term in enumerate(terms):
        if term == UNKNOWN:
            continue
        if known[term] == 0:
            is_text, total = postings.keys[term] >> CHANNEL_SHIFT < CHANNELS_PER_FIELD, 0
            for place in range(postings.bounds[term], postings.bounds[term + 1]):
                most = passages[np.uint64(postings.members[np.uint64(place)])]
                total += min(postings.counts[np.uint64(place)], most) if is_text else most
            known[term] = total
        holders[entry] += known[term]


@kernel
def _reweigh(query: WeightedQueries, documents: int, passages: int, holders: Array) -> Array:
    weights = np.empty(len(holders))
    for entry, weight in enumerate(query.weights):
        rarer = bm25_idf(passages, holders[entry]) / bm25_idf(documents, query.frequencies[entry])
        weights[entry] = weight * rarer * (1.0 if query.channels[entry] < CHANNELS_PER_FIELD else _FIELD_SHARE)
    return weights


class PassageStatistics:
    """Estimates, from the postings of one commit's documents, how many of their passages have a term."""

    def __init__(self, passage_count: int) -> None:
        self._passage_count = passage_count
        self._by_run: dict[int, tuple[ImpactIndex, Array, Array]] = {}

    def weigh(self, words: LexicalRanker) -> WeightedQueries:
        """One query, with each term's idf among documents replaced by its idf among passages."""
        query, holders = words.queries, np.zeros(len(words.queries.terms), np.int64)
        for place, (run, part) in enumerate(zip(words.runs, words.parts, strict=True)):
            index, kept = run.impacts, self._by_run.get(place)
            if kept is None or kept[0] is not index:
                passages = estimated_passages(index.lengths[MORPHS])
                passages[index.gone] = 0
                kept = self._by_run[place] = index, passages, np.zeros(len(index.postings.keys), np.int64)
            _add_holders(index, part.terms, kept[1], kept[2], holders)
        documents = words.runs[0].impacts.live_count
        return query.without_phrases()._replace(weights=_reweigh(query, documents, self._passage_count, holders))


def score_bounds(words: LexicalRanker, weights: Array, slots: int) -> Array:
    """For each document, a score above that of all its passages: as if one short passage had all its terms."""
    bounds = np.zeros(slots)
    for run, part in zip(words.runs, words.parts, strict=True):
        postings, own = run.impacts.postings, np.zeros(run.impacts.slots)
        for term, weight in zip(part.terms.tolist(), weights.tolist(), strict=True):
            if term != UNKNOWN:
                listed = slice(postings.bounds[term], postings.bounds[term + 1])
                own[postings.members[listed]] += weight * saturated(postings.counts[listed], _INTERCEPT)
        own[run.impacts.gone] = 0
        found = np.flatnonzero(own)
        bounds[run.commit_numbers(found)] = own[found]
    return bounds
