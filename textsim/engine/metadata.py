"""Metadata by column, for filters. A segment's columns never change, so they outlive commits."""

import json
import logging
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np

from textsim.runtime.compiler import Array
from textsim.search.conditions import Condition, ValueIndex
from textsim.store.documents import fetch_metadata
from textsim.store.snapshot import Snapshot

_PARSED_AT_ONCE = 1000


class Column(NamedTuple):
    """Document i has `values[codes[i]]`, which is None where it lacks the field."""

    values: list[Any]
    codes: Array


def _read_column(connection: Connection, rows: Array, live: Array, field: str) -> Column:
    order = np.flatnonzero(live)[np.argsort(rows[live])]
    texts = fetch_metadata(connection, rows[order])
    values: list[Any] = [None]
    code_of_value = {repr(None): 0}
    code_of_text = dict.fromkeys(texts, 0)
    distinct = list(filter(None, code_of_text))
    for start in range(0, len(distinct), _PARSED_AT_ONCE):
        part = distinct[start : start + _PARSED_AT_ONCE]
        for text, metadata in zip(part, json.loads(f"[{','.join(part)}]"), strict=True):
            value = metadata.get(field)
            code = code_of_text[text] = code_of_value.setdefault(repr(value), len(values))
            if code == len(values):
                values.append(value)
    codes = np.zeros(len(rows), np.int32)
    codes[order] = np.fromiter(map(code_of_text.__getitem__, texts), np.int32, len(texts))
    return Column(values, codes)


class Columns:
    def __init__(self, snapshot: Snapshot, earlier: "Columns | None") -> None:
        self._snapshot = snapshot
        # A column has only the documents that were live when it was read, so an older commit cannot use it.
        before = {segment.stamp: segment.live for segment in earlier._snapshot.segments} if earlier else {}
        usable = {segment.stamp for segment in snapshot.segments if segment.live <= before.get(segment.stamp, 0)}
        kept = earlier._columns.copy() if earlier else {}
        self._columns: dict[tuple[str, str], Column] = {key: kept[key] for key in kept if key[0] in usable}
        indexes = earlier._indexes.copy() if earlier else {}
        self._indexes: dict[tuple[str, str], ValueIndex] = {key: indexes[key] for key in indexes.keys() & self._columns}

    def _by_segment(self, connection: Connection, field: str) -> list[Column]:
        start = 0
        for stamp, roster in self._snapshot.rosters.items():
            live = self._snapshot.live[start : (start := start + len(roster.rows))]
            if (stamp, field) not in self._columns:
                self._columns[stamp, field] = _read_column(connection, roster.rows, live, field)
        return [self._columns[stamp, field] for stamp in self._snapshot.rosters]

    def unread(self, conditions: Sequence[Condition]) -> int:
        """How many documents `passing` would have to read."""
        fields = {condition.field for condition in conditions}
        return sum(
            each.live
            for each in self._snapshot.segments
            for field in fields
            if (each.stamp, field) not in self._columns
        )

    def column(self, connection: Connection, field: str) -> Column:
        """For all document numbers. A value may be listed once for each segment."""
        values: list[Any] = []
        codes = [np.zeros(0, np.int32)]
        for column in self._by_segment(connection, field):
            codes.append(column.codes + len(values))
            values += column.values
        return Column(values, np.concatenate(codes))

    def passing(self, connection: Connection, conditions: Sequence[Condition]) -> Array:
        """Whether each document is live and meets every condition."""
        flags = self._snapshot.live.copy()
        for condition in conditions:
            field, columns = condition.field, self._by_segment(connection, condition.field)
            if columns and all(len(column.values) == 1 for column in columns):
                logging.getLogger("textsim").warning("No document has the field %r.", field)
            start = 0
            for stamp, (values, codes) in zip(self._snapshot.rosters, columns, strict=True):
                if (stamp, field) not in self._indexes:
                    self._indexes[stamp, field] = ValueIndex(values)
                flags[start : (start := start + len(codes))] &= (
                    self._indexes[stamp, field].passing(condition).take(codes)
                )
        return flags
