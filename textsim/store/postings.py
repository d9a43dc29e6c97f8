"""Postings as bytes.

Every number is a varint: seven bits a byte, lowest first, with the top bit set on all but the last byte.
A term's record is its key, its number of postings, the size of its payload, and the payload. In the payload, a posting
is `2 x (gap since the previous document) + (count > 1)`, followed by the count if that is above 1.
"""

from collections.abc import Sequence
from itertools import pairwise
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.errors import DamagedIndexError
from textsim.runtime.bits import choose
from textsim.runtime.compiler import Array, inline, kernel
from textsim.runtime.threads import map_threads
from textsim.store.arrays import put_parts, read_array, read_parts, write_array
from textsim.store.schema import Buffer, SegmentEntry
from textsim.vectors.counts import Postings

BLOCK_BYTES = 4000  # a longer block is one record. A query reads one block for each term, and four fill a page
_LONGEST_VARINT = 7  # a key's. Any other number takes at most five bytes
_NO_KEY = 2**63 - 1  # the first key of empty blocks at the end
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
    """Each term's postings as bytes."""
    data = np.empty(len(postings.members) * 2 * 5, np.uint8)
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
def write_records(payloads: Payloads, order: Array) -> tuple[Array, Array]:
    """The records of the terms in `order`, and their bounds."""
    data = np.empty(len(payloads.data) + len(order) * 3 * _LONGEST_VARINT, np.uint8)
    bounds = np.empty(len(order) + 1, np.int64)
    position = bounds[0] = 0
    for record, term in enumerate(order):
        payload = payloads.data[payloads.starts[term] : payloads.ends[term]]
        position = _put(data, position, payloads.keys[term])
        position = _put(data, position, payloads.sizes[term])
        position = _put(data, position, len(payload))
        target = data[position:]
        for offset in range(len(payload)):
            target[offset] = payload[offset]
        position += len(payload)
        bounds[record + 1] = position
    return data[:position], bounds


@kernel
def _block_openers(bounds: Array) -> Array:
    """The first record of each block."""
    openers, count = np.empty(len(bounds), np.int64), 0
    for record in range(len(bounds) - 1):
        if count == 0 or bounds[record + 1] - bounds[openers[count - 1]] > BLOCK_BYTES:
            openers[count] = record
            count += 1
    return openers[:count]


def _cut(data: Array, starts: Array) -> list[Buffer]:
    return [data.data[start:end] for start, end in pairwise([*starts.tolist(), len(data)])]


def pack_postings(channels: Sequence[Payloads]) -> tuple[list[Buffer], Array]:
    """The blocks of a new segment, and the first key of each. Channels share no block."""
    blocks, first_keys = [], []
    for payloads in channels:
        order = np.argsort(payloads.keys)
        data, bounds = write_records(payloads, order)
        openers = _block_openers(bounds)
        blocks += _cut(data, bounds[openers])
        first_keys.append(payloads.keys[order[openers]])
    return blocks, np.concatenate(first_keys)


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
def decode_payloads(payloads: Payloads, records: Array, targets: Array, first: int, slots: int, into: Postings) -> bool:
    """Write the postings of `records[i]` from the place `targets[i]` on, and say whether they were sound.

    The segment has `slots` positions, and its documents are numbered from `first` on.
    """
    for chosen, record in enumerate(records):
        position, end, target = payloads.starts[record], payloads.ends[record], targets[chosen]
        document, data = 0, payloads.data
        for place in range(payloads.sizes[record]):
            step = count = 128
            if position + 1 < end:  # most postings are a byte, or two with the count: read those without a branch
                step = int(data[np.uint64(position)])
                count = choose(step & 1 == 1, int(data[np.uint64(position + 1)]), 1)
            if step | count < 128:
                position += 1 + (step & 1)
            else:
                step, position = _take(data, position, end)
                count = 1
                if step & 1:
                    count, position = _take(data, position, end)
            document += step >> 1
            if (position > end) | (document >= slots) | ((place > 0) & (step < 2)) | (count < 1) | (count >= 2**31):
                return False
            into.members[np.uint64(target + place)] = first + document
            into.counts[np.uint64(target + place)] = count
    return True


def _malformed(segment: SegmentEntry) -> DamagedIndexError:
    return DamagedIndexError(f"the postings of segment {segment.number} are malformed")


def _blocks_for(first_keys: Array, wanted: Array | range) -> Array:
    """The blocks that can hold some sorted keys, or a range of whole channels."""
    if isinstance(wanted, range):
        return np.arange(*np.searchsorted(first_keys, [wanted.start, wanted.stop]))
    return np.bincount(first_keys.searchsorted(wanted, "right"))[1:].nonzero()[0]


def _read_blocks(connection: Connection, segment: SegmentEntry, blocks: Array) -> Payloads:
    records, sound = read_records(np.frombuffer(read_parts(connection, segment, "postings", blocks.tolist()), np.uint8))
    if not sound:
        raise _malformed(segment)
    return records


def _records(connection: Connection, segment: SegmentEntry, wanted: Array | range) -> Payloads:
    """The records of the blocks that can hold the wanted keys."""
    first_keys = read_array(connection, segment, "first_keys", "<i8")
    records = _read_blocks(connection, segment, _blocks_for(first_keys, wanted))
    if isinstance(wanted, range) and records.keys.max(initial=0) >= wanted.stop:
        raise _malformed(segment)
    return records


