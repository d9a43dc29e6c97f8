"""`where`: conditions on metadata.

A column comes in parts, a segment or a partition each. Every part gives its `Findings` for a condition, these are
merged, and every part then answers by what the whole column showed.
"""

import dataclasses
import datetime
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from textsim.errors import InputError
from textsim.runtime.compiler import Array
from textsim.where.dates import PART_OF_DATE, YEAR_FIRST
from textsim.where.quantities import Number, may_be_left_out, measure_of, multiply
from textsim.where.values import TEXT, Cell, DateReading, NumberReading, Shape, Survey, read_cell, scalar_items

_RANGES = ("<", "<=", ">", ">=")
_CODE = re.compile(r"\s*(?:[-+0-9.eE]+|0[0-9].*)\s*")  # two of these are equal only if they are spelled alike
_ARRANGEMENTS_KEPT = 4
_RELATION = re.compile(r"==?|!=|[<>]=?")


class Operand(NamedTuple):
    """One value that a condition compares with."""

    text: str
    spellings: frozenset[Hashable]  # as `_spellings` gives them
    cell: Cell  # TEXT unless it may be a number or a date
    is_code: bool

    @property
    def is_part_of_date(self) -> bool:
        """Whether it is like 24.03 or 3월 2일: meant as a date if the column has dates, but not readable as one."""
        return not self.cell.periods and PART_OF_DATE.fullmatch(self.text) is not None

    @property
    def is_word(self) -> bool:
        return self.cell == TEXT and not self.is_part_of_date


class Condition(NamedTuple):
    """Hashable, so that the documents that pass can be remembered."""

    field: str
    relation: str
    operands: tuple[Operand, ...]  # one for a range; otherwise any of them will do
    ignored: frozenset[str] = frozenset()  # cells that a != on this field rules out, and so need not be readable

    @property
    def needs_findings(self) -> bool:
        """Whether an operand may be a number or a date, so that the whole column decides what it means."""
        return not all(operand.is_word for operand in self.operands)

    @property
    def words(self) -> list[str] | None:
        """The operands in NFC, if nothing can equal them but strings that are spelled so. Otherwise None."""
        spellings = [spelling for operand in self.operands for spelling in operand.spellings]
        words = [spelling for spelling in spellings if isinstance(spelling, str)]
        return None if self.needs_findings or len(words) < len(spellings) else words


class Findings(NamedTuple):
    """What a condition needs to know about a column."""

    survey: Survey  # empty if the condition names only words
    spelled: frozenset[str]  # the operands that some cell spells exactly

    @staticmethod
    def merge(*parts: "Findings") -> "Findings":
        spelled = frozenset[str]().union(*(part.spelled for part in parts))
        return Findings(Survey.merge(*(part.survey for part in parts)), spelled)


class Span(NamedTuple):
    """An operand as the lowest and highest key that it covers: a month covers all its moments."""

    reading: NumberReading | DateReading
    low: Number
    high: Number
    offset: int | None = None  # of a date's time zone
    measure: str = ""  # of a number

    def size_of(self, shape: Shape) -> int | None:
        """What the amounts of a shape's cells are multiplied by to give keys. None if they do not compare."""
        if not isinstance(self.reading, NumberReading) or shape.unit is None:
            return None
        measure, size = self.reading.measure(shape.unit)
        return size if measure == self.measure else None


def slice_for(relation: str, start: int, end: int) -> slice:
    """Which of some sorted keys stand in a relation to an operand that equals those from `start` up to `end`."""
    ranges = {"<": slice(start), "<=": slice(end), ">": slice(end, None), ">=": slice(start, None)}
    return ranges.get(relation, slice(start, end))


@dataclasses.dataclass
class _Cells:
    """The cells of one shape, in plain lists: an object for each would keep the garbage collector busy."""

    places: list[int] = dataclasses.field(default_factory=list)
    amounts: list[Number] = dataclasses.field(default_factory=list)
    starts: list[int] = dataclasses.field(default_factory=list)  # for each cell, one for each order
    offsets: list[int | None] = dataclasses.field(default_factory=list)  # likewise

    def keys(self, shape: Shape, span: Span) -> Sequence[Number]:
        """A key for each cell, or none at all if these cells cannot be compared with the span."""
        if isinstance(span.reading, NumberReading):
            size = span.size_of(shape)
            if size is None:
                return []
            return self.amounts if size == 1 else [multiply(amount, size) for amount in self.amounts]
        choice = span.reading.choice(shape)
        if choice is None:
            return []
        starts, offsets = self.starts[choice :: len(shape.orders)], self.offsets[choice :: len(shape.orders)]
        if span.offset is None:  # time zones count only where both sides have one
            return starts
        return [start if own is None else start - own + span.offset for start, own in zip(starts, offsets, strict=True)]


