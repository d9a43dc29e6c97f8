"""Keep segments few: merge those of like size, inside the transaction that made one too many."""

import math
from collections.abc import Sequence
from itertools import pairwise
from sqlite3 import Connection

import numpy as np

from textsim.engine.drafts import segment_order
from textsim.engine.words import sum_words
from textsim.runtime.compiler import Array
from textsim.store.arrays import delete_arrays
from textsim.store.codec import encode_payloads
from textsim.store.schema import SegmentEntry, State
from textsim.store.segments import WordCounts, roster_of, write_segment
from textsim.store.snapshot import Snapshot
from textsim.vectors.counting import Counts, count_tokens
from textsim.vectors.keys import SPACE_SHIFT

_FAN_IN = 6
_SMALLEST_TIER_BYTES = 4096
_FULL_BYTES = 3_000_000  # a segment this large is left alone, which bounds a merge's memory and a BLOB's size


def _due(segments: Sequence[SegmentEntry]) -> list[SegmentEntry]:
    tiers: dict[int, list[SegmentEntry]] = {}
    for segment in segments:
        if segment.live * 2 < segment.documents:
            # What is left of a large one is many words, which cancel only against those of its like.
            is_large = not segment.live and segment.size >= _FULL_BYTES // _FAN_IN
            return [each for each in segments if not each.live] if is_large else [segment]
        if segment.size < _FULL_BYTES:
            tier = tiers.setdefault(int(math.log(max(segment.size / _SMALLEST_TIER_BYTES, 1), _FAN_IN)), [])
            tier.append(segment)
            if len(tier) == _FAN_IN:
                return tier
    return []


def merge_segments(connection: Connection, state: State) -> None:
    while due := _due(state.segments):
        snapshot = Snapshot(connection, state, due, {})
        postings = snapshot.postings(connection)
        space_bounds = np.searchsorted(postings.keys, np.arange(snapshot.spaces + 1) << SPACE_SHIFT)
        live = np.flatnonzero(snapshot.live)
        main_morphs = postings.members[: postings.bounds[space_bounds[1]]]
        order, live_positions = segment_order(np.bincount(main_morphs, minlength=len(snapshot.live))[live])
        positions = np.zeros(len(snapshot.live), np.int32)
        positions[live] = live_positions
        spaces = [
            encode_payloads(_renumbered(postings, first, last, positions)) for first, last in pairwise(space_bounds)
        ]
        kept = live[order]
        roster = roster_of(
            snapshot.rows[kept], snapshot.places()[kept], snapshot.id_bytes_of(kept), snapshot.lengths[:, kept]
        )
        lines, counts = sum_words(connection, due)
        state.segments = [segment for segment in state.segments if segment not in due]
        delete_arrays(connection, due)
        if len(kept) or len(counts):
            write_segment(
                connection, state, roster, spaces, [WordCounts(lines.encode("utf-8", "surrogatepass"), counts)]
            )


def _renumbered(postings: Counts, first_term: int, end_term: int, positions: Array) -> Counts:
    """Spell some terms' postings out as tokens and count them again, which puts them in their new order."""
    bounds = postings.bounds[first_term : end_term + 1]
    counts = postings.counts[bounds[0] : bounds[-1]]
    tokens = np.repeat(positions[postings.members[bounds[0] : bounds[-1]]], counts)
    token_bounds = np.concatenate([[0], np.cumsum(counts)])[bounds - bounds[0]]
    return count_tokens(tokens, token_bounds, postings.keys[first_term:end_term].astype(np.int32), by_text=True)
