"""Rows with named cells, whatever format they came from, and the values in those cells."""

import datetime
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import Any, NamedTuple

from textsim.errors import InputError

_FIGURE = re.compile(r"[\s(₩$+-]*\d(?:[\d\s.,:/%()+-]|(?<=\d)(?:[TZ]|[eE](?=[+-]\d)))*")
# Eight or more digits, perhaps with hyphens, that are not a date: a barcode, or an order or telephone number.
_CODE = re.compile(r"\s*(?!\d{4}-\d\d?-\d\d?\s*$)\d(?:-?\d){7,}\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")
SAMPLE_ROWS = 1000

# A lone surrogate (half an emoji, left by a program that cut a text short) cannot be stored as UTF-8.
SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
DECODER = json.JSONDecoder(parse_constant=lambda _: None, parse_float=lambda text: plain(float(text)), strict=False)

Row = dict[str, Any]
Edits = Mapping[str, Mapping[str, str]]  # new texts for some cells, by location and then by column


class Table(NamedTuple):
    """A table or a sheet, whose rows can be iterated once."""

    columns: list[str]
    sample: list[Row]  # the first rows, which `rows` gives too
    rows: Iterator[tuple[str, Row]]  # each with its location
    sheet: str | None  # set only where a file has several
    notices: Sequence[str]


def table_of(
    rows: Iterator[tuple[str, Row]], columns: Iterable[str] = (), sheet: str | None = None, notices: Sequence[str] = ()
) -> Table:
    """Make a table from located rows. Its columns are `columns`, and any others that the first rows have."""
    head = list(islice(rows, SAMPLE_ROWS))
    sample = [row for _, row in head]
    return Table(list(dict.fromkeys(chain(columns, *sample))), sample, chain(head, rows), sheet, notices)


def as_row(value: object, location: str) -> Row:
    """A JSON value as a row. A string is a row with only a text."""
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"text": value}
    raise InputError(
        f'{location} is neither an object nor a string. Write each document as {{"text": "..."}}; '
        "for one array of them, pass --format json."
    )


def unique_names(names: Iterable[str]) -> list[str]:
    """Make column names distinct by numbering the repeats: 이름, 이름 2."""
    unique: dict[str, None] = {}
    for name in names:
        candidate, count = name, 1
        while candidate in unique:
            count += 1
            candidate = f"{name} {count}"
        unique[candidate] = None
    return list(unique)


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def is_figure(value: object) -> bool:
    """Whether a cell is a number, a date or a time, rather than words."""
    return _FIGURE.fullmatch(value) is not None if isinstance(value, str) else isinstance(value, int | float)


def cell_text(value: object) -> str:
    """A cell as a text or an id. A list or an object gives its values, one a line."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return "\n".join(filter(None, map(cell_text, value.values() if isinstance(value, dict) else value)))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # pandas turns whole numbers into floats in a column with a gap
    return "" if value is None else str(value)


def words_in(value: object) -> str:
    """Like `cell_text`, but without quantities, dates and times."""
    if isinstance(value, list | dict):
        return "\n".join(filter(None, map(words_in, value.values() if isinstance(value, dict) else value)))
    text = cell_text(value)
    return text if text.strip() and (not is_figure(value) or _CODE.fullmatch(text)) else ""


def plain(value: object) -> Any:
    """Convert a value to the nearest one that JSON and UTF-8 can hold."""
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", str(value))
    if value is None or type(value) in (int, bool):
        return value
    if isinstance(value, Decimal) and value.is_finite() and value == int(value):
        return int(value)  # databases export long ids as decimals, which a float would round
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {plain(str(key)): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [plain(item) for item in value]
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)
