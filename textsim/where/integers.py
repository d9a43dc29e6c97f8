"""Filters on a column of many whole numbers, such as ids or Unix times, without reading each as a cell."""

import re
from bisect import bisect_left, bisect_right

import numpy as np
import orjson

from textsim.runtime.compiler import Array
from textsim.where.conditions import Condition, Operand
from textsim.where.operands import Findings, Span
from textsim.where.value_index import ValueIndex, exact_array, slice_for
from textsim.where.values import BARE_NUMBER, Survey, date_like_integers

_POWERS_OF_TEN = 10 ** np.arange(19)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


class IntegerIndex(ValueIndex):
    """A ValueIndex of None and then some integers. Only those that may be dates are read as cells."""

    def __init__(self, integers: Array, is_date_like: Array) -> None:
        """The first of `integers` stands for None."""
        read = np.flatnonzero(is_date_like[1:]) + 1
        super().__init__([None, *integers[read].tolist()])
        self._count, self._codes = len(integers), np.concatenate([[0], read])
        bare = np.flatnonzero(~is_date_like[1:]) + 1
        self._bare_codes = bare[np.argsort(integers[bare])]
        self._bare = integers[self._bare_codes]  # in rising order

    @classmethod
    def from_lines(cls, lines: bytes) -> "IntegerIndex | None":
        """The index of some lines of JSON, or None unless all are 64-bit integers or null.

        The first line is null. Any other null stands for a value that no live document has.
        """
        if lines[:100].translate(None, b"0123456789-nul\n"):  # most other columns are spared the rest
            return None
        lines = lines.replace(b"null", b"0")
        if lines.translate(None, b"0123456789-\n"):
            return None
        try:
            integers = np.array(orjson.loads(b"[%b]" % lines[:-1].replace(b"\n", b",")))
        except orjson.JSONDecodeError:
            return None
        if integers.dtype != np.int64 or integers.min() == np.iinfo(np.int64).min:  # which has no absolute value
            return None
        return cls(integers, np.isin(integers, date_like_integers(lines.decode())))

    def findings(self, condition: Condition, live: Array | None = None) -> Findings:
        findings = super().findings(condition, live)
        if not condition.needs_findings:
            return findings
        bare = self._bare if live is None else self._bare[live[self._bare_codes]]
        if len(bare) and _least_text(bare) in condition.ignored:
            ignored = [int(text) for text in condition.ignored if _INTEGER.fullmatch(text) and abs(int(text)) < 2**63]
            bare = bare[~np.isin(bare, ignored)]
        if not len(bare):
            return findings
        return findings._replace(survey=findings.survey | Survey({BARE_NUMBER: _least_text(bare)}))

    def survey(self, live: Array) -> Survey:
        bare = self._bare[live[self._bare_codes]]
        return super().survey(live) | Survey({BARE_NUMBER: _least_text(bare)} if len(bare) else {})

    def keys(self, span: Span) -> tuple[list[Array], list[Array]]:
        (keys, codes), size = super().keys(span), span.size_of(BARE_NUMBER)
        if size is None:
            return keys, codes
        scaled = self._bare if size == 1 else exact_array([amount * size for amount in self._bare.tolist()])
        return [*keys, scaled], [*codes, self._bare_codes]

    def _codes_within(self, relation: str, operand: Operand, span: Span) -> Array:
        codes, size = super()._codes_within(relation, operand, span), span.size_of(BARE_NUMBER)
        if size is None:
            return codes

        def key(amount: np.int64) -> int:
            return int(amount) * size  # Python compares it exactly with a float or a longer number

        start, end = bisect_left(self._bare, span.low, key=key), bisect_right(self._bare, span.high, key=key)
        return np.concatenate([codes, self._bare_codes[slice_for(relation, start, end)]])


def _least_text(integers: Array) -> str:
    """`min(map(str, integers))`, for sorted integers. Among those of one sign and length, it is the nearest to zero."""
    negative = integers[: np.searchsorted(integers, 0)]
    sizes, sign = (-negative[::-1], "-") if len(negative) else (integers, "")
    firsts = np.minimum([0, *np.searchsorted(sizes, _POWERS_OF_TEN)], len(sizes) - 1)
    return sign + min(map(str, sizes[firsts].tolist()))
