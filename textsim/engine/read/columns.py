"""Metadata by column, for filters. A segment's columns never change, so they outlive commits."""

import json
import logging
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np

from textsim.runtime.compiler import Array
from textsim.store.documents import fetch_metadata
from textsim.store.snapshot import Snapshot
from textsim.where.conditions import Condition, Findings, ValueIndex

_PARSED_AT_ONCE = 1000


class Column(NamedTuple):
    """Document i has `values[codes[i]]`, which is None where it lacks the field."""

    values: list[Any]
    codes: Array


class _Part(NamedTuple):
    """A segment's column in one commit. Only `live` differs from commit to commit."""

    values: ValueIndex
    codes: Array
    live: Array  # for each value, whether a live document has it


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
        usable = snapshot.spans
        kept = earlier._columns.copy() if earlier else {}
        self._columns: dict[tuple[str, str], Column] = {key: kept[key] for key in kept if key[0] in usable}
        indexes = earlier._indexes.copy() if earlier else {}
        self._indexes: dict[tuple[str, str], ValueIndex] = {key: indexes[key] for key in indexes.keys() & self._columns}
        self._parts_of_field: dict[str, list[_Part]] = {}

    def _by_segment(self, connection: Connection, field: str) -> list[Column]:
        for segment, live in self._snapshot.each_segment():
            if (segment.stamp, field) not in self._columns:
                rows = self._snapshot.documents(connection, segment).rows
                self._columns[segment.stamp, field] = _read_column(connection, rows, live, field)
        return [self._columns[stamp, field] for stamp in self._snapshot.spans]

    def column(self, connection: Connection, field: str) -> Column:
        """For all document numbers. A value may be listed once for each segment."""
        values: list[Any] = []
        codes = [np.zeros(0, np.int32)]
        for column in self._by_segment(connection, field):
            codes.append(column.codes + len(values))
            values += column.values
        return Column(values, np.concatenate(codes))

    def passing(self, connection: Connection, conditions: Sequence[Condition]) -> Array:
        """Whether each document is live and meets every condition. Only live documents decide how a field is read."""
        flags = self._snapshot.live.copy()
        for condition in conditions if len(flags) else ():
            parts = self._parts(connection, condition.field)
            if self._snapshot.live_count and not any(part.live[1:].any() for part in parts):
                logging.getLogger("textsim").warning("No document has the field %r.", condition.field)
            findings = Findings.merge(*(part.values.findings(condition, part.live) for part in parts))
            flags &= np.concatenate([part.values.passing(condition, findings).take(part.codes) for part in parts])
        return flags

    def _parts(self, connection: Connection, field: str) -> list[_Part]:
        if field not in self._parts_of_field:
            parts, start = [], 0
            for stamp, (values, codes) in zip(self._snapshot.spans, self._by_segment(connection, field), strict=True):
                if (stamp, field) not in self._indexes:
                    self._indexes[stamp, field] = ValueIndex(values)
                live = np.zeros(len(values), bool)
                live[codes[self._snapshot.live[start : start + len(codes)]]] = True
                parts.append(_Part(self._indexes[stamp, field], codes, live))
                start += len(codes)
            self._parts_of_field[field] = parts
        return self._parts_of_field[field]
