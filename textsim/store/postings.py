"""Read the postings of several segments as one matrix."""

from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np

from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array, kernel
from textsim.runtime.threads import map_threads
from textsim.store.arrays import read_array, read_parts
from textsim.store.codec import Payloads, decode_payloads, read_records
from textsim.store.schema import SegmentEntry
from textsim.vectors.counting import Counts

GONE = np.uint32(0xFFFFFFFF)
_WORTH_THREADS = 1_000_000  # postings


def _records(connection: Connection, segment: SegmentEntry, wanted: Array | range) -> Payloads:
    """The records of the blocks that can hold the wanted keys."""
    first_keys = read_array(connection, segment, "first_keys", "<i8")
    if isinstance(wanted, range):  # whole spaces, which share no block
        blocks = np.arange(*np.searchsorted(first_keys, [wanted.start, wanted.stop]))
    else:
        blocks = np.flatnonzero(np.bincount(np.searchsorted(first_keys, wanted, side="right"))) - 1
    data = read_parts(connection, segment, "postings", blocks[blocks >= 0].tolist())
    records, sound = read_records(np.frombuffer(data, np.uint8))
    if not sound or (isinstance(wanted, range) and records.keys.max(initial=0) >= wanted.stop):
        raise DamagedIndexError(f"the postings of segment {segment.number} are malformed")
    return records


@kernel
def _close_gaps(postings: Counts) -> int:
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
) -> Counts:
    """The postings of some sorted keys, or of a range of spaces, with documents numbered by `numberings` or GONE."""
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
    postings = Counts(keys, bounds, np.empty(bounds[-1], np.uint32), np.empty(bounds[-1], np.int32))

    def decode(place: int) -> None:
        records, terms, offsets = chosen[place]
        if not decode_payloads(pieces[place], records, bounds[terms] + offsets, numberings[place], postings):
            raise DamagedIndexError(f"the postings of segment {segments[place].number} are malformed")

    map_threads(decode, range(len(pieces)), None if bounds[-1] > _WORTH_THREADS else 1)
    if all(segment.live == segment.documents for segment in segments):
        return postings
    size = _close_gaps(postings)
    return Counts(keys, bounds, postings.members[:size], postings.counts[:size])
