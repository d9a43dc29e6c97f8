"""The segments of one commit, read as if they were one."""

import contextlib
from collections.abc import Mapping, Sequence
from itertools import pairwise
from sqlite3 import Connection

import numpy as np

from textsim.analysis.spans import gather_groups
from textsim.document import Entry
from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array
from textsim.store.database import content_bytes
from textsim.store.documents import fetch_entries
from textsim.store.postings import GONE, read_postings
from textsim.store.schema import SegmentEntry, State
from textsim.store.segments import SegmentDocuments, no_documents, read_documents, read_live
from textsim.vectors.counts import CHANNEL_SHIFT, CHANNELS_PER_FIELD, Postings

_LARGEST_KEPT = 32_000_000  # bytes of the whole database
_CACHE_KIB = 65_536
_SHARE_FETCHED, _LEAST_FETCHED, _MOST_FETCHED = 8, 100, 10_000


class Snapshot:
    """Documents are numbered through the segments in turn. One that is gone keeps its number, and has no length."""

    def __init__(
        self,
        connection: Connection,
        state: State,
        segments: Sequence[SegmentEntry],
        known: Mapping[str, SegmentDocuments],
    ) -> None:
        self.segments = [segment for segment in segments if segment.live]
        self.by_stamp = {
            segment.stamp: known.get(segment.stamp) or read_documents(connection, state, segment)
            for segment in self.segments
        }
        self.channels = (1 + len(state.fields)) * CHANNELS_PER_FIELD
        nobody = no_documents(self.channels)
        by_stamp = [nobody, *self.by_stamp.values()]
        self.rows = np.concatenate([listed.rows for listed in by_stamp])
        self.id_bytes = np.concatenate([listed.id_bytes for listed in by_stamp])
        offsets = np.cumsum([len(listed.id_bytes) for listed in by_stamp])
        shifted = [listed.id_bounds[1:] + offset for listed, offset in zip(by_stamp[1:], offsets, strict=False)]
        self.id_bounds = np.concatenate([nobody.id_bounds, *shifted])
        self.live = np.concatenate([np.zeros(0, bool), *(read_live(connection, segment) for segment in self.segments)])
        self.live_count = sum(segment.live for segment in self.segments)
        self.lengths = np.concatenate([listed.lengths for listed in by_stamp], axis=1)
        self._ids_spelt = 0
        self._all_ids: Array | None = None
        self._numbering = np.arange(len(self.live), dtype=np.uint32)
        if self.live_count < len(self.live):
            gone = np.flatnonzero(~self.live)
            self.lengths[:, gone], self._numbering[gone] = 0, GONE

    def postings(self, connection: Connection, keys: Array | None = None, channels: int | None = None) -> Postings:
        """The live postings of some sorted keys, or else of the first so many channels, or else of all."""
        bounds = np.cumsum([0, *(segment.documents for segment in self.segments)]).tolist()
        numberings = [self._numbering[start:end] for start, end in pairwise(bounds)]
        wanted = range((channels or self.channels) << CHANNEL_SHIFT) if keys is None else keys
        return read_postings(connection, self.segments, numberings, wanted)

    def id_bytes_of(self, documents: Array) -> Array:
        return gather_groups(self.id_bytes, self.id_bounds, documents.astype(np.int32), np.array([0, len(documents)]))[
            0
        ]

    def ids_of(self, documents: Array) -> list[str]:
        return str(self.id_bytes_of(documents).data, "utf-8", "surrogatepass").split("\0")[:-1]

    def id_objects(self, documents: Array) -> Array:
        """`ids_of`, as an array. When as many have been asked for as there are, all are made and kept."""
        self._ids_spelt += len(documents)
        if self._all_ids is None and self._ids_spelt > len(self.live):
            self._all_ids = np.array(self.ids_of(np.arange(len(self.live))), object)
        return np.array(self.ids_of(documents), object) if self._all_ids is None else self._all_ids.take(documents)

    def places(self) -> Array:
        return np.concatenate([self.rows[:0], *(listed.places for listed in self.by_stamp.values())])

    def in_order(self) -> Array:
        """The live documents, in the order of insertion."""
        live = np.flatnonzero(self.live)
        return live[np.argsort(self.places()[live])]


class DocumentCache:
    """Once enough have been fetched for it to pay, it keeps all of a small index, and more pages of a large one."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._is_settled, self._fetches_left = (
            False,
            min(max(snapshot.live_count // _SHARE_FETCHED, _LEAST_FETCHED), _MOST_FETCHED),
        )
        self._kept: dict[int, Entry] | None = None

    def entries(self, connection: Connection, numbers: list[int]) -> list[Entry]:
        if self._kept is not None:
            return list(map(self._kept.__getitem__, numbers))
        if self._fetches_left < 0 and not self._is_settled:
            self._is_settled = True
            if content_bytes(connection) <= _LARGEST_KEPT:
                self._keep_all(connection)
            else:  # for this connection alone, which is the one most likely to be used again
                connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        self._fetches_left -= len(numbers)
        return self._fetch(connection, numbers)

    def _fetch(self, connection: Connection, numbers: list[int] | Array) -> list[Entry]:
        return fetch_entries(connection, self._snapshot.rows[numbers].tolist())

    def _keep_all(self, connection: Connection) -> None:
        live = np.flatnonzero(self._snapshot.live)
        with contextlib.suppress(DamagedIndexError):  # only a search that finds the damaged document should fail
            self._kept = dict(zip(live.tolist(), self._fetch(connection, live), strict=True))