class ValueIndex:
    """The distinct values of one part of a column. Each is parsed at most once, and only for a number or a date.

    A list passes if any of its items does. A missing value is None.
    """

    def __init__(self, values: Sequence[object]) -> None:
        self._count = len(values)
        self._items, self._codes = values, np.arange(len(values))
        if not {list, dict}.isdisjoint(map(type, values)):
            items = list(map(scalar_items, values))
            self._items = [item for each in items for item in each]
            self._codes = np.repeat(self._codes, list(map(len, items)))
        self._last_examples: tuple[Array, dict[Shape, int]] | None = None
        self._arrangements: dict[Hashable, tuple[list[Number], Array]] = {}

    def findings(self, condition: Condition, live: Array | None = None) -> Findings:
        """What this part shows. `live` flags the values that some document still has; by default, all."""
        readable = [operand for operand in condition.operands if not operand.is_word]
        if not readable:
            return Findings(Survey({}), frozenset())
        is_live = np.ones(len(self._items), bool) if live is None else live[self._codes]
        examples = self._examples(is_live)
        if any(str(self._items[place]) in condition.ignored for place in examples.values()):
            is_heeded = np.array([str(item) not in condition.ignored for item in self._items])
            examples = self._find_examples(is_live & is_heeded)
        dates = [each for each in readable if each.cell.periods or each.is_part_of_date]
        dates = [] if condition.relation in _RANGES else dates
        return Findings(
            Survey({shape: str(self._items[place]) for shape, place in examples.items()}),
            frozenset(each.text for each in dates if is_live[self._spelled_as(each)].any()),
        )

    def passing(self, condition: Condition, findings: Findings) -> Array:
        """Whether each value meets the condition, given the merged findings of the whole column.

        Raises:
            InputError: The column cannot be read as the condition needs.
        """
        flags = np.zeros(self._count, bool)
        for operand in condition.operands:
            if condition.relation not in _RANGES:
                flags[self._codes[self._spelled_as(operand)]] = True
            span = _span(condition, operand, findings)
            if span is not None:
                flags[self._codes_within(condition.relation, operand, span)] = True
        return ~flags if condition.relation == "!=" else flags

    def _spelled_as(self, operand: Operand) -> list[int]:
        return [place for spelling in operand.spellings for place in self._by_spelling.get(spelling, ())]

    def _codes_within(self, relation: str, operand: Operand, span: Span) -> Array:
        keys, places = self._arranged(span)
        places = places[slice_for(relation, bisect_left(keys, span.low), bisect_right(keys, span.high))]
        if relation not in _RANGES and isinstance(span.reading, NumberReading) and operand.is_code:
            return self._codes[[place for place in places.tolist() if not _is_code(self._items[place])]]
        return self._codes.take(places)

    def _arranged(self, span: Span) -> tuple[list[Number], Array]:
        """The keys in rising order, with their items' places. A float array could not tell long numbers apart."""
        way = span.reading, span.offset, span.measure
        arrangement = self._arrangements.get(way)
        if arrangement is None:
            keys: list[Number] = []
            places: list[int] = []
            for shape, cells in self._cells.items():
                own_keys = cells.keys(shape, span)
                keys += own_keys
                places += cells.places if own_keys else ()
            order = sorted(range(len(keys)), key=keys.__getitem__)
            arrangement = list(map(keys.__getitem__, order)), np.array(places, np.int64)[order]
            if len(self._arrangements) >= _ARRANGEMENTS_KEPT:
                self._arrangements.clear()
            self._arrangements[way] = arrangement
        return arrangement

    def _examples(self, is_live: Array) -> dict[Shape, int]:
        """The place of each shape's least item. Deleting other items does not change these."""
        if self._last_examples is not None:
            was_live, examples = self._last_examples
            if is_live[list(examples.values())].all() and not (is_live & ~was_live).any():
                return examples
        examples = self._find_examples(is_live)
        self._last_examples = is_live, examples
        return examples

    def _find_examples(self, is_live: Array) -> dict[Shape, int]:
        examples = {}
        for shape, cells in self._cells.items():
            live = list(compress(cells.places, is_live[cells.places].tolist()))
            if live:
                texts = list(map(str, map(self._items.__getitem__, live)))
                examples[shape] = live[texts.index(min(texts))]
        return examples

    @cached_property
    def _cells(self) -> dict[Shape, _Cells]:
        by_shape = defaultdict[Shape, _Cells](_Cells)
        for place, cell in enumerate(map(read_cell, self._items)):
            if cell is not None:
                cells = by_shape[cell.shape]
                cells.places.append(place)
                cells.amounts.append(cell.amount)
                for start, _, offset in cell.periods:
                    cells.starts.append(start)
                    cells.offsets.append(offset)
        return by_shape

    @cached_property
    def _by_spelling(self) -> dict[Hashable, list[int]]:
        by_spelling: dict[Hashable, list[int]] = {}
        for place, item in enumerate(self._items):
            for spelling in _spellings(item):
                by_spelling.setdefault(spelling, []).append(place)
        return by_spelling


