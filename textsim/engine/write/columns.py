"""Make a segment's columns, from its documents' JSON or from the columns of the segments that it replaces.

Values are never parsed here. They are spans of bytes, which kernels find and compare without the GIL.
"""

import unicodedata
from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.analysis.spans import number_spans, spell_spans
from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array, inline, kernel
from textsim.store import columns as stored
from textsim.store.columns import IN_DOCUMENT, NO_VALUE, RARE_NAMES, RARE_VALUES, Codes, Heading, PendingColumn, Values
from textsim.store.documents import fetch_metadata
from textsim.store.schema import SegmentEntry
from textsim.store.segments import read_rows
from textsim.store.snapshot import Snapshot

LONGEST_VALUE = 256  # bytes of JSON. A longer value is kept only in its document
FEWEST_DOCUMENTS, LEAST_SHARE = 16, 1 / 64  # of a segment, for a field to get a column of its own
_DENSE_SHARE = 1 / 3
_BLOCK, _LARGE_BYTES = 32, 32_000
_QUOTE, _BACKSLASH, _COLON, _COMMA, _SPACE, _N, _LINE_BREAK = b'"\\:, n\n'
_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_LIST, _CLOSE_LIST = b"{}[]"


class _Entries(NamedTuple):
    """Entry i says that `documents[i]` has the JSON `data[starts[i]:ends[i]]` in the field `names[fields[i]]`."""

    names: list[str]
    data: Array
    fields: Array
    documents: Array
    starts: Array
    ends: Array

    def take(self, chosen: Array | slice) -> "_Entries":
        return _Entries(self.names, self.data, *(column[chosen] for column in self[2:]))

    def by_field(self) -> "_Entries":
        return self.take(np.argsort(self.fields.astype(np.min_scalar_type(len(self.names))), kind="stable"))


@inline
def _closing_quote(data: Array, opening: int) -> int:
    """Where a JSON string ends, or else the data."""
    at = opening + 1
    while True:
        while at + _BLOCK <= len(data):  # the compiler tests a block in a few instructions
            quotes = 0
            for offset in range(_BLOCK):
                quotes |= data[np.uint64(at + offset)] == _QUOTE
            if quotes:
                break
            at += _BLOCK
        while at < len(data) and data[np.uint64(at)] != _QUOTE:
            at += 1
        backslashes = 0
        while data[np.uint64(at - backslashes - 1)] == _BACKSLASH:
            backslashes += 1
        if at == len(data) or backslashes % 2 == 0:
            return at
        at += 1


