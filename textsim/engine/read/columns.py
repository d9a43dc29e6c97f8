"""Metadata by column, for filters, facets and sorting. What is decoded belongs to a segment, and outlives commits."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.document import stored_metadata
from textsim.engine.read.sources import SOURCE_FIELDS, Sources
from textsim.errors import FieldError
from textsim.runtime.compiler import Array
from textsim.store import columns as stored
from textsim.store.columns import IN_DOCUMENT, NO_VALUE, Codes, RareFields, Values
from textsim.store.documents import fetch_metadata
from textsim.store.schema import SegmentEntry
from textsim.store.segments import read_rows
from textsim.store.snapshot import Snapshot
from textsim.where.conditions import Condition
from textsim.where.facets import FacetCounter, count_by_value, facet_counter
from textsim.where.integers import IntegerIndex
from textsim.where.operands import Findings
from textsim.where.sorting import Part, SortField, combine_ranks, rank_values
from textsim.where.timestamps import TimestampIndex
from textsim.where.value_index import ValueIndex

_FETCHED_AT_ONCE = 100  # documents with long values
_ANSWERS_KEPT = 16  # for each field of a segment
_FACETS_KEPT = 32
_FEW_VALUES = 200  # so few are simply parsed, whatever the condition
_WORDS_SEARCHED = 32  # after so many, parsing all of a column's values pays
_CODES_COMPARED = 8  # up to so many, comparing each with the codes is quicker than looking every code up


class Column(NamedTuple):
    """Live document i has `values[codes[i]]`, which is None where it lacks the field."""

    values: list[object]
    codes: Array


class _Field:
    """One field of one segment, and what filters have worked out about it. Later commits and threads share it.

    The values are the lines, and then those that were too long for a column.
    """

    def __init__(self, lines: bytes, searchable: int, long_values: list[object], codes: Array) -> None:
        self._lines, self._searchable, self._long_values, self.codes = lines, searchable, long_values, codes
        self._line_count = stored.count_lines(lines)
        self.value_count = self._line_count + len(long_values)
        self._words_left = _WORDS_SEARCHED if searchable > _FEW_VALUES else 0
        self._answers: dict[tuple[Condition, object], Array] = {}

    @cached_property
    def values(self) -> list[object]:
        return stored.from_lines(self._lines) + self._long_values

    @cached_property
    def index(self) -> ValueIndex:
        self._words_left = 0
        is_worth_trying = self._line_count > _FEW_VALUES and not self._long_values
        if is_worth_trying:
            index = IntegerIndex.from_lines(self._lines) or TimestampIndex.from_lines(self._lines)
            if index:
                return index
        return ValueIndex(self.values)

    def passing(self, condition: Condition, findings: Findings) -> Array:
        """Whether each document meets the condition. Callers must not change the result."""
        key = condition, (frozenset(findings.survey.examples.items()), findings.spelled)
        flags = self._answers.get(key)
        if flags is None:
            flags = _look_up(self._passing_values(condition, findings), self.codes)
            if len(self._answers) >= _ANSWERS_KEPT:
                self._answers.clear()
            self._answers[key] = flags
        return flags

    def _passing_values(self, condition: Condition, findings: Findings) -> Array:
        words = condition.words
        if words is None or len(words) >= self._words_left:
            return self.index.passing(condition, findings)
        self._words_left -= len(words)
        codes, values = self._possibly_spelled(words)
        flags = np.full(self.value_count, condition.relation == "!=")
        flags[codes] = ValueIndex(values).passing(condition, findings)
        return flags

    def _possibly_spelled(self, words: Iterable[str]) -> tuple[list[int], list[object]]:
        """The codes and values of all that may equal one of some words, found without parsing the others."""
        lines = self._lines
        found = {code: line for word in words for code, line in _lines_with(lines, stored.to_json(word))}
        start = len(lines) - 1
        for code in reversed(range(self._searchable, self._line_count)):
            start, end = lines.rfind(b"\n", 0, start), start
            found[code] = lines[start + 1 : end + 1]
        codes = [*found, *range(self._line_count, self.value_count)]
        return codes, stored.from_lines(b"".join(found.values())) + self._long_values


def _lines_with(lines: bytes, part: bytes) -> Iterator[tuple[int, bytes]]:
    """The number and the bytes of each line that holds `part`."""
    number, end, at = 0, 0, lines.find(part)
    while at >= 0:
        number += stored.count_lines(lines[end:at])
        end = lines.index(b"\n", at)
        yield number, lines[lines.rfind(b"\n", 0, at) + 1 : end + 1]
        at = lines.find(part, end)


def _look_up(flags: Array, codes: Array) -> Array:
    """`flags[codes]`."""
    is_inverted = 2 * np.count_nonzero(flags) > len(flags)
    (chosen,) = (~flags if is_inverted else flags).nonzero()
    if len(chosen) > _CODES_COMPARED:
        return flags.take(codes)
    found = np.zeros(len(codes), bool)
    for code in chosen.tolist():
        found |= codes == code
    return ~found if is_inverted else found


class _Segment:
    """The columns of one segment while the same documents are live. Each part is read when it is first needed."""

    def __init__(self, connection: Connection, entry: SegmentEntry, live: Array, earlier: "_Segment | None") -> None:
        self.entry, self._live = entry, live
        self._headings = stored.read_headings(connection, entry)
        self._common = {heading.field: heading for heading in self._headings if heading.field is not None}
        self._rare: RareFields | None = None
        self._values: dict[str, Values] = {}
        # A copy, because what is read from now on lacks values that the earlier commit's readers need.
        self._fields: dict[str, _Field] = earlier._fields.copy() if earlier else {}
        self._live_values: dict[str, Array] = {}
        self._findings: dict[Condition, Findings] = {}

    def names(self, connection: Connection) -> list[str]:
        return [*self._common, *self._rare_fields(connection).entries]

    def lists(self, connection: Connection, name: str) -> bool:
        return name in self._common or name in self._rare_fields(connection).entries

    def values(self, connection: Connection, name: str) -> Values:
        """A field's values as they are stored."""
        if name not in self._common:
            return self._rare_column(connection, name)[0]
        if name not in self._values:
            self._values[name] = stored.read_values(connection, self.entry, self._common[name])
        return self._values[name]

    def _codes(self, connection: Connection, name: str) -> Codes:
        heading = self._common.get(name)
        return stored.read_codes(connection, self.entry, heading) if heading else self._rare_column(connection, name)[1]

    def _rare_fields(self, connection: Connection) -> RareFields:
        if self._rare is None:
            self._rare = stored.read_rare_fields(connection, self.entry, self._headings)
        return self._rare

    def _rare_column(self, connection: Connection, name: str) -> tuple[Values, Codes]:
        """A column with a value for each entry of a rare field."""
        rare = self._rare_fields(connection)
        span = rare.entries.get(name, slice(0))
        lines = b"\n".join([NO_VALUE, *map(rare.values.__getitem__, rare.codes[span].tolist()), b""])
        positions = rare.positions[span]
        counts = np.concatenate([[0], self._live[positions]])
        return Values(lines, counts), Codes(np.arange(1, len(counts), dtype=np.min_scalar_type(len(counts))), positions)

    def long_values(self, connection: Connection, names: Iterable[str]) -> Iterator[tuple[str, int, object]]:
        """The field, position and value of all that the columns of some fields leave to the live documents."""
        wanted = defaultdict[int, list[str]](list)
        for name in names:
            with_brace = _lines_with(self.values(connection, name).lines, IN_DOCUMENT[:1])
            long_codes = [code for code, line in with_brace if line[:-1] == IN_DOCUMENT]
            codes, positions = self._codes(connection, name)
            entries = np.flatnonzero(np.isin(codes, long_codes))
            holders = entries if positions is None else positions[entries]
            for position in holders[self._live[holders]].tolist():
                wanted[position].append(name)
        if not wanted:
            return
        rows = read_rows(connection, self.entry)
        in_order = sorted(wanted, key=rows.item)
        for start in range(0, len(in_order), _FETCHED_AT_ONCE):
            part = in_order[start : start + _FETCHED_AT_ONCE]
            for position, text in zip(part, fetch_metadata(connection, rows[part]), strict=True):
                metadata = stored_metadata(f"in row {rows[position]}", text)
                yield from ((name, position, metadata.get(name)) for name in wanted[position])

    def field(self, connection: Connection, name: str) -> _Field:
        if name not in self._fields:
            lines, counts = self.values(connection, name)
            codes = self._codes(connection, name).dense(self.entry.documents)
            long_values: list[object] = []
            if IN_DOCUMENT[:1] in lines and IN_DOCUMENT in lines:  # one byte is far quicker to rule out
                codes, code_of = codes.astype(np.uint32), dict[object, int]()
                for _, position, value in self.long_values(connection, [name]):
                    key = value if type(value) is str else (repr(value),)
                    codes[position] = code_of.setdefault(key, len(counts) + len(long_values))
                    if len(code_of) > len(long_values):
                        long_values.append(value)
            else:
                self._live_values[name] = counts > 0
            searchable = self._common[name].searchable if name in self._common else 0
            self._fields[name] = _Field(lines, searchable, long_values, codes)
        return self._fields[name]

    def live_values(self, connection: Connection, name: str) -> Array:
        """For each of a field's values, whether a live document has it."""
        field = self.field(connection, name)
        if name not in self._live_values:
            self._live_values[name] = Codes(field.codes, None).tally(self._live, field.value_count) > 0
        return self._live_values[name]

    def findings(self, connection: Connection, condition: Condition) -> Findings:
        findings = self._findings.get(condition)
        if findings is None:
            index = self.field(connection, condition.field).index
            findings = index.findings(condition, self.live_values(connection, condition.field))
            if len(self._findings) >= _ANSWERS_KEPT:
                self._findings.clear()
            self._findings[condition] = findings
        return findings