def _spellings(value: object) -> tuple[Hashable, ...]:
    """Two values that share one of these are equal in any column."""
    if isinstance(value, str):
        if value.lower() in ("true", "false"):
            return value, value.lower() == "true"
        return (unicodedata.normalize("NFC", value) or None,)
    if value is None or value != value:  # NaN is stored as missing
        return (None,)
    return (value,) if isinstance(value, bool) else ()


def _is_code(value: object) -> bool:
    return isinstance(value, str) and _CODE.fullmatch(value) is not None


def _span(condition: Condition, operand: Operand, findings: Findings) -> Span | None:
    """How the column and the operand are read together. None if only spelling can make them equal."""
    survey, shape = findings.survey, operand.cell.shape
    if operand.is_word or not survey.examples:
        return None
    if not shape.orders and operand.text not in findings.spelled:
        _check_is_no_date_column(condition, operand, survey)
    if operand.cell == TEXT:
        return None
    fits_dates = survey.suggests_dates or (shape.suggests_date and all(each.orders for each in survey.examples))
    if shape.orders and (shape.unit is None or fits_dates):
        return _date_span(condition, operand, findings)
    if condition.relation in _RANGES:
        return _number_span(condition, operand, survey)
    return _equal_number_span(condition, operand, survey)


def _check_is_no_date_column(condition: Condition, operand: Operand, survey: Survey) -> None:
    """An operand that is no date would find nothing among dates, which must not pass for an answer."""
    shapes = survey.examples
    if not survey.suggests_dates or any(shape.unit is not None and not shape.orders for shape in shapes):
        return
    only_dates = survey.kind == "date" and any(shape.unit is None for shape in shapes)
    if operand.is_part_of_date or (only_dates and condition.relation != "!="):
        example = min(example for shape, example in shapes.items() if shape.orders)
        raise _misfit(
            condition,
            operand,
            f"the field has dates such as {example!r}. Give a date such as 2024-03-02, or a month such as 2024-03",
        )


def _date_span(condition: Condition, operand: Operand, findings: Findings) -> Span | None:
    survey, cell = findings.survey, operand.cell
    is_spelled = operand.text in findings.spelled  # then it may be a code, such as 10-11-12, in a column of codes
    if not is_spelled:
        survey.as_dates(condition.field)
    elif not cell.shape.needs_order:
        survey.check_orders(condition.field)
    reading = survey.date_reading
    period = reading.period(cell) or Survey({cell.shape: operand.text}).date_reading.period(cell)
    if period is not None:
        return Span(reading, period.start, period.end - 1, period.offset)
    if is_spelled:
        return None
    raise _misfit(condition, operand, f"it may be {' or '.join(cell.shape.orders)}. Write it as 2024-03-02")


def _number_span(condition: Condition, operand: Operand, survey: Survey) -> Span:
    if YEAR_FIRST in operand.cell.shape.orders:
        survey.check_centuries(condition.field)
    reading, unit, units = survey.as_numbers(condition.field), operand.cell.shape.unit or "", survey.units
    _check_unit_is_given(condition, operand, survey)
    if units.keys() == {""} and _has_one_size(unit):
        reading = NumberReading(unit)
    if reading.measure(unit)[0] != reading.measure(min(units))[0]:
        example = min(units.values())
        raise _misfit(condition, operand, f"the field has cells such as {example!r}. Write it in their unit")
    return _point(reading, operand)


