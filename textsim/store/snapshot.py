"""The segments of one commit, read as if they were one. Nothing large is read before it is needed."""

import contextlib
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise, zip_longest
from sqlite3 import Connection
from typing import TypeVar

import numpy as np

from textsim.analysis.spans import gather_groups
from textsim.document import Entry
from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array
from textsim.store.database import content_bytes
from textsim.store.documents import fetch_entries
from textsim.store.postings import read_postings
from textsim.store.schema import SegmentEntry, State
from textsim.store.segments import (
    SegmentDocuments,
    ids_at,
    no_documents,
    read_documents,
    read_lengths,
    read_live,
    rows_at,
)
from textsim.vectors.counts import CHANNEL_SHIFT, Postings

Item = TypeVar("Item")

_FEW_POSITIONS = 100  # once more of a segment have been looked up, it is read whole
_LARGEST_KEPT = 32_000_000  # bytes of the whole database
_CACHE_KIB = 65_536
_SHARE_FETCHED, _LEAST_FETCHED, _MOST_FETCHED = 8, 100, 10_000


class Directory:
    """The rows, ids and places of all documents in a snapshot, by number."""

    def __init__(self, parts: Sequence[SegmentDocuments], live: Array) -> None:
        self._parts, self._live = [no_documents(0), *parts], live
        self.rows = np.concatenate([part.rows for part in self._parts])
        self.id_bytes = np.concatenate([part.id_bytes for part in self._parts])
        offsets = accumulate(len(part.id_bytes) for part in self._parts)
        shifted = [part.id_bounds[1:] + offset for part, offset in zip(parts, offsets, strict=False)]
        self.id_bounds = np.concatenate([self._parts[0].id_bounds, *shifted])
        self._ids_asked = 0
        self._all_ids: Array | None = None

    def id_bytes_of(self, numbers: Array) -> Array:
        return gather_groups(self.id_bytes, self.id_bounds, numbers.astype(np.int32), np.array([0, len(numbers)]))[0]

    def ids_of(self, numbers: Array) -> list[str]:
        return str(self.id_bytes_of(numbers).data, "utf-8", "surrogatepass").split("\0")[:-1]

    def id_objects(self, numbers: Array) -> Array:
        """`ids_of`, as an array. When as many have been asked for as there are, all are made and kept."""
        self._ids_asked += len(numbers)
        if self._all_ids is None and self._ids_asked > len(self._live):
            self._all_ids = np.array(self.ids_of(np.arange(len(self._live))), object)
        return np.array(self.ids_of(numbers), object) if self._all_ids is None else self._all_ids.take(numbers)

    def places(self) -> Array:
        """Where each document stands in the order of insertion."""
        return np.concatenate([part.places for part in self._parts])

    def in_order(self) -> Array:
        """The numbers of the live documents, in the order of insertion."""
        live = np.flatnonzero(self._live)
        return live[np.argsort(self.places()[live])]