def _warn_of_missing(field: str) -> None:
    logging.getLogger("textsim").warning("No document has the field %r.", field)


class Columns:
    """The columns of one commit. Methods take a connection whose open transaction sees it."""

    def __init__(self, snapshot: Snapshot, earlier: "Columns | None") -> None:
        self._snapshot = snapshot
        self._segments: dict[str, _Segment] = snapshot.still_here(earlier._segments) if earlier else {}
        self._sources: Sources | None = None
        self._sort_ranks: dict[tuple[SortField, ...], Array] = {}
        self._counters: dict[str, tuple[Array, FacetCounter]] = {}

    def _each_segment(self, connection: Connection) -> list[_Segment]:
        for entry, live in self._snapshot.each_segment():
            known = self._segments.get(entry.stamp)
            if known is None or known.entry.live != entry.live:
                self._segments[entry.stamp] = _Segment(connection, entry, live.copy(), known)
        return [self._segments[entry.stamp] for entry in self._snapshot.segments]

    def _in_metadata(self, connection: Connection, name: str) -> bool:
        return any(segment.live_values(connection, name).any() for segment in self._each_segment(connection))

    def _sources_for(self, connection: Connection, name: str) -> Sources | None:
        """The documents' files, if the name is that of a field of theirs. The metadata has the first claim to it."""
        if name not in SOURCE_FIELDS or self._in_metadata(connection, name):
            return None
        if self._sources is None:
            self._sources = Sources(connection, self._snapshot)
        return self._sources

    def refuse_source_field(self, connection: Connection, name: str, option: str) -> None:
        """For an option that reads each document's own metadata, where a field of its file would pass for missing."""
        if self._sources_for(connection, name):
            raise FieldError(f"{option} takes a field of the metadata, and {name} is none. Choose another.", name)

    def has_field(self, connection: Connection, name: str) -> bool:
        """Whether a live document has the field. Nothing is kept of a name that none has: it may be any typed word."""
        segments = [segment for segment in self._each_segment(connection) if segment.lists(connection, name)]
        return name in SOURCE_FIELDS or any(segment.live_values(connection, name).any() for segment in segments)

    def _fields(self, connection: Connection, name: str) -> list[_Field]:
        return [segment.field(connection, name) for segment in self._each_segment(connection)]

    def _codes(self, connection: Connection, name: str) -> Array:
        """For all document numbers, into the segments' values laid end to end."""
        fields = self._fields(connection, name)
        starts = accumulate((field.value_count for field in fields), initial=0)
        codes = (field.codes.astype(np.int32) + start for field, start in zip(fields, starts, strict=False))
        return np.concatenate([np.zeros(0, np.int32), *codes])

    def column(self, connection: Connection, name: str) -> Column:
        """A field, for all document numbers. A value may be listed more than once."""
        sources = self._sources_for(connection, name)
        if sources:
            return Column(sources.values(name), sources.codes)
        values = [value for field in self._fields(connection, name) for value in field.values]
        return Column(values, self._codes(connection, name))

    def _parts(self, connection: Connection, name: str) -> tuple[Array, list[Part]]:
        """The codes of a field, and its values a segment at a time."""
        sources = self._sources_for(connection, name)
        if sources:
            codes, values = sources.codes, sources.values(name)
            counts = np.bincount(codes[self._snapshot.live], minlength=len(values))
            return codes, [Part(ValueIndex(values), counts, lambda: values)]
        parts = [
            Part(
                field.index, Codes(field.codes, None).tally(live, field.value_count), partial(getattr, field, "values")
            )
            for field, (_, live) in zip(self._fields(connection, name), self._snapshot.each_segment(), strict=True)
        ]
        return self._codes(connection, name), parts

    def sort_ranks(self, connection: Connection, fields: tuple[SortField, ...]) -> Array:
        """A number for each document, the lowest for those that come first. Equal values get equal numbers."""
        ranks = self._sort_ranks.get(fields)
        if ranks is None:
            each_field = []
            for field in fields:
                if self._snapshot.live_count and not self.has_field(connection, field.name):
                    raise FieldError.missing(field.name)
                codes, parts = self._parts(connection, field.name)
                each_field.append(rank_values(parts, field)[codes])
            ranks = combine_ranks(each_field)
            if len(self._sort_ranks) >= _ANSWERS_KEPT:
                self._sort_ranks.clear()
            self._sort_ranks[fields] = ranks
        return ranks

    def facet_counter(self, connection: Connection, name: str) -> tuple[Array, FacetCounter]:
        """Each document's code in a field, and what turns a tally of those codes into the field's facet."""
        found = self._counters.get(name)
        if found is None:
            if not self.has_field(connection, name):
                _warn_of_missing(name)
                return np.zeros(len(self._snapshot.live), np.int32), count_by_value([None])
            codes, parts = self._parts(connection, name)
            are_names = self._sources_for(connection, name) is not None  # a folder called 2024 is no year
            found = codes, count_by_value(parts[0].values()) if are_names else facet_counter(parts)
            if len(self._counters) >= _FACETS_KEPT:
                self._counters.clear()
            self._counters[name] = found
        return found

    def passing(self, connection: Connection, conditions: Sequence[Condition]) -> Array:
        """Whether each document is live and meets every condition. Only live documents decide how a field is read."""
        flags = self._snapshot.live.copy()
        for condition in conditions if len(flags) else ():
            segments, name = self._each_segment(connection), condition.field
            sources = self._sources_for(connection, name)
            if sources:
                flags &= sources.passing(condition)
                continue
            if not self._in_metadata(connection, name):
                _warn_of_missing(name)
            deciding = segments if condition.needs_findings else []
            findings = Findings.merge(*(segment.findings(connection, condition) for segment in deciding))
            for segment, span in zip(segments, self._snapshot.spans.values(), strict=True):
                flags[span] &= segment.field(connection, name).passing(condition, findings)
        return flags

    def value_counts(self, connection: Connection, names: Sequence[str] | None) -> dict[str, list[tuple[object, int]]]:
        """For some fields, or all, the values with their numbers of live documents. A value may be listed again."""
        line_counts = defaultdict[str, dict[bytes, int]](dict)
        found = defaultdict[str, list[tuple[object, int]]](list)
        for segment in self._each_segment(connection):
            with_long_values = []
            for name in segment.names(connection) if names is None else names:
                values, totals = segment.values(connection, name), line_counts[name]
                for line, count in zip(values.split(), values.counts.tolist(), strict=True):
                    if count:
                        totals[line] = totals.get(line, 0) + count
                if totals.pop(IN_DOCUMENT, 0):
                    with_long_values.append(name)
            for name, _, value in segment.long_values(connection, with_long_values) if with_long_values else ():
                found[name].append((value, 1))
        for name, totals in line_counts.items():
            found[name] += zip(stored.from_lines(b"\n".join([*totals, b""])), totals.values(), strict=True)
        for name in names or ():
            if self._sources_for(connection, name):
                [files] = self._parts(connection, name)[1]
                found[name] = [each for each in zip(files.values(), files.counts.tolist(), strict=True) if each[1]]
        return found
