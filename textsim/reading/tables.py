"""Rows with named cells, whatever format they came from."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

Row = dict[str, Any]

_SAMPLE_ROWS = 1000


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
