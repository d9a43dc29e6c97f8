"""Segments: the counts of some documents, which each numbers by position.

A segment never gains a document. One that it loses is erased from it, and the others keep their positions.
"""

import uuid
from collections.abc import Iterator, Sequence
from itertools import pairwise
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array
from textsim.store.arrays import (
    list_parts,
    put_parts,
    read_array,
    read_parts,
    require_agreement,
    write_array,
    write_parts,
)
from textsim.store.postings import Payloads, pack_postings
from textsim.store.schema import SegmentEntry, State
from textsim.store.words import write_words

_POSITIONS_A_PART = 512  # of rows and of ids


class SegmentDocuments(NamedTuple):
    """Who is in a segment, by position. One that is gone has an empty id."""

    rows: Array
    places: Array  # in the order of insertion. They are the rows, but for documents that replaced others
    id_bytes: Array
    id_bounds: Array
    lengths: Array  # [channel, position]

    def id_at(self, position: int) -> str:
        start, end = self.id_bounds[position : position + 2].tolist()
        return str(self.id_bytes.data[start : end - 1], "utf-8", "surrogatepass")


def segment_documents(rows: Array, places: Array, id_bytes: Array, lengths: Array) -> SegmentDocuments:
    """`id_bytes` holds the ids in UTF-8, each closed by a zero byte."""
    return SegmentDocuments(rows, places, id_bytes, np.concatenate([[0], np.flatnonzero(id_bytes == 0) + 1]), lengths)


def no_documents(channels: int) -> SegmentDocuments:
    return segment_documents(
        np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.uint8), np.zeros((channels, 0), np.int32)
    )


def _narrowest(largest: int) -> str:
    return f"<u{np.min_scalar_type(largest).itemsize}"


def _row_type(segment: SegmentEntry) -> str:
    return _narrowest(segment.last_row - segment.first_row)


