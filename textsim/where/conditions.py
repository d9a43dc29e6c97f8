"""`where` and `--where`: conditions on metadata, and how they are parsed. `value_index.py` matches them."""

import datetime
import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from textsim.errors import FieldError, InputError
from textsim.where.dates import PART_OF_DATE
from textsim.where.values import TEXT, Cell, read_cell

RANGES = ("<", "<=", ">", ">=")
_CODE = re.compile(r"\s*(?:[-+0-9.eE]+|0[0-9].*)\s*")  # two of these are equal only if they are spelled alike
_RELATION = re.compile(r"==?|!=|[<>]=?")


class Operand(NamedTuple):
    """One value that a condition compares with."""

    text: str
    spellings: frozenset[Hashable]  # as `spellings_of` gives them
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
    other_bounds: tuple["Condition", ...] = ()  # of a range, those before this one: one item of a list must meet all

    @property
    def is_range(self) -> bool:
        return self.relation in RANGES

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


def spellings_of(value: object) -> tuple[Hashable, ...]:
    """Two values that share one of these are equal in any column."""
    if isinstance(value, str):
        if value.lower() in ("true", "false"):
            return value, value.lower() == "true"
        return (unicodedata.normalize("NFC", value) or None,)
    if value is None or value != value:  # NaN is stored as missing
        return (None,)
    return (value,) if isinstance(value, bool) else ()


def is_code(value: object) -> bool:
    return isinstance(value, str) and _CODE.fullmatch(value) is not None


def _operand(value: object, field: str) -> Operand:
    if isinstance(value, np.datetime64):
        value = str(value)
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float | datetime.date | None):
        raise InputError(f"where cannot compare {field!r} with a {type(value).__name__}. Use a string, number or date.")
    text = hex(value) if isinstance(value, int) and value.bit_length() > 2000 else str(value)  # str() has a limit
    return Operand(text, frozenset(spellings_of(value)), read_cell(value) or TEXT, is_code(value))


def _condition(field: str, relation: object, wanted: object) -> Condition:
    if relation in ("==", "=", "in", "!="):
        choices: Iterable[object] = wanted if isinstance(wanted, list | tuple | Set | range | np.ndarray) else [wanted]
        return Condition(field, "!=" if relation == "!=" else "==", tuple(_operand(each, field) for each in choices))
    if relation not in RANGES:
        raise InputError(f"where has {relation!r} for {field!r}. Use ==, !=, <, <=, > or >=.")
    operand = _operand(wanted, field)
    if operand.cell == TEXT:
        message = f"{field} {relation} {wanted!r:.80}: a range needs a number, or a date such as 2024-01-31."
        raise FieldError(message, field)
    return Condition(field, str(relation), (operand,))


def _conditions_on(field: str, wanted: object) -> list[Condition]:
    if isinstance(wanted, Mapping) and not wanted:
        raise InputError(f'where has no condition for {field!r}. Give a value, or a range such as {{">=": 8}}.')
    relations = wanted if isinstance(wanted, Mapping) else {"==": wanted}
    conditions = [_condition(field, relation, each) for relation, each in relations.items()]
    # A date such as 03/27/2025 still shows how the others are written.
    unwanted = [operand for each in conditions if each.relation == "!=" for operand in each.operands]
    ignored = frozenset(operand.text for operand in unwanted if not operand.cell.shape.needs_order)
    conditions = [each if each.relation == "!=" else each._replace(ignored=ignored) for each in conditions]
    bounds = [place for place, each in enumerate(conditions) if each.is_range]
    if len(bounds) > 1:
        *others, last = bounds
        conditions[last] = conditions[last]._replace(other_bounds=tuple(conditions[place] for place in others))
    return conditions


def parse_where(where: object) -> tuple[Condition, ...]:
    """For each field a value, a list of values, or relations such as {">=": 8}. All must hold."""
    if where is None:
        return ()
    if not isinstance(where, Mapping) or not all(isinstance(field, str) for field in where):
        raise InputError('where maps fields to values, such as {"label": "경제", "rating": {">=": 8}}.')
    return tuple(condition for field, wanted in where.items() for condition in _conditions_on(field, wanted))


def split_filter(written: str) -> tuple[str, str, str]:
    """The field, the relation and the value of a filter such as rating>=8."""
    text = written.lstrip()
    match = _RELATION.search(text, 1)
    if not match:
        raise InputError(f"{written!r} is no condition. Write label=경제, or 'rating>=8' in quotes.")
    return text[: match.start()].rstrip(), match[0], text[match.end() :].lstrip()


def parse_filters(filters: Iterable[str]) -> dict[str, Any] | None:
    """The `where` that they stand for. Several FIELD=VALUE for one field allow any of the values."""
    where: dict[str, dict[str, Any]] = {}
    for written in filters:
        field, relation, value = split_filter(written)
        relations = where.setdefault(field, {})
        if relation in ("=", "==", "!="):
            relations.setdefault("!=" if relation == "!=" else "==", []).append(value)
        elif relations.setdefault(relation, value) != value:
            raise InputError(f"{field}{relation} is given twice.")
    return where or None
