"""An index's encoder and its loaded vectors, both kept from commit to commit."""

import uuid
from collections.abc import Callable, Sequence
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

from textsim.analysis.analyzer import Analyzer
from textsim.errors import InputError
from textsim.runtime.compiler import Array
from textsim.store.schema import State
from textsim.store.snapshot import Snapshot

if TYPE_CHECKING:
    from textsim.search.dense import Vectors


class Encoders:
    """`given` is what the caller passed. The modules behind this load only for an index that has vectors."""

    def __init__(self, given: Any = None) -> None:
        self.given = given
        self._loaded: tuple[str, Callable[[Sequence[str]], Array]] | None = None
        self._parts: dict[tuple[str, str], tuple[Vectors, Array]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.given,)

    def encoder(self, connection: Connection, state: State, analyzer: Analyzer) -> Callable[[Sequence[str]], Array]:
        from textsim.engine.write.vectors import load_encoder

        if state.vectors is None:
            raise InputError("The index stores no vectors. Make them with `textsim embed`, or Index.embed.")
        loaded = self._loaded
        if loaded is None or loaded[0] != state.vectors["stamp"]:
            loaded = self._loaded = (
                state.vectors["stamp"],
                load_encoder(connection, state.vectors, self.given, analyzer),
            )
        return loaded[1]

    def vectors(self, connection: Connection, about: dict[str, Any], snapshot: Snapshot) -> "list[Vectors]":
        """By segment. They are read again only for a reader of an older commit, to whom more documents are live."""
        from textsim.search.dense import with_bounds
        from textsim.store.vectors import read_vectors

        known, parts = self._parts, {}
        for segment, live in snapshot.each_segment():
            key, listed = (about["stamp"], segment.stamp), snapshot.documents(connection, segment)
            if key in known and (known[key][1] | ~live).all():
                parts[key] = known[key]
            else:
                parts[key] = with_bounds(read_vectors(connection, listed.rows, live, about["dimensions"])), live
        self._parts = parts
        return [vectors for vectors, _ in parts.values()]

    def update(self, connection: Connection, state: State, analyzer: Analyzer, was_rebuilt: bool) -> None:
        """Give the documents of a transaction their vectors, before it commits."""
        if state.vectors is None and (self.given is None or not any(segment.live for segment in state.segments)):
            return
        from textsim.engine.write.vectors import start_vectors, update_vectors

        if state.vectors is None:
            start_vectors(connection, state, self.given)
        elif was_rebuilt and (state.vectors["is_stored"] or self.given is not None):
            state.vectors |= {"next_row": 0, "stamp": uuid.uuid4().hex}
        update_vectors(connection, state, lambda: self.encoder(connection, state, analyzer))
