"""A segment's metadata by column: each field's distinct values, and a code for each document that has the field.

A field that few documents have gets no column. All such fields share two columns, one of names and one of values,
which list the same entries in the same order.
"""

import json
from collections.abc import Sequence
from itertools import pairwise
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array
from textsim.store.arrays import read_parts, write_parts
from textsim.store.schema import SegmentEntry, State

RARE_NAMES, RARE_VALUES = 0, 1  # the numbers of the shared columns
NO_VALUE = b"null"  # the value of code 0, and of a code that was erased
IN_DOCUMENT = b"{}"  # stands for a value that must be read from its document
_VALUES_A_PART = 1024  # erasing a value rewrites only its part
_LINE_BREAK = ord("\n")
_HEADING_TYPES = [(int, name, int, int, int, bool) for name in (str, type(None))]


class Heading(NamedTuple):
    """One column of a segment."""

    number: int
    field: str | None  # None for the shared columns, and once the name is erased
    values: int  # with that of code 0
    searchable: int  # so many of the first values are in NFC and have only the escapes that JSON requires
    entries: int  # how often a document had a value when the segment was written
    is_dense: bool


class Values(NamedTuple):
    """A column's distinct values, by code."""

    lines: bytes  # JSON in UTF-8, each closed by a line break
    counts: Array  # of live entries; 0 for code 0

    def split(self) -> list[bytes]:
        return self.lines.split(b"\n")[:-1]


class Codes(NamedTuple):
    """The document at `positions[i]` has the value `codes[i]`."""

    codes: Array
    positions: Array | None  # None in a dense column, which has a code for every position

    def tally(self, live: Array, values: int) -> Array:
        """How many live documents have each value."""
        counts = np.bincount(self.codes[live if self.positions is None else live[self.positions]], minlength=values)
        counts[0] = 0
        return counts

    def dense(self, documents: int) -> Array:
        """A code for every position."""
        if self.positions is None:
            return self.codes
        codes = np.zeros(documents, self.codes.dtype)
        codes[self.positions] = self.codes
        return codes


class PendingColumn(NamedTuple):
    """A column on its way into a segment."""

    heading: Heading
    values: Values
    codes: Codes


def to_json(value: object, separator: str = ",") -> bytes:
    """A value as columns spell it. `separator` goes between the items of a list."""
    return json.dumps(value, ensure_ascii=False, separators=(separator, ":")).encode("utf-8", "surrogatepass")


def from_lines(lines: bytes) -> list[object]:
    """The values of some lines of JSON.

    Raises:
        DamagedIndexError: If a line is not one value.
    """
    values = _parse_list(b"[%b]" % lines[:-1].replace(b"\n", b","))
    require_sound(len(values) == count_lines(lines))
    return values


def count_lines(lines: bytes) -> int:
    """On a long text, numpy is several times quicker than `bytes.count`."""
    return (
        lines.count(b"\n")
        if len(lines) < 4096
        else int(np.count_nonzero(np.frombuffer(lines, np.uint8) == _LINE_BREAK))
    )


def _parse_list(data: bytes | bytearray) -> list[object]:
    try:
        found = json.loads(data.decode("utf-8", "surrogatepass"))
    except (ValueError, RecursionError):
        found = None
    require_sound(type(found) is list)
    return list(found)


def require_sound(is_sound: object) -> None:
    """A checksum shows only that an array is as it was written, so what is read is also tested for sense."""
    if not is_sound:
        raise DamagedIndexError("the metadata columns of a segment are malformed")


def _narrow(most: int) -> str:
    """The narrowest type for numbers up to `most`."""
    return "u1" if most < 1 << 8 else "<u2" if most < 1 << 16 else "<u4"


def _count_type(heading: Heading) -> str:
    """A value is most frequent if every other one has a single entry."""
    return _narrow(heading.entries - (heading.values - 2))


def write_columns(connection: Connection, state: State, columns: Sequence[PendingColumn]) -> None:
    """Store the columns of the newest segment in `state`, and add their bytes to its size."""
    segment, size = state.segments[-1], 0
    _write_headings(connection, segment, [column.heading for column in columns])
    for heading, (lines, counts), (codes, positions) in columns:
        line_ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == _LINE_BREAK) + 1
        bounds = [0, *line_ends[_VALUES_A_PART - 1 : -1 : _VALUES_A_PART].tolist(), len(lines)]
        value_parts = [counts.astype(_count_type(heading)).tobytes(), *(lines[a:b] for a, b in pairwise(bounds))]
        code_bytes = codes.astype(_narrow(heading.values - 1)).tobytes()
        if positions is not None:
            code_bytes += positions.astype(_narrow(segment.documents - 1)).tobytes()
        write_parts(connection, segment, f"values_{heading.number}", value_parts)
        write_parts(connection, segment, f"codes_{heading.number}", [code_bytes])
        size += len(lines) + len(code_bytes)
    state.segments[-1] = segment._replace(size=segment.size + size)