@kernel
def _find_members(data: Array) -> Array:
    """A row for each member of some JSON objects: its object's number, and the spans of its key and its value.

    `data` is IN_DOCUMENT, and then the objects, each after a zero byte. A value that is long, or has white space
    between its parts, gets the span of IN_DOCUMENT.
    """
    members = np.empty((len(data) // 3, 5), np.int32)
    count = document = depth = key_start = key_end = start = 0  # `start` is 0 outside a value
    at, is_spaced = len(IN_DOCUMENT) + 1, False
    while at < len(data):
        byte = data[np.uint64(at)]
        if _COMMA < byte < _COLON:  # part of a number
            pass
        elif byte == _QUOTE:
            opening, at = at, _closing_quote(data, at)
            if not start:
                key_start, key_end = opening, at + 1
        elif byte == _COLON and depth == 1:
            start, is_spaced = at + 1, False
        elif start and depth == 1 and (byte == _COMMA) | (byte == _CLOSE_OBJECT):
            is_kept = at - start <= LONGEST_VALUE and not is_spaced
            members[count, 0], members[count, 1], members[count, 2] = document, key_start, key_end
            members[count, 3], members[count, 4] = (start, at) if is_kept else (0, len(IN_DOCUMENT))
            count, start = count + 1, 0
        elif (byte == _OPEN_OBJECT) | (byte == _OPEN_LIST):
            depth += 1
        elif (byte == _CLOSE_OBJECT) | (byte == _CLOSE_LIST):
            depth -= 1
        elif byte == 0:
            document, depth, start = document + 1, 0, 0
        elif byte <= _SPACE:
            is_spaced = True
        at += 1
    return members[:count]


def _as_array(data: bytes) -> Array:
    return np.frombuffer(data, np.uint8)


def _distinct(data: Array, starts: Array, ends: Array) -> tuple[Array, bytes]:
    """A number for each span, equal for equal bytes, and a line for each number."""
    starts, ends = np.ascontiguousarray(starts, np.int32), np.ascontiguousarray(ends, np.int32)
    numbers, firsts = number_spans(data, starts, ends, np.zeros(len(starts), np.uint8))
    return numbers, spell_spans(data, starts, ends, firsts).astype(np.uint8).tobytes()


def _line_spans(lines: bytes) -> tuple[Array, Array]:
    ends = np.flatnonzero(_as_array(lines) == _LINE_BREAK)
    return np.concatenate([[0], ends + 1])[:-1], ends


def _encoded(text: str | None) -> bytes:
    """A document's metadata in UTF-8. If it is large, its long values go now, before the batch is copied."""
    encoded = text.encode("utf-8", "surrogatepass") if text else b""
    if len(encoded) < _LARGE_BYTES:
        return encoded
    data = b"\0".join([IN_DOCUMENT, encoded])
    members = _find_members(_as_array(data))
    if len(members) * LONGEST_VALUE > len(encoded):  # there is little to gain
        return encoded
    spans = members[:, 1:].tolist()
    return b"{%b}" % b",".join(data[key:key_end] + b":" + data[start:end] for key, key_end, start, end in spans)


def _entries_of(metadata: Sequence[str | None]) -> _Entries:
    """By field. As for a JSON parser, the last of two equal keys counts. A null is no entry."""
    data = _as_array(b"\0".join([IN_DOCUMENT, *map(_encoded, metadata)]))
    documents, key_starts, key_ends, starts, ends = _find_members(data).T
    keys, key_lines = _distinct(data, key_starts, key_ends)
    names: dict[str, int] = {}
    field_of_key = np.array([names.setdefault(str(key), len(names)) for key in stored.from_lines(key_lines)], np.int32)
    entries = _Entries(list(names), data, field_of_key[keys], documents, starts, ends).by_field()
    is_kept = data[entries.starts] != _N
    is_kept[:-1] &= (np.diff(entries.fields) != 0) | (np.diff(entries.documents) != 0)
    return entries if is_kept.all() else entries.take(is_kept)


def split_metadata(metadata: Sequence[str | None], positions: Array) -> list[PendingColumn]:
    """The columns of a new segment, from each document's metadata as JSON and its position."""
    if not any(metadata):
        return []
    entries = _entries_of(metadata)
    return _columns(entries._replace(documents=positions[entries.documents]), len(metadata))


def merge_columns(connection: Connection, snapshot: Snapshot, positions: Array) -> list[PendingColumn]:
    """The columns of one segment that holds a snapshot's live documents, each at its new position."""
    entries = _stored_entries(connection, snapshot)
    return _columns(entries._replace(documents=positions[entries.documents]).by_field(), snapshot.live_count)


def _columns(entries: _Entries, documents: int) -> list[PendingColumn]:
    """`entries` are by field."""
    sizes = np.bincount(entries.fields, minlength=len(entries.names))
    is_common = sizes >= max(FEWEST_DOCUMENTS, documents * LEAST_SHARE)
    columns = []
    if sizes[~is_common].any():
        rare = entries.take(~is_common[entries.fields])
        used, codes = np.unique(rare.fields, return_inverse=True)
        lines = stored.to_json([entries.names[field] for field in used.tolist()], "\n")[1:-1] + b"\n"
        columns.append(_column(RARE_NAMES, None, lines, 0, Codes(codes, rare.documents)))
        codes, lines = _distinct(rare.data, rare.starts, rare.ends)
        columns.append(_column(RARE_VALUES, None, lines, 0, Codes(codes, rare.documents)))
    ends = np.cumsum(sizes)
    for number, field in enumerate(np.flatnonzero(is_common).tolist(), RARE_VALUES + 1):
        own = entries.take(slice(ends[field] - sizes[field], ends[field]))
        codes, lines, searchable = _searchable_first(*_distinct(own.data, own.starts, own.ends))
        column = _column(number, entries.names[field], lines, searchable, Codes(codes, own.documents))
        if sizes[field] >= documents * _DENSE_SHARE:
            dense = Codes(column.codes.dense(documents), None)
            column = column._replace(heading=column.heading._replace(is_dense=True), codes=dense)
        columns.append(column)
    return columns


def _column(number: int, field: str | None, lines: bytes, searchable: int, entries: Codes) -> PendingColumn:
    """A sparse column. NO_VALUE goes before the other values."""
    codes = entries.codes + 1
    counts = np.bincount(codes)
    heading = Heading(number, field, len(counts), searchable + 1, len(codes), is_dense=False)
    return PendingColumn(heading, Values(b"%b\n%b" % (NO_VALUE, lines), counts), Codes(codes, entries.positions))


def _is_searchable(json: bytes) -> bool:
    """Whether a search of the bytes would find every string in this JSON by its NFC form."""
    if _BACKSLASH in json and (b"\\u" in json or b"\\/" in json):
        return False
    return json.isascii() or unicodedata.is_normalized("NFC", json.decode(errors="replace"))


def _searchable_first(codes: Array, lines: bytes) -> tuple[Array, bytes, int]:
    """The codes and lines in a new order, and how many of the lines are searchable."""
    if _is_searchable(lines):
        return codes, lines, lines.count(b"\n")
    each = lines.split(b"\n")[:-1]
    flags = np.array(list(map(_is_searchable, each)))
    order = np.argsort(~flags, kind="stable")
    return np.argsort(order)[codes], b"\n".join([*map(each.__getitem__, order.tolist()), b""]), int(flags.sum())


def _stored_entries(connection: Connection, snapshot: Snapshot) -> _Entries:
    """Those of the live documents, by their numbers in the snapshot."""
    names: dict[str, int] = {}
    lines: list[bytes] = []
    found = [np.zeros((3, 0), np.int64)]  # the field, document and line of each entry
    line_count = 0
    for segment, start in zip(snapshot.segments, snapshot.starts, strict=False):
        headings = stored.read_headings(connection, segment)
        for heading in headings:
            codes, positions = stored.read_codes(connection, segment, heading)
            if heading.field is not None:
                fields = np.full(len(codes), names.setdefault(heading.field, len(names)))
            elif heading.number == RARE_VALUES:
                fields = np.full(len(codes), -1)  # which stays where a name was erased
                for name, span in stored.read_rare_fields(connection, segment, headings).entries.items():
                    fields[span] = names.setdefault(name, len(names))
            else:
                continue
            numbers = start + (np.arange(len(codes)) if positions is None else positions.astype(np.int64))
            is_kept = snapshot.live[numbers] & (codes > 0) & (fields >= 0)
            found.append(np.array([fields, numbers, codes.astype(np.int64) + line_count])[:, is_kept])
            lines.append(stored.read_values(connection, segment, heading).lines)
            line_count += heading.values
    data = b"".join(lines)
    (fields, numbers, line_numbers), (starts, ends) = np.concatenate(found, axis=1), _line_spans(data)
    return _Entries(list(names), _as_array(data), fields, numbers, starts[line_numbers], ends[line_numbers])


def check_columns(connection: Connection, snapshot: Snapshot) -> None:
    """Raise DamagedIndexError unless the columns of a snapshot's only segment follow from its documents."""
    (segment,) = snapshot.segments
    live = np.flatnonzero(snapshot.live)
    rows = read_rows(connection, segment)[live]
    metadata = fetch_metadata(connection, np.sort(rows))
    expected = _entries_of(metadata) if any(metadata) else None
    listed = _listed(expected._replace(documents=live[np.argsort(rows)][expected.documents])) if expected else []
    headings = stored.read_headings(connection, segment)
    if _listed(_stored_entries(connection, snapshot)) != listed or not all(
        _is_consistent(connection, segment, heading, snapshot.live) for heading in headings
    ):
        raise DamagedIndexError(f"the metadata columns of segment {segment.number} do not match the stored documents")


def _listed(entries: _Entries) -> list[tuple[int, str, bytes]]:
    data, rows = entries.data.tobytes(), zip(*(column.tolist() for column in entries[2:]), strict=True)
    return sorted((document, entries.names[field], data[start:end]) for field, document, start, end in rows)


def _is_consistent(connection: Connection, segment: SegmentEntry, heading: Heading, live: Array) -> bool:
    """Whether a column's counts are right, and all that no live document has is erased."""
    values, codes = stored.read_values(connection, segment, heading), stored.read_codes(connection, segment, heading)
    lines = values.split()
    return (
        np.array_equal(values.counts, codes.tally(live, heading.values))
        and np.array_equal(values.counts == 0, [line == NO_VALUE for line in lines])
        and (heading.field is None or bool(values.counts.any()))
        and _is_searchable(b"\n".join(lines[: heading.searchable]))
    )
