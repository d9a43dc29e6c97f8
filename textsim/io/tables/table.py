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
_SURROGATE = re.compile("[\ud800-\udfff]")
Row = dict[str, Any]

_SAMPLE_ROWS = 1000


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def is_figure(value: Any) -> bool:
    """Whether a cell is a number, a date or a time, rather than words."""
    return _FIGURE.fullmatch(value) is not None if isinstance(value, str) else isinstance(value, int | float)


def cell_text(value: Any) -> str:
    """A cell as a text or an id. A list or an object gives its values, one a line."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return "\n".join(filter(None, map(cell_text, value.values() if isinstance(value, dict) else value)))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # pandas turns whole numbers into floats in a column with a gap
    return "" if value is None else str(value)


def words_in(value: Any) -> str:
    """Like `cell_text`, without the figures."""
    if isinstance(value, list | dict):
        return "\n".join(filter(None, map(words_in, value.values() if isinstance(value, dict) else value)))
    return value if isinstance(value, str) and value.strip() and not is_figure(value) else ""


def plain(value: Any) -> Any:
    """The nearest value that JSON and UTF-8 can hold."""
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


class Table(NamedTuple):
    columns: list[str]
    sample: list[Row]  # the first rows, which `rows` gives too
    rows: Iterator[tuple[str, Row]]  # each with its location
    sheet: str | None  # set only where a file has several
    notices: Sequence[str]


def table_of(
    rows: Iterator[tuple[str, Row]], columns: Iterable[str] = (), sheet: str | None = None, notices: Sequence[str] = ()
) -> Table:
    head = list(islice(rows, _SAMPLE_ROWS))
    sample = [row for _, row in head]
    return Table(list(dict.fromkeys(chain(columns, *sample))), sample, chain(head, rows), sheet, notices)


def unique_names(names: Iterable[str]) -> list[str]:
    """Number the repeats, so that no column hides another."""
    unique: dict[str, None] = {}
    for name in names:
        candidate, count = name, 1
        while candidate in unique:
            count += 1
            candidate = f"{name} {count}"
        unique[candidate] = None
    return list(unique)


# Half an emoji, left by a program that cut a text short, cannot be stored as UTF-8.
SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
DECODER = json.JSONDecoder(parse_constant=lambda _: None, parse_float=lambda text: plain(float(text)), strict=False)


def as_row(value: Any, location: str) -> Row:
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"text": value}
    raise InputError(
        f'{location} is neither an object nor a string. Write each document as {{"text": "..."}}; '
        "for one array of them, pass --format json."
    )
