"""`where`: conditions on metadata. A table's cells are often strings, so "8" counts as 8, and "2024.1.5" as a date."""

import datetime
import math
import operator
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textsim.errors import InputError
from textsim.runtime.compiler import Array

_ORDERS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NUMBER = re.compile(r"[-+]?(?:\d{1,3}(?:,\d{3}){1,13}|\d{1,40})(?:\.\d*)?(?:[eE][-+]?\d+)?|[-+]?\.\d+", re.ASCII)
_DATE = re.compile(r"(\d{4})\s*[-./년]\s*(\d\d?)\s*[-./월]\s*(\d\d?)(?:\s*[.일])?(?:[T\s]+(\d\d?:\d\d.*))?", re.ASCII)


def as_number(value: Any) -> float | None:
    if isinstance(value, str):
        if not _NUMBER.fullmatch(value := value.strip()):
            return None
        digits = value.replace(",", "")
        return int(digits) if digits.lstrip("+-").isdecimal() else float(digits)
    return value if type(value) is int or (type(value) is float and not math.isnan(value)) else None


def as_date(value: Any) -> datetime.date | None:
    """A date or, where a time is given, a datetime."""
    if isinstance(value, datetime.date):
        return value
    if isinstance(value, str) and (match := _DATE.fullmatch(value.strip())):
        try:
            day = datetime.date(*map(int, match.groups()[:3]))
            clock = match[4] and datetime.time.fromisoformat(match[4] if match[4][2] == ":" else f"0{match[4]}")
        except ValueError:
            return None
        return datetime.datetime.combine(day, clock) if clock else day
    return None


def _comparable_times(stored: datetime.date, wanted: datetime.datetime) -> tuple[Any, Any]:
    """Time zones count only where both sides have one."""
    if not isinstance(stored, datetime.datetime):
        stored = datetime.datetime.combine(stored, datetime.time())
    return (
        (stored, wanted)
        if stored.tzinfo and wanted.tzinfo
        else (stored.replace(tzinfo=None), wanted.replace(tzinfo=None))
    )


def _forms(value: Any, is_wanted: bool) -> set[Any]:
    """Two values are equal if they share a form. Two strings never meet as numbers: "007" is not "7"."""
    if value is None or value != value:  # NaN is stored as missing
        return {None}
    if isinstance(value, bool):
        return {("word", str(value).lower())}
    number, date = as_number(value), as_date(value)
    forms: set[Any] = set()
    if isinstance(value, str):
        forms = {unicodedata.normalize("NFC", value)}
        forms |= {("word", value.lower())} if value.lower() in ("true", "false") else set()
        forms |= {None} if value == "" else set()
    if number is not None:
        forms |= (
            {("typed" if is_wanted else "written", number)}
            if isinstance(value, str)
            else {("typed", number), ("written", number)}
        )
    if isinstance(date, datetime.datetime):
        forms |= {date} if is_wanted else {date, date.date()}
    elif date:
        forms |= {date} if is_wanted else {date, datetime.datetime.combine(date, datetime.time())}
    return forms


class Condition(NamedTuple):
    """Hashable, so that the documents that pass can be remembered."""

    field: str
    relation: str
    operand: Any


class ValueIndex:
    """A field's distinct values, arranged so that a new condition need not look at each.

    A list passes if any of its items does. A missing value is None.
    """

    def __init__(self, values: Sequence[Any]) -> None:
        self._count = len(values)
        self._items = [(item, code) for code, value in enumerate(values) for item in scalar_items(value)]

    def passing(self, condition: Condition) -> Array:
        _, relation, operand = condition
        codes: Any
        if relation not in _ORDERS:
            codes = [code for form in operand for code in self._by_form.get(form, ())]
        elif isinstance(operand, datetime.datetime):
            codes = [code for date, code in self._dates if _ORDERS[relation](*_comparable_times(date, operand))]
        else:  # a day covers all its times
            is_day = isinstance(operand, datetime.date)
            keys, codes = self._by_day if is_day else self._by_number
            cut = (bisect_left if relation in ("<", ">=") else bisect_right)(
                keys, operand.toordinal() if is_day else operand
            )
            codes = codes[:cut] if "<" in relation else codes[cut:]
        flags = np.zeros(self._count, bool)
        flags[codes] = True
        return ~flags if relation == "!=" else flags

    @cached_property
    def _by_form(self) -> dict[Any, list[int]]:
        by_form: dict[Any, list[int]] = {}
        for item, code in self._items:
            for form in _forms(item, is_wanted=False):
                by_form.setdefault(form, []).append(code)
        return by_form

    @cached_property
    def _dates(self) -> list[tuple[datetime.date, int]]:
        return [(date, code) for item, code in self._items if (date := as_date(item))]

    @cached_property
    def _by_day(self) -> tuple[list[float], Array]:
        return _in_order((date.toordinal(), code) for date, code in self._dates)

    @cached_property
    def _by_number(self) -> tuple[list[float], Array]:
        return _in_order((number, code) for item, code in self._items if (number := as_number(item)) is not None)


def scalar_items(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [item for each in value for item in scalar_items(each)]
    return [] if isinstance(value, dict) else [value]


def _in_order(pairs: Iterable[tuple[float, int]]) -> tuple[list[float], Array]:
    """The keys stay Python's numbers, as a float cannot tell long serial numbers apart."""
    ordered = sorted(pairs)
    return [key for key, _ in ordered], np.array([code for _, code in ordered], np.int64)


def _plain(value: Any, field: str) -> Any:
    if isinstance(value, np.datetime64):
        value = str(value)
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float | datetime.date | None):
        raise InputError(f"where cannot compare {field!r} with a {type(value).__name__}. Use a string, number or date.")
    return value


def _condition(field: str, relation: Any, operand: Any) -> Condition:
    if relation in ("==", "=", "in", "!="):
        choices = operand if isinstance(operand, list | tuple | Set | range | np.ndarray) else [operand]
        forms = frozenset(form for choice in choices for form in _forms(_plain(choice, field), is_wanted=True))
        return Condition(field, "!=" if relation == "!=" else "==", forms)
    if relation not in _ORDERS:
        raise InputError(f"where has {relation!r} for {field!r}. Use ==, !=, <, <=, > or >=.")
    bound = as_date(operand := _plain(operand, field)) or as_number(operand)
    if bound is None:
        raise InputError(f"{field} {relation} {operand!r}: a range needs a number, or a date such as 2024-01-31.")
    return Condition(field, relation, bound)


def parse_where(where: Any) -> tuple[Condition, ...]:
    """For each field a value, a list of values, or relations such as {">=": 8}. All must hold."""
    if where is None:
        return ()
    if not isinstance(where, Mapping) or not all(isinstance(field, str) for field in where):
        raise InputError('where maps fields to values, such as {"label": "경제", "rating": {">=": 8}}.')
    if empty := [field for field, wanted in where.items() if isinstance(wanted, Mapping) and not wanted]:
        raise InputError(f'where has no condition for {empty[0]!r}. Give a value, or a range such as {{">=": 8}}.')
    return tuple(
        _condition(field, relation, operand)
        for field, wanted in where.items()
        for relation, operand in (wanted.items() if isinstance(wanted, Mapping) else [("==", wanted)])
    )
