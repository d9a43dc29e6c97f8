"""Postings as bytes.

Every number is a varint: seven bits a byte, lowest first, with the top bit set on all but the last byte.
A term's record is its key, its number of postings, the size of its payload, and the payload. In the payload, a posting
is `2 x (gap since the previous document) + (count > 1)`, followed by the count if that is above 1.
"""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array, inline, kernel
from textsim.runtime.threads import map_threads
from textsim.store.arrays import read_array, read_parts
from textsim.store.schema import SegmentEntry
from textsim.vectors.counts import Postings

BLOCK_BYTES = 8192  # a block closes at the first record's end past this; one query reads one block for each term
_LONGEST_VARINT = 5
GONE = np.uint32(0xFFFFFFFF)
_WORTH_THREADS = 1_000_000  # postings


class Payloads(NamedTuple):
    """Term i has `sizes[i]` postings in `data[starts[i]:ends[i]]`."""

    keys: Array
    sizes: Array
    starts: Array
    ends: Array
    data: Array


@inline
def _put(data: Array, position: int, value: int) -> int:
    while value > 127:
        data[np.uint64(position)] = value & 127 | 128
        position += 1
        value >>= 7
    data[np.uint64(position)] = value
    return position + 1


@inline
def _take(data: Array, position: int, end: int) -> tuple[int, int]:
    """A value and the position after it. Where the bytes are no varint, that position is past `end`."""
    value = shift = 0
    while position < end and shift < 7 * _LONGEST_VARINT:
        byte = int(data[np.uint64(position)])
        position += 1
        value |= (byte & 127) << shift
        if byte < 128:
            return value, position
        shift += 7
    return 0, end + 1


@kernel
def encode_payloads(postings: Postings) -> Payloads:
    data = np.empty(len(postings.members) * 2 * _LONGEST_VARINT, np.uint8)
    sizes, bounds = np.empty(len(postings.keys), np.int64), np.empty(len(postings.keys) + 1, np.int64)
    position = bounds[0] = 0
    for term in range(len(postings.keys)):
        previous = 0
        for place in range(postings.bounds[term], postings.bounds[term + 1]):
            document, count = int(postings.members[np.uint64(place)]), postings.counts[np.uint64(place)]
            position = _put(data, position, (document - previous) << 1 | (count > 1))
            if count > 1:
                position = _put(data, position, count)
            previous = document
        sizes[term], bounds[term + 1] = postings.bounds[term + 1] - postings.bounds[term], position
    return Payloads(postings.keys, sizes, bounds[:-1], bounds[1:], data[:position])


@kernel
def write_records(payloads: Payloads, order: Array) -> tuple[Array, Array, Array]:
    """The records of the terms in `order`, with the bounds of the blocks and the first key of each."""
    data = np.empty(len(payloads.data) + len(order) * 3 * _LONGEST_VARINT, np.uint8)
    bounds, first_keys = np.empty(len(order) + 1, np.int64), np.empty(len(order), np.int64)
    position = blocks = 0
    for term in order:
        if blocks == 0 or position - bounds[blocks - 1] >= BLOCK_BYTES:
            bounds[blocks], first_keys[blocks] = position, payloads.keys[term]
            blocks += 1
        payload = payloads.data[payloads.starts[term] : payloads.ends[term]]
        position = _put(data, position, payloads.keys[term])
        position = _put(data, position, payloads.sizes[term])
        position = _put(data, position, len(payload))
        target = data[position:]
        for offset in range(len(payload)):
            target[offset] = payload[offset]
        position += len(payload)
    bounds[blocks] = position
    return data[:position], bounds[: blocks + 1], first_keys[:blocks]


@kernel
def read_records(data: Array) -> tuple[Payloads, bool]:
    """Find the records in some blocks, laid end to end, and say whether they are sound."""
    room = len(data) // 4 + 1
    keys, sizes = np.empty(room, np.int64), np.empty(room, np.int64)
    starts, ends = np.empty(room, np.int64), np.empty(room, np.int64)
    position = count = 0
    sound = True
    while sound and position < len(data):
        key, position = _take(data, position, len(data))
        size, position = _take(data, position, len(data))
        length, position = _take(data, position, len(data))
        sound = 0 < size <= length <= len(data) - position and (count == 0 or key > keys[count - 1])
        keys[count], sizes[count], starts[count], ends[count] = key, size, position, position + length
        position += length
        count += 1
    return Payloads(keys[:count], sizes[:count], starts[:count], ends[:count], data), sound