def _all_parts(segment: SegmentEntry) -> range:
    return range(-(-segment.documents // _POSITIONS_A_PART))


def write_segment(
    connection: Connection,
    state: State,
    listed: SegmentDocuments,
    channels: Sequence[Payloads],
    word_parts: Sequence[bytes],
) -> SegmentEntry:
    """Store a segment of one document or more, and list it in `state`. `channels` are in rising order of their keys."""
    blocks, first_keys = pack_postings(channels)
    count = len(listed.rows)
    segment = SegmentEntry(
        state.next_segment,
        uuid.uuid4().hex,
        documents=count,
        live=count,
        size=sum(map(len, blocks)) + sum(map(len, word_parts)) + len(listed.id_bytes),
        first_row=int(listed.rows.min()),
        last_row=int(listed.rows.max()),
        tokens=tuple(listed.lengths.sum(axis=1, dtype=np.int64).tolist()),
    )
    cuts = [*range(0, count, _POSITIONS_A_PART), count]
    rows = (listed.rows - segment.first_row).astype(_row_type(segment))
    places = listed.places if (listed.places != listed.rows).any() else listed.places[:0]
    write_parts(connection, segment, "rows", (rows[start:end].tobytes() for start, end in pairwise(cuts)))
    id_spans = pairwise(listed.id_bounds[cuts].tolist())
    write_parts(connection, segment, "ids", (listed.id_bytes.data[start:end] for start, end in id_spans))
    write_array(connection, segment, "places", places, "<i8")
    write_array(connection, segment, "lengths", listed.lengths, _narrowest(int(listed.lengths.max())))
    write_array(connection, segment, "first_keys", first_keys, "<i8")
    write_parts(connection, segment, "postings", blocks)
    write_words(connection, segment, word_parts)
    state.next_segment += 1
    state.segments.append(segment)
    return segment


def _as_text(segment: SegmentEntry, ids: bytes | bytearray) -> str:
    try:
        return ids.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        raise DamagedIndexError(f"the ids of segment {segment.number} are malformed") from None


def read_rows(connection: Connection, segment: SegmentEntry) -> Array:
    """Each position's row in the table of documents."""
    rows = read_array(connection, segment, "rows", _row_type(segment), _all_parts(segment))
    require_agreement(segment, len(rows) == segment.documents)
    return rows.astype(np.int64) + segment.first_row


def _parts_at(connection: Connection, segment: SegmentEntry, name: str, positions: Sequence[int]) -> dict[int, bytes]:
    parts = sorted({position // _POSITIONS_A_PART for position in positions})
    return dict(zip(parts, list_parts(connection, segment, name, parts), strict=True))


def rows_at(connection: Connection, segment: SegmentEntry, positions: Sequence[int]) -> list[int]:
    """The rows at a few positions. Only their parts are read."""
    parts, width = _parts_at(connection, segment, "rows", positions), np.dtype(_row_type(segment)).itemsize
    rows = []
    for position in positions:
        part, place = divmod(position, _POSITIONS_A_PART)
        cell = parts[part][place * width : (place + 1) * width]
        require_agreement(segment, len(cell) == width)
        rows.append(segment.first_row + int.from_bytes(cell, "little"))
    return rows


def _split_ids(connection: Connection, segment: SegmentEntry, positions: Sequence[int]) -> dict[int, list[bytes]]:
    """The ids of each part that has some of these positions, and an empty one after the last."""
    parts = {part: data.split(b"\0") for part, data in _parts_at(connection, segment, "ids", positions).items()}
    for part, ids in parts.items():
        require_agreement(segment, len(ids) - 1 == min(segment.documents - part * _POSITIONS_A_PART, _POSITIONS_A_PART))
    return parts


def ids_at(connection: Connection, segment: SegmentEntry, positions: Sequence[int]) -> list[str]:
    """The ids at a few positions. Only their parts are read."""
    parts = _split_ids(connection, segment, positions)
    return [_as_text(segment, parts[each // _POSITIONS_A_PART][each % _POSITIONS_A_PART]) for each in positions]


def read_lengths(connection: Connection, state: State, segment: SegmentEntry) -> Array:
    """The number of tokens, by channel and position: read-only, in the narrowest unsigned type that holds them."""
    [data] = list_parts(connection, segment, "lengths", [0])
    channels = len(segment.tokens)
    require_agreement(segment, 0 < channels <= state.channels)
    width, rest = divmod(len(data), channels * segment.documents)
    require_agreement(segment, width in (1, 2, 4) and not rest)
    lengths = np.frombuffer(data, f"<u{width}")
    require_agreement(segment, width < 4 or lengths.max() < 2**31)
    if channels < state.channels:
        lengths = np.pad(lengths, (0, (state.channels - channels) * segment.documents))
        lengths.flags.writeable = False  # or kernels would be compiled again
    return lengths.reshape(state.channels, segment.documents)


def read_documents(connection: Connection, state: State, segment: SegmentEntry) -> SegmentDocuments:
    """All rows, places, ids and lengths."""
    rows, lengths = read_rows(connection, segment), read_lengths(connection, state, segment)
    places = read_array(connection, segment, "places", "<i8")
    ids = read_parts(connection, segment, "ids", _all_parts(segment))
    _as_text(segment, ids)
    listed = segment_documents(rows, places if len(places) else rows, np.frombuffer(ids, np.uint8), lengths)
    require_agreement(
        segment, len(rows) == len(listed.places) == len(listed.id_bounds) - 1 and listed.id_bounds[-1] == len(ids)
    )
    return listed


def read_live(connection: Connection, segment: SegmentEntry) -> Array:
    """Whether each position's document is still there."""
    if segment.live == segment.documents:
        return np.ones(segment.documents, bool)
    bits = read_array(connection, segment, "live", "u1")
    live = np.unpackbits(bits, count=segment.documents).view(bool)
    require_agreement(segment, len(bits) * 8 >= len(live) and np.count_nonzero(live) == segment.live)
    return live


def locate_rows(connection: Connection, state: State, rows: Array) -> Iterator[tuple[SegmentEntry, Array, Array]]:
    """Each segment that has some of these sorted rows, with their positions there and those rows."""
    for segment in state.segments:
        near = rows[slice(*np.searchsorted(rows, [segment.first_row, segment.last_row + 1]))]
        if len(near):
            held = read_rows(connection, segment)
            positions = np.flatnonzero(np.isin(held, near, kind="sort" if len(near) < 20 else None))
            if len(positions):
                yield segment, positions, held[positions]


def erase_positions(
    connection: Connection, state: State, segment: SegmentEntry, positions: Array
) -> tuple[SegmentEntry, Array]:
    """Mark some documents as gone, and erase their ids. Returns the segment's new entry, and who is still live."""
    live = read_live(connection, segment)
    require_agreement(segment, live[positions].all())
    live[positions] = False
    write_array(connection, segment, "live", np.packbits(live), "u1")
    parts = _split_ids(connection, segment, positions.tolist())
    for position in positions.tolist():
        ids, place = parts[position // _POSITIONS_A_PART], position % _POSITIONS_A_PART
        ids[place] = b""
    put_parts(connection, segment, "ids", ((part, b"\0".join(ids)) for part, ids in parts.items()))
    lost_tokens = read_lengths(connection, state, segment)[: len(segment.tokens), positions].sum(axis=1, dtype=np.int64)
    require_agreement(segment, (lost_tokens <= segment.tokens).all())
    tokens = tuple((segment.tokens - lost_tokens).tolist())
    return segment._replace(live=segment.live - len(positions), tokens=tokens), live
