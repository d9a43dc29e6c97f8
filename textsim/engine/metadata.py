"""Metadata by column, for filters. A segment's columns never change, so they outlive commits."""

import json
import logging
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np

from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array
from textsim.search.conditions import Condition
from textsim.store.documents import fetch_metadata
from textsim.store.snapshot import Snapshot
from textsim.store.sql import as_text


class Column(NamedTuple):
    """Document i has `values[codes[i]]`, which is None where it lacks the field."""

    values: list[Any]
    codes: Array


def _read_column(connection: Connection, rows: Array, field: str) -> Column:
    order = np.argsort(rows)
    texts = fetch_metadata(connection, rows[order])
    values: list[Any] = []
    code_of_value: dict[str, int] = {}
    code_of_text = dict.fromkeys(texts, 0)
    for text in code_of_text:
        try:
            value = json.loads(as_text(text)).get(field) if text else None
        except (ValueError, TypeError, AttributeError):
            raise DamagedIndexError("a document's metadata is not a JSON object", repairable=False) from None
        code = code_of_text[text] = code_of_value.setdefault(repr(value), len(values))
        if code == len(values):
            values.append(value)
    codes = np.empty(len(rows), np.int32)
    codes[order] = np.fromiter(map(code_of_text.__getitem__, texts), np.int32, len(texts))
    return Column(values, codes)


class Columns:
    def __init__(self, snapshot: Snapshot, earlier: "Columns | None") -> None:
        self._snapshot = snapshot
        kept = earlier._columns.copy() if earlier else {}
        self._columns: dict[tuple[str, str], Column] = {key: kept[key] for key in kept if key[0] in snapshot.rosters}

    def _by_segment(self, connection: Connection, field: str) -> list[Column]:
        for stamp, roster in self._snapshot.rosters.items():
            if (stamp, field) not in self._columns:
                self._columns[stamp, field] = _read_column(connection, roster.rows, field)
        return [self._columns[stamp, field] for stamp in self._snapshot.rosters]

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
            values, codes = self.column(connection, condition.field)
            if values and all(value is None for value in values):
                logging.getLogger("textsim").warning("No document has the field %r.", condition.field)
            flags &= np.fromiter(map(condition.holds, values), bool, len(values)).take(codes)
        return flags
