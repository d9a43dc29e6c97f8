"""Filters on a column of many dates such as 2024-03-02 15:00, which numpy reads without making a cell of each."""

import datetime
import re

import numpy as np
import orjson

from textsim.runtime.compiler import Array
from textsim.where.conditions import Condition, Operand
from textsim.where.dates import period_of
from textsim.where.operands import Findings, Span
from textsim.where.value_index import ValueIndex
from textsim.where.values import CERTAIN_DATE, DateReading, Survey

_AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")
# A line of JSON with every digit as 0.
_LAYOUT = re.compile(rb'"(?P<clock>0000([-./])00\2(?:00)(?:[T ]00:00(?::00(?:\.0{1,6})?)?(?P<zone>Z|[-+]00:00)?)?)"')
_WIDEST = 36
_MINUTE = 60 * 10**6
_EPOCH = period_of(datetime.date(1970, 1, 1)).start
_FIRST_MOMENT = period_of(datetime.date.min).start
_NO_ZONE = np.iinfo(np.int64).min


class TimestampIndex(ValueIndex):
    """A ValueIndex in which only the values of other layouts are read as cells."""

    def __init__(self, lines: Array, starts: Array, offsets: Array) -> None:
        """Lines of JSON, and for each its first moment on the local clock, or 0 if it is none, and its time zone."""
        others, self._dated = np.flatnonzero(starts == 0), np.flatnonzero(starts)
        super().__init__(orjson.loads(b"[%b]" % b",".join(lines[others].tolist())))
        self._count, self._codes = len(lines), others[self._codes]
        self._lines, self._starts, self._offsets = lines[self._dated], starts[self._dated], offsets[self._dated]

    @classmethod
    def from_lines(cls, lines: bytes) -> "TimestampIndex | None":
        """The index of some lines of JSON, or None unless they are short and mostly dates that open with their year."""
        opening = lines[: 100 * _WIDEST].translate(_AS_ZEROS).split(b"\n")
        if 2 * sum(map(bool, map(_LAYOUT.fullmatch, opening))) < len(opening):
            return None
        width = int(np.diff(np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n")), prepend=-1).max()) - 1
        if width > _WIDEST:
            return None
        texts = np.array(lines.split(b"\n")[:-1], f"S{width}")
        layouts = np.frombuffer(texts.tobytes().translate(_AS_ZEROS), texts.dtype)
        starts, offsets = np.zeros(len(texts), np.int64), np.full(len(texts), _NO_ZONE)
        try:
            for layout in filter(None, map(_LAYOUT.fullmatch, set(layouts.tolist()))):
                rows = np.flatnonzero(layouts == layout[0])
                starts[rows], offsets[rows] = _read(texts[rows].view(np.uint8).reshape(len(rows), width), layout)
            return cls(texts, starts, offsets)
        except ValueError:  # such as February 30, or JSON that orjson does not take
            return None

    def findings(self, condition: Condition, live: Array | None = None) -> Findings:
        findings = super().findings(condition, live)
        if not condition.needs_findings:
            return findings
        lines = self._lines if live is None else self._lines[live[self._dated]]
        dates = [operand.text for operand in condition.operands if operand.cell.periods and not condition.is_range]
        spelled = frozenset(text for text in dates if (lines == _line(text)).any())
        for text in condition.ignored:
            lines = lines[lines != _line(text)]
        return Findings.merge(findings, Findings(_survey(lines), spelled))

    def survey(self, live: Array) -> Survey:
        return super().survey(live) | _survey(self._lines[live[self._dated]])

    def keys(self, span: Span) -> tuple[list[Array], list[Array]]:
        keys, codes = super().keys(span)
        if not isinstance(span.reading, DateReading):
            return keys, codes
        return [*keys, self._moments(span)], [*codes, self._dated]

    def _moments(self, span: Span) -> Array:
        if span.offset is None:  # time zones count only where both sides have one
            return self._starts
        return np.where(self._offsets == _NO_ZONE, self._starts, self._starts - self._offsets + span.offset)

    def _codes_within(self, relation: str, operand: Operand, span: Span) -> Array:
        codes = super()._codes_within(relation, operand, span)
        if not isinstance(span.reading, DateReading):
            return codes
        moments = self._moments(span)
        is_before, is_after = moments < span.low, moments > span.high
        ranges = {"<": is_before, "<=": ~is_after, ">": is_after, ">=": ~is_before}
        return np.concatenate([codes, self._dated[ranges.get(relation, ~(is_before | is_after))]])


def _line(text: str) -> bytes:
    return f'"{text}"'.encode(errors="replace")


def _survey(lines: Array) -> Survey:
    """Of a text and one that it opens, the shorter is the least. It is as a line too, but before a space."""
    if not len(lines):
        return Survey({})
    least = lines[lines.argmin()][1:-1].decode()
    day = least.partition(" ")[0]
    return Survey({CERTAIN_DATE: day if day != least and (lines == _line(day)).any() else least})


def _read(characters: Array, layout: re.Match[bytes]) -> tuple[Array, Array | int]:
    """The starts and the zones' offsets of lines with one layout, which are the rows of `characters`."""
    zone = layout["zone"] or b""
    end = layout.end("clock") - len(zone)
    clock = characters[:, 1:end].copy()
    clock[:, [4, 7]] = ord("-")
    starts = clock.view(f"S{end - 1}").ravel().astype("datetime64[us]").view(np.int64) + _EPOCH
    if starts.min() < _FIRST_MOMENT:
        raise ValueError("There is no year 0.")
    if len(zone) <= 1:
        return starts, 0 if zone else _NO_ZONE
    minutes = (characters[:, [end + 1, end + 2, end + 4, end + 5]] - ord("0")) @ np.array([600, 60, 10, 1])
    return starts, minutes * (-_MINUTE if zone.startswith(b"-") else _MINUTE)
