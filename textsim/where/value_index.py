"""`ValueIndex`: which of a column's distinct values meet a condition."""

import dataclasses
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property, reduce
from itertools import compress

import numpy as np

from textsim.runtime.compiler import Array
from textsim.where.conditions import RANGES, Condition, Operand, is_code, spellings_of
from textsim.where.operands import Findings, Span, span_of
from textsim.where.quantities import Number, multiply
from textsim.where.values import TEXT, NumberReading, Shape, Survey, read_cell, scalar_items

_ARRANGEMENTS_KEPT = 4
_SAMPLED = 20
LARGEST_EXACT_FLOAT = 2**53


def exact_array(numbers: Sequence[Number]) -> Array:
    """The numbers as int64 or float64 or, where those would round some, as Python's own."""
    array = np.array(numbers, None if numbers else np.int64)
    is_exact = array.dtype == np.int64 or (array.dtype == np.float64 and np.abs(array).max() < LARGEST_EXACT_FLOAT)
    return array if is_exact else np.array(numbers, object)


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
        self._has_lists = not {list, dict}.isdisjoint(map(type, values))
        if self._has_lists:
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
        dates = [] if condition.is_range else dates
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
            if not condition.is_range:
                flags[self._codes[self._spelled_as(operand)]] = True
            span = span_of(condition, operand, findings)
            if span is not None:
                flags[self._codes_within(condition.relation, operand, span)] = True
        if condition.other_bounds and self._has_lists and flags.any():
            met = (self._places_in_range(each, findings) for each in (condition, *condition.other_bounds))
            flags[self._codes] = False
            flags[self._codes[reduce(np.intersect1d, met)]] = True
        return ~flags if condition.relation == "!=" else flags

    def survey(self, live: Array) -> Survey:
        """The shapes of the values that `live` flags."""
        return Survey({shape: str(self._items[place]) for shape, place in self._examples(live[self._codes]).items()})

    def opens_with_text(self, live: Array) -> bool:
        """Whether one of the first live values is no number or date, which spares reading all the others."""
        places = np.flatnonzero(live[self._codes])[:_SAMPLED].tolist()
        return any(read_cell(self._items[place]) == TEXT for place in places)

    def keys(self, span: Span) -> tuple[list[Array], list[Array]]:
        """In some parts, the key of each item that can be read as the span is, and the code of its value."""
        keys, places = self._arranged(span)
        return [exact_array(keys)], [self._codes[places]]

    def _spelled_as(self, operand: Operand) -> list[int]:
        return [place for spelling in operand.spellings for place in self._by_spelling.get(spelling, ())]

    def _places_within(self, relation: str, span: Span) -> Array:
        keys, places = self._arranged(span)
        return places[slice_for(relation, bisect_left(keys, span.low), bisect_right(keys, span.high))]

    def _places_in_range(self, bound: Condition, findings: Findings) -> Array:
        span = span_of(bound, bound.operands[0], findings)
        return np.zeros(0, np.int64) if span is None else self._places_within(bound.relation, span)

    def _codes_within(self, relation: str, operand: Operand, span: Span) -> Array:
        places = self._places_within(relation, span)
        if relation not in RANGES and isinstance(span.reading, NumberReading) and operand.is_code:
            return self._codes[[place for place in places.tolist() if not is_code(self._items[place])]]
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
            for spelling in spellings_of(item):
                by_spelling.setdefault(spelling, []).append(place)
        return by_spelling
