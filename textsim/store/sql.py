"""Statements over many values at once. One step of SQLite then does the work of hundreds, without the GIL."""

import contextlib
from collections.abc import Iterator, Sequence
from itertools import chain
from sqlite3 import Connection, Cursor
from typing import Any

from textsim.errors import InputError

_ROWS_A_STATEMENT = 1000

Cell = int | float | str | bytes | bytearray | None


def as_text(cell: Any) -> Any:
    """A string with a lone surrogate is no UTF-8, so it is stored as a BLOB."""
    return cell.decode("utf-8", "surrogatepass") if isinstance(cell, bytes) else cell


def _storable(value: Cell) -> Cell:
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError:
            return value.encode("utf-8", "surrogatepass")
    return value


def execute(connection: Connection, statement: str, values: Sequence[Cell]) -> Cursor:
    """Run one statement, whose strings may hold lone surrogates."""
    try:
        return connection.execute(statement, values)
    except UnicodeEncodeError:
        return connection.execute(statement, [_storable(value) for value in values])


def _round_parts(count: int) -> Iterator[slice]:
    """Of few sizes, because each size is a cached statement that keeps a copy of the last values it was given."""
    start, size = 0, _ROWS_A_STATEMENT
    while start < count:
        while size > count - start:
            size //= 10
        yield slice(start, start := start + size)


def insert_rows(connection: Connection, table: str, columns: dict[str, Sequence[Cell]], on_conflict: str = "") -> int:
    """Insert columns of equal length, and return the number of rows that went in."""
    # A failure ends the transaction anyway. To undo just the statement, SQLite would copy every page that it touches.
    start = f"INSERT OR FAIL INTO {table} ({','.join(columns)}) VALUES"
    row, inserted = f"({','.join('?' * len(columns))})", 0
    for part in _round_parts(len(next(iter(columns.values())))):
        count = part.stop - part.start
        values: list[Cell] = [None] * (count * len(columns))
        for place, column in enumerate(columns.values()):
            values[place :: len(columns)] = column[part]
        inserted += execute(connection, f"{start} {','.join([row] * count)} {on_conflict}", values).rowcount
    return inserted


@contextlib.contextmanager
def savepoint(connection: Connection) -> Iterator[None]:
    """A part of a transaction that an InputError undoes."""
    connection.execute("SAVEPOINT attempt")
    try:
        yield
    except InputError:  # anything else ends the whole transaction
        connection.execute("ROLLBACK TO attempt")
        connection.execute("RELEASE attempt")
        raise
    connection.execute("RELEASE attempt")


def where_in(
    connection: Connection, statement: str, values: Sequence[Cell], leading: Sequence[Cell] = ()
) -> Iterator[Any]:
    """Run a statement that ends in "IN", for all the values. `leading` are for the parameters that it has itself."""
    parts = [values[start : start + _ROWS_A_STATEMENT] for start in range(0, len(values), _ROWS_A_STATEMENT)]
    results = (
        execute(connection, f"{statement} ({','.join('?' * len(part))})", [*leading, *part]).fetchall()
        for part in parts
    )
    return chain.from_iterable(results)
