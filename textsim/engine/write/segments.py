"""Make segments: analyse a batch of documents into one, and merge those of like size."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.tokenizers import Words
from textsim.engine.write.columns import merge_columns, split_metadata
from textsim.runtime.compiler import Array, kernel
from textsim.store.arrays import delete_arrays
from textsim.store.columns import PendingColumn, write_columns
from textsim.store.postings import Payloads, encode_payloads
from textsim.store.schema import SegmentEntry, State
from textsim.store.segments import segment_documents, write_segment
from textsim.store.snapshot import Snapshot
from textsim.store.words import join_words, pack_words, read_words
from textsim.vectors.counts import CHANNEL_SHIFT, NUMBER_MASK, Postings, channel_tokens, count_tokens

_FAN_IN = 6
_SMALLEST_TIER_BYTES = 4096
_FULL_BYTES = 3_000_000  # a segment this large is left alone, which bounds a merge's memory and a BLOB's size


class PendingField(NamedTuple):
    vocabulary: list[str]
    morphs: Payloads  # keyed by place in the vocabulary
    bigrams: Payloads
    variants: Payloads


class AnalyzedFields(NamedTuple):
    """The counts of a batch of documents."""

    order: Array  # for each position in the segment, the document's place in the batch
    positions: Array  # the other way round
    lengths: Array  # [channel, position]
    fields: list[PendingField]
    words: Words


class PendingSegment(NamedTuple):
    """All of a segment that can be worked out without the database, and so in any thread."""

    order: Array
    lengths: Array
    fields: list[PendingField]
    word_parts: list[bytes]
    columns: list[PendingColumn]


@kernel
def _distinct_counts(numbers: Array, bounds: Array, vocabulary_size: int) -> Array:
    last_text, counts = np.zeros(vocabulary_size, np.int32), np.zeros(len(bounds) - 1, np.int32)
    for text in range(len(counts)):
        for number in numbers[bounds[text] : bounds[text + 1]]:
            counts[text] += last_text[np.uint64(number)] != text + 1
            last_text[np.uint64(number)] = text + 1
    return counts


def segment_order(distinct_terms: Array) -> tuple[Array, Array]:
    """The documents by size, and the position of each. Among neighbours of like size, ranking's bounds are tight."""
    order = np.argsort(np.minimum(distinct_terms, 0xFFFF).astype(np.uint16), kind="stable")
    positions = np.empty(len(order), np.int32)
    positions[order] = np.arange(len(order))
    return order, positions


def analyze_segment(
    analyzer: Analyzer, field_texts: Sequence[Sequence[str]], metadata: Sequence[str | None]
) -> PendingSegment:
    """From a batch's texts, by field, and its metadata as JSON."""
    order, positions, lengths, fields, words = analyze_fields(analyzer, field_texts)
    return PendingSegment(order, lengths, fields, pack_words(words), split_metadata(metadata, positions))


def analyze_fields(analyzer: Analyzer, field_texts: Sequence[Sequence[str]]) -> AnalyzedFields:
    """Count the keys and words of a batch's texts, by field. Writing and erasing both learn a text's keys here."""
    lengths, fields, words = [], list[PendingField](), []
    for texts in field_texts:
        analysis = analyzer.analyze(texts)
        vocabulary, numbers, bounds = analysis.terms
        if not fields:
            order, positions = segment_order(_distinct_counts(numbers, bounds, len(vocabulary)))
        channels = channel_tokens(analyzer, analysis)
        words.append(analysis.words())
        del analysis  # the largest arrays, and sorting needs room
        lengths += [np.diff(channel_bounds)[order] for _, channel_bounds in channels]
        payloads = (encode_payloads(count_tokens(tokens, ends, positions, by_text=False)) for tokens, ends in channels)
        fields.append(PendingField(vocabulary, *payloads))
    return AnalyzedFields(order, positions, np.array(lengths, np.int32), fields, join_words(words))


def keyed_channels(fields: Sequence[PendingField], numbers_of: Callable[[Sequence[str]], Array]) -> list[Payloads]:
    """Each channel's postings under the keys that they are stored by. `numbers_of` gives the numbers of terms."""
    channels = []
    for vocabulary, morphs, *others in fields:
        channels += [morphs._replace(keys=numbers_of(vocabulary)[morphs.keys]), *others]
    return _in_channels(channels)


def _in_channels(channels: Sequence[Payloads]) -> list[Payloads]:
    return [each._replace(keys=each.keys | channel << CHANNEL_SHIFT) for channel, each in enumerate(channels)]


def _due(segments: Sequence[SegmentEntry]) -> list[SegmentEntry]:
    """Segments to merge into one: a full tier of like size, or one that has lost most of its documents."""
    tiers: dict[int, list[SegmentEntry]] = {}
    for segment in segments:
        if segment.live * 2 < segment.documents:
            return [segment]
        if segment.size < _FULL_BYTES:
            tier = tiers.setdefault(int(math.log(max(segment.size / _SMALLEST_TIER_BYTES, 1), _FAN_IN)), [])
            tier.append(segment)
            if len(tier) == _FAN_IN:
                return tier
    return []


def merge_segments(connection: Connection, state: State) -> None:
    """Merge for as long as any segments are due."""
    while due := _due(state.segments):
        snapshot = Snapshot(connection, state, due)
        directory = snapshot.directory(connection)
        postings = snapshot.postings(connection)
        channel_bounds = np.searchsorted(postings.keys, np.arange(state.channels + 1) << CHANNEL_SHIFT)
        live = np.flatnonzero(snapshot.live)
        main_morphs = postings.members[: postings.bounds[channel_bounds[1]]]
        order, live_positions = segment_order(np.bincount(main_morphs, minlength=len(snapshot.live))[live])
        positions = np.zeros(len(snapshot.live), np.int32)
        positions[live] = live_positions
        channels = [
            encode_payloads(_renumbered(postings, first, last, positions)) for first, last in pairwise(channel_bounds)
        ]
        kept = live[order]
        listed = segment_documents(
            directory.rows[kept],
            directory.places()[kept],
            directory.id_bytes_of(kept),
            snapshot.lengths(connection)[:, kept],
        )
        columns = merge_columns(connection, snapshot, positions)
        word_parts = pack_words(read_words(connection, due))
        state.segments = [segment for segment in state.segments if segment not in due]
        delete_arrays(connection, due)
        write_segment(connection, state, listed, _in_channels(channels), word_parts)
        write_columns(connection, state, columns)


def _renumbered(postings: Postings, first_term: int, end_term: int, positions: Array) -> Postings:
    """Spell one channel's postings out as tokens and count them again, which puts them in their new order."""
    bounds = postings.bounds[first_term : end_term + 1]
    counts = postings.counts[bounds[0] : bounds[-1]]
    tokens = np.repeat(positions[postings.members[bounds[0] : bounds[-1]]], counts)
    token_bounds = np.concatenate([[0], np.cumsum(counts)])[bounds - bounds[0]]
    numbers = postings.keys[first_term:end_term] & NUMBER_MASK
    return count_tokens(tokens, token_bounds, numbers, by_text=True)