class Snapshot:
    """Documents are numbered through the segments in turn, and one that is gone keeps its number.

    Methods take a connection whose open transaction sees the commit. What has been read of a segment is handed on to
    the snapshot of the next commit.
    """

    def __init__(
        self, connection: Connection, state: State, segments: Sequence[SegmentEntry], earlier: "Snapshot | None" = None
    ) -> None:
        self.state, self.segments = state, [segment for segment in segments if segment.live]
        self.starts = list(accumulate((segment.documents for segment in self.segments), initial=0))
        self.live = np.concatenate([np.zeros(0, bool), *(read_live(connection, segment) for segment in self.segments)])
        self.live_count = sum(segment.live for segment in self.segments)
        self.spans = {
            segment.stamp: slice(*span) for segment, span in zip(self.segments, pairwise(self.starts), strict=True)
        }
        # What was read of a segment may lack the documents that were gone by then.
        self.follows = earlier is not None and not any(
            (self.live[span] > earlier.live[earlier.spans[stamp]]).any()
            for stamp, span in self.spans.items()
            if stamp in earlier.spans
        )
        self._documents: dict[str, SegmentDocuments] = {}
        self._lengths: dict[str, Array] = {}
        self._looked_up: dict[str, int] = {}
        if earlier and self.follows:
            self._documents, self._lengths = self.still_here(earlier._documents), self.still_here(earlier._lengths)
            self._looked_up = self.still_here(earlier._looked_up)
        self._directory: Directory | None = None

    def still_here(self, by_stamp: dict[str, Item]) -> dict[str, Item]:
        """A copy of an earlier commit's cache, without the segments that are gone."""
        return {stamp: by_stamp[stamp] for stamp in self.spans if stamp in by_stamp}

    def part(self, connection: Connection, segments: Sequence[SegmentEntry]) -> "Snapshot":
        """Some of the segments, numbered by themselves."""
        return Snapshot(connection, self.state, segments, self)

    def each_segment(self) -> Iterator[tuple[SegmentEntry, Array]]:
        """Each segment, and whether each of its documents is live."""
        return ((segment, self.live[self.spans[segment.stamp]]) for segment in self.segments)

    def documents(self, connection: Connection, segment: SegmentEntry) -> SegmentDocuments:
        if segment.stamp not in self._documents:
            self._documents[segment.stamp] = read_documents(connection, self.state, segment)
        return self._documents[segment.stamp]

    def directory(self, connection: Connection) -> Directory:
        if self._directory is None:
            self._directory = Directory([self.documents(connection, each) for each in self.segments], self.live)
        return self._directory

    def rows_of(self, connection: Connection, numbers: list[int]) -> list[int]:
        """For a few documents this is quicker than making the directory."""
        if self._directory is not None:
            return list(self._directory.rows[numbers].tolist())
        return self._look_up(connection, numbers, rows_at, lambda documents, position: documents.rows.item(position))

    def ids_of(self, connection: Connection, numbers: list[int]) -> list[str]:
        """For a few documents this is quicker than making the directory."""
        if self._directory is not None:
            return self._directory.ids_of(np.array(numbers))
        return self._look_up(connection, numbers, ids_at, SegmentDocuments.id_at)

    def _look_up(
        self,
        connection: Connection,
        numbers: list[int],
        read: Callable[[Connection, SegmentEntry, list[int]], list[Item]],
        take: Callable[[SegmentDocuments, int], Item],
    ) -> list[Item]:
        """`read` something of each document from its segment's parts, or `take` it from a segment read whole."""
        found: dict[int, Item] = {}
        unread: dict[int, list[int]] = {}  # by segment
        for number in numbers:
            place = bisect_right(self.starts, number) - 1
            documents = self._documents.get(self.segments[place].stamp)
            if documents is None:
                unread.setdefault(place, []).append(number)
            else:
                found[number] = take(documents, number - self.starts[place])
        for place, own in unread.items():
            segment, positions = self.segments[place], [number - self.starts[place] for number in own]
            looked_up = self._looked_up[segment.stamp] = self._looked_up.get(segment.stamp, 0) + len(own)
            if looked_up > _FEW_POSITIONS:
                items = [take(self.documents(connection, segment), position) for position in positions]
            else:
                items = read(connection, segment, positions)
            found.update(zip(own, items, strict=True))
        return [found[number] for number in numbers]

    def segment_lengths(self, connection: Connection, segment: SegmentEntry) -> Array:
        """The number of tokens, by channel and position, as it is stored: read-only uint8, uint16 or uint32."""
        if segment.stamp not in self._lengths:
            self._lengths[segment.stamp] = read_lengths(connection, self.state, segment)
        return self._lengths[segment.stamp]

    def lengths(self, connection: Connection) -> Array:
        """The number of tokens, by channel and document."""
        parts = [self.segment_lengths(connection, segment) for segment in self.segments]
        return np.concatenate([np.zeros((self.state.channels, 0), np.int32), *parts], axis=1, dtype=np.int32)

    def count_tokens(self, connection: Connection) -> Array:
        """In the live documents, by channel. Nothing is read for this."""
        by_channel = zip_longest([0] * self.state.channels, *(each.tokens for each in self.segments), fillvalue=0)
        return np.array(list(map(sum, by_channel)), np.int64)

    def postings(self, connection: Connection, keys: Array | None = None, channels: int | None = None) -> Postings:
        """The live postings of some sorted keys, or else of the first so many channels, or else of all."""
        wanted = range((channels or self.state.channels) << CHANNEL_SHIFT) if keys is None else keys
        return read_postings(connection, self.segments, wanted)


class DocumentCache:
    """Once enough have been fetched for it to pay, it keeps all of a small index, and more pages of a large one."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._is_settled = snapshot, False
        self._fetches_left = min(max(snapshot.live_count // _SHARE_FETCHED, _LEAST_FETCHED), _MOST_FETCHED)
        self._kept: dict[int, Entry] | None = None

    def entries(self, connection: Connection, numbers: list[int]) -> list[Entry]:
        if self._kept is not None:
            return list(map(self._kept.__getitem__, numbers))
        if self._fetches_left < 0 and not self._is_settled:
            self._is_settled = True
            self._snapshot.directory(connection)
            if content_bytes(connection) <= _LARGEST_KEPT:
                self._keep_all(connection)
            else:  # for this connection alone, which is the one most likely to be used again
                connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        self._fetches_left -= len(numbers)
        return self._fetch(connection, numbers)

    def _fetch(self, connection: Connection, numbers: list[int]) -> list[Entry]:
        return fetch_entries(connection, self._snapshot.rows_of(connection, numbers))

    def _keep_all(self, connection: Connection) -> None:
        live = np.flatnonzero(self._snapshot.live).tolist()
        with contextlib.suppress(DamagedIndexError):  # only a search that finds the damaged document should fail
            self._kept = dict(zip(live, self._fetch(connection, live), strict=True))
