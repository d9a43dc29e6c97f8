"""A field's facet for some documents: how many have each value or, for dates and numbers, each range."""

from bisect import bisect_left
from calendar import monthrange
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain, count, pairwise
from math import floor
from typing import NamedTuple

import numpy as np

from textsim.runtime.compiler import Array
from textsim.where.dates import day_of, period_of
from textsim.where.quantities import Number, as_number, multiply
from textsim.where.sorting import Keys, Part, read_keys, survey_parts
from textsim.where.values import NumberReading, Scalar, Survey, scalar_items

_FEW_NUMBERS = 12  # a field with no more, such as a rating, is counted by value
_MOST_RANGES, _MOST_DAYS, _MOST_MONTHS = 10, 14, 24
_LARGEST_EDGE = 10**20

Counts = dict[Scalar, int]


class Range(str):
    """A key of a facet that stands for a span of dates or numbers, such as "2024-03" or "10000~20000원".

    Args:
        name: The key as text.
        where: The filter's value for it.

    Attributes:
        where: What `where` takes for the field to keep just these documents, such as {">=": "10000", "<": "20000"}.
    """

    where: dict[str, str]

    def __new__(cls, name: str, where: dict[str, str] | None = None) -> "Range":
        self = super().__new__(cls, name)
        self.where = where or {}  # pickle sets it afterwards
        return self


class FacetCounter(NamedTuple):
    size: int  # the number of codes
    counts: Callable[[Array], Counts]  # from how many documents have each code


def facet_counter(parts: Sequence[Part]) -> FacetCounter:
    """By range if a filter can compare the field, and otherwise by value."""
    size = sum(len(part.counts) for part in parts)
    has_text = any(part.values_index.opens_with_text(part.counts > 0) for part in parts)
    survey = Survey({}) if has_text else survey_parts(parts)
    kind = survey.kind
    if kind == "date":
        dates = read_keys(parts, survey.date_reading, survey, in_utc=False)
        return FacetCounter(size, _ByRange(dates, _periods))
    if kind == "number":
        numbers = read_keys(parts, survey.number_reading, survey, in_utc=False)
        if len(numbers.distinct) > _FEW_NUMBERS and max(map(abs, numbers.distinct[[0, -1]].tolist())) < _LARGEST_EDGE:
            return FacetCounter(size, _ByRange(numbers, _NumberRanges(survey.number_reading, survey.units)))
    live = (zip(part.values(), part.counts.tolist(), strict=True) for part in parts)
    return count_by_value([value if documents else None for part in live for value, documents in part])


def facet_items(value: object) -> list[Scalar]:
    """Each item of a list counts as a value, as it does for `where`. Missing and empty values are left out."""
    return [item for item in scalar_items(value) if isinstance(item, Scalar) and item != ""]


def facet_keys(values: Iterable[object]) -> list[list[Scalar]]:
    """The items of each of a field's values. Among numbers True is "true", since as a key it would be 1."""
    items = list(map(facet_items, values))
    if any(type(item) in (int, float) for each in items for item in each):
        return [[str(item).lower() if type(item) is bool else item for item in each] for each in items]
    return items


def count_by_value(values: Sequence[object]) -> FacetCounter:
    """The most frequent first. Among ties, strings come in order, and then numbers by size."""
    items = facet_keys(values)
    # Of 1 and 1.0, the integer is shown, whichever was stored first.
    distinct = dict.fromkeys(sorted(chain.from_iterable(items), key=lambda item: type(item) is float))
    labels = sorted(distinct, key=lambda item: (type(item) is not str, item))
    place_of = {label: place for place, label in enumerate(labels)}
    pairs = [(code, place_of[item]) for code, each in enumerate(items) for item in set(each)]
    codes, places = np.array(pairs, np.int64).reshape(-1, 2).T.copy()

    def counts(tally: Array) -> Counts:
        totals = np.bincount(places, tally[codes], len(labels)).astype(np.int64)
        present = np.flatnonzero(totals)
        present = present[np.argsort(-totals[present], kind="stable")]
        return dict(zip(map(labels.__getitem__, present.tolist()), totals[present].tolist(), strict=True))

    return FacetCounter(len(values), counts)


Ranges = Iterator[tuple[Number, Range]]  # each with the lowest key that it holds, rising


class _ByRange:
    """The ranges suit the lowest and the highest key of the documents, so a filter on one leads on to finer ones."""

    def __init__(self, keys: Keys, ranges: Callable[[Number, Number], Ranges]) -> None:
        self._keys, self._ranges = keys, ranges
        self._has_lists = np.bincount(keys.codes).max(initial=0) > 1

    def __call__(self, tally: Array) -> Counts:
        distinct, places, codes = self._keys
        present = np.flatnonzero(tally[codes])
        if not len(present):
            return {}
        places, codes = places[present], codes[present]
        lows, names = zip(*self._ranges(distinct.item(places.min()), distinct.item(places.max())), strict=True)
        firsts = [bisect_left(range(len(distinct)), low, key=distinct.item) for low in lows[1:]]
        ranges = np.searchsorted(firsts, places, "right")
        if self._has_lists:  # a document counts once in a range, however many of its items are there
            codes, ranges = np.divmod(np.unique(codes * len(names) + ranges), len(names))
        totals = np.bincount(ranges, tally[codes], len(names)).astype(np.int64).tolist()
        return {name: total for name, total in zip(names, totals, strict=True) if total}


def _periods(low: Number, high: Number) -> Ranges:
    """Days if they are few, or else months, or else years."""
    first, last = day_of(int(low)), day_of(int(high))
    months = range(first.year * 12 + first.month - 1, last.year * 12 + last.month)
    if (last - first).days < _MOST_DAYS:
        days = map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1))
        spans = [(f"{day}", day, day) for day in days]
    elif len(months) <= _MOST_MONTHS:
        starts = [date(month // 12, month % 12 + 1, 1) for month in months]
        spans = [(f"{day}"[:7], day, day.replace(day=monthrange(day.year, day.month)[1])) for day in starts]
    else:
        spans = [(f"{year:04}", date(year, 1, 1), date(year, 12, 31)) for year in range(first.year, last.year + 1)]
    return ((period_of(start).start, Range(name, {">=": f"{start}", "<=": f"{end}"})) for name, start, end in spans)


class _NumberRanges:
    """Ranges of a round width, in the column's smallest unit. Each holds its lower end and not its upper."""

    def __init__(self, reading: NumberReading, units: Iterable[str]) -> None:
        self._size, self._unit = min((reading.measure(unit)[1], unit or reading.bare_unit) for unit in units)
        self._filter_unit = "" if reading.bare_unit else self._unit

    def __call__(self, low: Number, high: Number) -> Ranges:
        lowest, highest = (Decimal(repr(key)) / self._size for key in (low, high))
        scale = ((highest - lowest) / _MOST_RANGES or abs(highest) / 100 or Decimal(1)).adjusted()
        widths = (Decimal(digit).scaleb(power) for power in count(scale) for digit in (1, 2, 5))
        width = next(each for each in widths if floor(highest / each) - floor(lowest / each) < _MOST_RANGES)
        edges = [step * width for step in range(floor(lowest / width), floor(highest / width) + 2)]
        for start, end in pairwise(edges):
            since, until = (f"{edge.normalize():f}" for edge in (start, end))
            where = {">=": since + self._filter_unit, "<": until + self._filter_unit}
            yield multiply(as_number(start), self._size), Range(f"{since}~{until}{self._unit}", where)