@kernel
def decode_payloads(payloads: Payloads, records: Array, targets: Array, numbering: Array, into: Postings) -> bool:
    """Write the postings of `records[i]` from the place `targets[i]` on, and say whether they were sound."""
    for chosen, record in enumerate(records):
        position, end, target = payloads.starts[record], payloads.ends[record], targets[chosen]
        document = 0
        for place in range(payloads.sizes[record]):
            step, position = _take(payloads.data, position, end)
            count = 1
            if step & 1:
                count, position = _take(payloads.data, position, end)
            document += step >> 1
            if position > end or document >= len(numbering) or (place > 0 and step < 2) or not 0 < count < 2**31:
                return False
            into.members[np.uint64(target + place)] = numbering[np.uint64(document)]
            into.counts[np.uint64(target + place)] = count
    return True


def _records(connection: Connection, segment: SegmentEntry, wanted: Array | range) -> Payloads:
    """The records of the blocks that can hold the wanted keys."""
    first_keys = read_array(connection, segment, "first_keys", "<i8")
    if isinstance(wanted, range):  # whole channels, which share no block
        blocks = np.arange(*np.searchsorted(first_keys, [wanted.start, wanted.stop]))
    else:
        blocks = np.flatnonzero(np.bincount(np.searchsorted(first_keys, wanted, side="right"))) - 1
    data = read_parts(connection, segment, "postings", blocks[blocks >= 0].tolist())
    records, sound = read_records(np.frombuffer(data, np.uint8))
    if not sound or (isinstance(wanted, range) and records.keys.max(initial=0) >= wanted.stop):
        raise DamagedIndexError(f"the postings of segment {segment.number} are malformed")
    return records


@kernel
def _close_gaps(postings: Postings) -> int:
    """Drop the postings of documents that are gone, and return how many are left."""
    size = start = 0
    for term in range(len(postings.keys)):
        end = postings.bounds[term + 1]
        for place in range(start, end):
            member = postings.members[np.uint64(place)]
            postings.members[np.uint64(size)], postings.counts[np.uint64(size)] = (
                member,
                postings.counts[np.uint64(place)],
            )
            size += member != GONE
        start, postings.bounds[term + 1] = end, size
    return size


def read_postings(
    connection: Connection, segments: Sequence[SegmentEntry], numberings: Sequence[Array], wanted: Array | range
) -> Postings:
    """The postings of some sorted keys, or of a range of channels, with documents numbered by `numberings` or GONE."""
    pieces = [_records(connection, segment, wanted) for segment in segments]
    if isinstance(wanted, range):
        keys = np.sort(np.concatenate([np.zeros(0, np.int64), *(piece.keys for piece in pieces)]))
        keys = keys[np.diff(keys, prepend=-1) > 0]
    else:
        keys = wanted
    # Each record gets its own stretch of its term's postings, so that segments can be decoded side by side.
    sizes, chosen = np.zeros(len(keys), np.int64), []
    for piece in pieces:
        terms = np.searchsorted(keys, piece.keys)
        records = np.flatnonzero(np.append(keys, -1)[terms] == piece.keys)
        terms = terms[records]
        chosen.append((records, terms, sizes[terms]))
        sizes[terms] += piece.sizes[records]
    bounds = np.concatenate([[0], np.cumsum(sizes)])
    postings = Postings(keys, bounds, np.empty(bounds[-1], np.uint32), np.empty(bounds[-1], np.int32))

    def decode(place: int) -> None:
        records, terms, offsets = chosen[place]
        if not decode_payloads(pieces[place], records, bounds[terms] + offsets, numberings[place], postings):
            raise DamagedIndexError(f"the postings of segment {segments[place].number} are malformed")

    map_threads(decode, range(len(pieces)), None if bounds[-1] > _WORTH_THREADS else 1)
    if all(segment.live == segment.documents for segment in segments):
        return postings
    size = _close_gaps(postings)
    return Postings(keys, bounds, postings.members[:size], postings.counts[:size])
