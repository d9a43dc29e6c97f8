"""What a column of metadata holds: numbers, dates or text. The whole column decides how each cell is read.

`read_cell` finds every way in which one cell can be read. A `Survey` collects the shapes of a column's cells, and
surveys of its parts merge. The merged survey settles on one reading, or names a cell that stands in the way.
"""

import dataclasses
import datetime
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from textsim.errors import FieldError, InputError
from textsim.where.dates import (
    CERTAIN,
    YEAR_FIRST,
    Dates,
    Period,
    is_korean_order,
    is_last_century,
    period_of,
    read_dates,
    read_iso_date,
    read_time_of_day,
)
from textsim.where.phrases import Wording, read_phrase
from textsim.where.quantities import Number, may_be_left_out, measure_of, multiply, read_quantity

Key = Number | tuple[str | Number, ...]
Kind = Literal["number", "date", "text"]
Scalar = str | int | float  # a bool is an int

_LONGEST_CELL = 80  # a longer one is text
_HOUR_OF_DAY = "시"  # so that 9:30 compares with 10시
_PLACEHOLDER = re.compile(r"[-‐-―]*|#?n/?a|na[nt]|null|none", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_DATE_DIGITS = re.compile(r"(?:19|20)\d\d(?:(?:0[1-9]|1[0-2])(?:\d\d){0,4})?|\d\d(?:0[1-9]|1[0-2])[0-3]\d")
_GROUPED_DIGITS = re.compile(r"[0-9]{1,3}(?:,[0-9]{3})+")
_DATE_SOONER_THAN_NUMBER = re.compile(r"\d{8,}|\d{4}\.\d\d")


class Shape(NamedTuple):
    """The ways in which a cell can be read, without its value."""

    unit: str | None = None  # None if it is no number
    separator: str = ""
    orders: tuple[str, ...] = ()  # empty if it is no date
    suggests_date: bool = False  # 20240302 does, and 2024 does not
    wraps: bool = False  # 991231 does: it is late among numbers, and early among dates

    @property
    def needs_order(self) -> bool:
        """Whether it is a date whose reading depends on its column, and tells something about the column."""
        return self.orders not in ((), (CERTAIN,))


class Cell(NamedTuple):
    shape: Shape
    amount: Number = 0
    periods: tuple[Period, ...] = ()  # one for each of the shape's orders


_shape = lru_cache(maxsize=1024)(Shape)  # a large column has few shapes, and its cells share them
TEXT = Cell(Shape())
BARE_NUMBER = Shape("")
CERTAIN_DATE = Shape(orders=(CERTAIN,), suggests_date=True)


def scalar_items(value: object) -> list[object]:
    """The items of a list, however it is nested, or the value itself. An object has none."""
    if isinstance(value, list):
        return [item for each in value for item in scalar_items(each)]
    return [] if isinstance(value, dict) else [value]


def read_cell(value: object) -> Cell | None:
    """Every reading of one value. None if it is missing: None, NaN, a blank, a dash or a mark such as N/A."""
    if isinstance(value, str):
        return _read_text(value)
    if isinstance(value, bool):
        return TEXT
    if isinstance(value, int | float):
        if 1900 <= value < 10**14 and value == int(value):  # it may be 2024 or 20240302
            return _read_digits(str(int(value)))
        return None if isinstance(value, float) and math.isnan(value) else Cell(BARE_NUMBER, value)
    if isinstance(value, datetime.date):
        return Cell(CERTAIN_DATE, 0, (period_of(value),))
    return None if value is None else TEXT


def _read_text(text: str) -> Cell | None:
    if len(text) > _LONGEST_CELL and len(text.strip()) > _LONGEST_CELL:
        return TEXT
    if text.isdecimal() and text.isascii():
        return _read_digits(text)
    # The usual spellings, which need none of the work below.
    if _GROUPED_DIGITS.fullmatch(text):
        return Cell(BARE_NUMBER, int(text.replace(",", "")))
    period = read_iso_date(text)
    if period is not None:
        return Cell(CERTAIN_DATE, 0, (period,))
    text = " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").split())
    if not _DIGIT.search(text):
        return None if _PLACEHOLDER.fullmatch(text) else TEXT
    dates, quantity = read_dates(text), read_quantity(text)
    hours = None if dates or (quantity and not quantity.unit.lower().endswith(("am", "pm"))) else read_time_of_day(text)
    if hours is not None:
        return Cell(_shape(_HOUR_OF_DAY), hours)
    return _cell(quantity.unit, quantity.amount, dates, text) if quantity else _cell(None, 0, dates, text)


def _read_digits(digits: str) -> Cell:
    if _DATE_DIGITS.fullmatch(digits):
        return _cell("", int(digits), read_dates(digits), digits)
    return Cell(BARE_NUMBER, int(digits))


