"""Segments: the counts of some documents. All of a segment is immutable but its bits that say who is still live."""

import uuid
from collections.abc import Sequence
from itertools import pairwise
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array
from textsim.store.arrays import read_array, read_parts, write_array, write_parts
from textsim.store.postings import Payloads, write_records
from textsim.store.schema import SegmentEntry, State


class WordCounts(NamedTuple):
    lines: bytes  # UTF-8, each word closed by a line break
    counts: Array  # negative for the words of documents that other segments have lost


class SegmentDocuments(NamedTuple):
    """Who is in a segment, by position."""

    rows: Array
    places: Array  # in the order of insertion. They are the rows, but for documents that replaced others
    id_bytes: Array
    id_bounds: Array
    lengths: Array  # [channel, position]

    def id_at(self, position: int) -> str:
        start, end = self.id_bounds[position : position + 2].tolist()
        return str(self.id_bytes.data[start : end - 1], "utf-8", "surrogatepass")


def segment_documents(rows: Array, places: Array, id_bytes: Array, lengths: Array) -> SegmentDocuments:
    return SegmentDocuments(rows, places, id_bytes, np.concatenate([[0], np.flatnonzero(id_bytes == 0) + 1]), lengths)


def no_documents(channels: int) -> SegmentDocuments:
    return segment_documents(
        np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.uint8), np.zeros((channels, 0), np.int32)
    )


def write_segment(
    connection: Connection,
    state: State,
    listed: SegmentDocuments,
    channels: Sequence[Payloads],
    words: Sequence[WordCounts],
) -> None:
    """Store a segment, and list it in `state`. `channels` are in rising order of their keys."""
    blocks, first_keys = [], [np.zeros(0, np.int64)]
    for payloads in channels:
        data, bounds, keys = write_records(payloads, np.argsort(payloads.keys))
        blocks += [data.data[start:end] for start, end in pairwise(bounds.tolist())]
        first_keys.append(keys)
    lines = b"".join(each.lines for each in words)
    size = sum(map(len, blocks)) + len(lines) + len(listed.id_bytes)
    segment = SegmentEntry(state.next_segment, uuid.uuid4().hex, len(listed.rows), len(listed.rows), size)
    write_array(connection, segment, "rows", listed.rows, "<i8")
    write_array(
        connection, segment, "places", listed.places if (listed.places != listed.rows).any() else listed.rows[:0], "<i8"
    )
    write_array(connection, segment, "ids", listed.id_bytes, "u1")
    write_array(connection, segment, "lengths", listed.lengths, "<i4")
    write_array(connection, segment, "first_keys", np.concatenate(first_keys), "<i8")
    write_parts(connection, segment, "postings", blocks)
    write_parts(connection, segment, "words", [lines])
    write_array(connection, segment, "word_counts", np.concatenate([each.counts for each in words]), "<i4")
    state.next_segment += 1
    state.segments.append(segment)


def _require_agreement(segment: SegmentEntry, agree: bool) -> None:
    """A checksum shows only that an array is as it was written."""
    if not agree:
        raise DamagedIndexError(f"the arrays of segment {segment.number} disagree")


def _is_text(data: Array | bytes) -> bool:
    try:
        str(bytes(data), "utf-8", "surrogatepass")
    except UnicodeDecodeError:
        return False
    return True


def read_rows(connection: Connection, segment: SegmentEntry) -> Array:
    rows = read_array(connection, segment, "rows", "<i8")
    _require_agreement(segment, len(rows) == segment.documents)
    return rows


def read_lengths(connection: Connection, state: State, segment: SegmentEntry) -> Array:
    """The number of tokens, by channel and position."""
    lengths, channels = read_array(connection, segment, "lengths", "<i4"), state.channels
    _require_agreement(segment, len(lengths) == channels * segment.documents and lengths.min(initial=0) >= 0)
    return lengths.reshape(channels, segment.documents)


def read_documents(connection: Connection, state: State, segment: SegmentEntry) -> SegmentDocuments:
    rows, lengths = read_rows(connection, segment), read_lengths(connection, state, segment)
    places = read_array(connection, segment, "places", "<i8")
    listed = segment_documents(
        rows, places if len(places) else rows, read_array(connection, segment, "ids", "u1"), lengths
    )
    _require_agreement(
        segment,
        len(rows) == len(listed.places) == len(listed.id_bounds) - 1
        and listed.id_bounds[-1] == len(listed.id_bytes)
        and _is_text(listed.id_bytes),
    )
    return listed


def read_live(connection: Connection, segment: SegmentEntry) -> Array:
    if segment.live == segment.documents:
        return np.ones(segment.documents, bool)
    bits = read_array(connection, segment, "live", "u1")
    live = np.unpackbits(bits, count=segment.documents).view(bool)
    _require_agreement(segment, len(bits) * 8 >= len(live) and np.count_nonzero(live) == segment.live)
    return live


def read_words(connection: Connection, segment: SegmentEntry) -> WordCounts:
    lines = bytes(read_parts(connection, segment, "words", [0]))
    counts = read_array(connection, segment, "word_counts", "<i4")
    _require_agreement(segment, lines.count(b"\n") == len(counts) and lines[-1:] in b"\n" and _is_text(lines))
    return WordCounts(lines, counts)


def retire_rows(connection: Connection, state: State, rows: Sequence[int]) -> None:
    """Mark these documents as gone from their segments."""
    gone = np.array(rows, np.int64)
    for place, segment in enumerate(state.segments):
        if not (len(gone) and segment.live):
            continue
        held = read_rows(connection, segment)
        near = gone[(held.min() <= gone) & (gone <= held.max())]  # most segments hold one stretch of rows
        if len(near) and (lost := np.isin(held, near, kind="sort" if len(near) < 20 else None)).any():
            live = read_live(connection, segment) & ~lost
            write_array(connection, segment, "live", np.packbits(live), "u1")
            state.segments[place] = segment._replace(live=int(live.sum()))
