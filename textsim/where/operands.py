"""How a condition's operand and a column are read together: as numbers, as dates, or only by their spelling.

A column comes in parts, a segment or a partition each. Every part gives its `Findings` for a condition, these are
merged, and every part then answers by what the whole column showed.
"""

from typing import NamedTuple

from textsim.errors import FieldError
from textsim.where.conditions import Condition, Operand
from textsim.where.dates import YEAR_FIRST
from textsim.where.quantities import Number, may_be_left_out, measure_of
from textsim.where.values import TEXT, DateReading, NumberReading, Shape, Survey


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


def span_of(condition: Condition, operand: Operand, findings: Findings) -> Span | None:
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
    if condition.is_range:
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


def _misfit(condition: Condition, operand: Operand, reason: str) -> FieldError:
    message = f"Cannot compare the field {condition.field!r} with {operand.text!r:.80}: {reason}."
    return FieldError(message, condition.field)