def date_like_integers(lines: str) -> list[int]:
    """Those of some integers, a line each, that may be dates. `read_cell` gives all others the shape BARE_NUMBER."""
    return list(map(int, re.findall(rf"\n({_DATE_DIGITS.pattern})(?=\n)", f"\n{lines}")))


def _cell(unit: str | None, amount: Number, dates: Dates | None, text: str) -> Cell:
    if dates is None:
        return TEXT if unit is None else Cell(_shape(unit), amount)
    suggests_date = unit is None or _DATE_SOONER_THAN_NUMBER.fullmatch(text) is not None
    wraps = unit == "" and YEAR_FIRST in dates.orders and is_last_century(text)
    return Cell(_shape(unit, dates.separator, dates.orders, suggests_date, wraps), amount, dates.periods)


class NumberReading(NamedTuple):
    """Reads cells as amounts of one measure."""

    bare_unit: str  # what a number without a unit is in

    def measure(self, unit: str) -> tuple[str, int]:
        """What a cell with this unit measures, and the size of the unit."""
        return measure_of(unit or self.bare_unit)

    def key(self, cell: Cell) -> Number | None:
        unit = cell.shape.unit
        return None if unit is None else multiply(cell.amount, self.measure(unit)[1])


class DateReading(NamedTuple):
    """Reads cells as dates."""

    orders: tuple[tuple[str, str], ...]  # for each separator, where the column settles it

    def choice(self, shape: Shape) -> int | None:
        """Which of a shape's orders holds, if any."""
        order = CERTAIN if CERTAIN in shape.orders else dict(self.orders).get(shape.separator)
        return shape.orders.index(order) if order in shape.orders else None

    def period(self, cell: Cell) -> Period | None:
        choice = self.choice(cell.shape)
        return None if choice is None else cell.periods[choice]

    def key(self, cell: Cell) -> int | None:
        """The first moment. One without a time zone counts as UTC."""
        period = self.period(cell)
        return None if period is None else period.start - (period.offset or 0)


class Ordering(NamedTuple):
    """Puts the values of one column in order."""

    reading: NumberReading | DateReading | None  # None for text

    def key(self, value: object) -> Key | None:
        """A key that compares with those of the column's other values, or None for a missing value.

        A list counts as its greatest item. Within a text, figures count by their value, so v9 comes before v10.
        """
        keys: list[Key] = []
        for item in scalar_items(value):
            cell = read_cell(item)
            key = cell and (read_phrase(str(item)).key if self.reading is None else self.reading.key(cell))
            if key is not None:
                keys.append(key)
        return max(keys, default=None)


