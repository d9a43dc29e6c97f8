"""`where`: conditions on metadata. A table's cells are often strings, so "8" counts as 8, and "2024.1.5" as a date."""

import datetime
import math
import operator
import re
from collections.abc import Callable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from textsim.errors import InputError

_ORDERS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NUMBER = re.compile(r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d{1,40})(?:\.\d*)?(?:[eE][-+]?\d+)?|[-+]?\.\d+", re.ASCII)
_DATE = re.compile(r"(\d{4})\s*[-./년]\s*(\d\d?)\s*[-./월]\s*(\d\d?)\s*[.일]?(?:[T\s]+(\d\d?:\d\d.*))?", re.ASCII)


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


def _comparable_dates(stored: datetime.date, wanted: datetime.date) -> tuple[Any, Any]:
    """A day covers all its times. Time zones count only where both sides have one."""
    if not isinstance(wanted, datetime.datetime):
        return stored.toordinal(), wanted.toordinal()
    if not isinstance(stored, datetime.datetime):
        stored = datetime.datetime.combine(stored, datetime.time())
    return (
        (stored, wanted)
        if stored.tzinfo and wanted.tzinfo
        else (stored.replace(tzinfo=None), wanted.replace(tzinfo=None))
    )


def _forms(value: Any, is_wanted: bool) -> set[Any]:
    """Two values are equal if they share a form. Two strings never meet as numbers: "007" is not "7"."""
    if value is None or isinstance(value, bool):
        return {("word", str(value).lower())} if value is not None else {None}
    number, date = as_number(value), as_date(value)
    forms: set[Any] = set()
    if isinstance(value, str):
        forms = {value, ("word", value.lower())} if value.lower() in ("true", "false") else {value}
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
        forms.add(date)
    return forms


class Condition(NamedTuple):
    """Hashable, so that the documents that pass can be remembered."""

    field: str
    relation: str
    operand: Any

    def holds(self, value: Any) -> bool:
        """A list of stored values passes if any of them does. A missing value is None."""
        if self.relation == "!=":
            return not self._replace(relation="==").holds(value)
        if isinstance(value, list):
            return any(map(self.holds, value))
        if self.relation == "==":
            return not isinstance(value, dict) and not self.operand.isdisjoint(_forms(value, is_wanted=False))
        if isinstance(self.operand, datetime.date):
            date = as_date(value)
            return date is not None and bool(_ORDERS[self.relation](*_comparable_dates(date, self.operand)))
        number = as_number(value)
        return number is not None and bool(_ORDERS[self.relation](number, self.operand))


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
    return tuple(
        _condition(field, relation, operand)
        for field, wanted in where.items()
        for relation, operand in (wanted.items() if isinstance(wanted, Mapping) else [("==", wanted)])
    )