def _write_headings(connection: Connection, segment: SegmentEntry, headings: Sequence[Heading]) -> None:
    write_parts(connection, segment, "columns", [to_json(headings)])


def read_headings(connection: Connection, segment: SegmentEntry) -> list[Heading]:
    """The segment's columns, in order of number. The shared ones come first, if any field is rare."""
    headings = []
    for cells in _parse_list(read_parts(connection, segment, "columns", [0])):
        require_sound(type(cells) is list and tuple(map(type, cells)) in _HEADING_TYPES)
        heading = Heading(*cells)  # type: ignore[misc]
        require_sound(0 < heading.searchable <= heading.values <= heading.entries + 1 <= segment.size)
        headings.append(heading)
    return headings


def read_values(connection: Connection, segment: SegmentEntry, heading: Heading) -> Values:
    parts = range(1 + -(-heading.values // _VALUES_A_PART))
    data, dtype = read_parts(connection, segment, f"values_{heading.number}", parts), np.dtype(_count_type(heading))
    start = heading.values * dtype.itemsize
    lines = bytes(memoryview(data)[start:])
    require_sound(count_lines(lines) == heading.values and lines.startswith(b"null\n") and lines.endswith(b"\n"))
    return Values(lines, np.frombuffer(data[:start], dtype))


def read_codes(connection: Connection, segment: SegmentEntry, heading: Heading) -> Codes:
    data = read_parts(connection, segment, f"codes_{heading.number}", [0])
    code_type, position_type = np.dtype(_narrow(heading.values - 1)), np.dtype(_narrow(segment.documents - 1))
    count = segment.documents if heading.is_dense else heading.entries
    require_sound(len(data) == count * (code_type.itemsize + (0 if heading.is_dense else position_type.itemsize)))
    codes = np.frombuffer(data, code_type, count)
    positions = None if heading.is_dense else np.frombuffer(data, position_type, count, codes.nbytes)
    require_sound(codes.max(initial=0) < heading.values)
    require_sound(positions is None or positions.max(initial=0) < segment.documents)
    return Codes(codes, positions)


class RareFields(NamedTuple):
    """The shared columns. Entry i says that the document at `positions[i]` has `values[codes[i]]` in some field."""

    entries: dict[str, slice]  # of each field
    values: list[bytes]
    codes: Array
    positions: Array


def read_rare_fields(connection: Connection, segment: SegmentEntry, headings: Sequence[Heading]) -> RareFields:
    if not headings or headings[0].number != RARE_NAMES:
        return RareFields({}, [], np.zeros(0, np.uint8), np.zeros(0, np.uint8))
    require_sound(len(headings) > RARE_VALUES)
    names = from_lines(read_values(connection, segment, headings[RARE_NAMES]).lines)
    name_codes = read_codes(connection, segment, headings[RARE_NAMES]).codes
    codes, positions = read_codes(connection, segment, headings[RARE_VALUES])
    require_sound(positions is not None and len(name_codes) == len(codes))
    assert positions is not None
    bounds = np.searchsorted(name_codes, np.arange(len(names) + 1)).tolist()
    entries = {name: slice(*span) for name, span in zip(names, pairwise(bounds), strict=True) if type(name) is str}
    return RareFields(entries, read_values(connection, segment, headings[RARE_VALUES]).split(), codes, positions)


def erase_values(connection: Connection, state: State, segment: SegmentEntry, live: Array) -> None:
    """Count a segment's values anew, and erase the values and field names that no live document has.

    Every change of who is live must call this, because filters and facets rely on the counts.

    Args:
        live: For each position, whether its document stays.
    """
    headings = read_headings(connection, segment)
    kept = [
        heading if _erase_column(connection, segment, heading, live) else heading._replace(field=None)
        for heading in headings
    ]
    if kept != headings:
        _write_headings(connection, segment, kept)


def _erase_column(connection: Connection, segment: SegmentEntry, heading: Heading, live: Array) -> bool:
    """Returns whether any value is left."""
    name = f"values_{heading.number}"
    counts = read_codes(connection, segment, heading).tally(live, heading.values).astype(_count_type(heading))
    before = read_parts(connection, segment, name, [0])
    require_sound(len(before) == counts.nbytes)
    changed = np.flatnonzero(counts != np.frombuffer(before, counts.dtype))
    if len(changed):
        write_parts(connection, segment, name, [counts.tobytes()])
    for part in np.unique(changed[counts[changed] == 0] // _VALUES_A_PART).tolist():
        lines = read_parts(connection, segment, name, [1 + part]).split(b"\n")[:-1]
        own_counts = counts[part * _VALUES_A_PART :][:_VALUES_A_PART].tolist()
        require_sound(len(lines) == len(own_counts))
        kept = [line if count else NO_VALUE for line, count in zip(lines, own_counts, strict=True)]
        write_parts(connection, segment, name, [b"\n".join([*kept, b""])], 1 + part)
    return bool(counts.any())