@dataclasses.dataclass(frozen=True)
class Survey:
    """The shapes of a column's cells. Each has its least cell as an example, whatever order the cells came in."""

    examples: Mapping[Shape, str]
    wording: Wording = dataclasses.field(default=Wording(), compare=False)  # only `keep` needs it

    @staticmethod
    def merge(*surveys: "Survey") -> "Survey":
        """The survey of a whole column, from those of its parts."""
        examples = _least_examples(pair for each in surveys for pair in each.examples.items())
        return Survey(examples, Wording.merge(each.wording for each in surveys))

    def __or__(self, other: "Survey") -> "Survey":
        return Survey.merge(self, other)

    @cached_property
    def suggests_dates(self) -> bool:
        """Whether digits such as 2024 or 20240302 mean a date in this column."""
        shapes = self.examples.keys()
        numbers_only = any(shape.unit is not None and not shape.orders for shape in shapes)
        return any(shape.suggests_date and (shape.unit is None or not numbers_only) for shape in shapes)

    @property
    def kind(self) -> Kind:
        """It is "number" or "date" if a range can compare the column, and "text" otherwise."""
        try:
            reading = self._reading("")
        except InputError:
            return "text"
        return "text" if reading is None else "date" if isinstance(reading, DateReading) else "number"

    def ordering(self, field: str) -> Ordering:
        """How `keep` orders the column: as dates, as numbers or, if it has neither, as text.

        Raises:
            InputError: The column mixes these, its units do not convert, or it can be read in several orders.
        """
        reading = self._reading(field)
        if reading is None:
            self.wording.check(field)
        elif isinstance(reading, NumberReading):
            self.check_centuries(field)
        return Ordering(reading)

    def _reading(self, field: str) -> NumberReading | DateReading | None:
        if self.examples.keys() <= {TEXT.shape}:
            return None
        return self.as_dates(field) if self.suggests_dates else self.as_numbers(field)

    def check_centuries(self, field: str) -> None:
        """Raises InputError if all cells may be dates as well as numbers, and would then be in another order."""
        cells = {shape.wraps: example for shape, example in self._in_order() if YEAR_FIRST in shape.orders}
        if len(cells) == 2 and all(self.date_reading.choice(shape) is not None for shape in self.examples):
            raise FieldError(
                f"The field {field!r} has {cells[True]!r}, which is above {cells[False]!r} as a number and before it "
                "as a date. Write its dates as 1999-12-31, or its numbers as 991,231.",
                field,
                cells[True],
            )

    def as_numbers(self, field: str) -> NumberReading:
        """Raises InputError unless all cells are numbers that can be compared."""
        self._refuse(field, "number", "12,000원", [shape for shape in self.examples if shape.unit is None])
        reading, units = self.number_reading, self.units
        measures = {reading.measure(unit)[0]: example for unit, example in units.items()}
        if len(measures) > 1:
            first, second = sorted(measures.values())[:2]
            raise FieldError(
                f"The field {field!r} mixes units that cannot be compared, as in {first!r} and {second!r}. "
                "Write its cells in one unit.",
                field,
                second,
            )
        return reading

    @cached_property
    def units(self) -> dict[str, str]:
        """An example for each unit."""
        return {shape.unit: example for shape, example in self._in_order() if shape.unit is not None}

    @cached_property
    def number_reading(self) -> NumberReading:
        """A bare number is in the column's unit, if it has only one."""
        units = self.units
        named = [unit for unit in units if unit]
        return NumberReading(named[0] if len(named) == 1 and ("" not in units or may_be_left_out(named[0])) else "")

    def as_dates(self, field: str) -> DateReading:
        """Raises InputError unless all cells are dates, each with one meaning."""
        self._refuse(field, "date", "2024-03-02", [shape for shape in self.examples if not shape.orders])
        self.check_orders(field)
        return self.date_reading

    @cached_property
    def date_reading(self) -> DateReading:
        possible = self._possible_orders()
        return DateReading(tuple(sorted((mark, orders[0]) for mark, orders in possible.items() if len(orders) == 1)))

    def check_orders(self, field: str) -> None:
        """Raises InputError if the column does not show which part of a date is the day."""
        for separator, orders in self._possible_orders().items():
            cells = [
                (len(shape.orders), example)
                for shape, example in self.examples.items()
                if shape.separator == separator and shape.needs_order
            ]
            examples = [repr(example) for _, example in sorted(cells)]
            if len(orders) != 1:
                problem = (
                    f"has {examples[0]}, which may be {' or '.join(orders)}, and no cell shows which"
                    if orders
                    else f"has dates in different orders, as in {' and '.join(examples[:2])}"
                )
                raise FieldError(f"The field {field!r} {problem}. Write its dates as 2024-03-02.", field, min(cells)[1])

    def _possible_orders(self) -> dict[str, list[str]]:
        possible: dict[str, list[str]] = {}
        for shape, _ in self._in_order():
            if shape.needs_order:
                earlier = possible.get(shape.separator, shape.orders)
                possible[shape.separator] = [order for order in earlier if order in shape.orders]
        return {
            separator: [YEAR_FIRST] if is_korean_order(separator, orders) else orders
            for separator, orders in possible.items()
        }

    def _in_order(self) -> list[tuple[Shape, str]]:
        return sorted(self.examples.items(), key=lambda pair: pair[1])

    def _refuse(self, field: str, kind: str, model: str, unfit: list[Shape]) -> None:
        if unfit:
            cell = min(self.examples[shape] for shape in unfit)
            raise FieldError(
                f"The field {field!r} is compared as a {kind}, but its cell {cell!r:.80} is none. Write that like "
                f"{model} or leave it empty, or leave such documents out with the filter {f'{field}!={cell}'!r:.120}.",
                field,
                cell,
            )


def survey(values: Iterable[object]) -> Survey:
    """Survey a column, or a part of one. Repeats make no difference, so the distinct values will do."""
    shapes = list(_shapes(values))
    examples = _least_examples(shapes)
    return Survey(examples, Wording.merge(Wording.of(text) for shape, text in shapes if shape == TEXT.shape))


def kind_of(values: Iterable[object]) -> Kind:
    """`survey(values).kind`. One cell that is only text settles it, so the rest need not be read."""
    examples = {}
    for shape, example in _shapes(values):
        if shape == TEXT.shape:
            return "text"
        examples[shape] = example
    return Survey(examples).kind


def _shapes(values: Iterable[object]) -> Iterator[tuple[Shape, str]]:
    cells = ((read_cell(item), item) for value in values for item in scalar_items(value))
    return ((cell.shape, str(item)) for cell, item in cells if cell)


def _least_examples(pairs: Iterable[tuple[Shape, str]]) -> dict[Shape, str]:
    examples: dict[Shape, str] = {}
    for shape, example in pairs:
        if examples.setdefault(shape, example) > example:
            examples[shape] = example
    return examples
