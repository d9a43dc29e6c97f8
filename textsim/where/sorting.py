"""`sort`: the order of a column's values, which are read as filters read them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from textsim.errors import InputError
from textsim.runtime.compiler import Array
from textsim.validation import check_collection, check_text
from textsim.where.operands import Span
from textsim.where.value_index import LARGEST_EXACT_FLOAT, ValueIndex
from textsim.where.values import TEXT, DateReading, NumberReading, Ordering, Survey, read_cell, scalar_items

_MOST_FIELDS = 8


class SortField(NamedTuple):
    name: str
    is_descending: bool


class Part(NamedTuple):
    """The distinct values of one part of a column. A value's code counts through all the parts in turn."""

    values_index: ValueIndex
    counts: Array  # of live documents, by value
    values: Callable[[], list[object]]  # making them takes long where the index did without


class Keys(NamedTuple):
    """A column's numbers or dates. Item i belongs to the value `codes[i]`, and is `distinct[places[i]]`."""

    distinct: Array  # rising
    places: Array
    codes: Array


def parse_sort(sort: str | Iterable[str] | None) -> tuple[SortField, ...]:
    """A field's name or several, each with - before it for the greatest first."""
    if sort is None:
        return ()
    names = [sort] if isinstance(sort, str) else sort
    check_collection(names, "sort")
    written = [check_text(name, "A field of sort") for name in names]
    if len(written) > _MOST_FIELDS:
        raise InputError(f"sort takes at most {_MOST_FIELDS} fields.")
    return tuple(SortField(name.removeprefix("-"), name.startswith("-")) for name in written)


def survey_parts(parts: Sequence[Part]) -> Survey:
    return Survey.merge(*(part.values_index.survey(part.counts > 0) for part in parts))


def read_keys(parts: Sequence[Part], reading: NumberReading | DateReading, survey: Survey, in_utc: bool) -> Keys:
    """The keys of the live values. Dates are on their own clocks unless `in_utc`."""
    measure = reading.measure(min(survey.units))[0] if isinstance(reading, NumberReading) else ""
    span = Span(reading, 0, 0, 0 if in_utc else None, measure)
    keys, codes = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for part, start in zip(parts, accumulate((len(part.counts) for part in parts), initial=0), strict=False):
        for own_keys, own_codes in zip(*part.values_index.keys(span), strict=True):
            is_live = part.counts[own_codes] > 0
            keys.append(own_keys[is_live])
            codes.append(own_codes[is_live] + start)
    joined = np.concatenate(keys)
    if joined.dtype == np.float64 and np.abs(joined).max(initial=0) >= LARGEST_EXACT_FLOAT:
        joined = np.concatenate(keys, dtype=object)
    distinct, places = np.unique(joined, return_inverse=True)
    return Keys(distinct, places, np.concatenate(codes))


def rank_values(parts: Sequence[Part], field: SortField) -> Array:
    """For each value, its place in the order. Missing values come last, and a list counts as its greatest item.

    Raises:
        FieldError: If the column is mostly numbers or dates, but cannot be read as such.
    """
    survey, reading = Survey({}), None
    has_text = any(part.values_index.opens_with_text(part.counts > 0) for part in parts)
    if not has_text:
        survey = survey_parts(parts)
        has_text = TEXT.shape in survey.examples
    if not (has_text and _is_mostly_text(parts)):
        survey = survey_parts(parts)
        reading = survey.ordering(field.name).reading
    if reading is None:
        ranks = _rank_texts(parts)
    else:
        keys = read_keys(parts, reading, survey, in_utc=True)
        ranks = np.full(sum(len(part.counts) for part in parts), -1)
        np.maximum.at(ranks, keys.codes, keys.places)
    highest = ranks.max(initial=0)
    return np.where(ranks < 0, highest + 1, highest - ranks if field.is_descending else ranks).astype(np.int32)


def _is_mostly_text(parts: Sequence[Part]) -> bool:
    """A title such as 1984 does not make titles numbers, while 가격 문의 among prices must not make them text."""
    balance = 0
    for part in parts:
        for value, count in zip(part.values(), part.counts.tolist(), strict=True):
            cells = filter(None, map(read_cell, scalar_items(value) if count else ()))
            balance += sum(count if cell == TEXT else -count for cell in cells)
    return balance >= 0


def _rank_texts(parts: Sequence[Part]) -> Array:
    """-1 for a missing value."""
    keys = [Ordering(None).key(value) for part in parts for value in part.values()]
    places = {key: place for place, key in enumerate(sorted({key for key in keys if key is not None}))}
    return np.array([-1 if key is None else places[key] for key in keys], np.int64)


def combine_ranks(by_field: Sequence[Array]) -> Array:
    """One rank for each document, from those in several fields. An earlier field counts before a later one."""
    ranks = by_field[0]
    for later in by_field[1:]:
        ranks = np.unique(ranks.astype(np.int64) << 32 | later, return_inverse=True)[1].astype(np.int32)
    return ranks