def _equal_number_span(condition: Condition, operand: Operand, survey: Survey) -> Span:
    """Cells that are no numbers, or are in another unit, are simply not equal."""
    reading, unit, has_text = survey.number_reading, operand.cell.shape.unit or "", TEXT.shape in survey.examples
    if survey.units.keys() == {""} and _has_one_size(unit):
        reading = NumberReading(unit)
    elif has_text and not may_be_left_out(reading.bare_unit):  # among words, 7a is a name
        reading = NumberReading("")
    elif not has_text and "" not in survey.units:
        _check_unit_is_given(condition, operand, survey)
    return _point(reading, operand)


def _point(reading: NumberReading, operand: Operand) -> Span:
    key = reading.key(operand.cell) or 0
    return Span(reading, key, key, measure=reading.measure(operand.cell.shape.unit or "")[0])


def _has_one_size(unit: str) -> bool:
    """Whether bare cells can be taken to be in this unit. Beside 1kg, they might as well be grams."""
    return may_be_left_out(unit) and measure_of(unit)[0] == unit


def _check_unit_is_given(condition: Condition, operand: Operand, survey: Survey) -> None:
    if not operand.cell.shape.unit and len(survey.units) > 1 and not survey.number_reading.bare_unit:
        first, second = sorted(survey.units.values())[:2]
        raise _misfit(condition, operand, f"the field has both {first!r} and {second!r}. Give its unit too")


def _misfit(condition: Condition, operand: Operand, reason: str) -> InputError:
    return InputError(f"Cannot compare the field {condition.field!r} with {operand.text!r:.80}: {reason}.")


def _operand(value: object, field: str) -> Operand:
    if isinstance(value, np.datetime64):
        value = str(value)
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float | datetime.date | None):
        raise InputError(f"where cannot compare {field!r} with a {type(value).__name__}. Use a string, number or date.")
    text = hex(value) if isinstance(value, int) and value.bit_length() > 2000 else str(value)  # str() has a limit
    return Operand(text, frozenset(_spellings(value)), read_cell(value) or TEXT, _is_code(value))


def _condition(field: str, relation: object, wanted: object) -> Condition:
    if relation in ("==", "=", "in", "!="):
        choices: Iterable[object] = wanted if isinstance(wanted, list | tuple | Set | range | np.ndarray) else [wanted]
        return Condition(field, "!=" if relation == "!=" else "==", tuple(_operand(each, field) for each in choices))
    if relation not in _RANGES:
        raise InputError(f"where has {relation!r} for {field!r}. Use ==, !=, <, <=, > or >=.")
    operand = _operand(wanted, field)
    if operand.cell == TEXT:
        raise InputError(f"{field} {relation} {wanted!r:.80}: a range needs a number, or a date such as 2024-01-31.")
    return Condition(field, str(relation), (operand,))


def _conditions_on(field: str, wanted: object) -> list[Condition]:
    if isinstance(wanted, Mapping) and not wanted:
        raise InputError(f'where has no condition for {field!r}. Give a value, or a range such as {{">=": 8}}.')
    relations = wanted if isinstance(wanted, Mapping) else {"==": wanted}
    conditions = [_condition(field, relation, each) for relation, each in relations.items()]
    # A date such as 03/27/2025 still shows how the others are written.
    unwanted = [operand for each in conditions if each.relation == "!=" for operand in each.operands]
    ignored = frozenset(operand.text for operand in unwanted if not operand.cell.shape.needs_order)
    return [each if each.relation == "!=" else each._replace(ignored=ignored) for each in conditions]


def parse_where(where: object) -> tuple[Condition, ...]:
    """For each field a value, a list of values, or relations such as {">=": 8}. All must hold."""
    if where is None:
        return ()
    if not isinstance(where, Mapping) or not all(isinstance(field, str) for field in where):
        raise InputError('where maps fields to values, such as {"label": "경제", "rating": {">=": 8}}.')
    return tuple(condition for field, wanted in where.items() for condition in _conditions_on(field, wanted))


def parse_filters(filters: Iterable[str]) -> dict[str, Any] | None:
    """The `where` that they stand for. Several FIELD=VALUE for one field allow any of the values."""
    where: dict[str, dict[str, Any]] = {}
    for written in filters:
        if not (match := _RELATION.search(text := written.lstrip(), 1)):
            raise InputError(f"{written!r} is no condition. Write label=경제, or 'rating>=8' in quotes.")
        field, relation, value = text[: match.start()].rstrip(), match[0], text[match.end() :].lstrip()
        relations = where.setdefault(field, {})
        if relation in ("=", "==", "!="):
            relations.setdefault("!=" if relation == "!=" else "==", []).append(value)
        elif relations.setdefault(relation, value) != value:
            raise InputError(f"{field}{relation} is given twice.")
    return where or None
