"""The stored documents of one commit, by number."""

import contextlib
from sqlite3 import Connection

import numpy as np

from textsim.document import Entry
from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array
from textsim.store.connections import content_bytes
from textsim.store.documents import fetch_entries
from textsim.store.snapshot import Snapshot

_LARGEST_KEPT = 32_000_000  # bytes of the whole database
_CACHE_KIB = 65_536
_SHARE_FETCHED, _LEAST_FETCHED, _MOST_FETCHED = 8, 100, 10_000


class Shelf:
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