@kernel
def _match_keys(keys: Array, wanted: Array) -> tuple[Array, Array]:
    """The places in each of two sorted arrays of the keys that both have."""
    room = min(len(keys), len(wanted))
    in_keys, in_wanted = np.empty(room, np.int64), np.empty(room, np.int64)
    place = count = 0
    for other in range(len(wanted)):
        while place < len(keys) and keys[place] < wanted[other]:
            place += 1
        if place < len(keys) and keys[place] == wanted[other]:
            in_keys[count], in_wanted[count] = place, other
            count += 1
            place += 1
    return in_keys[:count], in_wanted[:count]


def _room_for(keys: Array, sizes: Array) -> Postings:
    bounds = np.concatenate([[0], np.cumsum(sizes)])
    return Postings(keys, bounds, np.empty(bounds[-1], np.uint32), np.empty(bounds[-1], np.int32))


def read_keys(connection: Connection, segment: SegmentEntry, wanted: Array | range) -> Array:
    """Those of some sorted keys, or of a range of whole channels, that a live document of the segment has."""
    keys = _records(connection, segment, wanted).keys
    return keys if isinstance(wanted, range) else keys[_match_keys(keys, wanted)[0]]


def read_postings(connection: Connection, segments: Sequence[SegmentEntry], wanted: Array | range) -> Postings:
    """The postings of some sorted keys, or a range of whole channels. Documents are numbered through the segments."""
    pieces = [_records(connection, segment, wanted) for segment in segments]
    if isinstance(wanted, range):
        keys = np.sort(np.concatenate([np.zeros(0, np.int64), *(piece.keys for piece in pieces)]))
        keys = keys[np.diff(keys, prepend=-1) > 0]
    else:
        keys = wanted
    # Each record gets its own stretch of its term's postings, so that segments can be decoded side by side.
    sizes, chosen, first = np.zeros(len(keys), np.int64), [], 0
    for piece, segment in zip(pieces, segments, strict=True):
        records, terms = _match_keys(piece.keys, keys)
        chosen.append((records, terms, sizes[terms], first))
        sizes[terms] += piece.sizes[records]
        first += segment.documents
    postings = _room_for(keys, sizes)

    def decode(place: int) -> None:
        records, terms, offsets, first = chosen[place]
        targets = postings.bounds[terms] + offsets
        if not decode_payloads(pieces[place], records, targets, first, segments[place].documents, postings):
            raise _malformed(segments[place])

    map_threads(decode, range(len(pieces)), None if len(postings.members) > _WORTH_THREADS else 1)
    return postings


@kernel
def _drop_gone(postings: Postings, live: Array) -> Array:
    """Drop the postings of documents that are gone, in place, and return the tokens that each term has lost."""
    lost = np.zeros(len(postings.keys), np.int64)
    size = start = 0
    for term in range(len(postings.keys)):
        end = postings.bounds[term + 1]
        for place in range(start, end):
            member, count = postings.members[np.uint64(place)], postings.counts[np.uint64(place)]
            if live[member]:
                postings.members[np.uint64(size)], postings.counts[np.uint64(size)] = member, count
                size += 1
            else:
                lost[term] += count
        start, postings.bounds[term + 1] = end, size
    return lost


def erase_postings(connection: Connection, segment: SegmentEntry, keys: Array, live: Array) -> tuple[Array, int]:
    """Under some sorted keys, erase the postings of the documents that are not `live`.

    Returns:
        The keys that are left with no posting, and so are erased too; and the number of tokens that were erased.
    """
    first_keys = read_array(connection, segment, "first_keys", "<i8")
    blocks = _blocks_for(first_keys, keys)
    records = _read_blocks(connection, segment, blocks)
    chosen = _match_keys(records.keys, keys)[0]
    postings = _room_for(records.keys[chosen], records.sizes[chosen])
    if not decode_payloads(records, chosen, postings.bounds[:-1], 0, len(live), postings):
        raise _malformed(segment)
    lost_tokens = int(_drop_gone(postings, live).sum())
    new, end = encode_payloads(postings), len(records.data)
    records.sizes[chosen], records.starts[chosen], records.ends[chosen] = new.sizes, end + new.starts, end + new.ends
    kept = np.flatnonzero(records.sizes)
    data, bounds = write_records(records._replace(data=np.concatenate([records.data, new.data])), kept)
    openers = np.searchsorted(records.keys[kept], first_keys[blocks])
    put_parts(connection, segment, "postings", zip(blocks.tolist(), _cut(data, bounds[openers]), strict=True))
    emptied = new.keys[new.sizes == 0]
    if len(emptied):
        _renew_first_keys(first_keys, blocks, np.append(records.keys[kept], _NO_KEY), openers)
        write_array(connection, segment, "first_keys", first_keys, "<i8")
    return emptied, lost_tokens


def _renew_first_keys(first_keys: Array, blocks: Array, keys: Array, openers: Array) -> None:
    """Let no erased key stay as a block's first. An empty block takes the next one's, so that no search ends in it."""
    first_keys[:-1][first_keys[:-1] == first_keys[1:]] = _NO_KEY  # those that were empty already
    is_empty = np.diff(openers, append=len(keys) - 1) == 0
    first_keys[blocks] = np.where(is_empty, _NO_KEY, keys[openers])
    first_keys[:] = np.minimum.accumulate(first_keys[::-1])[::-1]
